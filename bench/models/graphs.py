"""The models, with random weights, in the form that PyTorch exports: batch 1, float32.

A batch normalisation that follows an ordinary convolution is folded into it, as exporters do.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

OPSET = 19


class _Builder:
    """Each method adds nodes, and gives the name of their result."""

    def __init__(self, input_shape: Sequence[int]) -> None:
        import onnx

        self._onnx = onnx
        self._random = np.random.default_rng(0)
        self._input_shape = input_shape
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def normal(self, *shape: int, deviation: float) -> str:
        return self.constant(self._random.standard_normal(shape, np.float32) * deviation)

    def weight(self, inputs: int, outputs: int, kernel: int, gain: float) -> str:
        deviation = gain / math.sqrt(inputs * kernel**2)
        return self.normal(outputs, inputs, kernel, kernel, deviation=deviation)

    def conv(
        self, x: str, inputs: int, outputs: int, kernel: int, stride: int = 1, gain: float = 1.4
    ) -> str:
        weight = self.weight(inputs, outputs, kernel, gain)
        bias = self.normal(outputs, deviation=0.1)
        return self.node("Conv", x, weight, bias, pads=[kernel // 2] * 4, strides=[stride] * 2)

    def relu(self, x: str) -> str:
        return self.node("Relu", x)

    def channels(self, x: str, begin: int, end: int) -> str:
        return self.node("Slice", x, *(self.constant([i], np.int64) for i in (begin, end, 1)))

    def deform(
        self, x: str, offset: str, mask: str, inputs: int, outputs: int, kernel: int, stride: int
    ) -> str:
        """With a batch normalisation and a ReLU."""
        weight = self.weight(inputs, outputs, kernel, gain=2)
        bias = self.constant(np.zeros(outputs))
        window = {"pads": [kernel // 2] * 4, "strides": [stride] * 2}
        x = self.node("DeformConv", x, weight, offset, bias, mask, **window)
        ones, small = self.constant(np.ones(outputs)), self.normal(outputs, deviation=0.1)
        return self.relu(self.node("BatchNormalization", x, ones, small, bias, ones))

    def finish(self, output: str) -> bytes:
        helper, float32 = self._onnx.helper, self._onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self._nodes,
            "model",
            [helper.make_tensor_value_info("input", float32, self._input_shape)],
            [helper.make_tensor_value_info(output, float32, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return bytes(helper.make_model_gen_version(graph, opset_imports=opsets).SerializeToString())


def resnet50(input_shape: Sequence[int]) -> bytes:
    """MMDetection's backbone with DCNv2 in its last three stages: 13 deformable nodes."""
    model = _Builder(input_shape)
    x = model.relu(model.conv("input", input_shape[1], 64, 7, stride=2))
    x = model.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for stage, blocks in enumerate((3, 4, 6, 3)):
        width = 64 << stage
        for block in range(blocks):
            stride = 2 if stage > 0 and block == 0 else 1
            y = model.relu(model.conv(x, channels, width, 1))
            if stage == 0:
                y = model.relu(model.conv(y, width, width, 3))
            else:
                both = model.conv(y, width, 27, 3, stride)
                mask = model.node("Sigmoid", model.channels(both, 18, 27))
                y = model.deform(y, model.channels(both, 0, 18), mask, width, width, 3, stride)
            y = model.conv(y, width, 4 * width, 1, gain=0.3)
            if block == 0:
                x = model.conv(x, channels, 4 * width, 1, stride, gain=1)
            x = model.relu(model.node("Add", x, y))
            channels = 4 * width
    return model.finish(x)


def birefnet_block(input_shape: Sequence[int]) -> bytes:
    """BiRefNet's `BasicDecBlk`: deformable branches of sizes 1, 1, 3 and 7, and a pooled one."""
    narrow, wide, outputs = 64, 256, 384
    model = _Builder(input_shape)
    x = model.relu(model.conv("input", input_shape[1], narrow, 3))
    branches = []
    for kernel in (1, 1, 3, 7):
        offset = model.conv(x, narrow, 2 * kernel**2, kernel, gain=2)
        mask = model.node("Sigmoid", model.conv(x, narrow, kernel**2, kernel))
        mask = model.node("Mul", mask, model.constant(2))
        branches.append(model.deform(x, offset, mask, narrow, wide, kernel, stride=1))
    pooled = model.relu(model.conv(model.node("GlobalAveragePool", x), narrow, wide, 1))
    sizes = model.constant([1, wide, *input_shape[2:]], np.int64)
    linear = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    branches.append(model.node("Resize", pooled, "", "", sizes, **linear))
    x = model.relu(model.conv(model.node("Concat", *branches, axis=1), 5 * wide, narrow, 1))
    return model.finish(model.conv(x, narrow, outputs, 3))


def birefnet_node(input_shape: Sequence[int]) -> bytes:
    """That block's 7x7 node alone. Its input, offset and mask are slices of the model's input."""
    model = _Builder(input_shape)
    x, offset, mask = (model.channels("input", *ends) for ends in ((0, 64), (64, 162), (162, 211)))
    weight = model.weight(64, 256, 7, gain=1)
    return model.finish(model.node("DeformConv", x, weight, offset, "", mask, pads=[3] * 4))
