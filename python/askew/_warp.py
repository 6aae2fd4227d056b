"""Perspective warps, their gradients, and the matrix between two quads."""

from collections.abc import Sequence
from ctypes import POINTER, c_double, c_int32, c_int64
from typing import Any, NamedTuple, SupportsIndex, get_args

from numpy.typing import DTypeLike

from askew._arguments import SHAPE, Ints, integer, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._dtypes import BOOL, FLOAT64, to_dtype
from askew._error import Error, unexpected
from askew._gradients import Only, gradient_slots, values_of
from askew._keywords import (
    BORDERS,
    DIRECTIONS,
    INTERPOLATIONS,
    LAYOUTS,
    PACKINGS,
    Border,
    Direction,
    Interpolation,
    Layout,
    Packing,
    PerChannel,
    choice,
    per_channel,
    real,
)
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options, remembered
from askew._results import Outs, row_count, split_out

_LAYOUTS = {name: LAYOUTS[name] for name in get_args(Layout)}


class _Options(Options):
    _fields_ = (
        ("size", c_int64 * 2),
        ("direction", c_int32),
        ("interpolation", c_int32),
        ("border", c_int32),
        ("layout", c_int32),
        ("packed", c_int32),
        ("output_layout", c_int32),
        ("output_dtype", c_int32),
        ("zero_point", c_int32),
        ("scale", c_double),
        ("border_value_count", c_int64),
        ("border_value", POINTER(c_double)),
    )

    def __init__(
        self,
        size: Ints,
        direction: Direction,
        layout: Layout,
        interpolation: Interpolation = "linear",
        border: Border = "constant",
        border_value: PerChannel = 0.0,
        packed: Packing | None = None,
        output_layout: Layout | None = None,
        output_dtype: DTypeLike | None = None,
        scale: float = 1.0,
        zero_point: int = 0,
    ) -> None:
        values = per_channel(border_value, "border_value")
        super().__init__(
            size=per_axis(size, "size"),
            direction=choice(direction, "direction", DIRECTIONS),
            interpolation=choice(interpolation, "interpolation", INTERPOLATIONS),
            border=choice(border, "border", BORDERS),
            layout=choice(layout, "layout", _LAYOUTS),
            scale=real(scale, "scale"),
            zero_point=integer(zero_point, "zero_point", 32),
            border_value_count=len(values),
            border_value=values,  # ctypes keeps the array alive with the struct.
        )
        if packed is not None:
            self.packed = choice(packed, "packed", PACKINGS)
        if output_layout is not None:
            self.output_layout = choice(output_layout, "output_layout", _LAYOUTS)
        if output_dtype is not None:
            self.output_dtype = to_dtype(output_dtype, "output_dtype")


_options = remembered(_Options)
_OPTIONS = POINTER(_Options)
_shape = Function("askew_warp_perspective_output_shape", SHAPE, SHAPE, _OPTIONS, SHAPE)
_forward = Function("askew_warp_perspective", *[HANDLE] * 4, _OPTIONS, HANDLE)
_backward = Function("askew_warp_perspective_backward", *[HANDLE] * 6, _OPTIONS, HANDLE, HANDLE)
_transform = Function("askew_perspective_transform", *[HANDLE] * 5)
_similarity = Function("askew_similarity_transform", *[HANDLE] * 5)


class WarpGradients(NamedTuple):
    """The result of `warp_perspective_backward`. A gradient that was not asked for is None."""

    input: Any
    matrices: Any


def warp_perspective(
    input: Input,
    matrices: Input,
    size: Ints,
    *,
    direction: Direction,
    layout: Layout = "NHWC",
    matrix_index: Input | None = None,
    interpolation: Interpolation = "linear",
    border: Border = "constant",
    border_value: PerChannel = 0,
    packed: Packing | None = None,
    output_layout: Layout | None = None,
    output_dtype: DTypeLike | None = None,
    scale: float = 1.0,
    zero_point: int = 0,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Warps a batch of images, each by a 3x3 matrix that acts on the column (x, y, 1).

    Pixel centres are at integers. Shrinking does not filter. An integer result is rounded once, to
    nearest with ties to even, and saturated. A pixel whose point is not finite, as on the horizon,
    gets `border_value` under every border but "transparent".

    The packed and fused forms (the last five keywords before `out`, and the blocked layouts) are
    linear only, and have no transparent border.

    Args:
        input: N images: any floating-point type, uint8 or int8. For one, pass `image[None]`.
        matrices: `[M, 3, 3]`, float32 or float64.
        size: The output's (height, width), or an int for a square.
        direction: "input_to_output" as in OpenCV and kornia, or "output_to_input" as in MegEngine.
        layout: "NHWC", "NCHW", int8 "NCHW4" or packed "NCHW64".
        matrix_index: `[M]`, int32 or int64: the image that each matrix reads. Without it, matrix
            m reads image m.
        interpolation: "nearest", "linear" or "cubic".
        border: What a tap outside the image reads: "constant", "replicate", "reflect",
            "reflect101", "wrap", or "transparent" for what that pixel of `out` held.
        border_value: In the input's units: one number for all channels, or one for each.
        packed: "uint4" or "int4" if each byte holds two channels, the even one in its low bits.
        output_layout: With `output_dtype`, converts a uint8 input in the same pass.
        output_dtype: "float32" with "NCHW" gives `(blend - zero_point) * scale`. "int8" with
            "NCHW4" gives `blend - zero_point`, rounded and saturated.
        scale: Positive. Only with a conversion.
        zero_point: From 0 to 255. Only with a conversion.
        out: Receives the result. It shares no element with an input.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        M images of `size`: `out`, or else a new array, or for bfloat16 or a GPU a `Tensor`.
    """
    form = packed, output_layout, output_dtype, scale, zero_point
    options = _options(size, direction, layout, interpolation, border, border_value, *form)
    if out is None and border == "transparent":
        raise unexpected("out", "the images to draw over, as the border is transparent", out)

    call = Call(context, device_of(input))
    images, maps = call.input(input, "input"), call.input(matrices, "matrices")
    shape = output_shape(_shape, images.shape, maps.shape, options) if out is None else ()
    output = call.typed_result(out, "out", shape, options.output_dtype or images.dtype, images)
    index = call.optional(matrix_index, "matrix_index")
    call.run(_forward, images, maps, index, options, output)
    return output.value


def warp_perspective_output_shape(
    input_shape: Sequence[SupportsIndex],
    matrices_shape: Sequence[SupportsIndex],
    size: Ints,
    *,
    layout: Layout = "NHWC",
    packed: Packing | None = None,
    output_layout: Layout | None = None,
    output_dtype: DTypeLike | None = None,
) -> tuple[int, ...]:
    """The shape of `warp_perspective`'s result."""
    options = _Options(
        size,
        "output_to_input",
        layout,
        packed=packed,
        output_layout=output_layout,
        output_dtype=output_dtype,
    )
    shapes = to_shape(input_shape, "input_shape"), to_shape(matrices_shape, "matrices_shape")
    return output_shape(_shape, *shapes, options)


def warp_perspective_backward(
    grad_output: Input,
    input: Input,
    matrices: Input,
    *,
    direction: Direction,
    layout: Layout = "NHWC",
    matrix_index: Input | None = None,
    interpolation: Interpolation = "linear",
    border: Border = "constant",
    border_value: PerChannel = 0,
    background: Input | None = None,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> WarpGradients:
    """The gradients of `warp_perspective`, for floating-point images.

    Matrices that share an image add up in its gradient, and an image that none reads gets zeros.

    `grad_output` is like the forward call's result, and so gives the size. `background` is what
    `out` held before that call, which the transparent border needs. `only` names one gradient, to
    save the work of the other. `out` is a pair to overwrite, with None for a gradient to allocate.
    The other arguments are those of the forward call.

    Returns:
        (grad_input, grad_matrices), like `input` and `matrices`.
    """
    options = _options(0, direction, layout, interpolation, border, border_value)
    call = Call(context, device_of(grad_output))
    upstream = call.input(grad_output, "grad_output")
    images, maps = call.input(input, "input"), call.input(matrices, "matrices")
    gradients = gradient_slots(call, {"input": images, "matrices": maps}, only, out)
    call.run(
        _backward,
        upstream,
        images,
        maps,
        call.optional(matrix_index, "matrix_index"),
        call.optional(background, "background"),
        options,
        *gradients,
    )
    return WarpGradients(*values_of(gradients))


def perspective_transform(
    from_quads: Input, to_quads: Input, *, out: Outs = None, context: Context | None = None
) -> tuple[Any, Any]:
    """The matrices that take each corner of one quad to the same corner of another.

    A row is valid if its coordinates are within 2^24 and neither quad has three corners in line.
    Any other gets a matrix of zeros, and does not fail the call.

    Args:
        from_quads: `[M, 4, 2]`: x and y of each corner, float32 or float64.
        to_quads: Likewise.
        out: Receives the matrices. Or a pair, for both results.
        context: Runs the call, in place of the default context of `from_quads`' device.

    Returns:
        (matrices, valid): float64 `[M, 3, 3]` and bool `[M]`.
    """
    outs = split_out(out, 2)
    call = Call(context, device_of(from_quads))
    sources, targets = call.input(from_quads, "from_quads"), call.input(to_quads, "to_quads")
    count = row_count(sources, "from_quads", (4, 2))
    matrices = call.typed_result(outs[0], "matrices", (count, 3, 3), FLOAT64, sources)
    valid = call.typed_result(outs[1], "valid", (count,), BOOL, sources)
    call.run(_transform, sources, targets, matrices, valid)
    return matrices.value, valid.value


def similarity_transform(
    from_points: Input, to_points: Input, *, out: Outs = None, context: Context | None = None
) -> tuple[Any, Any]:
    """The turn, even scale and shift that take one set of points nearest to another.

    It is the fit of least squares, and never a mirror. A row whose points coincide or are not
    finite gets a matrix of zeros, and does not fail the call.

    Args:
        from_points: `[M, P, 2]`: x and y, with pixel centres at integers. float32 or float64.
        to_points: Likewise, or `[P, 2]`: one template for all rows.
        out: Receives the matrices. Or a pair, for both results.
        context: Runs the call, in place of the default context of `from_points`' device.

    Returns:
        (matrices, valid): float64 `[M, 3, 3]` and bool `[M]`.
    """
    outs = split_out(out, 2)
    call = Call(context, device_of(from_points))
    sources, targets = call.input(from_points, "from_points"), call.input(to_points, "to_points")
    shape = sources.shape.to_tuple()
    if shape[2:] != (2,):
        raise Error(f"from_points: expected shape [M, P, 2], got {list(shape)}")
    matrices = call.typed_result(outs[0], "matrices", (shape[0], 3, 3), FLOAT64, sources)
    valid = call.typed_result(outs[1], "valid", shape[:1], BOOL, sources)
    call.run(_similarity, sources, targets, matrices, valid)
    return matrices.value, valid.value
