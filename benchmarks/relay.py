"""A model server on loopback whose replies are written outside, from the prompt alone.

Each request appears in a folder as N.request.txt, and is answered once N.reply.json is beside it.
"""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ragsynth.records import digest


class Relay(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}/v1"
        folder.mkdir(parents=True, exist_ok=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in body["messages"])
        name = digest(prompt, length=8)
        (self.server.folder / f"{name}.request.txt").write_text(prompt)
        while not (reply := self.server.folder / f"{name}.reply.json").exists():
            time.sleep(0.5)
        time.sleep(0.5)  # the file may be half written
        message = {"role": "assistant", "content": reply.read_text()}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        data = json.dumps({"id": name, "model": body["model"], "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
