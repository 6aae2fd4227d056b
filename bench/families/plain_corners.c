/* rrect_to_quads as anyone would first write it. No library has the operator for the CPU. */
#include <math.h>
#include <stdint.h>

void plain_corners(const float* restrict rect, int64_t images, int64_t height, int64_t width,
                   float cell_size, float* restrict quad) {
  for (int64_t row = 0; row < images * height; ++row) {
    const float y = ((float)(row % height) + 0.5F) * cell_size;
    for (int64_t column = 0; column < width; ++column, rect += 5, quad += 8) {
      const float x = ((float)column + 0.5F) * cell_size;
      const float cos = cosf(rect[4]);
      const float sin = sinf(rect[4]);
      const float along[4] = {-rect[3], rect[1], rect[1], -rect[3]};
      const float down[4] = {-rect[0], -rect[0], rect[2], rect[2]};
      for (int i = 0; i < 4; ++i) {
        quad[2 * i] = x + along[i] * cos - down[i] * sin;
        quad[2 * i + 1] = y + along[i] * sin + down[i] * cos;
      }
    }
  }
}
