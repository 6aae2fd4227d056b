"""Modulated deformable convolution, in the layers of models that use it."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import askew
from bench import peers
from bench.cases import fade, mark_others
from bench.harness import Benchmark, Contender, Prepared, Role

OFFSET_DEVIATION = 2.0

Shape = tuple[int, int, int, int]


@dataclass(frozen=True)
class Layer:
    """A layer that is padded by half its kernel. It has no bias, as OpenVINO takes none."""

    model: str
    channels: int
    output_channels: int
    height: int
    width: int
    kernel: int
    offset_groups: int = 1
    batch: int = 1
    groups: int = 1
    stride: int = 1
    dilation: int = 1
    channels_last: bool = False
    deviation: float = OFFSET_DEVIATION
    """Of the offsets."""
    denormal: bool = False

    @property
    def name(self) -> str:
        """Such as "CenterNet 64-64 128x128 k3"."""
        sizes = f"{self.channels}-{self.output_channels} {self.height}x{self.width}"
        marks = mark_others(g=self.offset_groups, n=self.batch, s=self.stride, d=self.dilation)
        return f"{self.model} {sizes} k{self.kernel}{marks}" + " NHWC" * self.channels_last

    @property
    def padding(self) -> int:
        """On each side."""
        return self.kernel // 2 * self.dilation

    @property
    def window(self) -> dict[str, Any]:
        """As askew and PyTorch name it."""
        return {"stride": self.stride, "padding": self.padding, "dilation": self.dilation}

    @property
    def input_shape(self) -> Shape:
        """In the order NCHW, whatever the strides."""
        return (self.batch, self.channels, self.height, self.width)

    @property
    def weight_shape(self) -> Shape:
        """In the order OIHW."""
        return (self.output_channels, self.channels // self.groups, self.kernel, self.kernel)

    @property
    def samples(self) -> int:
        """Of each output pixel."""
        return self.offset_groups * self.kernel**2

    @property
    def flops(self) -> int:
        """Those of the ordinary convolution: sampling counts as overhead."""
        return 2 * math.prod(self.shape(self.output_channels)) * math.prod(self.weight_shape[1:])

    @property
    def traffic(self) -> int:
        """All five tensors."""
        others = self.shape(3 * self.samples + self.output_channels)
        return 4 * sum(map(math.prod, (self.input_shape, self.weight_shape, others)))

    def shape(self, channels: int) -> Shape:
        """Of a batch of maps with the output's size and so many channels."""
        height, width = (math.ceil(side / self.stride) for side in (self.height, self.width))
        return (self.batch, channels, height, width)

    def lay_out(self, array: NDArray[np.float32]) -> NDArray[np.float32]:
        """The same values, with the strides of this layer's layout."""
        if not self.channels_last:
            return array
        return array.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2)

    def make_inputs(self) -> "Inputs":
        """Draws tensors that give outputs of order one."""
        random = np.random.default_rng(0)

        def normal(shape: Shape, deviation: float) -> NDArray[np.float32]:
            return random.standard_normal(shape, np.float32) * np.float32(deviation)

        input = normal(self.input_shape, 1)
        if self.denormal:
            fade(input)
        return Inputs(
            layer=self,
            input=self.lay_out(input),
            offset=self.lay_out(normal(self.shape(2 * self.samples), self.deviation)),
            mask=self.lay_out(random.random(self.shape(self.samples), np.float32)),
            weight=normal(self.weight_shape, 1 / math.sqrt(math.prod(self.weight_shape[1:]))),
        )


@dataclass(frozen=True)
class Inputs:
    """The tensors that all contenders share."""

    layer: Layer
    input: NDArray[np.float32]
    offset: NDArray[np.float32]
    mask: NDArray[np.float32]
    weight: NDArray[np.float32]

    @functools.cached_property
    def activations(self) -> peers.Arrays:
        """Those that change from call to call. Peers take them only planar."""
        arrays = {"input": self.input, "offset": self.offset, "mask": self.mask}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    def new_output(self) -> NDArray[np.float32]:
        """An output that fails the comparison unless all of it is written."""
        return np.full(self.layer.shape(self.layer.output_channels), np.nan, np.float32)


LAYERS = (
    Layer("CenterNet", 64, 64, 128, 128, 3),
    Layer("ResNet-50", 128, 128, 100, 168, 3),
    Layer("ResNet-50", 256, 256, 50, 84, 3),
    Layer("ResNet-50", 512, 512, 25, 42, 3),
    Layer("BiRefNet", 64, 256, 128, 128, 7),
    Layer("BiRefNet", 64, 256, 128, 128, 1),
    Layer("BasicVSR++", 128, 64, 180, 320, 3, offset_groups=16),
)


def _askew(data: Inputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    layer = askew.DeformConv2d(
        data.weight,
        **data.layer.window,
        groups=data.layer.groups,
        offset_groups=data.layer.offset_groups,
        context=context,
    )
    output = data.layer.lay_out(data.new_output())
    return Prepared(
        lambda: layer(data.input, data.offset, data.mask, output), lambda: context.scratch_peak
    )


def _onnxruntime(data: Inputs, threads: int) -> Prepared:
    layer = data.layer
    groups = {"group": layer.groups, "offset_group": layer.offset_groups}
    return peers.onnxruntime_node(
        "DeformConv",
        ["input", "weight", "offset", "", "mask"],
        peers.onnx_window(**layer.window) | groups,
        inputs=data.activations,
        constants={"weight": data.weight},
        output=data.new_output(),
        threads=threads,
    )


def _openvino(data: Inputs, threads: int) -> Prepared:
    def build(openvino: Any, input: Any, offset: Any, mask: Any) -> Any:
        return openvino.opset8.deformable_convolution(
            input,
            offset,
            openvino.opset8.constant(data.weight),
            mask=mask,
            strides=[data.layer.stride] * 2,
            dilations=[data.layer.dilation] * 2,
            group=data.layer.groups,
            pads_begin=[data.layer.padding] * 2,
            pads_end=[data.layer.padding] * 2,
            deformable_group=data.layer.offset_groups,
            bilinear_interpolation_pad=True,  # Blends with zeros at the edge, as the others do.
        )

    return peers.openvino_node(
        build, inputs=data.activations, output=data.new_output(), threads=threads
    )


def _torchvision(data: Inputs, threads: int) -> Prepared:
    from torchvision.ops import deform_conv2d

    inputs = {**data.activations, "weight": data.weight}
    return peers.torch_call(deform_conv2d, data.layer.window, inputs=inputs, threads=threads)


def _dense(data: Inputs, threads: int) -> Prepared:
    from torch.nn.functional import conv2d

    inputs = {"input": data.input, "weight": data.weight}
    options = data.layer.window | {"groups": data.layer.groups}
    return peers.torch_call(conv2d, options, inputs=inputs, threads=threads)


def _own_dense(data: Inputs, threads: int) -> Prepared:
    context = askew.Context(threads)
    layer = askew.Conv2d(data.weight, None, **data.layer.window, context=context)
    output = data.new_output()
    return Prepared(lambda: layer(data.input, output))


def _offset_groups(layer: Layer) -> str:
    return f"{layer.offset_groups} offset group{'s' * (layer.offset_groups > 1)}"


NARROW_LAYERS = (
    Layer("Depthwise", 128, 128, 56, 56, 3, groups=128),
    Layer("Depthwise", 128, 128, 56, 56, 3, offset_groups=8, groups=128),
    Layer("Depthwise", 32, 32, 56, 56, 3, offset_groups=32, groups=32),
    Layer("32 groups", 128, 128, 56, 56, 3, groups=32),
    Layer("One group", 3, 3, 256, 256, 3),
)

_ASKEW = Contender("askew", Role.OURS, "askew", _askew)
_ONNXRUNTIME = Contender("ONNX Runtime", Role.PEER, "onnxruntime", _onnxruntime)

BENCHMARKS = [
    Benchmark(
        name="deform_conv",
        title="Deformable convolution, float32",
        cases=LAYERS,
        contenders=[
            _ASKEW,
            _ONNXRUNTIME,
            Contender("OpenVINO", Role.PEER, "openvino", _openvino),
            Contender("torchvision", Role.PEER, "torchvision", _torchvision, slow=True),
            Contender("dense", Role.FLOOR, "torch", _dense),
        ],
        tolerance=1e-4,
        kind_of=_offset_groups,
    ),
    Benchmark(
        name="deform_price",
        title="Deformable convolution beside askew's ordinary one, float32",
        cases=LAYERS,
        contenders=[_ASKEW, Contender("dense", Role.FLOOR, "askew", _own_dense)],
        tolerance=1e-4,
        time_share=0.5,
        limited=False,
        kind_of=_offset_groups,
    ),
    Benchmark(
        name="deform_narrow",
        title="Deformable convolution with narrow groups, float32",
        cases=NARROW_LAYERS,
        contenders=[_ASKEW, _ONNXRUNTIME],
        tolerance=1e-4,
        time_share=0.3,
    ),
]
