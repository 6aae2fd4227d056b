"""The contenders that are prepared in a guest's process, by the numbers that the host knows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bench import harness, peers

_runs: dict[int, harness.Run] = {}


def prepare(number: int, make: Callable[..., harness.Run], /, *given: Any, **named: Any) -> None:
    """Keeps the run that `make` gives."""
    peers.keep_freed_memory()
    _runs[number] = make(*given, **named)


def output(number: int) -> Any:
    """Makes one call."""
    return np.asarray(_runs[number]())


def turn(number: int, calls: int, warm_up: bool) -> list[float]:
    """Times calls, and leaves the processor idle for whoever is next."""
    samples = harness.take_turn(_runs[number], calls, warm_up=warm_up)
    harness.wait_until_idle()
    return samples


def forget(numbers: list[int]) -> None:
    """Frees the inputs of these runs."""
    for number in numbers:
        del _runs[number]
