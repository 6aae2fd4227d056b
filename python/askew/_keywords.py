"""Puts the names and real numbers that sampling operators take into C terms."""

from collections.abc import Mapping, Sequence
from ctypes import Array, c_double
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from askew._arguments import _is_sequence
from askew._error import unexpected

Direction: TypeAlias = Literal["output_to_input", "input_to_output"]
Interpolation: TypeAlias = Literal["nearest", "linear", "cubic"]
Border: TypeAlias = Literal["constant", "replicate", "reflect", "reflect101", "wrap", "transparent"]
Layout: TypeAlias = Literal["NCHW", "NHWC", "NCHW4", "NCHW64"]
Packing: TypeAlias = Literal["uint4", "int4"]

PerChannel: TypeAlias = float | Sequence[float] | NDArray[Any]
"""One number for all channels, or one for each."""

DIRECTIONS = {"output_to_input": 1, "input_to_output": 2}
INTERPOLATIONS = {"nearest": 1, "linear": 2, "cubic": 3}
BORDERS = {
    "constant": 1,
    "replicate": 2,
    "reflect": 3,
    "reflect101": 4,
    "wrap": 5,
    "transparent": 6,
}
LAYOUTS = {"NCHW": 1, "NHWC": 2, "NCHW4": 3, "NCHW64": 4, "NCDHW": 5, "NDHWC": 6}
PACKINGS = {"uint4": 1, "int4": 2}


def choice(value: object, name: str, codes: Mapping[str, int]) -> int:
    """The constant that a name stands for."""
    if isinstance(value, str) and value in codes:
        return codes[value]
    *others, last = (f'"{known}"' for known in codes)
    raise unexpected(name, f"{', '.join(others)} or {last}", value)


def real(value: Any, name: str) -> float:
    """A number as a double. A bool or a string is a mistake, though `float` takes both."""
    if type(value) is float:
        return value
    number = value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value
    if isinstance(number, bool) or not isinstance(number, (int, float, np.integer, np.floating)):
        raise unexpected(name, "a number", value)
    try:
        return float(number)
    except OverflowError:
        raise unexpected(name, "a number that fits in a float64", value) from None


def numbers(value: Any, name: str) -> list[float]:
    """A list of at least one number. The library checks its length against the channels."""
    if not _is_sequence(value):
        return [real(value, name)]
    if len(value) == 0:
        raise unexpected(name, "a number, or one for each channel", value)
    return [real(item, name) for item in value]


def per_channel(value: Any, name: str) -> Array[c_double]:
    """As `numbers`, in a C array."""
    items = numbers(value, name)
    return (c_double * len(items))(*items)
