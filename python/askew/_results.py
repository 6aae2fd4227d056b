"""What operators with several results have in common."""

from collections.abc import Sequence
from ctypes import POINTER, c_int64, c_void_p
from typing import Any, TypeAlias

from askew._arguments import SHAPE, to_shape
from askew._context import Context
from askew._dlpack import free_tensor
from askew._error import Error
from askew._library import HANDLE, Function, Handle
from askew._operand import Input, Operand
from askew._tensor import Tensor

Outs: TypeAlias = Input | Sequence[Input | None] | None
"""The `out=` of an operator with several results: the first, or an entry for each."""

_view = Function("askew_tensor_view", HANDLE, c_int64, SHAPE, c_void_p, POINTER(HANDLE))


def split_out(out: Outs, count: int) -> Sequence[Any]:
    """The caller's tensor for each of `count` results, or None where one is to be allocated."""
    if not isinstance(out, (tuple, list)):
        return (out,) + (None,) * (count - 1)
    if len(out) != count:
        raise Error(f"out: expected a tensor, or a tuple of {count}, got a tuple of {len(out)}")
    return out


def row_count(table: Operand[Any], name: str, row: tuple[int, ...]) -> int:
    """How many quads or matrices there are. Results are sized by it, so it is checked first."""
    shape = table.shape.to_tuple()
    if shape[1:] != row:
        expected = ", ".join(map(str, row))
        raise Error(f"{name}: expected shape [K, {expected}], got {list(shape)}")
    return shape[0]


def read_count(count: Any, room: int, context: Context) -> int:
    """How many rows of a padded result are in use. It waits for the number, if that is on a GPU."""
    if not hasattr(count, "item"):
        count = _tensor(count).to("cpu", context=context).numpy()
    return min(max(int(count.item()), 0), room)


def first_rows(rows: Any, length: int, context: Context) -> Any:
    """The start of a list: a slice if it can be sliced, or else a copy."""
    if hasattr(rows, "__getitem__"):
        return rows[:length]
    whole = _tensor(rows)
    whole._ready_for(context, "out")
    shape = to_shape((length, *whole.shape[1:]), "out")
    strides = (c_int64 * shape.rank)(*whole.strides)
    start = Tensor._of(Handle(_view, whole._handle, 0, shape, strides, free=free_tensor))
    return start.copy(context=context)


def _tensor(value: Any) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(value)
