#include "geometry/calls.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "reference/geometry.h"
#include "support/verdict.h"

namespace askew::test::geometry {
namespace {

bool are_boxes(const Array& shapes) { return shapes.shape().size() == 2; }

template <class Query, class... Arguments>
Dims shape_from(Query query, const Array& first, Arguments... arguments) {
  const askew_shape shape = to_shape(first.shape());
  askew_shape output{};
  must(query(&shape, arguments..., &output));
  return to_dims(output);
}

Array rows_of(Dims row, std::vector<double> numbers) {
  row.insert(row.begin(), std::ssize(numbers) / element_count(row));
  return Array::of(row, std::move(numbers));
}

}  // namespace

Calls Calls::with_random_layouts(askew_dtype dtype, Random& random) {
  const auto pick = [&] {
    return random.one_in(2) ? Layout::kPlanar : random.pick(kOutputLayouts);
  };
  return {dtype, pick(), pick()};
}

DeviceTensor Calls::input(const Array& values) const {
  return DeviceTensor::input(values, dtype, inputs);
}

Array Calls::rrect_to_quads(const Array& rrects, double cell_size) const {
  const auto output =
      DeviceTensor::output(shape_from(askew_rrect_to_quads_output_shape, rrects), dtype, outputs);
  const DeviceTensor given = input(rrects);
  must(askew_rrect_to_quads(context.get(), given.get(), cell_size, output.get()));
  return output.fetch(context);
}

Array Calls::rrect_gradient(const Array& grad_quads, const Array& rrects) const {
  const auto output = DeviceTensor::output(rrects.shape(), dtype, outputs);
  const DeviceTensor grad = input(grad_quads);
  const DeviceTensor given = input(rrects);
  must(askew_rrect_to_quads_backward(context.get(), grad.get(), given.get(), output.get()));
  return output.fetch(context);
}

Array Calls::boxes_to_quads(const Array& boxes) const {
  const auto output =
      DeviceTensor::output(shape_from(askew_boxes_to_quads_output_shape, boxes), dtype, outputs);
  const DeviceTensor given = input(boxes);
  must(askew_boxes_to_quads(context.get(), given.get(), output.get()));
  return output.fetch(context);
}

Array Calls::min_area_rect(const Array& points, const Array& offsets) const {
  const bool many = offsets.count() > 0;
  const askew_shape sets_shape = to_shape(offsets.shape());
  const auto output = DeviceTensor::output(
      shape_from(askew_min_area_rect_output_shape, points, many ? &sets_shape : nullptr), dtype,
      outputs);
  const DeviceTensor given = input(points);
  const auto sets = many ? DeviceTensor::input(offsets, index_dtype(), inputs) : DeviceTensor();
  must(askew_min_area_rect(context.get(), given.get(), sets.get(), output.get()));
  return output.fetch(context);
}

Array Calls::iou(const Array& a, const Array& b, bool aligned) const {
  askew_iou_options options = ASKEW_IOU_OPTIONS_INIT;
  options.aligned = aligned ? 1 : 0;
  const askew_shape b_shape = to_shape(b.shape());
  const auto query =
      are_boxes(a) ? askew_box_iou_rotated_output_shape : askew_quad_iou_output_shape;
  const auto output =
      DeviceTensor::output(shape_from(query, a, &b_shape, &options), dtype, outputs);
  const DeviceTensor first = input(a);
  const DeviceTensor second = input(b);
  must((are_boxes(a) ? askew_box_iou_rotated : askew_quad_iou)(
      context.get(), first.get(), second.get(), &options, output.get()));
  return output.fetch(context);
}

Indices Calls::nms_into(const Array& shapes, const Array& scores, const Nms& nms,
                        int64_t capacity) const {
  askew_nms_options options = ASKEW_NMS_OPTIONS_INIT;
  options.iou_threshold = nms.threshold;
  options.method = nms.method;
  options.max_kept = nms.max_kept;
  const DeviceTensor given = input(shapes);
  const DeviceTensor ranked_by = input(scores);
  const auto labels = nms.labels.count() > 0
                          ? DeviceTensor::input(nms.labels, index_dtype(), inputs)
                          : DeviceTensor();
  const auto indices = DeviceTensor::writable(Array({capacity}, -7), ASKEW_DTYPE_INT64, outputs);
  const auto count = DeviceTensor::output({1}, ASKEW_DTYPE_INT64);
  must((are_boxes(shapes) ? askew_nms_rotated : askew_nms_quads)(
      context.get(), given.get(), ranked_by.get(), labels.get(), &options, indices.get(),
      count.get()));
  Indices result{static_cast<int64_t>(count.fetch(context)[0])};
  for (const double index : indices.fetch(context)) result.push_back(static_cast<int64_t>(index));
  return result;
}

Indices Calls::nms(const Array& shapes, const Array& scores, const Nms& nms) const {
  const Indices all = nms_into(shapes, scores, nms, scores.count());
  return {all.begin() + 1, all.begin() + 1 + std::clamp<int64_t>(all[0], 0, scores.count())};
}

Array list(std::vector<double> numbers) { return rows_of({}, std::move(numbers)); }
Array boxes(std::vector<double> numbers) { return rows_of({5}, std::move(numbers)); }
Array quads(std::vector<double> numbers) { return rows_of({4, 2}, std::move(numbers)); }
Array points(std::vector<double> numbers) { return rows_of({2}, std::move(numbers)); }

Array random_boxes(const Scatter& scatter, Random& random) {
  Array result({scatter.count, 5});
  for (int64_t row = 0; row < scatter.count; ++row) {
    double* const box = &result[5 * row];
    box[0] = scatter.origin + random.real(0, scatter.field);
    box[1] = random.real(0, scatter.field) - scatter.origin;
    box[2] = std::exp(random.real(std::log(scatter.least_side), std::log(scatter.most_side)));
    box[3] = box[2] * (random.one_in(8) ? 0.02 : random.real(0.3, 1.5));
    box[4] = random.one_in(8) ? 0 : random.real(-7, 7);
    if (row > 0 && random.one_in(3)) {
      std::copy_n(&result[5 * random.integer(0, row - 1)], 5, box);
      const double change = random.pick({0.0, 1e-14, 1e-7, 1e-3, 0.2, 0.5});
      for (int i = 0; i < 4; ++i) box[i] += box[3] * random.real(-change, change);
      box[4] += random.real(-change, change);
      if (random.one_in(3)) {
        std::swap(box[2], box[3]);
        box[4] += std::numbers::pi / 2;
      }
    }
    if (random.one_in(40)) box[3] = random.pick({0.0, kInfinity, std::nan("")});
  }
  return result;
}

Array random_quads(const Scatter& scatter, Random& random) {
  const Array rectangles = random_boxes(scatter, random);
  Array result = reference::boxes_to_quads(rectangles);
  for (int64_t row = 0; row < scatter.count; ++row) {
    double* const quad = &result[8 * row];
    // Rounding would leave the corners of a box with no height nearly, but not quite, in line.
    if (rectangles[5 * row + 3] == 0) std::copy_n(quad, 4, quad + 4);
    if (rectangles[5 * row + 3] == 0 || random.one_in(2)) continue;
    const double change = random.pick({0.1, 0.7}) * rectangles[5 * row + 2];
    for (int i = 0; i < 8; ++i) quad[i] += random.real(-change, change);
    std::swap_ranges(quad, quad + 2, quad + 2 * random.integer(1, 3));
  }
  return result;
}

Array expected_iou(const Array& a, const Array& b) {
  Array result({a.size(0), b.size(0)});
  for (int64_t i = 0; i < result.count(); ++i) {
    result[i] = reference::iou(a, i / b.size(0), b, i % b.size(0));
  }
  return result;
}

Indices expected_nms(const Array& shapes, const Array& scores, const Nms& nms) {
  const bool greedy = nms.method == ASKEW_NMS_METHOD_IOU;
  Indices kept = reference::nms(scores, nms.labels, greedy, [&](int64_t i, int64_t j) {
    return (greedy ? reference::iou : reference::probiou)(shapes, i, shapes, j) > nms.threshold;
  });
  if (nms.max_kept >= 0 && nms.max_kept < std::ssize(kept)) {
    kept.resize(static_cast<size_t>(nms.max_kept));
  }
  return kept;
}

}  // namespace askew::test::geometry
