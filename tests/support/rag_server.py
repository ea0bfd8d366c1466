"""A target on loopback whose replies a test chooses."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class JsonServer(ThreadingHTTPServer):
    """`reply(body)` gives the JSON to send, or a status to fail with, and maybe headers."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.reply = reply
        self.received = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(body)
        reply = self.server.reply(body)
        reply, headers = reply if isinstance(reply, tuple) else (reply, {})
        data = json.dumps(reply).encode()
        with suppress(ConnectionError):
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def knowing(goldens):
    """A perfect system: the evidence as its context, and the reference as its answer."""
    known = {golden["user_input"]: golden for golden in goldens}

    def reply(body):
        golden = known[body["question"]]
        answer = golden["reference"] or "I don't know."
        return {"answer": answer, "contexts": golden["reference_contexts"]}

    return reply
