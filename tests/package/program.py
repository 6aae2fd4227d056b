"""A user's program, which is run, and checked by mypy, against an installed askew."""

import sys
from pathlib import Path

import numpy as np

import askew

package = Path(askew.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists()

# A kernel that doubles, and reads half a pixel to the right.
image = np.array([[[[10, 20, 30, 40]]]], np.float32)
offset = np.array([[[[0] * 4], [[0.5] * 4]]], np.float32)
output = askew.deform_conv2d(image, offset, np.full((1, 1, 1, 1), 2, np.float32))
assert output.ravel().tolist() == [30, 50, 70, 40]
print(output.ravel(), "computed with", askew.simd_target())


def mistake() -> int:
    """Strict mypy complains of the comment below unless askew's hints show it the mistake."""
    return askew.simd_target()  # type: ignore[return-value]
