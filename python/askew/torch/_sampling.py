"""Warps, grids and dense corners."""

from collections.abc import Sequence
from typing import Literal

from torch import Tensor

from askew._arguments import Ints, per_axis
from askew._error import unexpected
from askew._grid_sample import Mode, PaddingMode
from askew._keywords import Border, Direction, Interpolation, PerChannel, numbers
from askew.torch._operator import Operator


def _warp_shape(
    input: Tensor, matrices: Tensor, size: Sequence[int], layout: str, **_: object
) -> Sequence[int]:
    if layout == "NHWC":
        return (matrices.shape[0], *size, input.shape[3])
    return (matrices.shape[0], input.shape[1], *size)


_warp = Operator(
    "warp_perspective",
    {"input": "Tensor", "matrices": "Tensor", "matrix_index": "Tensor?", "size": "int[]"}
    | dict.fromkeys(("direction", "layout", "interpolation", "border"), "str")
    | {"border_value": "float[]"},
    ["input", "matrices"],
    _warp_shape,
    forward_only=["size"],
)
_grid_sample = Operator(
    "grid_sample",
    {"input": "Tensor", "grid": "Tensor"}
    | {"mode": "str", "padding_mode": "str", "align_corners": "bool"},
    ["input", "grid"],
    lambda input, grid, **_: (*input.shape[:2], *grid.shape[1:3]),
)
_rrect_to_quads = Operator(
    "rrect_to_quads",
    {"rrects": "Tensor", "cell_size": "float"},
    ["rrects"],
    lambda rrects, **_: (*rrects.shape[:3], 4, 2),
    forward_only=["cell_size"],
)


def warp_perspective(
    input: Tensor,
    matrices: Tensor,
    size: Ints,
    *,
    direction: Direction,
    layout: Literal["NCHW", "NHWC"] = "NHWC",
    matrix_index: Tensor | None = None,
    interpolation: Interpolation = "linear",
    border: Border = "constant",
    border_value: PerChannel = 0,
) -> Tensor:
    """`askew.warp_perspective`, with the gradients of `input` and `matrices`.

    There is no transparent border, which would need an output to draw on, and no packed form.
    """
    if border == "transparent":
        raise unexpected("border", "one that does not read the output", border)
    if layout not in ("NCHW", "NHWC"):
        raise unexpected("layout", '"NCHW" or "NHWC"', layout)
    options = direction, layout, interpolation, border, numbers(border_value, "border_value")
    return _warp(input, matrices, matrix_index, per_axis(size, "size"), *options)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: Mode = "bilinear",
    padding_mode: PaddingMode = "zeros",
    align_corners: bool = False,
) -> Tensor:
    """`askew.grid_sample`, with the gradients of `input` and `grid`."""
    return _grid_sample(input, grid, mode, padding_mode, align_corners)


def rrect_to_quads(rrects: Tensor, cell_size: float) -> Tensor:
    """`askew.rrect_to_quads`, with the gradient of `rrects`."""
    return _rrect_to_quads(rrects, cell_size)
