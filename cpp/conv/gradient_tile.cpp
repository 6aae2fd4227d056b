#include "conv/gradient_tile.h"

#include <algorithm>

#include "conv/multiplier.h"
#include "gemm/multiply.h"
#include "gemm/panel.h"

namespace askew::conv {
namespace {

constexpr int64_t kLaneStride = LaneGradient<float>::kPixelStride;

// The outputs of one product. Their weights, or their rows of the tile, stay in the second-level
// cache while it runs.
constexpr int64_t kDeepOutputs = 512;
constexpr int64_t kTallOutputs = 144;

// From so many outputs on, it pays to copy a panel's strips so that each is contiguous.
constexpr int64_t kOutputsToPack = 128;

template <class Real>
int64_t stride_for(int64_t elements) {
  return spread_stride(elements, kFloatDType<Real>);
}

// The product is fastest with the stride of a forward pass's panel.
template <class Real>
int64_t planar_stride(int64_t capacity) {
  return capacity > gemm::kPanelDepth / 2 ? std::max(gemm::kPanelStride, capacity)
                                          : stride_for<Real>(capacity);
}

// The most outputs that the channels of one lanewise run lead to.
int64_t outputs_of_run(const gemm::Filter& filter) {
  return (ceil_div(gemm::Filter::kMaxRun - 1, filter.inputs) + 1) * filter.outputs;
}

}  // namespace

template <class Real>
Checked GradientTile<Real>::bytes(const Slicing& slicing, Use use, int64_t capacity) {
  const int64_t outputs = slicing.filter().outputs;
  if (slicing.lanewise()) {
    const int64_t planar_rows = outputs_of_run(slicing.filter()) + gemm::Filter::kMaxRun;
    return (outputs * capacity * kLaneStride + planar_rows * stride_for<Real>(capacity)) *
           kSizeOf<Real>;
  }
  // After the gradient comes a copy of the chosen pixels' rows, or of the panel's strips.
  const Checked elements =
      use == Use::kTimesWeights
          ? Checked(stride_for<Real>(outputs)) * (2 * capacity)
          : Checked(outputs) * planar_stride<Real>(capacity) + capacity * Slice::kMaxColumns;
  return elements * kSizeOf<Real>;
}

template <class Real>
GradientTile<Real>::GradientTile(const Slicing& slicing, Use use, int64_t capacity,
                                 const Map& grad_output, std::byte* memory)
    : slicing_(slicing),
      use_(use),
      capacity_(capacity),
      grad_output_(grad_output),
      data_(reinterpret_cast<Real*>(memory)) {}

template <class Real>
void GradientTile<Real>::move_to(int64_t image, Range pixels) {
  image_ = image;
  pixels_ = pixels;
  loaded_ = -1;
}

template <class Real>
Range GradientTile<Real>::outputs_of(const Slice& slice) const {
  const gemm::Filter& filter = slicing_.filter();
  return {slice.run.begin / filter.inputs * filter.outputs,
          ceil_div(slice.run.end, filter.inputs) * filter.outputs};
}

template <class Real>
void GradientTile<Real>::load(const Slice& slice) {
  const gemm::Filter& filter = slicing_.filter();
  const int64_t key = slicing_.lanewise() ? slice.run.begin : slice.run.begin / filter.inputs;
  if (key == loaded_) return;
  loaded_ = key;
  if (slicing_.lanewise()) return load_lanes(slice);
  grad_output_.read(image_, outputs_of(slice), pixels_,
                    use_ == Use::kTimesWeights
                        ? Matrix<Real>{data_, stride_for<Real>(filter.outputs), 1}
                        : Matrix<Real>{data_, 1, planar_stride<Real>(capacity_)});
}

template <class Real>
void GradientTile<Real>::load_lanes(const Slice& slice) {
  const gemm::Filter& filter = slicing_.filter();
  const Range outputs = outputs_of(slice);
  if (filter.inputs == 1 && filter.outputs == 1) {
    return grad_output_.read<Real>(image_, outputs, pixels_, {data_, kLaneStride, 1});
  }
  // Outputs are repeated while they are planar, where that takes no shuffles.
  const int64_t stride = stride_for<Real>(capacity_);
  Real* const repeated = data_ + filter.outputs * capacity_ * kLaneStride;
  Real* const planar = repeated + gemm::Filter::kMaxRun * stride;
  grad_output_.read<Real>(image_, outputs, pixels_, {planar, 1, stride});
  for (int64_t output = 0; output < filter.outputs; ++output) {
    for (int64_t c = slice.run.begin; c < slice.run.end; ++c) {
      const int64_t row = c / filter.inputs * filter.outputs + output - outputs.begin;
      std::copy_n(planar + row * stride, pixels_.size(), repeated + (c - slice.run.begin) * stride);
    }
    copy_matrix<Real, Real>({repeated, 1, stride},
                            {data_ + output * capacity_ * kLaneStride, kLaneStride, 1},
                            pixels_.size(), slice.run.size());
  }
}

template <class Real>
LaneGradient<Real> GradientTile<Real>::lanes(Range pixels) const {
  return {.data = data_ + pixels.begin * kLaneStride,
          .outputs = slicing_.filter().outputs,
          .output_stride = capacity_ * kLaneStride,
          .pixels = pixels.size()};
}

template <class Real>
void GradientTile<Real>::times_weights(const Slice& slice, const Real* weights,
                                       std::span<const int32_t> chosen, int32_t* rows,
                                       Matrix<Real> panel, gemm::Lookahead& lookahead) {
  load(slice);
  const int64_t outputs = slicing_.filter().outputs;
  const int64_t stride = stride_for<Real>(outputs);
  const Range span{chosen.front(), chosen.back() + 1};
  auto count = static_cast<int64_t>(chosen.size());
  const Real* left = data_ + span.begin * stride;
  // Copying a row costs about a sixteenth of multiplying it.
  if (slicing_.lanewise() || span.size() - count <= count / 16) {
    for (int64_t i = span.begin; i < span.end; ++i) rows[i] = static_cast<int32_t>(i - span.begin);
    count = span.size();
  } else {
    Real* const copy = data_ + capacity_ * stride;
    for (int32_t row = 0; const int32_t pixel : chosen) {
      std::copy_n(data_ + pixel * stride, outputs, copy + row * stride);
      rows[pixel] = row++;
    }
    left = copy;
  }
  weights += slice.offset;
  if (slicing_.lanewise()) return lanewise_.times_weights(lanes(span), slice, weights, panel);
  for (int64_t first = 0; first < outputs; first += kDeepOutputs) {
    gemm::multiply<Real>({.rows = count,
                          .columns = round_up(slice.columns(), slicing_.lanes()),
                          .depth = std::min(kDeepOutputs, outputs - first),
                          .left = {left + first, stride, 1},
                          .right = weights + first * slice.strip,
                          .right_stride = slice.strip,
                          .strip_stride = outputs * slice.strip,
                          .start = first == 0 ? Matrix<Real>{} : panel,
                          .sums = panel.data,
                          .sums_stride = panel.row_stride},
                         &lookahead);
  }
}

template <class Real>
void GradientTile<Real>::times_samples(const Slice& slice, Matrix<const Real> panel, Range rows,
                                       Real* sums, gemm::Lookahead& lookahead) {
  load(slice);
  sums += slice.offset;
  if (slicing_.lanewise()) {
    return lanewise_.times_samples(lanes({0, pixels_.size()}), slice, panel, sums);
  }
  const int64_t outputs = slicing_.filter().outputs;
  const int64_t stride = planar_stride<Real>(capacity_);
  const int64_t columns = round_up(slice.columns(), slicing_.lanes());
  Real* const strips = data_ + outputs * stride;
  const bool packs = rows.size() >= kOutputsToPack;
  for (int64_t column = 0; packs && column < columns; column += slice.strip) {
    copy_matrix<Real, Real>({panel.data + column, panel.row_stride, 1},
                            {strips + column * capacity_, slice.strip, 1}, pixels_.size(),
                            std::min(slice.strip, columns - column));
  }
  for (int64_t row = rows.begin; row < rows.end; row += kTallOutputs) {
    for (int64_t column = 0; column < columns; column += slice.strip) {
      Real* const strip = sums + column * outputs + row * slice.strip;
      gemm::multiply<Real>({.rows = std::min(kTallOutputs, rows.end - row),
                            .columns = std::min(slice.strip, columns - column),
                            .depth = pixels_.size(),
                            .left = {data_ + row * stride, stride, 1},
                            .right = packs ? strips + column * capacity_ : panel.data + column,
                            .right_stride = packs ? slice.strip : panel.row_stride,
                            .start = {strip, slice.strip, 1},
                            .sums = strip,
                            .sums_stride = slice.strip},
                           &lookahead);
    }
  }
}

template class GradientTile<float>;
template class GradientTile<double>;

}  // namespace askew::conv
