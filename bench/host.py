"""Runs and times the peers of `bench.guests`, each in its own process.

Contender("mmcv", Role.PEER, "mmcv", lambda data, n: MMCV.prepare(n, function, data.boxes))
"""

import atexit
import functools
import itertools
import os
import subprocess
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from bench.guests import stage, wire
from bench.harness import Prepared, Run

ROOT = Path(__file__).resolve().parent.parent

T = TypeVar("T")


class GuestError(Exception):
    """A guest raised an exception, or its process ended."""


@dataclass(frozen=True)
class Guest:
    """A package and the Python that has it. Functions sent to it come from `bench.guests`."""

    package: str
    python: Path

    @classmethod
    def named(cls, package: str) -> "Guest":
        """The one that `./dev` installs."""
        return cls(package, ROOT / f"build/guest-{package}/bin/python")

    @property
    def installed(self) -> bool:
        """Whether its environment exists."""
        return self.python.exists()

    def version(self) -> str:
        """The package's."""
        return self.call(metadata.version, self.package)

    def call(self, function: Callable[..., T], /, *given: Any, **named: Any) -> T:
        """Calls a function there. Arguments and the result are plain values or NumPy arrays."""
        return _process(self, 1).call(function, *given, **named)

    def prepare(
        self, threads: int, make: Callable[..., Run], /, *given: Any, **named: Any
    ) -> Prepared:
        """The contender whose run `make(*given, **named)` gives there.

        Its calls are timed there too, so that neither the pipe nor a copy counts against it.
        """
        return Prepared(_RemoteRun(_process(self, threads), make, *given, **named))


MMCV = Guest.named("mmcv")
MXNET = Guest.named("mxnet")
GUESTS = {guest.package: guest for guest in (MMCV, MXNET)}


class _Process:
    def __init__(self, guest: Guest, threads: int) -> None:
        self.name = guest.package
        self.numbers = itertools.count()
        self.dropped: list[int] = []
        # Some peers read their thread count only when they are loaded.
        counts = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
        self._child = subprocess.Popen(
            [guest.python, "-E", "-s", "-m", "bench.guests"],
            cwd=ROOT,
            env=os.environ | counts,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        atexit.register(self._child.communicate)  # It ends when its input does.

    def call(self, function: Callable[..., T], /, *given: Any, **named: Any) -> T:
        assert self._child.stdin
        assert self._child.stdout
        reply = b""
        if self._child.poll() is None:
            wire.send(self._child.stdin, wire.encode((function, given, named)))
            reply = wire.receive(self._child.stdout)
        if not reply:
            raise GuestError(f"{self.name} ended with status {self._child.wait()}")
        result: T
        result, failure = wire.decode(reply)
        if failure:
            raise GuestError(f"{self.name} failed:\n{failure}")
        return result


_process = functools.cache(_Process)


class _RemoteRun:
    def __init__(
        self, process: _Process, make: Callable[..., Run], /, *given: Any, **named: Any
    ) -> None:
        self._process = process
        self._number = next(process.numbers)
        # A finaliser may run in the middle of a message, so it only leaves a note.
        process.call(stage.forget, [process.dropped.pop() for _ in range(len(process.dropped))])
        process.call(stage.prepare, self._number, make, *given, **named)
        weakref.finalize(self, process.dropped.append, self._number)

    def __call__(self) -> Any:
        return self._process.call(stage.output, self._number)

    def take_turn(self, calls: int, *, warm_up: bool) -> list[float]:
        return self._process.call(stage.turn, self._number, calls, warm_up)
