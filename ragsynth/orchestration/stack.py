"""A Prefect server, the pool, the deployments and a worker, all on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from ragsynth.errors import InputError, Stopped
from ragsynth.progress import log
from ragsynth.settings.loading import WORKSPACE

POOL = "ragsynth"
_PREFECT = (sys.executable, "-m", "prefect")
_PATIENCE = 300  # seconds; a new database takes a minute on a small machine


@dataclass(frozen=True)
class Running:
    url: str
    processes: dict[str, subprocess.Popen[bytes]]

    def wait(self) -> None:
        while True:
            self.check()
            time.sleep(0.5)

    def check(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise Stopped(
                    f"The Prefect {name} ended with code {process.returncode}; see above."
                )

    def until_there(self, path: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            self.check()
            with suppress(httpx.TransportError):
                if httpx.get(self.url + path, trust_env=False).is_success:
                    return
            time.sleep(0.5)
        raise Stopped(f"Prefect did not answer at {self.url}{path} within {_PATIENCE} seconds.")


@contextmanager
def stack(port: int) -> Iterator[Running]:
    if not Path("prefect.yaml").is_file():
        raise InputError("There is no prefect.yaml here. Write a workspace with `ragsynth init`.")
    port = _free(port)
    running = Running(f"http://127.0.0.1:{port}/api", {})
    environment = os.environ | {
        "PREFECT_API_URL": running.url,
        WORKSPACE: str(Path.cwd()),
        # The worker starts each flow run with the `python` and `prefect` that it finds first.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
    }
    with ExitStack() as cleanup:
        cleanup.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )

        def start(name: str, *arguments: str) -> None:
            log.info("Starting the Prefect %s", name)
            command = [*_PREFECT, name, "start", *arguments]
            running.processes[name] = subprocess.Popen(command, env=environment, stdout=sys.stderr)
            cleanup.callback(_stop, running.processes[name])

        start("server", "--host", "127.0.0.1", "--port", str(port))
        running.until_there("/health")
        # The worker makes the pool. `work-pool create` would look for templates on GitHub.
        start("worker", "--pool", POOL, "--type", "process")
        running.until_there(f"/work_pools/{POOL}")
        deploy = [*_PREFECT, "--no-prompt", "deploy", "--all"]
        deployed = subprocess.run(deploy, env=environment, capture_output=True, text=True)
        if deployed.returncode:
            raise InputError(f"`prefect deploy --all` failed:\n{deployed.stdout}{deployed.stderr}")
        for note in re.findall(r"A schedule is paused.*", deployed.stderr):
            log.warning("%s", note)
        yield running


def _free(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {error.strerror}. Choose one with --port."
        ) from None


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
