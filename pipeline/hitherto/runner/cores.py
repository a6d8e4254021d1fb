"""Spreads a stage's cutoffs over this machine's cores.

The runner's own process builds cutoffs from the start, and workers join it only where enough work and memory remain.
Whatever fails in a worker is built again by the runner, so a worker can save time, but never cause or change an error.
"""

import logging
import threading
import time
import warnings
import weakref
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import psutil

from hitherto import machine
from hitherto.runner import versions
from hitherto.runner.builder import Builder
from hitherto.runner.executors import Outcomes, Snapshot, outcome_of
from hitherto.runner.worker import Built, Worker, code_version

START_SECONDS = 2.5
"""What a process spends on imports and on loading kernels, before its first cutoff."""
WARM_UP_SECONDS = 1.2
"""What a stage's first cutoff may spend on them, which the others do not."""
INDEXED_ROWS_A_SECOND = 2_000_000
FITTED_VALUES_A_SECOND = 10_000_000
"""Rows x features. It is on the quick side, and only decides how soon workers start."""
BYTES_A_VALUE = 24
"""A fit holds its training rows as they were read, stacked and encoded."""
MEMORY_SHARE = 0.5
"""Of what is free, for all workers together."""
_LOOK_EVERY_SECONDS = 0.1
_log = logging.getLogger("hitherto")


class Batch:
    """The cutoffs of one stage. Each process takes the next when it is free."""

    def __init__(self, builder: Builder, stage: str, keys: list[str]) -> None:
        self.builder, self.stage = builder, stage
        self.results: dict[str, Future[Built | None]] = {key: Future() for key in keys}
        """None where a worker failed."""
        self.waiting = deque(keys)
        store = builder.states.store
        self.files = store.files("manifests") | store.files() if "memory" in store.fs.protocol else {}
        """The files that a worker cannot open for itself, with their stamps."""
        self._fits = _values_to_fit(builder)
        self._last_seconds = deque([0.0, 0.0], maxlen=2)
        self._busy_since: float | None = None

    def take(self) -> str | None:
        with suppress(IndexError):
            return self.waiting.popleft()
        return None

    def build_here(self, key: str) -> None:
        """An error waits for its turn, so that the earliest cutoff's is raised, and all before it is kept."""
        self._busy_since = start = time.process_time()
        try:
            self.results[key].set_result(Built(outcome_of(self.builder, self.stage, key), []))
        except Exception as error:
            self.waiting.clear()
            self.results[key].set_exception(error)
        self._busy_since = None
        self._last_seconds.append(time.process_time() - start)

    def workers_worth_starting(self) -> int:
        """As many as would each get more work than it costs to start one."""
        since, waiting, last = self._busy_since, self.waiting.copy(), self._last_seconds.copy()
        running = 0 if since is None else time.process_time() - since
        timed = max(min(last), max(running, *last) - WARM_UP_SECONDS) * len(waiting)
        fits = [values for key, values in self._fits.items() if self.stage == "features" or key in waiting]
        seconds = max(timed, sum(fits) / FITTED_VALUES_A_SECOND if len(fits) > 1 else 0)
        start = START_SECONDS + sum(map(len, self.builder.kind.history.tables.values())) / INDEXED_ROWS_A_SECOND
        return min(int(seconds / start) - 1, len(waiting))

    def memory_of_a_worker(self) -> int:
        """A worker holds what this process does, and the largest fit may yet be to come."""
        return psutil.Process().memory_info().rss + BYTES_A_VALUE * max(self._fits.values(), default=0)


class Slot:
    """A worker, and the thread that hands it one cutoff after another."""

    def __init__(self, batch: Batch) -> None:
        self.worker = Worker()
        self.has_failed = False
        self._thread = ThreadPoolExecutor(1, "hitherto-worker")
        self._files: dict[str, str] | None = None
        self.join(batch)

    def join(self, batch: Batch) -> None:
        self._thread.submit(self._serve, batch)

    def close(self) -> None:
        self.worker.kill()
        self._thread.shutdown()
        self.worker.close_pipes()

    def _serve(self, batch: Batch) -> None:
        if self.has_failed or not batch.waiting:
            return
        key = None
        try:
            self._prepare(batch)
            while key := batch.take():
                batch.results[key].set_result(self.worker.call("build", key))
        except Exception as error:
            self.has_failed = True
            self.worker.kill()
            _log.info("A worker has ended, and its work goes to the others: %r", error)
            if key:
                batch.results[key].set_result(None)

    def _prepare(self, batch: Batch) -> None:
        kind, store = batch.builder.kind, batch.builder.states.store
        if self._files is None:
            self.worker.call("load", Snapshot.of(kind, batch.builder.graph), store.location, code_version(kind.spec))
            self._files = {}
        for path, stamp in batch.files.items():
            if self._files.get(path) != stamp and (content := store.read(path)) is not None:
                self.worker.call("write", path, content)
        self._files = batch.files
        self.worker.call("begin", batch.stage)


class Cores:
    """The default `Executor`. Its workers last from stage to stage, and its outcomes come in order."""

    def __init__(self) -> None:
        self._slots: list[Slot] = []
        self._warned: dict[Any, Any] = {}
        weakref.finalize(self, _close_all, self._slots)

    def close(self) -> None:
        _close_all(self._slots)

    def build(self, builder: Builder, stage: str, keys: list[str]) -> Outcomes:
        # A worker imports the user's modules afresh, and would miss what the user's program has set in them.
        may_spread = machine.chosen_cores() or not versions.names_own_code(builder.kind.spec)
        if len(keys) < 2 or not may_spread or (cores := machine.usable_cores()) < 2:
            yield from builder.build(stage, keys)
            return
        batch, ended = Batch(builder, stage, keys), threading.Event()
        for slot in self._slots:
            slot.join(batch)
        scaler = threading.Thread(target=self._scale, args=(batch, cores - 1, ended), daemon=True)
        scaler.start()
        try:
            for key in keys:
                while not batch.results[key].done() and (own := batch.take()):
                    batch.build_here(own)
                built = batch.results[key].result() or Built(outcome_of(builder, stage, key), [])
                del batch.results[key]
                for warning in built.warnings:
                    warnings.warn_explicit(*warning, registry=self._warned)
                yield key, built.outcome
        finally:
            batch.waiting.clear()
            ended.set()
            scaler.join()
            if batch.results:  # The stage was cut short, and workers may still be at it.
                self.close()

    def _scale(self, batch: Batch, most: int, ended: threading.Event) -> None:
        """Starts workers while that pays and they fit the budget, and ends one if memory runs short after all."""
        while not ended.wait(_LOOK_EVERY_SECONDS):
            working = [slot for slot in self._slots if not slot.has_failed]
            free = machine.free_memory()
            room = (free + sum(slot.worker.memory() for slot in working)) / batch.memory_of_a_worker()
            if working and free < working[-1].worker.memory() / 2:
                working[-1].has_failed = True
                working[-1].worker.kill()
            elif len(working) == len(self._slots):
                wanted = min(most, batch.workers_worth_starting(), int(room * MEMORY_SHARE))
                try:
                    self._slots.extend(Slot(batch) for _ in range(wanted - len(working)))
                except (OSError, RuntimeError) as error:
                    _log.info("No worker could be started: %r", error)
                    return


def _close_all(slots: list[Slot]) -> None:
    while slots:
        slots.pop().close()


def _values_to_fit(builder: Builder) -> dict[str, int]:
    """Rows x features in the training rows of each cutoff whose models are yet to be fitted."""
    graph, width = builder.graph, len(builder.kind.features)
    return {
        key: width * sum(graph.rows[earlier] for earlier in graph.training_cutoffs(key))
        for key in graph.trains_from
        if builder.states.state("models", key) is None
    }
