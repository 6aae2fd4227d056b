"""Finds the lines in a text detector's map, takes them back to the photo and crops them upright.

There is no network: the map is drawn from where the lines are. Give a path to get a PNG of it all.
"""

import struct
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew

SIZE = 240, 320
# cx, cy, w, h and radians, in the photo.
LINES = np.array([[130, 45, 200, 26, -0.12], [110, 150, 150, 24, 0.45], [262, 140, 140, 26, -1.2]])


def frames(boxes: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """For each box and pixel, where the pixel is along and across the box, as a complex number."""
    y, x = np.mgrid[: size[0], : size[1]] + 0.5
    cx, cy, _, _, angle = boxes.T[..., None, None]
    return np.asarray((x - cx + 1j * (y - cy)) * np.exp(-1j * angle))


def depth_in(boxes: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """How far each pixel is inside each box."""
    at, (width, height) = frames(boxes, size), boxes.T[2:4, :, None, None]
    return np.asarray(np.minimum(width / 2 - abs(at.real), height / 2 - abs(at.imag)))


def outlined(picture: NDArray[Any], quads: NDArray[Any]) -> NDArray[Any]:
    """A grey picture in colour, with the quads' sides in orange and first corners in blue."""
    colour = np.repeat(picture[..., None], 3, -1).astype(np.uint8)
    for quad in quads:
        x, y = np.linspace(quad, np.roll(quad, -1, 0), 400).reshape(-1, 2).astype(int).T
        colour[y.clip(0, SIZE[0] - 1), x.clip(0, SIZE[1] - 1)] = 255, 120, 0
        colour[max(y[0] - 3, 0) : y[0] + 4, max(x[0] - 3, 0) : x[0] + 4] = 0, 110, 255
    return colour


def save_png(path: Path, picture: NDArray[Any]) -> None:
    """Writes uint8 `[H, W, 3]`."""
    header = b"IHDR" + struct.pack(">IIBBxxx", picture.shape[1], picture.shape[0], 8, 2)
    rows = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in picture), 9)
    chunks = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, rows, b"IEND")
    ]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


strokes = np.clip(2 * np.sin(frames(LINES, SIZE).real / 2), 0, 1)
ink = (depth_in(LINES, SIZE) - 4).clip(0, 1) * strokes
photo = (240 - 200 * ink.max(0)).astype(np.uint8)[..., None]

# A detector sees the photo at half the size, and lights the core of each line.
tensor, to_photo = askew.image_to_tensor(photo, (120, 160))
in_tensor = askew.map_boxes(LINES, to_photo, inverse=True)
heatmap = (depth_in(in_tensor, tensor.shape[1:]).max(0) - 3.3).clip(0, 1)

found, scores = askew.heatmap_to_quads(heatmap)
quads = askew.map_quads(found, to_photo)
crops, widths = askew.crop_quads(photo, quads, (40, 300), keep_aspect=True, pad_value=255)

assert (askew.quad_iou(askew.boxes_to_quads(LINES), quads).max(1) > 0.7).all()
print("scores", scores.round(2), "widths", widths)

if len(sys.argv) > 1:
    enlarged = askew.resize(255 * heatmap[None, ..., None], SIZE, interpolation="nearest")
    stack = np.pad(crops[:, 0], [(0, 0), (20, 20), (10, 10)], constant_values=255).reshape(SIZE)
    panels = [(enlarged[0, ..., 0], quads), (photo[..., 0], quads), (stack, quads[:0])]
    save_png(Path(sys.argv[1]), np.hstack([outlined(*panel) for panel in panels]))
