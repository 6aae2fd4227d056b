"""Region pooling. As in torchvision and mmcv, boxes get no gradient."""

import math
from collections.abc import Sequence

from torch import Tensor

from askew._arguments import Ints, per_axis
from askew.torch._operator import Operator


def _shape(input: Tensor, rois: Tensor, output_size: Sequence[int], **_: object) -> Sequence[int]:
    return (rois.shape[0], input.shape[1], *output_size)


def _shape_by_position(
    input: Tensor, rois: Tensor, output_size: Sequence[int], **_: object
) -> Sequence[int]:
    return (rois.shape[0], input.shape[1] // math.prod(output_size), *output_size)


def _shape_as_asked(
    rois: Tensor, output_channels: int, output_size: Sequence[int], **_: object
) -> Sequence[int]:
    return (rois.shape[0], output_channels, *output_size)


_FIXED = {"input": "Tensor", "rois": "Tensor"}
_DEFORMABLE = _FIXED | {"offset": "Tensor?"}
_BINS = {"output_size": "int[]", "spatial_scale": "float"}
_SAMPLED = _BINS | {"sampling_ratio": "int"}

_align = Operator("roi_align", _FIXED | _SAMPLED | {"aligned": "bool"}, ["input"], _shape)
_align_rotated = Operator(
    "roi_align_rotated",
    _FIXED | _SAMPLED | {"aligned": "bool", "clockwise": "bool"},
    ["input"],
    _shape,
)
_ps_align = Operator("ps_roi_align", _FIXED | _SAMPLED, ["input"], _shape_by_position)
_ps_pool = Operator("ps_roi_pool", _FIXED | _BINS, ["input"], _shape_by_position)
_deform = Operator(
    "deform_roi_pool", _DEFORMABLE | _SAMPLED | {"gamma": "float"}, ["input", "offset"], _shape
)
_deform_ps = Operator(
    "deform_psroi_pool",
    _DEFORMABLE
    | _BINS
    | {"output_channels": "int", "group_size": "int[]", "part_size": "int[]?"}
    | {"samples_per_part": "int", "offset_scale": "float"},
    ["input", "offset"],
    _shape_as_asked,
)


def roi_align(
    input: Tensor,
    rois: Tensor,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    """`askew.roi_align`, with the gradient of `input`."""
    size = per_axis(output_size, "output_size")
    return _align(input, rois, size, spatial_scale, sampling_ratio, aligned)


def roi_align_rotated(
    input: Tensor,
    rois: Tensor,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    aligned: bool = True,
    clockwise: bool = True,
) -> Tensor:
    """`askew.roi_align_rotated`, with the gradient of `input`."""
    size = per_axis(output_size, "output_size")
    return _align_rotated(input, rois, size, spatial_scale, sampling_ratio, aligned, clockwise)


def ps_roi_align(
    input: Tensor,
    rois: Tensor,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
) -> Tensor:
    """`askew.ps_roi_align`, with the gradient of `input`."""
    size = per_axis(output_size, "output_size")
    return _ps_align(input, rois, size, spatial_scale, sampling_ratio)


def ps_roi_pool(
    input: Tensor, rois: Tensor, output_size: Ints, spatial_scale: float = 1.0
) -> Tensor:
    """`askew.ps_roi_pool`, with the gradient of `input`."""
    return _ps_pool(input, rois, per_axis(output_size, "output_size"), spatial_scale)


def deform_roi_pool(
    input: Tensor,
    rois: Tensor,
    offset: Tensor | None,
    output_size: Ints,
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    gamma: float = 0.1,
) -> Tensor:
    """`askew.deform_roi_pool`, with the gradients of `input` and `offset`."""
    size = per_axis(output_size, "output_size")
    return _deform(input, rois, offset, size, spatial_scale, sampling_ratio, gamma)


def deform_psroi_pool(
    input: Tensor,
    rois: Tensor,
    offset: Tensor | None = None,
    *,
    output_size: Ints,
    output_channels: int,
    group_size: Ints = 1,
    part_size: Ints | None = None,
    spatial_scale: float = 1.0,
    samples_per_part: int = 4,
    offset_scale: float = 0.1,
) -> Tensor:
    """The output of `askew.deform_psroi_pool`, with the gradients of `input` and `offset`."""
    return _deform_ps(
        input,
        rois,
        offset,
        per_axis(output_size, "output_size"),
        spatial_scale,
        output_channels,
        per_axis(group_size, "group_size"),
        None if part_size is None else per_axis(part_size, "part_size"),
        samples_per_part,
        offset_scale,
    )
