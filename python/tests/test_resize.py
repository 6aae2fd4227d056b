"""The Python faces of resize and image_to_tensor."""

import numpy as np
import pytest

import askew
from support import download, refused, upload

ROW = np.uint8([0, 32, 64, 224]).reshape(1, 1, 4, 1)
PIXEL = np.uint8([[[10, 20, 30]]])


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ({}, [16, 144]),
        ({"interpolation": "nearest"}, [32, 224]),
        ({"interpolation": "cubic"}, [13, 147]),
        ({"antialias": True}, [23, 128]),
        ({"layout": "NCHW"}, [144, 144]),
    ],
)
def test_each_option_of_resize_reaches_the_library(options, want):
    image = ROW[:, :, 2:] if "layout" in options else ROW
    assert askew.resize(image, (1, 2), **options).ravel().tolist() == want


def test_shapes_are_foretold():
    assert askew.resize_output_shape((2, 4, 5, 3), 7) == (2, 7, 7, 3)
    assert askew.resize_output_shape((2, 4, 5, 3), (6, 7), layout="NCHW") == (2, 4, 6, 7)
    assert askew.image_to_tensor_output_shape((4, 5, 3), (6, 7)) == (3, 6, 7)


def test_each_option_of_a_tensor_reaches_the_library():
    values = {"mean": [1, 2, 3], "std": [1, 2, 0.5], "fill": [5, 6, 7], "swap_rb": True}
    tensor, matrix = askew.image_to_tensor(PIXEL, (1, 3), fit="letterbox", **values)
    assert tensor.dtype == np.float32
    assert tensor[:, 0].tolist() == [[4, 29, 4], [2, 9, 2], [8, 14, 8]]
    assert matrix.tolist() == [[1, 0, -1], [0, 1, 0], [0, 0, 1]]
    np.testing.assert_array_equal(
        askew.image_to_tensor_matrix(PIXEL.shape, (1, 3), fit="letterbox"), matrix
    )
    tensor, _ = askew.image_to_tensor(
        PIXEL, (1, 3), fit="letterbox_top_left", output_dtype="float16"
    )
    assert (tensor.dtype, tensor[0, 0].tolist()) == (np.float16, [10, 0, 0])
    tensor, _ = askew.image_to_tensor(ROW[0], (1, 2), interpolation="cubic", antialias=True)
    np.testing.assert_allclose(tensor.ravel(), [3392 / 242, 32896 / 242], atol=0.05)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_tensor_goes_straight_into_a_slot(dtype):
    batch, matrices = np.zeros((3, 2, 2, 3), dtype), np.zeros((3, 3, 3))
    slots = batch[1].transpose(2, 0, 1), matrices[1]
    results = askew.image_to_tensor(PIXEL[..., ::-1], 2, out=slots)
    assert all(result is slot for result, slot in zip(results, slots, strict=True))
    assert batch.mean((1, 2)).tolist() == [[0, 0, 0], [30, 20, 10], [0, 0, 0]]
    assert matrices[1].tolist() == [[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]


def test_a_large_output_that_goes_past_the_cache_is_the_same():
    images = np.random.default_rng(0).random((3, 50, 60, 3), np.float32)
    together = askew.resize(images, (400, 333))
    for image, want in zip(images, together, strict=True):
        np.testing.assert_array_equal(askew.resize(image[None], (400, 333))[0], want)


def test_mistakes_are_named():
    with refused('layout: expected "NHWC" or "NCHW"'):
        askew.resize(ROW, 2, layout="NCHW4")
    with refused(r"input: expected \[N,H,W,C\], got \[1,1,3\]"):
        askew.resize(PIXEL, 2)
    with refused('fit: expected "stretch", "letterbox" or "letterbox_top_left"'):
        askew.image_to_tensor(PIXEL, 2, fit="crop")
    with refused("output_dtype: expected a floating-point type"):
        askew.image_to_tensor(PIXEL, 2, output_dtype="uint8")
    with refused("out: expected float16, the output_dtype, got float32"):
        askew.image_to_tensor(PIXEL, 2, output_dtype="float16", out=np.zeros((3, 2, 2), "float32"))


@pytest.mark.cuda
def test_results_stay_on_the_device():
    assert download(askew.resize(upload(ROW), (1, 2))).ravel().tolist() == [16, 144]
    tensor, matrix = askew.image_to_tensor(upload(PIXEL), (2, 1))
    assert download(tensor).ravel().tolist() == [10, 10, 20, 20, 30, 30]
    assert download(matrix)[1].tolist() == [0, 0.5, -0.25]
