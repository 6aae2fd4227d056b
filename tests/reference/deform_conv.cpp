#include "reference/deform_conv.h"

#include <array>
#include <cmath>

#include "reference/conv.h"

namespace askew::reference {
namespace {

// A live sample, whose corners are (y0, x0) to (y0 + 1, x0 + 1).
struct Sample {
  int64_t y0, x0;
  double v, u;
  double mask;
};

std::optional<Sample> locate(const DeformConv& conv, int64_t n, int64_t q, int64_t i, int64_t j) {
  const int64_t t = q % conv.taps();
  const double y = static_cast<double>(conv.window.position(0, i, t / conv.weight.size(3))) +
                   conv.offset(n, 2 * q, i, j);
  const double x = static_cast<double>(conv.window.position(1, j, t % conv.weight.size(3))) +
                   conv.offset(n, 2 * q + 1, i, j);
  const bool is_live = -1 < y && y < static_cast<double>(conv.input.size(2)) &&  //
                       -1 < x && x < static_cast<double>(conv.input.size(3));
  if (!is_live) return std::nullopt;
  return Sample{.y0 = static_cast<int64_t>(std::floor(y)),
                .x0 = static_cast<int64_t>(std::floor(x)),
                .v = y - std::floor(y),
                .u = x - std::floor(x),
                .mask = conv.mask ? (*conv.mask)(n, q, i, j) : 1};
}

bool is_inside(const Array& images, int64_t row, int64_t column) {
  return 0 <= row && row < images.size(2) && 0 <= column && column < images.size(3);
}

// p00, p01, p10 and p11.
std::array<double, 4> corners(const Array& input, int64_t n, int64_t c, const Sample& s) {
  const auto pixel = [&](int64_t row, int64_t column) {
    return is_inside(input, row, column) ? input(n, c, row, column) : 0;
  };
  return {pixel(s.y0, s.x0), pixel(s.y0, s.x0 + 1), pixel(s.y0 + 1, s.x0),
          pixel(s.y0 + 1, s.x0 + 1)};
}

double blend(const std::array<double, 4>& p, const Sample& s) {
  return (1 - s.v) * ((1 - s.u) * p[0] + s.u * p[1]) + s.v * ((1 - s.u) * p[2] + s.u * p[3]);
}

// The masked samples of one output position, as [C, T]. Dead ones are 0.
Array samples_at(const DeformConv& conv, int64_t n, int64_t i, int64_t j) {
  const int64_t channels = conv.input.size(1);
  const int64_t taps = conv.taps();
  const int64_t width = channels / conv.offset_groups();
  Array samples({channels, taps});
  for (int64_t q = 0; q < conv.offset.size(1) / 2; ++q) {
    const std::optional<Sample> sample = locate(conv, n, q, i, j);
    if (!sample) continue;
    const int64_t d = q / taps;
    for (int64_t c = d * width; c < (d + 1) * width; ++c) {
      samples[c * taps + q % taps] =
          sample->mask * blend(corners(conv.input, n, c, *sample), *sample);
    }
  }
  return samples;
}

// Adds the part that output position (n, i, j) has in each gradient but the bias's.
void backward_at(const DeformConv& conv, const Array& grad_output, int64_t n, int64_t i, int64_t j,
                 DeformConvGradients& grads) {
  const int64_t taps = conv.taps();
  const int64_t width = conv.input.size(1) / conv.offset_groups();
  const int64_t inputs = conv.weight.size(1);
  const int64_t outputs = conv.weight.size(0) / conv.groups();
  for (int64_t q = 0; q < conv.offset.size(1) / 2; ++q) {
    const std::optional<Sample> sample = locate(conv, n, q, i, j);
    if (!sample) continue;
    const auto [y0, x0, v, u, m] = *sample;
    const int64_t d = q / taps;
    for (int64_t c = d * width; c < (d + 1) * width; ++c) {
      const std::array<double, 4> p = corners(conv.input, n, c, *sample);
      const double value = blend(p, *sample);
      const int64_t g = c / inputs;
      double e = 0;
      for (int64_t o = g * outputs; o < (g + 1) * outputs; ++o) {
        const int64_t w = (o * inputs + c - g * inputs) * taps + q - d * taps;
        e += grad_output(n, o, i, j) * conv.weight[w];
        grads.weight[w] += grad_output(n, o, i, j) * m * value;
      }
      grads.offset(n, 2 * q, i, j) += m * e * ((1 - u) * (p[2] - p[0]) + u * (p[3] - p[1]));
      grads.offset(n, 2 * q + 1, i, j) += m * e * ((1 - v) * (p[1] - p[0]) + v * (p[3] - p[2]));
      grads.mask(n, q, i, j) += e * value;
      const auto gain = [&](int64_t row, int64_t column, double amount) {
        if (is_inside(conv.input, row, column)) grads.input(n, c, row, column) += amount;
      };
      gain(y0, x0, e * m * (1 - v) * (1 - u));
      gain(y0, x0 + 1, e * m * (1 - v) * u);
      gain(y0 + 1, x0, e * m * v * (1 - u));
      gain(y0 + 1, x0 + 1, e * m * v * u);
    }
  }
}

}  // namespace

Array forward(const DeformConv& conv) {
  Array output(conv_output_shape(conv.input.shape(), conv.weight.shape(), conv.window));
  const int64_t outputs_per_group = output.size(1) / conv.groups();
  const int64_t terms = conv.weight.size(1) * conv.taps();
  for (int64_t n = 0; n < output.size(0); ++n) {
    for (int64_t i = 0; i < output.size(2); ++i) {
      for (int64_t j = 0; j < output.size(3); ++j) {
        const Array samples = samples_at(conv, n, i, j);
        for (int64_t o = 0; o < output.size(1); ++o) {
          const int64_t g = o / outputs_per_group;
          double sum = conv.bias ? (*conv.bias)[o] : 0;
          for (int64_t k = 0; k < terms; ++k) {
            sum += conv.weight[o * terms + k] * samples[g * terms + k];
          }
          output(n, o, i, j) = sum;
        }
      }
    }
  }
  return output;
}

DeformConvGradients backward(const DeformConv& conv, const Array& grad_output) {
  Dims mask = conv.offset.shape();
  mask[1] /= 2;
  DeformConvGradients grads{.input = Array(conv.input.shape()),
                            .offset = Array(conv.offset.shape()),
                            .weight = Array(conv.weight.shape()),
                            .bias = channel_sums(grad_output),
                            .mask = Array(mask)};
  for (int64_t n = 0; n < grad_output.size(0); ++n) {
    for (int64_t i = 0; i < grad_output.size(2); ++i) {
      for (int64_t j = 0; j < grad_output.size(3); ++j) {
        backward_at(conv, grad_output, n, i, j, grads);
      }
    }
  }
  return grads;
}

}  // namespace askew::reference
