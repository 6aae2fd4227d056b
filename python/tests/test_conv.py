"""Ordinary convolutions. The kernels have their own suite: this checks that arguments arrive."""

from functools import partial

import numpy as np
import pytest

import askew
from support import assert_close, download, normal, refused, upload

LAYERS = {
    "conv2d": askew.Conv2d,
    "depthwise_conv2d": askew.DepthwiseConv2d,
    "separable_conv2d": askew.SeparableConv2d,
    "conv_transpose2d": askew.ConvTranspose2d,
}
AXES = {
    "NCHW": (0, 1, 2, 3),
    "NHWC": (0, 2, 3, 1),
    "OIHW": (0, 1, 2, 3),
    "HWIO": (2, 3, 1, 0),
    "OHWI": (0, 2, 3, 1),
}


class Problem:
    """A random call. `tensors` are in NCHW and OIHW, and `padding` is in numbers."""

    def __init__(self, name, seed):
        random = np.random.default_rng(seed)
        batch, groups, inputs, outputs = random.integers(1, 4, 4).tolist()
        kernel, self.stride, self.dilation = map(tuple, random.integers(1, 4, (3, 2)).tolist())
        size = random.integers(7, 12, 2).tolist()
        padding = ["same", random.integers(0, 3, 4).tolist(), "causal", 1, "valid"][seed % 5]
        window = {"stride": self.stride, "padding": padding, "dilation": self.dilation}
        self.name, self.groups, channels = name, groups, groups * inputs

        if name == "conv_transpose2d":
            if padding not in ("same", "causal"):
                window["output_padding"] = random.integers(0, self.stride).tolist()
            self.size, self.padding, _ = askew.conv_transpose_size(size, kernel, **window)
            shapes = {"weight": (channels, outputs, *kernel), "bias": (groups * outputs,)}
        else:
            self.size, self.padding = askew.conv_size(size, kernel, **window)
            each = (outputs, channels, *kernel)
            shapes = {
                "conv2d": {
                    "weight": (groups * outputs, inputs, *kernel),
                    "bias": (groups * outputs,),
                },
                "depthwise_conv2d": {"weight": each, "bias": (channels * outputs,)},
                "separable_conv2d": {
                    "depthwise": each,
                    "pointwise": (5, channels * outputs, 1, 1),
                    "bias": (5,),
                },
            }[name]
        shapes = {"input": (batch, channels, *size)} | shapes
        self.tensors = {k: normal(*s, seed=seed).astype(np.float64) for k, s in shapes.items()}
        self.upstream = normal(batch, *shapes["bias"], *self.size).astype(np.float64)
        self.options = window | ({"groups": groups} if name.startswith("conv") else {})
        self.options["layout"] = ["NCHW", "NHWC"][seed % 2]
        self.options["weight_layout"] = ["OIHW", "HWIO", "OHWI"][seed % 3]

    def arranged(self, name, array):
        """In the call's layout."""
        if name == "bias":
            return array
        is_image = name in ("input", "output")
        return array.transpose(AXES[self.options["layout" if is_image else "weight_layout"]]).copy()

    def arguments(self):
        """The tensors in the call's layouts."""
        return {name: self.arranged(name, array) for name, array in self.tensors.items()}

    def compose(self, conv, transposed, input, bias, weight=None, depthwise=None, pointwise=None):
        """The operator, from a grouped convolution with the problem's window, and its transpose."""
        if self.name.startswith("conv"):
            output = (conv if self.name == "conv2d" else transposed)(input, weight, self.groups)
        else:
            each = weight if depthwise is None else depthwise
            output = conv(input, each.swapaxes(0, 1).reshape(-1, 1, *each.shape[2:]), each.shape[1])
        if pointwise is not None:
            output = (output[:, None] * pointwise).sum(2)
        return output + bias[:, None, None]

    def reference(self, **changes):
        """Plain float64 NumPy: an axis's taps are a table of which pixel each output reads."""

        def taps(axis, inputs, kernel, outputs):
            tap, output = np.indices((kernel, outputs))
            position = output * self.stride[axis] + tap * self.dilation[axis] - self.padding[axis]
            return 1.0 * (position[..., None] == np.arange(inputs))

        def product(formula, input, weight, groups, inputs, outputs):
            tables = map(taps, (0, 1), inputs, weight.shape[2:], outputs)
            input = input.reshape(len(input), groups, -1, *input.shape[2:])
            weight = weight.reshape(groups, -1, *weight.shape[1:])
            output = np.einsum(formula, input, *tables, weight, optimize=True)
            return output.reshape(len(input), -1, *self.size)

        given = self.tensors["input"].shape[2:]
        conv = partial(product, "ngchw,aih,bjw,gocab->ngoij", inputs=given, outputs=self.size)
        transposed = partial(product, "ngoij,aih,bjw,gocab->ngchw", inputs=self.size, outputs=given)
        return self.compose(conv, transposed, **self.tensors | changes)


def test_an_example_worked_by_hand():
    input = np.arange(1, 10, dtype=np.float32).reshape(1, 1, 3, 3)
    weight = np.arange(1, 5, dtype=np.float32).reshape(1, 1, 2, 2)
    options = {"stride": 2, "padding": "same"}
    output = askew.conv2d(input, weight, **options)
    assert output.tolist() == [[[[37, 21], [23, 9]]]]
    gradients = askew.conv2d_backward(np.ones_like(output), input, weight, **options)
    assert gradients.input.tolist() == [[[[1, 2, 1], [3, 4, 3], [1, 2, 1]]]]
    assert gradients.weight.tolist() == [[[[20, 10], [10, 5]]]]
    assert gradients.bias is None


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("name", LAYERS)
def test_random_problems_match_the_reference(name, seed):
    problem = Problem(name, seed)
    tensors, options = problem.arguments(), problem.options
    got = getattr(askew, name)(**tensors, **options)
    assert_close(got, problem.arranged("output", problem.reference()), 1e-11)

    input, *weights, bias = tensors.values()
    layer = LAYERS[name](*weights, bias, **options)
    assert layer(input).tobytes() == got.tobytes()
    assert layer.output_shape(input.shape) == got.shape
    shapes = [tensor.shape for tensor in (input, *weights)]
    assert getattr(askew, f"{name}_output_shape")(*shapes, **options) == got.shape

    # The output is linear in each tensor, so a step of any size shows the slope exactly.
    upstream = problem.arranged("output", problem.upstream)
    gradients = getattr(askew, f"{name}_backward")(upstream, *tensors.values(), **options)
    assert gradients._fields == tuple(tensors)
    for (which, value), gradient in zip(problem.tensors.items(), gradients, strict=True):
        step = normal(*value.shape, seed=99)
        want = np.vdot(
            problem.upstream, problem.reference(**{which: value + step}) - problem.reference()
        )
        assert gradient.shape == tensors[which].shape
        assert np.vdot(gradient, problem.arranged(which, step)) == pytest.approx(want, abs=1e-9)


@pytest.mark.cuda
@pytest.mark.parametrize("name", LAYERS)
def test_a_gpu_gives_what_the_cpu_does(name):
    problem = Problem(name, 1)
    host = [problem.arranged("output", problem.upstream), *problem.arguments().values()]

    def results(upstream, input, *weights):
        return [
            getattr(askew, name)(input, *weights, **problem.options),
            LAYERS[name](*weights, **problem.options)(input),
            *getattr(askew, f"{name}_backward")(upstream, input, *weights, **problem.options),
        ]

    on_gpu = results(*[upload(array, "cuda:0") for array in host])
    for got, want in zip(on_gpu, results(*host), strict=True):
        assert_close(download(got), want, 1e-11)


def test_separable_without_a_pointwise_weight_is_depthwise():
    input, weight, bias, upstream = (
        normal(2, 3, 5, 6),
        normal(2, 3, 3, 3),
        normal(6),
        normal(2, 6, 3, 4),
    )
    want = askew.depthwise_conv2d(input, weight, bias)
    assert np.array_equal(askew.separable_conv2d(input, weight, None, bias), want)
    assert np.array_equal(askew.SeparableConv2d(weight, bias=bias)(input), want)
    assert askew.separable_conv2d_output_shape(input.shape, weight.shape) == want.shape
    got = askew.separable_conv2d_backward(upstream, input, weight, None, bias)
    assert got.pointwise is None
    wanted = askew.depthwise_conv2d_backward(upstream, input, weight, bias)
    assert all(map(np.array_equal, (got.input, got.depthwise, got.bias), wanted))


def test_only_picks_gradients_and_out_receives_them():
    tensors = normal(2, 4, 3, 4), normal(2, 3, 5, 6), normal(4, 3, 3, 3), normal(4)
    want = askew.conv2d_backward(*tensors)
    out = np.empty_like(want.weight)
    got = askew.conv2d_backward(*tensors, only=["weight", "bias"], out=(None, out, None))
    assert got.input is None
    assert got.weight is out
    assert all(map(np.array_equal, got[1:], want[1:]))
    with refused(r'^out\[1\]: expected None, as `only` leaves out "weight"'):
        askew.conv2d_backward(*tensors, only="input", out=(None, out, None))
    with refused(r"^out\[2\]: expected None, as there is no bias"):
        askew.conv2d_backward(*tensors[:3], out=(None, None, want.bias))
    for only in ("offset", 1, [None]):
        with refused("^only: "):
            askew.conv2d_backward(*tensors, only=only)


def test_an_empty_batch_has_zero_weight_gradients():
    tensors = normal(0, 3, 5, 6), normal(4, 3, 3, 3), normal(4)
    got = askew.conv2d_backward(
        askew.conv2d(*tensors), *tensors, out=(None, normal(4, 3, 3, 3), normal(4))
    )
    assert got.input.shape == (0, 3, 5, 6)
    assert not got.weight.any()
    assert not got.bias.any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"input": normal(4, 5, 6)}, r"^input: expected \[N,C,H,W\]"),
        ({"input": normal(2, 4, 2, 6)}, "^input: .*height.*at least 3"),
        ({"weight": None}, "^weight: "),
        ({"weight": normal(6, 4, 3, 3).astype(np.float16)}, "^weight: expected float32"),
        ({"weight_layout": "OHWI"}, r"^weight: expected \[O,kH,kW,4\].*got \[6,4,3,3\]"),
        ({"weight_layout": "IOHW"}, "^weight_layout: "),
        ({"layout": "NCHW4"}, '^layout: expected "NCHW" or "NHWC"'),
        ({"bias": normal(4)}, r"^bias: expected \[6\]"),
        ({"groups": 3}, "^groups: "),
        ({"padding": "full"}, "^padding: "),
        ({"stride": (1, 2, 3)}, "^stride: "),
    ],
)
def test_a_bad_argument_is_named_and_the_output_untouched(changes, message):
    out = np.full((2, 6, 3, 4), 7, np.float32)
    with refused(message):
        askew.conv2d(
            **{"input": normal(2, 4, 5, 6), "weight": normal(6, 4, 3, 3)} | changes, out=out
        )
    assert (out == 7).all()


@pytest.mark.peers
@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("name", LAYERS)
def test_results_and_gradients_match_pytorch(name, seed):
    import torch
    from torch.nn import functional

    problem = Problem(name, seed)
    top, left, bottom, right = problem.padding
    steps = {"stride": problem.stride, "dilation": problem.dilation}

    def conv(input, weight, groups):
        padded = functional.pad(input, (left, right, top, bottom))
        return functional.conv2d(padded, weight, groups=groups, **steps)

    def transposed(input, weight, groups):
        whole = functional.conv_transpose2d(input, weight, groups=groups, **steps)
        height, width = problem.size
        return functional.pad(whole, (0, 3, 0, 3))[..., top : top + height, left : left + width]

    tensors = {k: torch.tensor(a, requires_grad=True) for k, a in problem.tensors.items()}
    want = problem.compose(conv, transposed, **tensors)
    want.backward(torch.from_numpy(problem.upstream))

    arguments = problem.arguments() | problem.options
    got = getattr(askew, name)(**arguments)
    assert_close(got, problem.arranged("output", want.detach().numpy()), 1e-11)
    upstream = problem.arranged("output", problem.upstream)
    gradients = getattr(askew, f"{name}_backward")(upstream, **arguments)
    for (which, tensor), gradient in zip(tensors.items(), gradients, strict=True):
        assert_close(gradient, problem.arranged(which, tensor.grad.numpy()), 1e-11)
