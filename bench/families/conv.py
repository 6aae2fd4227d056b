"""Ordinary and depthwise convolution, in the layers of ResNet-50 and MobileNetV2."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.cases import fade, mark_others
from bench.harness import Benchmark, Contender, Prepared, Role


@dataclass(frozen=True)
class Layer:
    """A layer with a bias over square images, padded by half its kernel."""

    model: str
    channels: int
    output_channels: int
    size: int
    kernel: int
    stride: int = 1
    groups: int = 1
    layout: Literal["NCHW", "NHWC"] = "NCHW"
    batch: int = 1
    dilation: int = 1
    denormal: bool = False

    @property
    def name(self) -> str:
        """Such as "ResNet-50 128-128 56x56 k3 s2 NCHW"."""
        sizes = f"{self.channels}-{self.output_channels} {self.size}x{self.size} k{self.kernel}"
        marks = mark_others(n=self.batch, s=self.stride, d=self.dilation)
        return f"{self.model} {sizes}{marks} {self.layout}"

    @property
    def padding(self) -> int:
        """On each side."""
        return self.kernel // 2 * self.dilation

    @property
    def window(self) -> dict[str, Any]:
        """As askew and PyTorch name it."""
        return {"stride": self.stride, "padding": self.padding, "dilation": self.dilation}

    @property
    def weight_shape(self) -> tuple[int, int, int, int]:
        """In the order OIHW."""
        return (self.output_channels, self.channels // self.groups, self.kernel, self.kernel)

    @property
    def output_size(self) -> int:
        """The output's height and width."""
        return math.ceil(self.size / self.stride)

    @property
    def flops(self) -> int:
        """Padding included."""
        return 2 * self.batch * self.output_size**2 * math.prod(self.weight_shape)

    @property
    def traffic(self) -> int:
        """Without the rows that a stride skips."""
        rows = min(self.size, self.kernel * self.output_size)
        image = self.channels * rows * self.size + self.output_channels * self.output_size**2
        return 4 * (self.batch * image + math.prod(self.weight_shape))

    def shape(self, channels: int, size: int) -> tuple[int, int, int, int]:
        """Of a map in this layer's layout."""
        image = (channels, size, size) if self.layout == "NCHW" else (size, size, channels)
        return (self.batch, *image)

    def as_nchw(self, array: NDArray[np.float32]) -> NDArray[np.float32]:
        """A view of a map in this layer's layout."""
        return array if self.layout == "NCHW" else array.transpose(0, 3, 1, 2)

    def make_inputs(self) -> "Inputs":
        """Draws tensors that give outputs of order one."""
        random = np.random.default_rng(0)
        deviation = 1 / math.sqrt(math.prod(self.weight_shape[1:]))
        input = random.standard_normal(self.shape(self.channels, self.size), np.float32)
        if self.denormal:
            fade(input)
        return Inputs(
            layer=self,
            input=input,
            weight=random.standard_normal(self.weight_shape, np.float32) * deviation,
            bias=random.standard_normal(self.output_channels, np.float32),
        )


@dataclass(frozen=True)
class Inputs:
    """The tensors that all contenders share."""

    layer: Layer
    input: NDArray[np.float32]
    weight: NDArray[np.float32]
    bias: NDArray[np.float32]

    def new_output(self) -> NDArray[np.float32]:
        """An output that fails the comparison unless all of it is written."""
        shape = self.layer.shape(self.layer.output_channels, self.layer.output_size)
        return np.full(shape, np.nan, np.float32)


def _depthwise(channels: int, size: int, stride: int = 1) -> Layer:
    return Layer("MobileNetV2", channels, channels, size, 3, stride, groups=channels)


def in_both_layouts(*layers: Layer) -> list[Layer]:
    """The planar ones, and then the same channels-last."""
    return [*layers, *(replace(layer, layout="NHWC") for layer in layers)]


DENSE_LAYERS = in_both_layouts(
    Layer("ResNet-50", 3, 64, 224, 7, stride=2),
    Layer("ResNet-50", 64, 64, 56, 3),
    Layer("ResNet-50", 64, 256, 56, 1),
    Layer("ResNet-50", 128, 128, 56, 3, stride=2),
    Layer("ResNet-50", 512, 128, 28, 1),
    Layer("ResNet-50", 256, 256, 14, 3),
    Layer("ResNet-50", 1024, 2048, 14, 1, stride=2),
    Layer("ResNet-50", 512, 512, 7, 3),
    Layer("MobileNetV2", 3, 32, 224, 3, stride=2),
    Layer("MobileNetV2", 16, 96, 112, 1),
    Layer("MobileNetV2", 144, 24, 56, 1),
    Layer("MobileNetV2", 96, 576, 14, 1),
)

DEPTHWISE_LAYERS = in_both_layouts(
    _depthwise(32, 112),
    _depthwise(96, 112, stride=2),
    _depthwise(144, 56),
    _depthwise(192, 28, stride=2),
    _depthwise(576, 14),
    _depthwise(960, 7),
)


def _askew(data: Inputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    layer = data.layer
    conv = askew.Conv2d(
        data.weight,
        data.bias,
        **layer.window,
        groups=layer.groups,
        layout=layer.layout,
        context=context,
    )
    output = data.new_output()
    return Prepared(lambda: layer.as_nchw(conv(data.input, output)), lambda: context.scratch_peak)


def _onnxruntime(data: Inputs, threads: int) -> Prepared:
    layer = data.layer
    model = peers.onnxruntime_node(
        "Conv",
        ["input", "weight", "bias"],
        peers.onnx_window(**layer.window) | {"group": layer.groups},
        inputs={"input": data.input},
        constants={"weight": data.weight, "bias": data.bias},
        output=data.new_output(),
        threads=threads,
        channels_last=layer.layout == "NHWC",
    )
    return Prepared(lambda: layer.as_nchw(np.asarray(model.run())))


def _torch(data: Inputs, threads: int) -> Prepared:
    from torch.nn.functional import conv2d

    layer, weight = data.layer, data.weight
    if layer.layout == "NHWC":
        weight = layer.as_nchw(weight.transpose(0, 2, 3, 1).copy())
    inputs = {"input": layer.as_nchw(data.input), "weight": weight, "bias": data.bias}
    options = layer.window | {"groups": layer.groups}
    return peers.torch_call(conv2d, options, inputs=inputs, threads=threads)


_CONTENDERS = [
    Contender("askew", Role.OURS, "askew", _askew),
    Contender("ONNX Runtime", Role.PEER, "onnxruntime", _onnxruntime),
    Contender("PyTorch", Role.PEER, "torch", _torch),
]

BENCHMARKS = [
    Benchmark(
        name="conv_dense",
        title="Ordinary convolution, float32",
        cases=DENSE_LAYERS,
        contenders=_CONTENDERS,
        tolerance=1e-4,
        time_share=0.2,
    ),
    Benchmark(
        name="conv_depthwise",
        title="Depthwise convolution, float32",
        cases=DEPTHWISE_LAYERS,
        contenders=_CONTENDERS,
        tolerance=1e-4,
        time_share=0.1,
    ),
]
