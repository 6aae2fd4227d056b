"""Points, quads and rotated boxes through 3x3 matrices.

A matrix has pixel centres at integers, and so do points. Quads and boxes lie on pixel edges, and
are shifted by half a pixel on the way in and out. Any of them is float32 or float64.
"""

from ctypes import POINTER, c_int32

from askew._arguments import flag
from askew._call import Call, device_of
from askew._context import Context
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options


class _Options(Options):
    _fields_ = (("inverse", c_int32), ("on_edges", c_int32))


_FUNCTIONS = {
    name: Function(f"askew_map_{name}", HANDLE, HANDLE, HANDLE, POINTER(_Options), HANDLE)
    for name in ("points", "quads", "boxes")
}


def map_points(
    points: Input,
    matrices: Input,
    *,
    inverse: bool = False,
    on_edges: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Where matrices take points. The result has the shape and type of `points`.

    Args:
        points: `[K, 2]`: x and y. Or `[K, P, 2]`, with P points in each row.
        matrices: `[3, 3]` or `[1, 3, 3]` for all rows, or `[K, 3, 3]` with one for each. One that
            is zero or not finite gives NaNs.
        inverse: Goes through the inverse of each matrix. A singular one gives NaNs.
        on_edges: The points lie on pixel edges, as the corners of an upright box do.
        out: Receives the result.
        context: Runs the call, in place of the default context of `points`' device.
    """
    return _map("points", points, matrices, inverse, on_edges, out, context)


def map_quads(
    quads: Input,
    matrices: Input,
    *,
    inverse: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """As `map_points`, for the corners of the quads `[K, 4, 2]`, which lie on pixel edges."""
    return _map("quads", quads, matrices, inverse, True, out, context)


def map_boxes(
    boxes: Input,
    matrices: Input,
    *,
    inverse: bool = False,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """As `map_points`, for the rotated boxes `[K, 5]`, which lie on pixel edges.

    It is exact for a shift, a turn, an even scale and a mirror. Other matrices make a box a
    parallelogram, and the result has its centre, its area and its longer side. For the exact
    outline, use `boxes_to_quads` and `map_quads`.
    """
    return _map("boxes", boxes, matrices, inverse, True, out, context)


def _map(
    name: str,
    shapes: Input,
    matrices: Input,
    inverse: bool,
    on_edges: bool,
    out: Out | None,
    context: Context | None,
) -> Out:
    options = _Options(inverse=flag(inverse, "inverse"), on_edges=flag(on_edges, "on_edges"))
    call = Call(context, device_of(shapes))
    rows, maps = call.input(shapes, name), call.input(matrices, "matrices")
    output = call.typed_result(out, "out", rows.shape.to_tuple(), rows.dtype, rows)
    call.run(_FUNCTIONS[name], rows, maps, options, output)
    return output.value
