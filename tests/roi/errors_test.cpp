// Bad arguments are refused by name, and leave every result alone.
#include <cmath>
#include <cstdint>
#include <string>

#include "roi/call.h"
#include "support/catch.h"
#include "support/refusals.h"

namespace askew::test::roi {
namespace {

Case good_case(Operator op) {
  Random random(1);
  return plain_case(op, {.classes = 2}, random);
}

// A good call, for a test to spoil.
struct BadCall : Substitutes {
  explicit BadCall(Operator op) : call(good_case(op)) {}

  Arguments* operator->() { return &call.arguments; }

  void check_refused(askew_status status, const std::string& words) const {
    CHECK(is_refused(status, words));
    CHECK(call.is_untouched(context));
    CHECK(are_untouched(context));
  }
  void check_forward_refused(const std::string& words) const {
    check_refused(call.arguments.forward(context), words);
  }
  void check_backward_refused(const std::string& words) const {
    check_refused(call.arguments.backward(context), words);
  }
  void check_both_refused(const std::string& words) const {
    check_forward_refused(words);
    check_backward_refused(words);
  }

  Context context = make_device_context();
  Call call;
};

TEST_CASE("the shape query gives the output's shape") {
  const Call call(good_case(GENERATE(from_range(kOperators))));
  askew_shape shape{};
  must(call.arguments.output_shape(shape));
  CHECK(to_dims(shape) == Dims{3, 4, 2, 3});
}

TEST_CASE("the options have their documented defaults, and no size") {
  askew_deform_psroi_pool_options options{};
  must(askew_deform_psroi_pool_options_init(&options, sizeof(options)));
  CHECK(options.samples_per_part == 4);
  CHECK(options.offset_scale == 0.1);
  askew_roi_align_rotated_options rotated{};
  must(askew_roi_align_rotated_options_init(&rotated, sizeof(rotated)));
  CHECK((rotated.aligned == 1 && rotated.clockwise == 1));

  const askew_shape input = to_shape({1, 1, 1, 1});
  const askew_shape rois = to_shape({1, 6});
  askew_shape shape{};
  CHECK(is_refused(askew_roi_align_rotated_output_shape(&input, &rois, nullptr, &shape),
                   "output_size"));
  rotated.clockwise = 2;
  CHECK(is_refused(askew_roi_align_rotated_output_shape(&input, &rois, &rotated, &shape),
                   "clockwise"));
}

TEST_CASE("a batch index that names no image is an error that names its row") {
  const Operator op = GENERATE(from_range(kOperators));
  const Context context = make_device_context();
  for (const double index : {2.0, -1.0, 0.5, 1e30, std::nan("")}) {
    Case problem = good_case(op);
    Array& rois = problem.pooling.rois;
    rois[rois.size(1)] = rois[2 * rois.size(1)] = index;
    rois[rois.size(1) + 1] = std::nan("");  // Being void is no excuse.
    const Call call(problem);
    CHECK(is_refused_late(call.arguments.forward(context), context, "rois", 1));
    CHECK(is_refused_late(call.arguments.backward(context), context, "rois", 1));
    if (on_cpu()) {
      CHECK(call.is_untouched(context));
    } else {
      rois[rois.size(1)] = rois[2 * rois.size(1)] = 0;
      rois[2 * rois.size(1) + 1] = std::nan("");
      CHECK(is_right(call.fetch(context), problem));
    }
  }
}

TEST_CASE("with no images, any box is an error") {
  Case problem = good_case(Operator::kDeform);
  problem.pooling.input = Array({0, 4, 9, 11});
  const Call call(problem);
  const Context context = make_device_context();
  CHECK(is_refused_late(call.arguments.forward(context), context, "rois", 0));
  CHECK(is_refused_late(call.arguments.backward(context), context, "rois", 0));
}

TEST_CASE("options out of range are refused") {
  const Operator op = GENERATE(from_range(kOperators));
  const auto check = [&](const std::string& name, auto member, auto value) {
    BadCall call(op);
    call->options.*member = value;
    call.check_both_refused(name);
    askew_shape shape{};
    CHECK(is_refused(call->output_shape(shape), name));
  };
  for (const Size size : {Size{0, 3}, Size{2, -1}, Size{kMaxInt, kMaxInt}}) {
    check("output_size", &Pooling::size, size);
    if (op != Operator::kDeformPs) continue;
    check("group_size", &Pooling::group_size, size);
    check("part_size", &Pooling::part_size, size);
  }
  for (const double scale : {0.0, -1.0, kInfinity, std::nan("")}) {
    check("spatial_scale", &Pooling::spatial_scale, scale);
  }
  if (op == Operator::kDeformPs) {
    check("samples_per_part", &Pooling::samples, 0);
    check("samples_per_part", &Pooling::samples, 257);
    check("offset_scale", &Pooling::offset_scale, std::nan(""));
  } else if (op != Operator::kPsPool) {
    check("sampling_ratio", &Pooling::samples, 257);
  }
  if (op == Operator::kDeform) check("gamma", &Pooling::offset_scale, kInfinity);
}

TEST_CASE("channels must divide as stated") {
  BadCall call(GENERATE(Operator::kPsAlign, Operator::kPsPool, Operator::kDeformPs));
  call->input = call.reshaped(call->input, {2, 25, 9, 11});
  call->grad_input = call.reshaped(call->input, {2, 25, 9, 11});
  call.check_both_refused("channels");

  BadCall counted(Operator::kDeformPs);
  counted->output_channels = GENERATE(0, 2, kMaxInt);
  counted.check_both_refused("output_channels");
}

TEST_CASE("inputs of a wrong shape are refused") {
  const auto [op, name, shape] = GENERATE(table<Operator, std::string, Dims>({
      {Operator::kDeform, "input", {4, 9, 11}},
      {Operator::kDeform, "input", {2, 4, 0, 11}},
      {Operator::kDeform, "input", {2, 0, 9, 11}},
      {Operator::kAlign, "rois", {3, 6}},
      {Operator::kAlign, "rois", {}},
      {Operator::kRotated, "rois", {3, 5}},
      {Operator::kDeform, "offset", {3, 4, 2, 3}},
      {Operator::kDeformPs, "offset", {3, 6, 2, 3}},
      {Operator::kDeformPs, "offset", {3, 3, 2, 3}},
      {Operator::kDeformPs, "offset", {3, 0, 2, 3}},
      {Operator::kDeformPs, "offset", {2, 4, 2, 3}},
      {Operator::kDeformPs, "offset", {3, 4, 3, 2}},
      {Operator::kDeformPs, "offset", {3}},
  }));
  BadCall call(op);
  askew_tensor*& table = name == "rois" ? call->rois : call->offset;
  askew_tensor*& tensor = name == "input" ? call->input : table;
  tensor = call.reshaped(tensor, shape);
  call.check_both_refused(name + ": expected");
}

TEST_CASE("each tensor is checked for its type, its device and what may be written") {
  using Member = askew_tensor* Arguments::*;
  const auto [name, member] = GENERATE(table<std::string, Member>({
      {"input", &Arguments::input},
      {"rois", &Arguments::rois},
      {"offset", &Arguments::offset},
      {"output", &Arguments::output},
      {"count", &Arguments::count},
      {"grad_output", &Arguments::grad_output},
      {"grad_input", &Arguments::grad_input},
      {"grad_offset", &Arguments::grad_offset},
  }));
  BadCall call(Operator::kDeformPs);
  askew_tensor*& tensor = call.call.arguments.*member;
  const askew_tensor* const good = tensor;
  const bool is_argument = name == "input" || name == "rois" || name == "offset";
  const bool is_gradient = name.starts_with("grad_");
  const auto check = [&, &words = name](askew_tensor* bad) {
    tensor = bad;
    if (!is_gradient) call.check_forward_refused(words + ": ");
    if (is_gradient || is_argument) call.check_backward_refused(words + ": ");
  };
  check(call.retyped(good, name == "input" ? ASKEW_DTYPE_INT32 : ASKEW_DTYPE_FLOAT64));
  check(call.on_another_device(good));
  if (name == "input" || name == "rois" || name.ends_with("output")) check(nullptr);
  if (is_argument) return;
  Dims longer = shape_of(good);
  ++longer[2];
  check(call.reshaped(good, longer));
  if (name == "grad_output") return;
  check(call.read_only(good));
  check(call.broadcast(shape_of(good), askew_tensor_dtype(good)));
  check(call.overlapping(good, call->input));
}

TEST_CASE("gradients that cannot be had are refused") {
  BadCall deformable(Operator::kDeform);
  deformable->offset = nullptr;
  deformable.check_backward_refused("grad_offset");

  BadCall plain(Operator::kAlign);
  plain->grad_input = nullptr;
  plain.check_backward_refused("grad_input");
}

TEST_CASE("16-bit data takes boxes of its own type or of float32, and no others") {
  Case problem = good_case(Operator::kAlign);
  problem.dtype = ASKEW_DTYPE_FLOAT16;
  Call call(problem);
  Substitutes others;
  call.arguments.rois = others.retyped(call.rois.get(), ASKEW_DTYPE_BFLOAT16);
  CHECK(is_refused(call.arguments.forward(make_device_context()),
                   "rois: expected float16 or float32, got bfloat16"));
}

}  // namespace
}  // namespace askew::test::roi
