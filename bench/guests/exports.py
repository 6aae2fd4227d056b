"""Models that mmcv itself exports to ONNX, and what it computes for them."""

import io
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray


def mmcv_layer(
    name: str, settings: Mapping[str, Any], inputs: Mapping[str, NDArray[Any]]
) -> tuple[bytes, NDArray[Any]]:
    """A module of `mmcv.ops` with random parameters: its model, and its output for `inputs`."""
    import torch
    from mmcv import ops

    torch.manual_seed(0)
    layer = getattr(ops, name)(**settings).eval()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    tensors = tuple(torch.from_numpy(array) for array in inputs.values())
    model = io.BytesIO()
    torch.onnx.export(
        layer, tensors, model, input_names=list(inputs), opset_version=17, dynamo=False
    )
    return model.getvalue(), layer(*tensors).detach().numpy()
