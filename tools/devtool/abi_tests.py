"""Shows that the check of the C interface can fail, by editing a copy of the headers."""

import re
import shutil
import tempfile
from pathlib import Path

from devtool import abi
from devtool.shell import TaskError, say

Edit = tuple[str, str]  # A pattern, and what takes its place.

_APPEND = (r"(\} askew_context_options;)", r"int64_t novel; \1")
_DEFAULTS = r"(\{sizeof\(askew_context_options\)[^}]*)"

ADDITIONS: list[Edit] = [
    _APPEND,
    (_DEFAULTS, r"\1, 0, {0, 0}, 0.0, 0.0F"),
    ("(#define ASKEW_OK 0)", r"\1\n#define ASKEW_NOVEL 9\nASKEW_API void askew_novel(int32_t n);"),
]

# Each is under a word that the report must have.
BREAKS: dict[str, list[Edit]] = {
    "askew_tensor_rebind": [(r"ASKEW_API [^;(]* askew_tensor_rebind[^;]*;", "")],
    "askew_context_reserve_scratch": [(r"(reserve_scratch\([^;]*)int64_t", r"\1int32_t")],
    "askew_tensor_dtype": [(r"(askew_tensor_dtype\()const ", r"\1")],
    "askew_shape": [(r"(\} askew_shape;)", r"int64_t novel; \1")],
    "askew_task_fn": [(r"void\* task_data, int64_t index", "void* task_data, int32_t index")],
    "scratch_limit": [(r"(int64_t scratch_limit;)", r"int64_t novel; \1")],
    "borrow_stream": [(r"int64_t borrow_stream;", "double borrow_stream;"), _APPEND],
    "host_data": [(r"void\* host_data;", "void* user_data;")],
    "ASKEW_DTYPE_BOOL": [("ASKEW_DTYPE_BOOL 9", "ASKEW_DTYPE_BOOL 90")],
    ",77}": [_APPEND, (_DEFAULTS, r"\1, 77")],
    "ASKEW_CONTEXT_OPTIONS_INIT": [(r"(_options\), ASKEW_DEVICE_CPU,) 0", r"\1 1")],
}


def test() -> None:
    """Additions pass but are noticed, and each break is reported by name."""
    with tempfile.TemporaryDirectory() as folder:
        original = _edited(Path(folder, "original"), [])
        for number, addition in enumerate(ADDITIONS):
            grown = _edited(Path(folder, f"grown{number}"), [addition])
            if found := abi.breaks(original, grown):
                raise TaskError(f"the check refused the addition {addition}: {found}")
            if not abi.breaks(grown, original):
                raise TaskError(f"the check did not notice the addition {addition}")
        for word, edits in BREAKS.items():
            report = "".join(abi.breaks(original, _edited(Path(folder, word), edits)))
            if word not in report:
                raise TaskError(f"the check did not report the break of {word}, but: {report}")
    say(f"The check accepts {len(ADDITIONS)} additions, and refuses {len(BREAKS)} breaks.")


def _edited(folder: Path, edits: list[Edit]) -> Path:
    headers = shutil.copytree(abi.HEADERS, folder / "include")
    for pattern, replacement in edits:
        file = next((h for h in headers.rglob("*.h") if re.search(pattern, h.read_text())), None)
        if file is None:
            raise TaskError(f"no header matches {pattern}")
        file.write_text(re.sub(pattern, replacement, file.read_text(), count=1))
    return abi.describe(headers, folder)
