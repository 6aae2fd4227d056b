"""Checks each contender against a float64 reference, then times them under equal conditions."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import torch

import askew
from bench.gpu.rig import Rig, Run
from bench.harness import Contest, MismatchError, Role, Timing

ROUNDS = 5
WARM_UP_CALLS = 3
MAX_CALLS_PER_ROUND = 40
COPY_BYTES = 512 << 20
COPY_CALLS = 9

Tensors = Mapping[str, torch.Tensor]
Outputs: TypeAlias = torch.Tensor | Sequence[torch.Tensor]


@dataclass(frozen=True)
class Precision:
    """A type and a way to multiply it, which all contenders share."""

    name: str
    dtype: torch.dtype
    tf32: bool
    tolerance: float
    """How far askew may be from the reference: the norm of the difference, over the reference's."""
    peer_tolerance: float


PRECISIONS = (
    # torchvision rounds even the coordinates to float16, which past 256 is to a quarter of a pixel.
    Precision("float16", torch.float16, False, 2e-3, 0.25),
    Precision("float32", torch.float32, False, 1e-4, 1e-4),
    Precision("tf32", torch.float32, True, 2e-3, 2e-3),
)
"""In the order of what matters most, should time run out."""


class Case(Protocol):
    """One problem size."""

    @property
    def name(self) -> str:
        """The row's label, which filters match."""

    @property
    def batch(self) -> int:
        """Also part of the label."""

    @property
    def flops(self) -> int:
        """Useful floating-point operations in one call."""


CaseT = TypeVar("CaseT", bound=Case)


@dataclass(frozen=True)
class Contender(Generic[CaseT]):
    """A library's way to do a benchmark's work."""

    name: str
    role: Role
    package: str
    """It takes part if this can be imported."""
    prepare: Callable[[CaseT, Tensors, Precision, Rig], Run]
    """Does all that a deployment would do only once."""

    @property
    def installed(self) -> bool:
        """Whether it can take part."""
        return find_spec(self.package) is not None


@dataclass(frozen=True)
class Traffic(Generic[CaseT]):
    """How to judge an operator that memory bounds."""

    bytes: Callable[[CaseT], int]
    """The least that one call must read and write."""
    target: float
    """The least share of the device's copy bandwidth."""


@dataclass(frozen=True)
class Bandwidth:
    """The bytes that askew reads and writes in a second, and what that is held against."""

    achieved: float
    of_copy: float
    target: float

    @property
    def share(self) -> float:
        """Of the copy's."""
        return self.achieved / self.of_copy


@dataclass(frozen=True)
class Benchmark(Generic[CaseT]):
    """One operator: a row for each case and precision, and a column for each contender."""

    name: str
    title: str
    cases: Sequence[CaseT]
    shrink: Callable[[CaseT], CaseT]
    """A tiny case of the same kind, for a rehearsal."""
    draw: Callable[[CaseT, str], Tensors]
    """Random float32 inputs on a device."""
    reference: Callable[[CaseT, Tensors], Outputs]
    """The output for float64 inputs, from code that no contender shares."""
    contenders: Sequence[Contender[CaseT]]
    targets: Mapping[str, float]
    """By precision, the least speed-up over the fastest peer."""
    precisions: Sequence[Precision] = PRECISIONS
    traffic: Traffic[CaseT] | None = None


@dataclass(frozen=True)
class Row(Contest):
    """The results of one case in one precision."""

    case: str
    precision: str
    flops: int
    timings: Mapping[str, Timing]
    errors: Mapping[str, float]
    """The relative distance from the reference, for each contender that is compared."""
    bandwidth: Bandwidth | None = None


def label(case: Case) -> str:
    """Such as "CenterNet 64-64 128x128 k3 b8"."""
    alone: Any = case
    if "batch" in vars(case):  # A case shared with the CPU would name its batch too.
        alone = replace(alone, batch=1)
    return f"{alone.name} b{case.batch}"


def measure(
    benchmark: Benchmark[CaseT], case: CaseT, precision: Precision, rig: Rig, seconds: float
) -> Row:
    """Checks every contender that is installed, and times it for about `seconds`."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision.tf32
    torch.manual_seed(0)
    inputs = {name: t.to(precision.dtype) for name, t in benchmark.draw(case, rig.device).items()}
    contenders = [contender for contender in benchmark.contenders if contender.installed]
    runs = {c.name: c.prepare(case, inputs, precision, rig) for c in contenders}

    want = benchmark.reference(case, {name: tensor.double() for name, tensor in inputs.items()})
    limits = {Role.OURS: precision.tolerance, Role.PEER: precision.peer_tolerance}
    errors = {
        c.name: require_close(
            runs[c.name](), want, limits[c.role], f"{label(case)} {precision.name}: {c.name}"
        )
        for c in contenders
        if c.role in limits
    }
    del want

    samples = sample(runs, rig, seconds)
    timings = {c.name: Timing.of(c.role, samples[c.name]) for c in contenders}
    row = Row(label(case), precision.name, case.flops, timings, errors)
    if (traffic := benchmark.traffic) and (ours := row.best(Role.OURS)):
        achieved = traffic.bytes(case) / ours
        return replace(row, bandwidth=Bandwidth(achieved, copy_bandwidth(rig), traffic.target))
    return row


def copy_bandwidth(rig: Rig) -> float:
    """The bytes read and written in a second by a copy that is far larger than the cache."""
    size = 4096 if rig.rehearsing else COPY_BYTES
    source = torch.randint(256, (size,), dtype=torch.uint8, device=rig.device)
    copy = partial(torch.empty_like(source).copy_, source)
    return 2 * size / statistics.median(rig.time(copy, COPY_CALLS))


def unwritten(like: torch.Tensor) -> torch.Tensor:
    """An output that fails the comparison unless all of it is written."""
    return torch.full_like(like, math.nan)


def require_close(output: Any, want: Outputs, limit: float, who: str) -> float:
    """Gives the relative distance from `want` of the worst output, or raises `MismatchError`."""
    if not isinstance(want, torch.Tensor):
        pairs = enumerate(zip(output, want, strict=True))
        return max(require_close(*pair, limit, f"{who}, output {i}") for i, pair in pairs)
    if isinstance(output, askew.Tensor):
        output = torch.from_dlpack(output.to(want.device))
    if output.shape != want.shape:
        raise MismatchError(f"{who}: expected shape {list(want.shape)}, got {list(output.shape)}")
    error = float((output.double() - want).norm() / want.norm())
    if not error <= limit:  # Also if it is NaN.
        raise MismatchError(f"{who}: expected a relative error up to {limit:.3g}, got {error:.3g}")
    return error


def sample(runs: Mapping[str, Run], rig: Rig, seconds: float) -> dict[str, list[float]]:
    """Times calls in interleaved rounds, so that a change of clock speed hits everyone."""
    calls = {}
    for name, run in runs.items():
        estimate = min(rig.time(run, WARM_UP_CALLS))
        calls[name] = min(max(int(seconds / ROUNDS / estimate), 1), MAX_CALLS_PER_ROUND)
    samples: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            samples[name] += rig.time(run, calls[name])
    return samples
