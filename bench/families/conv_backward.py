"""The gradients of deformable convolution, and of an ordinary convolution's weight and bias."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.families import conv
from bench.families.deform_conv import LAYERS, Inputs, Layer
from bench.harness import Benchmark, Contender, Prepared, Role

OFFSET_STEPS = 512
"""Offsets lie midway between so many steps of a pixel. Their gradient jumps at whole coordinates,
and these can be added to a position in float32 without being rounded onto one."""


@dataclass(frozen=True)
class Gradients:
    """Several results that are compared as one. Joining them is left out of the timed call."""

    parts: Sequence[Any]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float32]:
        """Each part over its own magnitude, so that none hides another, and those magnitudes."""
        arrays = [np.asarray(part).ravel() for part in self.parts]
        sizes = [np.abs(array).max() for array in arrays]
        scaled = [array / size for array, size in zip(arrays, sizes, strict=True)]
        return np.concatenate([*scaled, np.log(sizes) / 10], dtype=dtype)


def _unwritten(*arrays: NDArray[np.float32]) -> tuple[NDArray[np.float32], ...]:
    return tuple(np.full_like(array, np.nan) for array in arrays)


def _torch_gradients(function: Any, inputs: peers.Arrays, threads: int) -> Prepared:
    """Calls one of PyTorch's backward operators, without the cost of its autograd engine."""
    import torch

    torch.set_num_threads(threads)
    peers.keep_freed_memory()
    tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
    return Prepared(lambda: Gradients([g for g in function(**tensors) if g is not None]))


def _torch_convolution(
    inputs: peers.Arrays, threads: int, layer: Layer | conv.Layer, *, with_input: bool
) -> Prepared:
    import torch

    outputs, groups = layer.output_channels, layer.groups
    window = [layer.stride] * 2, [layer.padding] * 2, [layer.dilation] * 2

    def backward(grad_output: Any, input: Any, weight: Any) -> Any:
        transposed, wanted = False, [with_input, True, True]
        gradients = torch.ops.aten.convolution_backward(
            grad_output, input, weight, [outputs], *window, transposed, [0, 0], groups, wanted
        )
        return gradients if with_input else gradients[1:]

    return _torch_gradients(backward, inputs, threads)


@dataclass(frozen=True)
class DeformableInputs:
    """The forward pass's tensors, and the gradient of its output."""

    forward: Inputs
    bias: NDArray[np.float32]
    grad_output: NDArray[np.float32]


@dataclass(frozen=True)
class Deformable:
    """A layer of the forward benchmark, with a bias."""

    layer: Layer

    @property
    def name(self) -> str:
        """The layer's."""
        return self.layer.name

    @property
    def flops(self) -> int:
        """One product for the weight's gradient, and one for the samples'."""
        return 2 * self.layer.flops

    @property
    def traffic(self) -> int:
        """The forward pass's, and a gradient for all but the output."""
        return 2 * self.layer.traffic - 4 * math.prod(self.layer.shape(self.layer.output_channels))

    def make_inputs(self) -> DeformableInputs:
        """Draws the forward pass's tensors, and a gradient of order one."""
        forward = self.layer.make_inputs()
        offset = (np.floor(forward.offset * OFFSET_STEPS) + 0.5) / OFFSET_STEPS
        shape = self.layer.shape(self.layer.output_channels)
        return DeformableInputs(
            forward=replace(forward, offset=offset.astype(np.float32)),
            bias=np.zeros(self.layer.output_channels, np.float32),
            grad_output=np.random.default_rng(1).standard_normal(shape, np.float32),
        )


def _askew_deformable(data: DeformableInputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    forward = data.forward
    tensors = forward.input, forward.offset, forward.weight, data.bias
    out = _unwritten(*tensors, forward.mask)

    def run() -> Gradients:
        return Gradients(
            askew.deform_conv2d_backward(
                data.grad_output,
                *tensors,
                **forward.layer.window,
                mask=forward.mask,
                out=out,
                context=context,
            )
        )

    return Prepared(run, lambda: context.scratch_peak)


def _torchvision(data: DeformableInputs, threads: int) -> Prepared:
    import torch
    import torchvision  # noqa: F401  (It registers the operator.)

    layer = data.forward.layer
    window = *[layer.stride] * 2, *[layer.padding] * 2, *[layer.dilation] * 2
    masked = True
    options = *window, layer.groups, layer.offset_groups, masked

    def backward(grad: Any, input: Any, weight: Any, offset: Any, mask: Any, bias: Any) -> Any:
        input, weight, offset, mask, bias = torch.ops.torchvision._deform_conv2d_backward(
            grad, input, weight, offset, mask, bias, *options
        )
        return input, offset, weight, bias, mask

    parameters = {"weight": data.forward.weight, "bias": data.bias}
    inputs = {"grad": data.grad_output, **data.forward.activations, **parameters}
    return _torch_gradients(backward, inputs, threads)


def _dense(data: DeformableInputs, threads: int) -> Prepared:
    forward = data.forward
    inputs = {"grad_output": data.grad_output, "input": forward.input, "weight": forward.weight}
    return _torch_convolution(inputs, threads, forward.layer, with_input=True)


@dataclass(frozen=True)
class OrdinaryInputs:
    """The tensors that both contenders share."""

    layer: conv.Layer
    arrays: peers.Arrays


@dataclass(frozen=True)
class Ordinary:
    """An ordinary layer, whose weight's gradient costs what its forward pass does."""

    layer: conv.Layer

    @property
    def name(self) -> str:
        """The layer's."""
        return self.layer.name

    @property
    def flops(self) -> int:
        """The layer's."""
        return self.layer.flops

    @property
    def traffic(self) -> int:
        """The layer's."""
        return self.layer.traffic

    def make_inputs(self) -> OrdinaryInputs:
        """Draws tensors of order one."""
        forward = self.layer.make_inputs()
        gradient = np.random.default_rng(1).standard_normal(forward.new_output().shape, np.float32)
        arrays = {"grad_output": gradient, "input": forward.input, "weight": forward.weight}
        return OrdinaryInputs(self.layer, arrays)


ORDINARY_LAYERS = (
    conv.Layer("ResNet-50", 3, 64, 224, 7, stride=2),
    conv.Layer("ResNet-50", 64, 64, 56, 3),
    conv.Layer("ResNet-50", 512, 128, 28, 1),
    conv.Layer("ResNet-50", 512, 512, 7, 3),
    conv.Layer("ResNeXt-50 32 groups", 128, 128, 56, 3, groups=32),
    conv.Layer("MobileNetV2 depthwise", 144, 144, 56, 3, groups=144),
)


def _askew_ordinary(data: OrdinaryInputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    layer, arrays = data.layer, data.arrays
    bias = np.zeros(layer.output_channels, np.float32)
    out = None, *_unwritten(arrays["weight"], bias)

    def run() -> Gradients:
        gradients = askew.conv2d_backward(
            arrays["grad_output"],
            arrays["input"],
            arrays["weight"],
            bias,
            **layer.window,
            groups=layer.groups,
            only=("weight", "bias"),
            out=out,
            context=context,
        )
        return Gradients(gradients[1:])

    return Prepared(run, lambda: context.scratch_peak)


def _torch_ordinary(data: OrdinaryInputs, threads: int) -> Prepared:
    return _torch_convolution(data.arrays, threads, data.layer, with_input=False)


BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        name="deform_gradients",
        title="All gradients of a deformable convolution, float32",
        cases=[Deformable(layer) for layer in LAYERS],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_deformable),
            Contender("torchvision", Role.PEER, "torchvision", _torchvision, slow=True),
            Contender("dense", Role.FLOOR, "torch", _dense),
        ],
        tolerance=1e-4,
    ),
    Benchmark(
        name="weight_gradients",
        title="Weight and bias gradients of an ordinary convolution, float32",
        cases=[Ordinary(replace(layer, batch=8)) for layer in ORDINARY_LAYERS],
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew_ordinary),
            Contender("PyTorch", Role.PEER, "torch", _torch_ordinary),
        ],
        tolerance=1e-4,
        time_share=0.5,
    ),
]
