"""The geometry of a sliding window, and the sizes and shapes that follow from it."""

from collections.abc import Sequence
from ctypes import POINTER, Structure, c_int32, c_int64
from typing import Literal, SupportsIndex, TypeAlias

from askew._arguments import (
    SHAPE,
    Ints,
    Shape,
    _is_sequence,
    flag,
    integer,
    per_axis,
    per_side,
    to_shape,
)
from askew._call import output_shape
from askew._error import unexpected
from askew._keywords import choice
from askew._library import Function
from askew._options import Options

Padding: TypeAlias = Ints | Literal["valid", "same", "causal"]
"""An int, one for each axis, all the begins then all the ends, or the name of a mode."""

WeightLayout: TypeAlias = Literal["OIHW", "HWIO", "OHWI"]
Sizes: TypeAlias = tuple[int, ...]

PADDINGS = {"valid": 1, "same": 2, "causal": 3}
WEIGHT_LAYOUTS = {"OIHW": 1, "HWIO": 2, "OHWI": 3}
MAX_AXES = 3


def read_padding(padding: Padding, axes: int = 2) -> tuple[Sizes, int]:
    """The begins then the ends, and the `askew_padding` that goes with them."""
    if isinstance(padding, str):
        return (0,) * 2 * axes, choice(padding, "padding", PADDINGS)
    return per_side(padding, "padding", axes), 0


def read_size(size: Sequence[SupportsIndex], name: str) -> Shape:
    """A size whose length gives the number of axes."""
    if not _is_sequence(size) or not 1 <= len(size) <= MAX_AXES:
        raise unexpected(name, f"1 to {MAX_AXES} ints", size)
    return to_shape(size, name)


class WindowOptions(Options):
    """`askew_window_options`."""

    _fields_ = (
        ("kernel", c_int64 * MAX_AXES),
        ("stride", c_int64 * MAX_AXES),
        ("padding", c_int64 * (2 * MAX_AXES)),
        ("dilation", c_int64 * MAX_AXES),
        ("padding_mode", c_int64),
    )

    def __init__(
        self, axes: int, kernel: Ints, stride: Ints, padding: Padding, dilation: Ints
    ) -> None:
        sides, mode = read_padding(padding, axes)
        unused = (1,) * (MAX_AXES - axes)
        super().__init__(
            kernel=per_axis(kernel, "kernel", axes),
            stride=per_axis(stride, "stride", axes) + unused,
            padding=sides,
            dilation=per_axis(dilation, "dilation", axes) + unused,
            padding_mode=mode,
        )


class _WindowSize(Structure):
    _fields_ = (
        ("output", c_int64 * MAX_AXES),
        ("padding", c_int64 * (2 * MAX_AXES)),
        ("output_padding", c_int64 * MAX_AXES),
    )

    def to_tuples(self, axes: int) -> tuple[Sizes, Sizes, Sizes]:
        return (
            tuple(self.output[:axes]),
            tuple(self.padding[: 2 * axes]),
            tuple(self.output_padding[:axes]),
        )


WINDOW_OPTIONS = POINTER(WindowOptions)
_SIZE = POINTER(_WindowSize)
_conv_size = Function("askew_conv_size", SHAPE, WINDOW_OPTIONS, _SIZE)
_transpose_size = Function(
    "askew_conv_transpose_size", SHAPE, WINDOW_OPTIONS, POINTER(c_int64), _SIZE
)
_weight_shape = Function("askew_weight_shape", c_int64, c_int64, SHAPE, c_int64, c_int32, SHAPE)
_tensor_shape = Function("askew_window_tensor_shape", c_int64, c_int64, SHAPE, c_int32, SHAPE)


def conv_size(
    size: Sequence[SupportsIndex],
    kernel: Ints,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
) -> tuple[Sizes, Sizes]:
    """The output's size and the padding of a convolution, or of columns.

    Args:
        size: The input's, without batch and channels. Its length, 1 to 3, is the number of axes.
        kernel: An int, or one for each axis. So are `stride` and `dilation`.
        stride: The step between outputs.
        padding: An int, one for each axis, or all the begins then all the ends. Or "valid": none.
            Or "same": the least that gives `ceil(size / stride)` outputs, with an odd one at the
            end. Or "causal": `(kernel - 1) * dilation` at the beginning.
        dilation: The step between taps.

    Returns:
        The output's size, and the padding as all the begins then all the ends.
    """
    given, result = read_size(size, "size"), _WindowSize()
    _conv_size(given, WindowOptions(given.rank, kernel, stride, padding, dilation), result)
    return result.to_tuples(given.rank)[:2]


def pool_size(
    size: Sequence[SupportsIndex],
    kernel: Ints,
    *,
    stride: Ints | None = None,
    padding: Padding = 0,
    dilation: Ints = 1,
) -> tuple[Sizes, Sizes]:
    """As `conv_size`, for pooling, whose stride is the kernel by default."""
    step = kernel if stride is None else stride
    return conv_size(size, kernel, stride=step, padding=padding, dilation=dilation)


def conv_transpose_size(
    size: Sequence[SupportsIndex],
    kernel: Ints,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    output_padding: Ints = 0,
) -> tuple[Sizes, Sizes, Sizes]:
    """As `conv_size`, for a transposed convolution.

    "same" and "causal" give `size * stride` outputs. They choose the output padding, so the one
    given must be 0. Otherwise it is below the greater of stride and dilation.

    Returns:
        The output's size, the padding and the output padding.
    """
    given, result = read_size(size, "size"), _WindowSize()
    options = WindowOptions(given.rank, kernel, stride, padding, dilation)
    spare = (c_int64 * MAX_AXES)(*per_axis(output_padding, "output_padding", given.rank))
    _transpose_size(given, options, spare, result)
    return result.to_tuples(given.rank)


def weight_shape(
    outputs: int,
    inputs: int,
    kernel: Sequence[SupportsIndex],
    *,
    groups: int = 1,
    weight_layout: WeightLayout = "OIHW",
) -> Sizes:
    """The shape of a convolution's weight, and of its gradient.

    O is `outputs` and I is `inputs / groups`. HW stands for the 1 to 3 axes of `kernel`.
    """
    return output_shape(
        _weight_shape,
        integer(outputs, "outputs"),
        integer(inputs, "inputs"),
        read_size(kernel, "kernel"),
        integer(groups, "groups"),
        choice(weight_layout, "weight_layout", WEIGHT_LAYOUTS),
    )


def tensor_shape(
    batch: int, channels: int, size: Sequence[SupportsIndex], *, channels_last: bool = False
) -> Sizes:
    """The shape of an input or output, and of its gradient. `size` has 1 to 3 axes."""
    return output_shape(
        _tensor_shape,
        integer(batch, "batch"),
        integer(channels, "channels"),
        read_size(size, "size"),
        flag(channels_last, "channels_last"),
    )
