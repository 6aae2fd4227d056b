"""./dev lint: every formatter and linter, with warnings as errors."""

import json
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtool import install, onnx_library
from devtool.native import FEW_TARGETS, Tree
from devtool.shell import BUILD, JOBS, ROOT, TaskError, run, say

SOURCE_FOLDERS = ("bench", "capi", "cpp", "cuda", "examples", "integrations", "tests")


def _sources(*suffixes: str) -> list[Path]:
    files = (file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*"))
    return sorted(file for file in files if file.suffix in suffixes)


def _format(fix: bool) -> None:
    tools = install.python_tools()
    install.rust(linters=True)
    native = _sources(".c", ".cpp", ".h", ".cu", ".cuh")
    run(tools / "clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *native)
    check = [] if fix else ["--check"]
    run("cargo", "fmt", "--all", *check)
    run(tools / "ruff", "format", *check)


def _python(fix: bool) -> None:
    tools = install.python_tools()
    run(tools / "ruff", "check", *(["--fix"] if fix else []))
    run(tools / "mypy")


def _rust(_fix: bool) -> None:
    install.compilers()
    install.rust(linters=True)
    install.libclang()
    # DOCS_RS leaves out the C++, which is why these have a target folder of their own.
    env = {"DOCS_RS": "1", "CARGO_TARGET_DIR": str(BUILD / "cargo-lint")}
    # candle is slow to compile, and its feature `cuda` runs nvcc. Its part of the tests lints it.
    crates = ("--workspace", "--exclude", "askew-candle")
    clippy = ("cargo", "clippy", "--locked", *crates, "--all-targets")
    for features in ([], ["--all-features"]):
        run(*clippy, *features, "--", "-D", "warnings", env=env)
    docs = ("--no-deps", "--all-features", "-p", "askew", "-p", "askew-sys")
    run("cargo", "doc", "--locked", *docs, env=env | {"RUSTDOCFLAGS": "-D warnings"})
    run("cargo", "run", "--locked", "-p", "askew-bindgen", "--", "--check")


def _tidy(_fix: bool) -> None:
    install.compilers(tests=True)
    tidy = install.python_tools() / "clang-tidy"
    # This build compiles the CUDA sources too, as C++ over tests/cuda_on_cpu.
    settings = ("ASKEW_CUDA=OFF", f"ASKEW_SKIP_SIMD={FEW_TARGETS}")
    optional = onnx_library.settings(fetch=True)
    folder = Tree.configure("release", *settings, *optional, name="lint").folder
    database = folder / "compile_commands.json"
    entries = {Path(entry["file"]): entry for entry in reversed(json.loads(database.read_text()))}
    database.write_text(json.dumps(list(entries.values())))  # Each file is checked once.

    def passes(file: Path) -> bool:
        command = [tidy, "--quiet", "-p", folder, "--extra-arg=-Wno-unknown-warning-option", file]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode != 0:
            say(done.stdout + done.stderr)
        return done.returncode == 0

    files = _sources(".c", ".cpp", ".cu")
    if onnx_library.header_folder(fetch=False) is None:
        say(f"Leaving out the library for ONNX Runtime. To check it, {onnx_library.ADVICE}.")
        files = [file for file in files if onnx_library.FOLDER not in file.parents]
    say(f"$ clang-tidy, on {len(files)} files")
    with ThreadPoolExecutor(JOBS) as pool:
        failures = list(pool.map(passes, files)).count(False)
    if failures:
        raise TaskError(f"clang-tidy failed on {failures} files")


LINTERS: dict[str, Callable[[bool], None]] = {
    "format": _format,
    "python": _python,
    "rust": _rust,
    "tidy": _tidy,
}


def lint(only: list[str] | None, *, fix: bool) -> None:
    """Runs the linters, quickest first. With `fix`, only those that can mend what they find."""
    for name in only or (["format", "python"] if fix else LINTERS):
        LINTERS[name](fix)
