"""moto on loopback: `python -m tests.support.s3_server [SECONDS]` prints its URL and serves.

Each request waits those seconds first. They take turns, as moto's conditions are not atomic.
"""

import logging
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def s3_server(latency=0):
    command = [sys.executable, "-m", "tests.support.s3_server", str(latency)]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def main(latency="0"):
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    moto, one_at_a_time = DomainDispatcherApplication(create_backend_app), threading.Lock()

    def application(environment, start_response):
        time.sleep(float(latency))
        with one_at_a_time:
            return moto(environment, start_response)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
