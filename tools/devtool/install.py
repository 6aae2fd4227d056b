"""Installing what a task needs: Debian's packages, and Python environments under build/."""

import functools
import os
import re
import shutil
import sys
from pathlib import Path

from devtool.shell import BUILD, IN_CI, ROOT, TaskError, output_of, run, say

LEAST_RUST = (1, 88)  # The demo's. The library crates need less.


def apt(*packages: str) -> None:
    """Installs Debian's packages, or stops with the command that would."""
    if not packages:
        return
    command = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
    if not shutil.which("apt-get"):
        raise TaskError(f"install what Debian calls {' '.join(packages)}, then try again")
    prefix = _as_root(" ".join(command))
    _update_apt()
    run(*prefix, "env", "DEBIAN_FRONTEND=noninteractive", *command)


def _as_root(purpose: str) -> list[str]:
    if os.geteuid() == 0:
        return []
    if shutil.which("sudo") and (sys.stdin.isatty() or output_of("sudo", "-n", "true") is not None):
        return ["sudo"]
    raise TaskError(f"run this as root, then try again:\n  apt-get update && {purpose}")


@functools.cache
def _update_apt() -> None:
    run(*_as_root("apt-get upgrade"), "apt-get", "update", "-qq")


def commands(packages: dict[str, str]) -> None:
    """Installs the package of each command that is missing."""
    apt(*(package for command, package in packages.items() if not shutil.which(command)))


def _has_header(*names: str) -> bool:
    prefixes = ["/usr", "/usr/local", "/opt/homebrew"]
    prefixes += filter(None, os.environ.get("CMAKE_PREFIX_PATH", "").split(os.pathsep))
    return any(Path(prefix, "include", name).exists() for prefix in prefixes for name in names)


def compilers(*, tests: bool = False) -> None:
    """What building the C++ takes."""
    tools = {"c++": "g++", "make": "make", "cmake": "cmake", "ninja": "ninja-build"}
    missing = [package for command, package in tools.items() if not shutil.which(command)]
    # Elsewhere, CMake downloads Highway.
    if not _has_header("hwy/highway.h") and shutil.which("apt-get"):
        missing.append("libhwy-dev")
    if tests and not _has_header("catch2/catch.hpp", "catch2/catch_all.hpp"):
        missing.append("catch2")
    # The builds of the tests have many objects in common.
    if tests and IN_CI and not shutil.which("ccache") and shutil.which("apt-get"):
        missing.append("ccache")
    apt(*missing)


def _has_rust(least: tuple[int, ...]) -> bool:
    found = re.search(r"(\d+)\.(\d+)", output_of("cargo", "--version") or "")
    return found is not None and (int(found[1]), int(found[2])) >= least


def rust(*, linters: bool = False, least: tuple[int, ...] = LEAST_RUST) -> None:
    """A recent Cargo, from rustup if that is here, or else from Debian."""
    own = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "bin")
    if not shutil.which("cargo") and own.is_dir():
        os.environ["PATH"] += os.pathsep + str(own)
    if not _has_rust(least) and not shutil.which("rustup") and shutil.which("apt-get"):
        # Debian 12 keeps a recent toolchain for its browsers. Later releases have rustup.
        old = Path("/etc/debian_version").read_text().startswith("12")
        apt("ca-certificates", *(("cargo-web", "rustc-web") if old else ("rustup",)))
    if not _has_rust(least) and shutil.which("rustup"):
        run("rustup", "toolchain", "install", "stable", "--no-self-update")
        os.environ["RUSTUP_TOOLCHAIN"] = "stable"
    if not _has_rust(least):
        version = ".".join(map(str, least))
        raise TaskError(f"install Rust {version} or later from https://rustup.rs, then try again")
    if linters and not all(output_of("cargo", tool, "--version") for tool in ("fmt", "clippy")):
        if shutil.which("rustup"):
            run("rustup", "component", "add", "rustfmt", "clippy")
        else:
            apt("rustfmt-web", "rust-web-clippy")


def libclang() -> None:
    """What bindgen reads the headers with."""
    if shutil.which("apt-get") and not any(Path("/usr/lib").glob("llvm-*/lib/libclang.so")):
        apt("libclang-dev")


def clang() -> None:
    """Clang with libFuzzer and the sanitizers, and what turns their addresses into lines."""
    commands({"clang++": "clang", "llvm-symbolizer": "llvm"})
    runtime = output_of("clang++", "--rtlib=compiler-rt", "-print-libgcc-file-name") or ""
    if not any(Path(runtime.strip()).parent.glob("libclang_rt.fuzzer*")):
        apt("libclang-rt-dev")


def environment(name: str, requirements: Path) -> Path:
    """Brings the Python environment build/NAME up to date, and returns its bin/ folder."""
    folder = BUILD / name
    stamp = folder / "installed.txt"
    wanted = requirements.read_text()
    if not stamp.exists() or stamp.read_text() != wanted:
        if output_of(sys.executable, "-c", "import ensurepip") is None:
            apt("python3-venv", "ca-certificates")
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", "--quiet", "-r", requirements)
        stamp.write_text(wanted)
    return folder / "bin"


def python_tools() -> Path:
    """The test runner and the linters."""
    return environment("venv", ROOT / "tools/requirements.txt")


def peers() -> Path:
    """The libraries that askew is compared with. Returns the bin/ folder of the main ones."""
    for description in sorted((ROOT / "bench/guests").glob("*.yml")):
        _guest(description)
    return environment("venv-bench", ROOT / "bench/requirements.txt")


def _guest(description: Path) -> None:
    """A peer that needs an environment of its own. The others are timed even if it is missing."""
    name = description.stem
    folder = BUILD / f"guest-{name}"
    stamp = folder / "installed.txt"
    wanted = description.read_text()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("micromamba"):
        say(f"Going on without {name}, which takes micromamba to install.")
        return
    try:
        run("micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--file", description)
    except TaskError as error:
        shutil.rmtree(folder, ignore_errors=True)
        say(f"Going on without {name}: {error}")
    else:
        stamp.write_text(wanted)


def nvcc(*, required: bool = IN_CI) -> Path | None:
    """The machine's nvcc, or else one from NVIDIA's wheels, which only `required` downloads."""
    for name in (os.environ.get("CUDACXX"), "nvcc", "/usr/local/cuda/bin/nvcc"):
        if name and (found := shutil.which(name)):
            return Path(found)
    if not required and not (BUILD / "venv-cuda").exists():
        return None
    tools = environment("venv-cuda", ROOT / "tools/requirements-cuda.txt")
    toolkit = next(tools.parent.glob("lib/python*/site-packages/nvidia/cu13"))
    # A wheel cannot hold the links that nvcc and CMake look for.
    for link, target in (("lib64", "lib"), ("lib/libcudart.so", "libcudart.so.13")):
        if not (toolkit / link).exists():
            (toolkit / link).symlink_to(target)
    return toolkit / "bin/nvcc"
