"""What the tests of every operator share."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import askew
import reference

ROOT = Path(__file__).resolve().parents[2]


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def assert_close(got, want, tolerance=1e-4):
    assert got.shape == want.shape
    limit = tolerance * max(1, np.abs(want).max(initial=0))
    np.testing.assert_allclose(got, want, rtol=0, atol=limit, equal_nan=False)


def expected(tensors):
    """The reference's result for arguments like those of the fixture `tensors`."""
    return reference.deform_conv2d(**tensors, stride=(1, 1), padding=(0, 0), dilation=(1, 1))


def upload(array, device="cuda"):
    return askew.Tensor(array).to(device)


def download(tensor, context=None):
    return tensor.to("cpu", context=context).numpy()


@contextmanager
def refused(pattern, code=askew.Status.INVALID_ARGUMENT):
    with pytest.raises(askew.Error, match=pattern) as caught:
        yield caught
    assert caught.value.code == code


def no_gpu(reason):
    """Skips a test that needs a GPU, or fails it where one is required."""
    if "ASKEW_REQUIRE_GPU" in os.environ:
        pytest.fail(f"ASKEW_REQUIRE_GPU is set, but {reason}", pytrace=False)
    pytest.skip(reason)


def run_python(source, **environment):
    """Gives what a fresh interpreter prints. It must exit cleanly and in silence."""
    process = subprocess.run(
        [sys.executable, "-X", "dev", "-c", textwrap.dedent(source)],
        env={**os.environ, "PYTHONPATH": str(Path(askew.__file__).parents[1]), **environment},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.strip()


def _stored_in(buffer, view, array):
    strided = view(np.full(buffer, np.nan, array.dtype))
    strided[...] = array
    return strided


LAYOUTS = {
    "channels last": lambda a: (
        np.moveaxis(np.moveaxis(a, 1, -1).copy(), -1, 1) if a.ndim > 1 else a.copy()
    ),
    "column major": lambda a: a.copy("F"),
    "reversed": lambda a: _stored_in(a.shape, np.flip, a),
    "gaps": lambda a: _stored_in(
        [2 * size + 1 for size in a.shape], lambda b: b[(slice(1, None, 2),) * a.ndim], a
    ),
}
"""Each copies an array's values into memory with other strides. Gaps hold NaN."""


class Foreign:
    """Shows a tensor through DLPack alone."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack__(self, **options):
        return self.tensor.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()


class Legacy(Foreign):
    """Shows a tensor through the DLPack of before version 1.0."""

    def __dlpack__(self, stream=None):
        return self.tensor.__dlpack__(stream=stream)
