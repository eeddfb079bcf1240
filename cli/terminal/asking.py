"""Questions at the terminal. A mistyped answer asks again; the end of input raises EOFError."""

import getpass
import re
import sys
from collections.abc import Mapping, Sequence

from .output import printable, say

_LEAVING = ("q", "quit", "exit")


def choose(who: str, choices: Mapping[int, str], secretly: bool = False) -> int:
    """One of `choices`, by its number in the list or by enough of its name."""
    keys, names = list(choices), list(choices.values())
    if len(keys) == 1 and not secretly:  # a secret prompt may go to a terminal that is not cleared
        prompt = f"{who}, press Enter to {names[0]}: "
    else:
        say(*(f"  {number}) {name}" for number, name in enumerate(names, start=1)))
        prompt = f"{who}, your choice: "
    while True:
        answer = _read(prompt, secretly)
        found = [0] if len(keys) == 1 and not answer else _matches(answer, names)
        if len(found) == 1:
            return keys[found[0]]
        cause = "fits several choices" if found else "is not a choice"
        what = "That" if secretly else repr(answer)
        say(f"{what} {cause}: type a name, a number from 1 to {len(keys)}, or quit.")


def ask_seats(question: str, seats: int, several: bool) -> list[int]:
    """Seat numbers; none if the answer is empty."""
    while True:
        answer = _read(
            f"{question} ({'seat numbers' if several else 'a seat number'}, or Enter for nobody): "
        )
        words = [] if answer in ("no", "none", "nobody") else re.findall(r"[^\s,]+", answer)
        if set(words) <= set(map(str, range(seats))) and (several or len(words) <= 1):
            return [int(word) for word in words]
        say(f"{answer!r} is not understood: the seats are 0 to {seats - 1}.")


def wait(prompt: str) -> None:
    _read(prompt)


def _read(prompt: str, secretly: bool = False) -> str:
    sys.stdout.flush()  # `getpass` writes past it
    reader = getpass.getpass if secretly and sys.stdin.isatty() else input
    answer = " ".join(reader(printable(prompt)).lower().split())
    if not sys.stdin.isatty():
        print()  # nothing echoed the Enter
    if answer in _LEAVING:
        raise EOFError
    return answer


def _matches(answer: str, names: Sequence[str]) -> list[int]:
    plain = [name.lower().partition(" (")[0] for name in names]
    exact = [at for at, name in enumerate(plain) if answer in (name, str(at + 1))]
    if exact or not answer or answer.isdigit():
        return exact
    return [
        at
        for at, name in enumerate(plain)
        if all(any(part.startswith(word) for part in name.split()) for word in answer.split())
    ]
