"""./dev package: the crates, the source distribution and the wheel of the last commit."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from devtool import install, onnx_library
from devtool.native import Tree
from devtool.shell import BUILD, ROOT, Environment, TaskError, output_of, run, say

DIST = ROOT / "dist"
WORK = BUILD / "package"
SOURCE = WORK / "source"
CRATE_LIMIT = 10_000_000  # That of crates.io, in bytes.


def package(dist: Path = DIST, env: Environment | None = None) -> None:
    """Fills the folder `dist`. `env` steers the build of the wheel's library."""
    install.compilers()
    install.rust()
    install.commands({"git": "git"})
    if output_of("git", "status", "--porcelain"):
        say("Changes since the last commit are left out.")
    for folder in (dist, WORK):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    run("git", "archive", "--prefix=source/", "--output", WORK / "source.tar", "HEAD")
    run("tar", "-xf", "source.tar", cwd=WORK)
    _add_highway(SOURCE / "third_party/highway")
    _crates(dist)
    _python(dist, env or {})
    for file in sorted(dist.iterdir()):
        say(f"{file.stat().st_size / 1e6:5.2f} MB  {file.relative_to(dist.parent)}")


def _add_highway(destination: Path) -> None:
    """Copies the headers that a build here would use, and their licence."""
    settings = ("ASKEW_BUILD_TESTS=OFF", "ASKEW_CUDA=OFF")
    cache = Tree.configure("release", *settings, name="package/highway").folder / "CMakeCache.txt"
    found = Path(re.findall(r"^ASKEW_HIGHWAY_IN_USE:\w+=(.+)$", cache.read_text(), re.M)[0])
    places = {
        found: "LICENSE*",  # A download.
        found.parent / "share/doc/libhwy-dev": "copyright",
        found.parent / "share/licenses/highway": "LICENSE*",
        found.parent / "opt/highway": "LICENSE*",  # Homebrew.
    }
    licences = [file for folder, pattern in places.items() for file in folder.glob(pattern)]
    if not licences:
        raise TaskError(f"found no licence for Highway in {', '.join(map(str, places))}")
    shutil.copytree(found / "hwy", destination / "hwy", ignore=shutil.ignore_patterns("*.cc"))
    for file in licences:
        shutil.copy(file, destination)


def _crates(dist: Path) -> None:
    manifest = ("--manifest-path", SOURCE / "Cargo.toml")
    metadata = output_of("cargo", "metadata", "--no-deps", "--format-version=1", *manifest)
    if metadata is None:
        raise TaskError(f"cargo metadata cannot read {SOURCE / 'Cargo.toml'}")
    crates = [crate for crate in json.loads(metadata)["packages"] if crate["publish"] != []]
    for folder in {Path(crate["manifest_path"]).parent for crate in crates} - {SOURCE}:
        shutil.copy(SOURCE / "LICENSE", folder)
    names = [f"--package={crate['name']}" for crate in crates]
    # ./dev test builds them. To Cargo, the copy is a part of this checkout that git does not track.
    options = ("--no-verify", "--allow-dirty", "--exclude-lockfile", "--target-dir", WORK / "cargo")
    run("cargo", "package", *manifest, *names, *options)
    for crate in (WORK / "cargo/package").glob("*.crate"):
        if (size := crate.stat().st_size) >= CRATE_LIMIT:
            raise TaskError(f"{crate.name}: expected under {CRATE_LIMIT} bytes, got {size}")
        shutil.copy(crate, dist)


def _python(dist: Path, env: Environment) -> None:
    tools = install.environment("venv-package", ROOT / "tools/requirements-package.txt")
    env = {**env, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    optional = [f"-Ccmake.define.{setting}" for setting in onnx_library.settings(fetch=True)]
    # This builds the wheel from the source distribution.
    run(tools / "python", "-m", "build", *optional, "--outdir", WORK / "python", SOURCE, env=env)
    (sdist,), (wheel,) = (WORK.glob(f"python/*.{kind}") for kind in ("tar.gz", "whl"))
    shutil.copy(sdist, dist)
    if sys.platform == "linux":
        # An index takes only a wheel whose name tells the least glibc that it runs on.
        run(tools / "auditwheel", "repair", "--wheel-dir", dist, wheel, env=env)
    else:
        shutil.copy(wheel, dist)
