"""The one exception, and its codes."""

import reprlib
from enum import IntEnum


class Status(IntEnum):
    """The kinds of failure. Each is the `ASKEW_ERROR_` constant of the same name in C."""

    INVALID_ARGUMENT = 1
    UNSUPPORTED = 2
    OUT_OF_MEMORY = 3
    SCRATCH_LIMIT = 4
    DEVICE_UNAVAILABLE = 5
    DEVICE_FAILURE = 6
    INTERNAL = 7


_STATUSES = {status.value: status for status in Status}


class Error(ValueError):
    """A call failed, and left its outputs untouched.

    Attributes:
        code: A `Status`, or a plain int if the library is newer than this package.
    """

    def __init__(self, message: str, code: int = Status.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code: int = _STATUSES.get(code, code)


def unexpected(name: str, expected: str, value: object) -> Error:
    """The error for an argument that cannot be put into C terms."""
    try:
        got = f"{type(value).__name__} {reprlib.repr(value)}"
    except ValueError:  # Python refuses to print an int of thousands of digits.
        got = f"a huge {type(value).__name__}"
    return Error(f"{name}: expected {expected}, got {'None' if value is None else got}")


def renamed(error: Error, in_c: str, in_python: str) -> Error:
    """The library's error, with the argument that it starts with called as it is in Python."""
    message = str(error)
    if not message.startswith(in_c):
        return error
    return Error(in_python + message.removeprefix(in_c), error.code)
