"""Each way to install askew, tried outside the checkout by a program that checks an operator."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from devtool import install, onnx_library, package
from devtool.native import NO_SIMD, Tree
from devtool.shell import JOBS, ROOT, TaskError, Word, output_of, run

EXAMPLE = ("examples/c/warp.c", "examples/c/common.h")

RELEASE_MARK = "-DRELEASE_FLAGS"
"""What takes the optimiser's place in such a build."""

# Each would let a program use a library other than the one under test.
_LEAKS = ("ASKEW_DIR", "ASKEW_LIBRARY", "DOCS_RS", "LD_LIBRARY_PATH", "PYTHONPATH")


@dataclass(frozen=True)
class User:
    """Someone with an empty folder, and none of this checkout's environment."""

    home: Path
    env: dict[str, Word]

    def run(self, *words: Word, **env: Word) -> None:
        """Runs a command in that folder."""
        run(*words, env=self.env | env, cwd=self.home)

    def build_cheaply(self, **options: str) -> None:
        """Makes later builds of askew, also those that Cargo and pip start, share plain objects."""
        install.commands({"ccache": "ccache"})
        options |= {
            "ASKEW_CUDA": "OFF",
            "ASKEW_SKIP_SIMD": NO_SIMD,
            "CMAKE_CXX_FLAGS_RELEASE": RELEASE_MARK,
            "CMAKE_CXX_COMPILER_LAUNCHER": str(ROOT / "tests/package/compile_once.sh"),
        }
        file = self.home / "options.cmake"
        lines = (f'set({name} "{value}" CACHE STRING "")\n' for name, value in options.items())
        file.write_text("".join(lines))
        # The crate sets ASKEW_SKIP_SIMD itself, and would add flags of its own.
        self.env.update(
            CMAKE_TOOLCHAIN_FILE=file, ASKEW_SKIP_SIMD=NO_SIMD, CRATE_CC_NO_DEFAULTS="1"
        )
        # The cache tells compilers apart by name, and pip would call this one g++.
        self.env["CXX"] = os.environ.get("CXX", "c++")

    def hide_highway(self) -> None:
        """Puts a header that does not compile before each one of the machine's Highway."""
        carried = package.SOURCE / "third_party/highway"
        for header in carried.rglob("*.h"):
            decoy = self.home / "decoys" / header.relative_to(carried)
            decoy.parent.mkdir(parents=True, exist_ok=True)
            decoy.write_text("#error The package must use its own Highway.\n")
        self.env["CPLUS_INCLUDE_PATH"] = self.home / "decoys"

    def unpack(self, archive: Path, name: str) -> Path:
        """Unpacks a crate or a source distribution as the folder `name`."""
        (self.home / name).mkdir()
        self.run("tar", "-xf", archive, "--strip-components=1", "--directory", name)
        return self.home / name

    def configure(self, name: str, *settings: str) -> list[Word]:
        """The command that configures tests/package in the folder `name`."""
        folder = self.home / name
        folder.mkdir()
        for file in ("tests/package/CMakeLists.txt", *EXAMPLE):
            shutil.copy(ROOT / file, folder)
        defines = (f"-D{setting}" for setting in settings)
        quiet = ("--log-level=WARNING", "--no-warn-unused-cli")
        return ["cmake", "-GNinja", name, "-B", f"{name}/build", *defines, *quiet]

    def cmake(self, name: str, *settings: str, shared: bool) -> None:
        """Builds and runs a CMake project."""
        self.run(*self.configure(name, *settings))
        self.run("cmake", "--build", f"{name}/build", "--parallel", str(JOBS))
        self.start(self.home / name / "build/warp", shared=shared)

    def pkg_config(self, folder: Path, *options: str, shared: bool) -> None:
        """Builds and runs a C program with the flags of folder/pkgconfig/askew.pc."""
        file = folder / "pkgconfig/askew.pc"
        flags = output_of("pkg-config", "--cflags", "--libs", *options, file)
        if flags is None:
            raise TaskError(f"pkg-config cannot read {file}")
        for source in EXAMPLE:
            shutil.copy(ROOT / source, self.home)
        self.run("cc", "warp.c", "-o", "warp", *shlex.split(flags))
        self.start(self.home / "warp", shared=shared, LD_LIBRARY_PATH=folder)

    def start(self, program: Path, *, shared: bool, **env: Word) -> None:
        """Runs a program, which must have been linked in the way that was asked for."""
        if ("libaskew.so" in (output_of("objdump", "--private-headers", program) or "")) != shared:
            raise TaskError(
                f"{program} does not use the {'shared' if shared else 'static'} library"
            )
        self.run(program, **env)

    def refuse(self, reason: str, name: str, *settings: str) -> None:
        """Expects configuring a CMake project to fail, and to give the reason."""
        log = self.home / f"{name}.log"
        command = shlex.join(map(str, self.configure(name, *settings)))
        self.run("sh", "-c", f"! {command} >{shlex.quote(str(log))} 2>&1")
        if reason not in " ".join(log.read_text().split()):
            raise TaskError(f'expected "{reason}", got:\n{log.read_text()}')

    def cargo(self, dependency: str, *options: str) -> None:
        """Runs the README's first Rust program. `dependency` is the end of its manifest."""
        program = re.findall(r"```rust\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[0]
        (self.home / "readme/src").mkdir(parents=True)
        (self.home / "readme/src/main.rs").write_text(program)
        manifest = self.home / "readme/Cargo.toml"
        header = '[package]\nname = "readme"\nedition = "2024"\n\n[dependencies]\n'
        manifest.write_text(header + dependency)
        self.run("cargo", "fetch", "--manifest-path", manifest)
        self.run("cargo", "run", "--manifest-path", manifest, *options)

    def pip(self, name: str, *arguments: Word) -> Path:
        """Installs askew in a new environment, and runs a program there. Returns its Python."""
        python = self.home / name / "bin/python"
        self.run(sys.executable, "-m", "venv", "--without-pip", name)
        pip = (_pip(), "--python", python)
        self.run(*pip, "install", "--quiet", "--no-cache-dir", "--no-compile", *arguments)
        shutil.copy(ROOT / "tests/package/program.py", self.home)
        self.run(python, "program.py")
        return python


def _pip() -> Path:
    return install.python_tools() / "pip"


@contextmanager
def _user() -> Iterator[User]:
    install.compilers()
    with tempfile.TemporaryDirectory(prefix="askew-") as home:
        env: dict[str, Word] = dict.fromkeys(_LEAKS, "")
        env["CARGO_TARGET_DIR"] = Path(home, "target")
        yield User(Path(home).resolve(), env)


def installed(tree: Tree, nvcc: Path | None) -> None:
    """An installation that has been moved, through find_package and pkg-config."""
    install.commands({"pkg-config": "pkg-config"})
    with _user() as user:
        user.run("cmake", "--install", tree.folder, "--prefix", "first")
        prefix = (user.home / "first").rename(user.home / "moved")
        libraries = next(prefix.rglob("libaskew.a")).parent
        for file in (*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")):
            lines = [line for line in file.read_text().splitlines() if "cudalibdir=" not in line]
            if any(str(ROOT) in line or str(user.home) in line for line in lines):
                raise TaskError(f"{file} names a folder of this machine")

        c = (f"CMAKE_PREFIX_PATH={prefix}", "LANGUAGES=C")
        # Only the static library needs CUDA's toolkit.
        user.cmake(
            "shared", *c, "VERSION=0.1", "CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON", shared=True
        )
        user.pkg_config(libraries, shared=True)
        if nvcc:
            user.env["CUDAToolkit_ROOT"] = nvcc.resolve().parents[1]
        user.cmake("static", *c, "COMPONENT=static", shared=False)
        user.cmake("static-cxx", *c, "COMPONENT=static", "LANGUAGES=C;CXX", shared=False)
        user.refuse('compatible with requested version "999"', "future", *c, "VERSION=999")
        user.refuse('expected shared or static, got "both"', "unknown", *c, "COMPONENT=both")
        user.refuse("is not the static library", "mixed", *c, "SECOND_COMPONENT=static")

        for file in (*libraries.glob("libaskew.so*"), *libraries.glob("cmake/askew/*_shared*")):
            file.unlink()
        user.cmake("static-alone", *c, shared=False)
        user.pkg_config(libraries, "--static", shared=False)
        user.refuse("The shared library is not installed", "absent", *c, "COMPONENT=shared")


def published() -> None:
    """What ./dev package makes, with no network and none of the machine's Highway."""
    with _user() as user:
        user.build_cheaply(ASKEW_USE_SYSTEM_HIGHWAY="OFF", ASKEW_FETCH_HIGHWAY="OFF")
        dist = user.home / "dist"  # In the checkout's, someone could publish this slow wheel.
        package.package(dist, user.env)
        user.hide_highway()
        (sdist,), (wheel,) = (dist.glob(f"*.{kind}") for kind in ("tar.gz", "whl"))

        (safe_crate,), (sys_crate,) = (dist.glob(f"askew-{n}*.crate") for n in ("[0-9]", "sys"))
        for folder in (user.unpack(sdist, "sdist"), user.unpack(sys_crate, "askew-sys")):
            _require_licences(folder, "LICENSE", "third_party/highway/*")
            # The cheap builds leave out CUDA and SIMD, and so would not miss their files.
            for part in ("cpp", "cuda", "third_party"):
                user.run("diff", "--recursive", "--brief", package.SOURCE / part, folder / part)
        _require_licences(user.unpack(safe_crate, "askew"), "LICENSE")

        user.run(_pip(), "download", "--quiet", "--dest", "wheels", "numpy", "scikit-build-core")
        no_index = ("--no-index", "--find-links", user.home / "wheels")
        python = user.pip("from-wheel", *no_index, wheel)
        user.run(
            install.python_tools() / "mypy", "--strict", "--python-executable", python, "program.py"
        )
        if onnx_library.header_folder(fetch=False):
            load = "ctypes.CDLL(askew.onnxruntime_library_path()).RegisterCustomOps"
            user.run(python, "-c", f"import askew, ctypes; {load}")
        user.pip("from-sdist", *no_index, sdist)

        patch = '[patch.crates-io]\naskew-sys.path = "../askew-sys"\n'
        user.cargo(f'askew.path = "../askew"\n{patch}', "--offline")


def _require_licences(folder: Path, *patterns: str) -> None:
    for pattern in patterns:
        if not any(
            file.is_file() and b"Apache" in file.read_bytes() for file in folder.glob(pattern)
        ):
            raise TaskError(f"the package in {folder} has no licence at {pattern}")


def from_git() -> None:
    """The last commit by its URL, which also finds files that were never added."""
    install.rust()
    install.commands({"git": "git"})
    url, commit = ROOT.as_uri(), (output_of("git", "rev-parse", "HEAD") or "").strip()
    with _user() as user:
        user.build_cheaply()
        fetched = (f"REPOSITORY={url}", f"TAG={commit}", "CMAKE_EXPORT_COMPILE_COMMANDS=ON")
        user.cmake("fetched", *fetched, "LANGUAGES=C", shared=True)
        build = user.home / "fetched/build"
        for entry in json.loads((build / "compile_commands.json").read_text()):
            if (RELEASE_MARK in entry["command"].split()) != entry["file"].endswith(".cpp"):
                raise TaskError(f"expected release flags for askew alone, got: {entry['command']}")
        # This links the same objects again.
        user.run("cmake", build, "--log-level=WARNING", "-DASKEW_BUILD_SHARED=OFF")
        user.run("cmake", "--build", build, "--parallel", str(JOBS))
        user.start(build / "warp", shared=False)

        user.cargo(f'askew = {{ git = "{url}", rev = "{commit}" }}\n')
        user.pip("from-git", f"git+{url}@{commit}")
