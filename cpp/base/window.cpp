#include "base/window.h"

#include <algorithm>
#include <cinttypes>

#include "base/checks.h"
#include "base/error.h"

namespace askew {
namespace {

// Checks what ordinary and transposed axes have in common, and gives the window's extent.
int64_t checked_extent(int64_t input, int64_t kernel, const WindowStep& step, const char* axis,
                       int64_t limit) {
  require_at_least(kernel, 1, "kernel");
  step.check();
  if (input < 1) reject("input: expected a %s of at least 1, got %" PRId64, axis, input);
  const Checked extent = Checked(kernel - 1) * step.dilation + 1;
  if (extent.overflowed()) {
    reject("%s: expected a kernel %s of at most %" PRId64 ", got an overflow from %" PRId64
           " taps that are %" PRId64 " apart",
           step.dilation > 1 ? "dilation" : "kernel", axis, limit, kernel, step.dilation);
  }
  return extent.value();
}

// The step with its padding as numbers. `same` is what the mode of that name adds in all.
WindowStep resolved(WindowStep step, int64_t extent, int64_t same) {
  if (step.mode == Padding::kSame) {
    step.before = same / 2;
    step.after = same - step.before;
  } else if (step.mode == Padding::kCausal) {
    step.before = extent - 1;
  }
  step.mode = Padding::kExplicit;
  return step;
}

int64_t resolved_output_padding(int64_t given, const WindowStep& step, int64_t extent) {
  if (step.mode == Padding::kSame || step.mode == Padding::kCausal) {
    if (given != 0) {
      reject("output_padding: expected 0 with same or causal padding, got %" PRId64, given);
    }
    return std::max<int64_t>(step.stride - (step.mode == Padding::kSame ? extent : 1), 0);
  }
  const int64_t bound = std::max(step.stride, step.dilation);
  if (given < 0 || given >= bound) {
    reject("output_padding: expected at least 0 and below %" PRId64
           ", the greater of stride and dilation, got %" PRId64,
           bound, given);
  }
  return given;
}

}  // namespace

Padding padding_from_number(int64_t number) {
  if (number < 0 || number > static_cast<int64_t>(Padding::kCausal)) {
    reject("padding_mode: expected an ASKEW_PADDING constant (0 to 3), got %" PRId64, number);
  }
  return static_cast<Padding>(number);
}

void WindowStep::check() const {
  require_at_least(stride, 1, "stride");
  require_at_least(dilation, 1, "dilation");
  require_at_least(before, 0, "padding");
  require_at_least(after, 0, "padding");
  if (mode != Padding::kExplicit && (before != 0 || after != 0)) {
    reject("padding: expected 0 unless padding_mode is explicit, got %" PRId64,
           std::max(before, after));
  }
}

WindowAxis WindowAxis::checked(int64_t input, int64_t kernel, const WindowStep& step,
                               const char* axis, int64_t limit) {
  const int64_t extent = checked_extent(input, kernel, step, axis, limit);
  const int64_t from_last_window = (input - 1) % step.stride + 1;
  const WindowStep exact = resolved(step, extent, std::max<int64_t>(extent - from_last_window, 0));
  const int64_t padded = (Checked(input) + exact.before + exact.after).value();
  if (padded > limit) {
    reject("%s: expected a padded %s of at most %" PRId64 ", got an overflow from %" PRId64
           " + %" PRId64 " + %" PRId64,
           input > limit ? "input" : "padding", axis, limit, exact.before, input, exact.after);
  }
  if (extent > padded) {
    reject("input: expected a %s with padding of at least %" PRId64 ", for the kernel's %" PRId64
           " taps at dilation %" PRId64 ", got %" PRId64,
           axis, extent, kernel, step.dilation, padded);
  }
  return {.input = input,
          .kernel = kernel,
          .output = (padded - extent) / step.stride + 1,
          .step = exact};
}

WindowAxis WindowAxis::transposed(int64_t size, int64_t kernel, const WindowStep& step,
                                  int64_t output_padding, const char* axis, int64_t limit) {
  const int64_t extent = checked_extent(size, kernel, step, axis, limit);
  const WindowStep exact = resolved(step, extent, std::max<int64_t>(extent - step.stride, 0));
  const int64_t spare = resolved_output_padding(output_padding, step, extent);
  const int64_t padded = (Checked(size - 1) * step.stride + extent + spare).value();
  if (padded > limit) {
    reject("output: expected a padded %s of at most %" PRId64 ", got an overflow from %" PRId64
           " windows of %" PRId64 " at stride %" PRId64,
           axis, limit, size, extent, step.stride);
  }
  if ((Checked(exact.before) + exact.after).value() >= padded) {
    reject("padding: expected less in all than the %s of %" PRId64
           " that it is cut from, got %" PRId64 " + %" PRId64,
           axis, padded, exact.before, exact.after);
  }
  return {.input = padded - exact.before - exact.after,
          .kernel = kernel,
          .output = size,
          .step = exact};
}

}  // namespace askew
