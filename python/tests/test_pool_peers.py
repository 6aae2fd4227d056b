"""Pooling, upsampling and columns beside PyTorch, and their gradients beside its autograd."""

import numpy as np
import pytest

import askew
from support import assert_close, normal

pytestmark = pytest.mark.peers
SIZES = [(11, 37), (6, 7, 19)]


def check(peer, input, forward, backward):
    import torch

    tensor = torch.from_numpy(input).double().requires_grad_()
    want, got = peer(torch.nn.functional, tensor), forward(input)
    gradient = normal(*got.shape)
    want.backward(torch.from_numpy(gradient).reshape(want.shape))
    assert_close(got, want.detach().numpy().reshape(got.shape))
    assert_close(backward(gradient), tensor.grad.numpy())


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("stride", [None, 1, 2])
@pytest.mark.parametrize(
    ("kind", "options", "name", "theirs"),
    [
        ("max", {"padding": 1, "dilation": 2}, "max", {"padding": 1, "dilation": 2}),
        ("avg", {"padding": 1}, "avg", {"padding": 1, "count_include_pad": False}),
        ("avg", {"padding": 1, "include_padding": True}, "avg", {"padding": 1}),
        ("pnorm", {"p": 4}, "lp", {"norm_type": 4}),
    ],
)
def test_pooling(size, stride, kind, options, name, theirs):
    input = np.round(normal(2, 10, *size), 1)  # With ties.
    function = f"{name}_pool{len(size)}d"
    check(
        lambda torch, x: getattr(torch, function)(x, kernel_size=3, stride=stride, **theirs),
        input,
        lambda x: askew.pool(x, kind, 3, stride=stride, **options),
        lambda g: askew.pool_backward(g, input, kind, 3, stride=stride, **options),
    )


@pytest.mark.parametrize("size", SIZES)
def test_upsampling(size):
    factors = (4, 3, 2)[-len(size) :]
    check(
        lambda torch, x: torch.interpolate(x, scale_factor=factors),
        normal(2, 3, *size),
        lambda x: askew.upsample(x, factors),
        lambda g: askew.upsample_backward(g, factors),
    )


def test_columns():
    window = {"stride": (1, 2), "padding": (2, 1), "dilation": (2, 3)}
    check(
        lambda torch, x: torch.unfold(x, (2, 3), **window),
        normal(2, 3, *SIZES[0]),
        lambda x: askew.im2col(x, (2, 3), **window),
        lambda g: askew.col2im(g, SIZES[0], **window),
    )
