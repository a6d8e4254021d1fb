"""Whether a source has changed, found without reading it. An idle run needs only this, so it imports no pandas."""

import hashlib
import re
import time
from pathlib import Path
from typing import Any

from hitherto.sources.locations import SourceFile, find_files, type_of_source
from hitherto.spec import Spec

_TICK_SECONDS, _COARSE_TICK_SECONDS = 0.02, 2
_VERSION = re.compile("etag|md5|mtime|modif|updated|created", re.IGNORECASE)


def source_signature(spec: Spec, name: str, quick: bool = False) -> str:
    """A digest that changes when the source's rows do. `quick` is cheaper on a database server, but sees less."""
    return hashlib.sha256(ascii(type_of_source(spec, name).state(spec, name, quick)).encode()).hexdigest()[:32]


def files_state(spec: Spec, name: str, quick: bool) -> Any:
    files = find_files(str(spec.tables[name].source), spec.folder, f"tables.{name}.source")
    return [(file.location, _remote_state(file) if file.remote else file_state(Path(file.location))) for file in files]


def _remote_state(file: SourceFile) -> Any:
    versions = sorted((key, str(value)) for key, value in file.info.items() if value and _VERSION.search(key))
    return file.info.get("size"), versions or time.time_ns()  # A size alone proves nothing.


def file_state(path: Path) -> tuple[int, ...]:
    """What any write changes, even one that keeps the size and puts the modification time back.

    Writes within one tick of the file system's clock get the same time, so the tick of the last one is waited out.
    """
    changed = path.stat().st_ctime_ns
    tick = _TICK_SECONDS if changed % 10**9 else _COARSE_TICK_SECONDS
    if 0 <= (age := time.time() - changed / 1e9) < tick:
        time.sleep(tick - age)
    state = path.stat()
    return state.st_size, state.st_mtime_ns, state.st_ctime_ns
