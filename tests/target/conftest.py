import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ragsynth.settings import secrets


class Exchange(BaseHTTPRequestHandler):
    """One request to a test's server, with the means to answer it."""

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        with suppress(ConnectionError):
            if callable(self.server.script):
                self.server.script(self)
            else:
                self.reply(self.server.script)

    do_GET = do_PUT = do_POST

    @property
    def json(self):
        return json.loads(self.body)

    def start(self, status=200, content_type="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def reply(self, body, status=200, content_type="application/json", **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.start(status, content_type, Content_Length=len(data), **headers)
        self.wfile.write(data)

    def stream(self, *events):
        """A string is sent as it is, and anything else as one event's JSON."""
        self.start(content_type="text/event-stream")
        for event in events:
            text = event if isinstance(event, str) else f"data: {json.dumps(event)}\n\n"
            self.wfile.write(text.encode())

    def forever(self, data):
        while not self.server.closing.wait(0.02):
            self.wfile.write(data)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture
def server():
    """Starts a loopback server that runs a function of the exchange, or sends a fixed reply."""
    with ExitStack() as stack:

        def start(script):
            started = stack.enter_context(Server(("127.0.0.1", 0), Exchange))
            started.script, started.requests, started.closing = script, [], threading.Event()
            started.url = f"http://127.0.0.1:{started.server_address[1]}"
            threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(started.shutdown)
            stack.callback(started.closing.set)
            return started

        yield start


@pytest.fixture(autouse=True)
def forget_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_known", set())
