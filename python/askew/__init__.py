"""Fast, exact vision operators that sample off the pixel grid.

Inputs are NumPy arrays or anything with `__dlpack__`, on the CPU or a CUDA device, with any
strides, and are never copied. Every operator takes `out=` and `context=`, and every failure raises
`askew.Error`.
"""

from askew._context import Context, default_context, set_num_threads
from askew._conv import (
    Conv2d,
    Conv2dGradients,
    ConvTranspose2d,
    DepthwiseConv2d,
    SeparableConv2d,
    SeparableConv2dGradients,
    conv2d,
    conv2d_backward,
    conv2d_output_shape,
    conv_transpose2d,
    conv_transpose2d_backward,
    conv_transpose2d_output_shape,
    depthwise_conv2d,
    depthwise_conv2d_backward,
    depthwise_conv2d_output_shape,
    separable_conv2d,
    separable_conv2d_backward,
    separable_conv2d_output_shape,
)
from askew._crop import crop_matrices, crop_output_shape, crop_quads, crop_quads_measure
from askew._deform_conv import (
    DeformConv2d,
    DeformConv2dGradients,
    deform_conv2d,
    deform_conv2d_backward,
    deform_conv2d_output_shape,
)
from askew._device import cuda_device_count
from askew._dlpack import SupportsDLPack
from askew._error import Error, Status
from askew._info import simd_target, simd_targets, version
from askew._tensor import Tensor
from askew._warp import (
    WarpGradients,
    perspective_transform,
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
    "SeparableConv2d",
    "SeparableConv2dGradients",
    "Status",
    "SupportsDLPack",
    "Tensor",
    "WarpGradients",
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
    "depthwise_conv2d",
    "depthwise_conv2d_backward",
    "depthwise_conv2d_output_shape",
    "perspective_transform",
    "pool_size",
    "separable_conv2d",
    "separable_conv2d_backward",
    "separable_conv2d_output_shape",
    "set_num_threads",
    "simd_target",
    "simd_targets",
    "tensor_shape",
    "version",
    "warp_perspective",
    "warp_perspective_backward",
    "warp_perspective_output_shape",
    "weight_shape",
]
