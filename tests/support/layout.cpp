#include "support/layout.h"

#include <algorithm>
#include <numeric>
#include <ostream>
#include <string_view>
#include <utility>

#include "support/verdict.h"

namespace askew::test {
namespace {

// The axes from the innermost to the outermost.
std::vector<size_t> axis_order(size_t rank, Layout layout) {
  std::vector<size_t> order(rank);
  std::iota(order.rbegin(), order.rend(), size_t{0});
  if (layout == Layout::kColumnMajor) std::reverse(order.begin(), order.end());
  const bool channels_last = layout == Layout::kChannelsLast ||
                             layout == Layout::kChannelsLastPaddedRows ||
                             layout == Layout::kChannelsLastSlice;
  if (channels_last && rank > 2) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  return order;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, Layout layout) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"planar", "channels-last", "padded rows", "channels-last with padded rows", "channel slice",
       "channels-last slice", "bottom-up", "reversed", "column-major", "every other", "broadcast"});
  return stream << kNames.at(static_cast<size_t>(layout));
}

std::vector<int64_t> Placement::positions() const {
  std::vector<int64_t> outer = {origin};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = shape[axis];
    const int64_t stride = strides[axis];
    std::vector<int64_t> inner(outer.size() * static_cast<size_t>(size));
    auto next = inner.begin();
    for (const int64_t start : outer) {
      for (int64_t i = 0; i < size; ++i) *next++ = start + i * stride;
    }
    outer = std::move(inner);
  }
  return outer;
}

Placement place(const Array& array, Layout layout) {
  const size_t rank = array.shape().size();
  const size_t channels = std::min<size_t>(1, rank - 1);
  const size_t rows = std::min<size_t>(2, rank - 1);
  const bool padded = layout == Layout::kPaddedRows || layout == Layout::kChannelsLastPaddedRows;
  const bool sliced = layout == Layout::kChannelSlice || layout == Layout::kChannelsLastSlice;

  Placement placement{.shape = array.shape(), .strides = Dims(rank)};
  int64_t stride = layout == Layout::kEveryOther ? 2 : 1;
  for (const size_t axis : axis_order(rank, layout)) {
    if (layout == Layout::kBroadcast && is_identical(repeat_first_slice(array, axis), array)) {
      continue;
    }
    if (padded && axis == rows) stride += 3;
    const int64_t size = std::max<int64_t>(array.size(axis), 1);
    const bool flipped =
        layout == Layout::kReversed || (layout == Layout::kBottomUp && axis == rows);
    placement.strides[axis] = flipped ? -stride : stride;
    if (flipped && array.count() > 0) placement.origin += (size - 1) * stride;
    stride *= sliced && axis == channels ? size + 3 : size;
  }
  return placement;
}

}  // namespace askew::test
