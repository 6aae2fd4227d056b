"""Region pooling by the peers that run on PyTorch or MXNet, with askew's names and options."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

from bench.harness import Run

Arrays = Mapping[str, NDArray[Any]]
"""`input` and `rois`, and perhaps `offset`. With `grad_output`, the run is the backward pass."""


def torchvision(operator: str, arrays: Arrays, options: Mapping[str, Any]) -> Run:
    """One of its three operators. It needs no environment of its own."""
    from torchvision import ops

    return _torch_run(lambda *tensors: getattr(ops, operator)(*tensors, **options), arrays)


def mmcv(operator: str, arrays: Arrays, options: Mapping[str, Any]) -> Run:
    """`roi_align` or `roi_align_rotated`."""
    from mmcv import ops

    sampling = options["output_size"], options["spatial_scale"], options["sampling_ratio"]
    if operator == "roi_align":
        return _torch_run(ops.RoIAlign(*sampling, "avg", options["aligned"]), arrays)
    return _torch_run(
        ops.RoIAlignRotated(*sampling, options["aligned"], options["clockwise"]), arrays
    )


def _torch_run(function: Callable[..., Any], arrays: Arrays) -> Run:
    import torch

    input, rois = torch.from_numpy(arrays["input"]), torch.from_numpy(arrays["rois"])
    if "grad_output" not in arrays:
        return lambda: function(input, rois).numpy()
    output = function(input.requires_grad_(), rois)
    upstream = torch.from_numpy(arrays["grad_output"])
    return lambda: torch.autograd.grad(output, input, upstream, retain_graph=True)[0].numpy()


def mxnet(arrays: Arrays, options: Mapping[str, Any], gradient: str = "input") -> Run:
    """`deform_psroi_pool`. The backward pass computes both gradients, and gives the one named."""
    os.environ["MXNET_SUBGRAPH_VERBOSE"] = "0"
    import mxnet as mx

    names = [name for name in ("input", "rois", "offset") if name in arrays]
    symbol = mx.sym.contrib.DeformablePSROIPooling(
        *map(mx.sym.var, names),
        spatial_scale=options["spatial_scale"],
        output_dim=options["output_channels"],
        group_size=options["group_size"],
        pooled_size=options["output_size"],
        part_size=options.get("part_size", 0),
        sample_per_part=options["samples_per_part"],
        trans_std=options["offset_scale"],
        no_trans="offset" not in arrays,
    )
    tensors = {name: mx.nd.array(array, dtype=array.dtype) for name, array in arrays.items()}
    upstream = tensors.pop("grad_output", None)
    gradients = {name: mx.nd.zeros_like(tensors[name]) for name in names if name != "rois"}
    executor = symbol.bind(mx.cpu(), tensors, None if upstream is None else gradients)
    if upstream is None:
        return lambda: _Finished(executor.forward()[0])
    executor.forward(is_train=True)

    def backward() -> Any:
        executor.backward(upstream)
        return _Finished(gradients[gradient])

    return backward


class _Finished:
    """Waits for one of MXNet's arrays, and copies it only if it is looked at."""

    def __init__(self, array: Any) -> None:
        array.wait_to_read()
        self._array = array

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self._array.asnumpy()
