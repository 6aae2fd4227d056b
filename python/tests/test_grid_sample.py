"""grid_sample's Python face, and its values beside PyTorch's."""

import numpy as np
import pytest

import askew

ROW = np.array([[[[10, 20, 40, 80]]]], np.float32)
POINTS = np.array([[[[0, 0], [1.5, 0]]]], np.float32)


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ((), [30, 0]),
        (("bilinear", "border"), [30, 80]),
        (("nearest", "reflection", True), [40, 40]),
        (("bicubic", "border"), [27.1875, 80]),
    ],
)
def test_each_option_reaches_the_library(options, want):
    assert askew.grid_sample(ROW, POINTS, *options).ravel().tolist() == want


def test_either_gradient_can_be_asked_for_alone():
    ones = np.ones(askew.grid_sample_output_shape(ROW.shape, POINTS.shape), np.float32)
    grad_row, none = askew.grid_sample_backward(ones, ROW, POINTS, only="input")
    assert (grad_row.ravel().tolist(), none) == ([0, 0.5, 0.5, 0], None)
    gradients = askew.grid_sample_backward(ones, ROW, POINTS, padding_mode="border", only="grid")
    assert (gradients.input, gradients.grid.ravel().tolist()) == (None, [40, 0, 0, 0])


def test_an_unknown_mode_lists_the_known_ones():
    with pytest.raises(askew.Error, match='mode: expected "nearest", "bilinear" or "bicubic"'):
        askew.grid_sample(ROW, POINTS, "linear")


@pytest.mark.peers
@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("size", [(9, 17), (8, 16), (1, 2)])
def test_values_and_gradients_match_pytorch(size, mode, padding_mode, align_corners):
    import torch

    random = np.random.default_rng(0)
    images = random.random((2, 3, *size), np.float32)
    grid = random.uniform(-3, 3, (2, 20, 24, 2)).astype(np.float32)
    grid[1] = np.round(grid[1] * 16) / 16  # Whole coordinates, edges and ties.
    upstream = random.random((2, 3, 20, 24), np.float32)
    options = mode, padding_mode, align_corners
    leaves = [torch.tensor(array, requires_grad=True) for array in (images, grid)]
    want = torch.nn.functional.grid_sample(*leaves, *options)
    want.backward(torch.from_numpy(upstream))

    got = askew.grid_sample(images, grid, *options)
    np.testing.assert_allclose(got, want.detach(), atol=1e-5)
    gradients = askew.grid_sample_backward(upstream, images, grid, *options)
    for gradient, leaf in zip(gradients, leaves, strict=True):
        np.testing.assert_allclose(gradient, leaf.grad, atol=1e-4, rtol=1e-4)
