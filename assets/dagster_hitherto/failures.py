"""How a run that went wrong is shown: with its cause first, and as failed even where it was killed."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
import psutil

from hitherto.errors import HithertoError

_WORKER = "hitherto/worker"


class RunStopped(dg.Failure):
    """Dagster shows a `Failure` as it is. Any other error comes second, under a stack trace of Dagster's own."""

    def __init__(self, error: HithertoError) -> None:
        super().__init__(str(error))
        self.error = error


@contextmanager
def showing_the_cause() -> Iterator[None]:
    try:
        yield
    except HithertoError as error:
        raise RunStopped(error) from None


def worker_tag() -> dict[str, str]:
    """Names this process as the one that carries out a run."""
    process = psutil.Process()
    return {_WORKER: f"{socket.gethostname()} {process.pid} {_started(process):.0f}"}


def close_killed_runs(instance: dg.DagsterInstance) -> None:
    """Fails each unfinished run whose process was on this machine and is gone. Dagster's own launcher cannot tell."""
    statuses = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTED", "CANCELING")]
    for run in instance.get_runs(dg.RunsFilter(statuses=statuses)):
        # A re-execution inherits its parent's tags, and has them until its own step begins.
        parent = instance.get_run_by_id(run.parent_run_id) if run.parent_run_id else None
        worker = run.tags.get(_WORKER)
        if worker and not (parent and parent.tags.get(_WORKER) == worker) and _is_gone(worker):
            latest = instance.get_run_by_id(run.run_id)
            if latest and not latest.is_finished:
                instance.report_run_failed(latest, "The run's process was killed. What it had finished is kept.")


def _is_gone(worker: str) -> bool:
    host, pid, started = worker.rsplit(" ", 2)
    if host != socket.gethostname():
        return False
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE or abs(_started(process) - float(started)) > 2
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _started(process: psutil.Process) -> float:
    """Tells a process from a later one with its id. It counts from boot, so that setting the clock changes nothing."""
    return process.create_time() - psutil.boot_time()
