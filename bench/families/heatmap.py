"""A text detector's probability map to quads."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import askew
from bench.harness import Benchmark, Contender, Prepared, Role

Map = NDArray[np.float32]


@dataclass(frozen=True)
class Page:
    """Slightly tilted lines of uneven length, with soft edges, in columns."""

    rows: int
    columns: int
    height: int
    width: int
    flops = 0

    @property
    def name(self) -> str:
        """The row's label."""
        return f"{self.rows * self.columns} lines, {self.height}x{self.width}"

    @property
    def traffic(self) -> int:
        """The map."""
        return 4 * self.height * self.width

    def make_inputs(self) -> Map:
        """Draws the map."""
        random = np.random.default_rng(0)
        page = random.uniform(0, 0.05, (self.height, self.width))
        pitch, span = self.height // self.rows, self.width // self.columns
        y, x = np.mgrid[:pitch, :span]
        for row, column in np.ndindex(self.rows, self.columns):
            length = random.uniform(0.5, 0.9) * span
            along = x - 0.05 * span - length / 2
            across = y - pitch / 2 - along * random.uniform(-0.25, 0.25) * pitch / span
            depth = np.minimum(0.2 * pitch - np.abs(across), length / 2 - np.abs(along))
            page[y + row * pitch, x + column * span] += 0.95 * np.clip(depth + 0.5, 0, 1)
        return page.astype(np.float32)


@dataclass(frozen=True)
class Pattern:
    """A square map that is hard on one of the steps."""

    kind: Literal["noise", "full", "diagonals", "rings"]
    side: int
    flops = 0

    @property
    def name(self) -> str:
        """The row's label."""
        return f"{self.kind} {self.side}x{self.side}"

    @property
    def traffic(self) -> int:
        """The map."""
        return 4 * self.side**2

    def make_inputs(self) -> Map:
        """Draws the map. The noise lights a tenth of it, which dilates to the most regions."""
        y, x = np.ogrid[: self.side, : self.side]
        middle = self.side // 2
        lit = {
            "noise": np.random.default_rng(0).random((self.side, self.side)) < 0.1,
            "full": x + y >= 0,
            "diagonals": (x + y) % 10 < 4,
            "rings": np.maximum(np.abs(x - middle), np.abs(y - middle)) % 3 == 0,
        }
        return np.asarray(lit[self.kind], np.float32)


def _askew(heatmap: Map, threads: int) -> Prepared:
    context = askew.Context(threads)
    return Prepared(
        lambda: askew.heatmap_to_quads(heatmap, context=context)[0], lambda: context.scratch_peak
    )


def rapidocr_quads(heatmap: Map, **settings: Any) -> tuple[Any, Any]:
    """RapidOCR's boxes and scores, unsorted, in the map's coordinates. It has its own defaults."""
    from rapidocr.ch_ppocr_det.utils import DBPostProcess

    defaults = {"thresh": 0.3, "box_thresh": 0.5, "unclip_ratio": 1.6, "use_dilation": True}
    boxes, scores = DBPostProcess(**defaults | settings)(heatmap[None, None], heatmap.shape)
    return boxes, np.array(scores)


def rapidocr_sorted_quads(heatmap: Map) -> Any:
    """All that RapidOCR's detector does after its network."""
    from rapidocr.ch_ppocr_det import TextDetector

    return TextDetector.sorted_boxes(rapidocr_quads(heatmap)[0])


def _rapidocr(heatmap: Map, threads: int) -> Prepared:
    import cv2

    cv2.setNumThreads(threads)
    return Prepared(functools.partial(rapidocr_sorted_quads, heatmap))


_ASKEW = Contender("askew", Role.OURS, "askew", _askew)

BENCHMARKS: list[Benchmark[Any]] = [
    Benchmark(
        name="heatmap_pages",
        title="A page's probability map to quads",
        cases=[Page(50, 2, 1408, 1024), Page(100, 1, 1984, 1408), Page(10, 1, 736, 992)],
        contenders=[_ASKEW, Contender("RapidOCR", Role.PEER, "rapidocr", _rapidocr)],
        tolerance=3e-3,  # RapidOCR rounds its corners three times.
        time_share=0.4,
    ),
    Benchmark(
        name="heatmap_patterns",
        title="Hard maps, and the same with four times the pixels",
        cases=[
            Pattern(kind, side)
            for kind in ("noise", "full", "diagonals", "rings")
            for side in (1000, 2000)
        ],
        contenders=[_ASKEW],
        tolerance=0,
        time_share=0.2,
    ),
]
