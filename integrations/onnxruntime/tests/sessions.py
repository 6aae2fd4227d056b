"""Small models, and sessions that run them with askew's operators or without."""

import os
from dataclasses import dataclass, field, replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

import askew

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

DOMAINS = ["mmcv", "mmdeploy"]
INFO, FATAL = 1, 4


def open_session(model, *, ours=True, **settings):
    """`settings` are attributes of the `SessionOptions`."""
    options = onnxruntime.SessionOptions()
    for name, value in (
        {"intra_op_num_threads": 2, "log_severity_level": FATAL} | settings
    ).items():
        setattr(options, name, value)
    if ours:
        options.register_custom_ops_library(askew.onnxruntime_library_path())
    return onnxruntime.InferenceSession(
        model if isinstance(model, bytes) else model.SerializeToString(),
        options,
        providers=["CPUExecutionProvider"],
        enable_fallback=False,
    )


def declare(name, dtype, shape=None):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def make_model(nodes, inputs, outputs, constants, opset=22):
    initializers = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
    custom = sorted({node.domain for node in nodes} - {""})
    opsets = [helper.make_opsetid("", opset), *(helper.make_opsetid(name, 1) for name in custom)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


@dataclass(frozen=True)
class OneNode:
    """A model of one node, named "node". An operand of None is left out."""

    operator: str
    operands: dict
    attributes: dict = field(default_factory=dict)
    domain: str = ""
    constants: tuple = ()
    shapes: dict = field(default_factory=dict)
    """What the model declares of its inputs. By default it declares nothing."""
    opset: int = 22

    def but(self, **changes):
        """With other operands or attributes. An attribute of None is left out."""
        operands = {name: changes.pop(name, array) for name, array in self.operands.items()}
        return replace(self, operands=operands, attributes=self.attributes | changes)

    @property
    def feeds(self):
        """The operands that each run is given."""
        given = {name: array for name, array in self.operands.items() if array is not None}
        return {name: array for name, array in given.items() if name not in self.constants}

    def model(self):
        """It declares nothing of its output."""
        names = ["" if array is None else name for name, array in self.operands.items()]
        while not names[-1]:
            names.pop()
        node = helper.make_node(
            self.operator, names, ["output"], "node", domain=self.domain, **self.attributes
        )
        inputs = [declare(name, a.dtype, self.shapes.get(name)) for name, a in self.feeds.items()]
        constants = {name: self.operands[name] for name in self.constants if name in names}
        return make_model(
            [node], inputs, [onnx.ValueInfoProto(name="output")], constants, self.opset
        )

    def session(self, **settings):
        """As `open_session`."""
        return open_session(self.model(), **settings)

    def run(self, **settings):
        """The output, from a new session."""
        return self.session(**settings).run(None, self.feeds)[0]

    def inferred_shape(self, **settings):
        """None stands for an axis that has no size, and no symbol of an input's."""
        shape = self.session(**settings).get_outputs()[0].shape
        return [None if str(axis).startswith(("askew_", "unk__")) else axis for axis in shape]
