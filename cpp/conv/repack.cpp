#include "conv/repack.h"

#include <algorithm>

namespace askew::conv {
namespace {

// Input pixels that a worker repacks at a time: long runs to read, and a copy that stays in cache.
constexpr int64_t kPiecePixels = 1024;

}  // namespace

void Repacked::fill(Executor& executor, const Map& input, const gemm::Filter& runs, Range images) {
  first_image_ = images.begin;
  const int64_t channels = problem_->channels();
  const int64_t pixels = problem_->input_pixels();
  const int64_t elements = images.size() * channels * pixels;
  const int64_t pieces = ceil_div(pixels, kPiecePixels);
  with_real_of(input.dtype(), [&]<class Real>(Real /*type*/) {
    const auto copy_piece = [&](int64_t item, int /*worker*/) {
      const int64_t image = images.begin + item / pieces;
      const Range piece = even_part(pixels, pieces, item % pieces);
      for (Range part{0, 0}; part.end < channels;) {
        part = {part.end, std::min(runs.run_from(part.end).end, channels)};
        input.read<Real>(image, part, piece,
                         {run<Real>(image, part) + piece.begin * part.size(), part.size(), 1});
      }
    };
    executor.parallel_for(images.size() * pieces, executor.workers_for(2 * elements), copy_piece);
    std::fill_n(memory_ + elements * kSizeOf<Real>, kCacheLine, std::byte{0});
  });
}

}  // namespace askew::conv
