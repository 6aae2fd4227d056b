"""Perspective warps of a 1080p frame, their gradients, and a batch of text crops."""

import functools
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.cases import fade
from bench.harness import Benchmark, Contender, Prepared, Role

Array = NDArray[Any]
Size = tuple[int, int]
Interpolation = Literal["nearest", "linear", "cubic"]

FRAME = (1080, 1920)
TAPS = {"nearest": 1, "linear": 4, "cubic": 16}
TIME_SHARE = 0.2
"""The calls are short and the cases many."""

_COS_45 = math.sqrt(0.5)
MOTIONS = {
    "mild": [[0.95, 0.03, 0.001], [-0.03, 0.96, 0.002], [0.04, 0.02, 1]],
    "45°": [[_COS_45, -_COS_45, 0], [_COS_45, _COS_45, 0], [0, 0, 1]],
    "half out": [[1, 0.02, 0.5], [-0.02, 1, 0.001], [0.02, 0, 1]],
}
"""From output to input, about the centre, in units of the image's width."""

_ALL_MOTIONS = MOTIONS | {"90°": [[0, -1, 0.0002], [1, 0, 0.0001], [0, 0, 1]]}


def _to_pixels(height: int, width: int) -> Array:
    return np.array([[width, 0, (width - 1) / 2], [0, width, (height - 1) / 2], [0, 0, 1]])


def _matrix(motion: str, before: Size, after: Size) -> Array:
    matrix: Array = _to_pixels(*before) @ _ALL_MOTIONS[motion] @ np.linalg.inv(_to_pixels(*after))
    return matrix


def _pixels_read(motion: str, before: Size, after: Size, taps: int) -> int:
    """About how many of the input's pixels a warp reaches, from a coarse grid over them."""
    y, x = np.meshgrid(*(np.linspace(0, side - 1, 64) for side in before), indexing="ij")
    inverse = np.linalg.inv(_matrix(motion, before, after))
    u, v, w = np.tensordot(inverse, np.stack([x, y, np.ones_like(x)]), 1)
    seen = (u >= 0) & (u < w * after[1]) & (v >= 0) & (v < w * after[0])
    return min(int(seen.mean() * math.prod(before)), taps * math.prod(after))


def _photo(channels: int, dtype: str, size: Size = FRAME) -> Array:
    """Ripples that fade to black at the edges, where libraries differ. No timing depends on it."""
    y, x, c = (axis.astype(np.float32) for axis in np.ogrid[: size[0], : size[1], :channels])
    margin = np.minimum(np.minimum(y, size[0] - 1 - y), np.minimum(x, size[1] - 1 - x))
    ripples = 128 + 60 * np.sin(x / 11 + c) + 60 * np.cos(y / 13 + 2 * c)
    photo: Array = (ripples * np.clip((margin - 2) / 64, 0, 1)).astype(dtype)
    return photo


def _opencv(threads: int) -> Any:
    import cv2

    cv2.setNumThreads(threads)
    return cv2


@dataclass(frozen=True)
class Frame:
    """One channels-last image, warped with a border of zeros."""

    interpolation: Interpolation
    dtype: str
    channels: int
    motion: str
    size: Size = FRAME
    zoom: float = 1
    """The output's sides over the input's."""
    denormal: bool = False

    @property
    def name(self) -> str:
        """Such as "uint8 x3 mild"."""
        size = f" {self.size[0]}x{self.size[1]}" * (self.size != FRAME)
        marks = f" zoom {self.zoom:g}" * (self.zoom != 1) + " denormal" * self.denormal
        return f"{self.dtype} x{self.channels} {self.motion}{size}{marks}"

    @property
    def output_size(self) -> Size:
        """Its height and width."""
        return round(self.size[0] * self.zoom), round(self.size[1] * self.zoom)

    @property
    def flops(self) -> int:
        """A multiply and an add for each tap, whether or not it is in the image."""
        return 2 * math.prod(self.output_size) * self.channels * TAPS[self.interpolation]

    @property
    def traffic(self) -> int:
        """The output, and the part of the input that shows in it."""
        read = _pixels_read(self.motion, self.size, self.output_size, TAPS[self.interpolation])
        return (read + math.prod(self.output_size)) * self.channels * np.dtype(self.dtype).itemsize

    def make_inputs(self) -> "FrameInputs":
        """Draws the image."""
        photo = _photo(self.channels, self.dtype, self.size)
        if self.denormal:
            fade(photo)
        matrix = _matrix(self.motion, self.size, self.output_size)
        return FrameInputs(self.interpolation, photo, matrix, self.output_size)


@dataclass(frozen=True)
class FrameInputs:
    """What all contenders share. Each writes into an output of its own."""

    interpolation: Interpolation
    photo: Array
    matrix: Array
    size: Size

    def new_output(self) -> Array:
        """One that fails the comparison unless it is written."""
        return np.full((*self.size, self.photo.shape[2]), 255, self.photo.dtype)


def _askew_frame(data: FrameInputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    photos, matrices = data.photo[None], data.matrix[None]
    output = data.new_output()[None]

    def run() -> Any:
        return askew.warp_perspective(
            photos,
            matrices,
            data.size,
            direction="output_to_input",
            interpolation=data.interpolation,
            out=output,
            context=context,
        )[0]

    return Prepared(run, lambda: context.scratch_peak)


def _opencv_frame(data: FrameInputs, threads: int) -> Prepared:
    cv2 = _opencv(threads)
    flags = getattr(cv2, f"INTER_{data.interpolation.upper()}") | cv2.WARP_INVERSE_MAP
    output = data.new_output()
    return Prepared(
        lambda: cv2.warpPerspective(data.photo, data.matrix, data.size[::-1], output, flags)
    )


@functools.cache
def _kornia_threads() -> set[int]:
    """Starts kornia-rs's pool, whose size is fixed for the process, and gives its thread ids."""
    import kornia_rs

    tasks = Path("/proc/self/task")
    before = set(tasks.iterdir())
    image = np.zeros((*FRAME, 3), np.uint8)
    kornia_rs.imgproc.warp_perspective(image, np.eye(3).ravel().tolist(), FRAME, "bilinear")
    return {int(task.name) for task in set(tasks.iterdir()) - before}


def _kornia_frame(data: FrameInputs, threads: int) -> Prepared:
    import kornia_rs

    # Elsewhere it keeps every core, which can only favour it.
    if hasattr(os, "sched_setaffinity"):
        for thread in _kornia_threads():
            os.sched_setaffinity(thread, sorted(os.sched_getaffinity(0))[:threads])
    matrix = np.linalg.inv(data.matrix).ravel().tolist()
    output = np.zeros_like(data.photo)
    return Prepared(
        lambda: kornia_rs.imgproc.warp_perspective(data.photo, matrix, FRAME, "bilinear", output)
    )


@dataclass(frozen=True)
class Lines:
    """Slanted lines of text on an RGB frame, made into a recogniser's input."""

    count: int = 64
    height: int = 48
    width: int = 320

    @property
    def name(self) -> str:
        """Such as "64 of 320x48"."""
        return f"{self.count} of {self.width}x{self.height}"

    @property
    def flops(self) -> int:
        """Those of the taps, and two to normalise."""
        return 3 * self.count * self.height * self.width * (2 * TAPS["linear"] + 2)

    @property
    def traffic(self) -> int:
        """About a byte is read for each float that is written."""
        return 3 * self.count * self.height * self.width * (1 + 4)

    def make_inputs(self) -> "LinesInputs":
        """Draws boxes of about the crops' size, turns them a little and jogs their corners."""
        random = np.random.default_rng(0)
        box = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (self.width / 2, self.height / 2)
        scale = random.uniform(0.7, 1.5, (self.count, 1))
        turn = np.exp(1j * random.uniform(-0.2, 0.2, (self.count, 1)))
        corners = (box[:, 0] + 1j * box[:, 1]) * scale * turn
        centres = random.uniform((260, 100), (FRAME[1] - 260, FRAME[0] - 100), (self.count, 1, 2))
        quads = np.stack([corners.real, corners.imag], -1) + centres
        quads += random.uniform(-2, 2, quads.shape)
        return LinesInputs(self, _photo(3, "uint8"), quads.astype(np.float32))


@dataclass(frozen=True)
class LinesInputs:
    """What all contenders share."""

    lines: Lines
    photo: Array
    quads: Array


MEAN = STD = 127.5


def _askew_lines(data: LinesInputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    size = (data.lines.height, data.lines.width)
    output = np.full((data.lines.count, 3, *size), np.nan, np.float32)

    def run() -> Any:
        return askew.crop_quads(
            data.photo, data.quads, size, mean=MEAN, std=STD, out=output, context=context
        )[0]

    return Prepared(run, lambda: context.scratch_peak)


def _opencv_lines(data: LinesInputs, threads: int) -> Prepared:
    """Its matrices are found beforehand, although askew's are not."""
    cv2 = _opencv(threads)
    peers.keep_freed_memory()
    height, width = data.lines.height, data.lines.width
    box = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    matrices = [cv2.getPerspectiveTransform(box - 0.5, quad - 0.5) for quad in data.quads]
    crops = [np.zeros((height, width, 3), np.uint8) for _ in matrices]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP

    def run() -> Any:
        for matrix, crop in zip(matrices, crops, strict=True):
            cv2.warpPerspective(
                data.photo, matrix, (width, height), crop, flags, cv2.BORDER_REPLICATE
            )
        return cv2.dnn.blobFromImages(crops, 1 / STD, mean=(MEAN,) * 3)

    return Prepared(run)


@dataclass(frozen=True)
class Batch:
    """Planar float32 images, each warped to its own size."""

    shape: tuple[int, int, int, int]
    motion: str

    @property
    def name(self) -> str:
        """Such as "1x3x1080x1920 mild"."""
        return f"{'x'.join(map(str, self.shape))} {self.motion}"

    @property
    def flops(self) -> int:
        """Those of the forward, once for the image and once for each coordinate."""
        return 3 * 2 * math.prod(self.shape) * TAPS["linear"]

    @property
    def traffic(self) -> int:
        """The input's gradient, and the parts of the input and the output's gradient that meet."""
        size = self.shape[2:]
        met = _pixels_read(self.motion, size, size, TAPS["linear"])
        return 4 * math.prod(self.shape[:2]) * (math.prod(size) + 2 * met)

    def make_inputs(self) -> "BatchInputs":
        """Draws noise."""
        random = np.random.default_rng(0)
        size = self.shape[2:]
        matrices = np.tile(_matrix(self.motion, size, size), (self.shape[0], 1, 1))
        grad_output, input = random.random((2, *self.shape), np.float32)
        return BatchInputs(grad_output, input, matrices)


@dataclass(frozen=True)
class BatchInputs:
    """What all contenders share. They find both gradients, and the image's are compared."""

    grad_output: Array
    input: Array
    matrices: Array


def _askew_backward(data: BatchInputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    gradients = np.full_like(data.input, np.nan), np.empty_like(data.matrices)

    def run() -> Any:
        return askew.warp_perspective_backward(
            data.grad_output,
            data.input,
            data.matrices,
            direction="output_to_input",
            layout="NCHW",
            out=gradients,
            context=context,
        )[0]

    return Prepared(run, lambda: context.scratch_peak)


def _torch_backward(data: BatchInputs, threads: int) -> Prepared:
    """Its grid is made beforehand, and it is spared the step from there back to the matrices."""
    height, width = data.input.shape[2:]
    y, x = np.mgrid[:height, :width]
    points = np.einsum("nij,jhw->nhwi", data.matrices, np.stack([x, y, np.ones_like(x)]))
    grid = 2 * points[..., :2] / points[..., 2:] / (width - 1, height - 1) - 1

    inputs = {
        "grad_output": data.grad_output,
        "input": data.input,
        "grid": np.ascontiguousarray(grid, np.float32),
    }
    return peers.torch_grid_sample_backward(inputs, align_corners=True, threads=threads)


_PIXELS = (("uint8", 1), ("uint8", 3), ("uint8", 4), ("float32", 1), ("float32", 3))
_ASKEW = Contender("askew", Role.OURS, "askew", _askew_frame)
_OPENCV = Contender("OpenCV", Role.PEER, "opencv-python-headless", _opencv_frame)


def _frames(interpolation: Interpolation, tolerance: float) -> Benchmark[FrameInputs]:
    return Benchmark(
        name=f"warp_{interpolation}",
        title=f"Perspective warp of 1080p, {interpolation}",
        cases=[Frame(interpolation, *pixel, motion) for pixel in _PIXELS for motion in MOTIONS],
        contenders=[_ASKEW, _OPENCV],
        tolerance=tolerance,
        time_share=TIME_SHARE,
    )


BENCHMARKS: list[Benchmark[Any]] = [
    _frames("linear", tolerance=0.005),
    _frames("nearest", tolerance=0.06),  # Next to a tie, either neighbour is right.
    _frames("cubic", tolerance=0.005),
    Benchmark(
        name="warp_rgb",
        title="Perspective warp of 1080p, linear, on the one form that kornia-rs takes",
        cases=[Frame("linear", "uint8", 3, motion) for motion in MOTIONS],
        contenders=[_ASKEW, Contender("kornia-rs", Role.PEER, "kornia-rs", _kornia_frame)],
        tolerance=0.01,
        time_share=TIME_SHARE,
    ),
    Benchmark(
        name="warp_crops",
        title="Quads to a normalised batch",
        cases=[Lines()],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_lines),
            Contender("OpenCV", Role.PEER, "opencv-python-headless", _opencv_lines),
        ],
        tolerance=1 / STD,
        time_share=TIME_SHARE,
    ),
    Benchmark(
        name="warp_backward",
        title="Gradients of a linear warp, float32",
        cases=[
            *(Batch((1, 3, *FRAME), motion) for motion in MOTIONS),
            Batch((16, 3, 256, 256), "mild"),
        ],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_backward),
            Contender("PyTorch", Role.PEER, "torch", _torch_backward),
        ],
        tolerance=1e-3,
        time_share=2 * TIME_SHARE,
    ),
]
