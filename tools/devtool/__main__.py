"""Reads the command line of ./dev."""

import argparse
import sys

from devtool import (
    abi,
    cargo_tools,
    conformance,
    coverage,
    fuzzing,
    gpu_check,
    lint,
    mutation,
    onnx_library,
    package,
    programs,
    testing,
)
from devtool.shell import TaskError


def parser() -> argparse.ArgumentParser:
    """Describes the tasks."""
    top = argparse.ArgumentParser(
        prog="./dev", description="Each task installs what it needs, or says how to."
    )
    tasks = top.add_subparsers(dest="task", required=True)
    tasks.add_parser("demo", help="run the demo, on a photo or on its own scene")
    tasks.add_parser("bench", help="time askew beside its peers")
    tasks.add_parser("onnxruntime", help="build the operator library for ONNX Runtime")
    tasks.add_parser("package", help="make the crates, source distribution and wheel in dist/")

    test = tasks.add_parser("test", help="build and test every layer")
    test.add_argument("filter", nargs="?", help="run only the tests whose names contain this")
    test.add_argument("--full", action="store_true", help="add the slow parts")
    test.add_argument(
        "--only", nargs="+", choices=testing.PARTS, metavar="PART", help=", ".join(testing.PARTS)
    )

    check = tasks.add_parser("lint", help="run the formatters and linters")
    check.add_argument("--fix", action="store_true", help="reformat instead of complaining")
    check.add_argument("--only", nargs="+", choices=lint.LINTERS)

    compare = tasks.add_parser("conformance", help="compare every operator with its peers")
    compare.add_argument("filter", nargs="?", help="run only the tests whose names contain this")

    tasks.add_parser("coverage", help="measure which lines the native tests run")
    tasks.add_parser("scaling", help="time each operator at ten times each of its sizes")
    slips = tasks.add_parser("mutate", help="break lines of the kernels, and see if a test notices")
    slips.add_argument("--count", type=int, default=20, help="how many lines, one at a time")
    slips.add_argument("--seed", type=int, default=1, help="chooses the lines")
    search = tasks.add_parser("fuzz", help="run libFuzzer on the C API, under sanitizers")
    search.add_argument("target", nargs="?", help="by default, all")
    search.add_argument("--minutes", type=float, default=10, help="for each target; default 10")

    record = tasks.add_parser("abi", help="compare the C interface with its baseline")
    record.add_argument("--write", action="store_true", help="record additions in the baseline")
    record.add_argument("--force", action="store_true", help="with --write, record breaks too")

    semver = tasks.add_parser("semver", help="compare the crates' interfaces with a release's")
    semver.add_argument("revision", nargs="?", help="by default, the last tag")

    gpu = tasks.add_parser("gpu-check", help="test and time on a real GPU, with no network")
    gpu.add_argument("pieces", nargs="*", metavar="PIECE", help=", ".join(gpu_check.PIECES))
    gpu.add_argument("--pack", action="store_true", help="gather the headers to take along")
    gpu.add_argument("--rehearse", action="store_true", help="go as far as one can with no GPU")
    return top


def run_task(words: list[str]) -> None:
    """Runs the task that the words name."""
    # These two hand their arguments to a program that has its own.
    if words[:1] == ["demo"]:
        return programs.demo(words[1:])
    if words[:1] == ["bench"]:
        return programs.bench(words[1:])
    given = parser().parse_args(words)
    if given.task == "test":
        return testing.test(given.only, given.filter, full=given.full)
    if given.task == "conformance":
        return conformance.check(given.filter)
    if given.task == "coverage":
        return coverage.measure()
    if given.task == "scaling":
        return programs.scaling()
    if given.task == "mutate":
        return mutation.mutate(given.count, given.seed)
    if given.task == "lint":
        return lint.lint(given.only, fix=given.fix)
    if given.task == "onnxruntime":
        return onnx_library.build()
    if given.task == "package":
        return package.package()
    if given.task == "fuzz":
        return fuzzing.fuzz(given.target, given.minutes)
    if given.task == "abi":
        return abi.write(force=given.force) if given.write else abi.check()
    if given.task == "semver":
        return cargo_tools.semver(given.revision)
    if given.pack:
        return gpu_check.pack()
    return gpu_check.check(given.pieces, rehearse=given.rehearse)


if __name__ == "__main__":
    try:
        run_task(sys.argv[1:])
    except TaskError as error:
        sys.exit(f"./dev: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
