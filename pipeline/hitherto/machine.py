"""How a run uses this machine: its cores and its memory."""

import atexit
import gc
import os
import time
from contextlib import suppress
from pathlib import Path

from hitherto.errors import InputError

CORES = "HITHERTO_CORES"
_FULL_COLLECTION_EVERY = 200
"""In collections of the middle generation. Python's default is 10."""
_SMALL_RUN_SECONDS = 5
_CGROUP = Path("/sys/fs/cgroup")
_CGROUP_FILES = (("memory.max", "memory.current"), ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes"))


def chosen_cores() -> int | None:
    """The user's limit, if there is one."""
    if not (value := os.environ.get(CORES, "").strip()):
        return None
    if not value.isdecimal() or int(value) < 1:
        raise InputError(f'{CORES} is "{value}". Set it to a whole number from 1 up, or unset it to use every core.')
    return int(value)


def usable_cores() -> int:
    """The user's limit, or else all that this process may run on.

    `OMP_NUM_THREADS` counts too, since it is how job schedulers and pools of processes give each its share.
    """
    if chosen := chosen_cores():
        return chosen
    from joblib import cpu_count

    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), max(int(share), 1)) if share.isdecimal() else cpu_count()


def free_memory() -> int:
    """In bytes. In a container, the machine's figure ignores the container's limit."""
    import psutil

    free = psutil.virtual_memory().available
    for names in _CGROUP_FILES:
        with suppress(OSError, ValueError):  # There is no such file, or the limit is "max".
            limit, used = (int((_CGROUP / name).read_text()) for name in names)
            free = min(free, limit - used)
    return free


def collect_garbage_seldom() -> None:
    """For Hitherto's own processes only. Full collections scan all that was imported, and slow small runs.

    A longer run goes back to the usual pace, or each cutoff's training rows would pile up in cycles.
    """
    usual = gc.get_threshold()

    def end_with_small_runs(phase: str, info: dict[str, int]) -> None:
        if time.process_time() > _SMALL_RUN_SECONDS:
            gc.set_threshold(*usual)

    gc.set_threshold(*usual[:2], _FULL_COLLECTION_EVERY)
    gc.callbacks.append(end_with_small_runs)
    atexit.register(gc.freeze)  # Spares the last one, at exit.
