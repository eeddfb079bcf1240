"""How the rules are compiled and cached.

`@rule` marks a function that compiled code calls; it is inlined and may not allocate.
`@kernel` marks one that Python calls; its machine code is cached on disk.
No two arguments of either may share memory that the function writes.

A kernel is compiled anew when it, or any function or constant that it reaches, has changed.
"""

import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.core.errors import NumbaError, TypingError
from numba.core.typed_passes import NativeLowering
from numba.extending import register_jitable

from ...common.arrays import Array
from ...common.errors import RuleError
from ...common.fingerprints import code_digest, source_digest
from . import checked_lowering, mistakes
from .kernel_cache import KernelCache

Record: TypeAlias = Any  # one element of a record array, with its fields as attributes
Function = TypeVar("Function", bound=Callable[..., Any])

COMPILED: bool = not numba.config.DISABLE_JIT


class _NoAliasCompiler(Compiler):  # type: ignore[misc]
    """Promises LLVM that arguments do not overlap, so it can keep fields in registers."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


# Numba may try a rule again with other types, and it keeps only the text of an error. So a mistake
# goes up through it as a mark, and is raised only if the whole kernel fails.
_MARK, _marked = re.compile(r"<mistake (\d+)>"), list[str]()


class _KernelCompiler(_NoAliasCompiler):
    def compile_extra(self, func: Any) -> Any:
        try:
            return super().compile_extra(func)
        except NumbaError as error:
            if mark := _MARK.search(str(error)):
                raise RuleError(_marked[int(mark[1])]) from None
            raise


class _CheckedCompiler(_NoAliasCompiler):
    lowering = checked_lowering.IndexChecking

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        steps = pipeline.passes
        steps[:] = [(self.lowering if one is NativeLowering else one, said) for one, said in steps]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, func: Any) -> Any:
        try:
            compiled = super().compile_extra(func)
        except Exception as error:
            if _MARK.search(str(error)):  # in a function that it calls
                raise
            mistake = mistakes.diagnosis(func, error, self.state.args)
        else:
            if (found := self._mistake_in(func, compiled.signature.return_type)) is None:
                return compiled
            mistake = found
        _marked.append(mistake.told(func))
        raise TypingError(f"<mistake {len(_marked) - 1}>")

    def _mistake_in(self, function: Any, result: Any) -> mistakes.Mistake | None:
        unfit = isinstance(result, getattr(function, "unfit_results", ()))
        return mistakes.missing_return(function) if unfit else None


class _StrictCompiler(_CheckedCompiler):
    lowering = checked_lowering.StoreChecking

    def _mistake_in(self, function: Any, result: Any) -> mistakes.Mistake | None:
        return super()._mistake_in(function, result) or mistakes.own_dice(function)


# With no reference counts, handing an array to another function costs nothing.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _NoAliasCompiler,
}
RULE_OPTIONS: dict[str, Any] = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}

_LINE_BYTES = 64
_OWN_SOURCE = source_digest([sys.modules[__name__], checked_lowering, mistakes])

# What is compiled in the place of a function, given the types of the records in a kernel's call.
STAND_INS: dict[Callable[..., Any], Callable[[list[np.dtype[Any]]], Iterable[Any]]] = {}


def rule(function: Function) -> Function:
    return cast(Function, register_jitable(**RULE_OPTIONS)(function))


def checked_rule(function: Function, strict: bool = False) -> Function:
    """A user's `rule`, whose mistakes are told briefly, an index out of bounds among them.

    A `strict` one also refuses dice of its own, and a number that its field cannot hold.
    """
    options = RULE_OPTIONS | {"pipeline_class": _StrictCompiler if strict else _CheckedCompiler}
    return cast(Function, register_jitable(**options, boundscheck=True)(function))


def kernel(function: Function) -> Function:
    if not COMPILED:
        return function
    dispatcher = numba.njit(nogil=True, **_OPTIONS | {"pipeline_class": _KernelCompiler})(function)

    def digest_for(arguments: Iterable[Any]) -> str:
        elements = (getattr(argument, "dtype", None) for argument in arguments)
        kinds = [one.dtype for one in elements if isinstance(one, numba.types.Record)]
        return compiled_digest([function], kinds)

    dispatcher._cache = KernelCache(function, digest_for)
    return cast(Function, dispatcher)


def compiled_digest(roots: Iterable[Any], record_types: list[np.dtype[Any]]) -> str:
    """A digest of all the code and constants that `roots` reach, given records of these types."""

    def stands_for(function: Callable[..., Any]) -> Iterable[Any]:
        return STAND_INS[function](record_types) if function in STAND_INS else ()

    return code_digest([_OWN_SOURCE, *roots], stands_for)


def bind(function: Function, *example: Any) -> Function:
    """A kernel's machine code for arguments typed like `example`.

    It skips Numba's type check on each call, so pass it only arrays that you made yourself.
    """
    if not COMPILED:
        return function
    signature = tuple(numba.typeof(argument) for argument in example)
    return cast(Function, cast(Any, function).compile(signature))


def record_type(titles: Mapping[str, str] | None = None, /, **fields: Any) -> np.dtype[Any]:
    """A record's dtype. Each field is a type, or a pair of a type and a shape.

    Fields that index arrays are unsigned, which spares Numba's check for a negative index. Take
    `signed` of one before subtracting another from it.
    """
    described: list[Any] = []
    for name, field in fields.items():
        kind, shape = field if isinstance(field, tuple) else (field, ())
        if not COMPILED and np.issubdtype(kind, np.integer) and kind is not np.uint64:
            kind = np.int64  # compiled arithmetic widens small integers; NumPy's overflows
        described.append(((titles[name], name) if titles and name in titles else name, kind, shape))
    return np.dtype(described, align=True)


signed = cast(Callable[[int], int], np.int64)
small_index = cast(
    Callable[[int], int], np.uint8 if COMPILED else int
)  # known not to be negative, and below 256


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % _LINE_BYTES)


def records(dtype: np.dtype[Any], count: int = 1) -> Array:
    """A zeroed record array that kernels can take, compiled or not."""
    array = aligned_zeros((count,), dtype)
    return array if COMPILED else array.view(np.recarray)
