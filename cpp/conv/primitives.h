// The few steps that a back end supplies. Every ordinary convolution, and every gradient of one, is
// a sequence of them.
//
// Activations are [N,C,H,W] and filters are [G,O,I,kH,kW] (see gemm/weights.h). Nothing is empty,
// any stride is possible, and no output overlaps anything.
//
// All that can fail must do so before a call's first write, and a call has one block of scratch
// memory. So a step has two halves:
//
// - plan() gives the bytes of the fastest way that needs at most `budget`, or if there is none, of
//   the smallest; or the largest int64_t if they overflow. A budget may be 0. It touches no
//   element, and throws if the back end cannot do the step. The `data` of a view in scratch memory,
//   and `packed`, are only stand-ins for now, but are aligned as they will be.
// - run() is handed at least what plan() gave. No plan is kept: it chooses again, with the bytes
//   that it was handed as its budget.
//
// On the CPU, neither the budget nor the number of threads may change a bit of any result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/context.h"
#include "base/view.h"
#include "conv/problem.h"
#include "gemm/weights.h"

namespace askew::conv {

// Uninitialised, on the context's device, and aligned to a cache line.
struct Memory {
  std::byte* data;
  int64_t bytes;
};

// All that the form of packed weights may depend on. A layer knows it before any input arrives.
struct Packing {
  gemm::Filter filter;  // It has one section.
  DType dtype;          // Of the weight and the bias.
};

// output = bias + the convolution of input.
//
// The activations have the weights' type, except that one of the two may have the back end's
// intermediate_dtype(). With weights that are not packed yet, the step packs them into its scratch
// memory, if it needs to, and gives the same bits.
struct Forward {
  Problem problem;
  Packing packing;
  Weights weights;
  View input;
  View output;
};

// grad_weight[g,o,i,tap] = the sum, over images and pixels, of grad_output times what the tap
// reads. Types are as in Forward.
struct WeightGradient {
  Problem problem;
  View input;
  View grad_output;
  View grad_weight;
};

// grad_bias[c] = the sum of channel c of grad_output. Both have one type.
struct BiasGradient {
  View grad_output;
  View grad_bias;
};

// A call's steps, for the back end to run once it has their memory.
struct Work {
  const void* state;
  void (*call)(const void* state, std::byte* memory);
};

namespace cpu {

// The largest int64_t if they overflow.
int64_t packed_bytes(const Packing& packing);
void pack(Context& context, const Packing& packing, const Weights& weights, std::byte* packed);

int64_t plan(Context& context, const Forward& step, int64_t budget);
void run(Context& context, const Forward& step, Memory scratch);

int64_t plan(Context& context, const WeightGradient& step, int64_t budget);
void run(Context& context, const WeightGradient& step, Memory scratch);

int64_t plan(Context& context, const BiasGradient& step, int64_t budget);
void run(Context& context, const BiasGradient& step, Memory scratch);

// Sets each channel of `output` to its bias, which has the same type, or with none, to zero.
void fill(Context& context, const View& output, const View* bias);

// The type of the tensor between a separable convolution's two halves.
DType intermediate_dtype(DType dtype);

// Admits a call, and unless it is a dry run, does the work with `bytes` of scratch memory.
void execute(Context& context, int64_t bytes, Work work);

// Allocates a layer's `bytes`, has the work write them, and waits for it.
std::shared_ptr<void> prepare(Context& context, int64_t bytes, Work work);

}  // namespace cpu

// The same. pack(), run() and fill() are called only from within execute() or prepare(), and queue
// their kernels on the context's stream. packed_bytes() may throw, as plan() may.
namespace gpu {

int64_t packed_bytes(const Packing& packing);
void pack(Context& context, const Packing& packing, const Weights& weights, std::byte* packed);

int64_t plan(Context& context, const Forward& step, int64_t budget);
void run(Context& context, const Forward& step, Memory scratch);

int64_t plan(Context& context, const WeightGradient& step, int64_t budget);
void run(Context& context, const WeightGradient& step, Memory scratch);

int64_t plan(Context& context, const BiasGradient& step, int64_t budget);
void run(Context& context, const BiasGradient& step, Memory scratch);

void fill(Context& context, const View& output, const View* bias);
DType intermediate_dtype(DType dtype);
void execute(Context& context, int64_t bytes, Work work);
std::shared_ptr<void> prepare(Context& context, int64_t bytes, Work work);

}  // namespace gpu
}  // namespace askew::conv
