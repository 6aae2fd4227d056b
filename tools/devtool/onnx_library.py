"""The operator library for ONNX Runtime: its header, its build and its tests."""

import os
import shutil
import tempfile
from pathlib import Path

from devtool import install
from devtool.native import Tree
from devtool.shell import BUILD, IN_CI, ROOT, TaskError, run, say

FOLDER = ROOT / "integrations/onnxruntime"
LIBRARY = "libaskew_onnxruntime.so"
VARIABLE = "ASKEW_ONNXRUNTIME_INCLUDE_DIR"
# An old release, as the test in C also runs on it.
PACKAGE = "onnxruntime-cpp=1.20.1=*cpu"
PREFIX = BUILD / "onnxruntime-cpp"
ADVICE = (
    f"install micromamba, or set {VARIABLE} to the folder that holds onnxruntime_c_api.h. "
    "The archives of ONNX Runtime's releases have it"
)


def header_folder(*, fetch: bool) -> Path | None:
    """The user's, or else conda-forge's, which only `fetch` downloads."""
    if given := os.environ.get(VARIABLE):
        return Path(given).absolute()
    folder = PREFIX / "include/onnxruntime/core/session"
    if fetch and not folder.exists() and shutil.which("micromamba"):
        source = ("--override-channels", "--channel", "conda-forge")
        run("micromamba", "create", "--yes", "--quiet", "--prefix", PREFIX, *source, PACKAGE)
    return folder if folder.exists() else None


def settings(*, fetch: bool = IN_CI) -> list[str]:
    """What makes CMake build the library, if there is a header."""
    folder = header_folder(fetch=fetch)
    return ["ASKEW_ONNXRUNTIME=ON", f"{VARIABLE}={folder}"] if folder else ["ASKEW_ONNXRUNTIME=OFF"]


def require_header() -> None:
    """Fetches it, or says how to."""
    if header_folder(fetch=True) is None:
        raise TaskError(f"to build the library for ONNX Runtime, {ADVICE}")


def build() -> None:
    """./dev onnxruntime."""
    require_header()
    install.compilers()
    options = ("ASKEW_CUDA=OFF", "ASKEW_BUILD_TESTS=OFF", "ASKEW_WARNINGS_AS_ERRORS=OFF")
    tree = Tree.configure("release", *options, *settings(), name="onnxruntime")
    say(str(tree.build("askew_onnxruntime").folder / LIBRARY))


def test_hosts(tree: Tree, python: Path) -> None:
    """From C and from Rust, on a copy that is installed and then moved."""
    install.rust()
    wheel = python.parents[1].glob("lib/*/site-packages/onnxruntime/capi/libonnxruntime.so.*")
    newest = next(wheel)
    with tempfile.TemporaryDirectory() as temporary:
        first, moved, model = (Path(temporary, name) for name in ("first", "moved", "small.onnx"))
        run("cmake", "--install", tree.folder, "--prefix", first)
        library = next(first.rename(moved).rglob(LIBRARY))
        run(python, FOLDER / "tests/small_model.py", model)
        c_host = tree.folder / "integrations/onnxruntime/onnxruntime_host"
        rust_host = ("cargo", "run", "--locked", "--package", "askew-onnxruntime-host", "--")
        quiet = {"ORT_DISABLE_TELEMETRY": "1"}
        for runtime in (newest, *PREFIX.glob("lib/libonnxruntime.so")):
            run(c_host, runtime, library, model, env=quiet)
        # With the old runtime, any program on the ort crate crashes as it exits.
        run(*rust_host, newest, library, model, env=quiet)
