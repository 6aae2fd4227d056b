// Every operator, on tensors whose strides and sizes do not fit 32 bits.
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <string>
#include <utility>

#include "support/catalogue.h"
#include "support/catch.h"
#include "support/child.h"
#include "support/dtype.h"
#include "support/pages.h"

namespace askew::test {
namespace {

constexpr int64_t kPast31Bits = (int64_t{1} << 31) + 1;

Dims row_major(const Dims& shape) {
  Dims strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

// A tensor in pages that cost nothing until they are touched.
class SparseTensor {
 public:
  SparseTensor(const Operand& operand, const Dims& strides)
      : type_(&codec(operand.dtype)),
        strides_(strides),
        pages_(static_cast<size_t>(span_of(operand.shape, strides) * type_->size)),
        tensor_(borrow(pages_.bytes().data(), operand.dtype, operand.shape, strides)) {}

  [[nodiscard]] askew_tensor* get() const { return tensor_.get(); }

  // Either may take just a block of the tensor.
  void store(const Array& values) const {
    auto value = values.begin();
    for (const int64_t at : positions(values.shape(), 0)) type_->store(*value++, element(at));
  }
  [[nodiscard]] Array load(const Dims& shape, int64_t origin = 0) const {
    Array values(shape);
    auto value = values.begin();
    for (const int64_t at : positions(shape, origin)) *value++ = type_->load(element(at));
    return values;
  }

 private:
  static int64_t span_of(const Dims& shape, const Dims& strides) {
    int64_t span = 1;
    for (size_t axis = 0; axis < shape.size(); ++axis) span += (shape[axis] - 1) * strides[axis];
    return span;
  }
  [[nodiscard]] std::vector<int64_t> positions(const Dims& shape, int64_t origin) const {
    return Placement{shape, strides_, origin}.positions();
  }
  [[nodiscard]] std::byte* element(int64_t position) const {
    return pages_.bytes().data() + position * type_->size;
  }

  const Codec* type_;
  Dims strides_;
  GuardedPages pages_;
  Tensor tensor_;
};

askew_status run(const Listing& listing, const Context& context, const auto& tensors) {
  std::vector<askew_tensor*> handles;
  handles.reserve(tensors.size());
  for (const auto& tensor : tensors) handles.push_back(tensor.get());
  return listing.call(context.get(), handles);
}

// Row-major, but the ends of `axis`, if there is one, are over 2^32 elements apart.
Dims stretched(Dims shape, size_t axis) {
  if (axis >= shape.size() || shape[axis] == 1) return row_major(shape);
  const int64_t steps = std::exchange(shape[axis], 1) - 1;
  Dims strides = row_major(shape);
  strides[axis] = 2 * kPast31Bits / steps + 1;
  return strides;
}

TEST_CASE("any axis of any operator's tensors may span more than 32 bits") {
  const auto axis = GENERATE(range<size_t>(0, 4));
  const Context context = make_cpu_context(1);
  for (const Listing& listing : catalogue({.width = 19})) {
    INFO(listing.name << ", axis " << axis);
    std::vector<SparseTensor> tensors;
    for (const Operand& operand : listing.operands) {
      tensors.emplace_back(operand, stretched(operand.shape, axis)).store(operand.values());
    }
    REQUIRE(succeeds(run(listing, context, tensors)));
    const std::vector<Array> want = outputs_of(listing);
    auto wanted = want.begin();
    for (size_t i = 0; i < tensors.size(); ++i) {
      const Operand& operand = listing.operands[i];
      if (!operand.is_output()) continue;
      // Another layout may take another path, and for codes that may round the other way.
      const double tolerance = operand.dtype == ASKEW_DTYPE_UINT8 ? 1.0 / 200 : 1e-4;
      CHECK(is_close(tensors[i].load(operand.shape), *wanted++, tolerance));
    }
  }
}

// Runs a call on tensors that have addresses, but no memory. So it must be a dry run.
askew_status foretell(const Listing& listing, const Context& dry_run) {
  // A copy has no plan, and a dry run would carry it out.
  if (listing.name == "tensor_copy") return ASKEW_OK;
  std::vector<Tensor> tensors(listing.operands.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Operand& operand = listing.operands[i];
    const askew_shape shape = to_shape(operand.shape);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* address = reinterpret_cast<const void*>((i + 1) << 56);
    const askew_status status =
        askew_tensor_borrow(address, operand.dtype, &shape, nullptr, ASKEW_DEVICE_CPU,
                            ASKEW_ACCESS_READ_WRITE, Out(tensors[i]));
    if (status != ASKEW_OK) return status;
  }
  return run(listing, dry_run, tensors);
}

// A sanitizer reserves more addresses than the limit here allows.
#if !ASKEW_SANITIZED
TEST_CASE("a call of absurd size is planned or refused with little memory and no long search") {
  const size_t which = GENERATE(range<size_t>(0, kEachSize.size()));
  Sizes sizes;
  sizes.*kEachSize.at(which) = GENERATE((int64_t{1} << 24) + 1, kPast31Bits);
  INFO("size " << which << " is " << sizes.*kEachSize.at(which));
  CHECK(holds_in_child([&]() -> Verdict {
    const rlimit memory = {int64_t{1} << 30, int64_t{1} << 30};
    const rlimit seconds = {20, 20};
    if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &seconds) != 0) {
      return {false, "no limit could be set"};
    }
    const Context dry_run = make_dry_run(make_cpu_context(2));
    for (const Listing& listing : catalogue(sizes)) {
      std::fprintf(stderr, "%s ", listing.name.c_str());
      const askew_status status = foretell(listing, dry_run);
      if (status == ASKEW_OK || is_refused(status, "expected")) continue;
      if (Verdict named = fails(status, ASKEW_ERROR_OUT_OF_MEMORY, {"scratch"}); !named)
        return named;
    }
    return {};
  }));
}
#endif

TEST_CASE("scratch memory grows no faster than the work") {
  const size_t which = GENERATE(range<size_t>(0, kEachSize.size()));
  const Sizes usual = {.channels = 64, .height = 128, .width = 128, .count = 1000};
  Sizes tenfold = usual;
  tenfold.*kEachSize.at(which) *= 10;
  const std::vector<Listing> before = catalogue(usual);
  const std::vector<Listing> after = catalogue(tenfold);
  const auto bytes_of = [](const Listing& listing) {
    const Context dry_run = make_dry_run(make_cpu_context(2));
    must(foretell(listing, dry_run));
    return askew_context_scratch_peak(dry_run.get());
  };
  for (size_t i = 0; i < before.size(); ++i) {
    INFO(before[i].name << ", size " << which);
    // A plan may change with the size, and then take a block of the cache's size for each thread.
    CHECK(bytes_of(after[i]) <= 10 * bytes_of(before[i]) + (4 << 20));
  }
}

// With all rows alike, these give a row of a tall image what they give one of a short image.
const std::set<std::string, std::less<>>& row_by_row() {
  static const std::set<std::string, std::less<>> names = {
      "tensor_copy",      "deform_conv2d",     "conv2d", "depthwise_conv2d",
      "separable_conv2d", "conv_transpose2d",  "pool",   "pool_backward",
      "upsample",         "upsample_backward", "im2col", "resize"};
  return names;
}

// The last rows of the output of a call whose inputs repeat one row.
Array last_rows(const Listing& listing, int64_t height) {
  constexpr int64_t kRows = 4;
  std::vector<SparseTensor> tensors;
  Dims block;
  int64_t origin = 0;
  for (const Operand& operand : listing.operands) {
    Operand one_row = operand;
    const auto rows = std::find(one_row.shape.begin(), one_row.shape.end(), height);
    const auto axis = static_cast<size_t>(rows - one_row.shape.begin());
    if (operand.is_output()) {
      const Dims strides = row_major(operand.shape);
      tensors.emplace_back(operand, strides);
      (block = operand.shape).at(axis) = kRows;
      origin = (height - kRows) * strides[axis];
      continue;
    }
    if (axis < operand.shape.size()) *rows = 1;
    Dims strides = row_major(one_row.shape);
    if (axis < operand.shape.size()) strides[axis] = 0;
    tensors.emplace_back(operand, strides).store(one_row.values());
  }
  must(run(listing, make_cpu_context(), tensors));
  return tensors.back().load(block, origin);
}

TEST_CASE("one image may have more than 2^31 elements", "[.slow]") {
  constexpr int64_t kWidth = 4096;
  constexpr int64_t kShort = 37;
  const auto listings = [](int64_t height) {
    return catalogue({.batch = 1, .channels = 1, .height = height, .width = kWidth},
                     ASKEW_DTYPE_FLOAT16);
  };
  const std::vector<Listing> small = listings(kShort);
  for (size_t i = 0; i < small.size(); ++i) {
    if (!row_by_row().contains(small[i].name)) continue;
    // As tall as takes the output just past 2^31 elements.
    const int64_t row = element_count(small[i].operands.back().shape) / kShort;
    const int64_t height = kPast31Bits / row + 8;
    DYNAMIC_SECTION(small[i].name << ' ' << i) {
      CHECK(is_close(last_rows(listings(height)[i], height), last_rows(small[i], kShort), 3e-3));
    }
  }
}

TEST_CASE("a matrix of overlaps may have more than 2^31 elements", "[.slow]") {
  constexpr int64_t kCount = 46'400;
  // Squares of side 2 in a row, 1 apart: neighbours have an IoU of 2 / 6.
  Array boxes({kCount, 5}, 2);
  for (int64_t i = 0; i < kCount; ++i) {
    boxes[5 * i] = static_cast<double>(i);
    boxes[5 * i + 4] = 0;
  }
  const auto list = DeviceTensor::input(boxes, ASKEW_DTYPE_FLOAT32);
  const SparseTensor matrix({{kCount, kCount}, ASKEW_DTYPE_FLOAT32}, {kCount, 1});
  must(askew_box_iou_rotated(make_cpu_context().get(), list.get(), list.get(), nullptr,
                             matrix.get()));
  const Array corner = matrix.load({1, 3}, kCount * kCount - 3);
  CHECK(is_close(corner, Array::of({1, 3}, {0, 1.0 / 3, 1}), 1e-6));
}

TEST_CASE("a warp may read and write more than 2^31 pixels", "[.slow]") {
  constexpr int64_t kSide = 46'400;
  const Operand image = {{1, kSide, kSide, 1}, ASKEW_DTYPE_UINT8};
  const SparseTensor input(image, row_major(image.shape));
  const SparseTensor output(image, row_major(image.shape));
  auto* pixels = static_cast<uint8_t*>(askew_tensor_data(input.get()));
  pixels[0] = 7;
  pixels[kSide * kSide - 1] = 9;

  const auto half_turn = DeviceTensor::input(
      Array::of({1, 3, 3}, {-1, 0, kSide - 1, 0, -1, kSide - 1, 0, 0, 1}), ASKEW_DTYPE_FLOAT64);
  askew_warp_perspective_options options = ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT;
  options.size[0] = options.size[1] = kSide;
  options.direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
  must(askew_warp_perspective(make_cpu_context().get(), input.get(), half_turn.get(), nullptr,
                              &options, output.get()));
  const Dims pair = {1, 1, 2, 1};
  CHECK(is_identical(output.load(pair), Array::of(pair, {9, 0})));
  CHECK(is_identical(output.load(pair, kSide * kSide - 2), Array::of(pair, {0, 7})));
}

}  // namespace
}  // namespace askew::test
