"""Keeps a benchmark's figures in the docs: its record, its block of the page, and its chart."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench import table
from bench.harness import Benchmark, Role, Row, Timing

PAGE = "performance.md"


def update_record(docs: Path, benchmark: Benchmark[Any], measured: Sequence[Row]) -> list[Row]:
    """Puts new rows in the benchmark's record, keeps the others, and gives all in table order."""
    path = docs / "benchmarks" / f"{benchmark.name}.jsonl"
    recorded = map(_parse_row, path.read_text("utf-8").splitlines()) if path.exists() else ()
    latest = {(row.threads, row.case): row for row in (*recorded, *measured)}
    rows = [
        latest[threads, case.name]
        for threads in sorted({threads for threads, _ in latest})
        for case in benchmark.cases
        if (threads, case.name) in latest
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(asdict(row)) + "\n" for row in rows), "utf-8")
    return rows


def update_page(docs: Path, benchmark: Benchmark[Any], rows: Sequence[Row]) -> None:
    """Rewrites the text between the benchmark's markers. A page without them gains a section."""
    begin, end = (f"<!-- {edge} bench {benchmark.name} -->" for edge in ("begin", "end"))
    path = docs / PAGE
    page = path.read_text("utf-8") if path.exists() else "# Performance\n"
    if begin not in page:
        page += f"\n## {benchmark.title}\n\n{begin}\n{end}\n"
    before, _, rest = page.partition(begin)
    _, closed, after = rest.partition(end)
    if not closed:
        raise ValueError(f"{path}: expected {end} after {begin}")
    path.write_text(f"{before}{begin}\n\n{_block(benchmark, rows)}\n\n{end}{after}", "utf-8")


def has_chart(benchmark: Benchmark[Any], rows: Sequence[Row]) -> bool:
    """Whether there is anything to draw askew beside, in a table that is shown whole."""
    return not benchmark.only_losses and any(len(row.timings) > 1 for row in rows)


def chart_path(benchmark: Benchmark[Any]) -> str:
    """Where the benchmark's chart goes, from the docs folder."""
    return f"images/bench-{benchmark.name}.svg"


def _block(benchmark: Benchmark[Any], rows: Sequence[Row]) -> str:
    paragraphs = []
    if has_chart(benchmark, rows):
        paragraphs.append(f"![{benchmark.title}: askew beside its peers]({chart_path(benchmark)})")
    if summary := table.summary(rows):
        paragraphs.append("\n".join(f"- {sentence}" for sentence in summary))
    shown = table.losses(rows) if benchmark.only_losses else rows
    if benchmark.only_losses:
        paragraphs.append(f"A peer is faster in {len(shown) or 'none'} of {len(rows)} rows.")
    if shown:
        paragraphs.append(table.markdown(shown))
    command = f"./dev bench {'--sweep ' * benchmark.only_losses}{benchmark.name} --write"
    setups = list(dict.fromkeys(row.setup for row in rows))
    for setup in setups:
        numbers = ", ".join(str(i) for i, row in enumerate(rows, 1) if row.setup == setup)
        which = f" (rows {numbers})" if len(setups) > 1 else ""
        paragraphs.append(f"Measured by `{command}`{which} on {setup}.")
    return "\n\n".join(paragraphs)


def _parse_row(line: str) -> Row:
    fields = json.loads(line)
    for key in ("timings", "limits"):
        fields[key] = {
            name: Timing(Role(timing["role"]), timing["seconds"], timing["spread"])
            for name, timing in fields.get(key, {}).items()
        }
    return Row(**fields)
