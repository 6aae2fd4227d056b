// Deformable convolutions to test, as host arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include "askew/askew.h"
#include "reference/deform_conv.h"
#include "support/array.h"
#include "support/random.h"

namespace askew::test::deform_conv {

using reference::DeformConv;
using reference::Window;

inline constexpr Window kPadOne{.padding = {1, 1, 1, 1}};

struct Sizes {
  int64_t batch = 1;
  int64_t channels = 1;
  int64_t outputs = 1;
  std::array<int64_t, 2> image{1, 1};
  std::array<int64_t, 2> kernel{3, 3};
  int64_t groups = 1;
  int64_t offset_groups = 1;
  Window window = kPadOne;

  [[nodiscard]] Dims input() const;
  [[nodiscard]] Dims offset() const;
  [[nodiscard]] Dims weight() const;
  [[nodiscard]] Dims mask() const;
  [[nodiscard]] Dims output() const;
};

std::ostream& operator<<(std::ostream& stream, const Sizes& sizes);

// Neither kind of group divides the other.
inline constexpr Sizes kMixed{
    .batch = 2, .channels = 18, .outputs = 20, .image = {4, 7}, .groups = 2, .offset_groups = 3};

// Small, with every option in play.
Sizes random_sizes(Random& random);

// Groups of one or a few channels. Their offset groups are wider, narrower or the same.
Sizes random_many_group_sizes(Random& random);

// With a bias and a mask. Outputs are of order one, and offsets often leave the image.
DeformConv random_case(const Sizes& sizes, Random& random);

// Gives a fifth of the samples a huge or non-finite offset, and often such a mask.
void kill_some_samples(DeformConv& conv, Random& random);

// Moves every coordinate to the middle of an eighth, so that none is near a whole number.
void avoid_whole_coordinates(DeformConv& conv);

// The manual's example, whose output is [5, -3].
DeformConv worked_example();
// Zero offsets and a 3x3 kernel of ones: each output is the sum of a neighbourhood.
DeformConv box_filter(const Array& input);
// Samples [[1, 2], [3, 4]] once, at (y, x).
DeformConv one_sample(double y, double x, double mask);
// A row of 0, 1, 0, 1 and so on, with each sample a quarter of a pixel to the right.
DeformConv striped_row(int64_t width);

// The case with the values that tensors of `dtype` would hold.
DeformConv stored(DeformConv conv, askew_dtype dtype);

// What the reference makes of the case's values once they are stored as `dtype`.
Array expected(const DeformConv& conv, askew_dtype dtype);

// On the CPU the other types run float32's loops, so they take a quarter of a long list of forward
// cases. A GPU has a kernel for each. These give how many trials, and whether to take the next
// case.
size_t trials_for(askew_dtype dtype, size_t count);
bool takes_turn(askew_dtype dtype);

// The documented accuracy, for is_close().
double tolerance(const DeformConv& conv, askew_dtype dtype);

}  // namespace askew::test::deform_conv
