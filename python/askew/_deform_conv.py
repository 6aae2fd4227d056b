"""Deformable convolution."""

from collections.abc import Sequence
from ctypes import POINTER, c_double, c_int64
from typing import Any, NamedTuple, SupportsIndex

from askew._arguments import SHAPE, Ints, flag, integer, per_axis, per_side, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._error import Error
from askew._gradients import Only, gradient_slots, values_of
from askew._keywords import real
from askew._library import HANDLE, Function, Handle, Infallible
from askew._operand import Input, Out
from askew._options import Options
from askew._results import Outs, split_out


class DeformConv2dGradients(NamedTuple):
    """The result of `deform_conv2d_backward`. A gradient that was not computed is None."""

    input: Any
    offset: Any
    weight: Any
    bias: Any
    mask: Any


class _Options(Options):
    _fields_ = (
        ("stride", c_int64 * 2),
        ("padding", c_int64 * 4),
        ("dilation", c_int64 * 2),
        ("allow_tf32", c_int64),
        ("scale", c_double),
        ("accumulate", c_int64),
    )

    def __init__(
        self,
        stride: Ints,
        padding: Ints,
        dilation: Ints,
        allow_tf32: bool = False,
        scale: float = 1.0,
        accumulate: bool = False,
    ) -> None:
        super().__init__(
            stride=per_axis(stride, "stride"),
            padding=per_side(padding, "padding"),
            dilation=per_axis(dilation, "dilation"),
            allow_tf32=flag(allow_tf32, "allow_tf32"),
            scale=real(scale, "scale"),
            accumulate=flag(accumulate, "accumulate"),
        )


_OPTIONS = POINTER(_Options)
_shape = Function("askew_deform_conv2d_output_shape", SHAPE, SHAPE, _OPTIONS, SHAPE)
_forward = Function("askew_deform_conv2d", *[HANDLE] * 6, _OPTIONS, HANDLE)
_backward = Function("askew_deform_conv2d_backward", *[HANDLE] * 6, _OPTIONS, *[HANDLE] * 5)
_layer_create = Function(
    "askew_deform_conv2d_layer_create", *[HANDLE] * 3, c_int64, c_int64, _OPTIONS, POINTER(HANDLE)
)
_layer_free = Infallible("askew_deform_conv2d_layer_free", HANDLE, returns=None)
_layer_shape = Function("askew_deform_conv2d_layer_output_shape", HANDLE, SHAPE, SHAPE)
_layer_forward = Function("askew_deform_conv2d_layer_forward", *[HANDLE] * 6)


def deform_conv2d(
    input: Input,
    offset: Input,
    weight: Input,
    bias: Input | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    mask: Input | None = None,
    *,
    allow_tf32: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """A 2-D convolution whose taps each move by an offset, and may be scaled by a mask.

    Samples are bilinear, with zeros outside the image. One that lies a whole pixel or more
    outside, or whose offset is not finite, adds nothing. The numbers of groups, G, and of offset
    groups, D, follow from the shapes. T is kH*kW.

    All tensors are on one device and have one type: float32, float64, float16 or bfloat16. The
    16-bit types are summed in float32.

    Args:
        input: `[N, C, H, W]`. For channels-last memory, pass a transposed view.
        offset: `[N, 2*D*T, oH, oW]`. For tap `t` of offset group `d`, let `q = d*T + t`. Channel
            `2q` moves it down and `2q + 1` to the right, in input pixels.
        weight: `[O, C/G, kH, kW]`. It is packed on each call; `DeformConv2d` does that only once.
        bias: `[O]`.
        stride: An int, or (height, width).
        padding: An int, (height, width) or (top, left, bottom, right).
        dilation: An int, or (height, width).
        mask: `[N, D*T, oH, oW]`. Channel `q` scales its tap, with no sigmoid.
        allow_tf32: Lets a GPU round float32 samples and weights to TF32, which has 10 bits of
            fraction, and multiply them on tensor cores. Other types and the CPU ignore it.
        out: Receives the result. It shares no element with an input.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        `[N, O, oH, oW]`: `out`, or else a new array, or on a GPU a new `Tensor`.
    """
    options = _Options(stride, padding, dilation, allow_tf32)
    call = Call(context, device_of(input))
    image, kernel = call.input(input, "input"), call.input(weight, "weight")
    output = call.result(out, image, _shape, image.shape, kernel.shape, options)
    call.run(
        _forward,
        image,
        call.input(offset, "offset"),
        kernel,
        call.optional(bias, "bias"),
        call.optional(mask, "mask"),
        options,
        output,
    )
    return output.value


def deform_conv2d_backward(
    grad_output: Input,
    input: Input,
    offset: Input,
    weight: Input,
    bias: Input | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
    mask: Input | None = None,
    *,
    allow_tf32: bool = False,
    only: Only = None,
    scale: float = 1.0,
    accumulate: bool = False,
    out: Outs = None,
    context: Context | None = None,
) -> DeformConv2dGradients:
    """The gradients of `deform_conv2d`, each like its argument, or None where that is None.

    A sample that adds nothing has offset and mask gradients of 0. At a whole coordinate, the slope
    is that towards the next pixel.

    `grad_output` is like the forward call's result. `only` names the gradient to compute, or
    several, and saves the work of the others. `out` has an entry for each of the five: a tensor to
    write, or None to allocate one. `scale` multiplies the weight's and the bias's gradients, and
    `accumulate` adds those two to what their entries of `out` hold. The other arguments are those
    of the forward call.
    """
    options = _Options(stride, padding, dilation, allow_tf32, scale, accumulate)
    call = Call(context, device_of(grad_output))
    upstream = call.input(grad_output, "grad_output")
    tensors = {
        "input": call.input(input, "input"),
        "offset": call.input(offset, "offset"),
        "weight": call.input(weight, "weight"),
        "bias": call.optional(bias, "bias"),
        "mask": call.optional(mask, "mask"),
    }
    slots = gradient_slots(call, tensors, only, out)
    for index, name in ((2, "weight"), (3, "bias")) if accumulate else ():
        if slots[index] is not None and split_out(out, 5)[index] is None:
            raise Error(f"out[{index}]: expected a tensor to accumulate the {name}'s in, got None")
    read = [tensor for name, tensor in tensors.items() if name != "bias"]
    call.run(_backward, upstream, *read, options, *slots)
    return DeformConv2dGradients(*values_of(slots))


def deform_conv2d_output_shape(
    input_shape: Sequence[SupportsIndex],
    weight_shape: Sequence[SupportsIndex],
    stride: Ints = 1,
    padding: Ints = 0,
    dilation: Ints = 1,
) -> tuple[int, ...]:
    """The shape of `deform_conv2d`'s result, `(N, O, oH, oW)`."""
    shapes = to_shape(input_shape, "input_shape"), to_shape(weight_shape, "weight_shape")
    return output_shape(_shape, *shapes, _Options(stride, padding, dilation))


class DeformConv2d:
    """`deform_conv2d` with its own packed copy of the weight and bias, and the same results.

    A layer never changes, so any number of threads may call it at once. `groups` is G and
    `offset_groups` is D. `context` packs the weights, and runs the calls that are given no other.
    The layer lives on the device of its weight.
    """

    def __init__(
        self,
        weight: Input,
        bias: Input | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
        offset_groups: int = 1,
        *,
        allow_tf32: bool = False,
        context: Context | None = None,
    ) -> None:
        call = Call(context, device_of(weight))
        self._context, self._device = context, call.context._device
        self._handle = Handle(
            _layer_create,
            call.context._handle,
            call.input(weight, "weight"),
            call.optional(bias, "bias"),
            integer(groups, "groups"),
            integer(offset_groups, "offset_groups"),
            _Options(stride, padding, dilation, allow_tf32),
            free=_layer_free,
        )

    def __call__(
        self,
        input: Input,
        offset: Input,
        mask: Input | None = None,
        out: Out | None = None,
        *,
        context: Context | None = None,
    ) -> Out:
        """Convolves. The arguments are those of `deform_conv2d`."""
        call = Call(self._context if context is None else context, self._device)
        image = call.input(input, "input")
        output = call.result(out, image, _layer_shape, self._handle, image.shape)
        call.run(
            _layer_forward,
            self._handle,
            image,
            call.input(offset, "offset"),
            call.optional(mask, "mask"),
            output,
        )
        return output.value

    def output_shape(self, input_shape: Sequence[SupportsIndex]) -> tuple[int, ...]:
        """The shape of the result for an input of this shape."""
        return output_shape(_layer_shape, self._handle, to_shape(input_shape, "input_shape"))
