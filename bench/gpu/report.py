"""Turns rows of results into a table and a verdict."""

import statistics
from collections.abc import Mapping, Sequence

from bench.gpu.harness import Row
from bench.harness import Role
from bench.table import milliseconds, ratios_of

LEGEND = """\
Times are medians in ms, ± half the interquartile range, of device work that starts on a cold cache.
Speed-up is the fastest peer's time over askew's, and over dense is askew's over the fastest dense
convolution's. GB/s counts the bytes that must be read and written, and share is that over the same
for a large copy. Errors are relative to float64."""


def cells(row: Row, targets: Mapping[str, float]) -> dict[str, str]:
    """A row's text by column heading. Columns that need an absent contender are left out."""
    text = {"case": row.case, "precision": row.precision}
    for name, timing in row.timings.items():
        text[name] = f"{milliseconds(timing.seconds)} ±{timing.spread / 2:.0%}"
    if speed_up := row.ratio(Role.PEER, Role.OURS):
        text["speed-up"] = f"{speed_up:.2f}"
        target = targets.get(row.precision)
        text["target"] = "-" if target is None else f"{target:g} {_verdict(speed_up, target)}"
    if over_floor := row.ratio(Role.OURS, Role.FLOOR):
        text["over dense"] = f"{over_floor:.2f}"
    if bandwidth := row.bandwidth:
        text["GB/s"] = f"{bandwidth.achieved / 1e9:.0f}"
        text["copy GB/s"] = f"{bandwidth.of_copy / 1e9:.0f}"
        text["share"] = f"{bandwidth.share:.0%}"
        text["target"] = f"{bandwidth.target:.0%} {_verdict(bandwidth.share, bandwidth.target)}"
    elif ours := row.best(Role.OURS):
        text["TFLOPS"] = f"{row.flops / ours / 1e12:.1f}"
    for heading, role in (("error", Role.OURS), ("peer error", Role.PEER)):
        if errors := [e for name, e in row.errors.items() if row.timings[name].role is role]:
            text[heading] = f"{max(errors):.0e}"
    return text


def summary(rows: Sequence[Row], targets: Mapping[str, float]) -> list[str]:
    """For each precision, a line on the ratios over all cases."""
    lines = []
    for precision in dict.fromkeys(row.precision for row in rows):
        group = [row for row in rows if row.precision == precision]
        target = targets.get(precision)
        claims = []
        if ratios := ratios_of(group, Role.PEER, Role.OURS):
            mean = statistics.geometric_mean(ratios)
            claims.append(f"speed-up {mean:.2f} (lowest {min(ratios):.2f})")
            if target is not None:
                met = sum(ratio >= target for ratio in ratios)
                verdict = _verdict(min(ratios), target)
                claims.append(
                    f"target {target:g} {verdict} ({met} of {len(ratios)} cases reach it)"
                )
        elif target is not None:
            claims.append(f"target {target:g} not checked, as no peer is installed")
        if ratios := ratios_of(group, Role.OURS, Role.FLOOR):
            mean = statistics.geometric_mean(ratios)
            claims.append(f"over dense {mean:.2f} (highest {max(ratios):.2f})")
        if bandwidths := [row.bandwidth for row in group if row.bandwidth]:
            claims += _bandwidth_claims([b.share for b in bandwidths], bandwidths[0].target)
        if claims:
            lines.append(f"{precision}, geometric means: {'; '.join(claims)}.")
    return lines


def _bandwidth_claims(shares: Sequence[float], target: float) -> list[str]:
    mean, lowest = statistics.geometric_mean(shares), min(shares)
    met = sum(share >= target for share in shares)
    return [
        f"{mean:.0%} of copy bandwidth (lowest {lowest:.0%})",
        f"target {target:.0%} {_verdict(lowest, target)} ({met} of {len(shares)} cases reach it)",
    ]


def _verdict(ratio: float, target: float) -> str:
    return "met" if ratio >= target else "MISSED"
