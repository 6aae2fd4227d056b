"""How long a call's multiply-adds would take by themselves, and a copy of its bytes."""

import ctypes
import functools
import platform
from pathlib import Path
from typing import Any

import numpy as np

import askew
from bench import native
from bench.harness import Case, Run

MOST_FLOPS = 10**9
"""More multiply-adds take proportionally longer, so they are not all done."""

_VECTOR_BYTES = {"avx512": 64, "avx2": 32}
_X86_OPTIONS = {"avx512": ("-mavx512f",), "avx2": ("-mavx2", "-mfma")}


def runs_for(case: Case[Any], threads: int) -> dict[str, Run]:
    """Those of the two limits that the case has a figure for."""
    runs: dict[str, Run] = {}
    if case.flops:
        runs["FMA"] = multiply_adds(case.flops, threads)
    if case.traffic:
        runs["copy"] = copy(case.traffic, threads)
    return runs


def multiply_adds(flops: int, threads: int) -> Run:
    """So many float32 operations, in registers, with vectors as wide as askew's."""
    done = min(flops, MOST_FLOPS)
    time = functools.partial(_library().time_multiply_adds, threads, ctypes.c_int64(done))
    return native.TimedRun(lambda *turn: _require(time(*turn)), scale=flops / done)


def copy(traffic: int, threads: int) -> Run:
    """A `memcpy` that reads and writes so many bytes in all, and so fits the same caches."""
    source, target = np.ones((2, traffic // 2), np.uint8)

    def time(calls: int, seconds: Any) -> None:
        addresses = (ctypes.c_void_p(array.ctypes.data) for array in (source, target))
        size = ctypes.c_int64(source.size)
        _require(_library().time_copies(threads, *addresses, size, calls, seconds))

    return native.TimedRun(time, target)


def _require(had_threads: bool) -> None:
    if not had_threads:
        raise OSError("cannot start the threads that measure the machine's limits")


@functools.cache
def _library() -> ctypes.CDLL:
    target = askew.simd_target()
    options = _X86_OPTIONS.get(target, ()) if platform.machine() == "x86_64" else ()
    width = f"-DVECTOR_BYTES={_VECTOR_BYTES.get(target, 16)}"
    source = Path(__file__).with_suffix(".c")
    library = native.load(source, width, "-ffp-contract=fast", "-pthread", *options)
    library.time_multiply_adds.restype = library.time_copies.restype = ctypes.c_bool
    return library
