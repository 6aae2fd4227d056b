"""Building and testing with CMake."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from devtool.shell import BUILD, JOBS, Environment, Word, run

FEW_TARGETS = "avx512,sse4"
"""The kernels that a build leaves out when the release build has already tested them."""

NO_SIMD = f"{FEW_TARGETS},avx2"
"""Those that a build leaves out when it needs only the scalar kernels."""


@dataclass(frozen=True)
class Tree:
    """A build folder, configured from a preset."""

    folder: Path

    @classmethod
    def configure(cls, preset: str, *settings: str, name: str | None = None) -> "Tree":
        """Configures build/NAME, which is by default named after the preset."""
        folder = BUILD / (name or preset)
        if shutil.which("ccache"):
            settings = ("CMAKE_CXX_COMPILER_LAUNCHER=ccache", *settings)
        defines = (f"-D{setting}" for setting in settings)
        run("cmake", "--preset", preset, "-B", folder, "--log-level=WARNING", *defines)
        return cls(folder)

    @property
    def library(self) -> Path:
        """The shared library."""
        return self.folder / "libaskew.so"

    @property
    def emulated_library(self) -> Path:
        """The shared library whose CUDA is tests/cuda_on_cpu."""
        return self.folder / "tests/cuda_on_cpu/lib/libaskew.so"

    def build(self, *targets: str) -> "Tree":
        """Builds the targets, or everything."""
        chosen = ("--target", *targets) if targets else ()
        run("cmake", "--build", self.folder, "--parallel", str(JOBS), *chosen)
        return self

    def test(
        self, *options: Word, env: Environment | None = None, timeout: float | None = None
    ) -> None:
        """Runs CTest."""
        jobs = ("--parallel", str(JOBS))
        ctest = ("ctest", "--test-dir", self.folder, "--output-on-failure")
        run(*ctest, *jobs, *options, env=env, timeout=timeout)
