"""Starts the mock server, opens channels on it and reads their accounts."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any

from benchmarks.peers.processes import ROOT


class Mock:
    def __init__(self, port: int) -> None:
        self._port = port

    def open(
        self,
        channel: str,
        tool: str,
        *,
        latency: float = 0.0,
        fault: str = "no fault",
        detailed: bool = False,
    ) -> str:
        """The channel's address. Opening one again empties its account."""
        library = tool.partition("-")[0]
        self._post(
            f"/{channel}/open", tool=library, latency=latency, fault=fault, detailed=detailed
        )
        return f"http://127.0.0.1:{self._port}/{channel}/v1"

    def account(self, channel: str) -> dict[str, Any]:
        return self._post(f"/{channel}/account")

    def _post(self, path: str, **body: Any) -> dict[str, Any]:
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=120)) as connection:
            connection.request("POST", path, json.dumps(body))
            return json.load(connection.getresponse())


@contextmanager
def serving() -> Iterator[Mock]:
    command = [sys.executable, "-m", "benchmarks.peers.server"]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        yield Mock(int(server.stdout.readline()))
