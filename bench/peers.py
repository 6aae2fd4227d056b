"""Each peer at its best: its thread count set, float32 throughout, and no copy in or out.

Peers are imported on first use, so that a benchmark needs only those that it times.
"""

import ctypes
import os
import platform
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.harness import Prepared

Arrays = Mapping[str, NDArray[np.float32]]


def onnxruntime_node(
    operator: str,
    operands: Sequence[str],
    attributes: Mapping[str, Any],
    *,
    inputs: Arrays,
    constants: Arrays,
    output: NDArray[np.float32],
    threads: int,
    opset: int = 22,
    channels_last: bool = False,
) -> Prepared:
    """A model of one node. `operands` names its inputs in order, with "" for an absent one.

    With `channels_last`, its first operand and its output are transposed, as in an exported
    channels-last model. ONNX Runtime folds that into its own changes of layout.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnx
    import onnxruntime

    def declare(name: str, array: NDArray[np.float32]) -> Any:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, array.shape)

    make_node = onnx.helper.make_node
    nodes = [make_node(operator, operands, ["output"], **attributes)]
    if channels_last:
        last = output.ndim - 1
        nodes = [
            make_node("Transpose", operands[:1], ["planar"], perm=[0, last, *range(1, last)]),
            make_node(operator, ["planar", *operands[1:]], ["result"], **attributes),
            make_node("Transpose", ["result"], ["output"], perm=[0, *range(2, last + 1), 1]),
        ]
    graph = onnx.helper.make_graph(
        nodes,
        operator,
        [declare(name, array) for name, array in inputs.items()],
        [declare("output", output)],
        [onnx.numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = onnx.helper.make_model_gen_version(
        graph, opset_imports=[onnx.helper.make_opsetid("", opset)]
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_ortvalue_input(name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
    binding.bind_ortvalue_output("output", onnxruntime.OrtValue.ortvalue_from_numpy(output))

    def run() -> NDArray[np.float32]:
        session.run_with_iobinding(binding)
        return output

    return Prepared(run)


def onnx_window(stride: int, padding: int, dilation: int) -> dict[str, Any]:
    """The attributes of a convolution that is the same along both axes."""
    return {"strides": [stride] * 2, "pads": [padding] * 4, "dilations": [dilation] * 2}


def openvino_node(
    build: Callable[..., Any], *, inputs: Arrays, output: NDArray[np.float32], threads: int
) -> Prepared:
    """A model of the node that `build(openvino, **parameters)` makes."""
    # Importing the model converter sends telemetry. OpenVINO carries on without it.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    parameters = {
        name: openvino.opset8.parameter(array.shape, array.dtype) for name, array in inputs.items()
    }
    model = openvino.Model([build(openvino, **parameters)], list(parameters.values()))
    config = {
        "INFERENCE_PRECISION_HINT": "f32",  # The default is bfloat16 where the processor has it.
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,  # Otherwise it may use fewer threads than it is given.
    }
    request = openvino.Core().compile_model(model, "CPU", config).create_infer_request()
    for index, array in enumerate(inputs.values()):
        request.set_input_tensor(index, openvino.Tensor(array, shared_memory=True))
    request.set_output_tensor(openvino.Tensor(output, shared_memory=True))

    def run() -> NDArray[np.float32]:
        request.infer(share_outputs=True)
        return output

    return Prepared(run)


def torch_call(
    function: Callable[..., Any], options: Mapping[str, Any], *, inputs: Arrays, threads: int
) -> Prepared:
    """`function(**inputs, **options)` on tensors that share the arrays' memory."""
    import torch

    torch.set_num_threads(threads)
    keep_freed_memory()
    tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}

    def run() -> Any:
        with torch.inference_mode():
            return function(**tensors, **options).numpy()

    return Prepared(run)


def torch_grid_sample_backward(inputs: Arrays, *, align_corners: bool, threads: int) -> Prepared:
    """Both gradients of a bilinear `grid_sample` with zeros outside. It gives the input's."""
    import torch

    def backward(grad_output: Any, input: Any, grid: Any) -> Any:
        bilinear, zeros, both = 0, 0, [True, True]
        return torch.ops.aten.grid_sampler_2d_backward(
            grad_output, input, grid, bilinear, zeros, align_corners, both
        )[0]

    return torch_call(backward, {}, inputs=inputs, threads=threads)


def keep_freed_memory() -> None:
    """Spares a peer that allocates its output the page faults of fresh memory on every call."""
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_max = -1, -4
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(m_trim_threshold, 2**31 - 1)
        mallopt(m_mmap_max, 0)
