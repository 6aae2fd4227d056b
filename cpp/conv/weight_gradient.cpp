// The CPU's step for the weights' gradient of an ordinary convolution.
#include "conv/forecast.h"
#include "conv/primitives.h"
#include "conv/weight_schedule.h"

namespace askew::conv::cpu {
namespace {

class WindowSampler final : public PatchSampler {
 public:
  explicit WindowSampler(const WeightGradient& step)
      : problem_(step.problem), input_(&step.input) {}

  // Otherwise every tap would transpose or convert the same pixels again.
  bool gains_from_copy() const override {
    const int64_t visits = problem_.filter.taps() / problem_.y.step.stride / problem_.x.step.stride;
    return input_.channel_stride() != 1 && (visits > 1 || problem_.x.step.stride > 1);
  }

  Repacked::Rows rows() const override { return Repacked::Rows::kDense; }
  int64_t worker_bytes() const override { return 0; }

  void sample(const Patch& patch, const Repacked* copy, bool /*resumes*/, void* panel,
              std::byte* /*scratch*/) const override {
    with_source(patch, copy, [&](const Map& source, const Patch& part) {
      with_real_of(source.dtype(), [&]<class Real>(Real /*type*/) {
        unfold<Real>(problem_, source, part, {static_cast<Real*>(panel), kPanelStride, 1});
      });
    });
  }

  void expect(gemm::Lookahead& lookahead, const Patch& patch, const Repacked* copy) const override {
    if (patch.taps.begin > 0) return;
    with_source(patch, copy, [&](const Map& source, const Patch& part) {
      expect_windows(lookahead, problem_, source, part.image, part.channels, part.pixels);
    });
  }

 private:
  // Calls visit(map, the patch's place in it).
  template <class Visit>
  void with_source(const Patch& patch, const Repacked* copy, const Visit& visit) const {
    if (copy == nullptr) return visit(input_, patch);
    const int64_t channels = patch.channels.size();
    View run;
    run.shape = Shape::of(1, channels, problem_.y.input, problem_.x.input);
    run.strides = {{0, 1, problem_.x.input * channels, channels}};
    with_real_of(input_.dtype(), [&]<class Real>(Real /*type*/) {
      run.dtype = kFloatDType<Real>;
      run.data = copy->run<Real>(patch.image, patch.channels);
    });
    visit(Map(&run), Patch{0, patch.pixels, patch.taps, {0, channels}});
  }

  const Problem& problem_;
  Map input_;
};

}  // namespace

int64_t plan(Context& context, const WeightGradient& step, int64_t budget) {
  const WindowSampler sampler(step);
  return WeightSchedule(context.executor(), step.problem, sampler, step.input, step.grad_output,
                        budget)
      .bytes();
}

void run(Context& context, const WeightGradient& step, Memory scratch) {
  const WindowSampler sampler(step);
  WeightSchedule(context.executor(), step.problem, sampler, step.input, step.grad_output,
                 scratch.bytes)
      .run(context.executor(), scratch.data, step.grad_weight, {});
}

}  // namespace askew::conv::cpu
