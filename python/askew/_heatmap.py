"""From a text detector's probability map to scored quads."""

from ctypes import POINTER, c_double, c_int64
from typing import Any, SupportsIndex

from askew._arguments import SHAPE, flag, integer
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._dtypes import FLOAT32, FLOAT64, INT64
from askew._error import unexpected
from askew._keywords import real
from askew._library import HANDLE, Function
from askew._operand import Input
from askew._options import Options
from askew._results import Outs, first_rows, read_count, row_count, split_out


class _Options(Options):
    _fields_ = (
        ("threshold", c_double),
        ("box_threshold", c_double),
        ("unclip", c_double),
        ("min_side", c_double),
        ("min_unclipped_side", c_double),
        ("line_gap", c_double),
        ("max_candidates", c_int64),
        ("dilate", c_int64),
    )


_room = Function("askew_heatmap_to_quads_output_shape", SHAPE, POINTER(_Options), SHAPE)
_to_quads = Function("askew_heatmap_to_quads", HANDLE, HANDLE, POINTER(_Options), *[HANDLE] * 3)


def heatmap_to_quads(
    heatmap: Input,
    *,
    threshold: float = 0.3,
    box_threshold: float = 0.5,
    unclip: float = 1.6,
    min_side: float = 3,
    min_unclipped_side: float | None = None,
    dilate: bool = True,
    max_candidates: SupportsIndex | None = 1000,
    line_gap: float = 10,
    return_count: bool = False,
    out: Outs = None,
    context: Context | None = None,
) -> tuple[Any, ...]:
    """A scored quad around each bright region of a map, as PP-OCR finds them. CPU only.

    Quads lie on the map's pixel edges, and are clamped to it. Corners run clockwise from the upper
    of the two leftmost, and quads come in reading order.

    Args:
        heatmap: `[H, W]`, of any floating-point type. NaN is background.
        threshold: A pixel is lit if it is strictly greater.
        box_threshold: Drops a region whose rectangle has a lower mean.
        unclip: Moves each side out by `unclip * area / perimeter`.
        min_side: Drops a region whose rectangle has a shorter side.
        min_unclipped_side: Likewise, once the sides have moved. None means `min_side + 2`.
        dilate: Also lights the three pixels to the right of and below each lit one.
        max_candidates: Keeps at most this many, by their scores. None means all.
        line_gap: A step down of this much starts a new line of the reading order.
        return_count: Gives `(quads, scores, count)`, in which the first two are padded with zeros.
            `count` is int64 `[]`. It exceeds the length of an `out` in which the worst did not fit.
        out: Receives the quads that fit, then zeros. Or a tuple, for the scores and the count too.
        context: Runs the call, in place of the default one.

    Returns:
        (quads, scores): `[K, 4, 2]` and `[K]`, float64 for such a map and otherwise float32.
    """
    options = _Options(
        threshold=real(threshold, "threshold"),
        box_threshold=real(box_threshold, "box_threshold"),
        unclip=real(unclip, "unclip"),
        min_side=real(min_side, "min_side"),
        min_unclipped_side=-1,
        line_gap=real(line_gap, "line_gap"),
        max_candidates=-1,
        dilate=flag(dilate, "dilate"),
    )
    if min_unclipped_side is not None:
        options.min_unclipped_side = real(min_unclipped_side, "min_unclipped_side")
        if options.min_unclipped_side < 0:
            raise unexpected("min_unclipped_side", "None, or at least 0", min_unclipped_side)
    if max_candidates is not None:
        options.max_candidates = integer(max_candidates, "max_candidates")
        if options.max_candidates < 0:
            raise unexpected("max_candidates", "None, or an int of at least 0", max_candidates)
    padded = flag(return_count, "return_count")
    outs = [*split_out(out, 2 + padded), None]

    call = Call(context, device_of(heatmap))
    pixels = call.input(heatmap, "heatmap")
    dtype = FLOAT64 if pixels.dtype == FLOAT64 else FLOAT32
    room = output_shape(_room, pixels.shape, options)
    quads = call.typed_result(outs[0], "quads", room, dtype, pixels)
    capacity = row_count(quads, "quads", (4, 2))
    scores = call.typed_result(outs[1], "scores", (capacity,), quads.dtype, pixels)
    count = call.typed_result(outs[2], "count", (), INT64, pixels)
    call.run(_to_quads, pixels, options, quads, scores, count)
    if padded:
        return quads.value, scores.value, count.value
    kept = read_count(count.value, capacity, call.context)
    return first_rows(quads.value, kept, call.context), first_rows(scores.value, kept, call.context)
