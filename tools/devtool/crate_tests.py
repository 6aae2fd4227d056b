"""The checks of the Rust crates that take a heavy dependency or another toolchain."""

import re
import shutil
from pathlib import Path

from devtool import install
from devtool.shell import BUILD, ROOT, Environment, run

# candle takes minutes to compile, and its debug information would add to them.
CANDLE: Environment = {"CARGO_TARGET_DIR": BUILD / "cargo-candle", "CARGO_PROFILE_DEV_DEBUG": "0"}

# candle's build script compiles its kernels even for a type check, which never reads them.
EMPTY_NVCC = """#!/bin/sh
for word; do
  case $previous in -o) : > "$word" ;; --output-directory) folder=$word ;; esac
  case $word in *.cu) source=$word ;; esac
  previous=$word
done
if [ -n "$folder" ]; then : > "$folder/$(basename "$source" .cu).ptx"; fi
"""


def _rust_version(folder: str) -> str:
    text = (ROOT / folder / "Cargo.toml").read_text()
    return str(re.findall(r'^rust-version = "(.+)"', text, re.MULTILINE)[0])


def candle(prefix: Path, filter: str | None) -> list[str]:
    """Tests askew-candle on the library under `prefix`. Returns what it had to leave out."""
    install.rust(least=tuple(map(int, _rust_version("rust/askew-candle").split("."))))
    cases = BUILD / "candle-cases"
    shutil.rmtree(cases, ignore_errors=True)
    script = ROOT / "rust/askew-candle/tests/peer_cases.py"
    run(install.peers() / "python", script, "torchvision", cases)
    mmcv = BUILD / "guest-mmcv/bin/python"
    if mmcv.exists():
        run(mmcv, script, "mmcv", cases)

    env = {**CANDLE, "ASKEW_DIR": prefix, "LD_LIBRARY_PATH": prefix / "lib"}
    chosen = ([filter] if filter else []) + ([] if mmcv.exists() else ["--skip", "mmcvs"])
    test = ("cargo", "test", "--locked", "-p", "askew-candle", "--", "--include-ignored")
    run(*test, *chosen, env={**env, "ASKEW_PEER_CASES": cases})
    return [] if mmcv.exists() else ["candle against mmcv, which takes micromamba to install"]


def candle_lint() -> None:
    """Clippy and rustdoc on askew-candle, and clippy on its CUDA code."""
    install.rust(linters=True)
    nvcc = BUILD / "empty-nvcc/bin/nvcc"
    nvcc.parent.mkdir(parents=True, exist_ok=True)
    nvcc.write_text(EMPTY_NVCC)
    nvcc.chmod(0o755)
    env = {
        **CANDLE,
        "CARGO_TARGET_DIR": BUILD / "cargo-candle-lint",
        "DOCS_RS": "1",
        "RUSTDOCFLAGS": "-D warnings",
        "NVCC": nvcc,
        "CUDA_COMPUTE_CAP": "80",
        "CUDARC_CUDA_VERSION": "13000",
    }
    crate = ("--locked", "-p", "askew-candle")
    for features in (["--all-targets"], ["--features", "cuda"]):
        run("cargo", "clippy", *crate, *features, "--", "-D", "warnings", env=env)
    run("cargo", "doc", *crate, "--no-deps", env=env)


def least_rust() -> list[str]:
    """Checks each crate with the oldest Rust that it names. Returns what it had to leave out."""
    if not shutil.which("rustup"):
        return ["the oldest Rust, which takes rustup to install"]
    env = {"DOCS_RS": "1", "CARGO_TARGET_DIR": str(BUILD / "cargo-least")}
    for folder, options in (
        ("", ("-p", "askew", "--features", "cuda,half,ndarray,rayon")),
        # The demo needs what the feature `image` does.
        ("examples/rust/demo", ("-p", "askew", "--features", "image")),
        ("rust/askew-candle", ("-p", "askew-candle")),
    ):
        version = _rust_version(folder)
        run("rustup", "toolchain", "install", version, "--profile", "minimal", "--no-self-update")
        run("rustup", "run", version, "cargo", "check", "--locked", *options, env=env)
    return []
