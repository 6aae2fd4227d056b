"""Element types: `askew_dtype` and its names."""

from typing import Any

import numpy as np

from askew._error import Error, Status, unexpected

NAMES = {
    1: "float32",
    2: "float64",
    3: "float16",
    4: "bfloat16",
    5: "uint8",
    6: "int8",
    7: "int32",
    8: "int64",
    9: "bool",
}
_CODES = {name: code for code, name in NAMES.items()}
FLOAT32, FLOAT64, INT32, BOOL = (_CODES[name] for name in ("float32", "float64", "int32", "bool"))
INT64 = _CODES["int64"]

NUMPY = {code: np.dtype(name) for code, name in NAMES.items() if name != "bfloat16"}
"""The types that NumPy can hold."""


def to_dtype(value: Any, name: str) -> int:
    """The code of a type, given its name or anything that `numpy.dtype` takes."""
    if isinstance(value, str) and value in _CODES:
        return _CODES[value]
    try:
        dtype = np.dtype(value)
    except (TypeError, ValueError, SyntaxError):
        raise unexpected(name, "an element type", value) from None
    code = from_name(dtype.name, name)
    if not dtype.isnative:
        raise Error(f"{name}: expected native byte order, got byte-swapped {dtype.name}")
    return code


def from_name(type_name: str, name: str) -> int:
    """The code of a type that some library has under this name."""
    if type_name not in _CODES:
        known = ", ".join(_CODES)
        raise Error(f"{name}: expected one of {known}, got {type_name}", Status.UNSUPPORTED)
    return _CODES[type_name]
