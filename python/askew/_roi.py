"""Region pooling with bins that do not move."""

from collections.abc import Sequence
from typing import SupportsIndex

from askew._arguments import Ints
from askew._context import Context
from askew._operand import Input, Out
from askew._roi_calls import SAMPLED, RoiOperator

_ALIGN = RoiOperator("roi_align", *SAMPLED, "aligned")
_ROTATED = RoiOperator("roi_align_rotated", *SAMPLED, "aligned", "clockwise")
_PS_ALIGN = RoiOperator("ps_roi_align", *SAMPLED)
_PS_POOL = RoiOperator("ps_roi_pool", "output_size", "spatial_scale")


def roi_align(
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Cuts each box into bins, and averages a grid of bilinear samples in each.

    All tensors are on one device and have one type: float32, float64, float16 or bfloat16. With the
    last two, `rois` may also be float32. A box that is not finite gives zeros, and a batch index
    that names no image is an error.

    Args:
        input: `[N, C, H, W]`. For channels-last memory, pass a transposed view.
        rois: `[K, 5]`: batch index, x1, y1, x2, y2.
        output_size: The bins: an int, or (height, width).
        spatial_scale: Input pixels per unit of the boxes.
        sampling_ratio: Samples along each side of a bin, up to 256. Below 1, about one a pixel.
        aligned: Puts boxes on pixel edges. Otherwise they are on centres, and at least 1 wide.
        out: Receives the result. It shares no element with an input.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        `[K, C, oH, oW]`: `out`, or else a new array, or on a GPU a new `Tensor`.
    """
    options = _ALIGN.options(output_size, spatial_scale, sampling_ratio, aligned)
    return _ALIGN.pool(options, input, rois, out=out, context=context)


def roi_align_backward(
    grad_output: Input,
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The gradient of `roi_align`, like `input`, whose values are not read."""
    options = _ALIGN.options(output_size, spatial_scale, sampling_ratio, aligned)
    return _ALIGN.gradient(options, grad_output, input, rois, out, context)


def roi_align_output_shape(
    input_shape: Sequence[SupportsIndex], rois_shape: Sequence[SupportsIndex], output_size: Ints
) -> tuple[int, ...]:
    """The shape of `roi_align`'s result."""
    return _ALIGN.output_shape(_ALIGN.options(output_size, 1.0, -1, False), input_shape, rois_shape)


def roi_align_rotated(
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = True,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """`roi_align` of rotated boxes.

    `rois` is `[K, 6]`: batch index, centre x, centre y, width, height, radians. A positive angle
    turns a box clockwise on screen, or with `clockwise=False` the other way, as in mmcv.
    """
    options = _ROTATED.options(output_size, spatial_scale, sampling_ratio, aligned, clockwise)
    return _ROTATED.pool(options, input, rois, out=out, context=context)


def roi_align_rotated_backward(
    grad_output: Input,
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = True,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The gradient of `roi_align_rotated`, like `input`, whose values are not read."""
    options = _ROTATED.options(output_size, spatial_scale, sampling_ratio, aligned, clockwise)
    return _ROTATED.gradient(options, grad_output, input, rois, out, context)


def roi_align_rotated_output_shape(
    input_shape: Sequence[SupportsIndex], rois_shape: Sequence[SupportsIndex], output_size: Ints
) -> tuple[int, ...]:
    """The shape of `roi_align_rotated`'s result."""
    return _ROTATED.output_shape(
        _ROTATED.options(output_size, 1.0, 0, True, True), input_shape, rois_shape
    )


def ps_roi_align(
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Aligned `roi_align` in which each bin has channels of its own.

    C is `O*oH*oW`, and the result is `[K, O, oH, oW]`. Bin `(i, j)` of output channel `o` reads
    input channel `(o*oH + i)*oW + j`.
    """
    options = _PS_ALIGN.options(output_size, spatial_scale, sampling_ratio)
    return _PS_ALIGN.pool(options, input, rois, out=out, context=context)


def ps_roi_align_backward(
    grad_output: Input,
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The gradient of `ps_roi_align`, like `input`, whose values are not read."""
    options = _PS_ALIGN.options(output_size, spatial_scale, sampling_ratio)
    return _PS_ALIGN.gradient(options, grad_output, input, rois, out, context)


def ps_roi_align_output_shape(
    input_shape: Sequence[SupportsIndex], rois_shape: Sequence[SupportsIndex], output_size: Ints
) -> tuple[int, ...]:
    """The shape of `ps_roi_align`'s result."""
    return _PS_ALIGN.output_shape(_PS_ALIGN.options(output_size, 1.0, -1), input_shape, rois_shape)


def ps_roi_pool(
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Averages the whole pixels in each bin, with the channels of `ps_roi_align`.

    Scaled corners are rounded. As in torchvision, the last row and column are never read.
    """
    options = _PS_POOL.options(output_size, spatial_scale)
    return _PS_POOL.pool(options, input, rois, out=out, context=context)


def ps_roi_pool_backward(
    grad_output: Input,
    input: Input,
    rois: Input,
    output_size: Ints,
    spatial_scale: float = 1.0,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The gradient of `ps_roi_pool`, like `input`, whose values are not read."""
    options = _PS_POOL.options(output_size, spatial_scale)
    return _PS_POOL.gradient(options, grad_output, input, rois, out, context)


def ps_roi_pool_output_shape(
    input_shape: Sequence[SupportsIndex], rois_shape: Sequence[SupportsIndex], output_size: Ints
) -> tuple[int, ...]:
    """The shape of `ps_roi_pool`'s result."""
    return _PS_POOL.output_shape(_PS_POOL.options(output_size, 1.0), input_shape, rois_shape)
