"""Rotated geometry beside OpenCV, torchvision and mmcv, each in its own convention."""

import numpy as np
import pytest

import askew
from bench.guests import geometry as guests
from bench.host import MMCV
from support import assert_close

pytestmark = pytest.mark.peers


def boxes(count, seed=0):
    random = np.random.default_rng(seed)
    return random.uniform([0, 0, 10, 10, -4], [200, 200, 90, 90, 4], (count, 5)).astype("float32")


def opencv_rect(box):
    return (float(box[0]), float(box[1])), (float(box[2]), float(box[3])), float(np.degrees(box[4]))


def test_corners_match_opencv():
    import cv2

    want = np.array([cv2.boxPoints(opencv_rect(box)) for box in boxes(50)])
    assert_close(askew.boxes_to_quads(boxes(50))[:, [3, 0, 1, 2]], want)


def test_least_rectangles_match_opencv():
    import cv2

    for points in np.random.default_rng(0).normal(0, 30, (50, 40, 2)).astype("float32"):
        centre, size, degrees = cv2.minAreaRect(points)
        turns = round(degrees / 90)
        want = [*centre, *(size[::-1] if turns % 2 else size), np.radians(degrees - 90 * turns)]
        assert_close(askew.min_area_rect(points), np.array(want))


def test_the_iou_of_skewed_quads_matches_opencv():
    import cv2

    quads = askew.boxes_to_quads(boxes(40)) + np.random.default_rng(1).normal(0, 9, (40, 4, 2))
    quads = quads.astype("float32")
    hulls = [cv2.convexHull(quad) for quad in quads]
    areas = np.array([cv2.contourArea(hull) for hull in hulls])
    shared = np.array(
        [[cv2.intersectConvexConvex(a, b)[0] for b in hulls[20:]] for a in hulls[:20]]
    )
    want = shared / (areas[:20, None] + areas[20:] - shared)
    assert_close(askew.quad_iou(quads[:20], quads[20:]), want)


def test_the_iou_of_boxes_matches_torchvision():
    a, b = boxes(40), boxes(50, seed=1)
    assert_close(askew.box_iou_rotated(a, b), guests.torchvision_iou(a, b)())


@pytest.mark.skipif(not MMCV.installed, reason="mmcv's environment is missing")
def test_iou_and_suppression_match_mmcv():
    a, b = boxes(100), boxes(50, seed=1)
    assert_close(askew.box_iou_rotated(a, b), MMCV.prepare(1, guests.mmcv_iou, a, b).run())
    scores = np.random.default_rng(2).random(100, "float32")
    want = MMCV.prepare(1, guests.mmcv_nms, a, scores, 0.3).run()
    assert askew.nms_rotated(a, scores, 0.3).tolist() == want.tolist()


def shapely_iou(a, b):
    import shapely

    a, b = (shapely.convex_hull(shapely.multipoints(quads)) for quads in (a, b))
    a = a[:, None]
    return shapely.area(shapely.intersection(a, b)) / shapely.area(shapely.union(a, b))


@pytest.mark.parametrize("seed", range(5))
def test_overlaps_match_shapely(seed):
    a, b = boxes(40, seed).astype(float), boxes(50, seed + 100).astype(float)
    corners = askew.boxes_to_quads(a), askew.boxes_to_quads(b)
    assert_close(askew.box_iou_rotated(a, b), shapely_iou(*corners), 1e-9)
    # Many of these are concave, or cross themselves.
    quads = np.random.default_rng(seed).uniform(0, 100, (2, 40, 4, 2))
    assert_close(askew.quad_iou(*quads), shapely_iou(*quads), 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_suppression_of_quads_matches_a_greedy_pass_over_shapelys_overlaps(seed):
    random = np.random.default_rng(seed)
    quads = askew.boxes_to_quads(boxes(80, seed)) + random.normal(0, 5, (80, 4, 2))
    scores, overlaps, kept = random.random(80), shapely_iou(quads, quads), []
    for index in np.argsort(-scores):
        if (overlaps[index, kept] <= 0.2).all():
            kept.append(index)
    assert 1 < len(kept) < 80
    assert askew.nms_quads(quads, scores, 0.2).tolist() == kept


@pytest.mark.parametrize("seed", range(5))
def test_least_areas_match_shapely(seed):
    import shapely

    for points in np.random.default_rng(seed).normal(0, 30, (20, 25, 2)):
        want = shapely.oriented_envelope(shapely.multipoints(points)).area
        assert askew.min_area_rect(points)[2:4].prod() == pytest.approx(want, rel=1e-9)
