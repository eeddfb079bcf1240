"""Finding the move in a language model's reply."""

import re
from collections.abc import Sequence

_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
_STATED = re.compile(
    r"\\boxed\s*\{(?P<boxed>(?:[^{}]|\{[^{}]*\})*)\}"
    r"|final answer(?:\s+is\b|[ *_]*:)[\s:*_]*+(?!\$*\\boxed)(?P<final>[^\n]+)",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"\[([^\[\]]+)\]")
_MARKUP = re.compile(r"""\\text\w*|[\\{}*_`$"'\[\]<>]""")
_COMMENT = re.compile(r"\s*(\(|[.,;!](\s|$)).*", re.DOTALL)
_READ_LETTERS = 20_000  # from the end, where the answer is


def action_in(reply: str, action_names: Sequence[str]) -> int | None:
    """The action that it last names as its answer, legal or not.

    A stated answer comes before one in brackets, as reasoning may quote moves that it rejects.
    """
    reply = _THINKING.sub("", reply)[-_READ_LETTERS:]
    numbers = {_plain(name): number for number, name in enumerate(action_names)}

    def named(text: str) -> int | None:
        whole = _plain(text)
        return numbers.get(whole, numbers.get(_COMMENT.sub("", whole)))

    if stated := [found["boxed"] or found["final"] or "" for found in _STATED.finditer(reply)]:
        reply = stated[-1]
    candidates = map(named, [*reversed(_BRACKETED.findall(reply)), reply])
    return next((action for action in candidates if action is not None), None)


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", text).casefold().split())
