"""Pooling and nearest upsampling, of images and of volumes."""

from collections.abc import Sequence
from ctypes import POINTER, c_double, c_int32, c_int64
from typing import Literal, SupportsIndex, TypeAlias, get_args

from askew._arguments import SHAPE, Ints, Shape, flag, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._error import unexpected
from askew._keywords import LAYOUTS, choice, real
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options, remembered
from askew._window import MAX_AXES, Padding, Sizes, read_padding

Kind: TypeAlias = Literal["max", "avg", "pnorm"]
Layout: TypeAlias = Literal["NCHW", "NHWC", "NCDHW", "NDHWC"]

_KINDS = {"max": 1, "avg": 2, "pnorm": 3}
_LAYOUTS = {name: LAYOUTS[name] for name in get_args(Layout)}


def _axes(shape: Shape) -> int:
    """The library refuses a rank that is neither 4 nor 5."""
    return 3 if shape.rank == 5 else 2


def _layout(layout: Layout | None) -> int:
    return 0 if layout is None else choice(layout, "layout", _LAYOUTS)


class _PoolOptions(Options):
    _fields_ = (
        ("kernel", c_int64 * MAX_AXES),
        ("stride", c_int64 * MAX_AXES),
        ("padding", c_int64 * (2 * MAX_AXES)),
        ("dilation", c_int64 * MAX_AXES),
        ("padding_mode", c_int32),
        ("kind", c_int32),
        ("layout", c_int32),
        ("include_padding", c_int32),
        ("p", c_double),
    )

    def __init__(
        self,
        axes: int,
        kind: Kind,
        kernel: Ints,
        stride: Ints | None,
        padding: Padding,
        dilation: Ints,
        layout: Layout | None,
        include_padding: bool = False,
        p: float = 2,
    ) -> None:
        steps = () if stride is None else per_axis(stride, "stride", axes)
        if 0 in steps:  # To the library, that would mean the kernel.
            raise unexpected("stride", "at least 1", stride)
        sides, mode = read_padding(padding, axes)
        super().__init__(
            kind=choice(kind, "kind", _KINDS),
            kernel=per_axis(kernel, "kernel", axes),
            stride=steps,
            padding=sides,
            dilation=per_axis(dilation, "dilation", axes) + (1,) * (MAX_AXES - axes),
            padding_mode=mode,
            layout=_layout(layout),
            include_padding=flag(include_padding, "include_padding"),
            p=real(p, "p"),
        )


class _UpsampleOptions(Options):
    _fields_ = (("factors", c_int64 * MAX_AXES), ("layout", c_int64))

    def __init__(self, axes: int, factors: Ints, layout: Layout | None) -> None:
        super().__init__(factors=per_axis(factors, "factors", axes), layout=_layout(layout))


_pool_options, _upsample_options = remembered(_PoolOptions), remembered(_UpsampleOptions)
_POOL, _UPSAMPLE = POINTER(_PoolOptions), POINTER(_UpsampleOptions)
_pool_shape = Function("askew_pool_output_shape", SHAPE, _POOL, SHAPE)
_pool = Function("askew_pool", HANDLE, HANDLE, _POOL, HANDLE)
_pool_backward = Function("askew_pool_backward", *[HANDLE] * 3, _POOL, HANDLE)
_upsample_shape = Function("askew_upsample_output_shape", SHAPE, _UPSAMPLE, SHAPE)
_upsample_input_shape = Function("askew_upsample_input_shape", SHAPE, _UPSAMPLE, SHAPE)
_upsample = Function("askew_upsample", HANDLE, HANDLE, _UPSAMPLE, HANDLE)
_upsample_backward = Function("askew_upsample_backward", HANDLE, HANDLE, _UPSAMPLE, HANDLE)


def pool(
    input: Input,
    kind: Kind,
    kernel: Ints,
    *,
    stride: Ints | None = None,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout | None = None,
    include_padding: bool = False,
    p: float = 2,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The maximum, average or p-norm of each window, for each channel.

    Only the taps inside the input take part, and a window with none gives 0. A maximum is NaN if
    any of its taps is.

    Args:
        input: Images (rank 4) or volumes (rank 5) of float32, float64, float16 or bfloat16.
        kind: "max", "avg" or "pnorm".
        kernel: An int, or one for each axis. So are `stride` and `dilation`.
        stride: The step between outputs. By default it is the kernel.
        padding: As for `conv_size`: numbers, "valid", "same" or "causal".
        dilation: The step between taps.
        layout: "NCHW", "NHWC", "NCDHW" or "NDHWC". By default channels come first.
        include_padding: Divides an average by all the kernel's taps, also those in the padding.
        p: The p-norm's power. It is finite and at least 1.
        out: Receives the result. It shares no element with the input.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        A tensor in the input's layout, with the size that `pool_size` gives.
    """
    call = Call(context, device_of(input))
    source = call.input(input, "input")
    options = _pool_options(
        _axes(source.shape), kind, kernel, stride, padding, dilation, layout, include_padding, p
    )
    output = call.result(out, source, _pool_shape, source.shape, options)
    call.run(_pool, source, options, output)
    return output.value


def pool_backward(
    grad_output: Input,
    input: Input,
    kind: Kind,
    kernel: Ints,
    *,
    stride: Ints | None = None,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout | None = None,
    include_padding: bool = False,
    p: float = 2,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The gradient of `pool`'s input, given that of its output and then its arguments.

    Of equal maxima, the first by depth, height and width gets the gradient. So does the first NaN.
    """
    call = Call(context, device_of(input))
    source = call.input(input, "input")
    options = _pool_options(
        _axes(source.shape), kind, kernel, stride, padding, dilation, layout, include_padding, p
    )
    gradient = call.input(grad_output, "grad_output")
    result = call.typed_result(out, "out", source.shape.to_tuple(), source.dtype, source)
    call.run(_pool_backward, gradient, source, options, result)
    return result.value


def pool_output_shape(
    input_shape: Sequence[SupportsIndex],
    kernel: Ints,
    *,
    stride: Ints | None = None,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout | None = None,
) -> Sizes:
    """The shape of `pool`'s result."""
    shape = to_shape(input_shape, "input_shape")
    options = _pool_options(_axes(shape), "max", kernel, stride, padding, dilation, layout)
    return output_shape(_pool_shape, shape, options)


def upsample(
    input: Input,
    factors: Ints,
    *,
    layout: Layout | None = None,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Repeats each element along each axis: `output[u] = input[u // factor]`.

    `factors` is an int, or one for each axis. The other arguments are as for `pool`.
    """
    call = Call(context, device_of(input))
    source = call.input(input, "input")
    options = _upsample_options(_axes(source.shape), factors, layout)
    output = call.result(out, source, _upsample_shape, source.shape, options)
    call.run(_upsample, source, options, output)
    return output.value


def upsample_backward(
    grad_output: Input,
    factors: Ints,
    *,
    layout: Layout | None = None,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The gradient of `upsample`'s input: the sum of each block. The factors divide the sizes."""
    call = Call(context, device_of(grad_output))
    gradient = call.input(grad_output, "grad_output")
    options = _upsample_options(_axes(gradient.shape), factors, layout)
    result = call.result(out, gradient, _upsample_input_shape, gradient.shape, options)
    call.run(_upsample_backward, gradient, options, result)
    return result.value


def upsample_output_shape(
    input_shape: Sequence[SupportsIndex], factors: Ints, *, layout: Layout | None = None
) -> Sizes:
    """The shape of `upsample`'s result."""
    shape = to_shape(input_shape, "input_shape")
    return output_shape(_upsample_shape, shape, _UpsampleOptions(_axes(shape), factors, layout))
