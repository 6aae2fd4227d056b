#include "conv/bias_gradient.h"

#include <algorithm>

#include "base/fixed_array.h"
#include "conv/map.h"
#include "conv/primitives.h"

namespace askew::conv {
namespace {

constexpr int64_t kBlockChannels = 16;
constexpr int64_t kBlockPixels = 256;

// Enough to share among many threads, unless they would be short.
constexpr int64_t kMostItems = 64;
constexpr int64_t kLeastPartPixels = 4096;

}  // namespace

BiasSums::BiasSums(const View& grad_output)
    : grad_output_(grad_output),
      channels_(grad_output.shape[1]),
      pixels_(grad_output.shape[2] * grad_output.shape[3]),
      parts_(std::min(ceil_div(kMostItems, ceil_div(channels_, kBlockChannels)),
                      ceil_div(grad_output.shape[0] * pixels_, kLeastPartPixels))) {}

int64_t BiasSums::bytes() const {
  return parts_ == 1 ? 0 : parts_ * round_up(channels_, kBlockChannels) * kSizeOf<double>;
}

// Short sums are taken in Real, and added up in float64.
template <class Real>
void BiasSums::sum_part(Range channels, int64_t part, double* sums) const {
  const Map map(&grad_output_);
  const Range pixels = even_part(grad_output_.shape[0] * pixels_, parts_, part);
  alignas(kCacheLine) FixedArray<Real, kBlockPixels * kBlockChannels> block;
  if (channels.size() < kBlockChannels) std::fill(block.begin(), block.end(), Real{0});
  std::fill_n(sums, kBlockChannels, 0.0);
  for (int64_t next = pixels.begin; next < pixels.end;) {
    const int64_t first = next % pixels_;
    const int64_t count = std::min({kBlockPixels, pixels_ - first, pixels.end - next});
    map.read<Real>(next / pixels_, channels, {first, first + count},
                   {block.begin(), kBlockChannels, 1});
    FixedArray<Real, kBlockChannels> sum{};
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t c = 0; c < kBlockChannels; ++c) sum[c] += block[i * kBlockChannels + c];
    }
    for (int64_t c = 0; c < kBlockChannels; ++c) sums[c] += sum[c];
    next += count;
  }
}

void BiasSums::run(Executor& executor, std::byte* scratch, const View& grad_bias,
                   Update update) const {
  const int64_t blocks = ceil_div(channels_, kBlockChannels);
  auto* const partial = reinterpret_cast<double*>(scratch);
  const auto channels_of = [&](int64_t block) {
    return Range{block * kBlockChannels, std::min((block + 1) * kBlockChannels, channels_)};
  };
  const auto store = [&](Range channels, const double* sums) {
    with_float_of(grad_bias.dtype, [&]<class T>(T /*type*/) {
      for (int64_t c = channels.begin; c < channels.end; ++c) {
        double sum = 0;
        for (int64_t i = 0; i < parts_; ++i) sum += sums[i * kBlockChannels + c - channels.begin];
        update.apply(sum, grad_bias.as<T>()[c * grad_bias.strides[0]]);
      }
    });
  };
  const int workers = executor.workers_for(grad_output_.shape.elements());
  executor.parallel_for(blocks * parts_, workers, [&](int64_t item, int /*worker*/) {
    FixedArray<double, kBlockChannels> whole;
    double* const sums = parts_ == 1 ? whole.begin() : partial + item * kBlockChannels;
    const Range channels = channels_of(item / parts_);
    with_real_of(grad_output_.dtype,
                 [&]<class Real>(Real /*type*/) { sum_part<Real>(channels, item % parts_, sums); });
    if (parts_ == 1) store(channels, sums);
  });
  if (parts_ == 1) return;
  executor.parallel_for(blocks, 1, [&](int64_t block, int /*worker*/) {
    store(channels_of(block), partial + block * parts_ * kBlockChannels);
  });
}

int64_t cpu::plan(Context& /*context*/, const BiasGradient& step, int64_t /*budget*/) {
  return BiasSums(step.grad_output).bytes();
}

void cpu::run(Context& context, const BiasGradient& step, Memory scratch) {
  BiasSums(step.grad_output).run(context.executor(), scratch.data, step.grad_bias, {});
}

}  // namespace askew::conv
