"""Rotated geometry by the peers that run on PyTorch, given askew's boxes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.harness import Run


def torchvision_iou(a: NDArray[Any], b: NDArray[Any]) -> Run:
    """Its angles are degrees, anticlockwise. It needs no environment of its own."""
    import torch
    from torchvision.ops import box_iou

    units = np.array([1, 1, 1, 1, -180 / np.pi], a.dtype)
    tensors = torch.from_numpy(a * units), torch.from_numpy(b * units)
    return lambda: box_iou(*tensors, fmt="cxcywhr").numpy()


def mmcv_iou(a: NDArray[Any], b: NDArray[Any]) -> Run:
    """Of each pair."""
    import torch
    from mmcv.ops import box_iou_rotated

    tensors = torch.from_numpy(a), torch.from_numpy(b)
    return lambda: box_iou_rotated(*tensors).numpy()


def mmcv_nms(boxes: NDArray[Any], scores: NDArray[Any], threshold: float) -> Run:
    """The kept indices."""
    import torch
    from mmcv.ops import nms_rotated

    tensors = torch.from_numpy(boxes), torch.from_numpy(scores)
    return lambda: nms_rotated(*tensors, threshold)[1].numpy()
