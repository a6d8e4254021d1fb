"""A process of this machine that builds cutoffs, and the handle by which the runner calls it.

It is a fresh interpreter that reads pickled calls from a pipe. A fork would inherit the locks of the caller's threads,
and `multiprocessing` would run the caller's script again, and leave its workers behind when it is killed.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, NamedTuple

import psutil

from hitherto.machine import CORES
from hitherto.runner import versions
from hitherto.runner.builder import Builder, Outcome
from hitherto.runner.executors import Snapshot, outcome_of
from hitherto.runner.states import PartitionStates
from hitherto.spec import Spec
from hitherto.store import Store, digest

_PROGRAM = """
from hitherto.machine import collect_garbage_seldom
collect_garbage_seldom()
from hitherto.runner.worker import serve
serve()
"""


class WorkerFailed(Exception):
    """With the worker's traceback."""


class Built(NamedTuple):
    outcome: Outcome
    warnings: list[tuple[str, type[Warning], str, int]]
    """The arguments of `warnings.warn_explicit`, so that the caller's own filters decide on each."""


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), CORES: "1"},
            start_new_session=True,  # Ctrl-C is for the runner, which then ends its workers.
        )

    def call(self, method: str, *arguments: Any) -> Any:
        """Calls a method of the worker's `Session`, and waits for its result."""
        assert self._process.stdin and self._process.stdout
        _send((method, arguments), self._process.stdin)
        result = pickle.load(self._process.stdout)
        if isinstance(result, WorkerFailed):
            raise result
        return result

    def memory(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close_pipes(self) -> None:
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


class Session:
    """What a worker holds between calls."""

    def load(self, snapshot: Snapshot, location: str, code: str) -> None:
        if code != code_version(snapshot.history.spec):
            raise RuntimeError("the code on disk is not the code that the runner has loaded")
        self.kind, self.graph, self.store = snapshot.kind(), snapshot.graph, Store(location)
        _ = self.kind.problem  # Its imports are slow, and no cutoff should wait for them.

    def write(self, path: str, content: bytes) -> None:
        self.store.write(path, content)

    def begin(self, stage: str) -> None:
        """The store has gained partitions since the last stage."""
        self.stage, self.builder = stage, Builder(self.kind, PartitionStates(self.store, self.graph))
        if stage != "features":
            self.kind.history.forget()

    def build(self, key: str) -> Built:
        with warnings.catch_warnings(record=True) as caught:
            outcome = outcome_of(self.builder, self.stage, key)
        return Built(outcome, [(str(each.message), each.category, each.filename, each.lineno) for each in caught])


def code_version(spec: Spec) -> str:
    return digest([versions.engine_version(), versions.own_code(spec)])


def serve() -> None:
    """A worker's whole life."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a model prints must not get among the replies.
    calls: SimpleQueue[tuple[str, tuple[Any, ...]]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    session = Session()
    with suppress(BrokenPipeError):
        while True:
            method, arguments = calls.get()
            try:
                result = getattr(session, method)(*arguments)
            except Exception:
                result = WorkerFailed(traceback.format_exc())
            _send(result, replies)
    os._exit(0)


def _listen(requests: IO[bytes], calls: SimpleQueue) -> None:
    """The pipe closes when the runner ends, however that ends. The worker then ends too, even within a fit."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(0)


def _send(value: Any, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, protocol=5)
    pipe.flush()
