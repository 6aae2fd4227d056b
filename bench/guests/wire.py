"""Messages between two processes whose NumPy versions cannot read each other's pickles."""

import io
import pickle
from typing import IO, Any

import numpy as np

_LENGTH_BYTES = 8


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray | np.generic):
            return NotImplemented
        file = io.BytesIO()
        np.save(file, value)
        return _load_array, (file.getvalue(),)


def _load_array(data: bytes) -> Any:
    return np.load(io.BytesIO(data))


def encode(value: Any) -> bytes:
    """A function goes by its name, and an array by its contents."""
    file = io.BytesIO()
    _Pickler(file, protocol=5).dump(value)
    return file.getvalue()


def decode(message: bytes) -> Any:
    """Undoes `encode`."""
    return pickle.loads(message)


def send(pipe: IO[bytes], message: bytes) -> None:
    """Writes one message."""
    pipe.write(len(message).to_bytes(_LENGTH_BYTES, "little"))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Reads one message. It is empty if the other end has closed."""
    return pipe.read(int.from_bytes(pipe.read(_LENGTH_BYTES), "little"))
