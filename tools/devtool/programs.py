"""./dev demo and ./dev bench."""

from pathlib import Path

from devtool import install, onnx_library
from devtool.native import Tree
from devtool.shell import ROOT, run


def demo(arguments: list[str]) -> None:
    """Runs the demo where the user is, as that is where their paths start."""
    install.compilers()
    install.rust()
    package = ("--manifest-path", ROOT / "Cargo.toml", "--package", "askew-demo")
    run("cargo", "run", "--release", "--locked", *package, "--", *arguments, cwd=Path.cwd())


def bench(arguments: list[str]) -> None:
    """Builds the library, and runs the benchmark in an environment that has the peers."""
    install.compilers(tests=True)
    python = install.peers() / "python"
    tree = Tree.configure("release", *onnx_library.settings(fetch=True))
    library = tree.build("askew_shared").library
    if onnx_library.header_folder(fetch=False):
        tree.build("askew_onnxruntime")
    paths = {"PYTHONPATH": ROOT / "python", "ASKEW_LIBRARY": library}
    run(python, "-m", "bench", *arguments, env=paths)


def scaling() -> None:
    """Times each operator at its usual sizes, and at ten times each."""
    install.compilers(tests=True)
    tree = Tree.configure("release", "ASKEW_CUDA=OFF").build("scaling")
    run(tree.folder / "tests/scaling")
