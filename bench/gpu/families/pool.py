"""Pooling and upsampling, in the layers of the CPU benchmark."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch

from bench.families.pool import POOLING, UPSAMPLING, Layer
from bench.gpu.harness import PRECISIONS, Benchmark, Contender, Precision, Tensors
from bench.gpu.rig import Rig, Run
from bench.harness import Role


def _shrink(layer: Layer) -> Layer:
    return replace(layer, batch=2, channels=3, size=(layer.kernel,) * len(layer.size))


def _draw(layer: Layer, device: str) -> Tensors:
    return {"input": torch.randn(layer.input_shape, device=device)}


def _in_layout(layer: Layer) -> Callable[[torch.Tensor], torch.Tensor]:
    forward = layer.torch_function()
    if layer.channels_last:
        return lambda input: forward(input.movedim(-1, 1)).movedim(1, -1)
    return forward


def _reference(layer: Layer, data: Tensors) -> torch.Tensor:
    """PyTorch's code for the CPU."""
    return _in_layout(layer)(data["input"].cpu()).to(data["input"].device)


def _askew(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    # It fails the comparison unless all of it is written.
    output = data["input"].new_full(layer.output_shape, math.nan)
    return partial(layer.askew_call(rig.lend(data["input"])), out=rig.lend(output))


def _pytorch(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(_in_layout(layer), data["input"])


BENCHMARKS = [
    Benchmark(
        name=name,
        title=title,
        cases=[replace(layer, batch=8) for layer in layers],
        shrink=_shrink,
        draw=_draw,
        reference=_reference,
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew),
            Contender("PyTorch", Role.PEER, "torch", _pytorch),
        ],
        targets={},
        precisions=[precision for precision in PRECISIONS if not precision.tf32],
    )
    for name, title, layers in (
        ("pooling", "Pooling", POOLING),
        ("upsampling", "Nearest upsampling", UPSAMPLING),
    )
]
