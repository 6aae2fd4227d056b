"""Ordinary convolution, with any number of groups."""

from collections.abc import Sequence
from typing import SupportsIndex

from askew._arguments import Ints
from askew._context import Context
from askew._conv_calls import Conv2dGradients, ConvLayer, ConvOperator, ConvOptions, Layout
from askew._gradients import Only
from askew._operand import Input, Out
from askew._results import Outs
from askew._window import Padding, WeightLayout

_GROUPED = ConvOperator("conv2d", "weight")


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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32, groups)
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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32, groups)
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
    options = ConvOptions(stride, padding, dilation, layout, weight_layout, groups=groups)
    return _GROUPED.output_shape(input_shape, [weight_shape], options)


class Conv2d(ConvLayer):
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
        options = ConvOptions(stride, padding, dilation, layout, weight_layout, allow_tf32, groups)
        super().__init__(_GROUPED, [weight], bias, options, context)
