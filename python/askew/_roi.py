"""Region pooling."""

from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, c_double, c_int64
from typing import Any, NamedTuple, SupportsIndex

from askew._arguments import SHAPE, Ints, flag, integer, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._dtypes import INT32
from askew._error import Error, unexpected
from askew._gradients import Only, gradient_slots, values_of
from askew._keywords import real
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options, remembered
from askew._results import Outs, split_out

_PAIR = c_int64 * 2
_FIELDS: Mapping[str, tuple[Any, Callable[[Any, str], object]]] = {
    "output_size": (_PAIR, per_axis),
    "output_channels": (c_int64, integer),
    "group_size": (_PAIR, per_axis),
    "part_size": (_PAIR, per_axis),
    "spatial_scale": (c_double, real),
    "sampling_ratio": (c_int64, integer),
    "samples_per_part": (c_int64, integer),
    "aligned": (c_int64, flag),
    "clockwise": (c_int64, flag),
    "gamma": (c_double, real),
    "offset_scale": (c_double, real),
}
"""Each option's C type, and what converts to it."""


class RoiGradients(NamedTuple):
    """The gradients of a deformable pooling. One that is absent or was not asked for is None."""

    input: Any
    offset: Any


class _Operator:
    """One operator's C functions, and its option struct, which has these fields in this order."""

    def __init__(
        self, name: str, *fields: str, offsets: bool = False, counts: bool = False
    ) -> None:
        self._fields = fields
        self.options = remembered(self._make_options)
        layout = [(field, _FIELDS[field][0]) for field in fields]
        self._struct: Any = type("_Options", (Options,), {"_fields_": layout})
        options: Any = POINTER(self._struct)
        self.shape = Function(f"askew_{name}_output_shape", SHAPE, SHAPE, options, SHAPE)
        self.forward = Function(
            f"askew_{name}", *[HANDLE] * (3 + offsets), options, *[HANDLE] * (1 + counts)
        )
        self.backward = Function(
            f"askew_{name}_backward",
            *[HANDLE] * (3 + 2 * offsets),
            options,
            *[HANDLE] * (1 + offsets),
        )

    def _make_options(self, *values: Any) -> Any:
        pairs = zip(self._fields, values, strict=True)
        return self._struct(**{name: _FIELDS[name][1](value, name) for name, value in pairs})

    def output_shape(
        self, options: Options, input: Sequence[SupportsIndex], rois: Sequence[SupportsIndex]
    ) -> tuple[int, ...]:
        shapes = to_shape(input, "input_shape"), to_shape(rois, "rois_shape")
        return output_shape(self.shape, *shapes, options)

    def pool(
        self,
        options: Options,
        input: Input,
        rois: Input,
        *offset: Input | None,
        out: Out | None,
        context: Context | None,
    ) -> Out:
        call = Call(context, device_of(input))
        maps, boxes = call.input(input, "input"), call.input(rois, "rois")
        output = call.result(out, maps, self.shape, maps.shape, boxes.shape, options)
        moves = [call.optional(given, "offset") for given in offset]
        call.run(self.forward, maps, boxes, *moves, options, output)
        return output.value

    def gradient(
        self,
        options: Options,
        grad_output: Input,
        input: Input,
        rois: Input,
        out: Out | None,
        context: Context | None,
    ) -> Out:
        call = Call(context, device_of(grad_output))
        upstream = call.input(grad_output, "grad_output")
        maps, boxes = call.input(input, "input"), call.input(rois, "rois")
        # The library never sees `input`, so it is checked by way of the query and of its gradient.
        output_shape(self.shape, maps.shape, boxes.shape, options)
        shape = maps.shape.to_tuple()
        gradient = call.typed_result(out, "grad_input", shape, maps.dtype, maps)
        if (got := gradient.shape.to_tuple()) != shape:
            raise Error(f"grad_input: expected {list(shape)}, as input is, got {list(got)}")
        call.run(self.backward, upstream, boxes, options, gradient)
        return gradient.value

    def gradients(
        self,
        options: Options,
        grad_output: Input,
        input: Input,
        rois: Input,
        offset: Input | None,
        only: Only,
        out: Outs,
        context: Context | None,
    ) -> RoiGradients:
        call = Call(context, device_of(grad_output))
        upstream = call.input(grad_output, "grad_output")
        maps, moves = call.input(input, "input"), call.optional(offset, "offset")
        slots = gradient_slots(call, {"input": maps, "offset": moves}, only, out)
        call.run(self.backward, upstream, maps, call.input(rois, "rois"), moves, options, *slots)
        return RoiGradients(*values_of(slots))


_SAMPLED = ("output_size", "spatial_scale", "sampling_ratio")
_ALIGN = _Operator("roi_align", *_SAMPLED, "aligned")
_ROTATED = _Operator("roi_align_rotated", *_SAMPLED, "aligned", "clockwise")
_PS_ALIGN = _Operator("ps_roi_align", *_SAMPLED)
_PS_POOL = _Operator("ps_roi_pool", "output_size", "spatial_scale")
_DEFORM = _Operator("deform_roi_pool", *_SAMPLED, "gamma", offsets=True)
_DEFORM_PS = _Operator(
    "deform_psroi_pool",
    *("output_size", "output_channels", "group_size", "part_size"),
    *("spatial_scale", "samples_per_part", "offset_scale"),
    offsets=True,
    counts=True,
)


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
