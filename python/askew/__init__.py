"""Fast, exact vision operators that sample off the pixel grid.

Inputs are NumPy arrays or anything with `__dlpack__`, on the CPU or a CUDA device, with any
strides, and are never copied. Every operator takes `out=` and `context=`, and every failure raises
`askew.Error`.
"""

from askew._columns import col2im, col2vol, im2col, vol2col
from askew._context import Context, default_context, set_num_threads
from askew._conv import Conv2d, conv2d, conv2d_backward, conv2d_output_shape
from askew._conv_calls import Conv2dGradients
from askew._conv_transpose import (
    ConvTranspose2d,
    conv_transpose2d,
    conv_transpose2d_backward,
    conv_transpose2d_output_shape,
)
from askew._crop import crop_matrices, crop_output_shape, crop_quads, crop_quads_measure
from askew._deform_conv import (
    DeformConv2d,
    DeformConv2dGradients,
    deform_conv2d,
    deform_conv2d_backward,
    deform_conv2d_output_shape,
)
from askew._deform_roi import (
    deform_psroi_pool,
    deform_psroi_pool_backward,
    deform_psroi_pool_output_shape,
    deform_roi_pool,
    deform_roi_pool_backward,
    deform_roi_pool_output_shape,
)
from askew._depthwise_conv import (
    DepthwiseConv2d,
    SeparableConv2d,
    SeparableConv2dGradients,
    depthwise_conv2d,
    depthwise_conv2d_backward,
    depthwise_conv2d_output_shape,
    separable_conv2d,
    separable_conv2d_backward,
    separable_conv2d_output_shape,
)
from askew._device import cuda_device_count
from askew._dlpack import SupportsDLPack
from askew._error import Error, Status
from askew._geometry import (
    box_iou_rotated,
    boxes_to_quads,
    min_area_rect,
    quad_iou,
    rrect_to_quads,
    rrect_to_quads_backward,
)
from askew._grid_sample import (
    GridSampleGradients,
    grid_sample,
    grid_sample_backward,
    grid_sample_output_shape,
)
from askew._heatmap import heatmap_to_quads
from askew._info import simd_target, simd_targets, version
from askew._mapping import map_boxes, map_points, map_quads
from askew._nms import nms_quads, nms_rotated
from askew._onnxruntime import onnxruntime_library_path
from askew._pool import (
    pool,
    pool_backward,
    pool_output_shape,
    upsample,
    upsample_backward,
    upsample_output_shape,
)
from askew._resize import (
    image_to_tensor,
    image_to_tensor_matrix,
    image_to_tensor_output_shape,
    resize,
    resize_output_shape,
)
from askew._roi import (
    ps_roi_align,
    ps_roi_align_backward,
    ps_roi_align_output_shape,
    ps_roi_pool,
    ps_roi_pool_backward,
    ps_roi_pool_output_shape,
    roi_align,
    roi_align_backward,
    roi_align_output_shape,
    roi_align_rotated,
    roi_align_rotated_backward,
    roi_align_rotated_output_shape,
)
from askew._roi_calls import RoiGradients
from askew._tensor import Tensor
from askew._warp import (
    WarpGradients,
    perspective_transform,
    similarity_transform,
    warp_perspective,
    warp_perspective_backward,
    warp_perspective_output_shape,
)
from askew._window import conv_size, conv_transpose_size, pool_size, tensor_shape, weight_shape

__all__ = [
    "Context",
    "Conv2d",
    "Conv2dGradients",
    "ConvTranspose2d",
    "DeformConv2d",
    "DeformConv2dGradients",
    "DepthwiseConv2d",
    "Error",
    "GridSampleGradients",
    "RoiGradients",
    "SeparableConv2d",
    "SeparableConv2dGradients",
    "Status",
    "SupportsDLPack",
    "Tensor",
    "WarpGradients",
    "box_iou_rotated",
    "boxes_to_quads",
    "col2im",
    "col2vol",
    "conv2d",
    "conv2d_backward",
    "conv2d_output_shape",
    "conv_size",
    "conv_transpose2d",
    "conv_transpose2d_backward",
    "conv_transpose2d_output_shape",
    "conv_transpose_size",
    "crop_matrices",
    "crop_output_shape",
    "crop_quads",
    "crop_quads_measure",
    "cuda_device_count",
    "default_context",
    "deform_conv2d",
    "deform_conv2d_backward",
    "deform_conv2d_output_shape",
    "deform_psroi_pool",
    "deform_psroi_pool_backward",
    "deform_psroi_pool_output_shape",
    "deform_roi_pool",
    "deform_roi_pool_backward",
    "deform_roi_pool_output_shape",
    "depthwise_conv2d",
    "depthwise_conv2d_backward",
    "depthwise_conv2d_output_shape",
    "grid_sample",
    "grid_sample_backward",
    "grid_sample_output_shape",
    "heatmap_to_quads",
    "im2col",
    "image_to_tensor",
    "image_to_tensor_matrix",
    "image_to_tensor_output_shape",
    "map_boxes",
    "map_points",
    "map_quads",
    "min_area_rect",
    "nms_quads",
    "nms_rotated",
    "onnxruntime_library_path",
    "perspective_transform",
    "pool",
    "pool_backward",
    "pool_output_shape",
    "pool_size",
    "ps_roi_align",
    "ps_roi_align_backward",
    "ps_roi_align_output_shape",
    "ps_roi_pool",
    "ps_roi_pool_backward",
    "ps_roi_pool_output_shape",
    "quad_iou",
    "resize",
    "resize_output_shape",
    "roi_align",
    "roi_align_backward",
    "roi_align_output_shape",
    "roi_align_rotated",
    "roi_align_rotated_backward",
    "roi_align_rotated_output_shape",
    "rrect_to_quads",
    "rrect_to_quads_backward",
    "separable_conv2d",
    "separable_conv2d_backward",
    "separable_conv2d_output_shape",
    "set_num_threads",
    "simd_target",
    "simd_targets",
    "similarity_transform",
    "tensor_shape",
    "upsample",
    "upsample_backward",
    "upsample_output_shape",
    "version",
    "vol2col",
    "warp_perspective",
    "warp_perspective_backward",
    "warp_perspective_output_shape",
    "weight_shape",
]
