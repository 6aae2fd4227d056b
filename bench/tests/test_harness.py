"""The harness refuses wrong outputs, and times contenders under equal conditions."""

import time
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pytest

from bench import harness, limits
from bench.__main__ import select
from bench.families import all_benchmarks
from bench.harness import Benchmark, Contender, MismatchError, Prepared, Role, Timing
from bench.sweep import all_sweeps


@dataclass
class Ramp:
    """A case whose input is 0, 1, 2, 3."""

    name: str = "ramp"
    flops: int = 4
    traffic: int = 64

    def make_inputs(self):
        """Gives the ramp."""
        return np.arange(4.0)


def measure(peer):
    """Measures doubling against another function that claims to double."""

    def contender(name, role, function):
        return Contender(name, role, name, lambda x, _: Prepared(lambda: function(x)))

    contenders = [
        Contender("ours", Role.OURS, "ours", lambda x, n: Prepared(lambda: 2 * x, lambda: 10 * n)),
        contender("peer", Role.PEER, peer),
        contender("floor", Role.FLOOR, np.negative),
    ]
    benchmark = Benchmark("double", "Doubling", [Ramp()], contenders, tolerance=1e-3)
    return harness.measure(benchmark, Ramp(), threads=3, seconds=1e-4, setup="here", limits={})


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(harness, "wait_until_idle", lambda: None)


@pytest.mark.parametrize(
    "peer",
    [
        lambda x: 2 * x + 0.007,  # The limit is 1e-3 of the largest value, 6.
        lambda x: np.where(x == 1, np.nan, 2 * x),
        lambda x: (2 * x)[None],
    ],
    ids=["value", "nan", "shape"],
)
def test_a_wrong_output_is_caught(peer):
    with pytest.raises(MismatchError, match=r"ramp: ours .* peer"):
        measure(peer)


def test_a_slow_peer_within_tolerance_is_timed_and_the_floor_is_not_compared(no_pauses):
    def peer(x):
        time.sleep(0.005)
        return 2 * x + 0.005

    row = measure(peer)
    assert (row.benchmark, row.case, row.threads, row.scratch_bytes) == ("double", "ramp", 3, 30)
    assert list(row.timings) == ["ours", "peer", "floor"]
    assert row.timings["peer"].seconds >= 0.005
    assert row.ratio(Role.PEER, Role.OURS) > 1


def test_a_contender_that_takes_seconds_is_compared_once_and_timed_once(no_pauses):
    calls = []

    def prepare(x, _):
        return Prepared(lambda: calls.append(x) or x)

    contenders = [Contender("peer", Role.PEER, "peer", prepare, slow=True)]
    benchmark = Benchmark("same", "Nothing", [Ramp()], contenders, tolerance=0)
    row = harness.measure(benchmark, Ramp(), threads=1, seconds=1, setup="here", limits={})
    assert len(calls) == 2
    assert row.timings["peer"].spread == 0


def test_rounds_interleave_and_each_begins_with_a_pause_and_an_untimed_call(monkeypatch):
    events = []
    monkeypatch.setattr(harness, "wait_until_idle", lambda: events.append("pause"))
    samples = harness.sample({name: lambda n=name: events.append(n) for name in "ab"}, 0, {})
    runs = [(event, len(list(repeats))) for event, repeats in groupby(events[2:])]
    assert runs == [("pause", 1), ("a", 2), ("pause", 1), ("b", 2)] * 3
    assert [len(samples["a"]), len(samples["b"])] == [3, 3]


def test_the_limits_take_turns_with_the_contenders(monkeypatch):
    events = []
    monkeypatch.setattr(harness, "wait_until_idle", lambda: events.append("pause"))
    harness.sample({"a": lambda: events.append("a")}, 0, {"copy": lambda: events.append("copy")})
    assert [event for event, _ in groupby(events[2:])] == ["pause", "copy", "pause", "a"] * 3


def test_the_copy_that_is_timed_moves_every_byte():
    run = limits.copy(traffic=2 * 1001, threads=3)
    target = run()
    target[:] = 0
    assert len(run.take_turn(2, warm_up=True)) == 2
    assert target.tolist() == [1] * 1001


def test_every_case_has_a_name_of_its_own():
    for benchmark in all_benchmarks() + all_sweeps():
        names = [case.name for case in benchmark.cases]
        assert len(set(names)) == len(names), benchmark.name


def test_slow_contenders_get_fewer_rounds_spread_over_the_run():
    assert harness.plan(call_seconds=5, seconds=1) == ({1, 4, 7}, 1)
    assert harness.plan(call_seconds=1, seconds=90) == (set(range(9)), 9)


def test_the_pause_outlasts_a_spinning_thread(monkeypatch):
    # A clock stands in for the thread, which a busy machine might not schedule.
    readings = iter([0.00, 0.02, 0.02, 0.04, 0.04, 0.04])
    monkeypatch.setattr(time, "process_time", lambda: next(readings))
    harness.wait_until_idle()
    assert next(readings, None) is None


def test_threads_that_never_rest_are_reported(monkeypatch):
    monkeypatch.setattr(time, "process_time", time.monotonic)
    with pytest.raises(TimeoutError, match="still spin"):
        harness.wait_until_idle(patience=0.05)


def test_an_outlier_moves_neither_median_nor_spread():
    assert Timing.of(Role.PEER, [9, 10, 100, 8, 11]) == Timing(Role.PEER, 10, 0.2)


def test_filters_narrow_cases_and_contenders():
    (chosen,) = select(all_benchmarks(), ["deform_conv birefnet", "K7"], ["askew", "onnx"])
    assert [case.name for case in chosen.cases] == ["BiRefNet 64-256 128x128 k7"]
    assert [contender.name for contender in chosen.contenders] == ["askew", "ONNX Runtime"]
    assert select(all_benchmarks(), ["no such case"], None) == []
