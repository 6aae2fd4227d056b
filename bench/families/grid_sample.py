"""Bilinear sampling at a grid's points, on an image and on a detector's features."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.harness import Benchmark, Contender, Prepared, Role


@dataclass(frozen=True)
class Sampling:
    """Planar float32 input."""

    name: str
    input: tuple[int, int, int, int]
    grid: tuple[int, int]
    smooth: bool
    """A flow that bends the picture by up to 2%, or else points all over it and a little beyond."""
    padding: Literal["zeros", "border", "reflection"] = "zeros"
    backward: bool = False

    @property
    def flops(self) -> int:
        """Those of the four taps. Going backward, once for the image and once for the grid."""
        return 8 * math.prod(self.input[:2]) * math.prod(self.grid) * (1 + self.backward)

    @property
    def traffic(self) -> int:
        """Few points leave most of the input unread, but its gradient is written whole."""
        points = self.input[0] * math.prod(self.grid)
        outputs, pixels = points * self.input[1], math.prod(self.input)
        forward = 2 * points + outputs + min(pixels, 4 * outputs)
        return 4 * (forward + (2 * points + pixels) * self.backward)

    def make_inputs(self) -> "Inputs":
        """Draws noise, and the grid."""
        random = np.random.default_rng(0)
        shape = (self.input[0], *self.grid, 2)
        grid = random.uniform(-1.02, 1.02, shape)
        if self.smooth:
            y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in self.grid), indexing="ij")
            grid[:] = np.stack([x + 0.04 * np.sin(5 * y), y + 0.04 * np.cos(7 * x)], -1)
        inputs = {"input": random.random(self.input), "grid": grid}
        inputs["grad_output"] = random.random((*self.input[:2], *self.grid))
        return Inputs(self, {name: array.astype(np.float32) for name, array in inputs.items()})


@dataclass(frozen=True)
class Inputs:
    """What all contenders share."""

    case: Sampling
    arrays: dict[str, NDArray[np.float32]]

    @property
    def operands(self) -> peers.Arrays:
        """Those of the forward pass."""
        return {name: self.arrays[name] for name in ("input", "grid")}


def _askew(data: Inputs, threads: int) -> Prepared:
    context, output = askew.Context(threads), np.full_like(data.arrays["grad_output"], np.nan)
    input, grid = data.arrays["input"], data.arrays["grid"]
    return Prepared(
        lambda: askew.grid_sample(
            input, grid, "bilinear", data.case.padding, out=output, context=context
        ),
        lambda: context.scratch_peak,
    )


def _torch(data: Inputs, threads: int) -> Prepared:
    from torch.nn.functional import grid_sample

    options = {"align_corners": False, "padding_mode": data.case.padding}
    return peers.torch_call(grid_sample, options, inputs=data.operands, threads=threads)


def _onnxruntime(data: Inputs, threads: int) -> Prepared:
    return peers.onnxruntime_node(
        "GridSample",
        ["input", "grid"],
        {"padding_mode": data.case.padding},
        inputs=data.operands,
        constants={},
        output=np.empty_like(data.arrays["grad_output"]),
        threads=threads,
    )


def _askew_backward(data: Inputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    arguments = data.arrays["grad_output"], data.arrays["input"], data.arrays["grid"]
    gradients = np.full_like(data.arrays["input"], np.nan), np.empty_like(data.arrays["grid"])
    return Prepared(
        lambda: askew.grid_sample_backward(*arguments, out=gradients, context=context).input,
        lambda: context.scratch_peak,
    )


def _torch_backward(data: Inputs, threads: int) -> Prepared:
    return peers.torch_grid_sample_backward(data.arrays, align_corners=False, threads=threads)


CASES = [
    Sampling("3x1080x1920", (1, 3, 1080, 1920), (1080, 1920), smooth=True),
    Sampling("RT-DETR 8x32x80x80", (8, 32, 80, 80), (300, 4), smooth=False),
]

BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        name="grid_sample",
        title="Bilinear grid_sample, float32",
        cases=CASES,
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew),
            Contender("PyTorch", Role.PEER, "torch", _torch),
            Contender("ONNX Runtime", Role.PEER, "onnxruntime", _onnxruntime),
        ],
        tolerance=1e-3,
        time_share=0.4,
    ),
    Benchmark(
        name="grid_sample_backward",
        title="Gradients of bilinear grid_sample, float32",
        cases=[replace(case, backward=True) for case in CASES],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_backward),
            Contender("PyTorch", Role.PEER, "torch", _torch_backward),
        ],
        tolerance=1e-3,
        time_share=0.4,
    ),
]
