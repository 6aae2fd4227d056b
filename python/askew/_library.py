"""Loads the shared library, calls its functions and owns its handles."""

import ctypes
import functools
import os
import sys
from ctypes import c_char_p, c_int32, c_void_p
from pathlib import Path
from typing import Any, NoReturn

from askew._error import Error, Status

HANDLE = c_void_p
"""The C type of a context, tensor or layer."""

_FILE_NAMES = {"darwin": "libaskew.dylib", "win32": "askew.dll"}


def library_path() -> Path:
    """Where the library should be."""
    bundled = Path(__file__).with_name(_FILE_NAMES.get(sys.platform, "libaskew.so"))
    return Path(os.environ.get("ASKEW_LIBRARY") or bundled).absolute()


@functools.cache
def _load() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(library_path()))
    except OSError as error:
        raise Error(
            f"cannot load the askew library ({error}); install askew's wheel, or build the library "
            "and set ASKEW_LIBRARY to its path",
            Status.UNSUPPORTED,
        ) from None


class Function:
    """A C function that returns a status. A call releases the GIL, and raises `Error` on failure.

    It is looked up on first use, so that the package imports without the library.
    """

    def __init__(self, name: str, *argtypes: Any) -> None:
        self.name = name
        self.argtypes = argtypes
        self.restype: Any = c_int32
        self._address: Any = None

    def __call__(self, *arguments: object) -> None:
        if code := (self._address or self.bind())(*arguments):
            raise Error(_last_error().decode(errors="replace"), code)

    def bind(self) -> Any:
        """Gives the bare ctypes function."""
        if self._address is None:
            try:
                address = _load()[self.name]
            except AttributeError:
                raise Error(
                    f"{_load()._name} lacks {self.name}: it is not askew, or is an older version",
                    Status.UNSUPPORTED,
                ) from None
            address.argtypes, address.restype = self.argtypes, self.restype
            self._address = address
        return self._address


class Infallible(Function):
    """A C function that returns a value, or nothing if `returns` is None."""

    def __init__(self, name: str, *argtypes: Any, returns: Any) -> None:
        super().__init__(name, *argtypes)
        self.restype = returns

    def __call__(self, *arguments: object) -> Any:
        return (self._address or self.bind())(*arguments)


_last_error = Infallible("askew_last_error", returns=c_char_p)


class Handle:
    """Owns what a C function makes through its last parameter. It can be passed as a `HANDLE`.

    Nothing frees a handle but its last reference, so no thread can free one that another is using.
    """

    __slots__ = ("_as_parameter_", "_free")

    def __init__(self, create: Function, *arguments: object, free: Infallible) -> None:
        self._as_parameter_ = HANDLE()
        # Held here because module globals may be gone by the time of `__del__`.
        self._free = free.bind()
        create(*arguments, self._as_parameter_)

    def __del__(self) -> None:
        if self._as_parameter_:
            self._free(self._as_parameter_)

    def __reduce__(self) -> NoReturn:
        raise Error(
            "contexts, layers and tensors cannot be pickled or deep-copied", Status.UNSUPPORTED
        )
