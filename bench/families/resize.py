"""Resizing frames, and turning one into a detector's input."""

import ctypes
import functools
import math
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import askew
from bench import native, peers
from bench.harness import Benchmark, Contender, Prepared, Role

ROOT = Path(__file__).parents[2]
SIZES = {
    "224": (224, 224),
    "270p": (270, 480),
    "400p": (400, 700),
    "720p": (720, 1280),
    "1080p": (1080, 1920),
    "2048": (2048, 2048),
    "4K": (2160, 3840),
}
FILTERS: tuple[Literal["nearest", "linear", "cubic"], ...] = ("nearest", "linear", "cubic")
_OPENCV = "opencv-python-headless"


@dataclass(frozen=True)
class Scaling:
    """One channels-last frame."""

    before: str
    after: str
    dtype: str
    channels: int
    interpolation: Literal["nearest", "linear", "cubic"]
    antialias: bool = False
    flops = 0

    @property
    def name(self) -> str:
        """Such as "1080p-400p uint8 c3 linear antialias"."""
        name = f"{self.before}-{self.after} {self.dtype} c{self.channels} {self.interpolation}"
        return name + " antialias" * self.antialias

    @property
    def traffic(self) -> int:
        """The output, and the rows of the input that have a weight."""
        (height, width), after = SIZES[self.before], SIZES[self.after]
        taps = height if self.antialias else 2 ** FILTERS.index(self.interpolation)
        pixels = min(height, taps * after[0]) * width + math.prod(after)
        return pixels * self.channels * np.dtype(self.dtype).itemsize

    def make_inputs(self) -> "Frame":
        """Draws gentle waves, on which the peers' different cubics and ties agree closely.

        No contender's speed depends on the values.
        """
        y, x = (np.arange(side, dtype=np.float32) for side in SIZES[self.before])
        across = np.sin(x[:, None] / 40 + np.arange(self.channels, dtype=np.float32))
        photo = 128 + 60 * across + 60 * np.cos(y / 50)[:, None, None]
        return Frame(self, photo.astype(self.dtype))


@dataclass(frozen=True)
class Frame:
    """A case and its input."""

    case: Scaling
    photo: NDArray[Any]

    @property
    def size(self) -> tuple[int, int]:
        """The output's height and width."""
        return SIZES[self.case.after]

    def new_output(self) -> NDArray[Any]:
        """One that fails the comparison unless it is written."""
        return np.zeros((*self.size, self.case.channels), self.photo.dtype)


def _askew(data: Frame, threads: int) -> Prepared:
    context, output = askew.Context(threads), data.new_output()
    call = functools.partial(
        askew.resize,
        data.photo[None],
        data.size,
        interpolation=data.case.interpolation,
        antialias=data.case.antialias,
        out=output[None],
        context=context,
    )
    return Prepared(lambda: call()[0], lambda: context.scratch_peak)


def _opencv(data: Frame, threads: int) -> Prepared | None:
    import cv2

    if data.case.antialias:
        return None
    cv2.setNumThreads(threads)
    flags = (cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_CUBIC)
    flag, output = flags[FILTERS.index(data.case.interpolation)], data.new_output()

    def run() -> NDArray[Any]:
        cv2.resize(data.photo, data.size[::-1], output, interpolation=flag)
        return output

    return Prepared(run)


class _Image(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_size_t),
        ("height", ctypes.c_uint32),
        ("width", ctypes.c_uint32),
    )


@functools.cache
def _crate() -> ctypes.CDLL:
    manifest, target = ROOT / "bench/fast_image_resize/Cargo.toml", ROOT / "build/resize-peer"
    build = ("cargo", "build", "--quiet", "--locked", "--release")
    subprocess.run([*build, "--manifest-path", manifest, "--target-dir", target], check=True)
    built = next(path for path in target.glob("release/libresize_peer.*") if path.suffix != ".d")
    library = ctypes.CDLL(str(built))
    pointer, count, flag = ctypes.c_void_p, ctypes.c_uint32, ctypes.c_bool
    library.peer_new.argtypes, library.peer_new.restype = [ctypes.c_size_t], pointer
    library.peer_resize.argtypes = [
        pointer,
        _Image,
        _Image,
        count,
        flag,
        count,
        flag,
        count,
        pointer,
    ]
    library.peer_resize.restype = flag
    return library


@functools.cache
def _crate_peer(threads: int) -> Any:
    return _crate().peer_new(threads)


def _fast_image_resize(data: Frame, threads: int) -> Prepared:
    """The crate times itself, on the threads of its pool."""
    case, output = data.case, data.new_output()
    images = [_Image(a.ctypes.data, *a.shape[:2]) for a in (data.photo, output)]
    kind = case.channels, case.dtype == "float32", FILTERS.index(case.interpolation), case.antialias

    def time(calls: int, seconds: Any) -> None:
        if not _crate().peer_resize(_crate_peer(threads), *images, *kind, calls, seconds):
            raise RuntimeError(f"fast_image_resize refused {case.name}")

    return Prepared(native.TimedRun(time, output))


@dataclass(frozen=True)
class Letterbox:
    """A BGR frame to a YOLO model's input."""

    frame: str
    side: int
    flops = 0

    @property
    def name(self) -> str:
        """Such as "1080p to 640"."""
        return f"{self.frame} to {self.side}"

    @property
    def traffic(self) -> int:
        """The output, and two of the frame's rows for each of the picture's."""
        height, width = SIZES[self.frame]
        return 3 * (min(height, 2 * height * self.side // width) * width + 4 * self.side**2)

    def make_inputs(self) -> tuple[NDArray[np.uint8], int]:
        """Draws noise."""
        return np.random.default_rng(0).integers(
            0, 256, (*SIZES[self.frame], 3), np.uint8
        ), self.side


def _askew_letterbox(data: tuple[NDArray[np.uint8], int], threads: int) -> Prepared:
    photo, side = data
    context, batch = askew.Context(threads), np.full((1, 3, side, side), np.nan, np.float32)

    def run() -> NDArray[np.float32]:
        askew.image_to_tensor(
            photo,
            side,
            fit="letterbox",
            fill=114,
            std=255,
            swap_rb=True,
            out=batch[0],
            context=context,
        )
        return batch

    return Prepared(run, lambda: context.scratch_peak)


def _opencv_letterbox(data: tuple[NDArray[np.uint8], int], threads: int) -> Prepared:
    """Its three steps, each into memory that is kept. The frames are wider than they are tall."""
    import cv2

    cv2.setNumThreads(threads)
    peers.keep_freed_memory()
    photo, side = data
    height = round(photo.shape[0] * side / photo.shape[1])
    top = (side - height) // 2
    small, boxed = np.zeros((height, side, 3), np.uint8), np.zeros((side, side, 3), np.uint8)
    batch = np.zeros((1, 3, side, side), np.float32)
    steps = cv2.dnn.Image2BlobParams()
    steps.scalefactor, steps.swapRB = (1 / 255,) * 3, True

    def run() -> Any:
        cv2.resize(photo, (side, height), small)
        cv2.copyMakeBorder(
            small, top, side - height - top, 0, 0, cv2.BORDER_CONSTANT, boxed, (114,) * 3
        )
        return cv2.dnn.blobFromImageWithParams(boxed, batch, steps)

    return Prepared(run)


def _cases(before: str, after: str) -> list[Scaling]:
    kinds = [("uint8", 1), ("uint8", 4), ("float32", 1), ("float32", 3)]
    return [
        *(Scaling(before, after, "uint8", 3, interpolation) for interpolation in FILTERS),
        *(Scaling(before, after, dtype, channels, "linear") for dtype, channels in kinds),
    ]


SHRINKING = [
    *_cases("1080p", "400p"),
    Scaling("1080p", "720p", "uint8", 3, "linear"),
    Scaling("1080p", "224", "uint8", 3, "linear"),
    Scaling("1080p", "400p", "uint8", 3, "linear", antialias=True),
    Scaling("1080p", "224", "uint8", 3, "cubic", antialias=True),
    Scaling("1080p", "400p", "float32", 1, "cubic", antialias=True),
]
ENLARGING = _cases("400p", "1080p")

BENCHMARKS: list[Benchmark[Any]] = [
    *(
        Benchmark(
            name=name,
            title=title,
            cases=cases,
            contenders=[
                Contender("askew", Role.OURS, "askew", _askew),
                Contender("OpenCV", Role.PEER, _OPENCV, _opencv),
                Contender("fast_image_resize", Role.PEER, "fast_image_resize", _fast_image_resize),
            ],
            tolerance=0.013,  # Three codes: a nearest tie may go either way along each axis.
            time_share=0.25,
        )
        for name, title, cases in (
            ("resize_shrinking", "Shrinking a frame", SHRINKING),
            ("resize_enlarging", "Enlarging a frame", ENLARGING),
        )
    ),
    Benchmark(
        name="image_to_tensor",
        title="A frame to a letterboxed tensor",
        cases=[Letterbox("1080p", 640), Letterbox("720p", 416), Letterbox("400p", 1024)],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_letterbox),
            Contender("OpenCV", Role.PEER, _OPENCV, _opencv_letterbox),
        ],
        tolerance=1 / 255,
        time_share=0.4,
    ),
]
