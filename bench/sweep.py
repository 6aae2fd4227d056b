"""Shapes that no model in the benchmark has, to find cliffs. Each varies one thing of a base."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from bench.families import (
    all_benchmarks,
    conv,
    conv_backward,
    deform_conv,
    grid_sample,
    pool,
    resize,
    roi,
    warp,
)
from bench.harness import Benchmark, Case, Role
from bench.host import GUESTS

CaseT = TypeVar("CaseT", deform_conv.Layer, conv.Layer)

CHANNELS = (3, 17, 24, 100)
BATCHES = (4, 32)

TIME_SHARE = 0.1


def _layers(base: CaseT, square: Callable[[CaseT, int], CaseT]) -> list[CaseT]:
    """What ordinary and deformable layers have in common. `square` resizes the map."""

    def wide(layer: CaseT, channels: int) -> CaseT:
        return replace(layer, channels=channels, output_channels=channels)

    depthwise = replace(base, model="depthwise", groups=base.channels)
    sizes = (7, 64), (7, 512), (14, 256), (64, 64), (256, 32), (512, 8)
    layers: list[CaseT] = [wide(replace(base, model="channels"), count) for count in CHANNELS]
    layers += [square(wide(replace(base, model="size"), count), side) for side, count in sizes]
    layers += [square(replace(base, model="batch", batch=count), 14) for count in BATCHES]
    layers += [replace(base, model="kernel", kernel=side) for side in (1, 5)]
    layers += [replace(base, model="dilation", dilation=step) for step in (2, 12)]
    layers += [wide(replace(base, model="32 groups", groups=32), count) for count in (128, 512)]
    others: list[CaseT] = [
        replace(base, model="stride", stride=2),
        depthwise,
        replace(depthwise, kernel=7),
        replace(depthwise, dilation=2),
        replace(wide(depthwise, 17), groups=17),
        replace(base, model="denormal", denormal=True),
    ]
    return layers + others


def _deformable() -> list[deform_conv.Layer]:
    base = deform_conv.Layer("", 64, 64, 56, 56, 3)

    def square(layer: deform_conv.Layer, side: int) -> deform_conv.Layer:
        return replace(layer, height=side, width=side)

    return [
        *_layers(base, square),
        *(replace(base, model="offset groups", offset_groups=count) for count in (4, 16, 32)),
        replace(base, model="layout", channels_last=True),
        replace(base, model="layout", channels_last=True, channels=17, output_channels=17),
        square(replace(base, model="far offsets", deviation=30), 128),
    ]


def _ordinary() -> list[conv.Layer]:
    base = conv.Layer("", 64, 64, 56, 3)
    layers = _layers(base, lambda layer, side: replace(layer, size=side))
    return conv.in_both_layouts(*layers, conv.Layer("one pixel", 1280, 1000, 1, 1))


def _pooling() -> list[pool.Layer]:
    base = pool.Layer("", "max", 64, (56, 56), 3, 2, 1)
    return pool.in_both_layouts(
        *(replace(base, model="channels", channels=count, size=(112, 112)) for count in CHANNELS),
        replace(base, model="size", channels=2048, size=(8, 8)),
        replace(base, model="size", channels=16, size=(512, 512)),
        replace(base, model="size", operator="avg", channels=16, size=(512, 512)),
        replace(base, model="batch", batch=32, size=(14, 14)),
        replace(base, model="stride", stride=1),
        replace(base, model="stride", operator="avg", stride=1),
        replace(base, model="kernel", channels=256, size=(20, 20), kernel=5, stride=1, padding=2),
        replace(base, model="kernel", kernel=2, padding=0),
    )


def _warps() -> list[warp.Frame]:
    frames: list[warp.Frame] = []
    for pixel in (("uint8", 1), ("uint8", 3), ("float32", 3)):
        base = warp.Frame("linear", *pixel, "mild")
        frames += [
            replace(base, size=(2160, 3840)),
            replace(base, size=(2160, 3840), zoom=1 / 8),
            replace(base, size=(135, 240), zoom=8),
            replace(base, size=(2048, 2048), motion="90°"),
            replace(base, size=(1024, 1024), motion="45°"),
            replace(base, size=(224, 224)),
        ]
    small = warp.Frame("linear", "float32", 3, "mild", size=(256, 256))
    return [
        *frames,
        *(replace(small, channels=count) for count in (2, 4, 17, 24, 100)),
        replace(small, dtype="uint8", channels=2),
        replace(small, denormal=True),
    ]


def _resizes() -> list[resize.Scaling]:
    kinds: list[tuple[Any, ...]] = [
        ("uint8", 1, "linear"),
        ("uint8", 3, "nearest"),
        ("uint8", 3, "linear"),
        ("uint8", 3, "cubic"),
        ("float32", 3, "linear"),
    ]
    steps = [("4K", "270p"), ("270p", "4K"), ("4K", "1080p"), ("2048", "720p")]
    return [
        *(resize.Scaling(*step, *kind) for step in steps for kind in kinds),
        resize.Scaling("4K", "270p", "uint8", 3, "linear", antialias=True),
        resize.Scaling("4K", "270p", "float32", 3, "linear", antialias=True),
    ]


def _heads() -> list[roi.Head]:
    base = roi.Head("roi_align", (64, 50, 84), boxes=100)
    return [
        *(replace(base, shape=(count, 50, 84)) for count in (1, *CHANNELS)),
        *(replace(base, shape=(64, side, side)) for side in (7, 64, 512)),
        replace(base, shape=(64, 14, 14), batch=32),
        replace(base, boxes=4),
        *(replace(base, operator="ps_roi_align", shape=(49 * count, 50, 84)) for count in (1, 3)),
    ]


def _grids() -> list[grid_sample.Sampling]:
    def flow(batch: int, channels: int, side: int, **more: Any) -> grid_sample.Sampling:
        name = " ".join([f"{batch}x{channels}x{side}x{side}", *more.values()])
        return grid_sample.Sampling(name, (batch, channels, side, side), (side, side), True, **more)

    return [
        *(flow(1, count, 128) for count in (1, *CHANNELS)),
        flow(1, 512, 7),
        flow(32, 64, 14),
        flow(1, 8, 512),
        flow(1, 3, 512, padding="border"),
        flow(1, 3, 512, padding="reflection"),
    ]


def _sweep(name: str, title: str, cases: Sequence[Case[Any]]) -> Benchmark[Any]:
    """The contenders of the benchmark `name`, on other cases."""
    (model,) = (benchmark for benchmark in all_benchmarks() if benchmark.name == name)
    return replace(
        model,
        name=f"sweep_{name}",
        title=title,
        cases=cases,
        contenders=[
            replace(c, slow=False)
            for c in model.contenders
            if c.role is not Role.FLOOR and c.package not in GUESTS
        ],
        time_share=TIME_SHARE,
        limited=False,
        only_losses=True,
    )


def all_sweeps() -> list[Benchmark[Any]]:
    """One for each kind of operator."""
    deformable, ordinary, grids = _deformable(), _ordinary(), _grids()
    zeros = [replace(case, backward=True) for case in grids if case.padding == "zeros"]
    trained = [
        conv_backward.Deformable(layer)
        for layer in deformable
        if layer.channels <= 128 and layer.height <= 64 and not layer.denormal
    ]
    heads = _heads()
    trained_heads = [replace(head, backward=True) for head in heads]
    return [
        _sweep("deform_conv", "Deformable convolution", deformable),
        _sweep("deform_gradients", "Its gradients", trained),
        _sweep("conv_dense", "Ordinary convolution", ordinary),
        _sweep("pooling", "Pooling", _pooling()),
        _sweep("warp_linear", "Linear warps", _warps()),
        _sweep("resize_shrinking", "Resizing", _resizes()),
        _sweep("roi_forward", "Region pooling", heads),
        _sweep("roi_backward", "Its gradients", trained_heads),
        _sweep("grid_sample", "Sampling at a grid", grids),
        _sweep("grid_sample_backward", "Its gradients", zeros),
    ]
