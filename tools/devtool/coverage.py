"""./dev coverage: which lines of the library the native tests run."""

import json
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtool import install
from devtool.native import FEW_TARGETS, Tree
from devtool.shell import JOBS, ROOT, say

FOLDERS = ("capi", "cpp", "cuda")

Lines = dict[Path, dict[int, bool]]
"""For each file, its lines that have code, and whether any build of that line has run."""


def measure() -> None:
    """Runs the tests on AVX2, scalar code and the emulated GPU, and lists what they leave out."""
    install.compilers(tests=True)
    tree = Tree.configure("coverage", f"ASKEW_SKIP_SIMD={FEW_TARGETS}")
    tree.build()
    for counts in tree.folder.rglob("*.gcda"):
        counts.unlink()
    tree.test("-LE", "slow", "-E", "^(abi|build)[.]|plugin|reload")

    lines = _gather(tree.folder)
    report = tree.folder / "missed.txt"
    missed = (
        f"{file}:{n}\n" for file in sorted(lines) for n, ran in lines[file].items() if not ran
    )
    report.write_text("".join(missed))
    for folder in FOLDERS:
        ran = [ran for file in lines if file.parts[0] == folder for ran in lines[file].values()]
        say(f"{folder + '/':6} {sum(ran):6} of {len(ran):6} lines, {sum(ran) / len(ran):.1%}")
    say(f"The others are listed in {report.relative_to(ROOT)}.")


def _gather(folder: Path) -> Lines:
    def read(notes: Path) -> str:
        command = ["gcov", "--json-format", "--stdout", str(notes)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    lines: Lines = defaultdict(dict)
    with ThreadPoolExecutor(JOBS) as pool:
        for text in pool.map(read, sorted(folder.rglob("*.gcno"))):
            for entry in json.loads(text)["files"]:
                file = (folder / entry["file"]).resolve()
                if not any(file.is_relative_to(ROOT / name) for name in FOLDERS):
                    continue
                known = lines[file.relative_to(ROOT)]
                for line in entry["lines"]:
                    number = line["line_number"]
                    known[number] = known.get(number, False) or line["count"] > 0
    return lines
