"""What a game's `page` tells the browser, which knows no game of its own.

Examples:
    >>> envs.panels.Card(envs.panels.pawn_of(0), "Ann").icon
    'seat-0'
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .paths import Winding
from .shapes import Point

__all__ = ["Card", "Outlook", "Panel", "Token", "Winding", "pawn_of"]

Icon = Callable[[Any, Point, float], None]  # draws on a canvas, around a point, with a radius


@dataclass(slots=True)
class Token:
    """A chip, a card, a die or a heart."""

    icon: str
    label: str  # for whoever cannot see it
    text: str = ""  # shown beside it
    motion: str = ""  # "flip" or "roll", in the moment at which it appears


@dataclass(slots=True)
class Card:
    """What is known of one seat, or of one side in a fight."""

    icon: str
    name: str
    note: str = ""
    held: Sequence[Token] = ()
    shown: Sequence[Token] = ()
    lit: bool = False


@dataclass(slots=True)
class Panel:
    """One moment. Pawns are named by their icons, and places are counted along the course."""

    title: str
    cards: Sequence[Card]
    pawns: Mapping[str, int]
    stops: Mapping[str, int]  # where a pawn touched down on its way
    contest: Sequence[Card] = ()  # such as a fight


@dataclass(slots=True)
class Outlook:
    """How a choice is shown."""

    icon: str = ""
    places: Sequence[int] = ()  # where it leads


def pawn_of(seat: int) -> str:
    """The name of the icon of the seat's pawn."""
    return f"seat-{seat}"
