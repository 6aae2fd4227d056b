"""Bilinear sampling at a grid's points, on an image and on a detector's features."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.harness import Benchmark, Contender, Prepared, Role

Inputs = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Sampling:
    """Planar float32 input, with zeros outside."""

    name: str
    input: tuple[int, int, int, int]
    grid: tuple[int, int]
    smooth: bool
    """A flow that bends the picture by up to 2%, or else points all over it and a little beyond."""

    @property
    def flops(self) -> int:
        """Those of the four taps."""
        return 8 * math.prod(self.input[:2]) * math.prod(self.grid)

    def make_inputs(self) -> Inputs:
        """Draws noise, and the grid."""
        random = np.random.default_rng(0)
        shape = (self.input[0], *self.grid, 2)
        grid = random.uniform(-1.02, 1.02, shape)
        if self.smooth:
            y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in self.grid), indexing="ij")
            grid[:] = np.stack([x + 0.04 * np.sin(5 * y), y + 0.04 * np.cos(7 * x)], -1)
        inputs = {"input": random.random(self.input), "grid": grid}
        inputs["grad_output"] = random.random((*self.input[:2], *self.grid))
        return {name: array.astype(np.float32) for name, array in inputs.items()}


def _operands(data: Inputs) -> Inputs:
    return {"input": data["input"], "grid": data["grid"]}


def _askew(data: Inputs, threads: int) -> Prepared:
    context, output = askew.Context(threads), np.full_like(data["grad_output"], np.nan)
    input, grid = data["input"], data["grid"]
    return Prepared(
        lambda: askew.grid_sample(input, grid, out=output, context=context),
        lambda: context.scratch_peak,
    )


def _torch(data: Inputs, threads: int) -> Prepared:
    from torch.nn.functional import grid_sample

    options = {"align_corners": False}
    return peers.torch_call(grid_sample, options, inputs=_operands(data), threads=threads)


def _onnxruntime(data: Inputs, threads: int) -> Prepared:
    return peers.onnxruntime_node(
        "GridSample",
        ["input", "grid"],
        {},
        inputs=_operands(data),
        constants={},
        output=np.empty_like(data["grad_output"]),
        threads=threads,
    )


def _askew_backward(data: Inputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    arguments = data["grad_output"], data["input"], data["grid"]
    gradients = np.full_like(data["input"], np.nan), np.empty_like(data["grid"])
    return Prepared(
        lambda: askew.grid_sample_backward(*arguments, out=gradients, context=context).input,
        lambda: context.scratch_peak,
    )


def _torch_backward(data: Inputs, threads: int) -> Prepared:
    return peers.torch_grid_sample_backward(data, align_corners=False, threads=threads)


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
        cases=CASES,
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_backward),
            Contender("PyTorch", Role.PEER, "torch", _torch_backward),
        ],
        tolerance=1e-3,
        time_share=0.4,
    ),
]
