"""Compiles the benchmark's few C files, and loads them."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from numpy.typing import ArrayLike


def load(source: Path, *options: str | Path) -> ctypes.CDLL:
    """Builds one file with `-O3` and the options."""
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, f"{source.stem}.so")
        command = [os.environ.get("CC", "cc"), "-O3", "-shared", "-fPIC", source, "-o", library]
        subprocess.run([str(word) for word in (*command, *options)], check=True)
        return ctypes.CDLL(str(library))


class TimedRun:
    """A run that native code times itself.

    Args:
        time: Makes so many calls, and stores the seconds of each.
        output: What the calls write.
        scale: How many of those calls one of the run's stands for.
    """

    def __init__(
        self,
        time: Callable[[int, ctypes.Array[ctypes.c_double]], None],
        output: ArrayLike = (),
        scale: float = 1,
    ) -> None:
        self._time, self._output, self._scale = time, output, scale

    def __call__(self) -> ArrayLike:
        """Makes one call."""
        self.take_turn(1, warm_up=False)
        return self._output

    def take_turn(self, calls: int, *, warm_up: bool) -> list[float]:
        """As the harness's function of this name."""
        seconds = (ctypes.c_double * (calls + warm_up))()
        self._time(len(seconds), seconds)
        return [self._scale * each for each in seconds[warm_up:]]
