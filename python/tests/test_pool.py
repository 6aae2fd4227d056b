"""The size queries, pooling, upsampling and columns."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import askew
from support import LAYOUTS, assert_close, download, normal, refused, upload

NINE = np.arange(1, 10, dtype=np.float32).reshape(1, 1, 3, 3)


def test_the_size_queries():
    assert askew.conv_size([8], 5, stride=2, padding="same") == ((4,), (1, 2))
    assert askew.conv_size((5, 6), (3, 2), padding=(1, 0, 2, 3)) == ((6, 8), (1, 0, 2, 3))
    assert askew.conv_size((5, 5, 5), 3, padding="causal") == ((5, 5, 5), (2, 2, 2, 0, 0, 0))
    assert askew.pool_size((7, 9), (2, 3)) == ((3, 3), (0, 0, 0, 0))
    assert askew.conv_transpose_size([4], 1, stride=3, padding="same") == ((12,), (0, 0), (2,))
    assert askew.conv_transpose_size([4], 3, stride=2, output_padding=1) == ((10,), (0, 0), (1,))
    assert askew.weight_shape(8, 6, (2, 5), groups=2, weight_layout="HWIO") == (2, 5, 3, 8)
    assert askew.tensor_shape(2, 3, (4, 5), channels_last=True) == (2, 4, 5, 3)
    assert askew.pool_output_shape((2, 8, 6, 3), 2, layout="NHWC") == (2, 4, 3, 3)
    assert askew.upsample_output_shape((1, 2, 3, 4, 5), (1, 2, 3)) == (1, 2, 3, 8, 15)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("kind", "options", "want"),
    [
        ("max", {}, [5, 6, 8, 9]),
        ("avg", {}, [3, 4.5, 7.5, 9]),
        ("avg", {"include_padding": True}, [3, 2.25, 3.75, 2.25]),
        ("pnorm", {}, [6.78233, 6.70820, 10.63015, 9]),
        ("pnorm", {"p": 1}, [12, 9, 15, 9]),
    ],
)
def test_pooling_worked_out_by_hand(dtype, kind, options, want):
    got = askew.pool(NINE.astype(dtype), kind, 2, padding="same", **options)
    assert got.dtype == dtype
    assert_close(got, np.reshape(want, (1, 1, 2, 2)), 2e-3 if dtype == "float16" else 1e-5)


def test_the_gradient_of_overlapping_windows_adds_up():
    got = askew.pool_backward(np.full((1, 1, 2, 2), 4, np.float32), NINE, "avg", 2, stride=1)
    assert got.ravel().tolist() == [1, 2, 1, 2, 4, 2, 1, 2, 1]


@pytest.mark.parametrize("store", LAYOUTS.values(), ids=LAYOUTS)
def test_volumes_match_numpy_in_any_layout(store):
    volume = normal(2, 9, 4, 5, 12)
    windows = sliding_window_view(volume, (2, 3, 3), (2, 3, 4))[:, :, :, ::2, :, :, :, ::2]
    window = {"stride": (1, 2, 1), "dilation": (1, 1, 2)}
    columns = askew.vol2col(store(volume), (2, 3, 2), **window)
    np.testing.assert_array_equal(columns, windows.transpose(0, 1, 5, 6, 7, 2, 3, 4))

    last = store(np.moveaxis(volume, 1, -1))
    pooled = askew.pool(last, "max", (2, 3, 2), layout="NDHWC", **window)
    np.testing.assert_array_equal(np.moveaxis(pooled, -1, 1), windows.max((5, 6, 7)))

    large = askew.upsample(last, (2, 1, 3), layout="NDHWC")
    np.testing.assert_array_equal(large, last.repeat(2, 1).repeat(3, 3))
    assert_close(askew.upsample_backward(store(large), (2, 1, 3), layout="NDHWC"), 6 * last)


@pytest.mark.parametrize(
    ("unfold", "fold", "size"),
    [(askew.im2col, askew.col2im, (5, 6)), (askew.vol2col, askew.col2vol, (3, 5, 6))],
)
def test_adding_columns_back_is_the_transpose(unfold, fold, size):
    input = normal(2, 3, *size).astype(np.float64)
    columns = unfold(input, 3, stride=2, padding="same")
    other = normal(*columns.shape).astype(np.float64)
    out = np.empty_like(input)
    assert fold(other, size, stride=2, padding="same", out=out) is out
    assert np.vdot(columns, other) == pytest.approx(np.vdot(input, out))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: askew.conv_size(5, 3), "size: expected 1 to 3 ints"),
        (lambda: askew.conv_size((5, 5), (3, 3, 3)), "kernel: expected an int, or 2"),
        (lambda: askew.conv_size([5], 3, padding="full"), 'padding: expected "valid"'),
        (lambda: askew.pool_size([5], 0), "kernel: expected at least 1"),
        (lambda: askew.pool(NINE, "min", 2), "kind"),
        (lambda: askew.pool(NINE, "max", 2.0), "kernel"),
        (lambda: askew.pool(NINE, "max", (2, True)), "kernel"),
        (lambda: askew.pool(NINE, "max", 2, stride=0), "stride: expected at least 1"),
        (lambda: askew.pool(NINE, "max", 4), "at least 4"),
        (lambda: askew.pool(NINE, "pnorm", 2, p=0.5), "p: expected"),
        (lambda: askew.pool(NINE, "max", 2, layout="NCDHW"), r"layout \[N,C,D,H,W\]"),
        (lambda: askew.pool(NINE[0], "max", 2), r"input: expected \[N,C,H,W\] or"),
        (lambda: askew.pool(NINE.astype(np.uint8), "max", 2), "input: expected float32"),
        (lambda: askew.pool_backward(NINE, NINE, "max", 2), r"grad_output: expected \[1,1,1,1\]"),
        (lambda: askew.upsample(NINE, 0), "factors"),
        (lambda: askew.upsample_backward(NINE, 2), "does not divide"),
        (lambda: askew.vol2col(NINE, 2), r"volume: expected the layout \[N,C,D,H,W\]"),
        (lambda: askew.col2im(askew.im2col(NINE, 2), (3, 4)), r"expected \[1,1,2,2,2,3\]"),
        (
            lambda: askew.col2im(askew.im2col(NINE, 2, stride=2), 2, stride=2, out=NINE.copy()),
            r"out: expected \[1, 1, 2, 2\]",
        ),
    ],
)
def test_bad_arguments_are_named(call, message):
    askew.pool(NINE, "max", 2)
    askew.pool(NINE, "max", (2, 1))
    with refused(message):
        call()


@pytest.mark.cuda
def test_results_stay_on_the_device():
    input = upload(NINE)
    pooled = askew.pool(input, "max", 2, padding="same")
    results = (
        askew.pool_backward(pooled, input, "max", 2, padding="same"),
        askew.upsample_backward(askew.upsample(pooled, 2), 2),
        askew.col2im(askew.im2col(input, 2), 3),
    )
    assert {result.device for result in results} == {"cuda:0"}
    assert [download(result).ravel().tolist() for result in results] == [
        [0, 0, 0, 0, 5, 6, 0, 8, 9],
        [20, 24, 32, 36],
        [1, 4, 3, 8, 20, 12, 7, 16, 9],
    ]
