"""Finding the move in a language model's reply."""

import re
from collections.abc import Sequence

_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
_STATED = re.compile(
    r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}"
    r"|final answer(?:\s+is\b|[ *_]*:)[\s:*_]*+(?!\$*\\boxed)([^\n]+)"
    r"|<answer>([^<]*)</answer>",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"(?<!\bnot )\[([^\[\]]+)\]")
_LABEL = re.compile(r"\A(my )?(answer|move|action) ?: ?")
_MARKUP = re.compile(r"""\\text\w*|[\\{}*_`$"'\[\]<>]""")
_COMMENT = re.compile(r"\s*(\(|[.,;:!](\s|$)|\s([-\u2013\u2014]|because|since|as)\s).*", re.DOTALL)
_READ_LETTERS = 20_000  # from the end, where the answer is


def action_in(reply: str, action_names: Sequence[str]) -> int | None:
    """The action that it last names as its answer, legal or not.

    A stated answer comes before one in brackets, as reasoning may quote moves that it rejects.
    """
    reply = _THINKING.sub("", reply)[-_READ_LETTERS:]
    numbers = {_plain(name): number for number, name in enumerate(action_names)}

    def named(text: str) -> int | None:
        whole = _LABEL.sub("", _plain(text))
        return numbers.get(whole, numbers.get(_COMMENT.sub("", whole))) if whole else None

    candidates = [*reversed(_BRACKETED.findall(reply)), reply.strip().rpartition("\n")[2], reply]
    if stated := list(_STATED.finditer(reply)):
        answer, rest = "".join(stated[-1].groups("")), reply[stated[-1].end() :]
        candidates = [*reversed(_BRACKETED.findall(answer)), answer]
        candidates += reversed(_BRACKETED.findall(rest))
    return next((action for action in map(named, candidates) if action is not None), None)


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", text).casefold().split())
