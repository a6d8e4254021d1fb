"""Two CPU instructions that Numba has no name for. LLVM supplies them on every processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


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

    return types.void(address), build


fma: Any = intrinsic(_fma)
prefetch: Any = intrinsic(_prefetch)
