#include "base/copy.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "base/checks.h"
#include "base/copy_plan.h"

namespace askew {
namespace {

// Elements that one thread copies at a time.
constexpr int64_t kPiece = 16384;

// Copies the elements of the plan that are numbered `elements` in row-major order.
template <int64_t kBytes>
void copy_piece(const CopyPlan& plan, const std::byte* source, std::byte* destination,
                Range elements) {
  const int64_t last = plan.last();
  const int64_t from_step = plan.source[last] * kBytes;
  const int64_t to_step = plan.destination[last] * kBytes;
  Axes index;
  int64_t from = 0;  // Of the start of the current run along the last axis.
  int64_t to = 0;
  for (int64_t axis = last, rest = elements.begin; axis >= 0; rest /= plan.shape[axis--]) {
    index[axis] = rest % plan.shape[axis];
    if (axis == last) continue;
    from += index[axis] * plan.source[axis] * kBytes;
    to += index[axis] * plan.destination[axis] * kBytes;
  }
  for (int64_t left = elements.size(), first = index[last]; left > 0; first = 0) {
    const int64_t count = std::min(plan.shape[last] - first, left);
    if (from_step == kBytes && to_step == kBytes) {
      std::memcpy(destination + (to + first * kBytes), source + (from + first * kBytes),
                  static_cast<size_t>(count * kBytes));
    } else if (from_step == 0 && to_step == kBytes) {
      std::array<std::byte, size_t{kBytes}> element;
      std::memcpy(element.data(), source + from, kBytes);
      std::byte* const run = destination + (to + first * kBytes);
      for (int64_t i = 0; i < count; ++i) std::memcpy(run + i * kBytes, element.data(), kBytes);
    } else {
      for (int64_t i = first; i < first + count; ++i) {
        std::memcpy(destination + (to + i * to_step), source + (from + i * from_step), kBytes);
      }
    }
    left -= count;
    for (int64_t axis = last - 1; axis >= 0; --axis) {
      const int64_t move = index[axis] + 1 < plan.shape[axis] ? 1 : -index[axis];
      index[axis] += move;
      from += move * plan.source[axis] * kBytes;
      to += move * plan.destination[axis] * kBytes;
      if (move == 1) break;
    }
  }
}

}  // namespace

void copy_on_host(Executor& executor, const View& source, const View& destination) {
  const CopyPlan plan = CopyPlan::between(source, destination);
  const int64_t elements = plan.shape.elements().value();
  with_word_of(source.dtype, [&](auto word) {
    executor.parallel_for(
        ceil_div(elements, kPiece), executor.workers_for(elements), [&](int64_t i, int /*worker*/) {
          copy_piece<sizeof(word)>(plan, source.as<const std::byte>(), destination.as<std::byte>(),
                                   {i * kPiece, std::min((i + 1) * kPiece, elements)});
        });
  });
}

void clear_on_host(Executor& executor, const View& view) {
  double zero = 0;  // Of any type.
  View zeros = view;
  zeros.data = &zero;
  zeros.strides = {};
  copy_on_host(executor, zeros, view);
}

void copy(Context& context, const View& source, const View& destination) {
  require_dtype({&destination}, source.dtype);
  require_shape(destination, source.shape);
  for (const View* view : {&source, &destination}) {
    if (view->device.is_cuda()) require_device({view}, context.device());
  }
  require_apart(destination, {&source});
  if (source.shape.empty()) return;
  if (source.device.is_cuda() || destination.device.is_cuda()) {
    return context.gpu()->copy(context.executor(), source, destination);
  }
  copy_on_host(context.executor(), source, destination);
}

}  // namespace askew
