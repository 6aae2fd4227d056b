"""Region pooling with bins that move by offsets."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

from askew._arguments import Ints, per_axis
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._dtypes import INT32
from askew._error import unexpected
from askew._gradients import Only
from askew._operand import Input, Out
from askew._results import Outs, split_out
from askew._roi_calls import SAMPLED, RoiGradients, RoiOperator

_DEFORM = RoiOperator("deform_roi_pool", *SAMPLED, "gamma", offsets=True)
_DEFORM_PS = RoiOperator(
    "deform_psroi_pool",
    *("output_size", "output_channels", "group_size", "part_size"),
    *("spatial_scale", "samples_per_part", "offset_scale"),
    offsets=True,
    counts=True,
)


def deform_roi_pool(
    input: Input,
    rois: Input,
    offset: Input | None,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    gamma: float = 0.1,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Aligned `roi_align` in which each bin moves by an offset (DCNv2).

    `offset` is `[K, 2, oH, oW]`, or None for no move. Channel 0 is x and channel 1 is y, the
    reverse of deformable convolution. The unit is `gamma` times the box's width or height.
    """
    options = _DEFORM.options(output_size, spatial_scale, sampling_ratio, gamma)
    return _DEFORM.pool(options, input, rois, offset, out=out, context=context)


def deform_roi_pool_backward(
    grad_output: Input,
    input: Input,
    rois: Input,
    offset: Input | None,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    gamma: float = 0.1,
    *,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> RoiGradients:
    """The gradients of `deform_roi_pool`: (grad_input, grad_offset or None).

    `grad_output` is like the forward call's result. `only` is "input" or "offset", to save the
    work of the other. `out` is a pair to overwrite, with None for a gradient to allocate.
    """
    options = _DEFORM.options(output_size, spatial_scale, sampling_ratio, gamma)
    return _DEFORM.gradients(options, grad_output, input, rois, offset, only, out, context)


def deform_roi_pool_output_shape(
    input_shape: Sequence[SupportsIndex], rois_shape: Sequence[SupportsIndex], output_size: Ints
) -> tuple[int, ...]:
    """The shape of `deform_roi_pool`'s result."""
    return _DEFORM.output_shape(_DEFORM.options(output_size, 1.0, 0, 0.1), input_shape, rois_shape)


def _parts(part_size: Ints | None) -> Ints:
    """The library takes zeros for the default, which here is None."""
    if part_size is not None and per_axis(part_size, "part_size") == (0, 0):
        raise unexpected("part_size", "at least 1, or None", part_size)
    return 0 if part_size is None else part_size


def deform_psroi_pool(
    input: Input,
    rois: Input,
    offset: Input | None = None,
    *,
    output_size: Ints,
    output_channels: int,
    group_size: Ints = 1,
    part_size: Ints | None = None,
    spatial_scale: float = 1.0,
    samples_per_part: int = 4,
    offset_scale: float = 0.1,
    out: Outs = None,
    context: Context | None = None,
) -> tuple[Any, Any]:
    """Deformable position-sensitive pooling (DCNv1).

    Corners are rounded before they are scaled. A bin's samples start at its edge, and its value is
    the mean of those that are at most half a pixel outside the outermost centres.

    Args:
        input: `[N, O*gH*gW, H, W]`. Bin `(i, j)` of output channel `o` reads channel
            `(o*gH + i*gH//oH)*gW + j*gW//oW`.
        rois: `[K, 5]`: batch index, x1, y1, x2, y2.
        offset: `[K, 2*Q, pH, pW]`, for Q classes that divide the output channels evenly. Channel
            `2q` is x and `2q + 1` is y. Bin `(i, j)` uses part `(i*pH//oH, j*pW//oW)`.
        output_size: oH and oW: an int, or (height, width).
        output_channels: O.
        group_size: gH and gW.
        part_size: pH and pW. By default, `output_size`.
        spatial_scale: Input pixels per unit of the boxes.
        samples_per_part: Samples along each side of a bin, 1 to 256.
        offset_scale: The share of a box's width or height that an offset of 1 moves.
        out: Receives the output, or is a pair with None for a result to allocate.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        (output, count), both `[K, O, oH, oW]`. `count` is int32, and has each bin's live samples.
    """
    parts = _parts(part_size)
    options = _DEFORM_PS.options(
        output_size,
        output_channels,
        group_size,
        parts,
        spatial_scale,
        samples_per_part,
        offset_scale,
    )
    outs = split_out(out, 2)
    call = Call(context, device_of(input))
    maps, boxes = call.input(input, "input"), call.input(rois, "rois")
    shape = output_shape(_DEFORM_PS.shape, maps.shape, boxes.shape, options)
    output = call.typed_result(outs[0], "out", shape, maps.dtype, maps)
    count = call.typed_result(outs[1], "count", shape, INT32, maps)
    call.run(
        _DEFORM_PS.forward, maps, boxes, call.optional(offset, "offset"), options, output, count
    )
    return output.value, count.value


def deform_psroi_pool_backward(
    grad_output: Input,
    input: Input,
    rois: Input,
    offset: Input | None = None,
    *,
    output_size: Ints,
    output_channels: int,
    group_size: Ints = 1,
    part_size: Ints | None = None,
    spatial_scale: float = 1.0,
    samples_per_part: int = 4,
    offset_scale: float = 0.1,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> RoiGradients:
    """The gradients of `deform_psroi_pool`: (grad_input, grad_offset or None).

    `grad_output` is like the forward call's result. `only` is "input" or "offset", to save the
    work of the other. `out` is a pair to overwrite, with None for a gradient to allocate.
    """
    parts = _parts(part_size)
    options = _DEFORM_PS.options(
        output_size,
        output_channels,
        group_size,
        parts,
        spatial_scale,
        samples_per_part,
        offset_scale,
    )
    return _DEFORM_PS.gradients(options, grad_output, input, rois, offset, only, out, context)


def deform_psroi_pool_output_shape(
    input_shape: Sequence[SupportsIndex],
    rois_shape: Sequence[SupportsIndex],
    *,
    output_size: Ints,
    output_channels: int,
    group_size: Ints = 1,
) -> tuple[int, ...]:
    """The shape of both of `deform_psroi_pool`'s results."""
    options = _DEFORM_PS.options(output_size, output_channels, group_size, output_size, 1.0, 4, 0.1)
    return _DEFORM_PS.output_shape(options, input_shape, rois_shape)
