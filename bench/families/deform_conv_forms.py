"""Deformable convolution in its other forms: 16-bit types, and layers with narrow groups."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.families.deform_conv import LAYERS, Inputs, Layer
from bench.harness import Benchmark, Contender, Prepared, Role


@dataclass(frozen=True)
class Halved:
    """A layer of the float32 benchmark, with its tensors in a 16-bit type."""

    layer: Layer
    dtype: str

    @property
    def name(self) -> str:
        """The layer's, and the type."""
        return f"{self.layer.name} {self.dtype}"

    @property
    def flops(self) -> int:
        """The layer's."""
        return self.layer.flops

    def make_inputs(self) -> "HalvedInputs":
        """Rounds the layer's tensors. They are PyTorch's, as NumPy has no bfloat16."""
        import torch

        data = self.layer.make_inputs()
        arrays = data.input, data.offset, data.mask, data.new_output(), data.weight
        dtype = getattr(torch, self.dtype)
        return HalvedInputs(self.layer, [torch.from_numpy(array).to(dtype) for array in arrays])


@dataclass(frozen=True)
class HalvedInputs:
    """The arguments of a layer's call, and then its weight."""

    layer: Layer
    tensors: list[Any]


@dataclass(frozen=True)
class Widened:
    """A PyTorch tensor that becomes float32 only when it is compared."""

    tensor: Any

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float32]:
        """Its values."""
        return np.asarray(self.tensor.float().numpy(), dtype)


def _askew_halved(data: HalvedInputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    *arguments, weight = data.tensors
    layer = askew.DeformConv2d(
        weight, padding=data.layer.padding, offset_groups=data.layer.offset_groups, context=context
    )
    return Prepared(lambda: Widened(layer(*arguments)), lambda: context.scratch_peak)


def _askew_float32(data: HalvedInputs, threads: int) -> Prepared:
    return _askew_halved(HalvedInputs(data.layer, [t.float() for t in data.tensors]), threads)


@dataclass(frozen=True)
class Narrow:
    """A layer whose channels are cut into groups."""

    layer: Layer
    groups: int

    @property
    def name(self) -> str:
        """The layer's."""
        return self.layer.name

    @property
    def flops(self) -> int:
        """Those of the ordinary convolution: sampling counts as overhead."""
        return self.layer.flops // self.groups

    def make_inputs(self) -> Inputs:
        """Draws the layer's tensors, and keeps one group's share of each output's weights."""
        data = self.layer.make_inputs()
        weight = data.weight[:, : self.layer.channels // self.groups] * math.sqrt(self.groups)
        return Inputs(self.layer, data.input, data.offset, data.mask, weight)


NARROW_LAYERS = (
    Narrow(Layer("Depthwise", 128, 128, 56, 56, 3), groups=128),
    Narrow(Layer("Depthwise", 128, 128, 56, 56, 3, offset_groups=8), groups=128),
    Narrow(Layer("Depthwise", 32, 32, 56, 56, 3, offset_groups=32), groups=32),
    Narrow(Layer("32 groups", 128, 128, 56, 56, 3), groups=32),
    Narrow(Layer("One group", 3, 3, 256, 256, 3), groups=1),
)


def _groups(data: Inputs) -> int:
    return data.layer.channels // int(data.weight.shape[1])


def _askew_narrow(data: Inputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    layer = askew.DeformConv2d(
        data.weight,
        padding=data.layer.padding,
        groups=_groups(data),
        offset_groups=data.layer.offset_groups,
        context=context,
    )
    output = data.new_output()
    return Prepared(
        lambda: layer(data.input, data.offset, data.mask, output), lambda: context.scratch_peak
    )


def _onnxruntime(data: Inputs, threads: int) -> Prepared:
    layer = data.layer
    return peers.onnxruntime_node(
        "DeformConv",
        ["input", "weight", "offset", "", "mask"],
        {"pads": [layer.padding] * 4, "group": _groups(data), "offset_group": layer.offset_groups},
        inputs=data.activations,
        constants={"weight": data.weight},
        output=data.new_output(),
        threads=threads,
    )


BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        name="deform_16bit",
        title="Deformable convolution, 16-bit types",
        cases=[Halved(LAYERS[i], dtype) for dtype in ("float16", "bfloat16") for i in (0, 2, 5)],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_halved),
            Contender("float32", Role.PEER, "askew", _askew_float32),
        ],
        tolerance=1.6e-2,
    ),
    Benchmark(
        name="deform_narrow",
        title="Deformable convolution with narrow groups, float32",
        cases=NARROW_LAYERS,
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_narrow),
            Contender("ONNX Runtime", Role.PEER, "onnxruntime", _onnxruntime),
        ],
        tolerance=1e-4,
        time_share=0.4,
    ),
]
