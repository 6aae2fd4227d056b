"""Shows which pixels each bin of a box reads, for four operators. Give a path to get a PNG of it.

A gradient lands just where the forward pass reads. So with a colour as each bin's gradient, the
backward pass paints the bins.
"""

import struct
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew


def save_png(path: Path, picture: NDArray[Any]) -> None:
    """Writes uint8 `[H, W, 3]`."""
    header = b"IHDR" + struct.pack(">IIBBxxx", picture.shape[1], picture.shape[0], 8, 2)
    rows = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in picture), 9)
    chunks = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, rows, b"IEND")
    ]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


def framed(ink: NDArray[Any]) -> NDArray[Any]:
    """Maps `[..., H, W]` with a grey line for their outermost pixels."""
    around = [(0, 0)] * (ink.ndim - 2) + [(1, 1), (1, 1)]
    return np.pad(ink[..., 1:-1, 1:-1], around, constant_values=90)


# What each of 3x3 bins takes from white paper's red, green and blue.
row, column = np.mgrid[:3, :3]
ink = np.stack([210 - 100 * column, 40 + 65 * row, 20 + 100 * column])[None].astype(float)

# A box of 162x126 pixels. A bin's gradient is spread over its area.
upright = np.array([[0.0, 39, 57, 201, 183]])
turned = np.array([[0.0, 120, 120, 162, 126, 0.4]])
paint = ink * 54 * 42
offset = np.zeros((1, 2, 3, 3))
offset[0, :, 0, 2] = 1.5, -2.5  # Right and up, in tenths of the box.
offset[0, :, 2, 0] = -1.5, 1
offset[0, :, 2, 1] = 0, 3

one_map = np.zeros((1, 3, 240, 240))
plain = askew.roi_align_backward(paint, one_map, upright, 3, aligned=True)
rotated = askew.roi_align_rotated_backward(paint, one_map, turned, 3, sampling_ratio=256)
moved = askew.deform_roi_pool_backward(paint, one_map, upright, offset, 3, only="input").input

# Here each bin has a map of its own, at a third of the size.
nine_maps = np.zeros((1, 3 * 9, 80, 80))
apart = askew.ps_roi_align_backward(paint / 9, nine_maps, upright, 3, spatial_scale=1 / 3)

assert np.allclose(plain[0, :, 78::42, 66::54][:, :3, :3], ink[0])
assert np.allclose(moved[0, :, 30, 220], ink[0, :, 0, 2])
assert not moved[0, :, 90, 160].any()
pixels_read = (apart[0, :9] > 1).sum((1, 2))
assert (pixels_read == 18 * 14).all()
print("Pixels read in each position-sensitive map:", pixels_read)

if len(sys.argv) > 1:
    mosaic = framed(apart).reshape(3, 3, 3, 80, 80).transpose(0, 1, 3, 2, 4).reshape(one_map.shape)
    panels = [framed(plain), framed(rotated), framed(moved), mosaic]
    sheet = np.hstack([np.pad(p[0].transpose(1, 2, 0), [(3, 3), (3, 3), (0, 0)]) for p in panels])
    save_png(Path(sys.argv[1]), (255 - sheet).clip(0, 255).round().astype(np.uint8))
