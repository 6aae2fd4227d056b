// Resizing on the GPU. One kernel tabulates the taps, and in another each thread blends a few
// channels of one pixel. A wide filter runs that twice, first down and then across.
#include "resize/resize.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "base/scratch.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"

namespace askew::resize {
namespace {

constexpr int kChannelsEach = 4;

// Up to this many taps a pixel, one pass costs less than the traffic of two.
constexpr int64_t kMostTapsAtOnce = 36;
constexpr int64_t kRoundBytes = int64_t{32} << 20;

// Float32 sums no more terms than this before they go into a float64 total.
constexpr int32_t kRunTaps = 256;

// The taps of an axis, in device memory. With none, each output reads its own pixel.
template <class Real>
struct Taps {
  int32_t* first;
  Real* weights;  // [count, outputs], so that neighbouring threads read neighbouring weights.
  int32_t count;
  int32_t outputs;

  static Taps none() { return {nullptr, nullptr, 1, 0}; }

  __device__ int32_t first_of(int32_t x) const { return first != nullptr ? first[x] : x; }
  __device__ Real weight(int32_t x, int32_t tap) const {
    return first != nullptr ? weights[int64_t{tap} * outputs + x] : 1;
  }
};

// Takes the weights that an Axis gives.
template <class Real>
struct Writer {
  Taps<Real> taps;
  int64_t next;

  __host__ __device__ void start(int32_t output, int32_t first) {
    taps.first[output] = first;
    next = output;
  }
  __host__ __device__ void add(double weight) {
    taps.weights[next] = static_cast<Real>(weight);
    next += taps.outputs;
  }
};

template <class Real>
__global__ void __launch_bounds__(cuda::kBlockThreads, 1)
    plan_kernel(const Axis y, const Taps<Real> down, const Axis x, const Taps<Real> across,
                const warp::Matrix matrix, const Table matrix_output) {
  for (int64_t i = cuda::first_thread(); i < y.output + x.output; i += cuda::all_threads()) {
    const bool is_row = i < y.output;
    const Axis axis = is_row ? y : x;
    const int64_t output = is_row ? i : i - y.output;
    Writer<Real> writer{is_row ? down : across, 0};
    axis.weigh({output, output + 1}, writer);
  }
  if (cuda::first_thread() != 0 || !matrix_output.given()) return;
  for (int i = 0; i < 9; ++i) matrix_output.at<double>(i / 3, i % 3) = matrix.entries[i];
}

// What the channels of one thread become in a tensor. A tensor is launched a Block at a time.
struct Block {
  FixedArray<int64_t, kChannelsEach> source;
  FixedArray<Normaliser, kChannelsEach> normaliser;
  FixedArray<float, kChannelsEach> padding;
};

template <class Real>
struct Pass {
  warp::Images input;
  warp::Images output;
  warp::Region photo;  // The part of the output that is not padding.
  Taps<Real> y;
  Taps<Real> x;
  DType output_type;
  int64_t images;
  int64_t channels;
  bool frames;
  Block block;

  __host__ __device__ int64_t groups() const { return ceil_div(channels, kChannelsEach); }
  __host__ __device__ int64_t threads() const {
    return images * groups() * output.first.height * output.first.width;
  }
};

// One thread's pixel and channels. Threads follow the order of the output's memory.
struct Turn {
  int64_t image;
  int64_t channel;
  int32_t row;
  int32_t column;

  template <class Real>
  __device__ Turn(const Pass<Real>& pass, int64_t index) {
    const warp::Image& output = pass.output.first;
    const int64_t groups = pass.groups();
    const int64_t inner =
        std::abs(output.group_stride) < std::abs(output.column_stride) ? groups : 1;
    const int64_t pixel = inner == 1 ? index : index / inner;
    const int64_t line = pixel / output.width;
    const int64_t plane = line / output.height;
    column = static_cast<int32_t>(pixel - line * output.width);
    row = static_cast<int32_t>(line - plane * output.height);
    image = inner == groups ? plane : plane / groups;
    channel = (inner == groups ? index - pixel * inner : plane - image * groups) * kChannelsEach;
  }
};

template <class Real>
__device__ void store(std::byte* cell, DType dtype, Real value) {
  const auto as = [&](auto type) {
    using T = decltype(type);
    *reinterpret_cast<T*>(cell) = warp::Plain<T>::narrow(value);
  };
  if (dtype == DType::kFloat32) return as(float());
  if (dtype == DType::kUint8) return as(uint8_t());
  if (dtype == DType::kFloat16) return as(Float16());
  if (dtype == DType::kBFloat16) return as(BFloat16());
  if (dtype == DType::kInt8) return as(int8_t());
  as(double());
}

template <class Real>
using Values = FixedArray<Real, kChannelsEach>;

// Blends some taps of pixel (x, y). `cells` are the offsets of its channels.
template <class T, class Real>
__device__ Values<Real> blend(const Pass<Real>& pass, const std::byte* corner,
                              const Values<int64_t>& cells, int32_t y, Range rows, int32_t x,
                              Range columns) {
  const warp::Image& input = pass.input.first;
  Values<Real> sums;
  for (Real& sum : sums) sum = -Real{0};
#pragma unroll 1
  for (auto j = static_cast<int32_t>(rows.begin); j < rows.end; ++j) {
    const Real down = pass.y.weight(y, j);
#pragma unroll 2
    for (auto i = static_cast<int32_t>(columns.begin); i < columns.end; ++i) {
      const Real weight = down * pass.x.weight(x, i);
      const std::byte* const pixel = corner + (j * input.row_stride + i * input.column_stride);
      for (int c = 0; c < kChannelsEach; ++c) {
        sums[c] = std::fma(weight, warp::Plain<T>::load(pixel + cells[c]), sums[c]);
      }
    }
  }
  return sums;
}

// Blends all of them.
template <class T, bool kLong, class Real>
__device__ Values<Real> sample(const Pass<Real>& pass, const Turn& turn, int32_t y, int32_t x) {
  const warp::Image input = pass.input[turn.image];
  const std::byte* const corner = input.at(pass.y.first_of(y), pass.x.first_of(x));
  Values<int64_t> cells;
  for (int c = 0; c < kChannelsEach; ++c) {
    const int64_t own = turn.channel + c < pass.channels ? turn.channel + c : turn.channel;
    cells[c] = (pass.frames ? pass.block.source[c] : own) * input.group_stride;
  }
  if constexpr (!kLong) {
    return blend<T>(pass, corner, cells, y, {0, pass.y.count}, x, {0, pass.x.count});
  } else {
    Values<double> totals{};
    for (int32_t j = 0; j < pass.y.count; ++j) {
      for (int32_t i = 0; i < pass.x.count; i += kRunTaps) {
        const int32_t end = i + kRunTaps < pass.x.count ? i + kRunTaps : pass.x.count;
        const Values<Real> sums = blend<T>(pass, corner, cells, y, {j, j + 1}, x, {i, end});
        for (int c = 0; c < kChannelsEach; ++c) totals[c] += sums[c];
      }
    }
    Values<Real> values;
    for (int c = 0; c < kChannelsEach; ++c) values[c] = static_cast<Real>(totals[c]);
    return values;
  }
}

template <class T, bool kLong>
__global__ void __launch_bounds__(cuda::kBlockThreads, 2) blend_kernel(const Pass<RealOf<T>> pass) {
  const int64_t threads = pass.threads();
  for (int64_t i = cuda::first_thread(); i < threads; i += cuda::all_threads()) {
    const Turn turn(pass, i);
    const int32_t y = turn.row - pass.photo.top;
    const int32_t x = turn.column - pass.photo.left;
    const bool bare = y < 0 || y >= pass.photo.height || x < 0 || x >= pass.photo.width;
    Values<RealOf<T>> values{};
    if (!bare) values = sample<T, kLong>(pass, turn, y, x);
    const warp::Image output = pass.output[turn.image];
#pragma unroll
    for (int c = 0; c < kChannelsEach; ++c) {
      if (turn.channel + c >= pass.channels) break;
      if (pass.frames)
        values[c] = bare ? pass.block.padding[c] : pass.block.normaliser[c](values[c]);
      store(output.at(turn.row, turn.column, (turn.channel + c) * output.group_stride),
            pass.output_type, values[c]);
    }
  }
}

template <class T>
void launch(cudaStream_t stream, const Pass<RealOf<T>>& pass) {
  const bool is_long = int64_t{pass.y.count} * pass.x.count > kRunTaps;
  cuda::launch_threads(stream, pass.threads(),
                       is_long ? blend_kernel<T, true> : blend_kernel<T, false>, pass);
}

// The pass that writes the caller's tensor.
template <class T>
void launch_last(cudaStream_t stream, const Problem& problem, Pass<RealOf<T>> pass) {
  if (!problem.framing) return launch<T>(stream, pass);
  const Framing& framing = *problem.framing;
  pass.frames = true;
  pass.photo = framing.photo;
  for (int64_t first = 0; first < problem.channels; first += kChannelsEach) {
    pass.output.first = framing.tensor;
    pass.output.first.data += first * framing.tensor.group_stride;
    pass.channels = std::min<int64_t>(kChannelsEach, problem.channels - first);
    for (int c = 0; c < kChannelsEach; ++c) {
      const int64_t channel = c < pass.channels ? first + c : first;
      pass.block.source[c] = framing.source_of(channel);
      pass.block.normaliser[c] = framing.normaliser(channel);
      pass.block.padding[c] = framing.padding(channel);
    }
    launch<T>(stream, pass);
  }
}

// Images that have the output's height and the input's width, with their channels as the input has.
template <class Real>
warp::Images halfway_images(const Problem& problem, std::byte* data) {
  const warp::Image& input = problem.input.first;
  const bool interleaved = std::abs(input.group_stride) < std::abs(input.column_stride);
  const int64_t pixels = int64_t{problem.y.output} * input.width;
  warp::Image image = input;
  image.data = data;
  image.height = problem.y.output;
  image.group_stride = (interleaved ? 1 : pixels) * kSizeOf<Real>;
  image.column_stride = (interleaved ? problem.channels : 1) * kSizeOf<Real>;
  image.row_stride = input.width * image.column_stride;
  return {image, pixels * problem.channels * kSizeOf<Real>};
}

template <class T>
void run_as(Context& context, const Problem& problem) {
  using Real = RealOf<T>;
  const Axis& y = problem.y;
  const Axis& x = problem.x;
  ScratchLayout layout;
  const int64_t firsts_at = layout.add((int64_t{y.output} + x.output) * kSizeOf<int32_t>);
  const int64_t down_at = layout.add(int64_t{y.output} * y.taps * kSizeOf<Real>);
  const int64_t across_at = layout.add(int64_t{x.output} * x.taps * kSizeOf<Real>);

  // How many images are halfway at a time. With none, there is one pass.
  const Checked image_bytes = Checked(y.output) * x.input * problem.channels * kSizeOf<Real>;
  const auto bytes_for = [&](int64_t images) {
    return (image_bytes * images + layout.bytes()).value();
  };
  int64_t round = 0;
  if (y.output < y.input && int64_t{y.taps} * x.taps > kMostTapsAtOnce) {
    round = std::clamp<int64_t>(kRoundBytes / image_bytes.value(), 1, problem.images);
    while (round > 0 && !context.allows(bytes_for(round))) round /= 2;
  }

  cuda::run(context, bytes_for(round), [&](cudaStream_t stream, std::byte* scratch) {
    auto* const firsts = reinterpret_cast<int32_t*>(scratch + firsts_at);
    const Taps<Real> down{firsts, reinterpret_cast<Real*>(scratch + down_at), y.taps, y.output};
    const Taps<Real> across{firsts + y.output, reinterpret_cast<Real*>(scratch + across_at), x.taps,
                            x.output};
    cuda::launch_threads(stream, y.output + x.output, plan_kernel<Real>, y, down, x, across,
                         problem.framing ? problem.framing->matrix : warp::Matrix{},
                         problem.framing ? problem.framing->matrix_output : Table());
    const Pass<Real> whole{.input = problem.input,
                           .output = problem.output,
                           .photo = {.top = 0, .left = 0, .height = y.output, .width = x.output},
                           .y = down,
                           .x = across,
                           .output_type = problem.output_type,
                           .images = problem.images,
                           .channels = problem.channels,
                           .frames = false,
                           .block = {}};
    if (round == 0) return launch_last<T>(stream, problem, whole);
    for (int64_t image = 0; image < problem.images; image += round) {
      Pass<Real> first = whole;
      Pass<Real> second = whole;
      first.images = second.images = std::min(round, problem.images - image);
      first.input.first = problem.input[image];
      first.output = second.input = halfway_images<Real>(problem, scratch + layout.bytes());
      first.output_type = kFloatDType<Real>;
      first.photo.width = x.input;
      first.x = second.y = Taps<Real>::none();
      second.output.first = problem.output[image];
      launch<T>(stream, first);
      launch_last<Real>(stream, problem, second);
    }
  });
}

}  // namespace

void run_on_gpu(Context& context, const Problem& problem) {
  with_pixel_of(problem.input_type, [&](auto type) { run_as<decltype(type)>(context, problem); });
}

}  // namespace askew::resize
