"""Telling one `ask` from another without calling it."""

import contextlib
import functools
import inspect
import os
from collections.abc import Iterator
from typing import Any

from ...common.fingerprints import code_digest, is_users, names_in


def ask_digest(ask: Any) -> str:
    """Of its code, and the texts and fractions that it holds: a model's name, a temperature.

    Counters and lists are left out, as they change while it is used.
    """
    return code_digest(_parts(ask, set()))


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    if isinstance(value, str | float | os.PathLike):
        yield str(value)
    elif callable(value) and id(value) not in seen:
        seen.add(id(value))
        if inspect.isfunction(value):
            yield value.__code__
        for held in _held_by(value):
            yield from _parts(held, seen)


def _held_by(function: Any) -> Iterator[Any]:
    if isinstance(function, functools.partial):
        yield from (function.func, *function.args, *function.keywords.values())
    elif inspect.ismethod(function):
        yield from (function.__func__, *getattr(function.__self__, "__dict__", {}).values())
    elif inspect.isfunction(function):
        yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # not yet filled
                yield cell.cell_contents
        if is_users(function):
            yield from map(function.__globals__.get, names_in(function.__code__))
    elif not inspect.isclass(function):
        yield from (type(function).__call__, *getattr(function, "__dict__", {}).values())
