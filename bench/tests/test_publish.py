"""Figures reach the docs correctly, and leave everything else there alone."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from bench import publish, table
from bench.harness import Benchmark, Role, Row, Timing

CASES = [SimpleNamespace(name="small"), SimpleNamespace(name="large")]
BENCHMARK = Benchmark("blur", "Blur", CASES, contenders=[], tolerance=0)
BEGIN, END = "<!-- begin bench blur -->", "<!-- end bench blur -->"


def row(case, ours, threads=1, setup="a laptop"):
    timings = {
        "askew": Timing(Role.OURS, ours, 0.04),
        "slow": Timing(Role.PEER, 1.5, 0),
        "quick": Timing(Role.PEER, 0.016, 0),
        "copy": Timing(Role.FLOOR, 0.001, 0),
    }
    return Row("blur", case, threads, 10**8, 2_500_000, timings, setup=setup)


def test_ratios_are_against_the_fastest_peer():
    rows = [row("small", 0.002), row("large", 0.008)]
    assert table.markdown(rows).splitlines()[2] == (
        "| small | 1 | 2.00 ±2% | 1500 ±0% | 16.0 ±0% | 1.00 ±0% | 8.00 | 2.00 | 50.0 | 2.50 |"
    )
    assert table.summary(rows) == [
        "1 thread, geometric mean: 4.00 times the fastest peer's speed (lowest 2.00), "
        "4.00 times the floor's time (highest 8.00)."
    ]


def test_each_kind_of_case_has_its_own_mean_over_the_floor():
    kinds = (0.001, "one"), (0.004, "one"), (0.003, "many")
    (sentence,) = table.summary([replace(row("small", ours), kind=kind) for ours, kind in kinds])
    assert "2.00 times the floor's time with one (highest 4.00), 3.00 times" in sentence


def limited(row, **seconds):
    return replace(row, limits={name: Timing(Role.LIMIT, s, 0) for name, s in seconds.items()})


def test_the_slower_limit_binds():
    assert (
        table.cells(limited(row("small", 0.008), FMA=0.002, copy=0.006))["of limit"] == "75% copy"
    )


def test_threads_are_judged_by_the_gain_of_the_limit_on_long_calls():
    rows = [
        limited(row("small", 0.002), FMA=0.001),
        limited(row("large", 0.012), FMA=0.010, copy=0.001),
        limited(row("small", 0.002, threads=2), FMA=0.0005),
        limited(row("large", 0.008, threads=2), FMA=0.005, copy=0.001),
    ]
    assert table.scaling(rows, 2) == {"large": pytest.approx(1.5 / 2)}


def test_a_sweep_shows_only_the_rows_that_a_peer_wins(tmp_path):
    sweep = replace(BENCHMARK, only_losses=True)
    publish.update_page(tmp_path, sweep, [row("small", 0.002), row("large", 0.032)])
    page = (tmp_path / "performance.md").read_text("utf-8")
    assert "faster in 1 of 2 rows" in page
    assert "| large |" in page
    assert "| small |" not in page


def test_a_filtered_run_keeps_the_other_rows(tmp_path):
    first = [row("large", 0.008), row("small", 0.002), row("small", 0.001, threads=2)]
    publish.update_record(tmp_path, BENCHMARK, first)
    again = row("large", 0.004, setup="a server")
    rows = publish.update_record(tmp_path, BENCHMARK, [again])
    assert rows == [first[1], again, first[2]]

    publish.update_page(tmp_path, BENCHMARK, rows)
    page = (tmp_path / "performance.md").read_text("utf-8")
    assert "(rows 1, 3) on a laptop." in page
    assert "(rows 2) on a server." in page


def test_only_the_marked_block_is_rewritten(tmp_path):
    path = tmp_path / "performance.md"
    path.write_text(f"Before.\n{BEGIN}\nstale\n{END}\nAfter.\n")
    publish.update_page(tmp_path, BENCHMARK, [row("small", 0.002)])
    page = path.read_text("utf-8")
    assert page.startswith(f"Before.\n{BEGIN}\n")
    assert page.endswith(f"{END}\nAfter.\n")
    assert "| small |" in page
    assert "stale" not in page


def test_a_block_with_no_end_is_refused(tmp_path):
    path = tmp_path / "performance.md"
    path.write_text(f"{BEGIN}\nProse.\n")
    with pytest.raises(ValueError, match=f"expected {END}"):
        publish.update_page(tmp_path, BENCHMARK, [row("small", 0.002)])
    assert path.read_text() == f"{BEGIN}\nProse.\n"
