"""Writes the model that the C and Rust tests run, to the path that it is given.

Its input is "image", [1,1,2,2] with the number of channels left open. A 1x1 kernel of 3 samples
each pixel half a pixel to the right, and the outputs "standard" and "mmdeploy" both hold that. For
the image 1, 2, 3, 4 it is 3 * (1.5, 1, 3.5, 2).
"""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper


def small_model():
    offset = np.zeros((1, 2, 2, 2))
    offset[:, 1] = 0.5
    constants = {"weight": [[[[3]]]], "offset": offset, "mask": np.ones((1, 1, 2, 2))}
    nodes = [
        helper.make_node("DeformConv", ["image", "weight", "offset", "", "mask"], ["standard"]),
        helper.make_node(
            "MMCVModulatedDeformConv2d",
            ["standard", "zeros", "mask", "one"],
            ["mmdeploy"],
            domain="mmdeploy",
        ),
    ]
    constants |= {"zeros": 0 * offset, "one": [[[[1]]]]}
    declare = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "small",
        [declare("image", onnx.TensorProto.FLOAT, [1, "channels", 2, 2])],
        [declare(node.output[0], onnx.TensorProto.FLOAT, [1, 1, 2, 2]) for node in nodes],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 19), helper.make_opsetid("mmdeploy", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


if __name__ == "__main__":
    onnx.save(small_model(), sys.argv[1])
