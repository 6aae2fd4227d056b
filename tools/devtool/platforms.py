"""The tests on other compilers, processors and systems."""

import tempfile
from pathlib import Path

from devtool import install
from devtool.native import FEW_TARGETS, Tree
from devtool.shell import ROOT, output_of, run

# qemu is slow, so it takes only a share of the long lists of cases.
A_SHARE = {"ASKEW_TEST_SHARE": "1/4"}


def _matching(filter: str | None, pattern: str) -> tuple[str, ...]:
    # The tests of extents are no suite, and need Linux's own limits on memory.
    chosen = ("-R", f"{filter or ''}.*{pattern}", "-E", "^extent")
    return ("-LE", "slow", "--no-tests=error", *chosen)


def _cross(toolchain: str, *settings: str) -> Tree:
    install.compilers(tests=True)
    file = f"CMAKE_TOOLCHAIN_FILE={ROOT}/cmake/{toolchain}.cmake"
    tree = Tree.configure("release", file, "ASKEW_CUDA=OFF", *settings, name=toolchain)
    return tree.build("askew_cpu_suites")


def neon(filter: str | None) -> None:
    """The operators on 64-bit Arm, under qemu."""
    install.commands(
        {"aarch64-linux-gnu-g++": "g++-aarch64-linux-gnu", "qemu-aarch64": "qemu-user"}
    )
    _cross("aarch64-linux").test(*_matching(filter, r"\.neon$"), env=A_SHARE)


def windows(filter: str | None) -> None:
    """The operators in a DLL from MinGW, under Wine."""
    compiler = "x86_64-w64-mingw32-g++-posix"
    install.commands({compiler: "g++-mingw-w64-x86-64-posix", "wine": "wine"})
    tree = _cross("x86_64-windows", f"ASKEW_SKIP_SIMD={FEW_TARGETS}")
    runtimes = ("libstdc++-6.dll", "libwinpthread-1.dll")
    found = [(output_of(compiler, f"-print-file-name={name}") or "").strip() for name in runtimes]
    folders = [tree.folder, *(Path(file).parent for file in found)]
    # Wine's folder links to the root, so in the checkout Cargo would walk the whole machine.
    with tempfile.TemporaryDirectory(prefix="askew-wine-", ignore_cleanup_errors=True) as prefix:
        env = {"WINEPREFIX": prefix, "WINEPATH": ";".join(map(str, folders)), "WINEDEBUG": "-all"}
        run("wine", "wineboot", "--init", env=env)
        tree.test(*_matching(filter, r"\.(avx2|scalar)$"), env=env)


def without_avx(tree: Tree) -> None:
    """The library as it ships, on processors from before AVX, under qemu."""
    install.commands({"qemu-x86_64": "qemu-user"})
    suites = sorted(file.parent.name for file in (ROOT / "tests").glob("*/suite.cmake"))
    # An instruction that the processor lacks ends the program. The first lacks SSE4 too.
    run("qemu-x86_64", "-cpu", "core2duo", tree.folder / "tests/fuzz_tests")
    for suite in suites:
        run("qemu-x86_64", "-cpu", "Nehalem", tree.folder / f"tests/{suite}_tests", env=A_SHARE)


def clang(filter: str | None) -> None:
    """The operators on each SIMD target, compiled by Clang."""
    install.compilers(tests=True)
    install.commands({"clang++": "clang"})
    compilers = ("CMAKE_C_COMPILER=clang", "CMAKE_CXX_COMPILER=clang++")
    tree = Tree.configure("release", *compilers, "ASKEW_CUDA=OFF", name="clang")
    tree.build("askew_cpu_suites").test(*_matching(filter, r"\.(avx512|avx2|sse4|neon|scalar)$"))
