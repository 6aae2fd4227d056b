"""Batches of crops, by quads and by matrices."""

import numpy as np
import pytest

import askew
import reference_warp as reference
from reference_warp import codes, tilts
from support import Foreign, assert_close, normal, refused

PHOTO = codes(30, 40, 3)


def box(left, top, right, bottom):
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


QUADS = np.stack([box(3, 4, 33, 12), box(20, 2, 27, 28), box(-4, 20, 14, 33)]) + normal(3, 4, 2)


def planes(image):
    return image.transpose(2, 0, 1)


def test_a_box_on_pixel_edges_is_a_slice():
    batch, widths = askew.crop_quads(PHOTO, box(2, 1, 7, 4)[None], (3, 5))
    assert (batch.dtype, widths.dtype, widths.tolist()) == (np.float32, np.int32, [5])
    assert_close(batch[0], planes(PHOTO[1:4, 2:7]))


def test_turns_are_those_of_numpy():
    quads, half_turn = np.stack([box(2, 1, 4, 6)] * 2), np.array([False, True])
    batch, _ = askew.crop_quads(PHOTO, quads, (2, 5), turn_tall=2.5, half_turn=half_turn)
    assert_close(batch, np.stack([planes(np.rot90(PHOTO[1:6, 2:4], k)) for k in (1, 3)]))


def test_a_box_with_no_area_does_not_fail_the_batch():
    photo, quads = (
        np.full((16, 24, 1), 200, np.uint8),
        np.stack([box(5, 2, 5, 10), box(2, 2, 18, 10)]),
    )
    batch, widths = askew.crop_quads(photo, quads, (8, 32), keep_aspect=True, pad_value=-3)
    want = np.full((2, 1, 8, 32), -3.0)
    want[1, ..., :16] = 200
    assert widths.tolist() == [0, 16]
    assert_close(batch, want)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize("border", ["constant", "replicate", "wrap"])
def test_every_option_at_once_matches_the_reference(interpolation, border):
    photos, index, size = [PHOTO, codes(33, 21, 3)], np.int32([0, 0, 1]), (8, 24)
    mean, std, half_turn = [120, 110, 100], np.array([50.0, 60, 70]), np.array([True, False, True])
    fit = {"keep_aspect": True, "turn_tall": 1.5}
    sampling = {"interpolation": interpolation, "border": border}
    values = {"mean": mean, "std": std, "swap_rb": True, "pad_value": 9}
    rows = {"image_index": index, "half_turn": half_turn, "return_matrices": True}
    lent = [photos[0], Foreign(photos[1])]
    batch, *geometry = askew.crop_quads(lent, QUADS, size, **fit, **sampling, **values, **rows)
    measured = askew.crop_quads_measure(QUADS, size, **fit, half_turn=half_turn)

    assert batch.shape == askew.crop_output_shape(PHOTO.shape, 3, size) == (3, 3, *size)
    for k, quad in enumerate(QUADS):
        width, matrix = reference.crop_geometry(quad, size, **fit, half_turn=half_turn[k])
        for widths, matrices in (geometry, measured):
            assert widths[k] == width
            assert_close(matrices[k] / matrices[k, 2, 2], matrix, 1e-9)
        pixels = reference.warp(photos[index[k]], matrix, (8, width), **sampling).clip(0, 255)
        assert abs(batch[k, ..., :width] - planes((pixels[..., ::-1] - mean) / std)).max() < 1 / 70
        assert (batch[k, ..., width:] == 9).all()


@pytest.mark.parametrize("direction", ["output_to_input", "input_to_output"])
def test_matrices_crop_too_and_a_singular_one_is_flagged(direction):
    matrices = tilts(2) if direction == "output_to_input" else np.linalg.inv(tilts(2))
    matrices[1] = 1
    options = {"direction": direction, "mean": 10, "pad_value": -1, "return_matrices": True}
    batch, widths, used = askew.crop_matrices(PHOTO, matrices, (6, 9), **options)
    want = reference.warp(PHOTO, tilts(2)[0], (6, 9), border="replicate") - 10
    assert abs(batch[0] - planes(want)).max() < 1
    assert_close(used[0] / used[0, 2, 2], tilts(2)[0], 1e-9)
    assert (widths.tolist(), (batch[1] == -1).all(), used[1].any()) == ([9, 0], True, False)


def test_results_go_into_the_callers_buffers():
    quad, buffer, widths = box(2, 1, 7, 4)[None], np.zeros((4, 3, 3, 8), np.float32), np.int32([0])
    slot = buffer[2:3, ..., :5]
    assert askew.crop_quads(PHOTO, quad, (3, 5), out=slot)[0] is slot
    assert_close(buffer[2], np.pad(planes(PHOTO[1:4, 2:7]), [(0, 0), (0, 0), (0, 3)]))
    assert askew.crop_quads(PHOTO, quad, (3, 5), out=(None, widths))[1] is widths
    assert widths.tolist() == [5]


def test_no_quads_give_an_empty_batch():
    batch, widths = askew.crop_quads(PHOTO, QUADS[:0], 4)
    assert (batch.shape, widths.shape) == ((0, 3, 4, 4), (0,))
    assert askew.crop_quads([], QUADS[:0], 4, out=batch)[0] is batch


@pytest.mark.parametrize(
    ("change", "pattern"),
    [
        ({"turn_tall": True}, "^turn_tall: expected a number, got bool"),
        ({"turn_tall": 0}, "^turn_tall: expected a positive, finite ratio or None"),
        ({"turn_tall": np.nan}, "^turn_tall: expected a positive, finite ratio or None"),
        ({"keep_aspect": 1}, "^keep_aspect: expected True or False"),
        ({"swap_rb": "no"}, "^swap_rb: expected True or False"),
        ({"return_matrices": None}, "^return_matrices: expected True or False"),
        ({"pad_value": 1e39}, "^pad_value: expected a number that fits in a float32"),
        ({"border": "transparent"}, "^border"),
        ({"mean": (1, 2)}, "^mean"),
        ({"mean": ()}, "^mean: expected a number, or one for each channel"),
        ({"std": 0}, "^std"),
        ({"quads": QUADS[0]}, r"^quads: expected shape \[K, 4, 2\], got \[4, 2\]"),
        ({"image": []}, "^image: expected at least one photo"),
        ({"image": [PHOTO, None]}, r"^image\[1\]"),
        ({"image": PHOTO[..., 0]}, "^image: "),
        ({"image": PHOTO.astype(np.float32)}, "^image: "),
        ({"image": [PHOTO, PHOTO[..., :2]], "image_index": np.zeros(3, int)}, r"^image\[1\]: "),
        ({"out": np.zeros((3, 3, 4, 5), np.float32)}, "^out: "),
        ({"image": [PHOTO, PHOTO]}, "^image_index"),
        ({"image_index": np.array([0, 0, 1])}, "^image_index.*2"),
        ({"half_turn": np.zeros(2, bool)}, "^half_turn"),
        ({"out": (None, None, None)}, "^out: expected a tensor, or a tuple of 2"),
    ],
)
def test_a_bad_argument_is_named(change, pattern):
    with refused(pattern):
        askew.crop_quads(**{"image": PHOTO, "quads": QUADS, "size": 4} | change)
