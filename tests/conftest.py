import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["buckets"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the public `data/` and its `specs/`, which are not part of the project."""
    folder = Path(os.environ.get("HITHERTO_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public data is absent: set HITHERTO_SHARED to the folder that holds data/ and specs/")
    return folder


@pytest.fixture(autouse=True)
def keep_captured_output_open():
    """Keras's logger keeps the stream of the test that imported it, and closes that when Dagster sets up logging."""
    if absl_logging := sys.modules.get("absl.logging"):
        absl_logging.get_absl_handler().python_handler.stream = sys.__stderr__


@pytest.fixture
def hook():
    """A server on loopback, with the messages that it got, and the statuses that it has yet to answer with."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/hook-s3cret"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
