"""The command line."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import askew
from bench import limits, machine, publish, table
from bench.families import all_benchmarks
from bench.harness import Benchmark, MismatchError, Row, measure
from bench.host import GUESTS, GuestError
from bench.sweep import all_sweeps

DOCS = Path(__file__).resolve().parent.parent / "docs"


def main() -> None:
    """Runs the benchmarks that the arguments choose."""
    parser = _parser()
    arguments = parser.parse_args()
    known = all_sweeps() if arguments.sweep else all_benchmarks()
    benchmarks = select(known, arguments.filter, arguments.only)
    if not benchmarks:
        cases = [f"{b.name} {case.name}" for b in known for case in b.cases]
        parser.error("\n  ".join(["no case or contender matches. The cases are:", *cases]))
    for benchmark in benchmarks:
        try:
            rows = _run(_without_absent_guests(benchmark), arguments.threads, arguments.seconds)
        except (MismatchError, GuestError, askew.Error) as error:
            sys.exit(f"{benchmark.name}: {error}")
        if arguments.write:
            _write(next(b for b in known if b.name == benchmark.name), rows)


def select(
    benchmarks: Sequence[Benchmark[Any]], words: Sequence[str], only: Sequence[str] | None
) -> list[Benchmark[Any]]:
    """Keeps the cases that match every word, and the contenders that match any name in `only`."""
    words = " ".join(words).lower().split()
    narrowed = [
        replace(
            b,
            cases=[c for c in b.cases if all(w in f"{b.name} {c.name}".lower() for w in words)],
            contenders=[
                c for c in b.contenders if not only or any(n in c.name.lower() for n in only)
            ],
        )
        for b in benchmarks
    ]
    return [b for b in narrowed if b.cases and b.contenders]


def _without_absent_guests(benchmark: Benchmark[Any]) -> Benchmark[Any]:
    packages = {contender.package for contender in benchmark.contenders}
    absent = {name for name in packages & GUESTS.keys() if not GUESTS[name].installed}
    if absent:
        print(f"Not installed, so left out: {', '.join(sorted(absent))}.")
    return replace(
        benchmark, contenders=[c for c in benchmark.contenders if c.package not in absent]
    )


def _run(benchmark: Benchmark[Any], thread_counts: Sequence[int], seconds: float) -> list[Row]:
    setup = machine.describe(contender.package for contender in benchmark.contenders)
    print(f"{benchmark.title} (median ms, ± half the interquartile range)\n{setup}\n", flush=True)
    width = max(len(case.name) for case in benchmark.cases)
    rows: list[Row] = []
    for case in benchmark.cases:
        for threads in thread_counts:
            bounds = limits.runs_for(case, threads) if benchmark.limited else {}
            rows.append(measure(benchmark, case, threads, seconds, setup, bounds))
            cells = table.cells(rows[-1])
            if len(rows) == 1 or cells.keys() != table.cells(rows[-2]).keys():
                print(table.plain(list(cells), width))
            print(table.plain(list(cells.values()), width), flush=True)
    print("", *table.summary(rows), sep="\n")
    return rows


def _write(benchmark: Benchmark[Any], measured: Sequence[Row]) -> None:
    from bench import chart  # Only this needs Matplotlib.

    rows = publish.update_record(DOCS, benchmark, measured)
    publish.update_page(DOCS, benchmark, rows)
    print(f"Wrote docs/{publish.PAGE}.")
    if publish.has_chart(benchmark, rows):
        chart.draw(DOCS / publish.chart_path(benchmark), benchmark.title, rows)
        print(f"Wrote docs/{publish.chart_path(benchmark)}.")


def _parser() -> argparse.ArgumentParser:
    def counts(text: str) -> list[int]:
        values = [int(part) for part in text.split(",")]
        if min(values) < 1:
            raise argparse.ArgumentTypeError(f"expected counts of at least 1, got {text}")
        return values

    parser = argparse.ArgumentParser("./dev bench", description="Times askew beside its peers.")
    parser.add_argument(
        "filter", nargs="*", help="words that a case's name must hold, such as: deform_conv k7"
    )
    parser.add_argument(
        "--threads", type=counts, default=[1, 2], metavar="N,...", help="default: 1,2"
    )
    parser.add_argument(
        "--seconds", type=float, default=1.5, help="time for each contender and row; default: 1.5"
    )
    parser.add_argument(
        "--sweep", action="store_true", help="look for cliffs, with shapes that no model here has"
    )
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument(
        "--only",
        type=lambda text: text.lower().split(","),
        metavar="NAME,...",
        help="time only these contenders, such as: askew,dense",
    )
    exclusive.add_argument(
        "--write", action="store_true", help=f"put the figures in docs/{publish.PAGE}"
    )
    return parser


if __name__ == "__main__":
    main()
