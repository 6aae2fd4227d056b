"""Rotated boxes and quads: their corners, their overlap, and the least rectangle.

A box is `cx, cy, w, h, radians`, with the angle clockwise on screen. A quad is `[4, 2]`: x and y of
each corner. The floating-point tensors of a call are all float32 or all float64.
"""

from ctypes import POINTER, c_double, c_int64

from askew._arguments import SHAPE, flag
from askew._call import Call, device_of
from askew._context import Context
from askew._keywords import real
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options


class _IouOptions(Options):
    _fields_ = (("aligned", c_int64),)


_IOU = POINTER(_IouOptions)
_map_shape = Function("askew_rrect_to_quads_output_shape", SHAPE, SHAPE)
_map = Function("askew_rrect_to_quads", HANDLE, HANDLE, c_double, HANDLE)
_map_backward = Function("askew_rrect_to_quads_backward", *[HANDLE] * 4)
_corners_shape = Function("askew_boxes_to_quads_output_shape", SHAPE, SHAPE)
_corners = Function("askew_boxes_to_quads", *[HANDLE] * 3)
_rect_shape = Function("askew_min_area_rect_output_shape", *[SHAPE] * 3)
_rect = Function("askew_min_area_rect", *[HANDLE] * 4)
_box_iou_shape = Function("askew_box_iou_rotated_output_shape", SHAPE, SHAPE, _IOU, SHAPE)
_box_iou = Function("askew_box_iou_rotated", HANDLE, HANDLE, HANDLE, _IOU, HANDLE)
_quad_iou_shape = Function("askew_quad_iou_output_shape", SHAPE, SHAPE, _IOU, SHAPE)
_quad_iou = Function("askew_quad_iou", HANDLE, HANDLE, HANDLE, _IOU, HANDLE)


def rrect_to_quads(
    rrects: Input, cell_size: float, *, out: Out | None = None, context: Context | None = None
) -> Out:
    """The corners of a dense map of rotated rectangles, as `[B, H, W, 4, 2]`.

    Args:
        rrects: `[B, H, W, 5]`: the distances from each cell's centre to the top, right, bottom and
            left sides, then the angle. Give a planar map as `map.transpose(0, 2, 3, 1)`.
        cell_size: The distance from one cell's centre to the next. It does not scale the others.
        out: Receives the result.
        context: Runs the call, in place of the default context of `rrects`' device.
    """
    size = real(cell_size, "cell_size")
    call = Call(context, device_of(rrects))
    cells = call.input(rrects, "rrects")
    quads = call.result(out, cells, _map_shape, cells.shape)
    call.run(_map, cells, size, quads)
    return quads.value


def rrect_to_quads_backward(
    grad_quads: Input, rrects: Input, *, out: Out | None = None, context: Context | None = None
) -> Out:
    """The gradient of `rrect_to_quads` for `rrects`. It does not depend on the cell size."""
    call = Call(context, device_of(rrects))
    upstream, cells = call.input(grad_quads, "grad_quads"), call.input(rrects, "rrects")
    gradient = call.typed_result(out, "out", cells.shape.to_tuple(), cells.dtype, cells)
    call.run(_map_backward, upstream, cells, gradient)
    return gradient.value


def boxes_to_quads(boxes: Input, *, out: Out | None = None, context: Context | None = None) -> Out:
    """The corners `[K, 4, 2]` of boxes `[K, 5]`, clockwise from what is the top left at angle 0."""
    call = Call(context, device_of(boxes))
    rows = call.input(boxes, "boxes")
    quads = call.result(out, rows, _corners_shape, rows.shape)
    call.run(_corners, rows, quads)
    return quads.value


def min_area_rect(
    points: Input,
    offsets: Input | None = None,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The box of least area that holds a set of points, with its angle in `[-pi/4, pi/4)`.

    A set with a coordinate that is not finite gives five NaNs, as does an empty one among many.

    Args:
        points: `[P, 2]`: x and y.
        offsets: `[S + 1]`, int32 or int64, for many sets: `points[offsets[s]:offsets[s + 1]]`.
        out: Receives the result.
        context: Runs the call, in place of the default context of `points`' device.

    Returns:
        One box `[5]`, or with `offsets`, `[S, 5]`.
    """
    call = Call(context, device_of(points))
    rows, sets = call.input(points, "points"), call.optional(offsets, "offsets")
    boxes = call.result(out, rows, _rect_shape, rows.shape, None if sets is None else sets.shape)
    call.run(_rect, rows, sets, boxes)
    return boxes.value


def box_iou_rotated(
    a: Input,
    b: Input,
    aligned: bool = False,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The IoU of boxes `[A, 5]` and `[B, 5]`: `[A, B]`, or `[A]` row by row if `aligned`.

    It is from 0 to 1. A box that is not finite, or has a side of 0 or less, overlaps nothing.
    """
    return _iou(_box_iou, _box_iou_shape, a, b, aligned, out, context)


def quad_iou(
    a: Input,
    b: Input,
    aligned: bool = False,
    *,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The IoU of quads `[A, 4, 2]` and `[B, 4, 2]`: `[A, B]`, or `[A]` row by row if `aligned`.

    A quad stands for the convex hull of its corners. One that is not finite, or has no area,
    overlaps nothing.
    """
    return _iou(_quad_iou, _quad_iou_shape, a, b, aligned, out, context)


def _iou(
    function: Function,
    query: Function,
    a: Input,
    b: Input,
    aligned: bool,
    out: Out | None,
    context: Context | None,
) -> Out:
    options = _IouOptions(aligned=flag(aligned, "aligned"))
    call = Call(context, device_of(a))
    first, second = call.input(a, "a"), call.input(b, "b")
    output = call.result(out, first, query, first.shape, second.shape, options)
    call.run(function, first, second, options, output)
    return output.value
