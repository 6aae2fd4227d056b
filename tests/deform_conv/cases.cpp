#include "deform_conv/cases.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostream>
#include <utility>

#include "reference/conv.h"
#include "support/backend.h"
#include "support/dtype.h"
#include "support/share.h"
#include "support/sweeps.h"
#include "support/verdict.h"

namespace askew::test::deform_conv {

Dims Sizes::input() const { return {batch, channels, image[0], image[1]}; }

Dims Sizes::weight() const { return {outputs, channels / groups, kernel[0], kernel[1]}; }

Dims Sizes::output() const { return reference::conv_output_shape(input(), weight(), window); }

Dims Sizes::mask() const {
  Dims shape = output();
  shape[1] = offset_groups * kernel[0] * kernel[1];
  return shape;
}

Dims Sizes::offset() const {
  Dims shape = mask();
  shape[1] *= 2;
  return shape;
}

std::ostream& operator<<(std::ostream& stream, const Sizes& sizes) {
  return stream << "input " << to_text(sizes.input()) << ", weight " << to_text(sizes.weight())
                << ", " << sizes.offset_groups << " offset groups, " << describe(sizes.window);
}

Sizes random_sizes(Random& random) {
  Sizes sizes;
  sizes.batch = random.integer(1, 3);
  sizes.groups = random.pick({1, 1, 2, 3, 4});
  sizes.offset_groups = random.pick({1, 1, 2, 3, 5});
  const int64_t unit = std::lcm(sizes.groups, sizes.offset_groups);
  sizes.channels = unit * random.integer(1, 40 / unit);
  sizes.outputs = sizes.groups * random.integer(1, 40 / sizes.groups);
  for (int64_t& side : sizes.window.padding) side = random.integer(0, 3);
  for (size_t axis = 0; axis < 2; ++axis) {
    sizes.kernel.at(axis) = random.integer(1, 4);
    sizes.window.stride.at(axis) = random.pick({1, 1, 2, 3});
    sizes.window.dilation.at(axis) = random.pick({1, 1, 2, 3});
    const int64_t least = sizes.window.least_image(axis, sizes.kernel.at(axis));
    sizes.image.at(axis) = std::max<int64_t>(least, 1) + random.integer(0, 11);
  }
  return sizes;
}

Sizes random_many_group_sizes(Random& random) {
  Sizes sizes = random_sizes(random);
  sizes.batch = random.integer(1, 2);
  sizes.groups = random.pick({3, 7, 8, 12, 16, 17, 24, 32, 40, 70});
  const int64_t width = random.pick({1, 1, 1, 2, 3, 4, 8});
  sizes.channels = sizes.groups * width;
  sizes.outputs = sizes.groups * random.pick<int64_t>({width, width, 1, 2, 3});
  const int64_t divisor = std::gcd(sizes.channels, random.integer(2, 8));
  sizes.offset_groups = random.pick<int64_t>({1, 1, divisor, sizes.groups});
  return sizes;
}

DeformConv random_case(const Sizes& sizes, Random& random) {
  const int64_t terms = element_count(sizes.weight()) / sizes.outputs;
  const double gain = 3 / std::sqrt(static_cast<double>(terms));
  // Offsets shrink for a thin image, which would otherwise have hardly a live sample.
  const double reach = std::min(3.0, static_cast<double>(std::min(sizes.image[0], sizes.image[1])));
  return {.input = random.reals(sizes.input(), -1, 1),
          .offset = random.reals(sizes.offset(), -reach, reach),
          .weight = random.reals(sizes.weight(), -gain, gain),
          .bias = random.reals({sizes.outputs}, -1, 1),
          .mask = random.reals(sizes.mask(), -0.5, 1.5),
          .window = sizes.window};
}

void kill_some_samples(DeformConv& conv, Random& random) {
  const int64_t pixels = conv.offset.size(2) * conv.offset.size(3);
  for (int64_t i = 0; i < conv.offset.count() / 2; ++i) {
    if (!random.one_in(5)) continue;
    const int64_t plane = 2 * (i / pixels) + random.integer(0, 1);
    conv.offset[plane * pixels + i % pixels] =
        random.pick({kNan, kInfinity, -kInfinity, 3e38, -3e38, 0x1p31, -0x1p31, 0x1p32, 1e4, -1e4});
    if (conv.mask) (*conv.mask)[i] = random.pick({kNan, kInfinity, 1.0});
  }
}

void avoid_whole_coordinates(DeformConv& conv) {
  for (double& offset : conv.offset) offset = std::floor(offset * 4) / 4 + 0.125;
}

DeformConv worked_example() {
  return {.input = Array::of({1, 1, 2, 2}, {1, 2, 3, 4}),
          .offset = Array::of({1, 4, 2, 1}, {0.5, 0, 0.25, -1, -0.5, 0, 0, 0}),
          .weight = Array::of({1, 1, 1, 2}, {2, -1}),
          .bias = Array({1}, 1),
          .mask = Array::of({1, 2, 2, 1}, {1, 1, 0.5, 1})};
}

DeformConv box_filter(const Array& input) {
  return {.input = input,
          .offset = Array({input.size(0), 18, input.size(2), input.size(3)}),
          .weight = Array({1, input.size(1), 3, 3}, 1),
          .window = kPadOne};
}

DeformConv one_sample(double y, double x, double mask) {
  return {.input = Array::of({1, 1, 2, 2}, {1, 2, 3, 4}),
          .offset = Array::of({1, 2, 1, 1}, {y, x}),
          .weight = Array({1, 1, 1, 1}, 1),
          .mask = Array({1, 1, 1, 1}, mask),
          .window = {.stride = {2, 2}}};
}

DeformConv striped_row(int64_t width) {
  DeformConv conv{.input = Array({1, 1, 1, width}),
                  .offset = Array({1, 2, 1, width}),
                  .weight = Array({1, 1, 1, 1}, 1)};
  for (int64_t x = 0; x < width; ++x) {
    conv.input[x] = static_cast<double>(x % 2);
    conv.offset(0, 1, 0, x) = 0.25;
  }
  return conv;
}

DeformConv stored(DeformConv conv, askew_dtype dtype) {
  for (Array* array : {&conv.input, &conv.offset, &conv.weight, conv.bias ? &*conv.bias : nullptr,
                       conv.mask ? &*conv.mask : nullptr}) {
    if (array != nullptr) *array = rounded(std::move(*array), dtype);
  }
  return conv;
}

Array expected(const DeformConv& conv, askew_dtype dtype) {
  return reference::forward(stored(conv, dtype));
}

size_t trials_for(askew_dtype dtype, size_t count) {
  return on_cpu() && dtype != ASKEW_DTYPE_FLOAT32 ? count / 4 : count;
}

bool takes_turn(askew_dtype dtype) {
  // At random, since a period could fall into step with the list.
  static Random dealer(1);
  return dealer.integer(1, 4) <= static_cast<int64_t>(trials_for(dtype, 4)) && test::takes_turn();
}

double tolerance(const DeformConv& conv, askew_dtype dtype) {
  // Coordinates lose precision as they grow.
  const int64_t side = std::max({conv.input.size(2), conv.input.size(3), int64_t{256}});
  const double growth = static_cast<double>(side) / 256;
  const askew_dtype factors = factor_dtype(dtype);
  return usual_tolerance(factors, 1e-10) * (codec(factors).size > 2 ? growth : 1);
}

}  // namespace askew::test::deform_conv
