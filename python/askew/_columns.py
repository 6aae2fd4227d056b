"""The taps of a sliding window written out as columns, and the transpose of that."""

from askew._arguments import SHAPE, Ints, per_axis, to_shape
from askew._call import Call, device_of, output_shape
from askew._context import Context
from askew._error import Error
from askew._library import HANDLE, Function
from askew._operand import Input, Out
from askew._window import WINDOW_OPTIONS, Padding, WindowOptions


class _Columns:
    """The C functions for images, or those for volumes."""

    def __init__(self, name: str, axes: int, unfold: str, fold: str) -> None:
        self.name, self.axes = name, axes
        self._unfold_shape = Function(f"{unfold}_output_shape", SHAPE, WINDOW_OPTIONS, SHAPE)
        self._unfold = Function(unfold, HANDLE, HANDLE, WINDOW_OPTIONS, HANDLE)
        self._fold_shape = Function(f"{fold}_output_shape", SHAPE, SHAPE, WINDOW_OPTIONS, SHAPE)
        self._fold = Function(fold, HANDLE, HANDLE, WINDOW_OPTIONS, HANDLE)

    def unfold(
        self, value: Input, options: WindowOptions, out: Out | None, context: Context | None
    ) -> Out:
        call = Call(context, device_of(value))
        source = call.input(value, self.name)
        columns = call.result(out, source, self._unfold_shape, source.shape, options)
        call.run(self._unfold, source, options, columns)
        return columns.value

    def fold(
        self,
        value: Input,
        size: Ints,
        options: WindowOptions,
        out: Out | None,
        context: Context | None,
    ) -> Out:
        call = Call(context, device_of(value))
        columns = call.input(value, "columns")
        sizes = to_shape(per_axis(size, "size", self.axes), "size")
        shape = output_shape(self._fold_shape, columns.shape, sizes, options)
        result = call.typed_result(out, "out", shape, columns.dtype, columns)
        # The library takes the size from the result.
        if (given := result.shape.to_tuple()) != shape:
            raise Error(f"out: expected {list(shape)}, got {list(given)}")
        call.run(self._fold, columns, options, result)
        return result.value


_IMAGES = _Columns("image", 2, "askew_im2col", "askew_col2im")
_VOLUMES = _Columns("volume", 3, "askew_vol2col", "askew_col2vol")


def im2col(
    image: Input,
    kernel: Ints,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """What each tap of each output reads from `[N, C, H, W]`, with 0 for padding.

    The window is as for `conv_size`. The result is `[N, C, kH, kW, oH, oW]`.
    """
    return _IMAGES.unfold(image, WindowOptions(2, kernel, stride, padding, dilation), out, context)


def col2im(
    columns: Input,
    size: Ints,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """The transpose of `im2col`, and so its gradient: each pixel sums the taps that read it.

    `size` is (H, W), and the kernel is that of `columns`. The result is `[N, C, H, W]`.
    """
    return _IMAGES.fold(columns, size, WindowOptions(2, 0, stride, padding, dilation), out, context)


def vol2col(
    volume: Input,
    kernel: Ints,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """As `im2col`, from `[N, C, D, H, W]` to `[N, C, kD, kH, kW, oD, oH, oW]`."""
    options = WindowOptions(3, kernel, stride, padding, dilation)
    return _VOLUMES.unfold(volume, options, out, context)


def col2vol(
    columns: Input,
    size: Ints,
    *,
    stride: Ints = 1,
    padding: Padding = 0,
    dilation: Ints = 1,
    out: Out | None = None,
    context: Context | None = None,
) -> Out:
    """As `col2im`, for a `size` of (D, H, W)."""
    options = WindowOptions(3, 0, stride, padding, dilation)
    return _VOLUMES.fold(columns, size, options, out, context)
