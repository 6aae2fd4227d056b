"""A peer in another process is called, compared and timed like any other."""

import functools
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from bench import harness
from bench.host import Guest, GuestError

GUEST = Guest("numpy", Path(sys.executable))


def test_arrays_go_there_and_back():
    columns = np.arange(6, dtype=np.float32).reshape(2, 3).T
    got = GUEST.call(np.cumsum, columns, axis=0)
    assert got.dtype == np.float32
    assert got.tolist() == [[0, 3], [1, 7], [3, 12]]
    assert GUEST.call(os.getpid) != os.getpid()
    assert GUEST.version() == np.__version__


def test_a_contender_gets_its_thread_count_and_is_timed_there():
    run = GUEST.prepare(3, functools.partial, os.getenv, "OMP_NUM_THREADS").run
    assert run() == "3"
    assert isinstance(run, harness.SelfTimed)
    assert len(harness.take_turn(run, 5, warm_up=True)) == 5


def test_printing_and_exceptions_leave_the_guest_usable():
    GUEST.call(print, "noise", flush=True)
    with pytest.raises(GuestError, match=r"(?s)numpy failed.*ValueError"):
        GUEST.call(int, "four")
    assert GUEST.call(int, "4") == 4


def test_a_guest_that_ends_is_reported():
    doomed = Guest("doomed", Path(sys.executable))
    for _ in range(2):
        with pytest.raises(GuestError, match="doomed ended with status 7"):
            doomed.call(os._exit, 7)
