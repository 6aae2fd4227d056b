"""Heatmaps beside RapidOCR, similarities beside scikit-image, and points beside OpenCV."""

import numpy as np
import pytest

import askew
from bench.families.heatmap import Page, rapidocr_quads, rapidocr_sorted_quads
from support import assert_close

pytestmark = pytest.mark.peers


def tilted_bars(seed):
    """One in each cell of a grid, at any angle. Those of the last row and column leave the map."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[-60:60, -60:60] + 0.3
    cells = []
    for angle in random.uniform(-np.pi / 2, np.pi / 2, 25):
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        depth = np.minimum(random.uniform(25, 45) - abs(along), random.uniform(4, 9) - abs(across))
        cells.append(np.clip(depth / 2 + 0.5, 0, random.uniform(0.45, 1)))
    return np.block([cells[i : i + 5] for i in range(0, 25, 5)])[:560, :560].astype("float32")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"dilate": False}, {"use_dilation": False}),
        (
            {"threshold": 0.2, "box_threshold": 0.45, "unclip": 1.4},
            {"thresh": 0.2, "box_thresh": 0.45, "unclip_ratio": 1.4},
        ),
    ],
)
def test_tilted_bars_match_rapidocr(ours, theirs):
    errors = []
    for seed in range(4):
        quads, scores = askew.heatmap_to_quads(tilted_bars(seed), **ours)
        boxes, means = rapidocr_quads(tilted_bars(seed), **theirs)
        assert 10 < len(quads) == len(boxes) < 25
        nearest = abs(quads.mean(1)[:, None] - boxes.mean(1)).sum(-1).argmin(1)
        # It truncates the corners before it unclips, then rounds them twice.
        assert abs(quads - boxes[nearest]).max() < 3
        # Scores differ where OpenCV clips an outline to the map, and now and then where float32
        # puts a corner on the other side of a whole number.
        assert abs(scores - means[nearest]).max() < 0.03
        errors.extend(abs(scores - means[nearest])[(quads < 560).all((1, 2))])
    assert np.quantile(errors, 0.9) < 1e-6


def test_a_page_is_in_rapidocrs_order():
    page = Page(12, 3, 400, 600).make_inputs()
    assert abs(askew.heatmap_to_quads(page)[0] - rapidocr_sorted_quads(page)).max() < 3


@pytest.mark.parametrize("count", [2, 5, 68])
def test_similarities_match_scikit_image(count):
    from skimage.transform import SimilarityTransform

    sources, targets = np.random.default_rng(count).uniform(0, 500, (2, 30, count, 2))
    targets[:10] = sources[:10] * [-1, 1] + targets[:10] / 50  # A mirror would fit these best.
    matrices, valid = askew.similarity_transform(sources, targets)
    want = [
        SimilarityTransform.from_estimate(*pair).params
        for pair in zip(sources, targets, strict=True)
    ]
    assert valid.all()
    assert_close(matrices, np.array(want), 1e-12)


def test_points_match_opencv():
    import cv2

    points = np.random.default_rng(0).uniform(0, 500, (20, 3, 2))
    matrix = np.array([[0.9, 0.2, 30], [-0.1, 1.3, -8], [1e-4, 3e-4, 1]])
    assert_close(askew.map_points(points, matrix), cv2.perspectiveTransform(points, matrix), 1e-14)
