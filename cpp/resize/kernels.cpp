// The vector kernels of each target, and the choice among them.
#include "resize/kernels.h"

#include <cstdint>

#include "base/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "resize/kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

#if ASKEW_HAS_WORDS
#include "resize/across-inl.h"
#include "resize/down-inl.h"
#include "resize/halve-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using resize::Arithmetic;
using resize::CopyTask;

// Between interleaved pixels and planes.
template <class Word, int kChannels>
HWY_FLATTEN void split(const CopyTask& given) {
  const hn::ScalableTag<Word> d;
  const CopyTask task = given;  // A copy, which no store can change.
  for_each_step<4 * kLanes / kSizeOf<Word>>(task.count, [&](int64_t x) HWY_ATTR {
    const Word* const from = reinterpret_cast<const Word*>(task.from.data) + x * kChannels;
    Vectors<hn::Vec<decltype(d)>, kChannels> planes;
    if constexpr (kChannels == 3) {
      hn::LoadInterleaved3(d, from, planes[0], planes[1], planes[2]);
    } else {
      hn::LoadInterleaved4(d, from, planes[0], planes[1], planes[2], planes[3]);
    }
    ASKEW_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      hn::StoreU(planes[c], d,
                 reinterpret_cast<Word*>(task.to.data + c * task.to.channel_stride) + x);
    }
  });
}

template <class Word, int kChannels>
HWY_FLATTEN void join(const CopyTask& given) {
  const hn::ScalableTag<Word> d;
  const CopyTask task = given;
  for_each_step<4 * kLanes / kSizeOf<Word>>(task.count, [&](int64_t x) HWY_ATTR {
    const auto plane = [&](int c) HWY_ATTR {
      return hn::LoadU(
          d, reinterpret_cast<const Word*>(task.from.data + c * task.from.channel_stride) + x);
    };
    Word* const to = reinterpret_cast<Word*>(task.to.data) + x * kChannels;
    if constexpr (kChannels == 3) {
      hn::StoreInterleaved3(plane(0), plane(1), plane(2), d, to);
    } else {
      hn::StoreInterleaved4(plane(0), plane(1), plane(2), plane(3), d, to);
    }
  });
}

template <class Word>
bool transpose_words(const CopyTask& task) {
  const auto is_planar = [](const resize::Pixels& side) {
    return side.column_stride == kSizeOf<Word>;
  };
  if (task.is_dense(task.from) && is_planar(task.to)) {
    (task.channels == 3 ? split<Word, 3> : split<Word, 4>)(task);
    return true;
  }
  if (!is_planar(task.from) || !task.is_dense(task.to)) return false;
  (task.channels == 3 ? join<Word, 3> : join<Word, 4>)(task);
  return true;
}

bool transpose(const CopyTask& task) {
  if ((task.channels != 3 && task.channels != 4) || task.count * task.element_bytes < 4 * kLanes)
    return false;
  if (task.element_bytes == 1) return transpose_words<uint8_t>(task);
  if (task.element_bytes == 2) return transpose_words<uint16_t>(task);
  return task.element_bytes == 4 && transpose_words<uint32_t>(task);
}

void pick(const resize::PickSteps& given, const std::byte* from, std::byte* to) {
  const OneBlock d;
  const resize::PickSteps steps = given;
#pragma GCC unroll 4
  for (int64_t i = 0; i < steps.count; ++i) {
    const auto window = hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + steps.offsets[i]));
    const auto order = hn::Load(d, steps.orders + i * resize::PickSteps::kWindow);
    hn::StoreU(hn::TableLookupBytes(window, order), d,
               reinterpret_cast<uint8_t*>(to + i * steps.advance));
  }
}

// Replaces those of the plain kernels that have a faster version.
void speed_up(const resize::Formats& formats, resize::Kernels& kernels) {
  kernels.transpose = transpose;
  kernels.pick = pick;
  if (kernels.arithmetic == Arithmetic::kDouble) return;
  if (formats.input == DType::kUint8 && formats.output != DType::kFloat64 &&
      formats.most_taps <= resize::kMostFixedTaps) {
    kernels.arithmetic = Arithmetic::kFixed;
    kernels.least_size = 2 * kCodes;
    kernels.read = down_codes<uint8_t, int16_t>;
    kernels.across = across<int16_t>;
    kernels.write = down_codes<int16_t, uint8_t>;
    if (formats.output == DType::kUint8) kernels.halve = halve<uint8_t>;
    if (formats.output == DType::kFloat32) kernels.write = down_codes<int16_t, float>;
    if (formats.output == DType::kFloat16) kernels.write = down_codes<int16_t, Float16>;
    if (formats.output == DType::kBFloat16) kernels.write = down_codes<int16_t, BFloat16>;
    return;
  }
  kernels.least_size = kLanes;
  kernels.across = across<float>;
  if (formats.input == DType::kFloat32) kernels.halve = halve<float>;
  resize::with_pixel_of(formats.input, [&]<class T>(T /*type*/) {
    if constexpr (sizeof(T) <= 4) kernels.read = down_floats<T, float>;
    if constexpr (sizeof(T) == 2 || sizeof(T) == 4) kernels.write = down_floats<float, T>;
  });
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#else

namespace askew::HWY_NAMESPACE {
namespace {

[[maybe_unused]] void speed_up(const resize::Formats& /*formats*/, resize::Kernels& /*kernels*/) {}

}  // namespace
}  // namespace askew::HWY_NAMESPACE

#endif

#if HWY_ONCE
namespace askew::resize {

Kernels kernels_for(const Formats& formats) {
  static constexpr SimdVersions<void(const Formats&, Kernels&)> kVersions =
      ASKEW_SIMD_VERSIONS(speed_up);
  const bool wide = formats.input == DType::kFloat64 || formats.most_taps > kMostFloatTaps;
  Kernels kernels = plain_kernels(formats, wide ? Arithmetic::kDouble : Arithmetic::kFloat);
  if (auto* const version = for_word_target(kVersions)) version(formats, kernels);
  return kernels;
}

}  // namespace askew::resize
#endif
