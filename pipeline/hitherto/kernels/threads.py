"""Runs a kernel over slices of its work, on all cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba

_COMPILED: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy"}
# For code that allocates nothing, and so need not count the references to each array that it passes on.
_UNCOUNTED: dict[str, Any] = _COMPILED | {"_nrt": False}

kernel = numba.njit(**_COMPILED)
loop = numba.njit(**_UNCOUNTED)
inlined = numba.njit(**_UNCOUNTED, forceinline=True)

WORTH_A_THREAD = 20_000


def in_slices(work: Callable[..., Any], size: int, *arguments: Any, weight: int | None = None) -> None:
    """Calls `work(start, stop, *arguments)` over `range(size)`. No result may depend on where the slices fall."""
    threads = min(numba.config.NUMBA_NUM_THREADS, (weight or size) // WORTH_A_THREAD)  # type: ignore[attr-defined]
    if threads < 2:
        work(0, size, *arguments)
        return
    edges = [size * part // (2 * threads) for part in range(2 * threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda edge: work(*edge, *arguments), pairwise(edges)))
