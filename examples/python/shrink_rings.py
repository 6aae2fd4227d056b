"""Shrinks a pattern of ever finer rings in four ways, and draws them in a PNG if one is named."""

import struct
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew


def write_png(path: Path, gray: NDArray[Any]) -> None:
    """Writes uint8 `[H, W]`."""
    header = struct.pack(">2I5B", *gray.shape[::-1], 8, 0, 0, 0, 0)
    rows = zlib.compress(np.pad(gray, ((0, 0), (1, 0))).tobytes(), 9)
    chunks = [b"IHDR" + header, b"IDAT" + rows, b"IEND"]
    framed = [struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


y, x = np.ogrid[-300:300, -450:450]
rings = (127.5 + 127.5 * np.cos((x * x + y * y) / 500)).astype(np.uint8)[None, :, :, None]

plain = askew.resize(rings, (160, 240))
smooth = askew.resize(rings, (160, 240), antialias=True)
sharp = askew.resize(rings, (160, 240), interpolation="cubic", antialias=True)
boxed, _ = askew.image_to_tensor(rings[0], 160, fit="letterbox", antialias=True, fill=50)

# In a corner the rings are finer than the new pixels, so they should fade to gray.
contrasts = [round(float(image[0, :20, :20].std())) for image in (plain, smooth, sharp)]
print(f"Contrast left in a corner: {contrasts}")
assert contrasts[0] > 10 * max(contrasts[1:])

if len(sys.argv) > 1:
    panels = [image.squeeze().round().astype(np.uint8) for image in (plain, smooth, sharp, boxed)]
    write_png(Path(sys.argv[1]), np.hstack([np.pad(p, 3, constant_values=255) for p in panels]))
