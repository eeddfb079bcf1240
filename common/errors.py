"""The errors that bad input and missing extras raise."""

import contextlib
import difflib
import importlib.util
import inspect
import itertools
import operator
import reprlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

_BRIEF_WIDTH, _CONTEXT = 60, 24  # letters; the second on each side of where two texts part


class InputError(ValueError):
    """Something that the caller gave is wrong. It is a `ValueError` that names the cause.

    Examples:
        >>> envs.load("alfea", players=9)
        Traceback (most recent call last):
        spellrace.common.errors.InputError: players cannot be 9. Allowed: 2 to 6
    """


class RuleError(InputError):
    """A mistake in the rules of a user's game. Unlike other messages, its own has several lines."""


class MissingExtraError(ImportError):
    """A feature needs an optional dependency. The message names the extra to install.

    Examples:
        >>> issubclass(envs.MissingExtraError, ImportError)
        True
    """


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise, naming the extra to install, unless all `modules` can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs the '{extra}' extra ({module} is not installed). "
                f'In a clone of spellrace, run: pip install ".[{extra}]"'
            )


@contextlib.contextmanager
def errors_in(place: object) -> Iterator[None]:
    """Make each `InputError` begin with the file, or the part of one, that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def brief(value: object) -> str:
    """`repr(value)` for a message: short, however large the value is."""
    shortener = reprlib.Repr()
    shortener.maxlevel = 3
    shortener.maxstring = shortener.maxother = _BRIEF_WIDTH
    try:
        text = shortener.repr(value)
    except ValueError:  # Python refuses to print it
        return "a number of thousands of digits"
    return text if len(text) <= _BRIEF_WIDTH else f"{text[: _BRIEF_WIDTH - 3]}..."


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """Each value that a file has and the caller does not, in words."""
    return [
        _difference(name, stored.get(name), wanted.get(name))
        for name in dict.fromkeys([*wanted, *stored])
        if stored.get(name) != wanted.get(name)
    ]


def _difference(name: str, there: Any, here: Any) -> str:
    """Of values that are too long to show, the first part that differs."""
    match (there, here) if "..." in brief(there) + brief(here) else None:
        case [*_], [*_] if len(there) != len(here):
            return f"{name} has {len(there)} items there and {len(here)} here"
        case [*_], [*_]:
            for number, pair in enumerate(zip(there, here, strict=True), start=1):
                if pair[0] != pair[1]:
                    return _difference(f"item {number} of {name}", *pair)
        case {}, {} if within := differences(there, here):
            return f"in {name}, {within[0]}"
        case str(), str():
            alike = itertools.takewhile(bool, map(operator.eq, there, here))
            if (start := sum(alike) - _CONTEXT) > 0:
                there, here = (f"...{text[start:][: 2 * _CONTEXT]}" for text in (there, here))
    return f"{name} is {brief(there)} there and {brief(here)} here"


def suggest(word: object, known: Iterable[str]) -> str:
    """The tail of an error about an unknown word: its near miss, and all that is allowed."""
    choices = list(known)
    near = difflib.get_close_matches(word.lower(), choices, n=1) if isinstance(word, str) else []
    hint = f"did you mean {near[0]!r}? " if near else ""
    return f"{hint}Allowed: {', '.join(choices)}"


def check_known(what: str, known: Collection[str], *words: object) -> None:
    for word in words:
        if not (isinstance(word, str) and word in known):
            raise InputError(f"unknown {what} {brief(word)}; {suggest(word, known)}")


def whole_number(name: str, value: Any, lowest: int, highest: int | None = None) -> int:
    """`value` as an int, if it is a whole number in range."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < lowest or (highest is not None and number > highest):
        span = f"of at least {lowest}" if highest is None else f"from {lowest} to {highest:,}"
        raise InputError(f"{name} must be a whole number {span}, not {brief(value)}")
    return number


def check_takes(name: str, function: Callable[..., Any], *arguments: str, hint: str = "") -> None:
    """Refuse a user's function that cannot be called with that many arguments."""
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError as error:
        called = f"{name} is called as {name}({', '.join(arguments)})"
        raise InputError(f"{called}, but cannot be: {error}{hint}") from None
    except ValueError:  # it does not say what it takes
        pass
