"""Rotated geometry from Python, on the CPU and on a real or an emulated GPU."""

import numpy as np
import pytest

import askew
from support import Foreign, assert_close, refused

ROW = np.float32([[x, 0, 8, 4, 0] for x in (0, 2, 4)])
SCORES = np.float32([3, 2, 1])


class Place:
    """Moves arrays to a device and back."""

    def __init__(self, device):
        self.device = device

    def put(self, array):
        """An argument."""
        return array if self.device == "cpu" else askew.Tensor(array).to(self.device)

    def get(self, result):
        """A result, which must be of the device's kind."""
        assert isinstance(result, np.ndarray if self.device == "cpu" else askew.Tensor)
        return askew.Tensor(result).to("cpu").numpy()


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def on(request):
    return Place(request.param)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_planar_map_and_its_gradient(on, dtype):
    planes = np.zeros((1, 5, 2, 3), dtype)
    planes[0, :, 1, 2] = 1, 2, 3, 4, np.pi / 2
    rrects = on.put(planes.transpose(0, 2, 3, 1))
    quads = on.get(askew.rrect_to_quads(rrects, 4))
    assert (quads.shape, quads.dtype) == ((1, 2, 3, 4, 2), dtype)
    assert_close(quads[0, 1, 2], np.array([[11, 2], [11, 8], [7, 8], [7, 2]]))

    grad = np.zeros_like(quads)
    grad[0, 1, 2, 0] = 1, 2
    gradient = on.get(askew.rrect_to_quads_backward(on.put(grad), rrects))
    assert_close(gradient[0, 1, 2], np.array([1, 0, 0, -2, 6]))


def test_boxes_and_their_quads_overlap_alike(on):
    boxes = on.put(ROW)
    quads = askew.boxes_to_quads(boxes)
    want = np.array([[1, 0.6, 1 / 3], [0.6, 1, 0.6], [1 / 3, 0.6, 1]])
    assert_close(on.get(askew.box_iou_rotated(boxes, boxes)), want)
    assert_close(on.get(askew.quad_iou(quads, quads)), want)
    assert_close(
        on.get(askew.box_iou_rotated(boxes, on.put(ROW[::-1]), True)), want[::-1].diagonal()
    )


def test_least_rectangles_of_one_set_and_of_many(on):
    points = on.put(np.float64([[0, 0], [4, 3], [1, 7], [-3, 4]]))
    assert_close(on.get(askew.min_area_rect(points)), np.array([0.5, 3.5, 5, 5, 0.643501]))
    boxes = on.get(askew.min_area_rect(points, on.put(np.int32([0, 2, 3]))))
    assert_close(boxes, np.array([[2, 1.5, 5, 0, 0.643501], [1, 7, 0, 0, 0]]))


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ({}, [0, 2]),
        ({"method": "probiou"}, [0]),
        ({"max_kept": 1}, [0]),
        ({"max_kept": 0}, []),
        ({"labels": np.int64([1, 2, 2])}, [0, 1]),
    ],
)
def test_suppression_gives_just_the_kept_indices(on, options, want):
    options = {name: on.put(v) if name == "labels" else v for name, v in options.items()}
    kept = on.get(askew.nms_rotated(on.put(ROW), on.put(SCORES), 0.5, **options))
    assert (kept.tolist(), kept.dtype) == (want, np.int64)


def test_suppression_into_a_buffer_tells_what_did_not_fit(on):
    arguments = askew.boxes_to_quads(on.put(ROW)), on.put(SCORES), 0.5
    padded = askew.nms_quads(*arguments, return_count=True)
    assert [on.get(result).tolist() for result in padded] == [[0, 2, -1], 2]

    out = on.put(np.int64([7]))
    assert on.get(askew.nms_quads(*arguments, out=out, return_count=True)[1]) == 2
    assert on.get(askew.nms_quads(*arguments, out=out)).tolist() == on.get(out).tolist() == [0]


def test_other_libraries_tensors_and_empty_lists():
    out = np.zeros(6, np.int64)
    kept = askew.nms_rotated(Foreign(ROW), Foreign(SCORES), 0.5, out=Foreign(out[::2]))
    assert np.from_dlpack(kept).tolist() == [0, 2]
    assert out.tolist() == [0, 0, 2, 0, -1, 0]
    assert askew.nms_rotated(ROW[:0], SCORES[:0], 0.5).shape == (0,)
    assert askew.box_iou_rotated(ROW, ROW[:0]).shape == (3, 0)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("method", lambda: askew.nms_rotated(ROW, SCORES, 0.5, method="soft")),
        ("max_kept", lambda: askew.nms_rotated(ROW, SCORES, 0.5, max_kept=-1)),
        ("iou_threshold", lambda: askew.nms_rotated(ROW, SCORES, "0.5")),
        ("scores", lambda: askew.nms_rotated(ROW, SCORES.astype(float), 0.5)),
        ("quads", lambda: askew.nms_quads(ROW, SCORES, 0.5)),
        ("aligned", lambda: askew.box_iou_rotated(ROW, ROW, aligned="yes")),
        ("cell_size", lambda: askew.rrect_to_quads(ROW[None, None], 0)),
        ("points", lambda: askew.min_area_rect(np.zeros((0, 2)))),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with refused(f"^{name}: "):
        call()
