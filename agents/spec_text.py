"""The text of a spec, `[label=]what[:option=value,...]`, and the functions that it may name."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..common.errors import InputError, brief, suggest
from ..common.files import PathLike
from ..common.reading import parse_value
from .built_in import BUILT_IN
from .networks.run_files import names_weights

POPULATION = "population"
_FIRST_OPTION, _LATER_OPTION = re.compile(r":\w+="), re.compile(r"\s*\w+=")
# Quoted text where a value may begin, an opening bracket with any "=" before it, and other marks.
_MARK = re.compile(
    r"""(?<=[=\[{,])\s*(?:"(?:\\.|[^\\"])*"|'[^']*')"""
    r"|(?P<opening>(?:=\s*)?[\[{])|(?P<closing>[\]}])|,"
)
_FACTORY = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


def spec_of(path: PathLike) -> str:
    """A run in a folder called `champion` must not be taken for the built-in agent."""
    text = os.fspath(path)
    return f".{os.sep}{text}" if text in (*BUILT_IN, POPULATION) else text


def split_label(text: str) -> tuple[str, str]:
    """Labels and paths may hold "=" too, so take the first split that leaves something known."""
    splits = [(text[: at.start()], text[at.end() :]) for at in re.finditer("(?<=.)=", text)]
    for label, rest in ((text, text), *splits):
        if _is_known(_split_at_options(rest)[0]):
            return label, rest
    labelled = "=" in _split_at_options(text)[0][1:] and not has_broken_options(text)
    return splits[0] if labelled else (text, text)


def split_options(spec: str) -> tuple[str, dict[str, Any]]:
    """What a spec names, and its options by name."""
    what, options = _split_at_options(spec)
    pairs = [option.split("=", 1) for option in _split_at_commas(options) if options]
    return what, {name.strip(): parse_value(value) for name, value in pairs}


def names_factory(what: str) -> bool:
    return bool(_FACTORY.fullmatch(what)) and not names_weights(what)


def has_broken_options(spec: str) -> bool:
    """For a spec that did not split: whether it names an agent before its first option."""
    first = _FIRST_OPTION.search(spec)
    return first is not None and _is_known(spec[: first.start()])


def _is_known(what: str) -> bool:
    named = what in BUILT_IN or what == POPULATION
    return named or names_weights(what) or bool(_FACTORY.fullmatch(what))


def _split_at_options(spec: str) -> tuple[str, str]:
    """The options begin at the first colon after which every part is `name=value`."""
    if ":" not in spec or names_weights(spec):
        return spec, ""
    *earlier, last = _split_at_commas(spec)
    while earlier and _LATER_OPTION.match(last):
        last = earlier.pop()
    found = _FIRST_OPTION.search(spec, sum(len(part) + 1 for part in earlier))
    return (spec, "") if found is None else (spec[: found.start()], spec[found.start() + 1 :])


def _split_at_commas(text: str) -> list[str]:
    """A value that is a list, a table or quoted text keeps its commas."""
    if "," not in text:
        return [text]
    parts, start, depth = [], 0, 0
    for mark in _MARK.finditer(text):
        if mark["opening"] and (depth or mark[0].startswith("=")):
            depth += 1
        elif mark["closing"] and depth:
            depth -= 1
        elif mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return text.split(",") if depth else [*parts, text[start:]]


def import_factory(what: str, role: str = "agent") -> Callable[..., Any]:
    module, attribute = what.split(":")
    if str(Path.cwd()) not in sys.path:  # as `python -m` would have it; a command does not
        sys.path.append(str(Path.cwd()))
    try:
        factory: Any = importlib.import_module(module)
        for name in attribute.split("."):
            factory = getattr(factory, name)
    except Exception as error:
        cause = repr(error) + ". Leave out the .py" * module.endswith(".py")
        raise InputError(f"{role} {what!r} cannot be imported: {cause}") from error
    if not callable(factory):
        raise InputError(f"{role} {what!r} is no factory: name a function that takes the game")
    return factory  # type: ignore[no-any-return]


def check_options(subject: str, maker: Callable[..., Any], options: Mapping[str, Any]) -> None:
    """Refuse options that `maker` does not take after its first argument."""
    try:
        parameters = dict(list(inspect.signature(maker).parameters.items())[1:])
    except (TypeError, ValueError):  # it does not say what it takes
        return
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for name, value in options.items():
        if name not in parameters:
            allowed = suggest(name, parameters) if parameters else "it takes none"
            nested = any(map(_FIRST_OPTION.search, map(str, options.values())))
            cure = ". Put quotes around an option's agent that has options of its own" * nested
            raise InputError(f"{subject} has no option {name!r}; {allowed}{cure}")
        if isinstance(parameters[name].default, bool) and not isinstance(value, bool):
            raise InputError(f"{subject}: {name} must be true or false, not {brief(value)}")
