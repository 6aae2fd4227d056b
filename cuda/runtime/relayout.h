// Kernels that move elements within a device.
#pragma once

#include <cuda_runtime.h>

#include "base/view.h"

namespace askew::cuda {

// Copies between two views of one shape and type, with any strides.
void relayout(cudaStream_t stream, const View& source, const View& destination);

// Sets a view that has elements to zero.
void clear(cudaStream_t stream, const View& view);

// Copies [N,C,H,W]. Unlike relayout(), it reads and writes whole cache lines even if only one side
// has its channels last. It also rounds a float32 source to a 16-bit destination.
void copy_images(cudaStream_t stream, const View& source, const View& destination);

// The shape of an [N,C,H,W] view, in dense memory with the channels last.
View channels_last_at(void* data, View view);

// Copies it there, and gives the copy.
View to_channels_last(cudaStream_t stream, const View& source, void* destination);

}  // namespace askew::cuda
