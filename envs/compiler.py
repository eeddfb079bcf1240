"""How the rules are compiled and cached.

`@rule` marks a function that compiled code calls; it is inlined and may not allocate.
`@kernel` marks one that Python calls; its machine code is cached on disk.
No two arguments of either may share memory that the function writes.

Numba's cache misses edits to a callee in another file, so the cache folder is named by a digest
of every file that imports this module. Keep the constants that kernels read in such files.
"""

import functools
import hashlib
import inspect
import math
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from .files import cache_folder

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Record: TypeAlias = Any  # one element of a record array, with its fields as attributes
Function = TypeVar("Function", bound=Callable[..., Any])

COMPILED: bool = not numba.config.DISABLE_JIT


class _NoAliasCompiler(Compiler):  # type: ignore[misc]
    """Promises LLVM that arguments do not overlap, so it can keep fields in registers."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


# With no reference counts, handing an array to another function costs nothing.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _NoAliasCompiler,
}
RULE_OPTIONS: dict[str, Any] = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}

_LINE_BYTES = 64
_PACKAGE = Path(__file__).resolve().parent.parent


def rule(function: Function) -> Function:
    return cast(Function, register_jitable(**RULE_OPTIONS)(function))


def kernel(function: Function) -> Function:
    if not COMPILED:
        return function
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    folder = _kernel_folder(_layer_of(function))
    if folder is not None:
        dispatcher._cache = _SharedCache(function, folder)
    return cast(Function, dispatcher)


def bind(function: Function, *example: Any) -> Function:
    """A kernel's machine code for arguments typed like `example`.

    It skips Numba's type check on each call, so pass it only arrays that you made yourself.
    """
    if not COMPILED:
        return function
    signature = tuple(numba.typeof(argument) for argument in example)
    return cast(Function, cast(Any, function).compile(signature))


def record_type(**fields: Any) -> np.dtype[Any]:
    """A record's dtype. Each field is a type, or a pair of a type and a shape.

    Fields that index arrays are unsigned, which spares Numba's check for a negative index. Take
    `signed` of one before subtracting another from it.
    """
    described = []
    for name, field in fields.items():
        kind, shape = field if isinstance(field, tuple) else (field, ())
        if not COMPILED and np.issubdtype(kind, np.integer) and kind is not np.uint64:
            kind = np.int64  # compiled arithmetic widens small integers; NumPy's overflows
        described.append((name, kind, shape))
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


def _layer_of(function: Callable[..., Any]) -> Path:
    source = Path(inspect.getfile(function)).resolve()
    if not source.is_relative_to(_PACKAGE):
        return source.parent
    return _PACKAGE / source.relative_to(_PACKAGE).parts[0]


@functools.cache
def _kernel_folder(layer: Path) -> Path | None:
    """The cache for one layer's kernels, or None if it cannot be written."""
    below = [] if layer == _PACKAGE / "envs" else [_PACKAGE / "envs", _PACKAGE / "agents"]
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for source in sorted({path for folder in (*below, layer) for path in folder.rglob("*.py")}):
        text = source.read_bytes()
        if b"compiler import" in text:
            digest.update(text)
    folder = cache_folder() / "kernels" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


@functools.cache
def _say_compiling() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("spellrace: compiling on first use; later runs start at once.", file=sys.stderr)


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """Numba's disk cache, made safe for several games and several processes."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = usual
        self._function = function
        self._lock_path = folder / "lock"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(sig, target_context)
        except Exception:  # a damaged entry is only a miss
            compiled = None
        if compiled is None:
            _say_compiling()
            # Numba names symbols by per-process counters, so code cached for two games by two
            # processes could clash in a third. A digest of the signature keeps the names apart.
            tag = hashlib.sha256(str(sig).encode()).hexdigest()[:12]
            self._function.__qualname__ = f"{self._function.__name__}_{tag}"
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        from filelock import FileLock

        # Unlocked, two processes can give one file name to different signatures.
        try:
            with FileLock(self._lock_path):
                try:
                    super().save_overload(sig, data)
                except Exception:  # a damaged index
                    self.flush()
                    super().save_overload(sig, data)
        except OSError:
            return  # a full disk costs a later process some time, no more
