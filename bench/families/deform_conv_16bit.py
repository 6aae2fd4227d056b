"""Deformable convolution in the 16-bit types."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew
from bench.families.deform_conv import LAYERS, Layer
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

    @property
    def traffic(self) -> int:
        """Half the layer's."""
        return self.layer.traffic // 2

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
        time_share=0.5,
    ),
]
