"""The examples in Go and Node, which load the shared library at run time."""

import shutil
from pathlib import Path

from devtool import install
from devtool.shell import BUILD, ROOT, run

EXAMPLES = ROOT / "examples/dlopen"


def go_and_node(library: Path) -> None:
    """Runs each example, which checks its own results."""
    install.commands({"go": "golang-go", "node": "nodejs", "npm": "npm"})
    run("go", "run", ".", library, cwd=EXAMPLES / "go", env={"CGO_ENABLED": "0"})
    # In a copy, as the linters would find the C++ in node_modules.
    node = shutil.copytree(EXAMPLES / "node", BUILD / "node", dirs_exist_ok=True)
    run("npm", "ci", "--no-audit", "--no-fund", cwd=node)
    run("node", "warp.mjs", library, cwd=node)
