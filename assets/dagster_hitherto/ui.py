"""Dagster's web server and daemon, for as long as `hitherto ui` runs."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from dagster_hitherto.home import open_instance, prepare_home
from hitherto.errors import HithertoError, InputError
from hitherto.validate import read_spec

HOST = "127.0.0.1"
PATIENCE_SECONDS = 15


def serve(paths: Sequence[Path], out: str | None, port: int, on_ready: Callable[[str], None]) -> None:
    """Returns when it is interrupted or terminated, and leaves no process behind."""
    if _is_listening(port):
        raise InputError(f"port {port} is in use. Choose another with --port.")
    home = prepare_home(read_spec(paths[0]), out)
    with open_instance(home):
        pass  # The tables now exist, before the web server and the daemon would race to create them.
    environment = os.environ | {
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "HITHERTO_SPECS": os.pathsep.join(str(path.resolve()) for path in paths),
        "HITHERTO_OUT": str(Path(out).expanduser().resolve()) if out and "://" not in out else out or "",
    }
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", "dagster_hitherto.workspace"]
    options = ["--host", HOST, "--port", str(port)]
    # Dagster only stops on a signal that its parent does not ignore, and a shell's background job ignores SIGINT.
    for stop in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(stop, signal.default_int_handler)
    log = home / "ui.log"
    with log.open("wb") as file:
        server = subprocess.Popen(
            [*command, *options], env=environment, cwd=home, stdout=file, stderr=file, start_new_session=True
        )
    try:
        while server.poll() is None and not _is_listening(port):
            time.sleep(0.2)
        if server.poll() is None:
            on_ready(f"http://{HOST}:{port}")
        server.wait()
    except KeyboardInterrupt:
        _stop(server)
    else:
        raise HithertoError(f"Dagster's web server or daemon stopped. Its log is {log}")


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _stop(server: subprocess.Popen[bytes]) -> None:
    """Asks the services, and then any run, which records that it was stopped. A second interrupt kills them all."""
    family = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
    with suppress(KeyboardInterrupt):
        for asked in (family[:1], family):
            _signal_each(asked, psutil.Process.terminate)
            psutil.wait_procs(asked, timeout=PATIENCE_SECONDS)
    _signal_each(family, psutil.Process.kill)
    server.wait()


def _signal_each(processes: Sequence[psutil.Process], send: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            send(process)
