"""The sampling operators on PyTorch's tensors, with autograd. Only this package imports PyTorch.

`deform_conv2d` and `DeformConv2d` stand in for those of `torchvision.ops`. The other functions take
the arguments of their namesakes in `askew`, without `out=` and `context=`.
"""

from askew.torch._deform_conv import DeformConv2d, deform_conv2d
from askew.torch._roi import (
    deform_psroi_pool,
    deform_roi_pool,
    ps_roi_align,
    ps_roi_pool,
    roi_align,
    roi_align_rotated,
)
from askew.torch._sampling import grid_sample, rrect_to_quads, warp_perspective

__all__ = [
    "DeformConv2d",
    "deform_conv2d",
    "deform_psroi_pool",
    "deform_roi_pool",
    "grid_sample",
    "ps_roi_align",
    "ps_roi_pool",
    "roi_align",
    "roi_align_rotated",
    "rrect_to_quads",
    "warp_perspective",
]
