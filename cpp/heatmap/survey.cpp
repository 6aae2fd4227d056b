#include "heatmap/survey.h"

namespace askew::heatmap {

int64_t Survey::bytes_for(const Map& map) {
  return map.height * ceil_div(map.width, kBlockPixels) * (kSizeOf<uint64_t> + 2 * kSizeOf<double>);
}

Survey::Survey(const Map& map, Kernels kernels, std::byte* memory)
    : map_(map),
      kernels_(kernels),
      blocks_(ceil_div(map.width, kBlockPixels)),
      bits_(reinterpret_cast<uint64_t*>(memory)),
      trees_(reinterpret_cast<double*>(bits_ + map.height * blocks_)) {}

void Survey::scan(int64_t row, double threshold) const {
  double* const nodes = tree(row);
  kernels_.scan(map_, row, threshold, bits_ + row * blocks_, nodes + blocks_);
  for (int64_t i = blocks_ - 1; i > 0; --i) nodes[i] = nodes[2 * i] + nodes[2 * i + 1];
}

double Survey::sum(int64_t row, Range columns) const {
  const Range whole{ceil_div(columns.begin, kBlockPixels), columns.end / kBlockPixels};
  if (whole.size() <= 0) return kernels_.sum(map_, row, columns);
  double total = kernels_.sum(map_, row, {columns.begin, whole.begin * kBlockPixels}) +
                 kernels_.sum(map_, row, {whole.end * kBlockPixels, columns.end});
  const double* const nodes = tree(row);
  for (int64_t low = blocks_ + whole.begin, high = blocks_ + whole.end; low < high;
       low /= 2, high /= 2) {
    if (low % 2 != 0) total += nodes[low++];
    if (high % 2 != 0) total += nodes[--high];
  }
  return total;
}

}  // namespace askew::heatmap
