"""Spreads cutoffs and entity shards over `dask.distributed`.

Workers load one snapshot of the clean tables from the store, so they need no access to the sources. They hand their
outcomes back, and only the runner writes partitions: a worker that dies leaves nothing behind.
"""

import logging
import math
import pickle
import re
import threading
import uuid
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hitherto.checks.leaks import feature_verdicts
from hitherto.errors import HithertoError, InputError
from hitherto.frames import stack
from hitherto.kinds.base import Kind
from hitherto.runner.builder import Builder, Outcome, features_outcome
from hitherto.runner.executors import Outcomes, Snapshot, outcome_of
from hitherto.runner.graph import BuildGraph
from hitherto.runner.states import PartitionStates
from hitherto.runner.versions import engine_version
from hitherto.store import Store
from hitherto.verdict import Verdict

ROWS_A_SHARD = 250_000
# A task's error is raised to the user, so the workers need not log it too.
_LOCAL_WORKERS: dict[str, Any] = {
    "threads_per_worker": 1,
    "memory_limit": 0,
    "host": "127.0.0.1",
    "dashboard_address": None,
    "silence_logs": logging.CRITICAL,
}
_LOADING = threading.Lock()

Shard = tuple[np.ndarray, pd.DataFrame, list[Verdict]]


@dataclass(frozen=True)
class StoredSnapshot:
    location: str
    path: str
    engine: str


class Cluster:
    """The `Executor` of `--dask`."""

    def __init__(self, address: str, builder: Builder) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--dask needs dask.distributed. Install hitherto[cluster].") from None
        try:
            if address == "local":
                self.client = Client(**_LOCAL_WORKERS)
            else:
                self.client = Client(address, timeout=15, set_as_default=False)
            self.client.wait_for_workers(1, timeout=120)
        except (OSError, ValueError) as error:
            raise InputError(f"--dask {address}: no scheduler with workers answers there: {error}") from None
        self.kind, self.graph, self.store = builder.kind, builder.graph, builder.states.store
        self.snapshot = StoredSnapshot(self.store.location, f"snapshots/{uuid.uuid4().hex}.pickle", engine_version())

    def close(self) -> None:
        self.client.close()
        self.store.remove(self.snapshot.path)

    def build(self, builder: Builder, stage: str, keys: list[str]) -> Outcomes:
        """Each cutoff's outcome, as it is finished. The scheduler gives a lost worker's tasks to the others."""
        from distributed.comm import CommClosedError

        try:
            yield from self._outcomes(stage, keys)
        except Exception as error:
            # A client that has lost its scheduler raises many kinds of error, by what it was doing.
            if self.client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise HithertoError(
                f"--dask: the scheduler was lost while building {stage}. Run again when it is back: "
                "what was finished is kept."
            ) from error

    def _outcomes(self, stage: str, keys: list[str]) -> Outcomes:
        from distributed import KilledWorker, as_completed

        self._share()
        workers = max(len(self.client.nthreads()), 1)
        shards = dict.fromkeys(keys, 1)
        if stage == "features":
            shards = {key: self._shards(key, math.ceil(workers / len(keys))) for key in keys}
            tasks = [(key, _shard, key, index, shards[key]) for key in keys for index in range(shards[key])]
        else:
            call = uuid.uuid4().hex
            tasks = [(key, _build, key, stage, call) for key in keys]  # type: ignore[misc]
        running = {self.client.submit(task, self.snapshot, *args, pure=False): key for key, task, *args in tasks}
        finished: dict[str, list] = {}
        for future in as_completed(list(running), loop=self.client.loop):
            key = running.pop(future)
            try:
                finished.setdefault(key, []).append(future.result())
            except KilledWorker:
                raise HithertoError(f"{stage} {key} ended every worker that tried it. Give them more memory.") from None
            future.release()
            if len(finished[key]) == shards[key]:
                parts = finished.pop(key)
                yield key, self._joined(key, parts) if stage == "features" else parts[0]

    def _share(self) -> None:
        if self.snapshot.path not in (present := self.store.files("snapshots")):
            for left_by_a_killed_run in present if self.store.is_local else ():
                if re.fullmatch(r"snapshots/[0-9a-f]{32}\.pickle", left_by_a_killed_run):
                    self.store.remove(left_by_a_killed_run)
            self.store.write(self.snapshot.path, pickle.dumps(Snapshot.of(self.kind, self.graph), 5))

    def _shards(self, key: str, idle_workers: int) -> int:
        rows = self.graph.rows[key]
        return max(min(idle_workers, rows), math.ceil(rows / ROWS_A_SHARD), 1)

    def _joined(self, key: str, shards: list[Shard]) -> Outcome:
        """The shards' rows back in their order. Each check has the verdict of its first shard to fail, or to pass."""
        shards.sort(key=lambda shard: shard[0][0] if len(shard[0]) else math.inf)
        order = np.argsort(np.concatenate([positions for positions, _, _ in shards]))
        features = stack([frame for _, frame, _ in shards]).iloc[order]
        verdicts = []
        for of_check in zip(*(shard[2] for shard in shards), strict=True):
            verdict = min(of_check, key=lambda verdict: verdict.passed)
            if verdict.passed and len(shards) > 1:
                verdict = replace(verdict, message=f"In all {len(shards)} shards. In the first: {verdict.message}")
            verdicts.append(verdict)
        return features_outcome(self.kind, key, features, verdicts)


def _shard(snapshot: StoredSnapshot, key: str, index: int, count: int) -> Shard:
    """The features of a share of the entities. Groups and peers are still drawn from all of them."""
    with _LOADING:
        kind, _ = _load(snapshot)
    rows = kind.rows(cutoff := kind.calendar.cutoff(key))
    entities = rows.groupby(kind.spec.entity, sort=False, dropna=False).ngroup().to_numpy()
    positions = np.flatnonzero(entities % count == index)
    return positions, *feature_verdicts(kind.at(cutoff), rows.iloc[positions].reset_index(drop=True))


def _build(snapshot: StoredSnapshot, key: str, stage: str, call: str) -> Outcome:
    with _LOADING:
        builder = _builder(snapshot, call, threading.get_ident())
    return outcome_of(builder, stage, key)


@lru_cache(maxsize=1)
def _builder(snapshot: StoredSnapshot, call: str, thread: int) -> Builder:
    """Each call has its own, since the store has gained partitions since the last. So has each thread."""
    kind, graph = _load(snapshot)
    return Builder(kind, PartitionStates(Store(snapshot.location), graph))


@lru_cache(maxsize=1)
def _load(snapshot: StoredSnapshot) -> tuple[Kind, BuildGraph]:
    if snapshot.engine != engine_version():
        raise HithertoError("a Dask worker has other versions of Hitherto or its libraries. Install the same on all.")
    store = Store(snapshot.location)
    content = store.read(snapshot.path)
    if content is None:
        raise HithertoError(f"a Dask worker cannot see {store.url('')}. Choose an --out that all machines share.")
    loaded: Snapshot = pickle.loads(content)
    return loaded.kind(), loaded.graph
