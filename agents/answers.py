"""Counting a language model's answers, however deep in another agent it sits."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

_Value = TypeVar("_Value")


class Answers(NamedTuple):
    """How well a `TextAgent` kept to the form. A forced move is not asked for, and not counted.

    Attributes:
        choices: How many it was asked for.
        retried: How many of those it was asked for twice, as its reply ended in no legal move.
        at_random: How many were then played at random.

    Examples:
        >>> print(agents.Answers(200, 30, 5))
        of 200 choices, 30 were asked for twice, and 5 (2.5%) were played at random
    """

    choices: int = 0
    retried: int = 0
    at_random: int = 0

    def __str__(self) -> str:
        share = self.at_random / max(self.choices, 1)
        return (
            f"of {self.choices:,} choices, {self.retried:,} were asked for twice, and "
            f"{self.at_random:,} ({share:.1%}) were played at random"
        )


class Chosen(NamedTuple):
    """What one call of a `TextAgent` came to."""

    label: str
    answers: Answers
    keep: Callable[[], None]  # adds it to the agent's own counts and transcripts


_tallies: ContextVar[tuple[dict[str, Answers], ...]] = ContextVar("tallies", default=())
_waiting: ContextVar[list[Chosen] | None] = ContextVar("waiting", default=None)
may_ask: ContextVar[bool] = ContextVar("may_ask", default=True)


def total(counts: Iterable[Iterable[int]]) -> Answers:
    return Answers(*map(sum, zip(*counts, strict=True)))


def by_label(tallies: Iterable[dict[str, Answers]]) -> dict[str, Answers]:
    """The sum of several tallies, such as those of workers."""
    summed: dict[str, Answers] = {}
    for tally in tallies:
        summed |= {
            label: total([one, summed.get(label, Answers())]) for label, one in tally.items()
        }
    return summed


def as_plain(answers: dict[str, Answers]) -> dict[str, dict[str, int]]:
    return {label: one._asdict() for label, one in answers.items()}


def from_plain(stored: dict[str, dict[str, int]]) -> dict[str, Answers]:
    return {label: Answers(**counts) for label, counts in stored.items()}


def in_sentences(answers: dict[str, Answers]) -> list[str]:
    return [f"{label}: {one}." for label, one in answers.items()]


@contextlib.contextmanager
def counting_answers() -> Iterator[dict[str, Answers]]:
    """Yields the counts of what is played in the block, by label. A worker must send them back."""
    tally: dict[str, Answers] = {}
    with _setting(_tallies, (*_tallies.get(), tally)):
        yield tally


class PlayedTogether:
    """The choices in this block count only if it ends well, and under `label` if there is one."""

    def __init__(self, label: str | None = None) -> None:
        self._label, self._chosen = label, list[Chosen]()

    def __enter__(self) -> None:  # a class, as a generator would slow every step of every agent
        self._token = _waiting.set(self._chosen)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        _waiting.reset(self._token)
        for one in () if error else self._chosen:
            submit(one if self._label is None else one._replace(label=self._label))


@contextlib.contextmanager
def unplayed(asking: bool = False) -> Iterator[None]:
    """For trials: nothing is counted or transcribed, and without `asking` no model is called."""
    with _setting(_waiting, []), _setting(may_ask, asking and may_ask.get()):
        yield


def submit(chosen: Chosen) -> None:
    if (waiting := _waiting.get()) is not None:
        waiting.append(chosen)
        return
    chosen.keep()
    for tally in _tallies.get():
        tally[chosen.label] = total([tally.get(chosen.label, Answers()), chosen.answers])


@contextlib.contextmanager
def _setting(variable: ContextVar[_Value], value: _Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
