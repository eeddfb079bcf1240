"""Reading and matching what people type. The end of input, or `quit`, raises EOFError."""

import getpass
import re
import sys
from collections.abc import Callable, Sequence

from ...common.showing import printable
from .output import say

_LEAVING = ("q", "quit", "exit")
_NOBODY = ("no", "none", "nobody")

Reader = Callable[[str], str]  # from a prompt to its answer


class QuitError(EOFError):
    """Someone typed `quit`, and so can still be asked something."""


def read(prompt: str, secretly: bool = False) -> str:
    sys.stdout.flush()  # `getpass` writes past it
    reader = getpass.getpass if secretly and sys.stdin.isatty() else input
    answer = _spaced(reader(printable(prompt)))
    if not sys.stdin.isatty():
        print()  # nothing echoed the Enter
    if answer.lower() in _LEAVING:
        raise QuitError
    return answer


def matches(answer: str, names: Sequence[str]) -> list[int]:
    """Which of `names` an answer fits: by its number from 1, or by enough of its words."""
    answer, plain = answer.lower(), [name.lower().partition(" (")[0] for name in names]
    exact = [at for at, name in enumerate(plain) if answer in (name, str(at + 1))]
    if exact or not answer or answer.isdigit():
        return exact
    return [
        at
        for at, name in enumerate(plain)
        if all(any(part.startswith(word) for part in name.split()) for word in answer.split())
    ]


def ask_seats(
    question: str, names: Sequence[Sequence[str]], several: bool, read: Reader
) -> list[int]:
    """Seats, by number or by any of their `names`; none if the answer is empty.

    Lines before the question's last are said once, to give its reason.
    """
    *reason, question = question.splitlines()
    say(*reason)
    known = {
        _spaced(name).lower() or name: seat
        for seat, own in reversed([*enumerate(names)])
        for name in own
    }
    known |= {str(seat): seat for seat in range(len(names))}
    longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    one_seat = re.compile(rf"(?<!\w)(?:{longest_first})(?!\w)")
    wanted = "names or seats" if several else "a name or a seat"
    while True:
        answer = read(f"{question} ({wanted}; Enter for nobody): ").lower()
        if answer in _NOBODY and answer not in known:
            return []
        seats = [known[word] for word in one_seat.findall(answer)]
        rest = re.sub(r"\band\b|[\s,&]", "", one_seat.sub("", answer))
        if not rest and (several or len(seats) <= 1):
            return seats
        say(f"That is not understood. Type {wanted}: the seats are 0 to {len(names) - 1}.")


def _spaced(text: str) -> str:
    """With one plain space between words."""
    return " ".join(text.split())
