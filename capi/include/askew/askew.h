/** @file
 *  askew: vision operators that sample off the pixel grid. This header includes all the others.
 *
 *  These rules hold for every function.
 *
 *  - A function that can fail returns an askew_status, and askew_last_error() says why it failed.
 *    A failed call leaves its outputs untouched and nothing to clean up. No function aborts, prints
 *    or throws.
 *  - A pointer may be NULL only where its description says so. Freeing NULL does nothing.
 *  - Handles may be used from any thread and freed in any order. Several calls may use one handle
 *    at the same time, but none may while it is being freed or rebound.
 *  - An option struct begins with `struct_size` and only ever grows at its end. Start from its
 *    `_INIT` macro or its `_init` function. NULL options mean the defaults. Fields that a shorter
 *    struct lacks take their defaults; fields that this library does not know must be zero.
 *  - Height comes before width. Strides count elements, not bytes.
 */
#ifndef ASKEW_ASKEW_H
#define ASKEW_ASKEW_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/conv.h"
#include "askew/cuda.h"
#include "askew/deform_conv.h"
#include "askew/dlpack.h"
#include "askew/geometry.h"
#include "askew/grid_sample.h"
#include "askew/heatmap.h"
#include "askew/mapping.h"
#include "askew/pool.h"
#include "askew/resize.h"
#include "askew/roi.h"
#include "askew/tensor.h"
#include "askew/warp.h"
#include "askew/window.h"

#endif
