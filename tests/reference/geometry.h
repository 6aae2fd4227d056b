// Rotated boxes and quads, straight from their definitions.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "reference/array.h"

namespace askew::reference {

Array rrect_to_quads(const Array& rrects, double cell_size);
Array rrect_to_quads_backward(const Array& grad_quads, const Array& rrects);
Array boxes_to_quads(const Array& boxes);

// Of row i of `a` and row j of `b`, which are both boxes [K,5] or both quads [K,4,2].
double iou(const Array& a, int64_t i, const Array& b, int64_t j);
double probiou(const Array& a, int64_t i, const Array& b, int64_t j);

// `labels` may be empty.
std::vector<int64_t> nms(const Array& scores, const Array& labels, bool greedy,
                         const std::function<bool(int64_t, int64_t)>& overlaps_too_much);

// For points [P,2] of which at least two differ.
Array min_area_rect(const Array& points);

}  // namespace askew::reference
