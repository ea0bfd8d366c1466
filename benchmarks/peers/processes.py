"""Runs a tool as a whole process, in a scratch folder and with nothing to call but the mock."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
_ENVIRONMENT = {
    "PYTHONPATH": str(ROOT),
    "OPENAI_API_KEY": "sk-mock",
    "NO_PROXY": "127.0.0.1",
    "DO_NOT_TRACK": "1",
    "RAGAS_DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "YES",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "DEEPEVAL_NO_INSPECT_PROMPT": "1",
    "ERROR_REPORTING": "0",
}
# A user's own settings would change the run, or send its results to their account.
_DROPPED = ("RAGSYNTH_", "OPENAI_", "DEEPEVAL_", "CONFIDENT_", "LANGCHAIN_", "LANGSMITH_")


@dataclass(frozen=True)
class Spent:
    wall: float
    cpu: float
    megabytes: float  # peak RSS


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="ragsynth-peers-") as folder:
        yield Path(folder)


def environment(**more: str) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}
    return kept | _ENVIRONMENT | more


@contextmanager
def started(command: list[str], folder: Path, **variables: str) -> Iterator[subprocess.Popen]:
    """Killed on the way out, with SIGKILL, if it is still running."""
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment(**variables),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def run(command: list[str], folder: Path, limit: float, **variables: str) -> Spent:
    began = time.monotonic()
    with started(command, folder, **variables) as process:
        watchdog = threading.Timer(limit, process.kill)
        watchdog.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            watchdog.cancel()
        wall = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise failure(command, folder, f"ended with {process.returncode} after {wall:.0f} s")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Spent(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def failure(command: list[str], folder: Path, what: str) -> SystemExit:
    return SystemExit(f"{' '.join(command)} {what}:\n{(folder / 'log').read_text()[-3000:]}")
