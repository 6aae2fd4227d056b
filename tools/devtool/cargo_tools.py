"""Tasks whose tool is too slow to compile for CI: ./dev semver, and the plugin's header."""

from pathlib import Path

from devtool import install
from devtool.shell import BUILD, ROOT, TaskError, output_of, run

PLUGIN = ROOT / "examples/rust/plugin"


def semver(revision: str | None) -> None:
    """Fails if the crates break with those of the revision, which is by default the last tag."""
    revision = revision or (output_of("git", "describe", "--tags", "--abbrev=0") or "").strip()
    if not revision:
        raise TaskError("no release is tagged: name a revision, as in ./dev semver HEAD~1")
    # It must know the newest rustdoc, so it is not pinned.
    tool = _tool("cargo-semver-checks")
    # No version number excuses a break, so each change is judged as a minor release.
    options = ("--baseline-rev", revision, "--release-type", "minor")
    # askew-candle's only feature adds no public item, and would run nvcc.
    for crates in (
        ("--workspace", "--exclude", "askew-candle"),
        ("--package", "askew-candle", "--default-features"),
    ):
        run(tool, "semver-checks", *crates, *options, env={"DOCS_RS": "1"})


def plugin_header() -> None:
    """Has cbindgen write the header. If that changes it, this fails, as it was out of date."""
    tool = _tool("cbindgen", "--version", "0.29.4")
    # Otherwise it warns of each type that comes from askew.h.
    options = ("--quiet", "--verify", "--config", "cbindgen.toml")
    run(tool, *options, "src/lib.rs", "--output", "plugin.h", cwd=PLUGIN)


def _tool(name: str, *version: str) -> Path:
    install.compilers()
    install.rust()
    root = BUILD / "cargo-tools"
    run("cargo", "install", "--quiet", "--locked", "--debug", "--root", root, name, *version)
    return root / "bin" / name
