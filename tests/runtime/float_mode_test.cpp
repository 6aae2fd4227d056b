// The caller's floating-point mode neither changes results nor is changed by a call.
#include <array>
#include <atomic>
#include <cfenv>

#include "deform_conv/call.h"
#include "support/catch.h"
#include "support/host_loops.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace askew::test {
namespace {

// The control bits of this thread's floating-point unit, without the flags that arithmetic raises.
#ifdef __x86_64__
uint64_t read_mode() { return _mm_getcsr() & ~0x3FU; }
void write_mode(uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
// Round down, round up, flush subnormal numbers, and trap on every exception.
constexpr std::array<uint64_t, 4> kOddModes = {0x3F80, 0x5F80, 0x9FC0, 0};
#elif defined(__aarch64__)
uint64_t read_mode() {
  uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
// Round down, round up, and flush subnormal numbers.
constexpr std::array<uint64_t, 3> kOddModes = {1U << 23U, 1U << 22U, 1U << 24U};
#else
uint64_t read_mode() { return static_cast<uint64_t>(std::fegetround()); }
void write_mode(uint64_t mode) { std::fesetround(static_cast<int>(mode)); }
constexpr std::array<uint64_t, 2> kOddModes = {FE_DOWNWARD, FE_UPWARD};
#endif

// Runs `work` in `mode`, and tells whether the thread was still in it afterwards.
bool keeps_mode(uint64_t mode, const auto& work) {
  const uint64_t usual = read_mode();
  write_mode(mode);
  work();
  const bool kept = read_mode() == mode;
  write_mode(usual);
  return kept;
}

// The second image is subnormal, and one offset is NaN, so that flushing and trapping would show.
deform_conv::DeformConv delicate_case() {
  Random random(1);
  deform_conv::DeformConv conv = deform_conv::random_case(
      {.batch = 2, .channels = 16, .outputs = 16, .image = {32, 32}}, random);
  conv.bias.reset();
  conv.offset[0] = kNan;
  for (int64_t i = conv.input.count() / 2; i < conv.input.count(); ++i) conv.input[i] *= 1e-39;
  return conv;
}

TEST_CASE("results are the same in any floating-point mode, which is left as found") {
  const uint64_t mode = GENERATE(from_range(kOddModes));
  const deform_conv::DeformConv conv = delicate_case();
  const Array want = deform_conv::run_once(make_cpu_context(1), conv, ASKEW_DTYPE_FLOAT32);
  const deform_conv::Call call(conv, ASKEW_DTYPE_FLOAT32);
  askew_status status = ASKEW_ERROR_INTERNAL;
  Context context;
  INFO("mode " << mode);

  SECTION("on the calling thread, and on threads that start under that mode") {
    context = make_cpu_context(GENERATE(1, 3));
    CHECK(keeps_mode(mode, [&] { status = call.arguments.run(context); }));
  }
  SECTION("in a layer") {
    context = make_cpu_context(2);
    CHECK(keeps_mode(
        mode, [&] { status = call.arguments.run(context, call.arguments.make_layer(context)); }));
  }
  SECTION("on a host's threads") {
    std::atomic<int> changed = 0;
    HostLoop loop([&](int64_t count, const HostLoop::Task& task) {
      run_on_threads(count, [&](int64_t i) {
        if (!keeps_mode(mode, [&] { task(i); })) ++changed;
      });
    });
    context = make_cpu_context(1);
    status = call.arguments.run(loop.make_context(3));
    CHECK(loop.entries() > 0);
    CHECK(changed == 0);
  }
  REQUIRE(succeeds(status));
  CHECK(is_identical(call.output.fetch(context), want));
}

TEST_CASE("a call that fails leaves the floating-point mode as found") {
  const uint64_t mode = GENERATE(from_range(kOddModes));
  const deform_conv::Call call(delicate_case(), ASKEW_DTYPE_FLOAT32);
  const Context context = make_cpu_context(1);
  must(askew_context_set_scratch_limit(context.get(), 1));
  askew_status status = ASKEW_OK;
  CHECK(keeps_mode(mode, [&] { status = call.arguments.run(context); }));
  CHECK(fails(status, ASKEW_ERROR_SCRATCH_LIMIT, {}));
}

}  // namespace
}  // namespace askew::test
