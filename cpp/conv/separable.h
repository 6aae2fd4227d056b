// A depthwise convolution into scratch memory, and then a pointwise one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/context.h"
#include "conv/primitives.h"
#include "conv/sequence.h"

namespace askew::conv {

// The pointwise pass that follows a depthwise one.
Problem pointwise_problem(const Problem& depthwise, const gemm::Filter& pointwise);

// A place at `data` for a depthwise pass's output, with the channels last if `input` has them last.
View intermediate(const Problem& depthwise, const View& input, void* data);

// Whole cache lines.
int64_t intermediate_bytes(const Problem& depthwise, const View& input);

class Separable {
 public:
  // The caller's, as filters.
  struct Tensors {
    View depthwise;
    View pointwise;
    const View* bias;
  };

  Separable(const Packing& depthwise, const Packing& pointwise, Device device);

  int64_t packed_bytes() const { return (Checked(depthwise_bytes_) + pointwise_bytes_).value(); }
  void pack(Sequence& sequence, const Tensors& tensors, std::byte* packed) const;

  // A whole call. Its weights are `packed`, or if that is null, `tensors`.
  void forward(Context& context, const Problem& depthwise, const void* packed,
               const Tensors* tensors, const View& input, const View& output) const;

 private:
  void add_piece(Sequence& sequence, const Problem& whole, const std::byte* packed, Range images,
                 Range rows, const View& input, const View& output) const;

  Packing depthwise_;
  Packing pointwise_;
  int64_t depthwise_bytes_;
  int64_t pointwise_bytes_;
};

}  // namespace askew::conv
