"""Deformable convolution gives the right values, and refuses what makes no sense."""

import numpy as np
import pytest

import askew
import reference
from support import assert_close, normal, refused


def float32(values, *shape):
    return np.array(values, np.float32).reshape(shape)


def random_problem(seed):
    """Gives tensors, window options and group counts."""
    random = np.random.default_rng(seed)
    batch, groups, offset_groups = random.integers(1, 4, 3)
    channels = np.lcm(groups, offset_groups) * random.integers(1, 7)
    outputs = groups * random.integers(1, 20)
    kernel, stride, dilation = random.integers(1, 4, (3, 2))
    padding = random.integers(0, 3, 4)
    extent = dilation * (kernel - 1) + 1
    image = extent + random.integers(0, 9, 2)
    size = (image + padding[:2] + padding[2:] - extent) // stride + 1
    samples = offset_groups * kernel.prod()
    tensors = {
        "input": normal(batch, channels, *image, seed=seed),
        "offset": 2 * normal(batch, 2 * samples, *size, seed=seed),
        "weight": normal(outputs, channels // groups, *kernel, seed=seed),
        "bias": normal(outputs, seed=seed) if seed % 3 else None,
        "mask": normal(batch, samples, *size, seed=seed) if seed % 2 else None,
    }
    window = {"stride": stride, "padding": padding, "dilation": dilation}
    return tensors, window, {"groups": groups, "offset_groups": offset_groups}


def test_an_example_worked_by_hand():
    # Row 0: 1 + 2 * 2.25 - 0.5 * 1. Row 1: the first tap lies outside, so 1 - 4.
    tensors = {
        "input": float32([1, 2, 3, 4], 1, 1, 2, 2),
        "offset": float32([[0.5, 0], [0.25, -1], [-0.5, 0], [0, 0]], 1, 4, 2, 1),
        "weight": float32([2, -1], 1, 1, 1, 2),
        "bias": float32([1], 1),
        "mask": float32([[1, 1], [0.5, 1]], 1, 2, 2, 1),
    }
    want = [[[[5], [-3]]]]
    assert askew.deform_conv2d(**tensors).tolist() == want
    window = {"stride": (1, 1), "padding": (0, 0), "dilation": (1, 1)}
    assert reference.deform_conv2d(**tensors, **window).tolist() == want


@pytest.mark.parametrize("seed", range(40))
def test_random_problems_match_the_reference(seed):
    tensors, window, groups = random_problem(seed)
    want = reference.deform_conv2d(**tensors, **window)
    got = askew.deform_conv2d(**tensors, **window)
    assert_close(got, want)

    input, weight = tensors["input"], tensors["weight"]
    layer = askew.DeformConv2d(weight, tensors["bias"], **window, **groups)
    assert layer(input, tensors["offset"], tensors["mask"]).tobytes() == got.tobytes()
    assert layer.output_shape(input.shape) == want.shape
    assert askew.deform_conv2d_output_shape(input.shape, weight.shape, **window) == want.shape


def test_the_gradients_of_that_example():
    tensors = {
        "input": float32([1, 2, 3, 4], 1, 1, 2, 2),
        "offset": float32([[0.5, 0], [0.25, -1], [-0.5, 0], [0, 0]], 1, 4, 2, 1),
        "weight": float32([2, -1], 1, 1, 1, 2),
        "bias": float32([1], 1),
        "mask": float32([[1, 1], [0.5, 1]], 1, 2, 2, 1),
    }
    got = askew.deform_conv2d_backward(float32([1, 1], 1, 1, 2, 1), **tensors)
    assert {name: value.ravel().tolist() for name, value in got._asdict().items()} == {
        "input": [0.75, 0, 0.75, -0.75],
        "offset": [4, 0, 2, 0, -1, 4, 0.5, 4],
        "weight": [2.25, 4.5],
        "bias": [2],
        "mask": [4.5, 0, -1, -4],
    }


@pytest.mark.parametrize("seed", range(12))
def test_gradients_are_the_slopes_of_the_reference(seed):
    tensors, window, _ = random_problem(seed)
    tensors = {name: a if a is None else a.astype(np.float64) for name, a in tensors.items()}
    upstream = normal(*reference.deform_conv2d(**tensors, **window).shape).astype(np.float64)
    input, offset, weight, bias, mask = tensors.values()
    got = askew.deform_conv2d_backward(
        upstream, input, offset, weight, bias, *window.values(), mask
    )
    for (name, value), gradient in zip(tensors.items(), got, strict=True):
        if value is None:
            assert gradient is None
            continue
        step = 1e-8 * normal(*value.shape, seed=99)
        ends = [
            reference.deform_conv2d(**tensors | {name: value + s}, **window) for s in (step, -step)
        ]
        want = np.vdot(upstream, ends[0] - ends[1]) / 2e-8
        assert np.vdot(gradient, step) / 1e-8 == pytest.approx(want, rel=1e-5, abs=1e-4), name


def test_gradients_are_picked_scaled_and_accumulated(tensors):
    upstream = normal(2, 6, 5, 7)
    want = askew.deform_conv2d_backward(upstream, **tensors)
    weight, mask = np.ones_like(want.weight), np.ones_like(want.mask)
    options = {"scale": -0.5, "accumulate": True, "out": (None, None, weight, None, mask)}
    got = askew.deform_conv2d_backward(upstream, **tensors, only=("weight", "mask"), **options)
    assert all(a is b for a, b in zip(got, options["out"], strict=True))
    assert_close(weight, 1 - 0.5 * want.weight)
    assert_close(mask, want.mask)
    assert askew.deform_conv2d_backward(upstream, **tensors, only=()) == (None,) * 5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grad_output": normal(2, 6, 5, 8)}, r"^grad_output: expected \[2,6,5,7\]"),
        ({"bias": normal(5)}, r"bias: expected \[6\]"),
        ({"scale": np.inf}, "^scale: "),
        ({"accumulate": True}, r"^out\[2\]: "),
        ({"mask": None, "only": "mask"}, "^only: .*mask is None"),
    ],
)
def test_backward_names_a_bad_argument(tensors, changes, message):
    with refused(message):
        askew.deform_conv2d_backward(**{"grad_output": normal(2, 6, 5, 7)} | tensors | changes)


def test_positional_arguments_are_in_torchvision_order():
    tensors, window, groups = random_problem(1)
    want = reference.deform_conv2d(**tensors, **window)
    input, offset, weight, bias, mask = tensors.values()
    assert_close(askew.deform_conv2d(input, offset, weight, bias, *window.values(), mask), want)
    layer = askew.DeformConv2d(weight, bias, *window.values(), *groups.values())
    assert_close(layer(input, offset, mask, np.empty(want.shape, np.float32)), want)


@pytest.mark.parametrize(
    ("window", "size"),
    [
        ({}, (8, 18)),
        ({"padding": 1}, (10, 20)),
        ({"padding": (1, 2)}, (10, 22)),
        ({"padding": [1, 2, 3, 5]}, (12, 25)),
        ({"stride": np.int8(2)}, (4, 9)),
        ({"stride": (1, 3), "dilation": (2, 1)}, (6, 6)),
    ],
)
def test_window_options_take_every_form(window, size):
    shape = askew.deform_conv2d_output_shape((2, 3, 10, 20), (5, 3, 3, 3), **window)
    assert shape == (2, 5, *size)


def test_a_map_smaller_than_the_kernel():
    input, weight = float32([1, 2, 3, 4], 1, 1, 2, 2), np.ones((1, 1, 3, 3), np.float32)
    output = askew.deform_conv2d(input, np.zeros((1, 18, 2, 2), np.float32), weight, padding=1)
    assert output.tolist() == [[[[10, 10], [10, 10]]]]


def test_an_empty_batch(tensors):
    empty = {name: tensors[name][:0] for name in ("input", "offset", "mask")}
    assert askew.deform_conv2d(**tensors | empty).shape == (0, 6, 5, 7)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 3e38, -(2.0**31)])
def test_wild_offsets_leave_only_the_bias(tensors, wild):
    tensors["offset"][:, ::2] = wild
    tensors["mask"][...] = np.nan
    assert (askew.deform_conv2d(**tensors) == tensors["bias"][:, None, None]).all()


def test_a_layer_keeps_its_own_weights():
    weight, bias = float32([2], 1, 1, 1, 1), float32([1], 1)
    layer = askew.DeformConv2d(weight, bias)
    weight[...] = bias[...] = np.nan
    assert layer(float32([3], 1, 1, 1, 1), float32([0, 0], 1, 2, 1, 1)).item() == 7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("input", normal(4, 7, 9)),
        ("offset", normal(2, 17, 5, 7)),
        ("offset", normal(2, 18, 5, 8)),
        ("offset", normal(2, 18, 5, 7).astype(np.float64)),
        ("weight", normal(6, 3, 3, 3)),
        ("bias", normal(5)),
        ("mask", normal(2, 18, 5, 7)),
        ("stride", 0),
        ("padding", -1),
        ("padding", 2**63 - 1),
        ("dilation", (1, 0)),
    ],
    ids=lambda value: str(getattr(value, "shape", value)),
)
def test_a_bad_argument_is_named_and_the_output_untouched(tensors, name, value):
    out = np.full((2, 6, 5, 7), 7, np.float32)
    with refused(name):
        askew.deform_conv2d(**tensors | {name: value}, out=out)
    assert (out == 7).all()


def test_a_layer_refuses_tensors_that_disagree_with_its_groups(tensors):
    input, offset, weight, _, _ = tensors.values()
    with refused("groups"):
        askew.DeformConv2d(weight, groups=4)
    with refused("input"):
        askew.DeformConv2d(weight, groups=2)(input, offset)
    with refused("offset"):
        askew.DeformConv2d(weight, offset_groups=2)(input, offset)


@pytest.mark.peers
@pytest.mark.parametrize("seed", range(20))
def test_random_problems_match_torchvision(seed):
    import torch
    import torchvision

    arrays, window, _ = random_problem(seed)
    tensors = {name: torch.from_numpy(a) for name, a in arrays.items() if a is not None}
    top, left, bottom, right = window.pop("padding").tolist()
    window = {name: tuple(value.tolist()) for name, value in window.items()}
    # torchvision pads both sides alike. Zeros around the input have the same effect as padding.
    padded = {"input": torch.nn.functional.pad(tensors["input"], (left, right, top, bottom))}
    want = torchvision.ops.deform_conv2d(**tensors | padded, **window)
    got = askew.deform_conv2d(**tensors, **window, padding=(top, left, bottom, right))
    assert_close(got, want.numpy())


@pytest.mark.peers
@pytest.mark.parametrize("seed", range(20))
def test_gradients_match_torchvision(seed):
    import torch
    import torchvision

    arrays, window, _ = random_problem(seed)
    arrays = {name: a.astype(np.float64) for name, a in arrays.items() if a is not None}
    tensors = {name: torch.tensor(a, requires_grad=True) for name, a in arrays.items()}
    top, left, bottom, right = window["padding"].tolist()
    steps = {name: tuple(window[name].tolist()) for name in ("stride", "dilation")}
    padded = {"input": torch.nn.functional.pad(tensors["input"], (left, right, top, bottom))}
    output = torchvision.ops.deform_conv2d(**tensors | padded, **steps)
    upstream = normal(*output.shape).astype(np.float64)
    output.backward(torch.from_numpy(upstream))
    got = askew.deform_conv2d_backward(upstream, **arrays, **window)
    for name, tensor in tensors.items():
        assert_close(getattr(got, name), tensor.grad.numpy(), 1e-10)
