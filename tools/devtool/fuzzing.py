"""./dev fuzz: libFuzzer's campaigns on the targets of tests/fuzz."""

import re
import subprocess
import time
from pathlib import Path

from devtool import install
from devtool.native import FEW_TARGETS, Tree
from devtool.shell import ROOT, TaskError, output_of, say

# An input is a seed and a script of choices, of which a call makes a few dozen.
OPTIONS = ("-max_len=128", "-len_control=0", "-timeout=60", "-print_funcs=0")


def _campaign(fuzzer: Path, target: str, minutes: float) -> str:
    """Runs one target, and gives its row of figures. The corpus stays for the next campaign."""
    folder = fuzzer.parents[1] / "campaigns" / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    log = folder / "log.txt"
    say(f"Fuzzing {target} for {minutes:g} minutes. The log is {log.relative_to(ROOT)}.")
    limit = f"-max_total_time={max(round(60 * minutes), 1)}"
    start = time.monotonic()
    with log.open("w") as file:
        command = [str(fuzzer), f"--target={target}", *OPTIONS, limit, "corpus"]
        status = subprocess.call(command, cwd=folder, stdout=file, stderr=file)
    seconds = time.monotonic() - start
    text = log.read_text(errors="replace")
    edges = re.findall(r"DONE +cov: (\d+)", text)
    counts = re.findall(r"(\d+) accepted of (\d+) runs", text)
    if status != 0 or not edges or not counts:
        say("\n".join(line for line in text.splitlines() if not re.match(r"#\d+\t", line)))
        again = f"{fuzzer.relative_to(ROOT)} --target={target} {folder.relative_to(ROOT)}/FILE"
        raise TaskError(f"{target} has a finding. To repeat it: {again}")
    accepted, runs = map(int, counts[-1])
    return f"| `{target}` | {seconds:.0f} | {runs:,} | {accepted / runs:.0%} | {int(edges[-1]):,} |"


def fuzz(target: str | None, minutes: float) -> None:
    """Runs one target or all, until there is a finding, and prints a table of the campaigns."""
    install.compilers(tests=True)
    install.clang()
    tree = Tree.configure("fuzz", f"ASKEW_SKIP_SIMD={FEW_TARGETS}").build("askew_fuzzer")
    fuzzer = tree.folder / "tests/askew_fuzzer"
    targets = (output_of(fuzzer) or "").split()
    if not targets or (target is not None and target not in targets):
        raise TaskError(f"expected one of the targets {', '.join(targets)}, got {target}")
    table = ["| Target | Seconds | Runs | Accepted | Edges covered |", "|---|--:|--:|--:|--:|"]
    try:
        for name in [target] if target else targets:
            table.append(_campaign(fuzzer, name, minutes))
    finally:
        say("\n".join(["", *table]))
