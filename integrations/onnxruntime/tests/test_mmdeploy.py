"""The operators of mmcv and mmdeploy, beside mmcv itself, PyTorch and hand calculation."""

import re
from dataclasses import replace

import numpy as np
import onnx
import pytest

import reference
from bench.guests import exports, geometry
from bench.host import MMCV
from sessions import DOMAINS, OneNode, open_session
from support import assert_close, normal

in_both_domains = pytest.mark.parametrize("domain", DOMAINS)
needs_mmcv = pytest.mark.skipif(not MMCV.installed, reason="mmcv is not installed")

WINDOW = {"stride": [2, 1], "padding": [1, 2], "dilation": [1, 2], "groups": 2, "deform_groups": 3}
TENSORS = {
    "input": normal(2, 6, 7, 9),
    "offset": 2 * normal(2, 36, 4, 11),
    "mask": normal(2, 18, 4, 11),
    "weight": normal(4, 3, 3, 2),
    "bias": normal(4),
}
ROIS = np.float32([[0, 8, 6, 9, 5, 0.5], [1, 3, 9, 12, 20, -2], [1, 10, 7, 0.5, 0.5, 1]])
# The first two boxes share a third of their union, and the last is the first, turned on its side.
BOXES = np.float32([[[0, 0, 4, 2, 0], [2, 0, 4, 2, 0], [9, 9, 1, 1, 1], [0, 0, 2, 4, np.pi / 2]]])

PLAIN = OneNode(
    "MMCVDeformConv2d",
    {name: TENSORS[name] for name in ("input", "offset", "weight")},
    WINDOW,
    "mmdeploy",
)
MODULATED = OneNode("MMCVModulatedDeformConv2d", TENSORS, WINDOW, "mmdeploy")
ALIGN = OneNode(
    "MMCVRoIAlignRotated",
    {"input": TENSORS["input"], "rois": ROIS},
    {"output_height": 2, "output_width": 3, "spatial_scale": 0.5},
    "mmdeploy",
)
NMS = OneNode(
    "NMSRotated",
    {"boxes": BOXES, "scores": np.float32([[[0.9, 0.8, 0.5, 0.7], [0.25, 0.6, 0.7, 0.3]]])},
    {"iou_threshold": 0.5, "score_threshold": 0.25},
    "mmdeploy",
)
SAMPLER = OneNode(
    "grid_sampler", {"input": TENSORS["input"], "grid": normal(2, 5, 3, 2)}, {}, "mmdeploy"
)


def convolved(node, window=([2, 1], [1, 2], [1, 2])):
    operands = [node.operands.get(name) for name in ("input", "offset", "weight", "bias", "mask")]
    return reference.deform_conv2d(*operands, *window)


@in_both_domains
@pytest.mark.parametrize("constants", [("weight", "bias"), ()])
@pytest.mark.parametrize(
    "node",
    [
        PLAIN.but(bias=0, im2col_step=32),
        PLAIN.but(padding=[1, 1, 2, 2]),
        MODULATED,
        MODULATED.but(bias=None),
    ],
)
def test_deformable_convolutions(node, constants, domain):
    assert_close(replace(node, domain=domain, constants=constants).run(), convolved(node), 1e-5)


def test_one_number_serves_both_axes():
    node = MODULATED.but(
        offset=normal(2, 36, 4, 6), mask=normal(2, 18, 4, 6), stride=2, padding=[2], dilation=2
    )
    assert_close(node.run(), convolved(node, [[2, 2]] * 3), 1e-5)


@needs_mmcv
@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("DeformConv2dPack", {}),
        ("ModulatedDeformConv2dPack", {"bias": True}),
        ("ModulatedDeformConv2dPack", {"bias": False}),
    ],
)
def test_a_convolution_that_mmcv_exports(name, own):
    settings = {"in_channels": 6, "out_channels": 4, "kernel_size": (3, 2)} | WINDOW | own
    inputs = {"input": TENSORS["input"]}
    model, want = MMCV.call(exports.mmcv_layer, name, settings, inputs)
    assert "mmcv" in {node.domain for node in onnx.load_from_string(model).graph.node}
    assert_close(open_session(model).run(None, inputs)[0], want)


@needs_mmcv
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("clockwise", [False, True])
@pytest.mark.parametrize("sampling_ratio", [0, 2])
def test_a_rotated_roi_align_that_mmcv_exports(aligned, clockwise, sampling_ratio):
    own = {"aligned": aligned, "clockwise": clockwise, "sampling_ratio": sampling_ratio}
    settings = {"output_size": 3, "spatial_scale": 0.5} | own
    model, want = MMCV.call(exports.mmcv_layer, "RoIAlignRotated", settings, ALIGN.operands)
    assert_close(open_session(model).run(None, ALIGN.operands)[0], want)
    assert_close(ALIGN.but(output_height=3, **own).run(), want)


@in_both_domains
def test_rotated_roi_align_of_a_ramp(domain):
    # A quarter turn sends the box's width up the image, where a row is worth 10.
    ramp = np.float32(10 * np.arange(9)[:, None] + np.arange(9))[None, None]
    rois = np.float32([[0, 9, 9, 12, 8, np.pi / 2]])
    node = replace(ALIGN.but(input=ramp, rois=rois), domain=domain)
    assert_close(node.run(), np.array([[[[63, 43, 23], [65, 45, 25]]]]))
    assert_close(node.but(clockwise=1).run(), np.array([[[[25, 45, 65], [23, 43, 63]]]]))
    assert node.but(rois=rois[:0]).run().shape == (0, 1, 2, 3)


@in_both_domains
def test_suppression_by_hand(domain):
    node = replace(NMS, domain=domain)
    assert node.run().dtype == np.int64
    # In class 1, box 0 scores just the threshold.
    assert node.run().tolist() == [[0, 0, 0], [0, 0, 1], [0, 0, 2], [0, 1, 2], [0, 1, 1], [0, 1, 3]]
    strict = node.but(iou_threshold=0.3)
    assert strict.run().tolist() == [[0, 0, 0], [0, 0, 2], [0, 1, 2], [0, 1, 1]]


def test_an_overlap_of_just_the_threshold_and_ties():
    boxes = np.float32([[[0, 0, 4, 4, 0], [0, 0, 4, 2, 0], [0, 0, 4, 4, 0], [0, 0, 4, 4, 0]]])
    node = NMS.but(boxes=boxes, scores=np.float32([[[np.nan, 1, 1, 1]]]))
    assert node.run().tolist() == [[0, 0, 1], [0, 0, 2]]


@pytest.mark.parametrize("shape", [(0, 2, 4), (2, 0, 4), (2, 2**40, 0), (2, 3, 4)])
def test_suppression_that_keeps_nothing(shape):
    node = NMS.but(boxes=normal(shape[0], shape[2], 5), scores=np.zeros(shape, np.float32))
    assert node.run().shape == (0, 3)


@needs_mmcv
def test_suppression_agrees_with_mmcv():
    random = np.random.default_rng(0)
    boxes = np.float32(random.uniform([0, 0, 5, 5, -3], [100, 100, 30, 30, 3], (2, 300, 5)))
    scores = random.random((2, 3, 300), np.float32)
    want = []
    for image, label in np.ndindex(2, 3):
        (places,) = np.nonzero(scores[image, label] > 0.25)
        candidates = boxes[image, places], scores[image, label, places]
        kept = MMCV.prepare(1, geometry.mmcv_nms, *candidates, 0.3).run()
        assert 0 < len(kept) < len(places)
        want += [[image, label, box] for box in places[kept]]
    assert NMS.but(boxes=boxes, scores=scores, iou_threshold=0.3).run().tolist() == want


@in_both_domains
@pytest.mark.parametrize("mode", list(enumerate(["bilinear", "nearest", "bicubic"])))
@pytest.mark.parametrize("padding", list(enumerate(["zeros", "border", "reflection"])))
@pytest.mark.parametrize("corners", [0, 1])
def test_grid_sampler_agrees_with_pytorch(mode, padding, corners, domain):
    import torch

    tensors = map(torch.from_numpy, SAMPLER.operands.values())
    want = torch.nn.functional.grid_sample(*tensors, mode[1], padding[1], bool(corners))
    node = SAMPLER.but(interpolation_mode=mode[0], padding_mode=padding[0], align_corners=corners)
    assert_close(replace(node, domain=domain).run(), want.numpy(), 1e-5)


@pytest.mark.parametrize("node", [PLAIN, MODULATED, ALIGN, SAMPLER], ids=lambda n: n.operator)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-5), (np.float16, 1e-3)])
def test_other_types(node, dtype, tolerance):
    converted = {name: array.astype(dtype) for name, array in node.operands.items()}
    output = node.but(**converted).run()
    assert output.dtype == dtype
    assert_close(
        output, node.but(**{n: np.float32(a) for n, a in converted.items()}).run(), tolerance
    )


@pytest.mark.parametrize(
    ("node", "shapes", "shape"),
    [
        (PLAIN, {"input": ["N", 6, 7, 9], "weight": [4, 3, 3, 2]}, ["N", 4, 4, 11]),
        (MODULATED, {"input": [2, 6, 7, "W"], "weight": [4, 3, 3, 2]}, [2, 4, 4, None]),
        (ALIGN, {"input": [2, 6, 7, 9], "rois": ["K", 6]}, ["K", 6, 2, 3]),
        (ALIGN, {}, [None, None, 2, 3]),
        (NMS, {}, [None, 3]),
        (SAMPLER, {"input": [2, "C", 7, 9], "grid": [2, 5, "W", 2]}, [2, "C", 5, "W"]),
    ],
)
def test_shape_inference(node, shapes, shape):
    assert replace(node, shapes=shapes).inferred_shape() == shape


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (PLAIN.but(padding=[1, 2, 1, 2]), "padding: expected [h,w] or [h,h,w,w], got [1,2,1,2]"),
        (PLAIN.but(stride=[1, 1, 1]), "stride: expected 1 or 2 values, got [1,1,1]"),
        (MODULATED.but(deform_groups=-1), "deform_groups: expected at least 1, got -1"),
        (ALIGN.but(output_width=None), "output_width: expected an integer, got no such attribute"),
        (ALIGN.but(output_height=-2), "output_size: expected"),
        (ALIGN.but(spatial_scale=1), "spatial_scale: expected a float, got an integer"),
        (ALIGN.but(spatial_scale=0.0), "spatial_scale: expected"),
        (NMS.but(iou_threshold=1.5), "iou_threshold: expected 0 to 1, got 1.5"),
        (NMS.but(score_threshold=None), "score_threshold: expected a float, got no such attribute"),
        (NMS.but(score_threshold=np.nan), "score_threshold: expected a number, got NaN"),
        (SAMPLER.but(padding_mode=3), "padding_mode: expected 0, 1 or 2, got 3"),
    ],
)
def test_a_bad_attribute_stops_the_loading(node, message):
    with pytest.raises(Exception, match=re.escape(f'askew: {node.operator} "node": {message}')):
        node.session()


@pytest.mark.parametrize("node", [PLAIN, MODULATED, ALIGN, NMS, SAMPLER], ids=lambda n: n.operator)
def test_a_required_input_that_is_left_out_stops_the_loading(node):
    with pytest.raises(Exception, match="input 0 is marked single"):
        node.but(**{next(iter(node.operands)): None}).session()


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (MODULATED.but(mask=TENSORS["offset"]), "mask: expected [2,18,4,11], got [2,36,4,11]"),
        (ALIGN.but(rois=normal(3, 5)), "rois: expected [K,6], got [3,5]"),
        (ALIGN.but(input=normal(1, 6, 7, 9)), "rois"),
        (NMS.but(boxes=normal(1, 4, 4)), "boxes: expected [N,B,5], got [1,4,4]"),
        (NMS.but(scores=normal(1, 4, 2)), "scores: expected [1,classes,4], got [1,4,2]"),
        (NMS.but(scores=normal(4)), "scores: expected [1,classes,4], got [4]"),
        (SAMPLER.but(input=normal(2, 1, 2, 2, 2)), "input: expected [N,C,H,W], got [2,1,2,2,2]"),
    ],
)
def test_bad_tensors_stop_the_run(node, message):
    session = node.session()
    with pytest.raises(Exception, match=re.escape(f'askew: {node.operator} "node": {message}')):
        session.run(None, node.feeds)
