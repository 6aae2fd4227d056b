"""Transposed convolution."""

from collections.abc import Sequence
from typing import SupportsIndex

from askew._arguments import Ints
from askew._context import Context
from askew._conv_calls import Conv2dGradients, ConvLayer, ConvOperator, ConvOptions, Layout
from askew._gradients import Only
from askew._operand import Input, Out
from askew._results import Outs
from askew._window import Padding, WeightLayout

_TRANSPOSED = ConvOperator("conv_transpose2d", "weight")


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
    options = ConvOptions(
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
    options = ConvOptions(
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
    options = ConvOptions(
        stride,
        padding,
        dilation,
        layout,
        weight_layout,
        groups=groups,
        output_padding=output_padding,
    )
    return _TRANSPOSED.output_shape(input_shape, [weight_shape], options)


class ConvTranspose2d(ConvLayer):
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
        options = ConvOptions(
            stride, padding, dilation, layout, weight_layout, allow_tf32, groups, output_padding
        )
        super().__init__(_TRANSPOSED, [weight], bias, options, context)
