// Option structs from callers that were built against older and newer headers.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include "support/catch.h"
#include "support/handles.h"
#include "support/pages.h"
#include "support/verdict.h"

namespace askew::test {
namespace {

// A struct cut or zero-extended to `size` bytes, with nothing readable after it.
template <class Options>
class Resized {
 public:
  Resized(Options options, size_t size) : pages_(size), bytes_(pages_.bytes().last(size)) {
    options.struct_size = static_cast<int64_t>(size);
    std::memcpy(bytes_.data(), &options, std::min(size, sizeof options));
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] Options* get() const { return reinterpret_cast<Options*>(bytes_.data()); }

 private:
  GuardedPages pages_;
  std::span<std::byte> bytes_;
};

constexpr std::array<int64_t, 4> kBadSizes = {0, -8, 4, int64_t{1} << 40};

// `init` writes as much of the macro's value as the caller's struct holds, then zeros.
template <class Options>
void check_init(const std::type_identity_t<Options>& defaults,
                askew_status (*init)(Options*, int64_t)) {
  for (size_t size = 8; size <= sizeof(Options) + 16; size += 8) {
    INFO("struct_size " << size);
    const Resized want(defaults, size);
    const Resized got(defaults, size);
    std::fill(got.bytes().begin(), got.bytes().end(), std::byte{0xFF});
    CHECK(succeeds(init(got.get(), static_cast<int64_t>(size))));
    CHECK(std::memcmp(got.bytes().data(), want.bytes().data(), size) == 0);
  }
  for (const int64_t size : kBadSizes) {
    INFO("struct_size " << size);
    const Resized options(defaults, sizeof(Options));
    CHECK(is_refused(init(options.get(), size), "struct_size"));
    const auto before = std::as_bytes(std::span(&defaults, 1));
    CHECK(std::equal(before.begin(), before.end(), options.bytes().begin()));
  }
  CHECK(is_refused(init(nullptr, sizeof(Options)), "options"));
}

// What holds for every option struct. `use` passes one to the library.
template <class Options>
void check_growth(const Options& defaults, askew_status (*use)(const Options*)) {
  for (size_t size = 8; size <= sizeof(Options) + 16; size += 8) {
    INFO("struct_size " << size);
    CHECK(succeeds(use(Resized(defaults, size).get())));
  }

  const Resized longer(defaults, sizeof(Options) + 16);
  longer.bytes().back() = std::byte{1};
  const askew_status unknown_field = use(longer.get());
  CHECK(fails(unknown_field, ASKEW_ERROR_UNSUPPORTED, {"options"}));

  for (const int64_t size : kBadSizes) {
    INFO("struct_size " << size);
    const Resized options(defaults, sizeof(Options));
    options.get()->struct_size = size;
    CHECK(is_refused(use(options.get()), "struct_size"));
  }
}

askew_status query_conv(const askew_deform_conv2d_options* options, askew_shape& output) {
  const askew_shape input = to_shape({1, 1, 11, 11});
  const askew_shape weight = to_shape({1, 1, 3, 3});
  return askew_deform_conv2d_output_shape(&input, &weight, options, &output);
}

TEST_CASE("each function that sets defaults agrees with its macro") {
  SECTION("context") { check_init(ASKEW_CONTEXT_OPTIONS_INIT, askew_context_options_init); }
  SECTION("conv2d") { check_init(ASKEW_CONV2D_OPTIONS_INIT, askew_conv2d_options_init); }
  SECTION("crop") { check_init(ASKEW_CROP_OPTIONS_INIT, askew_crop_options_init); }
  SECTION("deform_conv2d") {
    check_init(ASKEW_DEFORM_CONV2D_OPTIONS_INIT, askew_deform_conv2d_options_init);
  }
  SECTION("deform_psroi_pool") {
    check_init(ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT, askew_deform_psroi_pool_options_init);
  }
  SECTION("deform_roi_pool") {
    check_init(ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT, askew_deform_roi_pool_options_init);
  }
  SECTION("grid_sample") {
    check_init(ASKEW_GRID_SAMPLE_OPTIONS_INIT, askew_grid_sample_options_init);
  }
  SECTION("heatmap") { check_init(ASKEW_HEATMAP_OPTIONS_INIT, askew_heatmap_options_init); }
  SECTION("image_to_tensor") {
    check_init(ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT, askew_image_to_tensor_options_init);
  }
  SECTION("iou") { check_init(ASKEW_IOU_OPTIONS_INIT, askew_iou_options_init); }
  SECTION("map") { check_init(ASKEW_MAP_OPTIONS_INIT, askew_map_options_init); }
  SECTION("nms") { check_init(ASKEW_NMS_OPTIONS_INIT, askew_nms_options_init); }
  SECTION("pool") { check_init(ASKEW_POOL_OPTIONS_INIT, askew_pool_options_init); }
  SECTION("ps_roi_align") {
    check_init(ASKEW_PS_ROI_ALIGN_OPTIONS_INIT, askew_ps_roi_align_options_init);
  }
  SECTION("ps_roi_pool") {
    check_init(ASKEW_PS_ROI_POOL_OPTIONS_INIT, askew_ps_roi_pool_options_init);
  }
  SECTION("resize") { check_init(ASKEW_RESIZE_OPTIONS_INIT, askew_resize_options_init); }
  SECTION("roi_align") { check_init(ASKEW_ROI_ALIGN_OPTIONS_INIT, askew_roi_align_options_init); }
  SECTION("roi_align_rotated") {
    check_init(ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT, askew_roi_align_rotated_options_init);
  }
  SECTION("upsample") { check_init(ASKEW_UPSAMPLE_OPTIONS_INIT, askew_upsample_options_init); }
  SECTION("warp_perspective") {
    check_init(ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT, askew_warp_perspective_options_init);
  }
  SECTION("window") { check_init(ASKEW_WINDOW_OPTIONS_INIT, askew_window_options_init); }
}

TEST_CASE("context options may be shorter or longer") {
  check_growth<askew_context_options>(ASKEW_CONTEXT_OPTIONS_INIT,
                                      [](const askew_context_options* options) {
                                        Context context;
                                        return askew_context_create(options, Out(context));
                                      });
}

TEST_CASE("deformable convolution options may be shorter or longer") {
  check_growth<askew_deform_conv2d_options>(ASKEW_DEFORM_CONV2D_OPTIONS_INIT,
                                            [](const askew_deform_conv2d_options* options) {
                                              askew_shape output{};
                                              return query_conv(options, output);
                                            });
}

TEST_CASE("a shorter struct keeps the fields that it has, and the rest take their defaults") {
  using Options = askew_deform_conv2d_options;
  const auto [size, side] = GENERATE(table<size_t, int64_t>({{offsetof(Options, stride), 9},
                                                             {offsetof(Options, padding), 5},
                                                             {offsetof(Options, dilation), 6},
                                                             {sizeof(Options), 4}}));
  const Resized options(Options{0, {2, 2}, {1, 1, 1, 1}, {3, 3}, 0, 1.0, 0}, size);
  askew_shape output{};
  REQUIRE(succeeds(query_conv(options.get(), output)));
  CHECK(to_dims(output) == Dims{1, 1, side, side});
}

}  // namespace
}  // namespace askew::test
