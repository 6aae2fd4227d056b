"""Batches of straightened, normalised crops."""

import math
from collections.abc import Sequence
from ctypes import POINTER, c_double, c_float, c_int32, c_int64
from typing import Any, SupportsIndex, TypeAlias

from askew._arguments import SHAPE, Ints, flag, integer, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._dtypes import FLOAT32, FLOAT64, INT32
from askew._error import unexpected
from askew._keywords import (
    BORDERS,
    DIRECTIONS,
    INTERPOLATIONS,
    Border,
    Direction,
    Interpolation,
    PerChannel,
    choice,
    per_channel,
    real,
)
from askew._library import HANDLE, Function
from askew._operand import Input
from askew._options import Options
from askew._results import Outs, row_count, split_out

Photos: TypeAlias = Input | Sequence[Input]


class _Options(Options):
    _fields_ = (
        ("size", c_int64 * 2),
        ("interpolation", c_int32),
        ("border", c_int32),
        ("direction", c_int32),
        ("swap_rb", c_int32),
        ("keep_aspect", c_int32),
        ("pad_value", c_float),
        ("turn_tall", c_double),
        ("mean_count", c_int64),
        ("std_count", c_int64),
        ("mean", POINTER(c_double)),
        ("std", POINTER(c_double)),
    )

    def __init__(
        self, size: Ints, interpolation: Interpolation = "linear", border: Border = "replicate"
    ) -> None:
        super().__init__(
            size=per_axis(size, "size"),
            interpolation=choice(interpolation, "interpolation", INTERPOLATIONS),
            border=choice(border, "border", BORDERS),
        )

    def set_values(
        self, mean: PerChannel, std: PerChannel, swap_rb: bool, pad_value: float
    ) -> None:
        """Says what a pixel becomes."""
        means, stds = per_channel(mean, "mean"), per_channel(std, "std")
        # ctypes keeps the arrays alive with the struct.
        self.mean_count, self.mean, self.std_count, self.std = len(means), means, len(stds), stds
        self.swap_rb = flag(swap_rb, "swap_rb")
        self.pad_value = padding = real(pad_value, "pad_value")
        if math.isinf(self.pad_value) and not math.isinf(padding):
            raise unexpected("pad_value", "a number that fits in a float32", pad_value)

    def set_fit(self, keep_aspect: bool, turn_tall: float | None) -> None:
        """Says how a quad is fitted to the size."""
        self.keep_aspect = flag(keep_aspect, "keep_aspect")
        if turn_tall is not None:
            self.turn_tall = real(turn_tall, "turn_tall")
            if not 0 < self.turn_tall < math.inf:  # To the library, 0 would mean None.
                raise unexpected("turn_tall", "a positive, finite ratio or None", turn_tall)


_OPTIONS = POINTER(_Options)
_CROP = (HANDLE, POINTER(HANDLE), c_int64, *[HANDLE] * 3, _OPTIONS, *[HANDLE] * 3)
_shape = Function("askew_crop_output_shape", SHAPE, c_int64, _OPTIONS, SHAPE)
_measure = Function("askew_crop_quads_measure", *[HANDLE] * 3, _OPTIONS, HANDLE, HANDLE)
_BY = {
    "quads": (Function("askew_crop_quads", *_CROP), (4, 2)),
    "matrices": (Function("askew_crop_matrices", *_CROP), (3, 3)),
}


def crop_quads(
    image: Photos,
    quads: Input,
    size: Ints,
    *,
    interpolation: Interpolation = "linear",
    border: Border = "replicate",
    mean: PerChannel = 0.0,
    std: PerChannel = 1.0,
    keep_aspect: bool = False,
    turn_tall: float | None = None,
    swap_rb: bool = False,
    pad_value: float = 0.0,
    image_index: Input | None = None,
    half_turn: Input | None = None,
    return_matrices: bool = False,
    out: Outs = None,
    context: Context | None = None,
) -> tuple[Any, ...]:
    """Cuts quads out of photos, straightens and normalises them, all in one pass.

    Quads lie on pixel edges: the box from (x0, y0) to (x1, y1) is `image[y0:y1, x0:x1]`. One that
    is not convex, is less than a pixel across or is not finite does not fail the call: it gets
    width 0, only padding and a matrix of zeros.

    Args:
        image: uint8 `[H, W, C]`. Or a list of photos, which have the same C and any sizes.
        quads: `[K, 4, 2]`, float32 or float64: x and y of the corners that become a crop's top
            left, top right, bottom right and bottom left. They are never sorted.
        size: Each crop's (height, width), or an int for a square.
        interpolation: "nearest", "linear" or "cubic".
        border: Any of `warp_perspective`'s but "transparent". "constant" is code 0.
        mean: In codes from 0 to 255: one number, or one for each channel of the result.
        std: Likewise. A value is `(code - mean) / std`.
        keep_aspect: Gives each crop the width that keeps its shape, up to `size`, and pads it.
        turn_tall: A ratio, such as 1.5. A quad at least that much taller than wide is turned a
            quarter anticlockwise.
        swap_rb: Exchanges channels 0 and 2, before `mean` and `std` apply.
        pad_value: What the columns past a crop's width hold. It is not normalised.
        image_index: `[K]`, int32 or int64: the photo of each crop, if there are several.
        half_turn: `[K]`, bool: the crops to turn by 180 degrees, within their own width.
        return_matrices: Adds a third result, float64 `[K, 3, 3]`: the matrix from each crop's
            pixels to the photo's, with centres at integers and every turn included.
        out: Receives the batch. Or a tuple with an entry for each result, None to allocate it.
        context: Runs the call, in place of the default context of `image`'s device.

    Returns:
        (batch, widths): float32 `[K, C, height, width]`, and int32 `[K]` with the columns of each
        crop before its padding.
    """
    options = _Options(size, interpolation, border)
    options.set_values(mean, std, swap_rb, pad_value)
    options.set_fit(keep_aspect, turn_tall)
    outs = split_out(out, 2 + flag(return_matrices, "return_matrices"))
    return _crop("quads", image, quads, image_index, half_turn, options, outs, context)


def crop_matrices(
    image: Photos,
    matrices: Input,
    size: Ints,
    *,
    direction: Direction,
    interpolation: Interpolation = "linear",
    border: Border = "replicate",
    mean: PerChannel = 0.0,
    std: PerChannel = 1.0,
    swap_rb: bool = False,
    pad_value: float = 0.0,
    image_index: Input | None = None,
    half_turn: Input | None = None,
    return_matrices: bool = False,
    out: Outs = None,
    context: Context | None = None,
) -> tuple[Any, ...]:
    """As `crop_quads`, but each crop is given by a matrix, and has the full width.

    `matrices` is `[K, 3, 3]`, float32 or float64, with pixel centres at integers and the
    `direction` of `warp_perspective`. One that is zero, singular or not finite does not fail the
    call: it gets width 0 and only padding.
    """
    options = _Options(size, interpolation, border)
    options.set_values(mean, std, swap_rb, pad_value)
    options.direction = choice(direction, "direction", DIRECTIONS)
    outs = split_out(out, 2 + flag(return_matrices, "return_matrices"))
    return _crop("matrices", image, matrices, image_index, half_turn, options, outs, context)


def crop_quads_measure(
    quads: Input,
    size: Ints,
    *,
    keep_aspect: bool = False,
    turn_tall: float | None = None,
    half_turn: Input | None = None,
    out: Outs = None,
    context: Context | None = None,
) -> tuple[Any, Any]:
    """The (widths, matrices) that `crop_quads` would give, without any photo.

    To sort quads into batches by aspect, set `keep_aspect` and a generous width.
    """
    options = _Options(size)
    options.set_fit(keep_aspect, turn_tall)
    outs = split_out(out, 2)
    call = Call(context, device_of(quads))
    corners = call.input(quads, "quads")
    count = row_count(corners, "quads", (4, 2))
    widths = call.typed_result(outs[0], "widths", (count,), INT32, corners)
    matrices = call.typed_result(outs[1], "crop_matrices", (count, 3, 3), FLOAT64, corners)
    turns = call.optional(half_turn, "half_turn")
    call.run(_measure, corners, turns, options, widths, matrices)
    return widths.value, matrices.value


def crop_output_shape(
    image_shape: Sequence[SupportsIndex], count: int, size: Ints
) -> tuple[int, ...]:
    """The shape of a batch of `count` crops, `(count, C, height, width)`."""
    image = to_shape(image_shape, "image_shape")
    return output_shape(_shape, image, integer(count, "count"), _Options(size))


def _crop(
    by: str,
    image: Any,
    regions: Input,
    image_index: Input | None,
    half_turn: Input | None,
    options: _Options,
    outs: Sequence[Any],
    context: Context | None,
) -> tuple[Any, ...]:
    function, row = _BY[by]
    if isinstance(image, (tuple, list)):
        call = Call(context, device_of(image[0] if image else regions))
        photos = [call.input(photo, f"image[{i}]") for i, photo in enumerate(image)]
        names = "images[", "image["
    else:
        call = Call(context, device_of(image))
        photos = [call.input(image, "image")]
        names = "images[0]", "image"
    table = call.input(regions, by)
    count = row_count(table, by, row)

    if outs[0] is None and not photos:
        raise unexpected("image", "at least one photo, to size the batch by", image)
    shape = output_shape(_shape, photos[0].shape, count, options) if outs[0] is None else ()
    batch = call.typed_result(outs[0], "out", shape, FLOAT32, table)
    widths = call.typed_result(outs[1], "widths", (count,), INT32, table)
    matrices = None
    if len(outs) == 3:
        matrices = call.typed_result(outs[2], "crop_matrices", (count, 3, 3), FLOAT64, table)

    call.run(
        function,
        (HANDLE * len(photos))(*[photo._as_parameter_ for photo in photos]),
        len(photos),
        table,
        call.optional(image_index, "image_index"),
        call.optional(half_turn, "half_turn"),
        options,
        batch,
        widths,
        matrices,
        names=names,
    )
    return tuple([result.value for result in (batch, widths, matrices) if result is not None])
