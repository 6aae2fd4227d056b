"""Resizing batches of planar frames."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import torch
from torch.nn.functional import interpolate

import askew
from bench.gpu.harness import Benchmark, Contender, Precision, Tensors
from bench.gpu.rig import Rig, Run
from bench.harness import Role


@dataclass(frozen=True)
class Frames:
    """Of three channels."""

    before: tuple[int, int]
    after: tuple[int, int]
    interpolation: Literal["linear", "cubic"]
    antialias: bool = False
    batch: int = 8
    flops: int = 0

    @property
    def name(self) -> str:
        """Such as "1080-400 linear antialias"."""
        name = f"{self.before[0]}-{self.after[0]} {self.interpolation}"
        return name + " antialias" * self.antialias

    def in_pytorch(self, input: torch.Tensor) -> torch.Tensor:
        """PyTorch's way."""
        mode = f"bi{self.interpolation}"
        output: torch.Tensor = interpolate(input, self.after, mode=mode, antialias=self.antialias)
        return output


def _shrink(frames: Frames) -> Frames:
    before, after = ((height // 50, width // 50) for height, width in (frames.before, frames.after))
    return replace(frames, before=before, after=after, batch=1)


def _draw(frames: Frames, device: str) -> Tensors:
    return {"input": torch.randn((frames.batch, 3, *frames.before), device=device)}


def _reference(frames: Frames, data: Tensors) -> torch.Tensor:
    """PyTorch's code for the CPU."""
    return frames.in_pytorch(data["input"].cpu()).to(data["input"].device)


def _askew(frames: Frames, data: Tensors, precision: Precision, rig: Rig) -> Run:
    # It fails the comparison unless all of it is written.
    output = data["input"].new_full((frames.batch, 3, *frames.after), math.nan)
    return partial(
        askew.resize,
        rig.lend(data["input"]),
        frames.after,
        interpolation=frames.interpolation,
        antialias=frames.antialias,
        layout="NCHW",
        out=rig.lend(output),
    )


def _pytorch(frames: Frames, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(frames.in_pytorch, data["input"])


BENCHMARKS = [
    Benchmark(
        name="resize",
        title="Resizing",
        cases=[
            Frames((1080, 1920), (400, 700), "linear"),
            Frames((400, 700), (1080, 1920), "linear"),
            Frames((400, 700), (1080, 1920), "cubic"),
            Frames((1080, 1920), (224, 224), "linear", antialias=True),
        ],
        shrink=_shrink,
        draw=_draw,
        reference=_reference,
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew),
            Contender("PyTorch", Role.PEER, "torch", _pytorch),
        ],
        targets={},
        # PyTorch places its samples in float32, which shows on noise.
        precisions=[Precision("float32", torch.float32, False, 1e-5, 1e-3)],
    )
]
