"""The count of woken threads notices one."""

import sys

import numpy as np
import pytest

import askew
from bench.families import tiny_calls


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_a_large_call_is_seen_to_wake_a_thread():
    image, matrix = np.zeros((1, 512, 512, 3), np.float32), np.eye(3, dtype=np.float32)[None]
    before = tiny_calls._threads_of_process()
    context = askew.Context(2)
    assert tiny_calls._threads_of_process() == before
    askew.warp_perspective(image, matrix, (512, 512), direction="output_to_input", context=context)
    assert tiny_calls._threads_of_process() == before + 1
