"""The C interface against its baseline in tests/abi.

The types come from a stub that is compiled from the public headers, so this builds no kernel. The
native test abi.exports ties the real library to the same headers.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from devtool import install
from devtool.shell import ROOT, TaskError, Word, say

HEADERS = ROOT / "capi/include"
BASELINE = ROOT / "tests/abi/baseline"
FILES = ("symbols.txt", "constants.txt", "types.abi")


def check() -> None:
    """Fails on a break, and on an addition that the baseline does not protect yet."""
    with tempfile.TemporaryDirectory() as folder:
        current = describe(HEADERS, Path(folder))
        _refuse_breaks(current)
        if breaks(current, BASELINE):
            raise TaskError("the C interface has grown: record that with ./dev abi --write")
    say("The C interface matches its baseline.")


def write(*, force: bool) -> None:
    """Rewrites the baseline. Only `force` lets it record a break."""
    with tempfile.TemporaryDirectory() as folder:
        current = describe(HEADERS, Path(folder))
        if not force:
            _refuse_breaks(current)
        for name in FILES:
            shutil.copy(current / name, BASELINE)


def _refuse_breaks(current: Path) -> None:
    if found := breaks(BASELINE, current):
        raise TaskError("\n".join(["the C interface breaks with its baseline:", *found]))


def describe(headers: Path, folder: Path) -> Path:
    """Writes the files of a baseline for the headers into the folder, and returns that."""
    install.commands({"cc": "gcc", "abidw": "abigail-tools"})
    include = ("-I", headers, "-include", "askew/askew.h")
    text = "".join(file.read_text() for file in sorted(headers.glob("askew/*.h")))
    functions = {
        found[1]: found[0] for found in re.finditer(r"^ASKEW_API [^(;]*\b(\w+)\([^;]*", text, re.M)
    }
    (folder / "symbols.txt").write_text("".join(f"{name}\n" for name in sorted(functions)))

    macros = set(re.findall(r"^#define (ASKEW_(?!API|VERSION)\w+) ", text, re.M))
    (folder / "constants.c").write_text("".join(f'"{name}" {name}\n' for name in sorted(macros)))
    expanded = _output("cc", "-E", "-P", *include, "constants.c", cwd=folder)
    values = re.findall(r'^"(ASKEW_\w+)" (.*)', expanded, re.M)
    lines = (f"{name} {''.join(value.split())}\n" for name, value in values)
    (folder / "constants.txt").write_text("".join(lines))

    bodies = (f"{functions[name]} {{ __builtin_trap(); }}\n" for name in sorted(functions))
    (folder / "stub.c").write_text("".join(bodies))
    stub = ("-g", "-shared", "-fPIC", "-nostdlib", "stub.c", "-o", "stub.so")
    _output("cc", "-std=c99", *include, *stub, cwd=folder)
    omitted = ("architecture", "comp-dir-path", "corpus-path", "parameter-names", "show-locs")
    options = ("--type-id-style", "hash", *(f"--no-{name}" for name in omitted))
    (folder / "types.abi").write_text(_output("abidw", *options, "stub.so", cwd=folder))
    return folder


def breaks(old: Path, new: Path) -> list[str]:
    """What a program that was written against one baseline would miss in another."""
    symbols = set((new / "symbols.txt").read_text().split())
    gone = [name for name in (old / "symbols.txt").read_text().split() if name not in symbols]
    return [*(f"{name} is gone" for name in gone), *_constants(old, new), *_types(old, new)]


def _constants(old: Path, new: Path) -> list[str]:
    before, after = (
        dict(line.split() for line in (folder / "constants.txt").read_text().splitlines())
        for folder in (old, new)
    )

    def is_kept(value: str, now: str) -> bool:
        # An option struct's defaults grow with it, by zeros, which an older library accepts.
        grown = re.escape(value[:-1]) + r"(,\{*0(\.0F?)?\}*)+\}"
        return now == value or (value.endswith("}") and re.fullmatch(grown, now) is not None)

    return [
        f"{name} was {value}, and is {after.get(name, 'gone')}"
        for name, value in before.items()
        if not is_kept(value, after.get(name, ""))
    ]


def _types(old: Path, new: Path) -> list[str]:
    # Option structs may grow at their end. abidiff's rule for that would also hide other changes to
    # a struct that grows, so each is cut back to its old size instead.
    before, after = (ElementTree.parse(folder / "types.abi") for folder in (old, new))
    sizes = {struct.get("name"): _size(struct) for struct in before.iter("class-decl")}
    for struct in after.iter("class-decl"):
        name = struct.get("name", "")
        if name.endswith("_options") and _size(struct) > (size := sizes.get(name, _size(struct))):
            struct.set("size-in-bits", str(size))
            for member in struct.findall("data-member"):
                if int(member.attrib["layout-offset-in-bits"]) >= size:
                    struct.remove(member)

    with tempfile.NamedTemporaryFile(suffix=".abi") as cut:
        after.write(cut.name)
        # What abidiff calls harmless, such as a field's new name, still breaks source code.
        options = ("--no-added-syms", "--harmless", "--no-default-suppression")
        command = ["abidiff", *options, str(old / "types.abi"), cut.name]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    return [done.stdout + done.stderr] if done.returncode != 0 else []


def _size(struct: ElementTree.Element) -> int:
    return int(struct.get("size-in-bits", 0))


def _output(*words: Word, cwd: Path) -> str:
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise TaskError(f"{words[0]} failed:\n{done.stderr}")
    return done.stdout
