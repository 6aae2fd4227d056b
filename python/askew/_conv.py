"""Ordinary convolutions: grouped, depthwise, separable and transposed."""

from collections.abc import Mapping, Sequence
from ctypes import POINTER, c_int32, c_int64
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias, get_args

from askew._arguments import SHAPE, Ints, flag, integer, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._gradients import Only, gradient_slots, values_of
from askew._keywords import LAYOUTS, choice
from askew._library import HANDLE, Function, Handle, Infallible
from askew._operand import Input, Operand, Out
from askew._options import Options
from askew._results import Outs
from askew._window import WEIGHT_LAYOUTS, Padding, WeightLayout, read_padding

Layout: TypeAlias = Literal["NCHW", "NHWC"]

_LAYOUTS = {name: LAYOUTS[name] for name in get_args(Layout)}


class Conv2dGradients(NamedTuple):
    """The gradients of a convolution with one weight. One that was not computed is None."""

    input: Any
    weight: Any
    bias: Any


class SeparableConv2dGradients(NamedTuple):
    """The result of `separable_conv2d_backward`. A gradient that was not computed is None."""

    input: Any
    depthwise: Any
    pointwise: Any
    bias: Any


class _Options(Options):
    _fields_ = (
        ("stride", c_int64 * 2),
        ("padding", c_int64 * 4),
        ("dilation", c_int64 * 2),
        ("output_padding", c_int64 * 2),
        ("groups", c_int64),
        ("padding_mode", c_int32),
        ("layout", c_int32),
        ("weight_layout", c_int32),
        ("allow_tf32", c_int32),
    )

    def __init__(
        self,
        stride: Ints,
        padding: Padding,
        dilation: Ints,
        layout: Layout,
        weight_layout: WeightLayout,
        allow_tf32: bool = False,
        groups: int = 1,
        output_padding: Ints = 0,
    ) -> None:
        sides, mode = read_padding(padding)
        super().__init__(
            stride=per_axis(stride, "stride"),
            padding=sides,
            dilation=per_axis(dilation, "dilation"),
            output_padding=per_axis(output_padding, "output_padding"),
            groups=integer(groups, "groups"),
            padding_mode=mode,
            layout=choice(layout, "layout", _LAYOUTS),
            weight_layout=choice(weight_layout, "weight_layout", WEIGHT_LAYOUTS),
            allow_tf32=flag(allow_tf32, "allow_tf32"),
        )


_OPTIONS = POINTER(_Options)
_layer_free = Infallible("askew_conv2d_layer_free", HANDLE, returns=None)
_layer_shape = Function("askew_conv2d_layer_output_shape", HANDLE, SHAPE, SHAPE)
_layer_forward = Function("askew_conv2d_layer_forward", *[HANDLE] * 4)


class _Operator:
    """The C functions of one of the four. They differ only in the names of their weights."""

    def __init__(self, name: str, *weights: str) -> None:
        count = len(weights)
        self._names = weights
        self._shape = Function(
            f"askew_{name}_output_shape", *[SHAPE] * (1 + count), _OPTIONS, SHAPE
        )
        self._forward = Function(f"askew_{name}", *[HANDLE] * (3 + count), _OPTIONS, HANDLE)
        self._backward = Function(
            f"askew_{name}_backward", *[HANDLE] * (3 + count), _OPTIONS, *[HANDLE] * (2 + count)
        )
        self._create = Function(
            f"askew_{name}_layer_create", *[HANDLE] * (2 + count), _OPTIONS, POINTER(HANDLE)
        )

    def output_shape(
        self, input: Any, weights: Sequence[Any], options: _Options
    ) -> tuple[int, ...]:
        shapes = [
            None if shape is None and name == "pointwise" else to_shape(shape, f"{name}_shape")
            for name, shape in zip(("input", *self._names), (input, *weights), strict=True)
        ]
        return output_shape(self._shape, *shapes, options)

    def forward(
        self,
        input: Input,
        weights: Sequence[Any],
        bias: Input | None,
        options: _Options,
        out: Out | None,
        context: Context | None,
    ) -> Out:
        call = Call(context, device_of(input))
        image, kernels = call.input(input, "input"), self._lend(call, weights).values()
        shapes = [None if kernel is None else kernel.shape for kernel in kernels]
        output = call.result(out, image, self._shape, image.shape, *shapes, options)
        call.run(self._forward, image, *kernels, call.optional(bias, "bias"), options, output)
        return output.value

    def backward(
        self,
        grad_output: Input,
        input: Input,
        weights: Sequence[Any],
        bias: Input | None,
        options: _Options,
        only: Only,
        out: Outs,
        context: Context | None,
    ) -> list[Any]:
        call = Call(context, device_of(grad_output))
        upstream = call.input(grad_output, "grad_output")
        tensors = {"input": call.input(input, "input"), **self._lend(call, weights)}
        slots = gradient_slots(call, {**tensors, "bias": call.optional(bias, "bias")}, only, out)
        call.run(self._backward, upstream, *tensors.values(), options, *slots)
        return values_of(slots)

    def prepare(
        self, call: Call, weights: Sequence[Any], bias: Input | None, options: _Options
    ) -> Handle:
        tensors = *self._lend(call, weights).values(), call.optional(bias, "bias")
        return Handle(self._create, call.context._handle, *tensors, options, free=_layer_free)

    def _lend(self, call: Call, weights: Sequence[Any]) -> Mapping[str, Operand[Any] | None]:
        return {
            name: call.optional(weight, name) if name == "pointwise" else call.input(weight, name)
            for name, weight in zip(self._names, weights, strict=True)
        }


_GROUPED = _Operator("conv2d", "weight")
_DEPTHWISE = _Operator("depthwise_conv2d", "weight")
_SEPARABLE = _Operator("separable_conv2d", "depthwise", "pointwise")
_TRANSPOSED = _Operator("conv_transpose2d", "weight")


class _Layer:
    """What the four layers share."""

    def __init__(
        self,
        operator: _Operator,
        weights: Sequence[Any],
        bias: Input | None,
        options: _Options,
        context: Context | None,
    ) -> None:
        call = Call(context, device_of(weights[0]))
        self._context, self._device = context, call.context._device
        self._handle = operator.prepare(call, weights, bias, options)

    def __call__(
        self, input: Input, out: Out | None = None, *, context: Context | None = None
    ) -> Out:
        """Convolves `input`, into `out` if that is given."""
        call = Call(self._context if context is None else context, self._device)
        image = call.input(input, "input")
        output = call.result(out, image, _layer_shape, self._handle, image.shape)
        call.run(_layer_forward, self._handle, image, output)
        return output.value

    def output_shape(self, input_shape: Sequence[SupportsIndex]) -> tuple[int, ...]:
        """The shape of the result for an input of this shape."""
        return output_shape(_layer_shape, self._handle, to_shape(input_shape, "input_shape"))


def conv2d(
    input: Input,
    weight: Input,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    groups: int = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """A 2-D convolution. The kernel is not flipped, and padding reads as zero.

    All tensors are on one device and have one type: float32, float64, float16 or bfloat16. The
    16-bit types are summed in float32. Shapes are written for NCHW and OIHW.

    Args:
        input: `[N, C, H, W]`.
        weight: `[O, C/groups, kH, kW]`. It is packed on each call; `Conv2d` does that only once.
        bias: `[O]`.
        stride: An int, or (height, width).
        padding: An int, (height, width), (top, left, bottom, right), or "valid", "same" or
            "causal", which `conv_size` describes.
        dilation: An int, or (height, width).
        groups: Divides C and O. Each group of outputs reads its own group of input channels.
        layout: The order of the axes of the input and the result.
        weight_layout: The order of the weight's.
        allow_tf32: Lets a GPU round float32 factors to TF32, which has 10 bits of fraction, and
            multiply them on tensor cores. Other types and the CPU ignore it.
        out: Receives the result. It shares no element with an input.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        `[N, O, oH, oW]`: `out`, or else a new array, or on a GPU a new `Tensor`.
    """
    options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32, groups)
    return _GROUPED.forward(input, [weight], bias, options, out, context)


def conv2d_backward(
    grad_output: Input,
    input: Input,
    weight: Input,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    groups: int = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> Conv2dGradients:
    """The gradients of `conv2d`, each like its argument, or None where that is None.

    `grad_output` is like the forward call's result. `only` names the gradient to compute, or
    several, and saves the work of the others. `out` has an entry for each gradient: a tensor to
    overwrite, or None to allocate one. The other arguments are those of the forward call.
    """
    options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32, groups)
    return Conv2dGradients(
        *_GROUPED.backward(grad_output, input, [weight], bias, options, only, out, context)
    )


def conv2d_output_shape(
    input_shape: Sequence[SupportsIndex],
    weight_shape: Sequence[SupportsIndex],
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    groups: int = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
) -> tuple[int, ...]:
    """The shape of `conv2d`'s result."""
    options = _Options(stride, padding, dilation, layout, weight_layout, groups=groups)
    return _GROUPED.output_shape(input_shape, [weight_shape], options)


class Conv2d(_Layer):
    """`conv2d` with its own packed copy of the weights, and the same results.

    Call it as `layer(input, out=None)`. A layer never changes, so any number of threads may call
    it at once. `context` packs the weights, and runs the calls that are given no other. The layer
    lives on the device of its weight.
    """

    def __init__(
        self,
        weight: Input,
        bias: Input | None = None,
        *,
        stride: Ints = 1,
        padding: Padding = 0,
        dilation: Ints = 1,
        groups: int = 1,
        layout: Layout = "NCHW",
        weight_layout: WeightLayout = "OIHW",
        allow_tf32: bool = False,
        context: Context | None = None,
    ) -> None:
        options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32, groups)
        super().__init__(_GROUPED, [weight], bias, options, context)


def depthwise_conv2d(
    input: Input,
    weight: Input,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Filters each channel alone: output channel `c*M + m` is channel `c` by `weight[m, c]`.

    `weight` is `[M, C, kH, kW]` and `bias` is `[C*M]`. The other arguments are those of `conv2d`,
    which takes PyTorch's `[C*M, 1, kH, kW]` with `groups=C`, and is as fast.
    """
    options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32)
    return _DEPTHWISE.forward(input, [weight], bias, options, out, context)


def depthwise_conv2d_backward(
    grad_output: Input,
    input: Input,
    weight: Input,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> Conv2dGradients:
    """The gradients of `depthwise_conv2d`. See `conv2d_backward`."""
    options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32)
    return Conv2dGradients(
        *_DEPTHWISE.backward(grad_output, input, [weight], bias, options, only, out, context)
    )


def depthwise_conv2d_output_shape(
    input_shape: Sequence[SupportsIndex],
    weight_shape: Sequence[SupportsIndex],
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
) -> tuple[int, ...]:
    """The shape of `depthwise_conv2d`'s result."""
    options = _Options(stride, padding, dilation, layout, weight_layout)
    return _DEPTHWISE.output_shape(input_shape, [weight_shape], options)


class DepthwiseConv2d(_Layer):
    """`depthwise_conv2d` as a layer. See `Conv2d`."""

    def __init__(
        self,
        weight: Input,
        bias: Input | None = None,
        *,
        stride: Ints = 1,
        padding: Padding = 0,
        dilation: Ints = 1,
        layout: Layout = "NCHW",
        weight_layout: WeightLayout = "OIHW",
        allow_tf32: bool = False,
        context: Context | None = None,
    ) -> None:
        options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32)
        super().__init__(_DEPTHWISE, [weight], bias, options, context)


def separable_conv2d(
    input: Input,
    depthwise: Input,
    pointwise: Input | None = None,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """`depthwise_conv2d` with no bias, then a 1x1 `conv2d` with `bias`.

    `depthwise` is `[M, C, kH, kW]` and `pointwise` is `[O, C*M, 1, 1]`, both in `weight_layout`.
    Stride, padding and dilation belong to the first step. Without `pointwise`, this is
    `depthwise_conv2d`.
    """
    options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32)
    return _SEPARABLE.forward(input, [depthwise, pointwise], bias, options, out, context)


def separable_conv2d_backward(
    grad_output: Input,
    input: Input,
    depthwise: Input,
    pointwise: Input | None = None,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> SeparableConv2dGradients:
    """The gradients of `separable_conv2d`. See `conv2d_backward`."""
    options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32)
    return SeparableConv2dGradients(
        *_SEPARABLE.backward(
            grad_output, input, [depthwise, pointwise], bias, options, only, out, context
        )
    )


def separable_conv2d_output_shape(
    input_shape: Sequence[SupportsIndex],
    depthwise_shape: Sequence[SupportsIndex],
    pointwise_shape: Sequence[SupportsIndex] | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
) -> tuple[int, ...]:
    """The shape of `separable_conv2d`'s result."""
    options = _Options(stride, padding, dilation, layout, weight_layout)
    return _SEPARABLE.output_shape(input_shape, [depthwise_shape, pointwise_shape], options)


class SeparableConv2d(_Layer):
    """`separable_conv2d` as a layer. See `Conv2d`."""

    def __init__(
        self,
        depthwise: Input,
        pointwise: Input | None = None,
        bias: Input | None = None,
        *,
        stride: Ints = 1,
        padding: Padding = 0,
        dilation: Ints = 1,
        layout: Layout = "NCHW",
        weight_layout: WeightLayout = "OIHW",
        allow_tf32: bool = False,
        context: Context | None = None,
    ) -> None:
        options = _Options(stride, padding, dilation, layout, weight_layout, allow_tf32)
        super().__init__(_SEPARABLE, [depthwise, pointwise], bias, options, context)


def conv_transpose2d(
    input: Input,
    weight: Input,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    output_padding: Ints = 0,
    groups: int = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The transpose of the `conv2d` that has this weight and these options, plus `bias`.

    For an input `[N, C, H, W]`, `weight` is `[C, O/groups, kH, kW]` and `bias` is `[O]`. `padding`
    is cut from the result, and `output_padding`, which is below the greater of stride and
    dilation, is added at its end. `conv_transpose_size` gives the size.
    """
    options = _Options(
        stride, padding, dilation, layout, weight_layout, allow_tf32, groups, output_padding
    )
    return _TRANSPOSED.forward(input, [weight], bias, options, out, context)


def conv_transpose2d_backward(
    grad_output: Input,
    input: Input,
    weight: Input,
    bias: Input | None = None,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    output_padding: Ints = 0,
    groups: int = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
    allow_tf32: bool = False,
    only: Only = None,
    out: Outs = None,
    context: Context | None = None,
) -> Conv2dGradients:
    """The gradients of `conv_transpose2d`. See `conv2d_backward`."""
    options = _Options(
        stride, padding, dilation, layout, weight_layout, allow_tf32, groups, output_padding
    )
    return Conv2dGradients(
        *_TRANSPOSED.backward(grad_output, input, [weight], bias, options, only, out, context)
    )


def conv_transpose2d_output_shape(
    input_shape: Sequence[SupportsIndex],
    weight_shape: Sequence[SupportsIndex],
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    output_padding: Ints = 0,
    groups: int = 1,
    layout: Layout = "NCHW",
    weight_layout: WeightLayout = "OIHW",
) -> tuple[int, ...]:
    """The shape of `conv_transpose2d`'s result."""
    options = _Options(
        stride,
        padding,
        dilation,
        layout,
        weight_layout,
        groups=groups,
        output_padding=output_padding,
    )
    return _TRANSPOSED.output_shape(input_shape, [weight_shape], options)


class ConvTranspose2d(_Layer):
    """`conv_transpose2d` as a layer. See `Conv2d`."""

    def __init__(
        self,
        weight: Input,
        bias: Input | None = None,
        *,
        stride: Ints = 1,
        padding: Padding = 0,
        dilation: Ints = 1,
        output_padding: Ints = 0,
        groups: int = 1,
        layout: Layout = "NCHW",
        weight_layout: WeightLayout = "OIHW",
        allow_tf32: bool = False,
        context: Context | None = None,
    ) -> None:
        options = _Options(
            stride, padding, dilation, layout, weight_layout, allow_tf32, groups, output_padding
        )
        super().__init__(_TRANSPOSED, [weight], bias, options, context)
