"""Region pooling, in the heads of detectors that use it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.guests import roi as guests
from bench.harness import Benchmark, Contender, Prepared, Role
from bench.host import MMCV, MXNET

BINS = 7
STRIDE = 16
SMALLEST_SIDE, LARGEST_SIDE = 2, 32
"""Of a box, in the map's pixels."""


@dataclass(frozen=True)
class Head:
    """Boxes of any size between the limits, spread over one map."""

    operator: str
    shape: tuple[int, int, int]
    boxes: int = 300
    samples: int = 2
    """Along each side of a bin. 0 is adaptive."""
    classes: int = 0
    """Those of the offsets."""
    backward: bool = False
    batch: int = 1

    @property
    def name(self) -> str:
        """Such as "roi_align 256x50x84 K300 n2"."""
        samples = f" n{self.samples}" if self.samples else ""
        classes = f" Q{self.classes}" if self.classes > 1 else ""
        sizes = f"{'x'.join(map(str, self.shape))} K{self.boxes}{samples}{classes}"
        sizes += f" of {self.batch}" * (self.batch > 1)
        return f"{self.operator}{'_backward' if self.backward else ''} {sizes}"

    @property
    def output_shape(self) -> tuple[int, int, int, int]:
        """Only the position-sensitive operators have fewer channels than their input."""
        return self.boxes, self.shape[0] // (BINS**2 if "ps" in self.operator else 1), BINS, BINS

    @property
    def flops(self) -> int:
        """Those of four taps a sample, counting 2x2 samples where their number varies."""
        return 8 * (self.samples or 2) ** 2 * math.prod(self.output_shape)

    @property
    def traffic(self) -> int:
        """Few boxes leave most of the map unread, but its gradient is written whole."""
        outputs, pixels = math.prod(self.output_shape), self.batch * math.prod(self.shape)
        return 4 * (outputs + (pixels if self.backward else min(pixels, self.flops // 2)))

    @property
    def options(self) -> dict[str, Any]:
        """As askew names them."""
        sampled = {"sampling_ratio": self.samples}
        own: dict[str, dict[str, Any]] = {
            "roi_align": sampled | {"aligned": True},
            "roi_align_rotated": sampled | {"aligned": True, "clockwise": True},
            "ps_roi_align": sampled,
            "ps_roi_pool": {},
            "deform_roi_pool": sampled,
            "deform_psroi_pool": {
                "output_channels": self.output_shape[1],
                "group_size": BINS,
                "samples_per_part": self.samples,
                "offset_scale": 0.1,
            },
        }
        return {"output_size": BINS, "spatial_scale": 1 / STRIDE} | own[self.operator]

    def make_inputs(self) -> "Inputs":
        """Boxes avoid the far edges, where torchvision's `ps_roi_pool` has a wrong gradient."""
        random = np.random.default_rng(0)
        room = np.array(self.shape[:0:-1]) - 3
        sides = random.uniform(SMALLEST_SIDE, np.minimum(room, LARGEST_SIDE), (self.boxes, 2))
        corners = random.uniform(0, room - sides)
        if self.operator == "roi_align_rotated":
            angles = random.uniform(-math.pi, math.pi, (self.boxes, 1))
            columns = [(corners + sides / 2) * STRIDE, sides * STRIDE, angles]
        else:
            columns = [corners * STRIDE, (corners + sides) * STRIDE]
        images = np.arange(self.boxes)[:, None] * self.batch // self.boxes
        arrays = {
            "input": random.standard_normal((self.batch, *self.shape), np.float32),
            "rois": np.hstack([images, *columns]).astype(np.float32),
        }
        if self.classes:
            offset_shape = (self.boxes, 2 * self.classes, BINS, BINS)
            arrays["offset"] = random.standard_normal(offset_shape, np.float32)
        if self.backward:
            arrays["grad_output"] = random.standard_normal(self.output_shape, np.float32)
        return Inputs(self, arrays, arrays["rois"][:, 1:].copy())


@dataclass(frozen=True)
class Inputs:
    """The tensors that all contenders share."""

    head: Head
    arrays: Mapping[str, NDArray[np.float32]]
    corners: NDArray[np.float32]
    """The boxes without their batch indices, as ONNX takes them."""

    def new_output(self) -> NDArray[np.float32]:
        """An output that fails the comparison unless all of it is written."""
        return np.full(self.head.output_shape, np.nan, np.float32)


C4 = (256, 50, 84)
P2 = (256, 200, 336)
R_FCN = (1029, 38, 63)

TRAINED = (
    Head("roi_align", C4),
    Head("roi_align_rotated", C4),
    Head("ps_roi_align", R_FCN),
    Head("ps_roi_pool", R_FCN, samples=0),
    Head("deform_psroi_pool", R_FCN, samples=4, classes=1),
    Head("deform_psroi_pool", R_FCN, samples=4, classes=21),
    Head("deform_roi_pool", C4, classes=1),
)


def _askew(data: Inputs, threads: int) -> Prepared:
    head, context = data.head, askew.Context(threads)
    function = getattr(askew, head.operator + ("_backward" if head.backward else ""))
    if head.backward:
        outs = [
            np.full_like(data.arrays[n], np.nan) for n in ("input", "offset") if n in data.arrays
        ]
    else:
        outs = [data.new_output()]
        if head.operator == "deform_psroi_pool":
            outs.append(np.empty(head.output_shape, np.int32))
    out = outs if len(outs) > 1 else outs[0]
    arguments = {**data.arrays, **head.options, "out": out, "context": context}

    def run() -> NDArray[np.float32]:
        function(**arguments)
        return outs[0]

    return Prepared(run, lambda: context.scratch_peak)


def _onnxruntime(data: Inputs, threads: int) -> Prepared | None:
    if data.head.operator != "roi_align":
        return None
    rois = data.arrays["rois"]
    inputs = {"input": data.arrays["input"], "boxes": data.corners}
    attributes = {
        "output_height": BINS,
        "output_width": BINS,
        "sampling_ratio": data.head.samples,
        "spatial_scale": 1 / STRIDE,
    }
    return peers.onnxruntime_node(
        "RoiAlign",
        [*inputs, "images"],
        attributes,
        constants={"images": rois[:, 0].astype(np.int64)},
        inputs=inputs,
        output=data.new_output(),
        threads=threads,
        opset=16,
    )


def _torchvision(data: Inputs, threads: int) -> Prepared | None:
    if data.head.operator not in ("roi_align", "ps_roi_align", "ps_roi_pool"):
        return None
    import torch

    torch.set_num_threads(threads)
    peers.keep_freed_memory()
    return Prepared(guests.torchvision(data.head.operator, data.arrays, data.head.options))


def _mmcv(data: Inputs, threads: int) -> Prepared | None:
    if data.head.operator not in ("roi_align", "roi_align_rotated"):
        return None
    return MMCV.prepare(threads, guests.mmcv, data.head.operator, data.arrays, data.head.options)


def _mxnet(data: Inputs, threads: int) -> Prepared | None:
    if data.head.operator != "deform_psroi_pool":
        return None
    return MXNET.prepare(threads, guests.mxnet, data.arrays, data.head.options)


_OURS = Contender("askew", Role.OURS, "askew", _askew)
_WITH_GRADIENTS = [
    Contender("torchvision", Role.PEER, "torchvision", _torchvision),
    Contender("mmcv", Role.PEER, "mmcv", _mmcv),
    Contender("MXNet", Role.PEER, "mxnet", _mxnet),
]

BENCHMARKS = [
    Benchmark(
        name="roi_forward",
        title="Region pooling, float32",
        cases=[
            *TRAINED,
            Head("ps_roi_align", R_FCN, samples=4),
            Head("roi_align", C4, samples=0),
            Head("roi_align", P2),
            Head("roi_align", P2, boxes=1),
        ],
        contenders=[
            _OURS,
            Contender("ONNX Runtime", Role.PEER, "onnxruntime", _onnxruntime),
            *_WITH_GRADIENTS,
        ],
        tolerance=1e-4,
        time_share=0.4,
    ),
    Benchmark(
        name="roi_backward",
        title="Gradients of region pooling, float32",
        cases=[replace(head, backward=True) for head in TRAINED],
        contenders=[_OURS, *_WITH_GRADIENTS],
        tolerance=1e-4,
        time_share=0.4,
    ),
]
