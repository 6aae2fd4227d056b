"""Resizing beside OpenCV and PyTorch, and letterboxing beside Ultralytics' steps."""

import itertools
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

import askew

pytestmark = pytest.mark.peers

SIZES = [(1, 1), (7, 200), (30, 41), (45, 62), (90, 124), (91, 31), (180, 248), (233, 301)]


def noise(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    return np.random.default_rng(0).uniform(0, 256, shape).astype(dtype)


def distance(got: NDArray[Any], want: NDArray[Any]) -> float:
    assert got.shape == want.shape
    return float(np.abs(got.astype(np.float64) - want).max())


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(("dtype", "tolerance"), [("uint8", 1), ("float32", 0.01)])
@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_resize_matches_opencv(
    interpolation: Any, dtype: str, tolerance: float, channels: int
) -> None:
    cv2 = pytest.importorskip("cv2")
    image = noise((90, 124, channels), dtype)
    flag = cv2.INTER_LINEAR if interpolation == "linear" else cv2.INTER_CUBIC
    for size in SIZES:
        want = cv2.resize(image, size[::-1], interpolation=flag).reshape(1, *size, channels)
        assert (
            distance(askew.resize(image[None], size, interpolation=interpolation), want)
            <= tolerance
        )


def test_nearest_settles_every_tie_as_opencv_does() -> None:
    cv2 = pytest.importorskip("cv2")
    pairs = [*itertools.product(range(1, 50), repeat=2), (1920, 224), (1920, 1281), (40000, 30000)]
    for before, after in pairs:
        row = np.arange(before, dtype=np.float32)
        want = cv2.resize(row[None], (after, 1), interpolation=cv2.INTER_NEAREST_EXACT)
        got = askew.resize(row[None, None, :, None], (1, after), interpolation="nearest")
        np.testing.assert_array_equal(got.ravel(), want.ravel(), f"{before} to {after}")


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("uint8", 1), ("float32", 2e-4), ("float64", 1e-10)]
)
@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_resize_matches_pytorch(
    interpolation: Any, dtype: str, tolerance: float, antialias: bool
) -> None:
    torch = pytest.importorskip("torch")
    images = noise((2, 3, 90, 124), dtype)
    wide = torch.from_numpy(images).double()
    for size in SIZES:
        want = torch.nn.functional.interpolate(
            wide, size, mode=f"bi{interpolation}", antialias=antialias
        )
        got = askew.resize(
            images, size, interpolation=interpolation, antialias=antialias, layout="NCHW"
        )
        assert distance(got, (want.clamp(0, 255) if dtype == "uint8" else want).numpy()) < tolerance


def test_linear_antialias_matches_pytorchs_own_uint8() -> None:
    torch = pytest.importorskip("torch")
    images = noise((1, 3, 90, 124), "uint8")
    for size in SIZES:
        want = torch.nn.functional.interpolate(
            torch.from_numpy(images), size, mode="bilinear", antialias=True
        )
        assert (
            distance(askew.resize(images, size, antialias=True, layout="NCHW"), want.numpy()) <= 1
        )


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize("size", [(64, 64), (96, 160)])
def test_letterbox_matches_ultralytics_steps(size: tuple[int, int], centred: bool) -> None:
    cv2 = pytest.importorskip("cv2")
    # Some scale a side to a half, and some leave an odd margin.
    for shape in [(108, 192), (128, 41), (128, 43), (75, 128), (33, 20), (64, 64), (48, 320)]:
        photo = noise((*shape, 3), "uint8")
        ratio = min(size[0] / shape[0], size[1] / shape[1])
        inner = [round(side * ratio) for side in shape]
        margins = []
        for whole, used in zip(size, inner, strict=True):
            spare = whole - used
            margins += [round(spare / 2 - 0.1), round(spare / 2 + 0.1)] if centred else [0, spare]
        boxed = cv2.copyMakeBorder(
            cv2.resize(photo, inner[::-1]), *margins, cv2.BORDER_CONSTANT, value=(114,) * 3
        )
        want = cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)[0]
        fit: Any = "letterbox" if centred else "letterbox_top_left"
        got, _ = askew.image_to_tensor(photo, size, fit=fit, fill=114, std=255, swap_rb=True)
        assert distance(got, want) < 1 / 255
