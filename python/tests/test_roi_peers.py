"""Region pooling and its gradients beside torchvision, mmcv and MXNet, mostly in float64."""

import numpy as np
import pytest

import askew
from bench.guests import roi as peers
from bench.host import MMCV, MXNET
from support import assert_close, normal

pytestmark = pytest.mark.peers


def boxes(low=-8, high=50):
    """Forty, on two maps of 19x23 at a scale of a half. By default some stick out."""
    random = np.random.default_rng(0)
    corners = np.sort(random.uniform(low, high, (40, 2, 2)), axis=1).reshape(40, 4)
    return np.hstack([random.integers(2, size=(40, 1)), corners])


def maps(channels):
    return normal(2, channels, 19, 23).astype(np.float64)


def in_guest(guest, *arguments):
    if not guest.installed:
        pytest.skip(f"{guest.package} is not installed")
    return guest.prepare(1, *arguments).run()


def check(name, arrays, options, peer, tolerance=1e-9):
    output = getattr(askew, name)(**arrays, **options)
    assert_close(output, peer(arrays), tolerance)
    arrays = arrays | {"grad_output": normal(*output.shape).astype(np.float64)}
    assert_close(getattr(askew, f"{name}_backward")(**arrays, **options), peer(arrays), tolerance)


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("roi_align", {"sampling_ratio": -1, "aligned": False}),
        ("roi_align", {"sampling_ratio": -1, "aligned": True}),
        ("roi_align", {"sampling_ratio": 3, "aligned": True}),
        ("ps_roi_align", {"sampling_ratio": -1}),
        ("ps_roi_align", {"sampling_ratio": 2}),
        ("ps_roi_pool", {}),
    ],
)
def test_torchvision_agrees(name, own):
    arrays = {"input": maps(24), "rois": boxes()}
    if name == "ps_roi_pool":  # Its backward pass is not the adjoint in the last row and column.
        arrays["rois"] = boxes(high=33)
    options = {"output_size": (2, 4), "spatial_scale": 0.5} | own
    check(name, arrays, options, lambda given: peers.torchvision(name, given, options)())


@pytest.mark.parametrize(("ratio", "aligned", "clockwise"), [(0, True, True), (2, False, False)])
def test_mmcv_agrees_on_rotated_boxes(ratio, aligned, clockwise):
    rois = np.hstack([boxes(low=0), 3 * normal(40, 1)])
    options = {"output_size": (2, 3), "spatial_scale": 0.5, "sampling_ratio": ratio}
    options |= {"aligned": aligned, "clockwise": clockwise}
    name = "roi_align_rotated"
    arrays = {"input": maps(5), "rois": rois}
    check(name, arrays, options, lambda given: in_guest(MMCV, peers.mmcv, name, given, options))


@pytest.mark.parametrize(("classes", "groups", "parts"), [(0, 4, 4), (1, 4, 4), (3, 2, 3)])
def test_mxnet_agrees(classes, groups, parts):
    arrays = {"input": maps(6 * groups**2), "rois": boxes()}
    if classes:
        arrays["offset"] = normal(40, 2 * classes, parts, parts).astype(np.float64)
    options = {"output_size": 4, "output_channels": 6, "group_size": groups, "part_size": parts}
    options |= {"spatial_scale": 0.5, "samples_per_part": 4, "offset_scale": 0.125}
    output, _ = askew.deform_psroi_pool(**arrays, **options)
    assert_close(output, in_guest(MXNET, peers.mxnet, arrays, options), 1e-9)

    arrays["grad_output"] = normal(*output.shape).astype(np.float64)
    for name, got in askew.deform_psroi_pool_backward(**arrays, **options)._asdict().items():
        if name in arrays:
            assert_close(got, in_guest(MXNET, peers.mxnet, arrays, options, name), 1e-9)


@pytest.mark.parametrize("ratio", [0, 2])
def test_each_moved_bin_is_that_of_torchvision_on_a_moved_box(ratio):
    # mmcv has deform_roi_pool for CUDA only.
    input, rois, offset = maps(3), boxes(), normal(40, 2, 2, 3).astype(np.float64)
    options = {"output_size": (2, 3), "spatial_scale": 0.5, "sampling_ratio": ratio}
    upstream = normal(40, 3, 2, 3).astype(np.float64)
    want, want_gradient = np.zeros_like(upstream), np.zeros_like(input)
    for row, column in np.ndindex(2, 3):
        shift = 0.25 * offset[:, :, row, column] * (rois[:, 3:] - rois[:, 1:3])
        arrays = {"input": input, "rois": rois + np.hstack([0 * rois[:, :1], shift, shift])}
        chosen = np.zeros((2, 3))
        chosen[row, column] = 1
        aligned = options | {"aligned": True}
        want += chosen * peers.torchvision("roi_align", arrays, aligned)()
        arrays["grad_output"] = chosen * upstream
        want_gradient += peers.torchvision("roi_align", arrays, aligned)()

    options["gamma"] = 0.25
    assert_close(askew.deform_roi_pool(input, rois, offset, **options), want, 1e-9)
    got = askew.deform_roi_pool_backward(upstream, input, rois, offset, **options)
    assert_close(got.input, want_gradient, 1e-9)
