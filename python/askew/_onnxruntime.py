"""Finds the operator library for ONNX Runtime."""

from askew._error import Error, Status
from askew._library import library_path


def onnxruntime_library_path() -> str:
    """The path to give to ONNX Runtime's `SessionOptions.register_custom_ops_library`.

    With it, a session runs `DeformConv` nodes and the operators of mmcv and mmdeploy on askew. The
    library is an optional part of the build, and lies beside askew's own.
    """
    own = library_path()
    prefix = "" if own.suffix == ".dll" else "lib"
    suffix = own.suffix if own.suffix in (".dll", ".dylib") else ".so"
    path = own.with_name(f"{prefix}askew_onnxruntime{suffix}")
    if not path.is_file():
        raise Error(
            f"{path} does not exist; build askew with the CMake option ASKEW_ONNXRUNTIME=ON, as "
            "docs/onnxruntime.md describes",
            Status.UNSUPPORTED,
        )
    return str(path)
