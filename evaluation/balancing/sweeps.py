"""The boards of a sweep: every combination of the values of one or two settings."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from ...common import limits
from ...common.errors import InputError, brief, errors_in
from ...common.reading import parse_value
from ...envs.engine import registry
from ...envs.engine.game import Game

_MOST_SETTINGS, _LONGEST_LABEL = 2, 24
_NUMBER = r"\s*(\d{1,9}(?:\.\d{1,9})?)\s*"
_SPAN = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")


class Board(NamedTuple):
    game: Game
    labels: dict[str, str]  # of the varied settings' values


def boards_of(game: Game, vary: Mapping[str, Iterable[Any] | str]) -> list[Board]:
    """In order, with the last setting changing fastest. Each is checked before any is played."""
    if not isinstance(vary, Mapping):
        raise InputError(f"vary maps a setting to its values, and cannot be {brief(vary)}")
    if len(vary) > _MOST_SETTINGS:
        raise InputError(f"one or two settings can be varied at once, not {len(vary)}")
    vary = game.settings.respelled(vary)
    game.settings.check_names(vary)
    values = {name: _values(name, given) for name, given in vary.items()}
    if (count := math.prod(map(len, values.values()))) > limits.BOARDS.most:
        raise InputError(f"the sweep has {count:,} boards, and the limit is {limits.BOARDS.most}")
    boards = []
    for chosen in itertools.product(*map(enumerate, values.values())):
        changes = {name: value for name, (_, value) in zip(values, chosen, strict=True)}
        labels = {name: _label(*one) for name, one in zip(values, chosen, strict=True)}
        with errors_in(f"the board with {in_words(labels)}"):
            boards.append(Board(registry.load(game, **changes), labels))
    return boards


def in_words(labels: Mapping[str, str]) -> str:
    return " and ".join(f"{name}={label}" for name, label in labels.items())


def _values(name: str, given: Any) -> list[Any]:
    given = _parsed(name, given) if isinstance(given, str) else given
    if not isinstance(given, Iterable):
        raise InputError(f"vary: {name} needs several values, not {brief(given)}")
    values = list(itertools.islice(given, limits.BOARDS.most + 1))
    if not 1 <= len(values) <= limits.BOARDS.most:
        raise InputError(f"vary: {name} takes from 1 value up to the limit of {limits.BOARDS.most}")
    return values


def _parsed(name: str, text: str) -> Iterable[Any]:
    """`17..20`, `0..1:0.25`, or values with commas between them."""
    if span := _SPAN.fullmatch(text):
        first, last, step = (Decimal(number or 1) for number in span.groups())
        if not step or last < first:
            raise InputError(f"vary: {name}={text} must run upwards, by a step above 0")
        count = int((last - first) / step) + 1
        return (parse_value(f"{first + at * step:f}") for at in range(count))
    if ".." in text:
        raise InputError(f"vary: {name}={brief(text)} is no range; write 17..20 or 0..1:0.25")
    values = parse_value(f"[{text}]")
    if not isinstance(values, list):
        raise InputError(f"vary: {name}={brief(text)} is no list of values with commas between")
    return values


def _label(number: int, value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, default=_plain).replace(" ", "")
    return text if len(text) <= _LONGEST_LABEL else f"#{number + 1}"


def _plain(value: Any) -> Any:
    """For JSON, which knows neither NumPy's types nor a configuration library's."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) else str(value)
