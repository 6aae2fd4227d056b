"""Sampling images at the points of a grid."""

from collections.abc import Sequence
from ctypes import POINTER, c_int32, c_int64
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias

from askew._arguments import SHAPE, flag, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._gradients import Only, gradient_slots, values_of
from askew._keywords import choice
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options, remembered
from askew._results import Outs

Mode: TypeAlias = Literal["nearest", "bilinear", "bicubic"]
PaddingMode: TypeAlias = Literal["zeros", "border", "reflection"]

_MODES = {"nearest": 1, "bilinear": 2, "bicubic": 3}
_PADDING_MODES = {"zeros": 1, "border": 2, "reflection": 3}


class _Options(Options):
    _fields_ = (("mode", c_int32), ("padding_mode", c_int32), ("align_corners", c_int64))

    def __init__(self, mode: Mode, padding_mode: PaddingMode, align_corners: bool) -> None:
        super().__init__(
            mode=choice(mode, "mode", _MODES),
            padding_mode=choice(padding_mode, "padding_mode", _PADDING_MODES),
            align_corners=flag(align_corners, "align_corners"),
        )


_options = remembered(_Options)
_OPTIONS = POINTER(_Options)
_shape = Function("askew_grid_sample_output_shape", SHAPE, SHAPE, SHAPE)
_forward = Function("askew_grid_sample", *[HANDLE] * 3, _OPTIONS, HANDLE)
_backward = Function("askew_grid_sample_backward", *[HANDLE] * 4, _OPTIONS, HANDLE, HANDLE)


class GridSampleGradients(NamedTuple):
    """The result of `grid_sample_backward`. A gradient that was not asked for is None."""

    input: Any
    grid: Any


def grid_sample(
    input: Input,
    grid: Input,
    mode: Mode = "bilinear",
    padding_mode: PaddingMode = "zeros",
    align_corners: bool = False,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Samples each image at its grid's points, as PyTorch's `grid_sample` does.

    A point that is not finite gives 0 under every padding.

    Args:
        input: `[N, C, H, W]`, of any floating-point type.
        grid: `[N, oH, oW, 2]`: x and y, from -1 to 1 across the image. It has the input's type, or
            if that has 16 bits, it may be float32.
        mode: "nearest", "bilinear" or "bicubic".
        padding_mode: What a point outside reads: "zeros", "border" or "reflection".
        align_corners: Puts -1 and 1 on the centres of the outermost pixels, not on their edges.
        out: Receives the result. It shares no element with an input.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        `[N, C, oH, oW]`: `out`, or else a new array, or for bfloat16 or a GPU a `Tensor`.
    """
    options = _options(mode, padding_mode, align_corners)
    call = Call(context, device_of(input))
    images, points = call.input(input, "input"), call.input(grid, "grid")
    output = call.result(out, images, _shape, images.shape, points.shape)
    call.run(_forward, images, points, options, output)
    return output.value


def grid_sample_output_shape(
    input_shape: Sequence[SupportsIndex], grid_shape: Sequence[SupportsIndex]
) -> tuple[int, ...]:
    """The shape of `grid_sample`'s result."""
    shapes = to_shape(input_shape, "input_shape"), to_shape(grid_shape, "grid_shape")
    return output_shape(_shape, *shapes)


def grid_sample_backward(
    grad_output: Input,
    input: Input,
    grid: Input,
    mode: Mode = "bilinear",
    padding_mode: PaddingMode = "zeros",
    align_corners: bool = False,
    *,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> GridSampleGradients:
    """The gradients of `grid_sample`.

    `only` names one gradient, to save the work of the other. `out` is a pair to overwrite, with
    None for a gradient to allocate. The other arguments are those of the forward call.

    Returns:
        (grad_input, grad_grid), like `input` and `grid`.
    """
    options = _options(mode, padding_mode, align_corners)
    call = Call(context, device_of(grad_output))
    upstream = call.input(grad_output, "grad_output")
    images, points = call.input(input, "input"), call.input(grid, "grid")
    gradients = gradient_slots(call, {"input": images, "grid": points}, only, out)
    call.run(_backward, upstream, images, points, options, *gradients)
    return GridSampleGradients(*values_of(gradients))
