"""Running a model on ONNX Runtime, with askew's operator library or without."""

import json
import multiprocessing
import os
import re
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np


def open_session(
    model: Path, threads: int, library: str | None, profile: Path | None = None
) -> Any:
    """Every other setting is the default. `profile` starts the name of the profile's file."""
    onnxruntime = _import_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if library:
        options.register_custom_ops_library(library)
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def operator_seconds(session: Any, operator: str) -> float:
    """Ends the profile, and gives the median time of a run's nodes of one operator.

    The first run is left out.
    """
    events = json.loads(Path(session.end_profiling()).read_text("utf-8"))
    nodes = [
        event
        for event in events
        if event["name"].endswith("_kernel_time") and event["args"]["op_name"] == operator
    ]
    microseconds = [
        sum(node["dur"] for node in nodes if 0 <= node["ts"] - run["ts"] <= run["dur"])
        for run in events
        if run["name"] == "model_run"
    ]
    return float(statistics.median(microseconds[1:])) / 1e6


def peak_bytes(model: Path, threads: int, library: str | None) -> int:
    """How far a new process's resident memory rises as it loads the model and runs it twice.

    The runtime lays its memory out anew for the second run.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_peak_bytes_here, model, threads, library).result()


def _peak_bytes_here(model: Path, threads: int, library: str | None) -> int:
    _import_runtime()
    before = _status_bytes("VmRSS")
    session = open_session(model, threads, library)
    input = np.ones(session.get_inputs()[0].shape, np.float32)
    for _ in range(2):
        session.run(None, {"input": input})
    return _status_bytes("VmHWM") - before


def _status_bytes(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024


def _import_runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime
