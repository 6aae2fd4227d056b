"""Rotated IoU and suppression, dense maps to quads, and least rectangles."""

import ctypes
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import askew
from bench import native, peers
from bench.guests import geometry as guests
from bench.harness import Benchmark, Contender, Prepared, Role
from bench.host import MMCV

Array = NDArray[Any]

THRESHOLD = 0.3
CELL_SIZE = 4.0
TIME_SHARE = 0.4


def scatter(count: int, field: float = 1024, seed: int = 0) -> Array:
    """Boxes with sides of 10 to 90 and any angle, spread evenly over a square."""
    low, high = [0, 0, 10, 10, -math.pi], [field, field, 90, 90, math.pi]
    return np.random.default_rng(seed).uniform(low, high, (count, 5)).astype(np.float32)


def _askew(function: Callable[..., Any], threads: int, *given: Any, **named: Any) -> Prepared:
    context = askew.Context(num_threads=threads)
    run = functools.partial(function, *given, **named, context=context)
    return Prepared(run, lambda: context.scratch_peak)


@dataclass(frozen=True)
class Pairs:
    """Two lists of boxes."""

    count: int
    piled: bool
    flops = 0

    @property
    def name(self) -> str:
        """Such as "1000x1000 spread"."""
        return f"{self.count}x{self.count} {'all overlap' if self.piled else 'spread'}"

    @property
    def traffic(self) -> int:
        """The matrix."""
        return 4 * self.count**2

    def make_inputs(self) -> tuple[Array, Array]:
        """Centres that are less than 10 apart make every pair overlap."""
        field = 7 if self.piled else 1024
        return scatter(self.count, field), scatter(self.count, field, seed=1)


def _askew_iou(lists: tuple[Array, Array], threads: int) -> Prepared:
    out = np.empty((len(lists[0]), len(lists[1])), np.float32)
    return _askew(askew.box_iou_rotated, threads, *lists, out=out)


def _torchvision_iou(lists: tuple[Array, Array], threads: int) -> Prepared:
    import torch

    torch.set_num_threads(threads)
    peers.keep_freed_memory()
    return Prepared(guests.torchvision_iou(*lists))


@dataclass(frozen=True)
class Detections:
    """What suppression is given."""

    shapes: Array
    scores: Array
    method: Literal["iou", "probiou"] = "iou"


@dataclass(frozen=True)
class Scene:
    """Boxes on which libraries that differ in their rules agree."""

    count: int
    flops = traffic = 0

    @property
    def name(self) -> str:
        """Such as "3000 boxes"."""
        return f"{self.count} boxes"

    def make_inputs(self) -> Detections:
        """OpenCV counts a box inside another as an IoU of 1, so such boxes are moved."""
        boxes, random = scatter(self.count), np.random.default_rng(1)
        areas = boxes[:, 2] * boxes[:, 3]
        moved = np.arange(self.count)
        while moved.size:
            iou = askew.box_iou_rotated(boxes[moved], boxes)
            ratio = areas[moved, None] / areas
            nested = (iou > 0.99 * np.minimum(ratio, 1 / ratio)) & (iou < THRESHOLD)
            rows, columns = np.nonzero(nested | (abs(iou - THRESHOLD) < 1e-4))
            moved = np.unique(np.where(ratio[rows, columns] < 1, moved[rows], columns))
            boxes[moved, :2] = random.uniform(0, 1024, (moved.size, 2))
        return Detections(boxes, random.permutation(self.count).astype(np.float32) + 1)


@dataclass(frozen=True)
class Survey:
    """As on an aerial image: the area grows with the count, at 3,000 boxes to 1024 squared."""

    count: int
    kind: Literal["boxes", "mixed sizes", "probiou", "probiou mixed sizes", "quads"]
    flops = traffic = 0

    @property
    def name(self) -> str:
        """Such as "20000 probiou"."""
        return f"{self.count} {self.kind}"

    def make_inputs(self) -> Detections:
        """Mixed sizes span a factor of 1,000, and each octave of them covers the same area."""
        boxes = scatter(self.count, 1024 * math.sqrt(self.count / 3000))
        random = np.random.default_rng(1)
        if "mixed" in self.kind:
            boxes[:, 2:4] *= 0.25 / np.sqrt(random.uniform(1e-6, 1, (self.count, 1)))
        return Detections(
            askew.boxes_to_quads(boxes) if self.kind == "quads" else boxes,
            random.random(self.count, np.float32),
            "probiou" if "probiou" in self.kind else "iou",
        )


def _askew_nms(data: Detections, threads: int) -> Prepared:
    arguments = data.shapes, data.scores, THRESHOLD
    if data.shapes.ndim == 3:
        return _askew(askew.nms_quads, threads, *arguments)
    return _askew(askew.nms_rotated, threads, *arguments, method=data.method)


def _opencv_nms(data: Detections, threads: int) -> Prepared:
    import cv2

    cv2.setNumThreads(threads)
    rects = [((x, y), (w, h), math.degrees(t)) for x, y, w, h, t in data.shapes.tolist()]
    scores = data.scores.tolist()
    return Prepared(lambda: cv2.dnn.NMSBoxesRotated(rects, scores, 0, THRESHOLD))


@dataclass(frozen=True)
class Map:
    """A rectangle at any angle in each cell."""

    shape: tuple[int, int, int]
    flops = 0

    @property
    def name(self) -> str:
        """Such as "8x256x256"."""
        return "x".join(map(str, self.shape))

    @property
    def traffic(self) -> int:
        """Five numbers in, and eight out."""
        return 4 * (5 + 8) * math.prod(self.shape)

    def make_inputs(self) -> Array:
        """Channels last."""
        low, high = [5, 5, 5, 5, -math.pi], [45, 45, 45, 45, math.pi]
        return np.random.default_rng(0).uniform(low, high, (*self.shape, 5)).astype(np.float32)


def _askew_corners(rrects: Array, threads: int) -> Prepared:
    out = np.empty((*rrects.shape[:3], 4, 2), np.float32)
    return _askew(askew.rrect_to_quads, threads, rrects, CELL_SIZE, out=out)


@functools.cache
def _plain_loop() -> Any:
    loop = native.load(Path(__file__).with_name("plain_corners.c"), "-lm").plain_corners
    loop.argtypes = [ctypes.c_void_p, *[ctypes.c_int64] * 3, ctypes.c_float, ctypes.c_void_p]
    return loop


def _plain_corners(rrects: Array, threads: int) -> Prepared:
    """It has one thread."""
    loop, out = _plain_loop(), np.empty((*rrects.shape[:3], 4, 2), np.float32)

    def run() -> Array:
        loop(rrects.ctypes.data, *rrects.shape[:3], CELL_SIZE, out.ctypes.data)
        return out

    return Prepared(run)


@dataclass(frozen=True)
class Clouds:
    """Sets of points that each fill a tilted ellipse."""

    sets: int
    points: int
    flops = 0

    @property
    def name(self) -> str:
        """Such as "1000 sets of 100"."""
        return f"{self.sets} set{'s' * (self.sets > 1)} of {self.points}"

    @property
    def traffic(self) -> int:
        """The points."""
        return 8 * self.sets * self.points

    def make_inputs(self) -> Array:
        """`[sets, points, 2]`."""
        random, shape = np.random.default_rng(0), (self.sets, self.points)
        disc = np.sqrt(random.random(shape)) * np.exp(2j * np.pi * random.random(shape))
        cloud = (90 * disc.real + 20j * disc.imag) * np.exp(7j * random.random((self.sets, 1)))
        return np.stack([cloud.real, cloud.imag], -1).astype(np.float32)


@dataclass(frozen=True)
class _Areas:
    """What the libraries' conventions leave to compare. It is worked out only if looked at."""

    sizes: Any

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.prod(self.sizes, axis=1)


def _askew_rects(clouds: Array, threads: int) -> Prepared:
    offsets = np.arange(len(clouds) + 1) * clouds.shape[1]
    ready = _askew(askew.min_area_rect, threads, clouds.reshape(-1, 2), offsets)
    return Prepared(lambda: _Areas(np.asarray(ready.run())[:, 2:4]), ready.scratch_bytes)


def _opencv_rects(clouds: Array, threads: int) -> Prepared:
    import cv2

    cv2.setNumThreads(threads)
    sets = list(clouds)
    return Prepared(lambda: _Areas([cv2.minAreaRect(points)[1] for points in sets]))


_OPENCV = "opencv-python-headless"

BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        name="geometry_iou",
        title="IoU of rotated boxes",
        cases=[Pairs(1000, piled=False), Pairs(1000, piled=True)],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_iou),
            Contender("torchvision", Role.PEER, "torchvision", _torchvision_iou),
            Contender("mmcv", Role.PEER, "mmcv", lambda x, n: MMCV.prepare(n, guests.mmcv_iou, *x)),
        ],
        tolerance=1e-3,
        time_share=TIME_SHARE,
    ),
    Benchmark(
        name="geometry_nms",
        title=f"Suppression of rotated boxes at {THRESHOLD}",
        cases=[Scene(3000)],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_nms),
            Contender("OpenCV", Role.PEER, _OPENCV, _opencv_nms),
        ],
        tolerance=0,
        time_share=TIME_SHARE,
    ),
    Benchmark(
        name="geometry_survey",
        title="Suppression of ten times the shapes, at the same density",
        cases=[
            Survey(count, kind)
            for kind in ("boxes", "mixed sizes", "probiou", "probiou mixed sizes", "quads")
            for count in (20_000, 200_000)
        ],
        contenders=[Contender("askew", Role.OURS, "askew", _askew_nms)],
        tolerance=0,
        time_share=TIME_SHARE,
    ),
    Benchmark(
        name="geometry_corners",
        title="A dense map of rectangles to quads",
        cases=[Map((8, 256, 256)), Map((1, 160, 160))],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_corners),
            Contender("plain loop", Role.PEER, "askew", _plain_corners),
        ],
        tolerance=1e-6,
        time_share=TIME_SHARE,
    ),
    Benchmark(
        name="geometry_rects",
        title="Least rectangles",
        cases=[Clouds(1000, 100), Clouds(1, 100_000)],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_rects),
            Contender("OpenCV", Role.PEER, _OPENCV, _opencv_rects),
        ],
        tolerance=1e-4,
        time_share=TIME_SHARE,
    ),
]
