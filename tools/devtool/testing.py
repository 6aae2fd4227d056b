"""./dev test: the parts that CI runs, and the slow ones that --full adds."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from devtool import (
    abi,
    abi_tests,
    cargo_tools,
    crate_tests,
    install,
    languages,
    ocr,
    onnx_library,
    package_tests,
    platforms,
)
from devtool.native import FEW_TARGETS, NO_SIMD, Tree
from devtool.shell import BUILD, ROOT, Environment, TaskError, output_of, run, say

NO_TESTS_SELECTED = "status 5"  # How pytest ends when a filter matches none of its tests.


@dataclass
class Run:
    """One run of the tests. Each public method is a part."""

    filter: str | None
    skipped: list[str] = field(default_factory=list)
    matches: list[bool] = field(default_factory=list)
    """For each runner that was given the filter, whether it had such a test."""

    def native(self) -> None:
        """The C API on each SIMD target and the emulated GPU, the ABI, and the C examples."""
        install.rust()  # For examples/rust/plugin.
        self._ctest(self._release(), "-LE", "slow")

    def abi(self) -> None:
        """The C interface against its baseline, and that this check can fail."""
        abi.check()
        abi_tests.test()

    def python(self) -> None:
        """The Python face, on the library itself and with an emulated GPU."""
        tree = self._release()
        python = install.python_tools() / "python"
        self._pytest(python, env={"ASKEW_LIBRARY": tree.library})
        emulated: Environment = {"ASKEW_LIBRARY": tree.emulated_library, "ASKEW_REQUIRE_GPU": "1"}
        self._pytest(python, env=emulated)

    def rust(self) -> None:
        """The crates, the demo and every example in the docs."""
        install.compilers()
        install.rust()
        features = "askew/image,askew/ndarray,askew/rayon"
        # The second run has the vector kernels, which take most of a build's time.
        self._cargo("--features", features, env={"ASKEW_SKIP_SIMD": NO_SIMD})
        # The crate takes the emulated library for an installed copy.
        prefix = self._release().emulated_library.parents[1]
        if not (prefix / "include/askew").exists():
            (prefix / "include").mkdir(exist_ok=True)
            (prefix / "include/askew").symlink_to(ROOT / "capi/include/askew")
        emulated: Environment = {
            "ASKEW_DIR": prefix,
            "LD_LIBRARY_PATH": prefix / "lib",
            "ASKEW_REQUIRE_GPU": "1",
            "CARGO_TARGET_DIR": BUILD / "cargo-emulated",
        }
        self._cargo("-p", "askew", "--features", "half", env=emulated)

    def cuda(self) -> None:
        """The Rust feature `cuda`, on the real CUDA build that the other parts have tested."""
        nvcc = install.nvcc()
        if nvcc is None:
            self.skipped.append("the CUDA build, as there is no nvcc (CI=true would install one)")
            return
        prefix = BUILD / "cuda-installed"
        run("cmake", "--install", self._release().folder, "--prefix", prefix)
        installed: Environment = {
            "ASKEW_DIR": prefix,
            "ASKEW_LINK": "static",
            "CUDA_PATH": nvcc.resolve().parents[1],
        }
        self._cargo_with_cuda(installed)
        if not shutil.which("nvidia-smi"):
            self.skipped.append("the tests on a real GPU, as there is none")

    def asan(self) -> None:
        """The native tests under AddressSanitizer and UndefinedBehaviorSanitizer."""
        self._sanitize(FEW_TARGETS)

    def asan_all(self) -> None:
        """The same, on every SIMD target."""
        self._sanitize("")

    def slow(self) -> None:
        """Tensors whose sizes overflow 32 bits."""
        self._ctest(self._release(), "-L", "slow")

    def tsan(self) -> None:
        """The CPU's tests under ThreadSanitizer."""
        install.compilers(tests=True)
        tree = Tree.configure("tsan", f"ASKEW_SKIP_SIMD={FEW_TARGETS}")
        self._ctest(tree.build(), "-LE", "slow|emulated")

    def neon(self) -> None:
        """The operators on 64-bit Arm, under qemu."""
        platforms.neon(self.filter)

    def no_avx(self) -> None:
        """The operators on x86-64 processors without AVX, under qemu."""
        platforms.without_avx(self._release())

    def windows(self) -> None:
        """The operators in a DLL from MinGW, under Wine."""
        platforms.windows(self.filter)

    def clang(self) -> None:
        """The operators, compiled by Clang."""
        platforms.clang(self.filter)

    def architectures(self) -> None:
        """The kernels compile with no spill for each GPU architecture that a release has."""
        nvcc = install.nvcc(required=True)
        assert nvcc is not None
        self._cuda(nvcc, None, name="cuda-all").build("askew_shared")

    def peers(self) -> None:
        """Comparisons with other libraries."""
        library = {"ASKEW_LIBRARY": self._release().library}
        self._pytest(install.peers() / "python", "-m", "peers", env=library)

    def onnxruntime(self) -> None:
        """The operator library, in stock ONNX Runtime from Python, C and Rust."""
        onnx_library.require_header()
        tree, python = self._release(), install.peers() / "python"
        paths: Environment = {"ASKEW_LIBRARY": tree.library, "PYTHONPATH": ROOT / "python/tests"}
        self._pytest(python, str(onnx_library.FOLDER / "tests"), env=paths)
        onnx_library.test_hosts(tree, python)

    def ocr(self) -> None:
        """The example that reads photos, with real models and beside RapidOCR."""
        self._pytest(install.peers() / "python", str(ocr.TESTS), env=ocr.build(self._release()))

    def installed(self) -> None:
        """An installation that has been moved, through find_package and pkg-config."""
        package_tests.installed(self._release(), install.nvcc())

    def package(self) -> None:
        """The crates, the source distribution and the wheel, offline."""
        package_tests.published()

    def git(self) -> None:
        """The last commit as a dependency of CMake, Cargo and pip."""
        package_tests.from_git()

    def dlopen(self) -> None:
        """The examples in Go and Node."""
        languages.go_and_node(self._release().library)

    def cbindgen(self) -> None:
        """The header of the plugin in Rust is current."""
        cargo_tools.plugin_header()

    def candle(self) -> None:
        """askew-candle against torchvision and mmcv, and its linters."""
        prefix = BUILD / "candle-installed"
        run("cmake", "--install", self._release().folder, "--prefix", prefix)
        self.skipped += crate_tests.candle(prefix, self.filter)
        crate_tests.candle_lint()

    def least_rust(self) -> None:
        """The crates and their features, on the oldest Rust that each needs."""
        self.skipped += crate_tests.least_rust()

    def cuda_crate(self) -> None:
        """The Rust feature `cuda`, where the crate runs nvcc itself."""
        nvcc = install.nvcc(required=True)
        assert nvcc is not None
        install.compilers()
        self._cargo_with_cuda({"CUDACXX": nvcc, "CUDAARCHS": "80", "ASKEW_SKIP_SIMD": FEW_TARGETS})

    def _cargo_with_cuda(self, env: Environment) -> None:
        install.rust()
        crates = ("-p", "askew", "-p", "askew-sys", "--features", "askew/cuda,askew/half")
        self._cargo(*crates, "--tests", env={**env, "CARGO_TARGET_DIR": BUILD / "cargo-cuda"})

    def _sanitize(self, skipped: str) -> None:
        install.compilers(tests=True)
        self._ctest(Tree.configure("asan", f"ASKEW_SKIP_SIMD={skipped}").build(), "-LE", "slow")

    def _release(self) -> Tree:
        """The build that the parts share. It has CUDA if the machine has nvcc."""
        install.compilers(tests=True)
        optional = onnx_library.settings()
        if nvcc := install.nvcc():
            return self._cuda(nvcc, "80", *optional, name="cuda").build()
        return Tree.configure("release", "ASKEW_CUDA=OFF", *optional).build()

    def _cuda(self, nvcc: Path, architecture: str | None, *settings: str, name: str) -> Tree:
        install.compilers(tests=True)
        chosen = [f"CMAKE_CUDA_ARCHITECTURES={architecture}"] if architecture else []
        return Tree.configure("cuda", f"CMAKE_CUDA_COMPILER={nvcc}", *chosen, *settings, name=name)

    def _ctest(self, tree: Tree, *options: str) -> None:
        if not self.filter:
            return tree.test(*options, "--no-tests=error")
        chosen = (*options, "-R", self.filter)
        self.matches.append(
            " #" in (output_of("ctest", "--test-dir", tree.folder, "-N", *chosen) or "")
        )
        return tree.test(*chosen)

    def _pytest(self, python: Path, *options: str, env: Environment) -> None:
        chosen = ["-k", self.filter] if self.filter else []
        try:
            run(python, "-m", "pytest", "--quiet", *options, *chosen, env=env)
        except TaskError as error:
            if not (self.filter and NO_TESTS_SELECTED in str(error)):
                raise
            self.matches.append(False)
        else:
            self.matches.append(True)

    def _cargo(self, *options: str, env: Environment | None = None) -> None:
        command = ("cargo", "test", "--locked", *options, *([self.filter] if self.filter else []))
        run(*command, env=env)
        if self.filter:
            self.matches.append(": test" in (output_of(*command, "--", "--list", env=env) or ""))


Part = Callable[[Run], None]
USUAL: list[Part] = [Run.abi, Run.native, Run.python, Run.rust, Run.cuda, Run.asan]
SLOW: list[Part] = [
    Run.slow,
    Run.asan_all,
    Run.tsan,
    Run.neon,
    Run.no_avx,
    Run.windows,
    Run.clang,
    Run.architectures,
    Run.peers,
    Run.onnxruntime,
    Run.ocr,
    Run.installed,
    Run.package,
    Run.git,
    Run.dlopen,
    Run.cbindgen,
    Run.candle,
    Run.least_rust,
    Run.cuda_crate,
]
PARTS = {part.__name__: part for part in USUAL + SLOW}


def test(only: list[str] | None, filter: str | None, *, full: bool) -> None:
    """Runs the parts until one fails, then tells how long each took and what was skipped."""
    parts = [PARTS[name] for name in only] if only else USUAL + (SLOW if full else [])
    state = Run(filter)
    summary = []
    for part in parts:
        start = time.monotonic()
        skipped = len(state.skipped)
        part(state)
        summary.append(f"{part.__name__:14} {time.monotonic() - start:4.0f} s")
        summary += [f"  skipped {reason}" for reason in state.skipped[skipped:]]
    if state.matches and not any(state.matches):
        raise TaskError(f"no test's name contains {filter}")
    say("\n".join(["", "No test failed.", *summary]))
