#include "support/catalogue.h"

#include <algorithm>
#include <utility>

namespace askew::test {
namespace {

struct Range {
  double low, high;
};

// The elements take their ranges in turn.
Operand drawn(Dims shape, askew_dtype dtype, const std::vector<Range>& ranges = {{-1, 1}}) {
  return {std::move(shape), dtype, [ranges](Random& random, int64_t index) {
            const Range range = ranges[static_cast<size_t>(index) % ranges.size()];
            return random.real(range.low, range.high);
          }};
}

Operand codes(Dims shape) {
  return {std::move(shape), ASKEW_DTYPE_UINT8,
          [](Random& random, int64_t) { return static_cast<double>(random.integer(0, 255)); }};
}

Operand like(const Operand& other) { return {other.shape, other.dtype}; }

// What the families' listings are made of.
struct Lister {
  Sizes sizes;
  askew_dtype real;
  std::vector<Listing> all{};

  int64_t n = sizes.batch, c = sizes.channels, h = sizes.height, w = sizes.width, k = sizes.count;
  double right = static_cast<double>(w), bottom = static_cast<double>(h);
  // Geometry has no 16-bit types.
  askew_dtype wide = real == kFloat64 ? kFloat64 : kFloat32;
  Operand map = drawn({n, c, h, w}, real);
  Operand photo = codes({h, w, 3});
  Operand boxes = drawn({k, 5}, wide, {{0, right}, {0, bottom}, {1, 9}, {1, 9}, {-3, 3}});
  Operand quads =
      drawn({k, 4, 2}, wide, {{0, 2}, {0, 2}, {6, 9}, {0, 2}, {6, 9}, {6, 9}, {0, 2}, {6, 9}});

  void add(const char* name, std::vector<Operand> operands,
           std::function<askew_status(askew_context*, Handles)> call) {
    all.push_back({name, std::move(operands), std::move(call)});
  }

  // For a function that takes a tensor for each operand, with `options` after the first `kSplit`.
  template <size_t kSplit, size_t kCount, class Function, class... Options>
  void add(const char* name, const Operand (&operands)[kCount],  // NOLINT(*-c-arrays)
           Function function, Options... options) {
    const auto call = [=]<size_t... kBefore, size_t... kAfter>(askew_context* on, Handles t,
                                                               std::index_sequence<kBefore...>,
                                                               std::index_sequence<kAfter...>) {
      return function(on, t[kBefore]..., &options..., t[kSplit + kAfter]...);
    };
    add(name, {std::begin(operands), std::end(operands)}, [call](askew_context* on, Handles t) {
      return call(on, t, std::make_index_sequence<kSplit>(),
                  std::make_index_sequence<kCount - kSplit>());
    });
  }

  // Near the identity.
  [[nodiscard]] Operand matrices(int64_t count) const {
    const Range one{0.9, 1.1};
    const Range tilt{-0.2, 0.2};
    return drawn({count, 3, 3}, wide, {one, tilt, {-2, 2}, tilt, one, {-2, 2}, {}, {}, {1, 1}});
  }

  void add_convolutions();
  void add_windows();
  void add_regions();
  void add_warps();
  void add_pipelines();
  void add_geometry();
};

void Lister::add_convolutions() {
  const Operand weight = drawn({2, c, 3, 3}, real);
  const Operand bias = drawn({2}, real);
  const Operand result = drawn({n, 2, h, w}, real);

  askew_deform_conv2d_options deform = ASKEW_DEFORM_CONV2D_OPTIONS_INIT;
  for (int64_t& side : deform.padding) side = 1;
  const Operand offset = drawn({n, 18, h, w}, real, {{-2, 2}});
  const Operand mask = drawn({n, 9, h, w}, real);
  add<5>("deform_conv2d", {map, offset, weight, bias, mask, like(result)}, askew_deform_conv2d,
         deform);
  add<5>("deform_conv2d_backward",
         {result, map, offset, weight, mask, like(map), like(offset), like(weight), like(bias),
          like(mask)},
         askew_deform_conv2d_backward, deform);

  askew_conv2d_options same = ASKEW_CONV2D_OPTIONS_INIT;
  same.padding_mode = ASKEW_PADDING_SAME;
  const Operand depthwise = drawn({1, c, 3, 3}, real);
  const Operand pointwise = drawn({2, c, 1, 1}, real);
  const Operand each = drawn({c}, real);
  add<3>("conv2d", {map, weight, bias, like(result)}, askew_conv2d, same);
  add<3>("conv2d_backward", {result, map, weight, like(map), like(weight), like(bias)},
         askew_conv2d_backward, same);
  add<3>("depthwise_conv2d", {map, depthwise, each, like(map)}, askew_depthwise_conv2d, same);
  add<3>("depthwise_conv2d_backward", {map, map, depthwise, like(map), like(depthwise), like(each)},
         askew_depthwise_conv2d_backward, same);
  add<4>("separable_conv2d", {map, depthwise, pointwise, bias, like(result)},
         askew_separable_conv2d, same);
  add<4>(
      "separable_conv2d_backward",
      {result, map, depthwise, pointwise, like(map), like(depthwise), like(pointwise), like(bias)},
      askew_separable_conv2d_backward, same);
  add<3>("conv_transpose2d", {result, weight, each, like(map)}, askew_conv_transpose2d, same);
  add<3>("conv_transpose2d_backward", {map, result, weight, like(result), like(weight), like(each)},
         askew_conv_transpose2d_backward, same);
}

void Lister::add_windows() {
  askew_pool_options pool = ASKEW_POOL_OPTIONS_INIT;
  pool.padding_mode = ASKEW_PADDING_SAME;
  pool.kernel[0] = pool.kernel[1] = 3;
  pool.stride[0] = pool.stride[1] = 1;
  for (const askew_pool_kind kind : {ASKEW_POOL_MAX, ASKEW_POOL_AVG}) {
    pool.kind = kind;
    add<1>("pool", {map, like(map)}, askew_pool, pool);
    add<2>("pool_backward", {map, map, like(map)}, askew_pool_backward, pool);
  }

  askew_upsample_options twice = ASKEW_UPSAMPLE_OPTIONS_INIT;
  twice.factors[0] = 1;
  twice.factors[1] = 2;
  const Operand doubled = drawn({n, c, h, 2 * w}, real);
  add<1>("upsample", {map, like(doubled)}, askew_upsample, twice);
  add<1>("upsample_backward", {doubled, like(map)}, askew_upsample_backward, twice);

  askew_window_options window = ASKEW_WINDOW_OPTIONS_INIT;
  window.padding_mode = ASKEW_PADDING_SAME;
  window.kernel[0] = 2;
  window.kernel[1] = 1;
  const Operand columns = drawn({n, c, 2, 1, h, w}, real);
  add<1>("im2col", {map, like(columns)}, askew_im2col, window);
  add<1>("col2im", {columns, like(map)}, askew_col2im, window);
  window.kernel[2] = 1;
  const Operand volume = drawn({n, 1, c, h, w}, real);
  const Operand slabs = drawn({n, 1, 2, 1, 1, c, h, w}, real);
  add<1>("vol2col", {volume, like(slabs)}, askew_vol2col, window);
  add<1>("col2vol", {slabs, like(volume)}, askew_col2vol, window);
}

void Lister::add_regions() {
  const auto sized = [](auto options) {
    options.output_size[0] = options.output_size[1] = 2;
    return options;
  };
  const Range last{static_cast<double>(n - 1), static_cast<double>(n - 1)};
  const Operand rois = drawn({k, 5}, wide, {last, {-1, 3}, {-1, 3}, {3, right}, {3, bottom}});
  const Operand turned =
      drawn({k, 6}, wide, {last, {0, right}, {0, bottom}, {1, 30}, {1, 30}, {-3, 3}});
  const Operand bins = drawn({k, c, 2, 2}, real);
  const Operand by_bin = drawn({n, 4 * c, h, w}, real);
  const Operand offset = drawn({k, 2, 2, 2}, real);

  const auto align = sized(askew_roi_align_options ASKEW_ROI_ALIGN_OPTIONS_INIT);
  add<2>("roi_align", {map, rois, like(bins)}, askew_roi_align, align);
  add<2>("roi_align_backward", {bins, rois, like(map)}, askew_roi_align_backward, align);
  const auto rotated = sized(askew_roi_align_rotated_options ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT);
  add<2>("roi_align_rotated", {map, turned, like(bins)}, askew_roi_align_rotated, rotated);
  add<2>("roi_align_rotated_backward", {bins, turned, like(map)}, askew_roi_align_rotated_backward,
         rotated);
  const auto ps_align = sized(askew_ps_roi_align_options ASKEW_PS_ROI_ALIGN_OPTIONS_INIT);
  add<2>("ps_roi_align", {by_bin, rois, like(bins)}, askew_ps_roi_align, ps_align);
  add<2>("ps_roi_align_backward", {bins, rois, like(by_bin)}, askew_ps_roi_align_backward,
         ps_align);
  const auto ps_pool = sized(askew_ps_roi_pool_options ASKEW_PS_ROI_POOL_OPTIONS_INIT);
  add<2>("ps_roi_pool", {by_bin, rois, like(bins)}, askew_ps_roi_pool, ps_pool);
  add<2>("ps_roi_pool_backward", {bins, rois, like(by_bin)}, askew_ps_roi_pool_backward, ps_pool);

  const auto deform = sized(askew_deform_roi_pool_options ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT);
  add<3>("deform_roi_pool", {map, rois, offset, like(bins)}, askew_deform_roi_pool, deform);
  add<4>("deform_roi_pool_backward", {bins, map, rois, offset, like(map), like(offset)},
         askew_deform_roi_pool_backward, deform);
  auto parts = sized(askew_deform_psroi_pool_options ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT);
  parts.output_channels = c;
  parts.group_size[0] = parts.group_size[1] = 2;
  add<3>("deform_psroi_pool", {by_bin, rois, offset, like(bins), {bins.shape, ASKEW_DTYPE_INT32}},
         askew_deform_psroi_pool, parts);
  add<4>("deform_psroi_pool_backward", {bins, by_bin, rois, offset, like(by_bin), like(offset)},
         askew_deform_psroi_pool_backward, parts);
}

void Lister::add_warps() {
  askew_warp_perspective_options warp = ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT;
  warp.size[0] = h;
  warp.size[1] = w;
  warp.direction = ASKEW_DIRECTION_INPUT_TO_OUTPUT;
  const auto forward = [](askew_context* on, auto* input, auto* matrix, auto* options, auto* out) {
    return askew_warp_perspective(on, input, matrix, nullptr, options, out);
  };
  const Operand photos = codes({n, h, w, 3});
  add<2>("warp_perspective", {photos, matrices(n), like(photos)}, forward, warp);
  warp.layout = ASKEW_LAYOUT_NCHW;
  add<2>("warp_perspective", {map, matrices(n), like(map)}, forward, warp);
  add("warp_perspective_backward", {map, map, matrices(n), like(map), like(matrices(n))},
      [warp](askew_context* on, Handles t) {
        return askew_warp_perspective_backward(on, t[0], t[1], t[2], nullptr, nullptr, &warp, t[3],
                                               t[4]);
      });
  const Operand fitted{{k, 3, 3}, kFloat64};
  const Operand valid{{k}, ASKEW_DTYPE_BOOL};
  add<2>("perspective_transform", {quads, quads, fitted, valid}, askew_perspective_transform);

  askew_crop_options crop = ASKEW_CROP_OPTIONS_INIT;
  crop.size[0] = 8;
  crop.size[1] = 24;
  const Operand crops{{k, 3, 8, 24}, kFloat32};
  const Operand widths{{k}, ASKEW_DTYPE_INT32};
  const auto cropping = [&crop](auto* function) {
    return [function, crop](askew_context* on, Handles t) {
      return function(on, t.data(), 1, t[1], nullptr, nullptr, &crop, t[2], t[3], t[4]);
    };
  };
  add("crop_quads", {photo, quads, crops, widths, fitted}, cropping(askew_crop_quads));
  add("crop_quads_measure", {quads, widths, fitted}, [crop](askew_context* on, Handles t) {
    return askew_crop_quads_measure(on, t[0], nullptr, &crop, t[1], t[2]);
  });
  crop.direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
  add("crop_matrices", {photo, matrices(k), crops, widths, fitted}, cropping(askew_crop_matrices));

  const askew_grid_sample_options sampling = ASKEW_GRID_SAMPLE_OPTIONS_INIT;
  const Operand grid = drawn({n, h, w, 2}, real, {{-1.1, 1.1}});
  add<2>("grid_sample", {map, grid, like(map)}, askew_grid_sample, sampling);
  add<3>("grid_sample_backward", {map, map, grid, like(map), like(grid)},
         askew_grid_sample_backward, sampling);
}

void Lister::add_pipelines() {
  askew_resize_options resize = ASKEW_RESIZE_OPTIONS_INIT;
  resize.size[0] = h;
  resize.size[1] = w / 2;
  for (const auto interpolation : {ASKEW_INTERPOLATION_NEAREST, ASKEW_INTERPOLATION_LINEAR}) {
    resize.interpolation = interpolation;
    add<1>("resize", {codes({n, h, w, 3}), {{n, h, w / 2, 3}, ASKEW_DTYPE_UINT8}}, askew_resize,
           resize);
  }
  resize.layout = ASKEW_LAYOUT_NCHW;
  resize.antialias = 1;
  add<1>("resize", {map, {{n, c, h, w / 2}, real}}, askew_resize, resize);

  askew_image_to_tensor_options letterbox = ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT;
  letterbox.size[0] = 2 * h;
  letterbox.size[1] = 3 * w;
  letterbox.fit = ASKEW_FIT_LETTERBOX;
  add<1>("image_to_tensor", {photo, {{3, 2 * h, 3 * w}, real}, {{3, 3}, kFloat64}},
         askew_image_to_tensor, letterbox);

  askew_heatmap_options specks = ASKEW_HEATMAP_OPTIONS_INIT;
  specks.box_threshold = specks.min_side = 0;
  const Operand heatmap = drawn({h, w}, real, {{0, 0.32}});
  add<1>("heatmap_to_quads", {heatmap, like(quads), {{k}, wide}, {{}, ASKEW_DTYPE_INT64}},
         askew_heatmap_to_quads, specks);
  add<2>("similarity_transform", {quads, quads, {{k, 3, 3}, kFloat64}, {{k}, ASKEW_DTYPE_BOOL}},
         askew_similarity_transform);

  const askew_map_options forwards = ASKEW_MAP_OPTIONS_INIT;
  add<2>("map_points", {quads, matrices(k), like(quads)}, askew_map_points, forwards);
  add<2>("map_quads", {quads, matrices(k), like(quads)}, askew_map_quads, forwards);
  add<2>("map_boxes", {boxes, matrices(k), like(boxes)}, askew_map_boxes, forwards);
}

void Lister::add_geometry() {
  const Operand rrects = drawn({n, h, w, 5}, wide);
  const Operand corners = drawn({n, h, w, 4, 2}, wide);
  add("rrect_to_quads", {rrects, like(corners)},
      [](askew_context* on, Handles t) { return askew_rrect_to_quads(on, t[0], 4, t[1]); });
  add<2>("rrect_to_quads_backward", {corners, rrects, like(rrects)}, askew_rrect_to_quads_backward);
  add<1>("boxes_to_quads", {boxes, like(quads)}, askew_boxes_to_quads);
  add("min_area_rect", {drawn({k, 2}, wide), {{5}, wide}},
      [](askew_context* on, Handles t) { return askew_min_area_rect(on, t[0], nullptr, t[1]); });

  const askew_iou_options pairs = ASKEW_IOU_OPTIONS_INIT;
  add<2>("box_iou_rotated", {boxes, boxes, {{k, k}, wide}}, askew_box_iou_rotated, pairs);
  add<2>("quad_iou", {quads, quads, {{k, k}, wide}}, askew_quad_iou, pairs);

  askew_nms_options nms = ASKEW_NMS_OPTIONS_INIT;
  nms.iou_threshold = 0.6;
  const Operand scores = drawn({k}, wide);
  const Operand labels{{k}, ASKEW_DTYPE_INT32, [](Random&, int64_t index) {
                         return static_cast<double>(index % 2);
                       }};
  const Operand kept{{k}, ASKEW_DTYPE_INT64};
  const Operand count{{}, ASKEW_DTYPE_INT64};
  add<3>("nms_rotated", {boxes, scores, labels, kept, count}, askew_nms_rotated, nms);
  add<3>("nms_quads", {quads, scores, labels, kept, count}, askew_nms_quads, nms);
}

}  // namespace

Array Operand::values() const {
  Array array(shape);
  Random random(shape.size());
  for (int64_t i = 0; element && i < array.count(); ++i) array[i] = element(random, i);
  return array;
}

std::vector<Listing> catalogue(const Sizes& sizes, askew_dtype real) {
  Lister lister{sizes, real};
  lister.add<1>("tensor_copy", {lister.map, like(lister.map)}, askew_tensor_copy);
  lister.add_convolutions();
  lister.add_windows();
  lister.add_regions();
  lister.add_warps();
  lister.add_pipelines();
  lister.add_geometry();
  return std::move(lister.all);
}

PlacedCall::PlacedCall(Listing listing) : listing_(std::move(listing)) {
  for (const Operand& each : listing_.operands) {
    tensors_.push_back(each.is_output() ? DeviceTensor::output(each.shape, each.dtype)
                                        : DeviceTensor::input(each.values(), each.dtype));
    handles_.push_back(tensors_.back().get());
  }
}

askew_status PlacedCall::run(const Context& context) const {
  return listing_.call(context.get(), handles_);
}

bool PlacedCall::is_untouched(const Context& context) const {
  return std::all_of(tensors_.begin(), tensors_.end(),
                     [&](const DeviceTensor& each) { return each.is_untouched(context); });
}

std::vector<Array> PlacedCall::outputs(const Context& context) const {
  std::vector<Array> arrays;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (listing_.operands[i].is_output()) arrays.push_back(tensors_[i].fetch(context));
  }
  return arrays;
}

Verdict PlacedCall::holds(const Context& context, const std::vector<Array>& want) const {
  auto wanted = want.begin();
  for (const Array& got : outputs(context)) {
    if (const Verdict verdict = is_identical(got, *wanted++); !verdict) {
      return {false, listing_.name + ": " + verdict.detail};
    }
  }
  return {};
}

std::vector<Array> outputs_of(const Listing& listing) {
  const PlacedCall call(listing);
  const Context context = make_cpu_context(1);
  must(call.run(context));
  return call.outputs(context);
}

}  // namespace askew::test
