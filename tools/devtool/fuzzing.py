"""./dev fuzz: libFuzzer's campaigns on the targets of tests/fuzz."""

import math
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from devtool import install
from devtool.native import FEW_TARGETS, Tree
from devtool.shell import JOBS, ROOT, TaskError, output_of, say

# An input is a seed and a script of choices, of which a call makes a few dozen.
OPTIONS = ("-max_len=128", "-len_control=0", "-timeout=60", "-print_funcs=0")


class Tally(NamedTuple):
    """What one run of the fuzzer did."""

    seconds: float
    """Of the processor."""
    runs: int
    accepted: int
    edges: int


def _search(fuzzer: Path, target: str, folder: Path, seconds: float) -> Tally:
    log = folder / "log.txt"
    limit = f"-max_total_time={math.ceil(seconds)}"
    with log.open("w") as file:
        command = [str(fuzzer), f"--target={target}", *OPTIONS, limit, "corpus"]
        with subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as process:
            _, status, usage = os.wait4(process.pid, 0)
    text = log.read_text(errors="replace")
    edges = re.findall(r"DONE +cov: (\d+)", text)
    counts = re.findall(r"(\d+) accepted of (\d+) runs", text)
    if status != 0 or not edges or not counts:
        say("\n".join(line for line in text.splitlines() if not re.match(r"#\d+\t", line)))
        again = f"{fuzzer.relative_to(ROOT)} --target={target} {folder.relative_to(ROOT)}/FILE"
        raise TaskError(f"{target} has a finding. To repeat it: {again}")
    accepted, runs = map(int, counts[-1])
    return Tally(usage.ru_utime + usage.ru_stime, runs, accepted, int(edges[-1]))


def _campaign(fuzzer: Path, target: str, minutes: float) -> str:
    """Runs one target, and gives its row of figures. The corpus stays for the next campaign."""
    folder = fuzzer.parents[1] / "campaigns" / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    say(f"Fuzzing {target} for {minutes:g} minutes, in {folder.relative_to(ROOT)}.")
    seconds, runs, accepted, edges = 0.0, 0, 0, 0
    # libFuzzer counts by the clock, so on a busy machine it has to go on.
    while runs == 0 or seconds < 60 * minutes:
        tally = _search(fuzzer, target, folder, max(60 * minutes - seconds, 1))
        seconds, edges = seconds + tally.seconds, tally.edges
        runs, accepted = runs + tally.runs, accepted + tally.accepted
    return f"| `{target}` | {seconds:.0f} | {runs:,} | {accepted / runs:.0%} | {edges:,} |"


def fuzz(target: str | None, minutes: float) -> None:
    """Runs one target or all, each on a core, and prints a table of those with no finding."""
    install.compilers(tests=True)
    install.clang()
    tree = Tree.configure("fuzz", f"ASKEW_SKIP_SIMD={FEW_TARGETS}").build("askew_fuzzer")
    fuzzer = tree.folder / "tests/askew_fuzzer"
    targets = (output_of(fuzzer) or "").split()
    if not targets or (target is not None and target not in targets):
        raise TaskError(f"expected one of the targets {', '.join(targets)}, got {target}")
    table = ["| Target | Seconds | Runs | Accepted | Edges covered |", "|---|--:|--:|--:|--:|"]
    names = [target] if target else targets
    with ThreadPoolExecutor(JOBS) as pool:
        campaigns = [pool.submit(_campaign, fuzzer, name, minutes) for name in names]
    say("\n".join(["", *table, *(c.result() for c in campaigns if c.exception() is None)]))
    for campaign in campaigns:
        campaign.result()
