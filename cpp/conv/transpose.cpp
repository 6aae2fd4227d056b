#include "conv/transpose.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/scratch.h"
#include "base/views.h"
#include "conv/setup.h"

namespace askew::conv {
namespace {

// One axis of a phase's pass, and the first position that it writes.
struct PhaseAxis {
  WindowAxis axis;
  int64_t first;
};

// Nothing, if all of the phase's positions are in the padding.
std::optional<PhaseAxis> place(const Phases& phases, int64_t phase, const WindowAxis& forward) {
  const int64_t stride = forward.step.stride;
  const int64_t start = forward.reach(phase) - forward.step.before;  // For window 0.
  const int64_t first = (start % stride + stride) % stride;
  if (first >= forward.input) return std::nullopt;
  const int64_t window = (first - start) / stride;  // The one whose first tap lands there.
  const int64_t taps = phases.taps(phase);
  const int64_t dilation = taps > 1 ? phases.dilation : 1;
  return PhaseAxis{
      .axis = {.input = forward.output,
               .kernel = taps,
               .output = ceil_div(forward.input - first, stride),
               .step = {.dilation = dilation, .before = (taps - 1) * dilation - window}},
      .first = first};
}

View reversed_taps(const View& filter, int64_t axis, const Phases& phases, int64_t phase) {
  const int64_t taps = phases.taps(phase);
  return sliced(filter, axis, phase + (taps - 1) * phases.period, taps, -phases.period);
}

// The bytes of an axis's phases before `end`, from those of a shorter and of a longer one.
Checked bytes_before(const Phases& phases, int64_t end, Checked shorter, Checked longer) {
  const int64_t count = std::min(end, phases.longer());
  return longer * count + shorter * (end - count);
}

}  // namespace

Phases::Phases(int64_t kernel_taps, const WindowStep& step)
    : kernel(kernel_taps),
      period(step.stride / std::gcd(step.stride, step.dilation)),
      dilation(step.dilation / std::gcd(step.stride, step.dilation)),
      count(std::min(kernel, period)),
      cover_all(count == step.stride) {}

Transpose::Transpose(const Packing& forward, const WindowStep& y, const WindowStep& x,
                     Device device)
    : forward_(forward),
      y_(forward.filter.height, y),
      x_(forward.filter.width, x),
      device_(device) {}

Packing Transpose::packing(int64_t row, int64_t column) const {
  const gemm::Filter& filter = forward_.filter;
  return {whole_filter(filter.groups, filter.inputs, filter.outputs, y_.taps(row), x_.taps(column)),
          forward_.dtype};
}

View Transpose::taps_of(const View& filter, int64_t row, int64_t column) const {
  const View swapped = permuted(filter, {{0, 2, 1, 3, 4}});
  return reversed_taps(reversed_taps(swapped, 3, y_, row), 4, x_, column);
}

// A layer holds the bias as it came, for positions that no phase has, and then each phase.
View Transpose::packed_bias(const void* packed) const {
  return {.data = const_cast<void*>(packed),
          .shape = Shape::of(forward_.filter.groups * forward_.filter.inputs),
          .strides = {{1}},
          .dtype = forward_.dtype,
          .device = device_};
}

Transpose::PhaseBytes Transpose::phase_bytes() const {
  const auto of = [&](int64_t row, int64_t column) {
    return conv::packed_bytes(device_, packing(row, column));
  };
  const int64_t row = y_.count - 1;
  const int64_t column = x_.count - 1;
  return {{{of(row, column), of(row, 0)}, {of(0, column), of(0, 0)}}};
}

Checked Transpose::offset_of(const PhaseBytes& bytes, int64_t row, int64_t column) const {
  const auto along = [&](bool longer, int64_t end) {
    const auto& of_row = bytes[longer ? 1 : 0];
    return bytes_before(x_, end, of_row[0], of_row[1]);
  };
  ScratchLayout bias;
  bias.add(Checked(forward_.filter.groups * forward_.filter.inputs) * size_of(forward_.dtype));
  return bytes_before(y_, row, along(false, x_.count), along(true, x_.count)) +
         along(row < y_.longer(), column) + bias.bytes();
}

int64_t Transpose::packed_bytes() const { return offset_of(phase_bytes(), y_.count, 0).value(); }

void Transpose::pack(Sequence& sequence, const Weights& weights, std::byte* packed) const {
  sequence.fill(as_pixel(packed_bias(packed)), weights.bias);
  const PhaseBytes bytes = phase_bytes();
  for (int64_t row = 0; row < y_.count; ++row) {
    for (int64_t column = 0; column < x_.count; ++column) {
      const View taps = taps_of(*weights.weight, row, column);
      sequence.pack(packing(row, column), {.weight = &taps, .bias = weights.bias},
                    packed + offset_of(bytes, row, column).value());
    }
  }
}

void Transpose::apply(Sequence& sequence, const Problem& problem, const Weights& weights,
                      const View& input, const View& output) const {
  const auto* packed = static_cast<const std::byte*>(weights.packed);
  if (!y_.cover_all || !x_.cover_all) {
    const View bias = packed_bias(packed);
    sequence.fill(output, packed != nullptr ? &bias : weights.bias);
  }
  const PhaseBytes bytes = packed != nullptr ? phase_bytes() : PhaseBytes{};
  for (int64_t row = 0; row < y_.count; ++row) {
    const std::optional<PhaseAxis> y = place(y_, row, problem.y);
    if (!y) continue;
    const View rows = sliced(output, 2, y->first, y->axis.output, problem.y.step.stride);
    for (int64_t column = 0; column < x_.count; ++column) {
      const std::optional<PhaseAxis> x = place(x_, column, problem.x);
      if (!x) continue;
      const Packing phase = packing(row, column);
      const View taps = packed == nullptr ? taps_of(*weights.weight, row, column) : View();
      sequence.add(Forward{
          .problem = {phase.filter, problem.images, y->axis, x->axis, problem.allow_tf32},
          .packing = phase,
          .weights = packed == nullptr
                         ? Weights{.weight = &taps, .bias = weights.bias}
                         : Weights{.packed = packed + offset_of(bytes, row, column).value()},
          .input = input,
          .output = sliced(rows, 3, x->first, x->axis.output, problem.x.step.stride)});
    }
  }
}

}  // namespace askew::conv
