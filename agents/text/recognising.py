"""Telling one `ask` from another without calling it."""

import argparse
import contextlib
import dataclasses
import functools
import inspect
import os
import re
import types
from collections.abc import Iterator
from typing import Any

from ...common.fingerprints import code_digest, is_users, names_in

_NO_SETTING = re.compile(r"^_|(^|_)(key|token|secret|password)$", re.IGNORECASE)  # of a client


def ask_digest(ask: Any, as_made: bool = False) -> str:
    """Of its code, and the texts and fractions that it holds: a model's name, a temperature.

    Lists, integers and a client's attributes count only `as_made`, since logs and counters change
    while it is used.
    """
    parts = _parts(ask, {}, as_made)
    return code_digest(part for part in parts if as_made or not isinstance(part, int))


def _parts(value: Any, seen: dict[int, Any], as_made: bool) -> Iterator[Any]:
    if isinstance(value, str | int | float | os.PathLike):
        yield value if isinstance(value, int) else str(value)
    elif id(value) not in seen:
        seen[id(value)] = value  # kept, so that its id is not used again
        if inspect.isfunction(value):
            yield value.__code__
        for held in _held_by(value) if callable(value) else _settings_in(value, as_made):
            yield from _parts(held, seen, as_made)


def _settings_in(value: Any, as_made: bool) -> list[Any]:
    if isinstance(value, dict):
        return list(value.items())
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    if isinstance(value, argparse.Namespace | types.SimpleNamespace):
        return list(vars(value).items())
    if isinstance(value, tuple) or (as_made and isinstance(value, list)):
        return list(value)
    # No deeper, where a library's client has its connections and a model its vocabulary.
    attributes = getattr(value, "__dict__", {}) if as_made and is_users(type(value)) else {}
    public = (one for name, one in attributes.items() if not _NO_SETTING.search(name))
    return [one for one in public if isinstance(one, str | int | float)]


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
