"""How kernels are compiled and spread over the cores. The only use of Numba's private options and of llvmlite."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from hitherto.machine import chosen_cores


def _can_cache() -> bool:
    """Numba refuses to cache where neither the package's folder nor the user's home can be written."""
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        logging.getLogger("hitherto").warning(
            "Compiled code cannot be kept, so each run compiles it again. Set NUMBA_CACHE_DIR to a writable folder."
        )
        return False
    return True


_CACHE = _can_cache()
_COMPILED: dict[str, Any] = {"nogil": True, "cache": _CACHE, "error_model": "numpy"}
# For code that allocates nothing, and so need not count the references to each array that it passes on.
_UNCOUNTED: dict[str, Any] = _COMPILED | {"_nrt": False}

compiled = numba.njit(nogil=True, cache=_CACHE)
"""With Python's errors, such as for a division by zero. The three below have NumPy's."""
kernel = numba.njit(**_COMPILED)
loop = numba.njit(**_UNCOUNTED)
inlined = numba.njit(**_UNCOUNTED, forceinline=True)

WORTH_A_THREAD = 20_000


def in_slices(work: Callable[..., Any], size: int, *arguments: Any, weight: int | None = None) -> None:
    """Calls `work(start, stop, *arguments)` over `range(size)`. No result may depend on where the slices fall."""
    cores = chosen_cores() or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    threads = min(cores, (weight or size) // WORTH_A_THREAD)
    if threads < 2:
        work(0, size, *arguments)
        return
    edges = [size * part // (2 * threads) for part in range(2 * threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda edge: work(*edge, *arguments), pairwise(edges)))


def _fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    return a(a, b, c), lambda context, builder, signature, arguments: builder.fma(*arguments)


def _prefetch(context: Any, address: Any) -> Any:
    """Hints that the memory at an address is about to be written. It cannot fault."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, pointer = ir.IntType(32), builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, word, word, word])
        for_writing, keep_near, is_data = word(1), word(3), word(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, for_writing, keep_near, is_data])

    return numba.types.void(address), build


# Two CPU instructions that Numba has no name for. LLVM supplies them on every processor.
fma: Any = intrinsic(_fma)
prefetch: Any = intrinsic(_prefetch)
