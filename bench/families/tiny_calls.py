"""What a call costs when there is next to nothing to compute."""

import ctypes
import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import askew
from bench import native
from bench.harness import Benchmark, Contender, Prepared, Role

NAMES = (
    "corners of one box",
    "IoU of one pair",
    "roi_align of one box and bin",
    "warp of 8x8, uint8 x3",
    "warp of 8x8, float32 x1",
)
"""In the order of tiny_calls.c."""


@dataclass(frozen=True)
class Tiny:
    """One of the C file's calls."""

    name: str
    flops = traffic = 0

    def make_inputs(self) -> int:
        """The call's number. The C file has its tensors."""
        return NAMES.index(self.name)


@functools.cache
def _calls() -> ctypes.CDLL:
    """Its symbols resolve to the library that Python has loaded."""
    ctypes.CDLL(os.environ["ASKEW_LIBRARY"], ctypes.RTLD_GLOBAL)
    headers = Path(__file__).parents[2] / "capi/include"
    return native.load(Path(__file__).with_suffix(".c"), "-I", headers)


def _threads_of_process() -> int:
    return len(list(Path("/proc/self/task").iterdir()))


def _askew(index: int, threads: int) -> Prepared:
    """A context's threads start when they are first woken, so none may have appeared."""
    calls, before, context = _calls(), _threads_of_process(), askew.Context(threads)

    def time(count: int, seconds: Any) -> None:
        if calls.time_calls(context._handle, index, count, seconds) != 0:
            raise RuntimeError(f"askew refused the {NAMES[index]}")

    return Prepared(
        native.TimedRun(time), costs=lambda: {"threads woken": _threads_of_process() - before}
    )


BENCHMARKS = [
    Benchmark(
        name="tiny_calls",
        title="Tiny calls through the C API",
        cases=[Tiny(name) for name in NAMES],
        contenders=[Contender("askew", Role.OURS, "askew", _askew)],
        tolerance=0,
        time_share=0.2,
    )
]
