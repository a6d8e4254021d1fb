"""Where the commands keep Dagster's history of runs. An idle `hitherto run` looks here without importing Dagster."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from filelock import FileLock

from hitherto.errors import HithertoError, InputError
from hitherto.runner import Runner
from hitherto.sources import redact
from hitherto.spec import Spec
from hitherto.store import digest

if TYPE_CHECKING:
    import dagster as dg

_QUIET = {
    "telemetry": {"enabled": False},
    # Capturing a step's output takes the terminal away from the progress bars.
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
}
_OWN = {
    "nux": {"enabled": False},
    # For a run that was killed before its step began. `failures.close_killed_runs` finds the others.
    "run_monitoring": {"enabled": True, "start_timeout_seconds": 900},
}


def prepare_home(spec: Spec, out: str | None) -> Path:
    """`DAGSTER_HOME` where it is set. Otherwise a folder with the results, which is made on first use."""
    home = _folder(spec, out)
    if chosen := os.environ.get("DAGSTER_HOME"):
        if not home.is_dir():
            raise InputError(f'DAGSTER_HOME is "{chosen}", which is not a folder. Create it, or unset the variable.')
        return home
    event_log = {"module": "dagster_hitherto.event_log", "class": "PooledEventLog", "config": {"base_dir": str(home)}}
    settings = yaml.safe_dump(_QUIET | _OWN | {"event_log_storage": event_log})
    file = home / "dagster.yaml"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            # The settings hold the folder's own path, so they are written again after it has been moved or copied.
            if not file.exists() or file.read_text(encoding="utf-8") != settings:
                file.write_text(settings, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"cannot write to {home.parent}: {error.strerror}. Choose another folder with --out."
        ) from None
    return home


@contextmanager
def open_instance(home: Path) -> Iterator["dg.DagsterInstance"]:
    import dagster as dg
    from sqlalchemy.exc import DatabaseError

    try:
        # Dagster creates its tables on first use, and two commands that do so at once would collide.
        with FileLock(home / "lock"):
            instance = dg.DagsterInstance.local_temp(str(home), overrides=_QUIET)
            instance.get_runs_count()
            instance.has_asset_key(dg.AssetKey("report"))
        with instance:
            yield instance
    except DatabaseError as error:
        raise HithertoError(
            f"cannot use Dagster's history in {home}: {redact(str(error.orig))}. "
            "Make room on the disk, or move the history aside: the results do not depend on it."
        ) from None


def is_caught_up(runner: Runner, out: str | None) -> bool:
    """Whether the history was last seen to show the results, with no new cutoff and no unsuccessful run since."""
    with suppress(OSError):
        return _note(runner, out).read_text(encoding="utf-8") == _state(runner, out)
    return False


def note_caught_up(runner: Runner, out: str | None) -> None:
    if state := _state(runner, out):
        with suppress(OSError):  # The note only saves time.
            _note(runner, out).parent.mkdir(exist_ok=True)
            _note(runner, out).write_text(state, encoding="utf-8")


def _folder(spec: Spec, out: str | None) -> Path:
    if chosen := os.environ.get("DAGSTER_HOME"):
        return Path(chosen).expanduser().resolve()
    return (Path(out) if out and "://" not in out else spec.folder / "output").expanduser().resolve() / ".dagster"


def _note(runner: Runner, out: str | None) -> Path:
    return _folder(runner.spec, out) / "caught_up" / digest([runner.spec.name, runner.project.tenant])


def _state(runner: Runner, out: str | None) -> str | None:
    """None where only Dagster can tell: the history is not in SQLite, or a run has not ended."""
    runs = _folder(runner.spec, out) / "history" / "runs.db"
    try:
        with closing(sqlite3.connect(f"{runs.as_uri()}?mode=rw", uri=True)) as database:
            unsuccessful = dict(database.execute("SELECT run_id, status FROM runs WHERE status != 'SUCCESS'"))
    except sqlite3.Error:
        return None
    if set(unsuccessful.values()) - {"FAILURE", "CANCELED"}:
        return None
    return digest([runner.graph.cutoffs, sorted(unsuccessful)])
