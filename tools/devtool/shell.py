"""Running commands, and the folders that the tasks share."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
IN_CI = os.environ.get("CI", "").lower() not in ("", "0", "false")
JOBS = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

Word = str | Path
Environment = Mapping[str, Word]


class TaskError(Exception):
    """A task cannot go on. The message says what to do about it."""


def say(text: str) -> None:
    """Prints a line that stays in order with the output of commands."""
    print(text, flush=True)


def run(
    *words: Word, env: Environment | None = None, cwd: Path = ROOT, timeout: float | None = None
) -> None:
    """Shows a command and runs it. `env` is added to the environment.

    After `timeout` seconds, it is ended together with the processes that it started.
    """
    command = [str(word) for word in words]
    shown = shlex.join(command).replace(f"{ROOT}/", "")
    shown = shown if len(shown) <= 200 else shown[:200] + " ..."
    say(f"$ {shown}")
    try:
        status = _call(command, _environment(env), cwd, timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TaskError(f"{shown}: {error}") from None
    if status != 0:
        raise TaskError(f"failed with status {status}: {shown}")


def _call(command: list[str], env: Mapping[str, str], cwd: Path, timeout: float | None) -> int:
    if timeout is None:
        return subprocess.call(command, env=env, cwd=cwd)
    with subprocess.Popen(command, env=env, cwd=cwd, start_new_session=True) as process:
        try:
            return process.wait(timeout)
        finally:
            if process.returncode is None:  # Also on Ctrl-C, which does not reach the new group.
                os.killpg(process.pid, signal.SIGKILL)


def _environment(added: Environment | None) -> dict[str, str]:
    return os.environ | {name: str(value) for name, value in (added or {}).items()}


def output_of(*words: Word, env: Environment | None = None) -> str | None:
    """What a command prints, or None if it fails or does not exist."""
    try:
        done = subprocess.run(
            words, cwd=ROOT, env=_environment(env), capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout
