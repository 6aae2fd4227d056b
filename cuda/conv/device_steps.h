// The steps that all convolutions share on the GPU. An ordinary convolution is a deformable one
// with no offsets: the kernels learn that at run time, which halves their number.
//
// plan() and run() are as in conv/primitives.h.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "base/context.h"
#include "base/view.h"
#include "conv/primitives.h"
#include "conv/problem.h"
#include "conv/rounds.h"

namespace askew::conv::gpu {

// What samples are taken from. An absent tensor has null data.
struct Source {
  View input{};
  View offset{};
  View mask{};

  static Source of(const View& input, const View& offset, const View* mask) {
    return {input, offset, mask != nullptr ? *mask : View{}};
  }

  Source part(Range images) const {
    return {images_of(input, images), images_of(offset, images), images_of(mask, images)};
  }
};

// The weight is [G,O,I,kH,kW].
struct SampledForward {
  Problem problem;
  Source source;
  Weights weights;
  View output;
};

int64_t packed_bytes(const gemm::Filter& filter, DType dtype);
void pack(cudaStream_t stream, const gemm::Filter& filter, const Weights& weights, void* packed);

int64_t plan(Context& context, const SampledForward& step, int64_t budget);
void run(Context& context, const SampledForward& step, Memory scratch);

// grad_weight = (accumulate ? grad_weight : 0) + scale * gradient. Sums take their terms in an
// order that only the device, the layouts and the scratch memory decide.
struct SampledGradient {
  Problem problem;
  Source source;
  View grad_output;
  View grad_weight;
  double scale = 1;
  bool accumulate = false;

  // A bias is a depthwise 1x1 filter over samples that are all 1, as those of no input are.
  static SampledGradient of_bias(const View& grad_output, const View& grad_bias, double scale,
                                 bool accumulate);
};

int64_t plan(Context& context, const SampledGradient& step, int64_t budget);
void run(Context& context, const SampledGradient& step, Memory scratch);

inline cudaStream_t stream_of(const Context& context) {
  return static_cast<cudaStream_t>(context.gpu()->stream());
}

}  // namespace askew::conv::gpu
