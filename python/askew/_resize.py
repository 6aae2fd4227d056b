"""Resizing images, and turning a photo into a model's input."""

from collections.abc import Sequence
from ctypes import POINTER, c_double, c_int32, c_int64
from typing import Any, Literal, SupportsIndex, TypeAlias, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from askew._arguments import SHAPE, Ints, flag, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._dtypes import FLOAT32, FLOAT64, NAMES, to_dtype
from askew._error import Error, unexpected
from askew._keywords import INTERPOLATIONS, LAYOUTS, Interpolation, PerChannel, choice, per_channel
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._options import Options, remembered
from askew._results import Outs, split_out

Fit: TypeAlias = Literal["stretch", "letterbox", "letterbox_top_left"]
ResizeLayout: TypeAlias = Literal["NHWC", "NCHW"]

_FITS = {"stretch": 1, "letterbox": 2, "letterbox_top_left": 3}
_LAYOUTS = {name: LAYOUTS[name] for name in get_args(ResizeLayout)}


class _Options(Options):
    _fields_ = (
        ("size", c_int64 * 2),
        ("interpolation", c_int32),
        ("layout", c_int32),
        ("antialias", c_int64),
    )

    def __init__(
        self,
        size: Ints,
        layout: ResizeLayout,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
    ) -> None:
        super().__init__(
            size=per_axis(size, "size"),
            interpolation=choice(interpolation, "interpolation", INTERPOLATIONS),
            layout=choice(layout, "layout", _LAYOUTS),
            antialias=flag(antialias, "antialias"),
        )


_options = remembered(_Options)


class _TensorOptions(Options):
    _fields_ = (
        ("size", c_int64 * 2),
        ("fit", c_int32),
        ("interpolation", c_int32),
        ("antialias", c_int32),
        ("swap_rb", c_int32),
        ("mean_count", c_int64),
        ("std_count", c_int64),
        ("fill_count", c_int64),
        ("mean", POINTER(c_double)),
        ("std", POINTER(c_double)),
        ("fill", POINTER(c_double)),
    )

    def __init__(
        self,
        size: Ints,
        fit: Fit = "stretch",
        interpolation: Interpolation = "linear",
        antialias: bool = False,
    ) -> None:
        super().__init__(
            size=per_axis(size, "size"),
            fit=choice(fit, "fit", _FITS),
            interpolation=choice(interpolation, "interpolation", INTERPOLATIONS),
            antialias=flag(antialias, "antialias"),
        )

    def set_values(
        self, mean: PerChannel, std: PerChannel, swap_rb: bool, fill: PerChannel
    ) -> None:
        """Says what a pixel becomes."""
        means, stds = per_channel(mean, "mean"), per_channel(std, "std")
        fills = per_channel(fill, "fill")
        # ctypes keeps the arrays alive with the struct.
        self.mean, self.std, self.fill = means, stds, fills
        self.mean_count, self.std_count, self.fill_count = len(means), len(stds), len(fills)
        self.swap_rb = flag(swap_rb, "swap_rb")


_OPTIONS, _TENSOR_OPTIONS = POINTER(_Options), POINTER(_TensorOptions)
_shape = Function("askew_resize_output_shape", SHAPE, _OPTIONS, SHAPE)
_resize = Function("askew_resize", HANDLE, HANDLE, _OPTIONS, HANDLE)
_tensor_shape = Function("askew_image_to_tensor_output_shape", SHAPE, _TENSOR_OPTIONS, SHAPE)
_to_tensor = Function("askew_image_to_tensor", HANDLE, HANDLE, _TENSOR_OPTIONS, HANDLE, HANDLE)
_matrix = Function("askew_image_to_tensor_matrix", SHAPE, _TENSOR_OPTIONS, POINTER(c_double))


def resize(
    input: Input,
    size: Ints,
    *,
    interpolation: Interpolation = "linear",
    antialias: bool = False,
    layout: ResizeLayout = "NHWC",
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """Resizes a batch of images, as OpenCV's `resize` does, or with `antialias` as PyTorch does.

    Args:
        input: Four axes, of uint8, int8 or any floating-point type. One photo is `photo[None]`.
        size: The output's (height, width), or an int for a square.
        interpolation: "nearest" (OpenCV's `INTER_NEAREST_EXACT`), "linear" or "cubic".
        antialias: Widens the filter as the image shrinks, so that every pixel counts. It does not
            go with "nearest".
        layout: "NHWC" or "NCHW", for the input and the result.
        out: Receives the result. It shares no element with the input.
        context: Runs the call, in place of the default context of `input`'s device.

    Returns:
        Images of the input's type. An integer is less than one code from the exact value.
    """
    options = _options(size, layout, interpolation, antialias)
    call = Call(context, device_of(input))
    images = call.input(input, "input")
    result = call.result(out, images, _shape, images.shape, options)
    call.run(_resize, images, options, result)
    return result.value


def resize_output_shape(
    input_shape: Sequence[SupportsIndex], size: Ints, *, layout: ResizeLayout = "NHWC"
) -> tuple[int, ...]:
    """The shape that `resize` gives."""
    return output_shape(_shape, to_shape(input_shape, "input_shape"), _Options(size, layout))


def image_to_tensor(
    image: Input,
    size: Ints,
    *,
    fit: Fit = "stretch",
    interpolation: Interpolation = "linear",
    antialias: bool = False,
    mean: PerChannel = 0.0,
    std: PerChannel = 1.0,
    swap_rb: bool = False,
    fill: PerChannel = 0,
    output_dtype: DTypeLike | None = None,
    out: Outs = None,
    context: Context | None = None,
) -> tuple[Any, Any]:
    """Resizes, pads and normalises a photo and makes it planar, all in one pass.

    Args:
        image: uint8 `[H, W, C]`.
        size: The tensor's (height, width), or an int for a square.
        fit: "stretch" fills the tensor. "letterbox" keeps the photo's shape and centres it, as
            Ultralytics does. "letterbox_top_left" pads only below or to the right.
        interpolation: As in `resize`.
        antialias: Likewise.
        mean: In codes from 0 to 255: one number, or one for each channel of the tensor.
        std: Likewise. A value is `(code - mean) / std`.
        swap_rb: Exchanges channels 0 and 2, before `mean`, `std` and `fill` apply.
        fill: The padding's code, or one for each channel. It is normalised like any other.
        output_dtype: A floating-point type. By default it is that of `out`, or else float32.
        out: Receives the tensor: `batch[i]`, say. Or a tuple with an entry for each result, None to
            allocate it.
        context: Runs the call, in place of the default context of `image`'s device.

    Returns:
        (tensor, matrix): `[C, height, width]`, and float64 `[3, 3]` from the tensor's pixels to the
        photo's, with centres at integers.
    """
    options = _TensorOptions(size, fit, interpolation, antialias)
    options.set_values(mean, std, swap_rb, fill)
    dtype = FLOAT32 if output_dtype is None else to_dtype(output_dtype, "output_dtype")
    if "float" not in NAMES[dtype]:
        raise unexpected("output_dtype", "a floating-point type", output_dtype)
    outs = split_out(out, 2)
    call = Call(context, device_of(image))
    photo = call.input(image, "image")
    shape = output_shape(_tensor_shape, photo.shape, options) if outs[0] is None else ()
    tensor = call.typed_result(outs[0], "out", shape, dtype, photo)
    if output_dtype is not None and tensor.dtype != dtype:
        raise Error(f"out: expected {NAMES[dtype]}, the output_dtype, got {NAMES[tensor.dtype]}")
    matrix = call.typed_result(outs[1], "matrix", (3, 3), FLOAT64, photo)
    call.run(_to_tensor, photo, options, tensor, matrix)
    return tensor.value, matrix.value


def image_to_tensor_matrix(
    image_shape: Sequence[SupportsIndex], size: Ints, *, fit: Fit = "stretch"
) -> NDArray[np.float64]:
    """The matrix that `image_to_tensor` would give, from the photo's shape alone."""
    entries = (c_double * 9)()
    _matrix(to_shape(image_shape, "image_shape"), _TensorOptions(size, fit), entries)
    return np.array(entries, np.float64).reshape(3, 3)


def image_to_tensor_output_shape(
    image_shape: Sequence[SupportsIndex], size: Ints
) -> tuple[int, ...]:
    """The shape of the tensor that `image_to_tensor` gives, `(C, height, width)`."""
    return output_shape(_tensor_shape, to_shape(image_shape, "image_shape"), _TensorOptions(size))
