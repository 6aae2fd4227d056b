"""Which gradients a backward function computes, and where it puts them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from askew._call import Call
from askew._error import Error, unexpected
from askew._keywords import choice
from askew._operand import Operand
from askew._results import Outs, split_out

Only: TypeAlias = str | Sequence[str] | None
"""The name of the one gradient to compute, several names, or None for all."""

Slots: TypeAlias = list[Operand[Any] | None]


def gradient_slots(
    call: Call, arguments: Mapping[str, Operand[Any] | None], only: Only, out: Outs
) -> Slots:
    """For each argument, the tensor that receives its gradient, or None if that is not wanted."""
    wanted = _wanted(arguments, only)
    slots: Slots = []
    outs = split_out(out, len(arguments))
    for index, ((name, like), given) in enumerate(zip(arguments.items(), outs, strict=True)):
        if like is not None and name in wanted:
            shape = like.shape.to_tuple()
            slots.append(call.typed_result(given, f"grad_{name}", shape, like.dtype, like))
        elif given is None:
            slots.append(None)
        else:
            reason = f"there is no {name}" if like is None else f'`only` leaves out "{name}"'
            raise Error(f"out[{index}]: expected None, as {reason}, got a tensor")
    return slots


def values_of(slots: Slots) -> list[Any]:
    """What the caller gets back."""
    return [None if slot is None else slot.value for slot in slots]


def _wanted(arguments: Mapping[str, object], only: Only) -> Sequence[str]:
    if only is None:
        return list(arguments)
    names = [only] if isinstance(only, str) else only
    if not isinstance(names, (tuple, list, set, frozenset)):
        raise unexpected("only", "a name, or a sequence of them", only)
    for name in names:
        choice(name, "only", dict.fromkeys(arguments, 0))
        if arguments[name] is None:
            raise Error(f'only: expected no "{name}", as {name} is None, got {only!r}')
    return names
