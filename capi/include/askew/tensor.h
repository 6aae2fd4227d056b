/** @file
 *  Tensors: typed, strided views of memory that askew owns or borrows.
 */
#ifndef ASKEW_TENSOR_H
#define ASKEW_TENSOR_H

#include "askew/base.h"
#include "askew/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A tensor. It belongs to a device, not to a context.
 *
 *  Strides may be anything, also negative or zero, and no operator touches the gaps between
 *  elements. An output must be writable, and must share no element with an input or with itself.
 *  Disjoint slices of one buffer are fine, even if they interleave. The search for a shared
 *  element is bounded, so huge views that interleave with different steps may be refused too. */
typedef struct askew_tensor askew_tensor;

/** The type of a tensor's elements. */
typedef int32_t askew_dtype;

#define ASKEW_DTYPE_FLOAT32 1
#define ASKEW_DTYPE_FLOAT64 2
#define ASKEW_DTYPE_FLOAT16 3
#define ASKEW_DTYPE_BFLOAT16 4
#define ASKEW_DTYPE_UINT8 5
#define ASKEW_DTYPE_INT8 6
#define ASKEW_DTYPE_INT32 7
#define ASKEW_DTYPE_INT64 8
/** One byte, 0 or 1. */
#define ASKEW_DTYPE_BOOL 9

/** What a tensor's axes mean. Its strides may still be anything. Each operator says which of
 *  these it takes. */
typedef int32_t askew_layout;

/** `[N, C, H, W]` */
#define ASKEW_LAYOUT_NCHW 1
/** `[N, H, W, C]`, or if packed, `[N, H, W, C/2]` with channel c in byte `c/2`. */
#define ASKEW_LAYOUT_NHWC 2
/** int8 `[N, C/4, H, W, 4]`, with channel c at `[n, c/4, y, x, c%4]`. */
#define ASKEW_LAYOUT_NCHW4 3
/** Packed `[N, C/64, H, W, 32]`, with channel c in byte `[n, c/64, y, x, c%64/2]`. */
#define ASKEW_LAYOUT_NCHW64 4
/** `[N, C, D, H, W]` */
#define ASKEW_LAYOUT_NCDHW 5
/** `[N, D, H, W, C]` */
#define ASKEW_LAYOUT_NDHWC 6

/** Whether askew may write to borrowed memory. */
typedef int32_t askew_access;

#define ASKEW_ACCESS_READ_ONLY 0
#define ASKEW_ACCESS_READ_WRITE 1

/** The most axes that a tensor has. */
#define ASKEW_MAX_RANK 8

/** The sizes of a tensor's axes, outermost first: `askew_shape shape = {4, {1, 3, 32, 32}};`. */
typedef struct askew_shape {
  int64_t rank;                  /**< From 0 to ASKEW_MAX_RANK. */
  int64_t sizes[ASKEW_MAX_RANK]; /**< Those from `rank` on are ignored. */
} askew_shape;

/** Room for one borrowing handle; see askew_tensor_borrow_in(). */
typedef struct askew_tensor_storage {
  int64_t opaque[32];
} askew_tensor_storage;

/** Allocates a row-major tensor of zeros on the context's device, ready for any stream. */
ASKEW_API askew_status askew_tensor_create(askew_context* context, askew_dtype dtype,
                                           const askew_shape* shape, askew_tensor** tensor);

/** Makes a handle to the caller's memory, which must be valid whenever a call uses the handle.
 *  @param data    The element whose indices are all 0, aligned to the size of an element. It may be
 *                 NULL if there are no elements.
 *  @param strides One for each axis, in elements. NULL means row-major. */
ASKEW_API askew_status askew_tensor_borrow(const void* data, askew_dtype dtype,
                                           const askew_shape* shape, const int64_t* strides,
                                           askew_device device, askew_access access,
                                           askew_tensor** tensor);

/** As askew_tensor_borrow(), but allocates nothing: the handle lives in `storage`, and is valid for
 *  as long as that stays where it is. It need not be freed, and freeing it does nothing. */
ASKEW_API askew_status askew_tensor_borrow_in(askew_tensor_storage* storage, const void* data,
                                              askew_dtype dtype, const askew_shape* shape,
                                              const int64_t* strides, askew_device device,
                                              askew_access access, askew_tensor** tensor);

/** Points a borrowing handle at other memory of the same type, shape, strides and device. */
ASKEW_API askew_status askew_tensor_rebind(askew_tensor* tensor, const void* data);

/** Makes a handle to some of the elements of `base`: a slice, a permutation or a reshape. It keeps
 *  alive whatever memory `base` keeps alive, and has the same type, device and access.
 *  @param offset  Where the view's first element is, in elements from that of `base`.
 *  @param strides NULL means row-major. The view must lie between the lowest and the highest
 *                 address of `base`. */
ASKEW_API askew_status askew_tensor_view(const askew_tensor* base, int64_t offset,
                                         const askew_shape* shape, const int64_t* strides,
                                         askew_tensor** tensor);

/** Frees the handle. Owned memory is freed with the last handle or DLPack export that shares it. */
ASKEW_API void askew_tensor_free(askew_tensor* tensor);

/** The address of the element whose indices are all 0, on the tensor's device. NULL for NULL. */
ASKEW_API void* askew_tensor_data(const askew_tensor* tensor);

/** The type of the elements. 0 for NULL. */
ASKEW_API askew_dtype askew_tensor_dtype(const askew_tensor* tensor);

/** The shape, valid for as long as the handle. NULL for NULL. */
ASKEW_API const askew_shape* askew_tensor_shape(const askew_tensor* tensor);

/** One stride for each axis, in elements, valid for as long as the handle. NULL for NULL. */
ASKEW_API const int64_t* askew_tensor_strides(const askew_tensor* tensor);

/** Where the elements are. ASKEW_DEVICE_CPU for NULL. */
ASKEW_API askew_device askew_tensor_device(const askew_tensor* tensor);

/** Whether the tensor can be an output. ASKEW_ACCESS_READ_ONLY for NULL. */
ASKEW_API askew_access askew_tensor_access(const askew_tensor* tensor);

/** Copies the elements of `source` to `destination`, which has the same type and shape. Each may
 *  have any strides. With a CUDA context each may also be on the CPU, and the call then returns
 *  only when the copy is done. */
ASKEW_API askew_status askew_tensor_copy(askew_context* context, const askew_tensor* source,
                                         askew_tensor* destination);

#ifdef __cplusplus
}
#endif

#endif
