"""Dense maps to quads, which memory bandwidth bounds, and the IoU and suppression of boxes."""

import math
from dataclasses import dataclass, replace
from functools import partial

import torch

import askew
from bench.families.geometry import CELL_SIZE, THRESHOLD, scatter
from bench.gpu.harness import Benchmark, Contender, Precision, Tensors, Traffic
from bench.gpu.rig import Rig, Run
from bench.harness import Role

FLOAT32 = Precision("float32", torch.float32, False, 1e-6, 1e-6)


def _corners(anchors: torch.Tensor, rects: torch.Tensor) -> torch.Tensor:
    """Points are complex numbers here."""
    top, right, bottom, left, angle = rects.unbind(-1)
    along = torch.stack([-left, right, right, -left], -1)
    down = torch.stack([-top, -top, bottom, bottom], -1)
    return anchors[..., None] + torch.complex(along, down) * torch.exp(1j * angle)[..., None]


@dataclass(frozen=True)
class Map:
    """A batch of square maps."""

    batch: int
    side: int
    flops = 0

    @property
    def name(self) -> str:
        """Such as "256x256"."""
        return f"{self.side}x{self.side}"


def _draw_map(case: Map, device: str) -> Tensors:
    shape = case.batch, case.side, case.side, 5
    return {"rrects": torch.rand(shape, device=device) * 2 * math.pi}


def _map_reference(case: Map, data: Tensors) -> torch.Tensor:
    centres = (torch.arange(case.side).to(data["rrects"]) + 0.5) * CELL_SIZE
    return torch.view_as_real(_corners(centres + 1j * centres[:, None], data["rrects"]))


def _askew_map(case: Map, data: Tensors, precision: Precision, rig: Rig) -> Run:
    out = data["rrects"].new_full((case.batch, case.side, case.side, 4, 2), math.nan)
    return partial(askew.rrect_to_quads, rig.lend(data["rrects"]), CELL_SIZE, out=rig.lend(out))


@dataclass(frozen=True)
class Boxes:
    """Boxes whose centres are spread over a square."""

    count: int
    field: int
    batch = 1
    flops = 0

    @property
    def name(self) -> str:
        """Such as "1000 boxes over 1024"."""
        return f"{self.count} boxes over {self.field}"


def _draw_boxes(case: Boxes, device: str) -> Tensors:
    a, b = (torch.from_numpy(scatter(case.count, case.field, seed)).to(device) for seed in (0, 1))
    return {"a": a, "b": b, "scores": torch.randperm(case.count, device=device).float()}


def _cross(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a.conj() * b).imag


def _area_inside(outline: torch.Tensor, window: torch.Tensor) -> torch.Tensor:
    """What the parts of one outline that lie in another add to Green's integral for the area."""
    side = outline.roll(-1, -1) - outline
    wall = (window.roll(-1, -1) - window)[..., None, :]
    rate = _cross(wall, side[..., None])
    crossing = _cross(wall, window[..., None, :] - outline[..., None]) / rate
    enters = crossing.where(rate > 0, 0).amax(-1).clamp(min=0)
    leaves = crossing.where(rate < 0, 1).amin(-1).clamp(max=1)
    return ((leaves - enters).clamp(min=0) * _cross(outline, side)).sum(-1) / 2


def _iou(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """For boxes with no parallel sides."""
    halves = a.new_tensor([0.5, 0.5, 0.5, 0.5, 1])
    first, second = (
        _corners(torch.complex(x[:, 0], x[:, 1]), x[:, [3, 2, 3, 2, 4]] * halves) for x in (a, b)
    )
    shared = torch.cat(
        [
            _area_inside(rows, second) + _area_inside(second, rows)
            for rows in first[:, None].split(256)
        ]
    )
    return shared / ((a[:, 2] * a[:, 3])[:, None] + b[:, 2] * b[:, 3] - shared)


def _askew_iou(case: Boxes, data: Tensors, precision: Precision, rig: Rig) -> Run:
    out = rig.lend(data["a"].new_full((case.count, case.count), math.nan))
    return partial(askew.box_iou_rotated, rig.lend(data["a"]), rig.lend(data["b"]), out=out)


def _nms_reference(case: Boxes, data: Tensors) -> torch.Tensor:
    overlaps = (_iou(data["a"], data["a"]) > THRESHOLD).cpu()
    kept: list[int] = []
    for index in data["scores"].argsort(descending=True).tolist():
        if not overlaps[index, kept].any():
            kept.append(index)
    return data["a"].new_tensor(kept + [-1] * (case.count - len(kept)))


def _askew_nms(case: Boxes, data: Tensors, precision: Precision, rig: Rig) -> Run:
    boxes, scores = rig.lend(data["a"]), rig.lend(data["scores"])
    out = [rig.lend(data["a"].new_zeros(size, dtype=torch.int64)) for size in (case.count, 1)]
    return lambda: askew.nms_rotated(boxes, scores, THRESHOLD, return_count=True, out=out)[0]


def _few(case: Boxes) -> Boxes:
    return replace(case, count=20, field=min(case.field, 100))


BENCHMARKS = [
    Benchmark(
        name="geometry_corners",
        title="A dense map of rectangles to quads",
        cases=[Map(8, 256), Map(8, 1024)],
        shrink=lambda case: replace(case, side=5),
        draw=_draw_map,
        reference=_map_reference,
        contenders=[Contender("askew", Role.OURS, "askew", _askew_map)],
        targets={},
        precisions=[FLOAT32],
        traffic=Traffic(lambda case: case.batch * case.side**2 * 13 * 4, target=0.6),
    ),
    Benchmark(
        name="geometry_iou",
        title="IoU of rotated boxes",
        cases=[Boxes(1000, 1024), Boxes(1000, 7)],
        shrink=_few,
        draw=_draw_boxes,
        reference=lambda _, data: _iou(data["a"], data["b"]),
        contenders=[Contender("askew", Role.OURS, "askew", _askew_iou)],
        targets={},
        precisions=[FLOAT32],
    ),
    Benchmark(
        name="geometry_nms",
        title="Suppression of rotated boxes",
        cases=[Boxes(3000, 1024), Boxes(10_000, 1870)],
        shrink=_few,
        draw=_draw_boxes,
        reference=_nms_reference,
        contenders=[Contender("askew", Role.OURS, "askew", _askew_nms)],
        targets={},
        precisions=[FLOAT32],
    ),
]
