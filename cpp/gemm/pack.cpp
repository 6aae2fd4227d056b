#include "gemm/pack.h"

#include <algorithm>

#include "base/copy_matrix.h"
#include "gemm/multiply.h"

namespace askew::gemm {
namespace {

enum Axis : int64_t { kGroup, kOutput, kInput, kRow, kColumn };

// Writes the rows of one strip: `outputs` of `group`.
template <class Real>
void pack_rows(const Filter& filter, const View& weight, int64_t group, Range outputs, Real* rows,
               int64_t columns) {
  // An axis of size 1 may carry any stride.
  const auto stride = [&](Axis axis) { return weight.shape[axis] == 1 ? 0 : weight.strides[axis]; };
  const int64_t tap_stride = filter.width == 1 ? stride(kRow) : stride(kColumn);
  const bool even_taps = filter.height == 1 || stride(kRow) == filter.width * tap_stride;
  const Range channels = filter.channels_of(group);
  for (int64_t next = channels.begin; next < channels.end;) {
    const Range run = filter.run_from(next);
    const int64_t first = group * stride(kGroup) + outputs.begin * stride(kOutput) +
                          (run.begin - channels.begin) * stride(kInput);
    const int64_t tap_size = run.size() * columns;
    if (even_taps && (tap_stride == 1 || tap_stride == -1) && stride(kInput) != 1) {
      // A flipped filter is read forwards, and written backwards.
      const int64_t tap = tap_stride == 1 ? 0 : filter.taps() - 1;
      for (int64_t i = 0; i < run.size(); ++i) {
        read_matrix<Real>({weight, first + i * stride(kInput) - tap, stride(kOutput), 1},
                          {rows + i * columns + tap * tap_size, 1, tap_stride * tap_size},
                          outputs.size(), filter.taps());
      }
    } else {
      for (int64_t tap = 0; tap < filter.taps(); ++tap) {
        const int64_t at = tap / filter.width * stride(kRow) + tap % filter.width * stride(kColumn);
        read_matrix<Real>({weight, first + at, stride(kOutput), stride(kInput)},
                          {rows + tap * tap_size, 1, columns}, outputs.size(), run.size());
      }
    }
    rows += filter.taps() * tap_size;
    next = run.end;
  }
}

}  // namespace

PackedLayout::PackedLayout(const Filter& filter, DType dtype)
    : columns(register_tile(dtype).columns),
      strips(ceil_div(filter.outputs, columns)),
      strip_size((Checked(filter.depth()) * columns).value()),
      biases((Checked(filter.groups) * strips * columns).value()),
      bytes((Checked(filter.depth() + 1) * biases * real_bytes(dtype)).value()) {}

void pack(Executor& executor, const Filter& filter, const View& weight, const View* bias,
          void* packed) {
  const PackedLayout layout(filter, weight.dtype);
  with_real_of(weight.dtype, [&]<class Real>(Real /*type*/) {
    const auto pack_strip = [&](int64_t item, int /*worker*/) {
      const int64_t group = item / layout.strips;
      const int64_t strip = item % layout.strips;
      const Range outputs{strip * layout.columns,
                          std::min((strip + 1) * layout.columns, filter.outputs)};
      Real* const biases = static_cast<Real*>(packed) + layout.bias_of(group, strip);
      Real* const rows = static_cast<Real*>(packed) + layout.rows_of(group, strip);
      std::fill_n(biases, layout.columns, Real{0});
      if (bias != nullptr) {
        const int64_t stride = bias->strides[0];
        read_matrix<Real>({*bias, (group * filter.outputs + outputs.begin) * stride, 0, stride},
                          {biases, 0, 1}, 1, outputs.size());
      }
      if (outputs.size() < layout.columns) std::fill_n(rows, layout.strip_size, Real{0});
      pack_rows(filter, weight, group, outputs, rows, layout.columns);
    };
    executor.parallel_for(filter.groups * layout.strips, executor.workers_for(layout.bytes / 2),
                          pack_strip);
  });
}

}  // namespace askew::gemm
