// What the CPU promises beyond the right values, on shapes that take several tiles and threads.
#include <optional>
#include <vector>

#include "support/catch.h"
#include "support/small_stack.h"
#include "window/calls.h"

namespace askew::test::window {
namespace {

TEST_CASE("tiles and threads change no bit of a result") {
  // Cut along the height, the channels, the depth and the width, and one window for each plane.
  const std::vector<Case> cases = {{{1, 37, 67, 45}, even_window(2, 3, 2, 1)},
                                   {{1, 531, 9, 10}, even_window(2, 2, 2, 3, 3)},
                                   {{1, 17, 19, 15, 18}, even_window(3, 3, 2, 1)},
                                   {{1, 3, 2, 9001}, {{1, 4}, {1, 5}, {0, 2}, {0, 0}, {1, 2}}},
                                   {{2, 70, 23, 23}, even_window(2, 23, 23)}};
  Random random(1);
  for (const Case& each : cases) {
    for (const Layout layout : {Layout::kPlanar, Layout::kChannelsLast}) {
      for (const Pooling::Kind kind : {Pooling::kMax, Pooling::kAvg}) {
        for (const auto& call :
             pooling_calls(each.shape, each.window, {kind}, {kFloat32, layout}, random)) {
          CHECK(call->matches_reference());
          CHECK(is_the_same_on(*call, {5}));
        }
      }
    }
  }
}

TEST_CASE("the least scratch memory does not cost a window's whole extent for each element") {
  Random random(1);
  const Sliding sparse{{1, 2}, {1, 1}, {0, 0}, {0, 0}, {1, 20'000}};
  for (const auto& call :
       pooling_calls({1, 1, 1, 100'000}, sparse, {Pooling::kMax}, {ASKEW_DTYPE_FLOAT16}, random)) {
    CHECK(honours_scratch_limits(*call, std::nullopt));
  }
}

TEST_CASE("every operator gives the same bits on many threads, on a small stack") {
  Random random(1);
  for (const askew_dtype dtype : {ASKEW_DTYPE_BFLOAT16, ASKEW_DTYPE_FLOAT64}) {
    for (const auto& call : all_calls({1, 36, 24, 40}, even_window(2, 3, 2, 1), {dtype}, random)) {
      CHECK(call->matches_reference());
      Verdict verdict;
      run_on_small_stack([&] { verdict = is_the_same_on(*call, {3}); });
      CHECK(verdict);
    }
  }
}

}  // namespace
}  // namespace askew::test::window
