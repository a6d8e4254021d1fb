"""Where the commands keep Dagster's history of runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import yaml
from filelock import FileLock
from sqlalchemy.exc import DatabaseError

from hitherto.errors import HithertoError, InputError
from hitherto.sources import redact
from hitherto.spec import Spec

_QUIET = {
    "telemetry": {"enabled": False},
    # Capturing a step's output takes the terminal away from the progress bars.
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
}


def prepare_home(spec: Spec, out: str | None) -> Path:
    """`DAGSTER_HOME` where it is set. Otherwise a folder with the results, which is made on first use."""
    if chosen := os.environ.get("DAGSTER_HOME"):
        if not Path(chosen).expanduser().is_dir():
            raise InputError(f'DAGSTER_HOME is "{chosen}", which is not a folder. Create it, or unset the variable.')
        return Path(chosen).expanduser().resolve()
    home = (Path(out) if out and "://" not in out else spec.folder / "output").expanduser().resolve() / ".dagster"
    event_log = {"module": "dagster_hitherto.event_log", "class": "PooledEventLog", "config": {"base_dir": str(home)}}
    settings = yaml.safe_dump(_QUIET | {"nux": {"enabled": False}, "event_log_storage": event_log})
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
def open_instance(home: Path) -> Iterator[dg.DagsterInstance]:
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
