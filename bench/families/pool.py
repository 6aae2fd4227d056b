"""Pooling, upsampling and columns, in the layers of models that use them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.harness import Benchmark, Contender, Prepared, Role

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Layer:
    """A window that is the same on each axis. For upsampling, the kernel is the factor."""

    model: str
    operator: Literal["max", "avg", "pnorm", "upsample", "im2col"]
    channels: int
    size: tuple[int, ...]
    kernel: int
    stride: int = 1
    padding: int = 0
    batch: int = 1
    channels_last: bool = False
    backward: bool = False

    @property
    def name(self) -> str:
        """Such as "ResNet-50 max 64x112x112 k3 s2 NCHW"."""
        sizes = [self.batch] * (self.batch > 1) + [self.channels, *self.size]
        window = "global" if self.is_global else f"k{self.kernel} s{self.stride}"
        if self.operator == "upsample":
            window = f"by {self.kernel}"
        operator = self.operator + " backward" * self.backward
        return f"{self.model} {operator} {'x'.join(map(str, sizes))} {window} {self.layout}"

    @property
    def is_global(self) -> bool:
        """Whether one window covers each plane."""
        return set(self.size) == {self.kernel} and self.padding == 0

    @property
    def layout(self) -> Any:
        """As askew names it."""
        axes = "DHW"[-len(self.size) :]
        return f"N{axes}C" if self.channels_last else f"NC{axes}"

    @property
    def window(self) -> dict[str, Any]:
        """Keywords that askew and PyTorch share."""
        return {"stride": self.stride, "padding": self.padding}

    @property
    def flops(self) -> int:
        """One for each tap, or each element that is written."""
        pools = self.operator not in ("upsample", "im2col")
        return math.prod(self.output_shape) * math.prod([self.kernel] * len(self.size) * pools)

    @property
    def traffic(self) -> int:
        """A maximum's gradient also reads the input."""
        inputs = 2 if self.backward and self.operator == "max" else 1
        return 4 * (inputs * math.prod(self.input_shape) + math.prod(self.output_shape))

    @property
    def input_shape(self) -> tuple[int, ...]:
        """Of the forward call."""
        return self._shape(self.size)

    @property
    def output_shape(self) -> tuple[int, ...]:
        """Of the forward call."""
        if self.operator == "upsample":
            return self._shape(tuple(side * self.kernel for side in self.size))
        size, _ = askew.conv_size(self.size, self.kernel, **self.window)
        if self.operator == "im2col":
            return (self.batch, self.channels, self.kernel, self.kernel, *size)
        return self._shape(size)

    def make_inputs(self) -> "Inputs":
        """Draws the input, and a gradient of the output."""
        draw = np.random.default_rng(0).standard_normal
        return Inputs(self, draw(self.input_shape, np.float32), draw(self.output_shape, np.float32))

    def askew_call(self, input: Any, gradient: Any = None) -> Callable[..., Any]:
        """The call, which still takes `out` and `context`."""
        if self.operator == "im2col":
            if self.backward:
                return partial(askew.col2im, gradient, self.size, **self.window)
            return partial(askew.im2col, input, self.kernel, **self.window)
        if self.operator == "upsample":
            if self.backward:
                return partial(askew.upsample_backward, gradient, self.kernel, layout=self.layout)
            return partial(askew.upsample, input, self.kernel, layout=self.layout)
        options = {**self.window, "layout": self.layout}
        if self.backward:
            arguments = gradient, input, self.operator, self.kernel
            return partial(askew.pool_backward, *arguments, **options)
        return partial(askew.pool, input, self.operator, self.kernel, **options)

    def torch_function(self) -> Callable[[Any], Any]:
        """PyTorch's forward call, on a tensor whose channels come first."""
        from torch.nn import functional

        suffix = f"_pool{len(self.size)}d"
        if self.operator == "upsample":
            return partial(functional.interpolate, scale_factor=self.kernel)
        if self.operator == "im2col":
            unfold = partial(functional.unfold, kernel_size=self.kernel, **self.window)
            shape = self.output_shape
            return lambda input: unfold(input).view(shape)
        if self.operator == "pnorm":
            lp_pool = getattr(functional, f"lp{suffix}")
            return partial(lp_pool, norm_type=2, kernel_size=self.kernel, stride=self.stride)
        if self.operator == "avg" and self.is_global:
            return partial(getattr(functional, f"adaptive_avg{suffix}"), output_size=1)
        pool = getattr(functional, f"{self.operator}{suffix}")
        options = {"count_include_pad": False} if self.operator == "avg" else {}
        return partial(pool, kernel_size=self.kernel, **self.window, **options)

    def _shape(self, size: tuple[int, ...]) -> tuple[int, ...]:
        return askew.tensor_shape(self.batch, self.channels, size, channels_last=self.channels_last)


@dataclass(frozen=True)
class Inputs:
    """The tensors that all contenders share."""

    layer: Layer
    input: Array
    gradient: Array

    def new_output(self) -> Array:
        """An output that fails the comparison unless all of it is written."""
        return np.full_like(self.input if self.layer.backward else self.gradient, np.nan)


def in_both_layouts(*layers: Layer) -> list[Layer]:
    """Each planar, and then channels-last."""
    return [replace(layer, channels_last=last) for layer in layers for last in (False, True)]


_STEM = Layer("ResNet-50", "max", 64, (112, 112), 3, 2, 1)
_SHORTCUT = Layer("ResNet-50-D", "avg", 256, (56, 56), 2, 2)
_PYRAMID = Layer("ResNet-50 FPN", "upsample", 256, (25, 42), 2)
_COLUMNS = Layer("ResNet-50", "im2col", 64, (56, 56), 3, 1, 1)

POOLING = in_both_layouts(
    _STEM,
    _SHORTCUT,
    Layer("ResNet-50", "avg", 2048, (7, 7), 7),
    Layer("MobileNetV2", "avg", 1280, (7, 7), 7),
    Layer("3D ResNet", "max", 64, (16, 56, 56), 3, 2, 1),
)
UPSAMPLING = in_both_layouts(
    _PYRAMID,
    Layer("MobileNetV2 U-Net", "upsample", 96, (14, 14), 4),
    Layer("3D U-Net", "upsample", 64, (8, 28, 28), 2),
)
OTHERS = [
    *(replace(layer, backward=True) for layer in (_STEM, _SHORTCUT, _PYRAMID)),
    replace(_SHORTCUT, operator="pnorm"),
    _COLUMNS,
    replace(_COLUMNS, backward=True),
]


def _askew(data: Inputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    call = data.layer.askew_call(data.input, data.gradient)
    run = partial(call, out=data.new_output(), context=context)
    return Prepared(run, lambda: context.scratch_peak)


def _onnxruntime(data: Inputs, threads: int) -> Prepared:
    layer, axes = data.layer, len(data.layer.size)
    node = partial(
        peers.onnxruntime_node,
        inputs={"input": data.input},
        output=data.new_output(),
        threads=threads,
    )
    if layer.operator == "upsample":
        scales = np.ones(axes + 2, np.float32)
        scales[2 - layer.channels_last :][:axes] = layer.kernel
        mode = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return node("Resize", ["input", "", "scales"], mode, constants={"scales": scales})
    pool = partial(node, constants={}, channels_last=layer.channels_last)
    if layer.operator == "avg" and layer.is_global:
        return pool("GlobalAveragePool", ["input"], {})
    window = {
        "kernel_shape": [layer.kernel] * axes,
        "strides": [layer.stride] * axes,
        "pads": [layer.padding] * 2 * axes,
    }
    return pool("MaxPool" if layer.operator == "max" else "AveragePool", ["input"], window)


def _pytorch(data: Inputs, threads: int) -> Prepared:
    import torch

    torch.set_num_threads(threads)
    peers.keep_freed_memory()
    layer, forward = data.layer, data.layer.torch_function()
    input = torch.from_numpy(data.input)
    if layer.backward:
        output, gradient = forward(input.requires_grad_()), torch.from_numpy(data.gradient)
        return Prepared(lambda: torch.autograd.grad(output, input, gradient, retain_graph=True)[0])
    if layer.channels_last:
        input = input.movedim(-1, 1)
        return Prepared(lambda: forward(input).movedim(1, -1))
    return Prepared(partial(forward, input))


_ASKEW = Contender("askew", Role.OURS, "askew", _askew)
_ONNXRUNTIME = Contender("ONNX Runtime", Role.PEER, "onnxruntime", _onnxruntime)
_PYTORCH = Contender("PyTorch", Role.PEER, "torch", _pytorch)

BENCHMARKS = [
    Benchmark(name, title, cases, contenders, tolerance=1e-4, time_share=0.3)
    for name, title, cases, contenders in (
        ("pooling", "Pooling, float32", POOLING, [_ASKEW, _ONNXRUNTIME, _PYTORCH]),
        ("upsampling", "Nearest upsampling, float32", UPSAMPLING, [_ASKEW, _ONNXRUNTIME, _PYTORCH]),
        ("window_others", "Gradients, p-norms and columns, float32", OTHERS, [_ASKEW, _PYTORCH]),
    )
]
