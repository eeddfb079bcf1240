"""Machine code on disk, in place of Numba's own cache.

That one misses edits to a callee in another file, and checks nothing that it loads. Here an entry
is one file, named by all that went into it, written whole and read only if its checksum holds.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from ...common.files import cache_folder, note_use, prune, write_bytes

_VERSIONS_KEPT = 3  # of one kernel for one game, so that undoing an edit compiles nothing
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_TOOLS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
_SWITCHES = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


class KernelCache(NullCache):  # type: ignore[misc]
    """`digest_for` takes the types of a call's arguments, and sums up the code that would run."""

    def __init__(self, function: Callable[..., Any], digest_for: Callable[[Any], str]) -> None:
        self._function, self._digest_for = function, digest_for
        self._missed: dict[Any, Path] = {}

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        entry = self._entry(sigutils.normalize_signature(sig)[0], target_context)
        # Loading imports each rule's module, and code from `exec` or a path may have none.
        with contextlib.suppress(OSError, ImportError):
            stored = entry.read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(entry, payload):
                note_use(entry)
                return CompileResult._rebuild(target_context, *pickle.loads(payload))
        _say_compiling()
        self._missed[sig] = entry
        # Numba names symbols by per-process counters, so code cached by two processes could
        # clash in a third. The entry's name keeps them apart.
        self._function.__qualname__ = entry.stem.partition(".")[2].replace("-", "_")
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        entry = self._missed.pop(sig)
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        payload = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):  # a full disk costs a later process some time, no more
            prune(entry.parent.glob(f"{entry.name.rpartition('-')[0]}-*.nbc"), _VERSIONS_KEPT - 1)
            _prune_unused(entry.parent)
            write_bytes(entry, _checksum(entry, payload) + payload)

    def _entry(self, arguments: Any, target_context: Any) -> Path:
        switches = [getattr(numba.config, name) for name in _SWITCHES]
        machine = target_context.codegen().magic_tuple()
        use = _tag(self._function.__module__, [str(one) for one in arguments], machine, _TOOLS)
        name = f"{self._function.__module__.rpartition('.')[2]}.{self._function.__name__}"
        version = _tag(self._digest_for(arguments), switches)
        return cache_folder() / "kernels" / f"{name}-{use}-{version}.nbc"


def _tag(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _checksum(entry: Path, payload: bytes) -> bytes:
    """It covers the name too, so that no entry can pass for another."""
    return hashlib.sha256(entry.name.encode() + payload).digest()


@functools.cache
def _prune_unused(folder: Path) -> None:
    """Numba's own cache, which earlier releases used, kept its files in folders below this."""
    kinds = ("*.nb[ci]", ".*.partial", "lock")
    prune([entry for pattern in kinds for entry in folder.rglob(pattern)])
    for below in sorted(folder.glob("*/**/"), reverse=True):
        with contextlib.suppress(OSError):  # not empty
            below.rmdir()


@functools.cache
def _say_compiling() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("spellrace: compiling on first use; later runs start at once.", file=sys.stderr)
