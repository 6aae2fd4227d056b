"""The option structs of the C API."""

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast


class Options(ctypes.Structure):
    """The start of every option struct. A subclass lists the fields that follow."""

    _fields_: ClassVar[Any] = (("struct_size", ctypes.c_int64),)

    def __init__(self, **fields: object) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


_Make = TypeVar("_Make", bound=Callable[..., Options])
_PLAIN = frozenset({int, bool, str, type(None)})


def remembered(make: _Make) -> _Make:
    """Keeps the option structs that plain values give. Making one costs more than a small call.

    They are shared, so none may be changed afterwards.
    """
    cached = functools.lru_cache(maxsize=256, typed=True)(make)

    def recall(*arguments: object) -> Options:
        for value in arguments:
            if type(value) not in _PLAIN and not _is_told_apart(value):
                return make(*arguments)
        return cached(*arguments)

    return cast(_Make, recall)


def _is_told_apart(value: object) -> bool:
    """The cache would take -0.0 for 0.0, and within a tuple, 1.0 or True for 1."""
    if type(value) is float:
        return value != 0 or math.copysign(1, value) > 0
    return type(value) is tuple and {int}.issuperset(map(type, value))
