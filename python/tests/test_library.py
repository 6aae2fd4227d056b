"""Finding the library, and agreeing with its headers."""

import ctypes
import gc
import re

import pytest

import askew
from askew import _dtypes, _keywords, _library
from askew._options import Options
from support import ROOT, run_python

HEADERS = re.sub(
    r"/\*.*?\*/",
    "",
    "".join(path.read_text() for path in (ROOT / "capi/include/askew").glob("*.h")),
    flags=re.DOTALL,
)
POINTER = "pointer"
C_TYPES = {
    "void": None,
    "int64_t": ctypes.c_int64,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
} | dict.fromkeys(["int32_t", *re.findall(r"typedef int32_t (\w+);", HEADERS)], ctypes.c_int32)

FIRST_ERROR = """
    import askew
    try:
        askew.Context()
    except askew.Error as error:
        print(error.code.name, error)
"""


def constants(prefix):
    return {name: int(n) for name, n in re.findall(rf"#define {prefix}(\w+) (\d+)\n", HEADERS)}


def declared(declaration):
    """The type in a C declaration such as `int64_t stride[2]`."""
    words = declaration.split()
    if "*" in declaration or words[0].endswith("_fn"):
        return POINTER
    length = re.search(r"\[(\d+)\]", declaration)
    return C_TYPES[words[0]] * int(length[1]) if length else C_TYPES[words[0]]


def bound(ctype):
    """A ctypes type in the terms of `declared`."""
    is_pointer = ctype in (ctypes.c_void_p, ctypes.c_char_p) or hasattr(ctype, "contents")
    return POINTER if is_pointer else ctype


FUNCTIONS = [value for value in gc.get_objects() if type(value).__module__ == _library.__name__]
FUNCTIONS = sorted((f for f in FUNCTIONS if isinstance(f, _library.Function)), key=lambda f: f.name)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.name)
def test_a_function_is_bound_as_its_header_declares_it(function):
    match = re.search(rf"ASKEW_API ([\w *]+?)\s+{function.name}\((.*?)\);", HEADERS, re.DOTALL)
    returns, parameters = match[1], [p for p in match[2].split(",") if p != "void"]
    assert bound(function.restype) == declared(returns)
    assert isinstance(function, _library.Infallible) == (returns != "askew_status")
    assert list(map(bound, function.argtypes)) == list(map(declared, parameters))

    for ctype, parameter in zip(function.argtypes, parameters, strict=True):
        if struct := re.search(r"(askew_\w+_options)\*", parameter):
            body = re.search(rf"struct {struct[1]} {{(.*?);\s*}}", HEADERS, re.DOTALL)[1]
            want = [(re.search(r"(\w+)(\[\d+\])?$", f)[1], declared(f)) for f in body.split(";")]
            fields = (*Options._fields_, *ctype._type_._fields_)
            assert [(name, bound(field)) for name, field in fields] == want


def test_constants_are_those_of_the_headers():
    assert {status.name: status for status in askew.Status} == constants("ASKEW_ERROR_")
    assert {name.upper(): code for code, name in _dtypes.NAMES.items()} == constants("ASKEW_DTYPE_")
    for kind in ("DIRECTION", "INTERPOLATION", "BORDER", "LAYOUT", "PACKING"):
        named = {name: code for name, code in constants(f"ASKEW_{kind}_").items() if code}
        assert {
            name.upper(): code for name, code in getattr(_keywords, f"{kind}S").items()
        } == named
    assert askew.version() == "{MAJOR}.{MINOR}.{PATCH}".format(**constants("ASKEW_VERSION_"))


def test_each_simd_target_can_be_forced():
    assert askew.simd_target() in askew.simd_targets()
    for target in askew.simd_targets():
        assert run_python("import askew; print(askew.simd_target())", ASKEW_SIMD=target) == target
    assert "ASKEW_SIMD" in run_python(FIRST_ERROR, ASKEW_SIMD="abacus")


def test_a_missing_library_is_an_error_at_first_use(tmp_path):
    message = run_python(FIRST_ERROR, ASKEW_LIBRARY=str(tmp_path / "absent.so"))
    assert re.fullmatch(r"UNSUPPORTED cannot load .*absent\.so.*ASKEW_LIBRARY.*", message)


def test_another_library_is_an_error():
    from numpy._core import _multiarray_umath

    message = run_python(FIRST_ERROR, ASKEW_LIBRARY=_multiarray_umath.__file__)
    assert re.fullmatch(r"UNSUPPORTED .* lacks askew_\w+: it is not askew.*", message)
