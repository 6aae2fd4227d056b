"""Whole models on ONNX Runtime, with askew's operator library and without."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import askew
from bench.harness import Benchmark, Contender, Prepared, Role
from bench.models import graphs, session


@dataclass(frozen=True)
class Model:
    """A model, and the shape of its input."""

    family: str
    build: Callable[[Sequence[int]], bytes]
    input_shape: tuple[int, int, int, int]
    flops = traffic = 0

    @property
    def name(self) -> str:
        """Such as "ResNet-50 3x640x640"."""
        return f"{self.family} {'x'.join(map(str, self.input_shape[1:]))}"

    def make_inputs(self) -> "Inputs":
        """Writes the model to a file, as a deployment would load it from one."""
        input = np.random.default_rng(0).standard_normal(self.input_shape, np.float32)
        inputs = Inputs(tempfile.TemporaryDirectory(), input)
        inputs.model.write_bytes(self.build(self.input_shape))
        return inputs


@dataclass(frozen=True)
class Inputs:
    """What both contenders run. The folder goes when they do."""

    folder: tempfile.TemporaryDirectory[str]
    input: NDArray[np.float32]

    @property
    def model(self) -> Path:
        """The model's file."""
        return Path(self.folder.name, "model.onnx")


def _prepare(data: Inputs, threads: int, library: str | None) -> Prepared:
    profile = data.model.with_name("askew" if library else "stock")
    opened = session.open_session(data.model, threads, library, profile)

    def costs() -> dict[str, float]:
        return {
            "nodes": session.operator_seconds(opened, "DeformConv") * 1e3,
            "peak MB": session.peak_bytes(data.model, threads, library) / 1e6,
        }

    return Prepared(lambda: opened.run(None, {"input": data.input})[0], costs=costs)


def _askew(data: Inputs, threads: int) -> Prepared | None:
    try:
        library = askew.onnxruntime_library_path()
    except askew.Error as error:
        print(f"askew is left out: {error}")
        return None
    return _prepare(data, threads, library)


BENCHMARKS = [
    Benchmark(
        name="onnx_models",
        title="Whole models on ONNX Runtime",
        cases=(
            Model("ResNet-50", graphs.resnet50, (1, 3, 640, 640)),
            Model("BiRefNet block", graphs.birefnet_block, (1, 960, 128, 128)),
            Model("BiRefNet 7x7 node", graphs.birefnet_node, (1, 211, 128, 128)),
        ),
        contenders=[
            Contender("askew", Role.OURS, "askew", _askew),
            Contender("stock", Role.PEER, "onnxruntime", lambda data, n: _prepare(data, n, None)),
        ],
        tolerance=1e-4,
    )
]
