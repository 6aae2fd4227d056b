// Placing: from a tap's offsets to the first corner and the four weights of each of its samples.
#if defined(ASKEW_DEFORM_CONV_PLACE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_DEFORM_CONV_PLACE_INL_H
#undef ASKEW_DEFORM_CONV_PLACE_INL_H
#else
#define ASKEW_DEFORM_CONV_PLACE_INL_H
#endif

#include <cstddef>
#include <cstdint>

#include "base/simd-inl.h"
#include "deform_conv/formulas.h"
#include "deform_conv/sampling.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// The compiler vectorises this loop, which lets it share its formulas with the GPU. It also calls
// note(pixel, sample).
template <class Real, size_t kPixels, class Note>
HWY_INLINE void place_each(const deform_conv::TapOffsets<Real>& tap, size_t first, size_t count,
                           deform_conv::Placed<Real, kPixels>& placed, const Note& note) {
  for (size_t i = 0; i < count; ++i) {
    const size_t at = first + i;
    const auto sample = deform_conv::sample_at(
        deform_conv::locate(tap.origin_y[at] + tap.reach_y, tap.down[at], tap.height),
        deform_conv::locate(tap.origin_x[at] + tap.reach_x, tap.right[at], tap.width),
        tap.mask[at]);
    placed.row[i] = sample.row;
    placed.column[i] = sample.column;
    placed.top_left[i] = sample.top_left;
    placed.top_right[i] = sample.top_right;
    placed.bottom_left[i] = sample.bottom_left;
    placed.bottom_right[i] = sample.bottom_right;
    note(i, sample);
  }
}

template <class Real>
HWY_NOINLINE void place_tap(const deform_conv::TapOffsets<Real>& tap,
                            deform_conv::Placed<Real>& HWY_RESTRICT placed) {
  place_each(tap, 0, tap.count, placed, [](size_t, const deform_conv::Sample<Real>&) {});
}

// The first corners that get an index, and the strides that give it.
struct Indexing {
  int32_t rows = 0;
  int32_t columns = 0;
  uint32_t row_stride = 0;  // They wrap, so that negative ones work too.
  uint32_t column_stride = 0;

  template <class T>
  static Indexing of(const deform_conv::RunImage<T>& image) {
    if (!image.is_small()) return {};
    return {image.height - 1, image.width - 1, static_cast<uint32_t>(image.row_stride),
            static_cast<uint32_t>(image.column_stride)};
  }
};

template <class Real>
HWY_NOINLINE void place_block(const deform_conv::TapOffsets<Real>& tap, Range pixels,
                              const Indexing indexing,
                              deform_conv::PlacedBlock<Real>& HWY_RESTRICT placed) {
  using deform_conv::within;
  place_each(tap, static_cast<size_t>(pixels.begin), static_cast<size_t>(pixels.size()), placed,
             [&](size_t i, const deform_conv::Sample<Real>& sample) {
               const uint32_t index = static_cast<uint32_t>(sample.row) * indexing.row_stride +
                                      static_cast<uint32_t>(sample.column) * indexing.column_stride;
               const int32_t in_row = within(sample.row, indexing.rows)
                                          ? static_cast<int32_t>(index)
                                          : placed.kNoIndex;
               placed.index[i] = within(sample.column, indexing.columns) ? in_row : placed.kNoIndex;
             });
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
