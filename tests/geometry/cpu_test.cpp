// What only the CPU promises: threads, stack and scratch memory.
#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "geometry/calls.h"
#include "reference/geometry.h"
#include "support/catch.h"
#include "support/small_stack.h"
#include "support/verdict.h"

namespace askew::test::geometry {
namespace {

TEST_CASE("results are the same on any number of threads, and on a small stack") {
  Random random(1);
  const Array map = random.reals({2, 150, 131, 5}, -9, 9);
  const Array many = random_boxes({5000, 1000}, random);
  const Array some = random_quads({400, 300}, random);
  const Array scores = random.reals({5000}, 0, 1);
  const Array cloud = random.reals({5000, 2}, 0, 99);
  Array offsets({101});
  for (int64_t i = 0; i <= 100; ++i) offsets[i] = static_cast<double>(50 * i);

  const auto results = [&](int32_t threads) {
    const Calls calls{.context = make_cpu_context(threads)};
    const Array corners = calls.rrect_to_quads(map, 4);
    const Indices kept = calls.nms(many, scores, {});
    return std::vector{corners,
                       calls.rrect_gradient(corners, map),
                       calls.iou(some, some),
                       calls.iou(many, many, true),
                       calls.min_area_rect(cloud, offsets),
                       list({kept.begin(), kept.end()})};
  };
  std::vector<Array> alone;
  run_on_small_stack([&] { alone = results(1); });
  CHECK(is_close(alone[0], reference::rrect_to_quads(map, 4), 1e-6));
  const std::vector<Array> shared = results(3);
  for (size_t i = 0; i < alone.size(); ++i) CHECK(is_identical(shared[i], alone[i]));
}

TEST_CASE("a map too large for the caches gets the same corners") {
  constexpr int64_t kWidth = 513;
  Random random(2);
  const Array row = random.reals({1, 1, kWidth, 5}, -9, 9);
  const Calls calls;
  const Array want = calls.rrect_to_quads(row, 4);
  const DeviceTensor given = calls.input(row);
  const Tensor map = make_view(given.get(), 0, {512, 1, kWidth, 5}, {0, 0, 5, 1});
  std::vector<float> got(size_t{512} * kWidth * 8);
  const Tensor output = borrow(got.data(), kFloat32, {512, 1, kWidth, 4, 2});
  must(askew_rrect_to_quads(calls.context.get(), map.get(), 4, output.get()));
  CHECK(std::ranges::equal(want, std::span(got).first(kWidth * 8)));
  CHECK(std::memcmp(got.data(), &got[kWidth * 8], (got.size() - kWidth * 8) * sizeof(float)) == 0);
}

TEST_CASE("a list that is long enough to be divided keeps what it would as a whole") {
  constexpr int64_t kCount = 17'000;
  Random random(3);
  const bool piled = GENERATE(false, true);
  Array shapes = random_boxes({kCount, 450, 30, 90}, random);
  // A pile of wide boxes lies across every border.
  for (int64_t i = 0; piled && i < kCount; i += 8)
    std::ranges::copy(list({300, 300, 900, 900, 0}), &shapes[5 * i]);
  const Array scores = random.reals({kCount}, 0, 1);
  Nms nms{0.05, GENERATE(ASKEW_NMS_METHOD_IOU, ASKEW_NMS_METHOD_PROBIOU)};
  const Calls calls;
  const Indices divided = calls.nms(shapes, scores, nms);
  // With so low a limit, entries go in order of rank, as in the tests beside the reference.
  nms.max_kept = kCount / 8;
  REQUIRE(std::ssize(divided) < nms.max_kept);
  CHECK(divided == calls.nms(shapes, scores, nms));
}

TEST_CASE("suppression of a crowd needs no pair matrix, and a dry run knows its memory") {
  // Were each pair of one pile compared, this would take minutes.
  constexpr int64_t kCount = 100'000;
  Array piles({kCount, 5}, 10);
  for (int64_t i = 0; i < kCount; ++i) piles[5 * i] = static_cast<double>(i % 3 * 100);
  const Array scores({kCount}, 1);
  const Nms nms{0.5, GENERATE(ASKEW_NMS_METHOD_IOU, ASKEW_NMS_METHOD_PROBIOU)};
  const Calls calls;
  const Calls dry{.context = make_dry_run(calls.context)};
  CHECK(dry.nms_into(piles, scores, nms, 1)[1] == -7);
  CHECK(calls.nms_into(piles, scores, nms, 3) == Indices{3, 0, 1, 2});
  const int64_t bytes = askew_context_scratch_peak(calls.context.get());
  CHECK(bytes == askew_context_scratch_peak(dry.context.get()));
  CHECK(bytes < 170 * kCount);
}

TEST_CASE("a threshold of 1 keeps the whole of a pile") {
  // Were each pair compared, this would take minutes.
  constexpr int64_t kCount = 100'000;
  const Nms nms{1, GENERATE(ASKEW_NMS_METHOD_IOU, ASKEW_NMS_METHOD_PROBIOU), Array({kCount}, 7)};
  CHECK(Calls{}.nms_into(Array({kCount, 5}, 10), Array({kCount}, 1), nms, 2) ==
        Indices{kCount, 0, 1});
}

TEST_CASE("ProbIoU keeps the first of each of two piles that cross") {
  const int64_t count = GENERATE(2000, 17'000);  // Both stall, and the longer is divided.
  Array shapes({count + 3, 5});
  for (int64_t i = 0; i < count; ++i)
    std::ranges::copy(list({0, 0, 40, 10, i < count / 2 ? 0.3 : 1.2}), &shapes[5 * i]);
  // Of these, only the second covers the third.
  std::ranges::copy(list({100, 0, 8, 4, 0, 102, 0, 8, 4, 0, 104, 0, 8, 4, 0}), &shapes[5 * count]);
  CHECK(Calls{}.nms(shapes, Array({count + 3}, 1), {0.5, ASKEW_NMS_METHOD_PROBIOU}) ==
        Indices{0, count / 2, count});
}

}  // namespace
}  // namespace askew::test::geometry
