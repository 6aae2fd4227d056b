"""./dev mutate: breaks lines of the kernels at random, to see whether the tests notice."""

import functools
import random
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from devtool import install
from devtool.shell import BUILD, JOBS, ROOT, TaskError, output_of, run, say

# The copy that is broken, so that an interruption cannot leave a fault in the checkout.
COPY = BUILD / "mutant"
TREE = COPY / "build/release"

SLIPS = {" + ": " - ", " - ": " + ", " < ": " <= ", " += ": " = ", "std::min(": "std::max("}

# Where the suite of a folder or a file has another name.
SUITES = {"gemm": "conv", "heatmap": "shapes", "mapping": "shapes", "similarity.h": "shapes"}

# These choose among ways to the same result, or check arguments, and compute nothing.
NO_KERNEL = re.compile(r"problem|schedule|forecast|arguments|setup|sizes|tiling|lookahead|absent")
NO_SUM = re.compile(r"^\s*(//|#|static_assert|template)|prefetch|cycles|bytes", re.IGNORECASE)


class Mutant(NamedTuple):
    """One wrong line."""

    file: Path
    number: int
    text: str

    @property
    def suite(self) -> str:
        """The name of the tests that should notice."""
        folder = self.file.parts[1]
        return SUITES.get(self.file.name, SUITES.get(folder, folder))


def mutate(count: int, seed: int) -> None:
    """Tries `count` mutants that compile. Fails if any of them passes its family's tests."""
    install.compilers(tests=True)
    _copy_checkout()
    mutants = list(_every_mutant())
    random.Random(seed).shuffle(mutants)
    survivors, tried = [], 0
    for mutant in mutants:
        if tried == count:
            break
        passed = _passes_with(mutant)
        if passed is None:
            continue
        tried += 1
        where = f"{mutant.file}:{mutant.number}"
        say(f"{'SURVIVED' if passed else 'noticed '} {where}: {mutant.text.strip()}")
        survivors += [where] * passed
    say(f"The tests noticed {tried - len(survivors)} of {tried}.")
    if survivors:
        raise TaskError(f"add a test for each that changes a result: {', '.join(survivors)}")


def _copy_checkout() -> None:
    for name in (output_of("git", "-C", ROOT, "ls-files") or "").splitlines():
        copy = COPY / name
        if not copy.exists() or copy.read_bytes() != (ROOT / name).read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy)
    launcher = ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []
    # With the release build's flags, ccache may have every object that is not broken.
    settings = ("-DASKEW_CUDA=OFF", *launcher)
    run("cmake", "--preset", "release", "--log-level=WARNING", *settings, cwd=COPY)


def _every_mutant() -> Iterator[Mutant]:
    for file in sorted([*ROOT.glob("cpp/*/*"), *ROOT.glob("cuda/*/*")]):
        suite = SUITES.get(file.parent.name, file.parent.name)
        if NO_KERNEL.search(file.name) or not (ROOT / "tests" / suite / "suite.cmake").exists():
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            code = "" if NO_SUM.search(line) else line.split("//")[0]
            for right, wrong in SLIPS.items():
                if right in code:
                    yield Mutant(file.relative_to(ROOT), number, code.replace(right, wrong, 1))


class Trial(NamedTuple):
    """One run of a suite, which stops at its first failure."""

    command: list[str]
    seconds: int
    """Of the processor. A broken loop may never end."""

    def passes(self) -> bool:
        """Runs it."""
        limited = ["sh", "-c", f'ulimit -t {self.seconds}; exec "$@"', "sh", *self.command]
        return subprocess.run(limited, capture_output=True, check=False).returncode == 0


def _passes_with(mutant: Mutant) -> bool | None:
    """None if it does not compile."""
    target = mutant.suite + ("_emulated_tests" if mutant.file.parts[0] == "cuda" else "_tests")
    trials = _sound_trials(target)
    file = COPY / mutant.file
    original = file.read_text()
    lines = original.splitlines()
    lines[mutant.number - 1] = mutant.text
    try:
        file.write_text("\n".join([*lines, ""]))
        return all(trial.passes() for trial in trials) if _builds(target) else None
    finally:
        file.write_text(original)


def _builds(target: str) -> bool:
    command = ("cmake", "--build", TREE, "--parallel", str(JOBS), "--target", target)
    return output_of(*command, env={"CCACHE_BASEDIR": COPY}) is not None


def _commands(target: str) -> list[list[str]]:
    on_gpu = "emulated" in target
    settings = (
        ["ASKEW_TEST_FLOAT=float32"] if on_gpu else ["--unset=ASKEW_SIMD", "ASKEW_SIMD=scalar"]
    )
    program = next(TREE.glob(f"tests/**/{target}"))
    return [["env", setting, str(program), "--abort"] for setting in settings]


@functools.cache
def _sound_trials(target: str) -> list[Trial]:
    """The runs of a suite, which must pass as long as nothing is broken."""
    if not _builds(target):
        raise TaskError(f"{target} does not compile with no line broken")
    trials = []
    for command in _commands(target):
        start = time.monotonic()
        if output_of(*command) is None:
            raise TaskError(f"{target} fails with no line broken")
        trials.append(Trial(command, round(2 * (time.monotonic() - start)) + 5))
    return trials
