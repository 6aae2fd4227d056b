"""What the ordinary, depthwise, separable and transposed convolutions share."""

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


class ConvOptions(Options):
    """`askew_conv2d_options`."""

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


_OPTIONS = POINTER(ConvOptions)
_layer_free = Infallible("askew_conv2d_layer_free", HANDLE, returns=None)
_layer_shape = Function("askew_conv2d_layer_output_shape", HANDLE, SHAPE, SHAPE)
_layer_forward = Function("askew_conv2d_layer_forward", *[HANDLE] * 4)


class ConvOperator:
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
        self, input: Any, weights: Sequence[Any], options: ConvOptions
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
        options: ConvOptions,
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
        options: ConvOptions,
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
        self, call: Call, weights: Sequence[Any], bias: Input | None, options: ConvOptions
    ) -> Handle:
        tensors = *self._lend(call, weights).values(), call.optional(bias, "bias")
        return Handle(self._create, call.context._handle, *tensors, options, free=_layer_free)

    def _lend(self, call: Call, weights: Sequence[Any]) -> Mapping[str, Operand[Any] | None]:
        return {
            name: call.optional(weight, name) if name == "pointwise" else call.input(weight, name)
            for name, weight in zip(self._names, weights, strict=True)
        }


class ConvLayer:
    """What the four layers share."""

    def __init__(
        self,
        operator: ConvOperator,
        weights: Sequence[Any],
        bias: Input | None,
        options: ConvOptions,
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
