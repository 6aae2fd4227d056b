"""Ordinary and depthwise convolution and their gradients, in the layers of the CPU benchmark."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import torch
from torch.nn.functional import conv2d, unfold

import askew
from bench.families import conv as cpu
from bench.gpu.harness import PRECISIONS, Benchmark, Contender, Precision, Tensors, unwritten
from bench.gpu.rig import Rig, Run
from bench.harness import Role

ARGUMENTS = ("input", "weight", "bias")
BATCH = 32
"""Enough images to fill a GPU."""


@dataclass(frozen=True)
class Layer(cpu.Layer):
    """With the work of its gradients, if those are timed."""

    products: int = 1
    """The gradients take two."""

    @property
    def flops(self) -> int:
        """Of all the products."""
        return self.products * super().flops

    @property
    def window(self) -> dict[str, Any]:
        """As both libraries name it."""
        return {"stride": self.stride, "padding": self.padding, "groups": self.groups}


def _shrink(layer: Layer) -> Layer:
    groups = min(layer.groups, 8)
    return replace(layer, channels=8, output_channels=8, groups=groups, size=4, batch=2)


def _draw(layer: Layer, device: str) -> Tensors:
    """The axes are always NCHW. The layout is in the strides."""
    order = torch.channels_last if layer.layout == "NHWC" else torch.contiguous_format

    def draw(*shape: int) -> torch.Tensor:
        return torch.randn(shape, device=device).contiguous(memory_format=order)

    side = layer.output_size
    return {
        "input": draw(layer.batch, layer.channels, layer.size, layer.size),
        "weight": draw(*layer.weight_shape) / math.sqrt(math.prod(layer.weight_shape[1:])),
        "bias": torch.randn(layer.output_channels, device=device),
        "grad_output": draw(layer.batch, layer.output_channels, side, side),
    }


def _reference(layer: Layer, data: Tensors) -> torch.Tensor:
    """A column matrix, and a product for each group."""
    columns = unfold(data["input"], layer.kernel, padding=layer.padding, stride=layer.stride)
    weight = data["weight"].flatten(1).unflatten(0, (layer.groups, -1))
    output = torch.einsum("gok,ngkp->ngop", weight, columns.unflatten(1, (layer.groups, -1)))
    return output.reshape(data["grad_output"].shape) + data["bias"][:, None, None]


def _reference_gradients(layer: Layer, data: Tensors) -> Sequence[torch.Tensor]:
    leaves = [data[name].requires_grad_() for name in ARGUMENTS]
    return list(torch.autograd.grad(_reference(layer, data), leaves, data["grad_output"]))


def _askew(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    input, weight, bias = (rig.lend(data[name]) for name in ARGUMENTS)
    prepared = askew.Conv2d(weight, bias, **layer.window, allow_tf32=precision.tf32)
    return partial(prepared, input, rig.lend(unwritten(data["grad_output"])))


def _askew_gradients(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(
        askew.conv2d_backward,
        *(rig.lend(data[name]) for name in ("grad_output", *ARGUMENTS)),
        **layer.window,
        allow_tf32=precision.tf32,
        out=tuple(rig.lend(unwritten(data[name])) for name in ARGUMENTS),
    )


def _torch(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(conv2d, data["input"], data["weight"], data["bias"], **layer.window)


def torch_gradients(data: Tensors, stride: int, padding: int, groups: int) -> Run:
    """PyTorch's gradients of an input, a weight and a bias, without its autograd engine."""
    return partial(
        torch.ops.aten.convolution_backward,
        data["grad_output"],
        data["input"],
        data["weight"],
        bias_sizes=data["bias"].shape,
        stride=[stride] * 2,
        padding=[padding] * 2,
        dilation=[1, 1],
        transposed=False,
        output_padding=[0, 0],
        groups=groups,
        output_mask=[True] * 3,
    )


def _torch_gradients(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return torch_gradients(data, **layer.window)


def _benchmarks(
    name: str, title: str, layers: Sequence[cpu.Layer], precisions: Sequence[Precision]
) -> list[Benchmark[Layer]]:
    def one(
        suffix: str, part: str, products: int, reference: Callable[..., Any], *prepare: Any
    ) -> Benchmark[Layer]:
        return Benchmark(
            name=name + suffix,
            title=title + part,
            cases=[
                Layer(**asdict(replace(layer, batch=BATCH)), products=products) for layer in layers
            ],
            shrink=_shrink,
            draw=_draw,
            reference=reference,
            contenders=[
                Contender("askew", Role.OURS, "askew", prepare[0]),
                Contender("PyTorch", Role.PEER, "torch", prepare[1]),
            ],
            targets={},
            precisions=precisions,
        )

    return [
        one("", "", 1, _reference, _askew, _torch),
        one(
            "_backward",
            ", all gradients",
            2,
            _reference_gradients,
            _askew_gradients,
            _torch_gradients,
        ),
    ]


# Subsets, so that all the benchmarks fit a short loan of a GPU. Depthwise layers have no TF32.
_DENSE = [layer for layer in cpu.DENSE_LAYERS if layer.channels in (3, 64, 128, 512)]

BENCHMARKS = [
    *_benchmarks("conv", "Convolution", _DENSE, PRECISIONS),
    *_benchmarks("depthwise", "Depthwise convolution", cpu.DEPTHWISE_LAYERS[::2], PRECISIONS[:2]),
]
