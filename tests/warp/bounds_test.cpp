// The CPU kernels touch no byte beyond a tensor's elements, however near the vectors come.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <span>
#include <vector>

#include "support/catch.h"
#include "support/dtype.h"
#include "support/pages.h"
#include "warp/call.h"
#include "warp/crop_call.h"

namespace askew::test::warp {
namespace {

// A page that faults touches the start or the end, of the whole tensor or of each row.
struct Fence {
  bool each_row;
  bool at_end;
  // The least distance between rows that are fenced each, in bytes.
  size_t pitch = 0;
};

constexpr std::array kFences = {Fence{false, false}, Fence{false, true}, Fence{true, false},
                                Fence{true, true}};

std::ostream& operator<<(std::ostream& stream, const Fence& fence) {
  return stream << "a fence " << (fence.at_end ? "after " : "before ")
                << (fence.each_row ? "each row" : "the tensor");
}

// A row-major copy of a tensor, next to pages that fault. A row is made of the last `row_rank`
// axes.
class Fenced {
 public:
  Fenced(const Context& context, const askew_tensor* source, size_t row_rank, const Fence& fence)
      : Fenced(source, Plan(source, row_rank, fence)) {
    must(askew_tensor_copy(context.get(), source, get()));
  }

  [[nodiscard]] askew_tensor* get() const { return tensor_.get(); }

  void copy_to(const Context& context, askew_tensor* destination) const {
    must(askew_tensor_copy(context.get(), get(), destination));
  }

 private:
  // The tensor is cut into runs with no gaps. Each has whole pages to itself. Sizes are in bytes.
  struct Plan {
    Plan(const askew_tensor* source, size_t row_rank, const Fence& fence) {
      static const size_t kPage = GuardedPages(1).bytes().size();
      const auto element = static_cast<size_t>(codec(askew_tensor_dtype(source)).size);
      const Dims shape = shape_of(source);
      const size_t outer_rank = fence.each_row ? shape.size() - row_rank : 0;
      strides.resize(shape.size());
      size_t run = element;
      for (size_t axis = shape.size(); axis-- > outer_rank;) {
        strides[axis] = static_cast<int64_t>(run / element);
        run *= static_cast<size_t>(shape[axis]);
      }
      room = (run + kPage - 1) / kPage * kPage;
      start = fence.at_end ? room - run : 0;
      pitch = std::max(room + kPage, fence.pitch);
      for (size_t axis = outer_rank; axis-- > 0;) {
        strides[axis] = static_cast<int64_t>(runs * pitch / element);
        runs *= static_cast<size_t>(shape[axis]);
      }
    }

    Dims strides;
    size_t runs = 1;
    size_t room, start, pitch;
  };

  Fenced(const askew_tensor* source, const Plan& plan)
      : pages_(plan.runs * plan.pitch),
        tensor_(borrow(pages_.bytes().data() + plan.start, askew_tensor_dtype(source),
                       shape_of(source), plan.strides)) {
    for (size_t run = 0; run < plan.runs; ++run) {
      pages_.forbid_access(run * plan.pitch + plan.room, plan.pitch - plan.room);
    }
  }

  GuardedPages pages_;
  Tensor tensor_;
};

size_t row_rank(const Format& format) { return format.layout == ASKEW_LAYOUT_NCHW ? 1 : 2; }

// These bring whole vectors of points to the first and last pixels, from every side.
std::vector<Matrix> edge_seekers(const Size& size) {
  const auto right = static_cast<double>(size[1] - 1);
  const auto bottom = static_cast<double>(size[0] - 1);
  std::vector<Matrix> matrices = {translation(-0.25, -0.25), translation(0.25, 0.25)};
  // Each point is in the cell that is the last, or the first, to have all its taps inside.
  for (const double inset : {0.125, 1.125}) {
    matrices.push_back(product(translation(inset, inset), scaling(0x1p-9, 0x1p-9)));
    matrices.push_back(
        product(translation(right - inset, bottom - inset), scaling(-0x1p-9, -0x1p-9)));
  }
  matrices.push_back(product(translation(right, bottom), scaling(-1, -1)));
  matrices.push_back(kIdentity);
  return matrices;
}

void check_fenced_forward(const Context& context, const Case& problem,
                          std::span<const Fence> fences) {
  for (const Fence& fence : fences) {
    INFO(fence);
    Call call(problem);
    const Fenced input(context, call.input.get(), row_rank(problem.format), fence);
    const Fenced output(context, call.output.get(), row_rank(problem.output_format()), fence);
    call.arguments.input = input.get();
    call.arguments.output = output.get();
    REQUIRE(succeeds(call.arguments.forward(context)));
    output.copy_to(context, call.output.get());
    REQUIRE(is_right(call.output.fetch(context), problem));
  }
}

void check_fenced_backward(const Context& context, const Case& problem, const Array& gradient,
                           const Fence& fence) {
  INFO(fence);
  Call call(problem, gradient);
  const size_t rank = row_rank(problem.format);
  const Fenced input(context, call.input.get(), rank, fence);
  const Fenced grad_output(context, call.grad_output.get(), rank, fence);
  const Fenced grad_input(context, call.grad_input.get(), rank, fence);
  call.arguments.input = input.get();
  call.arguments.grad_output = grad_output.get();
  call.arguments.grad_input = grad_input.get();
  REQUIRE(succeeds(call.arguments.backward(context)));
  grad_input.copy_to(context, call.grad_input.get());
  REQUIRE(is_right(call.fetch_gradients(context), problem, gradient));
}

void check_fenced_crops(const Context& context, const CropCase& problem, const Fence& fence) {
  INFO(fence);
  CropCall call(problem);
  const Fenced photo(context, call.images[0].get(), 2, fence);
  const Fenced output(context, call.output.get(), 1, {false, fence.at_end});
  call.arguments.images = {photo.get()};
  call.arguments.output = output.get();
  REQUIRE(succeeds(call.arguments.crop(context)));
  output.copy_to(context, call.output.get());
  REQUIRE(is_right(call.fetch(context), problem));
}

Case edge_case(const Format& format, int64_t channels, int64_t width, Random& random) {
  const Size image{5, width};
  Case problem =
      plain_case(format, {.channels = channels, .image = image, .output = {1, width}}, random);
  std::vector<Matrix> matrices = edge_seekers(image);
  matrices.push_back(translation(0, 3));
  matrices.push_back(translation(0, 4));
  problem.set_matrices(matrices);
  problem.set_border(random.pick(kBorders), random);
  return problem;
}

CropCase edge_crops(const Case& warp) {
  return {.crops = {.photos = {warp.warp.input},
                    .regions = warp.warp.matrices,
                    .size = warp.warp.size,
                    .interpolation = warp.warp.interpolation,
                    .direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT}};
}

TEST_CASE("a warp stays between guard pages") {
  const Format format{.dtype = GENERATE(kUint8, kFloat32)};
  const int64_t channels = GENERATE(1, 3, 4);
  const Context context = make_cpu_context(1);
  Random random(1);
  for (const int64_t width : {1, 2, 3, 4, 7, 8, 9, 16, 17, 31, 32, 64, 67}) {
    Case problem = edge_case(format, channels, width, random);
    for (const askew_interpolation interpolation : kInterpolations) {
      problem.warp.interpolation = interpolation;
      check_fenced_forward(context, problem, kFences);
    }
  }
}

TEST_CASE("a fused warp and a crop stay between guard pages") {
  const int64_t channels = GENERATE(1, 3, 4);
  const Context context = make_cpu_context(1);
  Random random(1);
  for (const int64_t width : {1, 2, 5, 16, 33, 64}) {
    Case problem = edge_case({.dtype = kUint8}, channels, width, random);
    problem.warp.border = ASKEW_BORDER_REPLICATE;
    for (const Format& format :
         {Format{kFloat32, ASKEW_LAYOUT_NCHW}, Format{ASKEW_DTYPE_INT8, ASKEW_LAYOUT_NCHW4}}) {
      problem.conversion = Conversion{.format = format, .zero_point = 128};
      check_fenced_forward(context, problem, kFences);
    }
    for (const askew_interpolation interpolation : kInterpolations) {
      problem.warp.interpolation = interpolation;
      for (const Fence& fence : kFences) check_fenced_crops(context, edge_crops(problem), fence);
    }
  }
}

TEST_CASE("backward stays between guard pages") {
  const Format format{.layout = GENERATE(from_range(kPlainLayouts))};
  const int64_t channels = GENERATE(1, 3, 4);
  const Context context = make_cpu_context(1);
  Random random(1);
  for (const int64_t width : {2, 16, 35}) {
    Case problem = edge_case(format, channels, width, random);
    problem.warp.interpolation =
        width == 16 ? ASKEW_INTERPOLATION_CUBIC : ASKEW_INTERPOLATION_LINEAR;
    const Array gradient = random.reals(problem.output_shape(), -1, 1);
    for (const Fence& fence : kFences) check_fenced_backward(context, problem, gradient, fence);
  }
}

// Windows would have to commit all the memory between the rows.
#ifndef _WIN32
TEST_CASE("an image may span more than 32 bits") {
  // The pitch itself fits in 32 bits in one case, and not in the other.
  const Fence fence{true, true, GENERATE(size_t{5} << 28U, size_t{1} << 32U)};
  const Format format{.dtype = GENERATE(kUint8, kFloat32)};
  const Context context = make_cpu_context(1);
  Random random(1);
  Case problem =
      plain_case(format, {.channels = GENERATE(1, 3), .image = {6, 40}, .output = {4, 37}}, random);
  problem.set_matrices({translation(1.25, 1.25)});
  for (const askew_interpolation interpolation : kInterpolations) {
    problem.warp.interpolation = interpolation;
    check_fenced_forward(context, problem, {&fence, 1});
    if (format.codes()) {
      check_fenced_crops(context, edge_crops(problem), fence);
    } else {
      check_fenced_backward(context, problem, random_grad_output(problem, random), fence);
    }
  }
}
#endif

}  // namespace
}  // namespace askew::test::warp
