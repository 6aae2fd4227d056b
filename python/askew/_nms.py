"""Non-maximum suppression of rotated boxes and of quads."""

from ctypes import POINTER, c_double, c_int32, c_int64
from typing import Any, Literal, SupportsIndex, TypeAlias

from askew._arguments import flag, integer
from askew._call import Call, device_of
from askew._context import Context
from askew._dtypes import INT64
from askew._error import unexpected
from askew._keywords import choice, real
from askew._library import HANDLE, Function
from askew._operand import Input
from askew._options import Options
from askew._results import Outs, first_rows, read_count, row_count, split_out

Method: TypeAlias = Literal["iou", "probiou"]
METHODS = {"iou": 1, "probiou": 2}


class _Options(Options):
    _fields_ = (
        ("iou_threshold", c_double),
        ("max_kept", c_int64),
        ("method", c_int32),
        ("reserved", c_int32),
    )

    def __init__(
        self, iou_threshold: float, max_kept: SupportsIndex | None, method: Method = "iou"
    ) -> None:
        super().__init__(
            iou_threshold=real(iou_threshold, "iou_threshold"),
            max_kept=-1 if max_kept is None else integer(max_kept, "max_kept"),
            method=choice(method, "method", METHODS),
        )
        if max_kept is not None and self.max_kept < 0:
            raise unexpected("max_kept", "None, or an int of at least 0", max_kept)


_PARAMETERS = (HANDLE, HANDLE, HANDLE, HANDLE, POINTER(_Options), HANDLE, HANDLE)
_FUNCTIONS = {
    "boxes": (Function("askew_nms_rotated", *_PARAMETERS), (5,)),
    "quads": (Function("askew_nms_quads", *_PARAMETERS), (4, 2)),
}


def nms_rotated(
    boxes: Input,
    scores: Input,
    iou_threshold: float,
    labels: Input | None = None,
    method: Method = "iou",
    max_kept: SupportsIndex | None = None,
    *,
    return_count: bool = False,
    out: Outs = None,
    context: Context | None = None,
) -> Any:
    """The int64 indices of the boxes that no better one suppresses, best first.

    Equal scores go by lower index, and an entry whose score is NaN is dropped.

    Args:
        boxes: `[K, 5]`: cx, cy, w, h and radians, float32 or float64.
        scores: `[K]`, of the same type.
        iou_threshold: From 0 to 1. Only an overlap that is strictly greater suppresses.
        labels: `[K]`, int32 or int64. Only entries with the same label suppress each other.
        method: With "iou", only kept boxes suppress. With "probiou", as in YOLO-OBB, boxes are
            compared as Gaussians and all of them suppress. That needs coordinates in pixels.
        max_kept: Stops when this many are kept.
        return_count: Gives `(indices, count)`, and so never waits for a GPU. `indices` has room for
            all that could be kept, and is padded with -1. `count` is int64 `[]`. It exceeds the
            length of an `out` in which the worst did not fit.
        out: Receives the indices that fit, then -1. Or a pair, for the count too.
        context: Runs the call, in place of the default context of `boxes`' device.
    """
    options = _Options(iou_threshold, max_kept, method)
    return _suppress("boxes", boxes, scores, labels, options, return_count, out, context)


def nms_quads(
    quads: Input,
    scores: Input,
    iou_threshold: float,
    labels: Input | None = None,
    max_kept: SupportsIndex | None = None,
    *,
    return_count: bool = False,
    out: Outs = None,
    context: Context | None = None,
) -> Any:
    """As `nms_rotated`, for the convex hulls of the quads `[K, 4, 2]`."""
    options = _Options(iou_threshold, max_kept)
    return _suppress("quads", quads, scores, labels, options, return_count, out, context)


def _suppress(
    name: str,
    shapes: Input,
    scores: Input,
    labels: Input | None,
    options: _Options,
    return_count: bool,
    out: Outs,
    context: Context | None,
) -> Any:
    function, row = _FUNCTIONS[name]
    padded, outs = flag(return_count, "return_count"), split_out(out, 2)
    call = Call(context, device_of(shapes))
    rows = call.input(shapes, name)
    inputs = rows, call.input(scores, "scores"), call.optional(labels, "labels")
    room = row_count(rows, name, row)
    room = room if options.max_kept < 0 else min(room, options.max_kept)
    indices = call.typed_result(outs[0], "indices", (room,), INT64, rows)
    count = call.typed_result(outs[1], "count", (), INT64, rows)
    call.run(function, *inputs, options, indices, count)
    if padded:
        return indices.value, count.value
    kept = read_count(count.value, indices.shape.sizes[0], call.context)
    return first_rows(indices.value, kept, call.context)
