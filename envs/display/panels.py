"""What a game's `page` tells the browser, which knows no game of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .shapes import Point

Icon = Callable[[Any, Point, float], None]  # draws on a canvas, around a point, with a radius


class Token(NamedTuple):
    """A chip, a card, a die or a heart."""

    icon: str
    label: str  # for whoever cannot see it
    text: str = ""  # shown beside it
    motion: str = ""  # "flip" or "roll", in the moment at which it appears


class Card(NamedTuple):
    """What is known of one seat, or of one side in a fight."""

    icon: str
    name: str
    note: str = ""
    held: Sequence[Token] = ()
    shown: Sequence[Token] = ()
    lit: bool = False


class Panel(NamedTuple):
    """One moment. Pawns are named by their icons, and places are counted along the course."""

    title: str
    cards: Sequence[Card]
    pawns: Mapping[str, int]
    stops: Mapping[str, int]  # where a pawn touched down on its way
    contest: Sequence[Card] = ()  # such as a fight


class Outlook(NamedTuple):
    """How a choice is shown."""

    icon: str = ""
    places: Sequence[int] = ()  # where it leads


def pawn_of(seat: int) -> str:
    return f"seat-{seat}"
