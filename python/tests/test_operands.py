"""How every operator takes its tensors and gives its result."""

import tracemalloc

import numpy as np
import pytest

import askew
from support import LAYOUTS, Foreign, Legacy, assert_close, expected, normal, refused

TENSOR_NAMES = ["input", "offset", "weight", "bias", "mask", "out"]


@pytest.fixture
def out():
    return np.full((2, 6, 5, 7), np.nan, np.float32)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("name", TENSOR_NAMES)
def test_any_tensor_may_have_any_strides(tensors, out, name, layout):
    arguments = tensors | {"out": out}
    arguments[name] = layout(arguments[name])
    assert askew.deform_conv2d(**arguments) is arguments["out"]
    assert_close(arguments["out"], expected(tensors))


@pytest.mark.parametrize("wrap", [np.asarray, Foreign, Legacy, askew.Tensor])
def test_every_kind_of_tensor_goes_in_and_out(tensors, out, wrap):
    wrapped = {name: wrap(LAYOUTS["reversed"](array)) for name, array in tensors.items()}
    new = askew.deform_conv2d(**wrapped)
    assert (type(new), new.dtype, new.flags.c_contiguous) == (np.ndarray, np.float32, True)
    assert_close(new, expected(tensors))

    destination = wrap(out)
    assert askew.deform_conv2d(**wrapped, out=destination) is destination
    assert_close(out, expected(tensors))


@pytest.mark.parametrize("wrap", [np.asarray, Foreign, askew.Tensor])
def test_read_only_memory_is_an_input_but_no_output(tensors, out, wrap):
    broadcast = {name: np.broadcast_to(a[:1], a.shape) for name, a in tensors.items()}
    got = askew.deform_conv2d(**{name: wrap(array) for name, array in broadcast.items()})
    assert_close(got, expected(broadcast))

    out.flags.writeable = False
    with refused("out.*read-only"):
        askew.deform_conv2d(**tensors, out=wrap(out))
    assert np.isnan(out).all()


def test_inputs_are_not_copied():
    input = LAYOUTS["gaps"](normal(1, 8, 100, 100))
    offset, weight, out = normal(1, 2, 100, 100), normal(1, 8, 1, 1), normal(1, 1, 100, 100)
    tracemalloc.start()
    askew.deform_conv2d(input, offset, weight, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < out.nbytes


def test_an_output_may_share_a_buffer_with_an_input_but_no_element(tensors):
    buffer = normal(2, 15, 5, 7)
    tensors["mask"] = buffer[:, :9]
    with refused("out.*mask"):
        askew.deform_conv2d(**tensors, out=buffer[:, 8:14])
    assert_close(askew.deform_conv2d(**tensors, out=buffer[:, 9:]), expected(tensors))


def test_an_output_of_the_wrong_shape_is_refused(tensors):
    with refused(r"out.*2, ?6, ?5, ?7"):
        askew.deform_conv2d(**tensors, out=normal(2, 6, 7, 5))


def misaligned(array):
    return np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)


def record_field(array):
    return np.zeros(array.shape, [("value", array.dtype), ("flag", np.uint8)])["value"]


@pytest.mark.parametrize("name", TENSOR_NAMES)
@pytest.mark.parametrize(
    ("spoil", "complaint", "code"),
    [
        (lambda a: a.astype(a.dtype.newbyteorder()), "byte-swapped", "INVALID_ARGUMENT"),
        (misaligned, "align", "INVALID_ARGUMENT"),
        (record_field, "align", "INVALID_ARGUMENT"),
        (lambda a: a.tolist(), "__dlpack__, got list", "INVALID_ARGUMENT"),
        (lambda a: a[(None,) * 8], "at most 8", "INVALID_ARGUMENT"),
        (lambda a: a.astype(np.complex64), "complex64", "UNSUPPORTED"),
        (lambda a: a.astype(object), "object", "UNSUPPORTED"),
    ],
)
def test_what_c_cannot_read_is_refused_by_name(tensors, out, name, spoil, complaint, code):
    arguments = tensors | {"out": out}
    with refused(f"^{name}: .*{complaint}", askew.Status[code]):
        askew.deform_conv2d(**arguments | {name: spoil(arguments[name])})


def test_a_required_tensor_cannot_be_none(tensors):
    with refused("^offset: .*got None"):
        askew.deform_conv2d(**tensors | {"offset": None})


def test_an_output_too_big_to_allocate():
    side = 2**28
    image = np.broadcast_to(np.float32(0), (1, 1, side, side))
    offset = np.broadcast_to(np.float32(0), (1, 2, side, side))
    with refused(f"output: cannot allocate .*{side}", askew.Status.OUT_OF_MEMORY):
        askew.deform_conv2d(image, offset, normal(1, 1, 1, 1))


@pytest.mark.peers
def test_torch_tensors_go_in_and_out(tensors, out):
    import torch

    converted = {name: torch.from_numpy(array) for name, array in tensors.items()}
    converted["input"] = converted["input"].contiguous(memory_format=torch.channels_last)
    askew.deform_conv2d(**converted, out=torch.from_numpy(out))
    assert_close(out, expected(tensors))

    with refused("^bias: .*negation"):
        askew.deform_conv2d(**converted | {"bias": (1j * converted["bias"]).conj().imag})
    with refused("^bias: .*layout"):
        askew.deform_conv2d(**converted | {"bias": converted["bias"].to_sparse()})
    with refused("^bias: .*complex64", askew.Status.UNSUPPORTED):
        askew.deform_conv2d(**converted | {"bias": 1j * converted["bias"]})

    converted["weight"].requires_grad_()
    with refused("^weight: .*detach"):
        askew.deform_conv2d(**converted)
