"""Turns rows of timings into text for a terminal or for Markdown."""

import statistics
from collections.abc import Sequence

from bench.harness import Contest, Role, Row

LONG_CALL_SECONDS = 5e-3
"""From here on, waking a thread costs a call next to nothing."""


def cells(row: Row) -> dict[str, str]:
    """A row's text by column heading. Columns that need an absent contender are left out."""
    text = {"case": row.case, "threads": str(row.threads)}
    for name, timing in row.timings.items():
        text[name] = f"{milliseconds(timing.seconds)} ±{timing.spread / 2:.0%}"
    if speed_up := row.ratio(Role.PEER, Role.OURS):
        text["speed-up"] = f"{speed_up:.2f}"
    if over_floor := row.ratio(Role.OURS, Role.FLOOR):
        text["over floor"] = f"{over_floor:.2f}"
    if row.flops and (ours := row.best(Role.OURS)):
        text["GFLOPS"] = f"{row.flops / ours / 1e9:.1f}"
    elif row.traffic and (ours := row.best(Role.OURS)):
        text["GB/s"] = f"{row.traffic / ours / 1e9:.1f}"
    if share := row.share_of(row.binding_limit):
        text["of limit"] = f"{share:.0%} {row.binding_limit}"
    if row.scratch_bytes is not None:
        text["scratch MB"] = f"{row.scratch_bytes / 1e6:.2f}"
    return text | _cost_cells(row)


def _cost_cells(row: Row) -> dict[str, str]:
    text = {}
    for cost in next(iter(row.costs.values()), ()):
        least: dict[Role, float] = {}
        for name, costs in row.costs.items():
            text[f"{name} {cost}" if len(row.costs) > 1 else cost] = f"{costs[cost]:.0f}"
            role = row.timings[name].role
            least[role] = min(costs[cost], least.get(role, costs[cost]))
        if Role.PEER in least and Role.OURS in least:
            text[f"{cost} ratio"] = f"{least[Role.PEER] / least[Role.OURS]:.2f}"
    return text


def milliseconds(seconds: float) -> str:
    """At least three significant digits, and never an exponent."""
    value = seconds * 1e3
    decimals = sum(value < 10.0**power for power in range(-3, 3))
    return f"{value:.{decimals}f}"


def plain(texts: Sequence[str], case_width: int) -> str:
    """One line of a terminal table, which is printed before the later rows are known."""
    return f"{texts[0]:<{case_width}}" + "".join(f" {text:>12}" for text in texts[1:])


def markdown(rows: Sequence[Row]) -> str:
    """A table of the rows."""
    body = [cells(row) for row in rows]
    first = ["case", "threads", *(name for row in rows for name in row.timings)]
    headings = list(dict.fromkeys([*first, *(heading for text in body for heading in text)]))
    lines = [headings, ["---"] + ["---:"] * (len(headings) - 1)]
    lines += [[text.get(heading, "") for heading in headings] for text in body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(rows: Sequence[Row]) -> list[str]:
    """For each thread count, a sentence on the ratios over all cases."""
    sentences = []
    for threads in sorted({row.threads for row in rows}):
        group = [row for row in rows if row.threads == threads]
        claims = []
        if ratios := ratios_of(group, Role.PEER, Role.OURS):
            mean = statistics.geometric_mean(ratios)
            claims.append(f"{mean:.2f} times the fastest peer's speed (lowest {min(ratios):.2f})")
        for kind in dict.fromkeys(row.kind for row in group):
            alike = [row for row in group if row.kind == kind]
            if ratios := ratios_of(alike, Role.OURS, Role.FLOOR):
                mean, which = statistics.geometric_mean(ratios), kind and f" with {kind}"
                highest = f" (highest {max(ratios):.2f})"
                claims.append(f"{mean:.2f} times the floor's time{which}{highest}")
        if claims:
            sentences.append(f"{threads_label(threads)}, geometric mean: {', '.join(claims)}.")
        if shares := list(scaling(rows, threads).values()):
            long = f"calls over {LONG_CALL_SECONDS * 1e3:g} ms"
            sentences.append(
                f"{threads_label(threads)} against 1, on {long}: "
                f"{statistics.geometric_mean(shares):.0%} of the limit's own gain "
                f"(lowest {min(shares):.0%})."
            )
    return sentences


def scaling(rows: Sequence[Row], threads: int) -> dict[str, float]:
    """For each long case, our gain from so many threads over that of the limit that binds one."""
    alone = {row.case: row for row in rows if row.threads == 1}
    shares = {}
    for row in rows:
        one = alone.get(row.case)
        if row.threads != threads or one is None or one is row:
            continue
        before, after = (each.share_of(one.binding_limit) for each in (one, row))
        if before and after and (one.best(Role.OURS) or 0) > LONG_CALL_SECONDS:
            shares[row.case] = after / before
    return shares


def losses(rows: Sequence[Row]) -> list[Row]:
    """Those in which a peer is faster."""
    return [row for row in rows if round(row.ratio(Role.PEER, Role.OURS) or 1, 2) < 1]


def threads_label(threads: int) -> str:
    """Such as "1 thread" or "2 threads"."""
    return f"{threads} thread{'' if threads == 1 else 's'}"


def ratios_of(rows: Sequence[Contest], numerator: Role, denominator: Role) -> list[float]:
    """One role's best time over another's, in each row that has both."""
    return [ratio for row in rows if (ratio := row.ratio(numerator, denominator))]
