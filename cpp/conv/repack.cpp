#include "conv/repack.h"

#include <algorithm>

namespace askew::conv {
namespace {

// Input pixels that a worker repacks at a time: long runs to read, and a copy that stays in cache.
constexpr int64_t kPiecePixels = 1024;

// Addresses that are so far apart share a set of the first-level cache.
constexpr int64_t kSetPeriod = 4096;

// The pixels that shift each row by about a third of that, if rows or pairs of rows would pile up.
int64_t stagger(int64_t width, int64_t pixel_bytes) {
  constexpr int64_t kNear = kSetPeriod / 8;
  const int64_t row_bytes = width * pixel_bytes;
  const bool piles_up =
      row_bytes >= kSetPeriod - kNear && (2 * row_bytes + kNear) % kSetPeriod < 2 * kNear;
  return piles_up ? ceil_div(kSetPeriod / 3, pixel_bytes) : 0;
}

}  // namespace

Repacked::Repacked(const Problem& problem, const gemm::Filter& runs, DType dtype, Rows rows)
    : problem_(&problem), runs_(&runs), dtype_(dtype), pitch_(problem.x.input) {
  if (rows == Rows::kDense || runs.taps() == 1 || problem.y.input <= 2) return;
  pitch_ += stagger(pitch_, runs.run_from(0).size() * real_bytes(dtype));
}

void Repacked::fill(Executor& executor, const Map& input, Range images, std::byte* memory) {
  memory_ = memory;
  first_image_ = images.begin;
  const int64_t channels = problem_->channels();
  const int64_t pixels = problem_->input_pixels();
  const int64_t width = problem_->x.input;
  const int64_t pieces = ceil_div(pixels, kPiecePixels);
  with_real_of(dtype_, [&]<class Real>(Real /*type*/) {
    const auto copy_piece = [&](int64_t item, int /*worker*/) {
      const int64_t image = images.begin + item / pieces;
      const Range piece = even_part(pixels, pieces, item % pieces);
      for (Range part{0, 0}; part.end < channels;) {
        part = {part.end, std::min(runs_->run_from(part.end).end, channels)};
        for (Range line{piece.begin, piece.begin}; line.end < piece.end;) {
          const int64_t row = line.end / width;
          line = {line.end, pitch_ == width ? piece.end : std::min((row + 1) * width, piece.end)};
          Real* const to =
              run<Real>(image, part) + (line.begin + row * (pitch_ - width)) * part.size();
          input.read<Real>(image, part, line, {to, part.size(), 1});
          // What a vector reads past a row's last pixel is dropped, but a denormal would be slow.
          if (pitch_ > width && line.end % width == 0) {
            std::fill_n(to + line.size() * part.size(),
                        std::min(kCacheLine / kSizeOf<Real>, (pitch_ - width) * part.size()),
                        Real{0});
          }
        }
      }
    };
    const int workers = executor.workers_for(2 * images.size() * channels * pixels);
    executor.parallel_for(images.size() * pieces, workers, copy_piece);
  });
  std::fill_n(memory_ + images.size() * image_bytes().value(), kCacheLine, std::byte{0});
}

}  // namespace askew::conv
