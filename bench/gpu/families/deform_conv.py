"""Modulated deformable convolution and its gradients, in the layers of the CPU benchmark."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import torch
from torch.nn.functional import conv2d, grid_sample

import askew
from bench.families import deform_conv as cpu
from bench.gpu.families.conv import torch_gradients
from bench.gpu.harness import PRECISIONS, Benchmark, Contender, Precision, Tensors, unwritten
from bench.gpu.rig import Rig, Run
from bench.harness import Role

ARGUMENTS = ("input", "offset", "weight", "bias", "mask")


@dataclass(frozen=True)
class Layer(cpu.Layer):
    """With the work of its gradients, if those are timed."""

    products: int = 1
    """The gradients take two."""

    @property
    def flops(self) -> int:
        """Those of the ordinary convolution."""
        return self.products * super().flops


LAYERS = [replace(Layer(**asdict(layer)), batch=batch) for batch in (1, 8) for layer in cpu.LAYERS]

GROUPED_LAYERS = [
    Layer("Depthwise", 128, 128, 56, 56, 3, batch=8, groups=128),
    Layer("Depthwise", 128, 128, 56, 56, 3, offset_groups=8, batch=8, groups=128),
    Layer("32 groups", 128, 128, 56, 56, 3, batch=8, groups=32),
    Layer("32 groups", 512, 512, 50, 84, 3, batch=8, groups=32),
]


def _shrink(layer: Layer) -> Layer:
    return replace(
        layer,
        channels=16,
        output_channels=8,
        groups=min(layer.groups, 8),
        height=3,
        width=4,
        offset_groups=min(layer.offset_groups, 2),
    )


def _draw(layer: Layer, device: str) -> Tensors:
    samples, weight_shape = layer.samples, layer.weight_shape
    return {
        "input": torch.randn(layer.shape(layer.channels), device=device),
        "offset": torch.randn(layer.shape(2 * samples), device=device) * cpu.OFFSET_DEVIATION,
        "mask": torch.rand(layer.shape(samples), device=device),
        "weight": torch.randn(weight_shape, device=device) / math.sqrt(math.prod(weight_shape[1:])),
    }


def _draw_for_gradients(layer: Layer, device: str) -> Tensors:
    """Offsets end in a quarter, a half or three quarters.

    Their gradient jumps at whole coordinates. Even in float16, no position is rounded onto one.
    """
    data = _draw(layer, device)
    return {
        **data,
        "offset": data["offset"].floor() + torch.randint_like(data["offset"], 1, 4) / 4,
        "bias": torch.zeros(layer.output_channels, device=device),
        "grad_output": torch.randn(layer.shape(layer.output_channels), device=device),
    }


def _reference(layer: Layer, data: Tensors) -> torch.Tensor:
    """One `grid_sample` and one matrix product for each tap, with offset groups as a batch."""
    size, taps = (layer.height, layer.width), layer.kernel**2
    maps = layer.batch * layer.offset_groups
    input = data["input"].reshape(maps, -1, *size)
    offset = data["offset"].reshape(maps, taps, 2, *size)
    mask = data["mask"].reshape(maps, taps, 1, *size)
    rows = torch.arange(layer.height, device=input.device)[:, None]
    columns = torch.arange(layer.width, device=input.device)

    output = input.new_zeros(layer.shape(layer.output_channels))
    for tap in range(taps):
        down, right = divmod(tap, layer.kernel)
        y = rows + down - layer.padding + offset[:, tap, 0]
        x = columns + right - layer.padding + offset[:, tap, 1]
        grid = torch.stack([(2 * x + 1) / layer.width - 1, (2 * y + 1) / layer.height - 1], -1)
        samples = grid_sample(input, grid, align_corners=False) * mask[:, tap]
        weight = data["weight"][:, :, down, right].unflatten(0, (layer.groups, -1))
        grouped = samples.reshape(layer.batch, layer.groups, -1, *size)
        output += torch.einsum("goc,ngchw->ngohw", weight, grouped).flatten(1, 2)
    return output


def _reference_gradients(layer: Layer, data: Tensors) -> Sequence[torch.Tensor]:
    """An image at a time, as autograd keeps every sample."""
    leaves = {name: data[name].requires_grad_() for name in ARGUMENTS}
    for image in range(layer.batch):
        one = {name: leaves[name][image, None] for name in ("input", "offset", "mask")}
        output = _reference(replace(layer, batch=1), leaves | one) + leaves["bias"][:, None, None]
        torch.autograd.backward(output, data["grad_output"][image, None])
    return [leaf.grad for leaf in leaves.values() if leaf.grad is not None]


def _askew(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    prepared = askew.DeformConv2d(
        rig.lend(data["weight"]),
        padding=layer.padding,
        groups=layer.groups,
        offset_groups=layer.offset_groups,
        allow_tf32=precision.tf32,
    )
    output = unwritten(data["input"].new_empty(layer.shape(layer.output_channels)))
    return partial(prepared, *map(rig.lend, (data["input"], data["offset"], data["mask"], output)))


def _torchvision(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    from torchvision.ops import deform_conv2d

    return partial(deform_conv2d, **data, padding=layer.padding)


def _dense(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(
        conv2d, data["input"], data["weight"], padding=layer.padding, groups=layer.groups
    )


def _channels_last(data: Tensors) -> Tensors:
    """The layout that cuDNN's tensor-core kernels prefer."""
    order = torch.channels_last
    return {n: t.contiguous(memory_format=order) if t.ndim == 4 else t for n, t in data.items()}


def _dense_channels_last(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return _dense(layer, _channels_last(data), precision, rig)


def _askew_gradients(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return partial(
        askew.deform_conv2d_backward,
        **{name: rig.lend(tensor) for name, tensor in data.items()},
        padding=layer.padding,
        allow_tf32=precision.tf32,
        out=tuple(rig.lend(unwritten(data[name])) for name in ARGUMENTS),
    )


def _torchvision_gradients(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    """Its backward operator alone, without the autograd engine."""
    import torchvision  # noqa: F401  (It registers the operator.)

    tensors = [data[name] for name in ("grad_output", "input", "weight", "offset", "mask", "bias")]
    stride, padding, dilation, masked = (1, 1), (layer.padding,) * 2, (1, 1), True
    options = *stride, *padding, *dilation, layer.groups, layer.offset_groups, masked

    def run() -> Any:
        backward = torch.ops.torchvision._deform_conv2d_backward
        input, weight, offset, mask, bias = backward(*tensors, *options)
        return input, offset, weight, bias, mask

    return run


def _dense_gradients(layer: Layer, data: Tensors, precision: Precision, rig: Rig) -> Run:
    return torch_gradients(_channels_last(data), 1, layer.padding, layer.groups)


FORWARD = Benchmark(
    name="deform_conv",
    title="Deformable convolution, NCHW",
    cases=LAYERS,
    shrink=_shrink,
    draw=_draw,
    reference=_reference,
    contenders=[
        Contender("askew", Role.OURS, "askew", _askew),
        Contender("torchvision", Role.PEER, "torchvision", _torchvision),
        Contender("dense", Role.FLOOR, "torch", _dense),
        Contender("dense NHWC", Role.FLOOR, "torch", _dense_channels_last),
    ],
    targets={"float32": 1, "float16": 2},
)

BACKWARD = Benchmark(
    name="deform_backward",
    title="Deformable convolution, all gradients, NCHW",
    cases=[replace(layer, products=2) for layer in LAYERS],
    shrink=_shrink,
    draw=_draw_for_gradients,
    reference=_reference_gradients,
    contenders=[
        Contender("askew", Role.OURS, "askew", _askew_gradients),
        Contender("torchvision", Role.PEER, "torchvision", _torchvision_gradients),
        Contender("dense NHWC", Role.FLOOR, "torch", _dense_gradients),
    ],
    targets={"float32": 1.5, "float16": 1.5},
)


def _grouped(benchmark: Benchmark[Layer]) -> Benchmark[Layer]:
    products = benchmark.cases[0].products
    return replace(
        benchmark,
        name=f"{benchmark.name}_groups",
        title=f"{benchmark.title}, with groups",
        cases=[replace(layer, products=products) for layer in GROUPED_LAYERS],
        precisions=PRECISIONS[:2],
    )


BENCHMARKS = [FORWARD, BACKWARD, _grouped(FORWARD), _grouped(BACKWARD)]
