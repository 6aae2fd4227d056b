#include "conv/unfold.h"

#include <algorithm>

#include "base/simd.h"
#include "conv/real_taps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/unfold.cpp"
#include <hwy/foreach_target.h>

#include "base/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

// Copies every second element of contiguous rows: what a stride of 2 reads in planar input.
template <class T, class D = hn::ScalableTag<RealOf<T>>>
void copy_evens(Matrix<const T> from, Matrix<RealOf<T>> to, int64_t rows, int64_t count) {
#if HWY_TARGET != HWY_SCALAR
  const D d;
  constexpr int64_t kStep = kLanesIn<D>;
  if (count > kStep) {
    const int64_t last = count - kStep;
    for (int64_t row = 0; row < rows; ++row) {
      const T* const line = from.at(row, 0);
      RealOf<T>* const out = to.at(row, 0);
      for (int64_t i = 0; i < last; i += kStep) {
        const T* const pairs = line + 2 * i;
        hn::StoreU(hn::ConcatEven(d, load_reals(d, pairs + kStep), load_reals(d, pairs)), d,
                   out + i);
      }
      // The element after the last may not exist, so this vector starts one early.
      const T* const pairs = line + 2 * last - 1;
      hn::StoreU(hn::ConcatOdd(d, load_reals(d, pairs + kStep), load_reals(d, pairs)), d,
                 out + last);
    }
    return;
  }
  if constexpr (kStep > 4) return copy_evens<T, hn::Half<D>>(from, to, rows, count);
#endif
  copy_matrix<T>({from.data, from.row_stride, 2}, to, rows, count);
}

// `from` is pixels by channels, and has a row stride of 2.
template <class Real>
void read_evens(const ViewMatrix& from, Matrix<Real> to, int64_t pixels, int64_t channels) {
  with_element_of<Real>(from.view.dtype, [&]<class T>(T /*type*/) HWY_ATTR {
    copy_evens<T>(from.as<const T>().transposed(), to.transposed(), channels, pixels);
  });
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::conv {
namespace {

// Unfolds taps of one row of the kernel that read one contiguous piece of memory, or a single tap.
template <class Real>
class Unfolder {
 public:
  Unfolder(const Problem& problem, const Map& input, const Patch& patch, Matrix<Real> panel)
      : x_(problem.x),
        y_(problem.y),
        input_(input),
        patch_(patch),
        panel_(panel),
        tap_y_(patch.taps.begin / x_.kernel),
        tap_x_(patch.taps.begin % x_.kernel),
        depth_(patch.taps.size() * patch.channels.size()),
        rows_(real_outputs(y_, tap_y_)),
        columns_(
            clipped(real_outputs(x_, tap_x_ + patch.taps.size() - 1), real_outputs(x_, tap_x_))) {}

  void run() const {
    const int64_t width = x_.output;
    // If the output's rows follow each other as the input's do, one copy takes them all, and what
    // it finds in place of the padding is cleared afterwards.
    const bool at_once = x_.step.stride == 1 && y_.step.stride == 1 && width == x_.input &&
                         input_.has_dense_rows() && patch_.taps.size() == 1;
    if (at_once && rows_.size() > 0 && columns_.size() > 0) {
      const Range real{rows_.begin * width + columns_.begin,
                       (rows_.end - 1) * width + columns_.end};
      const Range pixels = clipped(real, patch_.pixels);
      copy(pixels.begin / width, pixels);
      if (real.size() == width * y_.output && columns_.size() == width) return;
    }
    for (int64_t row = patch_.pixels.begin / width; row * width < patch_.pixels.end; ++row) {
      const Range line = clipped({row * width, (row + 1) * width}, patch_.pixels);
      if (row < rows_.begin || row >= rows_.end) {
        clear(line);
        continue;
      }
      const Range inner = clipped({row * width + columns_.begin, row * width + columns_.end}, line);
      if (!at_once) copy(row, inner);
      finish_edge(row, {line.begin, inner.begin});
      finish_edge(row, {inner.end, line.end});
    }
  }

 private:
  Matrix<Real> panel_at(int64_t pixel, int64_t depth) const {
    return {panel_.at(pixel - patch_.pixels.begin, depth), panel_.row_stride, panel_.column_stride};
  }

  ViewMatrix source(int64_t row, int64_t column) const {
    return input_.pixels_by_channels(patch_.image, patch_.channels.begin,
                                     y_.origin(row) + y_.reach(tap_y_), column);
  }

  // The first of `pixels` is in `row`.
  void copy(int64_t row, Range pixels) const {
    if (pixels.size() == 0) return;
    ViewMatrix from = source(row, x_.origin(pixels.begin - row * x_.output) + x_.reach(tap_x_));
    const Matrix<Real> to = panel_at(pixels.begin, 0);
    if (pixels.size() > 1) from.row_stride *= x_.step.stride;
    if (from.row_stride == 2 && input_.column_stride() == 1 && to.row_stride == 1) {
      using Read = void(const ViewMatrix&, Matrix<Real>, int64_t, int64_t);
      for_simd_target<Read>(ASKEW_SIMD_VERSIONS(read_evens))(from, to, pixels.size(), depth_);
    } else {
      read_matrix(from, to, pixels.size(), depth_);
    }
  }

  void clear(Range pixels) const {
    const Matrix<Real> to = panel_at(pixels.begin, 0);
    if (to.column_stride == 1) {
      for (int64_t i = 0; i < pixels.size(); ++i) std::fill_n(to.at(i, 0), depth_, Real{0});
    } else if (pixels.size() < 8) {
      for (int64_t i = 0; i < pixels.size(); ++i) {
        for (int64_t j = 0; j < depth_; ++j) *to.at(i, j) = 0;
      }
    } else {
      for (int64_t j = 0; j < depth_; ++j) std::fill_n(to.at(0, j), pixels.size(), Real{0});
    }
  }

  // Pixels of which at least one tap is in the padding beside the row.
  void finish_edge(int64_t row, Range pixels) const {
    if (pixels.size() == 0) return;
    clear(pixels);
    if (patch_.taps.size() == 1) return;
    const int64_t channels = patch_.channels.size();
    for (int64_t pixel = pixels.begin; pixel < pixels.end; ++pixel) {
      const int64_t first = x_.origin(pixel - row * x_.output) + tap_x_;
      const Range real = clipped({first, first + patch_.taps.size()}, {0, x_.input});
      if (real.size() == 0) continue;
      read_matrix(source(row, real.begin), panel_at(pixel, (real.begin - first) * channels), 1,
                  real.size() * channels);
    }
  }

  const WindowAxis& x_;
  const WindowAxis& y_;
  const Map& input_;
  const Patch& patch_;
  Matrix<Real> panel_;
  int64_t tap_y_;  // Of the first tap.
  int64_t tap_x_;
  int64_t depth_;
  // The outputs for which all the taps are real.
  Range rows_;
  Range columns_;
};

}  // namespace

template <class Real>
void unfold(const Problem& problem, const Map& input, const Patch& patch, Matrix<Real> panel) {
  // With all the channels of channels-last input, the taps of a row lie side by side.
  const int64_t channels = patch.channels.size();
  const bool joined = input.channel_stride() == 1 && input.column_stride() == channels &&
                      problem.x.step.dilation == 1 && (channels > 1 || panel.column_stride == 1);
  Patch part = patch;
  for (int64_t tap = patch.taps.begin; tap < patch.taps.end; tap = part.taps.end) {
    part.taps = {tap,
                 joined ? std::min(round_up(tap + 1, problem.x.kernel), patch.taps.end) : tap + 1};
    Unfolder<Real>(problem, input, part, panel).run();
    panel.data = panel.at(0, part.taps.size() * channels);
  }
}

template void unfold(const Problem&, const Map&, const Patch&, Matrix<float>);
template void unfold(const Problem&, const Map&, const Patch&, Matrix<double>);

}  // namespace askew::conv
#endif
