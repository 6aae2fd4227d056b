"""Depthwise convolution, alone or followed by a pointwise one."""

from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex

from askew._arguments import Ints
from askew._context import Context
from askew._conv_calls import Conv2dGradients, ConvLayer, ConvOperator, ConvOptions, Layout
from askew._gradients import Only
from askew._operand import Input, Out
from askew._results import Outs
from askew._window import Padding, WeightLayout

_DEPTHWISE = ConvOperator("depthwise_conv2d", "weight")
_SEPARABLE = ConvOperator("separable_conv2d", "depthwise", "pointwise")


class SeparableConv2dGradients(NamedTuple):
    """The result of `separable_conv2d_backward`. A gradient that was not computed is None."""

    input: Any
    depthwise: Any
    pointwise: Any
    bias: Any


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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32)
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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32)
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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout)
    return _DEPTHWISE.output_shape(input_shape, [weight_shape], options)


class DepthwiseConv2d(ConvLayer):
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
        options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32)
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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32)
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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32)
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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout)
    return _SEPARABLE.output_shape(input_shape, [depthwise_shape, pointwise_shape], options)


class SeparableConv2d(ConvLayer):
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
        options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32)
        super().__init__(_SEPARABLE, [depthwise, pointwise], bias, options, context)
