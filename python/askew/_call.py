"""One call of an operator: its context, its result, and its place among the CUDA streams."""

from typing import Any

import numpy as np

from askew import _dlpack, _dtypes, _pytorch
from askew._arguments import Shape
from askew._context import Context, choose_context
from askew._device import CPU
from askew._error import Error, Status, renamed
from askew._library import Function
from askew._operand import Input, Operand, Out
from askew._tensor import Tensor, numpy_can_hold


class Call:
    """Gathers an operator's tensors, and runs it after the work that is queued on them.

    Args:
        context: The caller's `context=` argument.
        device: Whose default context to use without one.
    """

    __slots__ = ("_context", "_on_current_stream", "_shares_tensors")

    def __init__(self, context: Context | None, device: int) -> None:
        self._context = chosen = choose_context(context, device)
        self._on_current_stream = (
            context is None
            or chosen._stream is None
            or chosen._stream == _pytorch.current_stream(chosen._device)
        )
        self._shares_tensors = False

    @property
    def context(self) -> Context:
        """The context that runs the call."""
        return self._context

    def input(self, value: Out, name: str, *, output: bool = False) -> Operand[Out]:
        """Lends a tensor to the call."""
        if isinstance(value, np.ndarray):
            return Operand.of_array(value, name, output)
        if isinstance(value, Tensor):
            self._shares_tensors |= value._producer is not None
            value._ready_for(self._context, name)
            return Operand.of_handle(value, value._handle)

        self._shares_tensors = True
        if self._on_current_stream and (operand := Operand.of_pytorch(value, name, output)):
            return operand
        # The library refuses a tensor on another device, and its stream would mean nothing there.
        here = _dlpack.device_of(value) == self._context._device
        stream = self._context._stream if here else None
        return Operand.of_handle(value, _dlpack.consume(value, name, stream))

    def optional(self, value: Input | None, name: str) -> Operand[Input] | None:
        """An input that may be absent."""
        return None if value is None else self.input(value, name)

    def result(
        self, out: Out | None, like: Operand[Any], query: Function, *arguments: object
    ) -> Operand[Out]:
        """The caller's `out`, or else a new tensor of `like`'s type and the shape from `query`."""
        if out is None:
            out = self._allocate(output_shape(query, *arguments), like.dtype, like)
        return self.input(out, "out", output=True)

    def typed_result(
        self, out: Out | None, name: str, shape: tuple[int, ...], dtype: int, like: Operand[Any]
    ) -> Operand[Out]:
        """The caller's `out`, or else a new tensor from the allocator that suits `like`."""
        if out is None:
            out = self._allocate(shape, dtype, like)
        return self.input(out, name, output=True)

    def run(
        self, function: Function, *arguments: object, names: tuple[str, str] = ("", "")
    ) -> None:
        """Calls a C function whose first parameter is the context.

        `names` has what C and Python call an input, if they differ.
        """
        try:
            function(self._context._handle, *arguments)
        except Error as error:
            raise renamed(renamed(error, *names), "output:", "out:") from None
        if self._shares_tensors:
            self._context._hand_back()

    def _allocate(self, shape: tuple[int, ...], dtype: int, like: Operand[Any]) -> Any:
        device, type_name = self._context._device, _dtypes.NAMES[dtype]
        if numpy_can_hold(dtype, device):
            try:
                return np.empty(shape, _dtypes.NUMPY[dtype])
            except (MemoryError, ValueError):
                message = f"output: cannot allocate {type_name} of shape {list(shape)}"
                raise Error(message, Status.OUT_OF_MEMORY) from None
        if (
            self._on_current_stream
            and like.device == device != CPU
            and _pytorch.is_tensor(like.value)
        ):
            loan = _pytorch.allocate_like(like.value, shape, type_name)
            return Tensor._on_loan(loan, dtype, shape, device)
        return Tensor.zeros(shape, type_name, context=self._context)


def device_of(value: object) -> int:
    """The `askew_device` of a tensor argument. The CPU, for what is going to be refused."""
    if isinstance(value, np.ndarray):
        return CPU
    if isinstance(value, Tensor):
        return value._device
    return _dlpack.device_of(value)


def output_shape(query: Function, *arguments: object) -> tuple[int, ...]:
    """Calls a shape query, which answers through its last parameter."""
    shape = Shape()
    query(*arguments, shape)
    return shape.to_tuple()
