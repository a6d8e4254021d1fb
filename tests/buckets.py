"""Fixtures for S3 mocks on loopback, with dummy credentials and no look-up of any real ones."""

import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import fsspec
import pytest


@pytest.fixture
def point_s3_at(monkeypatch, tmp_path):
    s3fs = pytest.importorskip("s3fs")

    def point(port):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(tmp_path / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
            "no_proxy": "127.0.0.1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)

    yield point
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def bucket(point_s3_at):
    """The URL of a folder in a new bucket."""
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    point_s3_at(server.get_host_and_port()[1])
    name = uuid.uuid4().hex  # The mock's buckets outlive its server.
    fsspec.filesystem("s3").mkdir(name)
    yield f"s3://{name}/shop"
    server.stop()


@pytest.fixture
def refusing_bucket(point_s3_at):
    """The URL of a folder on a server that answers every request with 403."""

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_PUT = do_GET

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        point_s3_at(server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield "s3://private/shop"
        server.shutdown()
