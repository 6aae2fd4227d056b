"""What the six region poolings share."""

from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, c_double, c_int64
from typing import Any, NamedTuple, SupportsIndex

from askew._arguments import SHAPE, flag, integer, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._error import Error
from askew._gradients import Only, gradient_slots, values_of
from askew._keywords import real
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options, remembered
from askew._results import Outs

_PAIR = c_int64 * 2
_FIELDS: Mapping[str, tuple[Any, Callable[[Any, str], object]]] = {
    "output_size": (_PAIR, per_axis),
    "output_channels": (c_int64, integer),
    "group_size": (_PAIR, per_axis),
    "part_size": (_PAIR, per_axis),
    "spatial_scale": (c_double, real),
    "sampling_ratio": (c_int64, integer),
    "samples_per_part": (c_int64, integer),
    "aligned": (c_int64, flag),
    "clockwise": (c_int64, flag),
    "gamma": (c_double, real),
    "offset_scale": (c_double, real),
}
"""Each option's C type, and what converts to it."""

SAMPLED = ("output_size", "spatial_scale", "sampling_ratio")
"""The first options of the operators that take a grid of samples in each bin."""


class RoiGradients(NamedTuple):
    """The gradients of a deformable pooling. One that is absent or was not asked for is None."""

    input: Any
    offset: Any


class RoiOperator:
    """One operator's C functions, and its option struct, which has these fields in this order."""

    def __init__(
        self, name: str, *fields: str, offsets: bool = False, counts: bool = False
    ) -> None:
        self._fields = fields
        self.options = remembered(self._make_options)
        layout = [(field, _FIELDS[field][0]) for field in fields]
        self._struct: Any = type("_Options", (Options,), {"_fields_": layout})
        options: Any = POINTER(self._struct)
        self.shape = Function(f"askew_{name}_output_shape", SHAPE, SHAPE, options, SHAPE)
        self.forward = Function(
            f"askew_{name}", *[HANDLE] * (3 + offsets), options, *[HANDLE] * (1 + counts)
        )
        self.backward = Function(
            f"askew_{name}_backward",
            *[HANDLE] * (3 + 2 * offsets),
            options,
            *[HANDLE] * (1 + offsets),
        )

    def _make_options(self, *values: Any) -> Any:
        pairs = zip(self._fields, values, strict=True)
        return self._struct(**{name: _FIELDS[name][1](value, name) for name, value in pairs})

    def output_shape(
        self, options: Options, input: Sequence[SupportsIndex], rois: Sequence[SupportsIndex]
    ) -> tuple[int, ...]:
        shapes = to_shape(input, "input_shape"), to_shape(rois, "rois_shape")
        return output_shape(self.shape, *shapes, options)

    def pool(
        self,
        options: Options,
        input: Input,
        rois: Input,
        *offset: Input | None,
        out: Out | None,
        context: Context | None,
    ) -> Out:
        call = Call(context, device_of(input))
        maps, boxes = call.input(input, "input"), call.input(rois, "rois")
        output = call.result(out, maps, self.shape, maps.shape, boxes.shape, options)
        moves = [call.optional(given, "offset") for given in offset]
        call.run(self.forward, maps, boxes, *moves, options, output)
        return output.value

    def gradient(
        self,
        options: Options,
        grad_output: Input,
        input: Input,
        rois: Input,
        out: Out | None,
        context: Context | None,
    ) -> Out:
        call = Call(context, device_of(grad_output))
        upstream = call.input(grad_output, "grad_output")
        maps, boxes = call.input(input, "input"), call.input(rois, "rois")
        # The library never sees `input`, so it is checked by way of the query and of its gradient.
        output_shape(self.shape, maps.shape, boxes.shape, options)
        shape = maps.shape.to_tuple()
        gradient = call.typed_result(out, "grad_input", shape, maps.dtype, maps)
        if (got := gradient.shape.to_tuple()) != shape:
            raise Error(f"grad_input: expected {list(shape)}, as input is, got {list(got)}")
        call.run(self.backward, upstream, boxes, options, gradient)
        return gradient.value

    def gradients(
        self,
        options: Options,
        grad_output: Input,
        input: Input,
        rois: Input,
        offset: Input | None,
        only: Only,
        out: Outs,
        context: Context | None,
    ) -> RoiGradients:
        call = Call(context, device_of(grad_output))
        upstream = call.input(grad_output, "grad_output")
        maps, moves = call.input(input, "input"), call.optional(offset, "offset")
        slots = gradient_slots(call, {"input": maps, "offset": moves}, only, out)
        call.run(self.backward, upstream, maps, call.input(rois, "rois"), moves, options, *slots)
        return RoiGradients(*values_of(slots))
