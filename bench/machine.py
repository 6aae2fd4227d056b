"""Says what was measured: the processor, the SIMD target and each library's version."""

import os
import platform
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import askew
from bench.host import GUESTS


def describe(packages: Iterable[str]) -> str:
    """One line, such as "AMD EPYC, 2 logical cores, Linux; askew 0.1.0 (avx2), torch 2.9.0"."""
    versions = ", ".join(f"{name} {_version(name)}" for name in dict.fromkeys(packages))
    return f"{_processor()}, {os.cpu_count()} logical cores, {platform.system()}; {versions}"


def _version(package: str) -> str:
    if package == "askew":
        return f"{askew.version()} ({askew.simd_target()})"
    manifest = Path(__file__).parent / package / "Cargo.toml"  # Of a crate that is a peer.
    if manifest.exists():
        return str(re.findall(rf'{package} = {{ version = "=(.+?)"', manifest.read_text())[0])
    return GUESTS[package].version() if package in GUESTS else metadata.version(package)


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"^model name\s*: (.+)$", info.read_text(), re.MULTILINE)
    return model[1] if model else platform.processor() or platform.machine()
