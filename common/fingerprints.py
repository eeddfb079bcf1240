"""Digests of code, so that whatever is stored and reused knows what made it."""

import contextlib
import enum
import functools
import hashlib
import inspect
import numbers
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = __name__.partition(".")[0]
# Their versions stand for their code.
_LIBRARIES = frozenset({*sys.stdlib_module_names, "llvmlite", "numba", "numpy", "scipy", "torch"})
_PLAIN = (numbers.Number, str, bytes, type(None), range, np.generic, np.dtype)

Expander = Callable[[Any], Iterable[Any]]


def code_digest(roots: Iterable[Any], stands_for: Expander = lambda function: ()) -> str:
    """A digest of functions as they are in memory, with all that they call and read.

    `stands_for` gives the code that runs in a function's place, which its body does not name.
    """
    walk = _Walk(stands_for)
    for root in roots:
        walk.add(root)
    return walk.digest.hexdigest()


def source_digest(values: Iterable[Any]) -> str:
    """A digest of the files that define these functions, classes or modules, libraries apart."""
    digest = hashlib.sha256()
    for value in values:
        if _is_library(value):
            continue
        try:
            digest.update(Path(inspect.getfile(value)).read_bytes())
        except (OSError, TypeError):  # typed into a notebook or a prompt
            members = vars(value).values() if isinstance(value, type) else [value]
            for code in (getattr(member, "__code__", None) for member in members):
                digest.update(code_digest([code]).encode())
    return digest.hexdigest()[:16]


class _Walk:
    def __init__(self, stands_for: Expander) -> None:
        self.digest = hashlib.sha256()
        self._stands_for = stands_for
        self._seen: dict[Any, int] = {}

    def add(self, value: Any, names: tuple[str, ...] = ()) -> None:
        """`names` are those that the code reading `value` uses: a module counts only by these."""
        if isinstance(value, _PLAIN):
            self._note(repr(value))
        elif isinstance(value, types.FunctionType):
            self._add_function(value)
        elif isinstance(value, types.ModuleType):
            self._add_module(value, names)
        elif isinstance(value, np.ndarray):
            self._note(f"{value.dtype.descr} {value.shape}")
            self.digest.update(value.tobytes())
        elif isinstance(value, types.CodeType):
            self.digest.update(value.co_code)
            constants = value.co_consts
            self.add((value.co_names, value.co_varnames, constants))
        elif isinstance(value, tuple | list):
            self._note(f"{len(value)} {getattr(value, '_fields', '')}")
            for item in value:
                self.add(item, names)
        elif isinstance(value, frozenset):
            self._note(repr(sorted(map(repr, value))))
        else:
            self._add_object(value)

    def _add_function(self, function: types.FunctionType) -> None:
        if _is_library(function):
            self._note(f"{function.__module__}.{function.__name__}")
        elif self._is_new(function):
            names = names_in(function.__code__)
            self.add((function.__code__, function.__defaults__, tuple(self._stands_for(function))))
            for cell in function.__closure__ or ():
                with contextlib.suppress(ValueError):  # not yet filled
                    self.add(cell.cell_contents, names)
            for name in names:
                if name in function.__globals__:
                    self.add(function.__globals__[name], names)
            if is_users(function):
                # Others may use Numba's own ways of naming code, which cannot be followed.
                self._note(source_digest([function]))
                self._note(function.__code__.co_filename)  # their errors name it

    def _add_module(self, module: types.ModuleType, names: tuple[str, ...]) -> None:
        self._note(module.__name__)
        if not _is_library(module) and self._is_new((module, names)):
            members = vars(module)
            self.add([members[name] for name in names if name in members], names)

    def _add_object(self, value: Any) -> None:
        kind = value if isinstance(value, type) else type(value)
        self._note(f"{kind.__qualname__} {getattr(kind, '_fields', '')}")
        if issubclass(kind, enum.Enum):
            self._note(repr([value, *kind]))
        # What `functools.cache`, and Numba's `njit` and `intrinsic`, wrap.
        self.add([getattr(value, name, None) for name in ("__wrapped__", "py_func", "_defn")])

    def _is_new(self, key: Any) -> bool:
        if key in self._seen:
            self._note(f"again {self._seen[key]}")
            return False
        self._seen[key] = len(self._seen)
        return True

    def _note(self, text: str) -> None:
        self.digest.update(text.encode("utf-8", "backslashreplace") + b"\0")


@functools.cache
def names_in(code: types.CodeType) -> tuple[str, ...]:
    def every(code: types.CodeType) -> Iterator[str]:
        yield from code.co_names
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                yield from every(constant)

    return tuple(dict.fromkeys(every(code)))


def is_users(value: Any) -> bool:
    """Whether a function or class is neither spellrace's nor a well-known library's."""
    module = str(getattr(value, "__module__", _PACKAGE))
    return module.partition(".")[0] not in (_PACKAGE, *_LIBRARIES)


def _is_library(value: Any) -> bool:
    name = value.__name__ if isinstance(value, types.ModuleType) else value.__module__
    return str(name).partition(".")[0] in _LIBRARIES
