"""The GPU benchmark's checks and verdicts, without a GPU."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from bench.harness import MismatchError, Role, Timing

pytestmark = pytest.mark.peers


def test_a_rehearsal_runs_and_disowns_its_times(monkeypatch, capsys):
    from bench.gpu.__main__ import main

    monkeypatch.setattr(sys, "argv", ["bench.gpu", "--rehearse", "basicvsr b8", "float32"])
    main()
    lines = capsys.readouterr().out.splitlines()
    forward, backward = (line.split()[5:7] for line in lines if line.startswith("Basic"))
    assert forward == backward == ["b8", "float32"]
    assert lines[-1].endswith("mean nothing.")


@pytest.mark.parametrize("factor", [1.001, float("nan")])
def test_a_wrong_output_is_not_timed(factor):
    from bench.gpu.families.deform_conv import BENCHMARKS
    from bench.gpu.harness import PRECISIONS, measure
    from bench.gpu.rig import Rehearsal

    right = BENCHMARKS[0]
    wrong = replace(right, reference=lambda *arguments: factor * right.reference(*arguments))
    with pytest.raises(MismatchError, match="float32: askew: expected a relative error"):
        measure(wrong, right.shrink(right.cases[0]), PRECISIONS[1], Rehearsal(), 0)


def test_each_of_several_outputs_is_checked():
    import torch

    from bench.gpu.harness import require_close

    large, small = torch.full((100,), 100.0), torch.ones(1)
    assert require_close((large, 1.25 * small), (large, small), 0.5, "askew") == 0.25
    with pytest.raises(MismatchError, match="askew, output 1: expected a relative error"):
        require_close((large, 2 * small), (large, small), 0.5, "askew")


def test_only_the_call_lies_between_its_events(monkeypatch):
    import torch

    from bench.gpu.rig import Gpu

    log = []

    def event(enable_timing):
        return SimpleNamespace(record=lambda: log.append("event"), elapsed_time=lambda end: 250.0)

    flush = SimpleNamespace(zero_=lambda: log.append("flush"))
    monkeypatch.setattr(torch, "empty", lambda *sizes, **options: flush)
    monkeypatch.setattr(torch.cuda, "Event", event)
    monkeypatch.setattr(torch.cuda, "synchronize", lambda: log.append("wait"))
    assert Gpu().time(lambda: log.append("call"), 2) == [0.25, 0.25]
    assert log == ["flush", "event", "call", "event"] * 2 + ["wait"]


def test_one_slow_case_misses_a_target_and_no_peer_leaves_it_unchecked():
    from bench.gpu.harness import Row
    from bench.gpu.report import summary

    def row(**seconds):
        timings = {name: Timing(Role(name), time, 0) for name, time in seconds.items()}
        return Row("case", "float16", 1, timings, {})

    rows = [row(ours=1, peer=9, floor=1), row(ours=4, peer=4, floor=1)]
    assert summary(rows, {"float16": 2}) == [
        "float16, geometric means: speed-up 3.00 (lowest 1.00); "
        "target 2 MISSED (1 of 2 cases reach it); over dense 2.00 (highest 4.00)."
    ]
    assert "target 2 met" in summary(rows[:1], {"float16": 2})[0]
    assert "not checked" in summary([row(ours=1)], {"float16": 2})[0]


def test_float16_comes_first():
    from bench.gpu.__main__ import select
    from bench.gpu.families import all_benchmarks

    assert select(all_benchmarks()[0], [])[0][1].name == "float16"


@pytest.mark.parametrize("source", ["check", "askew", "torch"])
def test_a_row_that_fails_lets_the_others_run(monkeypatch, capsys, source):
    import torch

    import askew
    from bench.gpu import __main__ as program
    from bench.gpu.harness import measure

    errors = {
        "check": MismatchError("wrong"),
        "askew": askew.Error("full", askew.Status.OUT_OF_MEMORY),
        "torch": torch.cuda.OutOfMemoryError("full"),
    }

    def measure_or_fail(benchmark, case, *rest):
        if case.motion == "mild":
            raise errors[source]
        return measure(benchmark, case, *rest)

    monkeypatch.setattr(program, "measure", measure_or_fail)
    monkeypatch.setattr(sys, "argv", ["bench.gpu", "--rehearse", "warp 4k c3 nhwc"])
    with pytest.raises(SystemExit, match=r"failed.*\n  warp 4K c3 NHWC mild b1 float32$"):
        program.main()
    failed, timed = (line for line in capsys.readouterr().out.splitlines() if line[:2] == "4K")
    assert failed.endswith(f"FAILED: {errors[source]}")
    assert " 60% " in timed


def test_a_warp_is_credited_only_with_the_input_that_it_sees():
    from bench.gpu.families.warp import BENCHMARKS, Frames

    square = Frames("square", 2, 1000, 1000, 3, "NHWC", "45°")
    octagon = 2 * (2**0.5 - 1)
    assert BENCHMARKS[0].traffic.bytes(square) == pytest.approx(24e6 * (1 + octagon), rel=0.005)


def test_bandwidth_is_a_share_of_a_copys(monkeypatch):
    from bench.gpu.families.warp import BENCHMARKS, FLOAT32
    from bench.gpu.harness import Traffic, measure
    from bench.gpu.report import cells, summary
    from bench.gpu.rig import Rehearsal

    monkeypatch.setattr(Rehearsal, "time", lambda self, run, calls: [1.0] * calls)
    warp = replace(BENCHMARKS[0], traffic=Traffic(lambda case: 4096, 0.6))
    row = measure(warp, warp.shrink(warp.cases[0]), FLOAT32, Rehearsal(), 0)
    assert (cells(row, {})["share"], cells(row, {})["target"]) == ("50%", "60% MISSED")
    assert "50% of copy bandwidth (lowest 50%); target 60% MISSED" in summary([row], {})[0]
