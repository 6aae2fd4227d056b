"""Checks that contenders agree, then times them under equal conditions."""

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

MIN_ROUNDS = 3
MAX_ROUNDS = 9
MAX_CALLS_PER_ROUND = 1000
MIN_ROUND_SECONDS = 0.03
"""Shorter rounds would be mostly pauses."""
ALWAYS_WARM_SECONDS = 0.5
"""A call this long gains nothing measurable from a warm-up."""
LIMIT_SHARE = 0.25
"""The time that each of the machine's limits gets, beside a contender's."""

Run = Callable[[], ArrayLike]
"""Does the timed work once and gives its output."""

InputsT_co = TypeVar("InputsT_co", covariant=True)
InputsT = TypeVar("InputsT")


class Case(Protocol[InputsT_co]):
    """One problem size."""

    @property
    def name(self) -> str:
        """The row's label, which filters match."""

    @property
    def flops(self) -> int:
        """Useful floating-point operations in one call, or 0 if they are not counted."""

    @property
    def traffic(self) -> int:
        """The bytes that one call must read or write, each counted once, or 0."""

    def make_inputs(self) -> InputsT_co:
        """Draws the inputs, the same on every run."""


@runtime_checkable
class SelfTimed(Protocol):
    """A run whose work is done, and so must be timed, in another process."""

    def take_turn(self, calls: int, *, warm_up: bool) -> list[float]:
        """As the function `take_turn`."""


class Role(str, Enum):
    """Why a contender is timed."""

    OURS = "ours"
    PEER = "peer"
    FLOOR = "floor"
    """Does cheaper work of the same size, so its output is not compared."""
    LIMIT = "limit"
    """Only the call's arithmetic or only its traffic, at the most that the machine can do."""


@dataclass(frozen=True)
class Prepared:
    """A contender that is ready to be timed."""

    run: Run
    scratch_bytes: Callable[[], int] | None = None
    costs: Callable[[], Mapping[str, float]] | None = None
    """Once the timing is over, gives other measurements by name. Less is better."""


@dataclass(frozen=True)
class Contender(Generic[InputsT]):
    """A library's way to do a benchmark's work."""

    name: str
    role: Role
    package: str
    """The distribution whose version is reported."""
    prepare: Callable[[InputsT, int], Prepared | None]
    """Given the inputs and a thread count, does all that a deployment would do only once.

    It gives None for a case that the library cannot do.
    """
    slow: bool = False
    """Takes seconds a call. So it is timed once, and the call that is compared warms it up."""


@dataclass(frozen=True)
class Benchmark(Generic[InputsT]):
    """One operator: a table with a row for each case and a column for each contender."""

    name: str
    title: str
    cases: Sequence[Case[InputsT]]
    contenders: Sequence[Contender[InputsT]]
    tolerance: float
    """How far outputs may differ, as a share of the largest magnitude or of 1 if that is more."""
    time_share: float = 1.0
    """The part of the usual time that each contender gets."""
    limited: bool = True
    """Whether the machine's limits are timed beside the contenders."""
    only_losses: bool = False
    """Whether its page shows only the rows in which a peer is faster."""
    kind_of: Callable[[Any], str] | None = None
    """Sorts the cases, if some may take more times the floor's time than others."""


@dataclass(frozen=True)
class Timing:
    """How long one contender's call takes."""

    role: Role
    seconds: float
    """The median."""
    spread: float
    """The interquartile range over the median."""

    @classmethod
    def of(cls, role: Role, samples: Sequence[float]) -> "Timing":
        """Summarises the times of one or more calls."""
        if len(samples) == 1:
            return cls(role, samples[0], 0.0)
        low, median, high = statistics.quantiles(samples, n=4, method="inclusive")
        return cls(role, median, (high - low) / median)


class Contest:
    """Compares the timings of one row."""

    timings: Mapping[str, Timing]

    def best(self, role: Role) -> float | None:
        """The seconds of the fastest contender in a role, if any was timed."""
        return min((t.seconds for t in self.timings.values() if t.role is role), default=None)

    def ratio(self, numerator: Role, denominator: Role) -> float | None:
        """One role's best time over another's, if both were timed."""
        above, below = self.best(numerator), self.best(denominator)
        return above / below if above and below else None


@dataclass(frozen=True)
class Row(Contest):
    """The timings of one case at one thread count, all from one run."""

    benchmark: str
    case: str
    threads: int
    flops: int
    scratch_bytes: int | None
    timings: Mapping[str, Timing]
    setup: str = field(default="", kw_only=True)
    """The hardware and software that were measured."""
    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict, kw_only=True)
    """Each contender's `Prepared.costs`."""
    traffic: int = field(default=0, kw_only=True)
    limits: Mapping[str, Timing] = field(default_factory=dict, kw_only=True)
    kind: str = field(default="", kw_only=True)

    def share_of(self, limit: str) -> float | None:
        """The part of that limit's speed which ours reaches, if both were timed."""
        ours = self.best(Role.OURS)
        return self.limits[limit].seconds / ours if ours and limit in self.limits else None

    @property
    def binding_limit(self) -> str:
        """The name of the one that takes longest, or "" if there is none."""
        return max(self.limits, key=lambda name: self.limits[name].seconds, default="")


class MismatchError(Exception):
    """Two contenders gave different outputs, so comparing their times would mean nothing."""


def measure(
    benchmark: Benchmark[InputsT],
    case: Case[InputsT],
    threads: int,
    seconds: float,
    setup: str,
    limits: Mapping[str, Run],
) -> Row:
    """Times every contender on one case, for about `seconds` each, and the limits between them."""
    inputs = case.make_inputs()
    roles = {contender.name: contender.role for contender in benchmark.contenders}
    prepared = {c.name: p for c in benchmark.contenders if (p := c.prepare(inputs, threads))}
    runs = {name: ready.run for name, ready in prepared.items()}

    outputs = {name: run() for name, run in runs.items() if roles[name] is not Role.FLOOR}
    require_agreement(outputs, benchmark.tolerance, case.name)
    del outputs

    slow = [c.name for c in benchmark.contenders if c.slow and c.name in runs]
    quick = {name: run for name, run in runs.items() if name not in slow}
    samples = sample(quick, seconds * benchmark.time_share, limits)
    for name in slow:
        wait_until_idle()
        samples[name] = take_turn(runs[name], 1, warm_up=False)
    scratch = next((p.scratch_bytes() for p in prepared.values() if p.scratch_bytes), None)
    timings = {name: Timing.of(roles[name], samples[name]) for name in runs}
    costs = {name: ready.costs() for name, ready in prepared.items() if ready.costs}
    return Row(
        benchmark.name,
        case.name,
        threads,
        case.flops,
        scratch,
        timings,
        setup=setup,
        costs=costs,
        traffic=case.traffic,
        limits={name: Timing.of(Role.LIMIT, samples[name]) for name in limits},
        kind=benchmark.kind_of(case) if benchmark.kind_of else "",
    )


def require_agreement(outputs: Mapping[str, Any], tolerance: float, case: str) -> None:
    """Raises `MismatchError` unless every output is close to the first."""
    arrays = [(name, np.asarray(output)) for name, output in outputs.items()]
    for name, got in arrays[1:]:
        first, want = arrays[0]
        if got.shape != want.shape:
            raise MismatchError(f"{case}: {first} gives shape {want.shape}, {name} {got.shape}")
        limit = tolerance * max(1.0, float(np.abs(want).max()))
        difference = np.abs(np.subtract(got, want, dtype=np.float64)).max()
        if not (math.isfinite(difference) and difference <= limit):
            raise MismatchError(
                f"{case}: {first} and {name} differ by {difference:.3g}; the limit is {limit:.3g}"
            )


def sample(
    runs: Mapping[str, Run], seconds: float, limits: Mapping[str, Run]
) -> dict[str, list[float]]:
    """Times calls in interleaved rounds, so that a busy spell on the machine hits everyone."""
    everyone = {**limits, **runs}
    estimates = {name: _time_call(run) for name, run in everyone.items()}
    samples: dict[str, list[float]] = {name: [] for name in everyone}
    for index in range(MAX_ROUNDS):
        for name, run in everyone.items():
            rounds, calls = plan(estimates[name], seconds * (LIMIT_SHARE if name in limits else 1))
            if index in rounds:
                if name not in limits or name == next(iter(limits)):  # They leave no threads.
                    wait_until_idle()
                warm_up = estimates[name] < ALWAYS_WARM_SECONDS
                samples[name] += take_turn(run, calls, warm_up=warm_up)
    return samples


def take_turn(run: Run, calls: int, *, warm_up: bool) -> list[float]:
    """The seconds that each of several calls takes."""
    if isinstance(run, SelfTimed):
        return run.take_turn(calls, warm_up=warm_up)
    if warm_up:
        run()  # Wakes its threads and refills the caches.
    return [_time_call(run) for _ in range(calls)]


def plan(call_seconds: float, seconds: float) -> tuple[set[int], int]:
    """Spreads `seconds` over the rounds: those to take part in, and the timed calls in each."""
    affordable = int(seconds / call_seconds)
    rounds = min(
        max(min(affordable // 2, int(seconds / MIN_ROUND_SECONDS)), MIN_ROUNDS), MAX_ROUNDS
    )
    calls = min(max(affordable // rounds - 1, 1), MAX_CALLS_PER_ROUND)
    return {(2 * i + 1) * MAX_ROUNDS // (2 * rounds) for i in range(rounds)}, calls


def wait_until_idle(window: float = 0.02, patience: float = 2.0) -> None:
    """Sleeps until this process stops using the processor.

    Thread pools spin for a while after a call, and would take cores from whoever is timed next.
    """
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        before = time.process_time()
        time.sleep(window)
        if time.process_time() - before < window / 10:
            return
    raise TimeoutError(f"threads still spin {patience} s after a call; is OMP_WAIT_POLICY active?")


def _time_call(run: Run) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start
