"""The example that reads photos: its build, and its tests with real models."""

from devtool import install
from devtool.native import Tree
from devtool.shell import BUILD, ROOT, Environment, run

TESTS = ROOT / "examples/rust/ocr/tests"


def build(tree: Tree) -> Environment:
    """Builds the program on the tree's library, and returns what its tests need to run it."""
    install.rust()
    prefix, target = BUILD / "ocr/prefix", BUILD / "ocr/cargo"
    prefix.mkdir(parents=True, exist_ok=True)
    for name, folder in (("lib", tree.folder), ("include", ROOT / "capi/include")):
        (prefix / name).unlink(missing_ok=True)
        (prefix / name).symlink_to(folder)
    cargo = ("cargo", "build", "--locked", "--package", "askew-ocr", "--target-dir", target)
    run(*cargo, env={"ASKEW_DIR": prefix})
    return {"ASKEW_OCR": target / "debug/askew-ocr", "LD_LIBRARY_PATH": tree.folder}
