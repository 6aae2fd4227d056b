"""Region pooling: that each argument reaches the library, and what only Python has."""

import math

import numpy as np
import pytest

import askew
from support import LAYOUTS, assert_close, download, normal, refused, upload

NINE = np.arange(1, 10, dtype=np.float32).reshape(1, 1, 3, 3)
BOX = np.float32([[0, 0, 0, 2, 1]])
MOVE = np.float32([0.5, -0.25]).reshape(1, 2, 1, 1)
ONE = np.ones((1, 1, 1, 1), np.float32)

MAP = normal(2, 12, 8, 9)
BOXES = np.float32([[1, 1, 2.5, 13, 11], [0, -2, 0, 9.5, 15]])
SHARED = {"input": MAP, "rois": BOXES, "output_size": (2, 3), "spatial_scale": 0.5}
ARGUMENTS = {
    "roi_align": SHARED | {"sampling_ratio": 2, "aligned": True},
    "roi_align_rotated": SHARED | {"rois": np.float32([[1, 8, 7, 9, 5, 0.6]]), "aligned": False},
    "ps_roi_align": SHARED,
    "ps_roi_pool": SHARED,
    "deform_roi_pool": SHARED | {"offset": normal(2, 2, 2, 3), "gamma": 0.2},
    "deform_psroi_pool": SHARED
    | {
        "offset": normal(2, 4, 1, 2),
        "output_channels": 6,
        "group_size": (2, 1),
        "part_size": (1, 2),
    },
}


def first(result):
    return result[0] if isinstance(result, tuple) else result


def both_passes(name, arguments):
    output = first(getattr(askew, name)(**arguments))
    return output, first(getattr(askew, f"{name}_backward")(output, **arguments))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_results_worked_out_by_hand(dtype):
    image, box, move, one = (array.astype(dtype) for array in (NINE, BOX, MOVE, ONE))
    assert askew.roi_align(image, box, 1).dtype == dtype
    assert askew.roi_align(image, box, 1) == 3.5
    assert askew.roi_align(image, 4 * box, 1, 0.25, -1, True) == 1.5
    assert askew.ps_roi_align(image, box, 1) == askew.ps_roi_pool(image, box, 1) == 1.5

    arguments = (image, box, move, 1, 1.0, 2, 0.5)
    assert askew.deform_roi_pool(*arguments) == 2.1875
    assert askew.deform_roi_pool_backward(one, *arguments).offset.ravel().tolist() == [1, 0.75]

    options = {"output_size": 1, "output_channels": 1, "samples_per_part": 2, "offset_scale": 0.5}
    output, count = askew.deform_psroi_pool(image, box, move, **options)
    assert (output.item(), count.item(), count.dtype) == (2.75, 2, np.int32)
    _, slopes = askew.deform_psroi_pool_backward(one, image, box, move, **options)
    assert slopes.ravel().tolist() == [1.5, 3]


def test_a_box_turns_clockwise_by_default():
    box = np.float32([[0, 1.5, 1.5, 3, 1, math.pi / 2]])
    assert_close(askew.roi_align_rotated(NINE, box, (1, 3)).ravel(), np.array([2, 5, 8]))
    turned = askew.roi_align_rotated(NINE, box, (1, 3), clockwise=False)
    assert_close(turned.ravel(), np.array([8, 5, 2]))


@pytest.mark.parametrize("name", ARGUMENTS)
def test_backward_is_the_adjoint_in_any_layout(name):
    arguments = ARGUMENTS[name]
    output, gradient = both_passes(name, arguments)
    assert np.vdot(gradient, MAP) == pytest.approx(np.vdot(output, output), rel=1e-4)
    sizes = {k: v for k, v in arguments.items() if k.startswith(("output_", "group_"))}
    query = getattr(askew, f"{name}_output_shape")
    assert query(MAP.shape, arguments["rois"].shape, **sizes) == output.shape
    for layout in LAYOUTS.values():
        moved = {k: layout(v) if isinstance(v, np.ndarray) else v for k, v in arguments.items()}
        np.testing.assert_array_equal(both_passes(name, moved)[0], output)


@pytest.mark.cuda
@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_gpu_agrees(name):
    moved = {
        key: upload(value, "cuda:0") if isinstance(value, np.ndarray) else value
        for key, value in ARGUMENTS[name].items()
    }
    for got, want in zip(both_passes(name, moved), both_passes(name, ARGUMENTS[name]), strict=True):
        assert_close(download(got), want)


def test_results_go_where_they_are_asked_to():
    arguments = ARGUMENTS["deform_psroi_pool"]
    output, count = askew.deform_psroi_pool(**arguments)
    outs = np.empty_like(output), np.empty_like(count)
    assert askew.deform_psroi_pool(**arguments, out=outs)[1] is outs[1]
    np.testing.assert_array_equal(outs, (output, count))

    both = askew.deform_psroi_pool_backward(output, **arguments)
    out = np.empty_like(both.offset)
    one = askew.deform_psroi_pool_backward(output, **arguments, only="offset", out=(None, out))
    assert one.input is None
    np.testing.assert_array_equal(out, both.offset)
    assert askew.deform_roi_pool_backward(ONE, NINE, BOX, None, 1).offset is None


def test_bad_arguments_are_named():
    with refused("rois: .* got 1 in row 0"):
        askew.roi_align(NINE, BOXES, 1)
    with refused("spatial_scale: expected a number"):
        askew.ps_roi_pool(NINE, BOX, 1, "1")
    with refused("^input: expected"):
        askew.roi_align_backward(ONE, NINE[0], BOX, 1)
    with refused(r"grad_input: expected \[1, 1, 3, 3\]"):
        askew.roi_align_backward(ONE, NINE, BOX, 1, out=np.empty((1, 1, 3, 4), np.float32))
    with refused("part_size"):
        askew.deform_psroi_pool(NINE, BOX, output_size=1, output_channels=1, part_size=0)
