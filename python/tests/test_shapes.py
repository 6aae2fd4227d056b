"""Heatmaps to quads, shapes through matrices, and similarities."""

import numpy as np
import pytest

import askew
from support import LAYOUTS, Foreign, assert_close, download, refused, upload

TEMPLATE = np.array([[38.3, 51.7], [73.5, 51.5], [56.0, 71.7], [41.5, 92.4], [70.7, 92.2]])
DOUBLING = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])


def two_bars(dtype="float32"):
    heatmap = np.zeros((10, 32), dtype)
    heatmap[3:8, 2:11], heatmap[1:6, 20:29] = 0.5, 1
    return heatmap


@pytest.mark.parametrize(
    ("dtype", "result"), [("float16", "float32"), ("float32", "float32"), ("float64", "float64")]
)
def test_a_heatmap_gives_quads_and_scores(dtype, result):
    for arrange in (Foreign, *LAYOUTS.values()):
        quads, scores = askew.heatmap_to_quads(arrange(two_bars(dtype)), unclip=0)
        assert quads.tolist() == [[[20, 1], [29, 1], [29, 6], [20, 6]]]
        assert scores.tolist() == [45 / 60]
        assert (quads.dtype, scores.dtype, quads.flags.c_contiguous) == (result, result, True)
    quads, scores = askew.heatmap_to_quads(np.zeros((0, 5), dtype))
    assert (quads.shape, scores.shape) == ((0, 4, 2), (0,))


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ({"max_candidates": None}, [0.5, 1]),
        ({"line_gap": 1}, [1, 0.5]),
        ({"threshold": 0.5}, [1]),
        ({"box_threshold": 0.6}, [1]),
        ({"max_candidates": 1}, [1]),
        ({"min_side": 4.1}, []),
        ({"min_unclipped_side": 6.1}, []),
    ],
)
def test_each_option_of_a_heatmap(options, want):
    _, scores = askew.heatmap_to_quads(two_bars(), dilate=False, unclip=0.75, **options)
    assert scores.tolist() == want


def test_a_heatmap_fills_the_room_that_it_is_given():
    room = np.full((1, 4, 2), np.nan, "float32")
    quads, scores, count = askew.heatmap_to_quads(
        two_bars(), dilate=False, out=room, return_count=True
    )
    assert (quads is room, scores.tolist(), count) == (True, [1], 2)

    roomy = askew.Tensor.zeros((5, 4, 2), "float64"), np.full(5, np.nan)
    quads, scores = askew.heatmap_to_quads(two_bars(), unclip=0, out=roomy)
    assert quads.numpy().tolist() == [[[20, 1], [29, 1], [29, 6], [20, 6]]]
    assert (scores.tolist(), roomy[1].tolist()) == ([0.75], [0.75, 0, 0, 0, 0])


def test_each_kind_of_shape_has_its_own_convention():
    corners = np.array([[[0, 0], [3, 0], [3, 1], [0, 1]]], "float32")
    assert_close(askew.map_points(corners[0], DOUBLING), 2 * corners[0] + 0.5, 0)
    assert_close(askew.map_points(corners, DOUBLING, on_edges=True), 2 * corners, 0)
    assert_close(askew.map_quads(corners, DOUBLING[None], inverse=True), corners / 2, 0)
    out = np.empty((1, 5), "float32")
    assert askew.map_boxes(np.array([[5, 3, 4, 2, 1]], "float32"), DOUBLING, out=out) is out
    assert out.tolist() == [[10, 6, 8, 4, 1]]


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "letterbox_top_left"])
@pytest.mark.parametrize("size", [(96, 96), (75, 203), (500, 700)])
def test_a_mark_found_in_the_tensor_maps_back_to_where_it_was(fit, size):
    y, x = np.mgrid[:241, :330]
    blur = np.exp(-((x - 217.3) ** 2 + (y - 60.8) ** 2) / 200)
    photo = np.round(255 * blur).astype("uint8")[..., None]
    (plane,), matrix = askew.image_to_tensor(photo, size, fit=fit)
    y, x = np.mgrid[: size[0], : size[1]]
    found = np.array([[np.average(x, weights=plane), np.average(y, weights=plane)]])
    assert abs(askew.map_points(found, matrix) - [217.3, 60.8]).max() < 0.02

    # A bar's outline is found to the nearest pixel of the tensor.
    photo[:] = 0
    photo[100:161, 41:200] = 255
    (plane,), matrix = askew.image_to_tensor(photo, size, fit=fit, std=255)
    quads, _ = askew.heatmap_to_quads(plane, threshold=0.5, unclip=0)
    error = askew.map_quads(quads, matrix) - [[41, 100], [200, 100], [200, 161], [41, 161]]
    assert (abs(error) <= matrix.diagonal()[:2] / 2 + 1e-4).all()
    box = askew.map_boxes(askew.min_area_rect(quads[0])[None], matrix)
    assert_close(askew.boxes_to_quads(box), askew.map_quads(quads, matrix), 1e-6)


def test_a_crops_outline_maps_back_to_its_quad():
    quads = np.array([[[3, 2], [40, 5], [38, 20], [1, 15]], [[9, 9], [30, 1], [35, 30], [8, 19.5]]])
    _, matrices = askew.crop_quads_measure(quads, (8, 32))
    outline = np.broadcast_to(np.array([[0.0, 0], [32, 0], [32, 8], [0, 8]]), quads.shape)
    assert_close(askew.map_quads(outline, matrices), quads, 1e-12)


def test_five_landmarks_become_an_aligned_face():
    # A photo whose two channels are its own coordinates, so a crop shows where it read.
    photo = np.ascontiguousarray(np.mgrid[:250, :250][::-1].transpose(1, 2, 0), "uint8")

    def placed(points):
        z = (points[..., 0] + 1j * points[..., 1]) * 1.2 * np.exp(0.5j) + (90 + 20j)
        return np.stack([z.real, z.imag], -1)

    landmarks = np.stack([placed(TEMPLATE), np.full((5, 2), 7.0)])
    matrices, valid = askew.similarity_transform(landmarks, TEMPLATE)
    assert valid.tolist() == [True, False]
    faces, widths = askew.crop_matrices(
        photo, matrices, 112, direction="input_to_output", mean=127.5, std=127.5
    )
    want = placed(np.mgrid[:112, :112][::-1].transpose(1, 2, 0)).transpose(2, 0, 1)
    assert_close(faces[0], (want - 127.5) / 127.5, 1e-5)
    assert (widths.tolist(), faces[1].any()) == ([112, 0], False)


def test_bad_arguments_are_named():
    for name in ("unclip", "min_side", "min_unclipped_side", "line_gap", "max_candidates"):
        with refused(f"^{name}: expected"):
            askew.heatmap_to_quads(two_bars(), **{name: -1})
    with refused(r"^heatmap: expected \[H,W\], got \[1,10,32\]"):
        askew.heatmap_to_quads(two_bars()[None])
    with refused("^heatmap: expected float32"):
        askew.heatmap_to_quads(two_bars("uint8"))
    with refused(r"^from_points: expected shape \[M, P, 2\], got \[5, 2\]"):
        askew.similarity_transform(TEMPLATE, TEMPLATE)
    with refused("^matrices: expected"):
        askew.map_points(TEMPLATE, DOUBLING[:2])
    with refused("^quads: expected"):
        askew.map_quads(TEMPLATE, DOUBLING)


@pytest.mark.cuda
def test_on_a_gpu_shapes_are_mapped_but_a_heatmap_is_refused():
    points, target = (upload(a) for a in (TEMPLATE[None], 3 * TEMPLATE))
    matrices, _ = askew.similarity_transform(points, target)
    assert_close(download(askew.map_points(points, matrices))[0], 3 * TEMPLATE, 1e-12)
    with refused("^context: expected one on the CPU", askew.Status.UNSUPPORTED):
        askew.heatmap_to_quads(upload(two_bars()))
