"""What a tournament counts in each game. A game fills them in with `count_move` and `count_end`."""

from collections.abc import Mapping
from typing import NamedTuple


class Count(NamedTuple):
    """One figure that is counted in each game: its `name`, and its `meaning` in words."""

    name: str  # of its column in the results
    meaning: str
    shown: bool = True  # in the report


class Landings(NamedTuple):
    """How often each place of a board, numbered from 1, is reached."""

    places: int
    special: Mapping[int, str]  # the name of what lies on a place
    heading: str
    note: str
    name: str = "landings"  # of its column in the results
    place: str = "tile"  # what the game calls a place
    feature: str = "event"  # and what lies on a special one


class Counts(NamedTuple):
    """A game's row of counts: the `named`, of which the first is `turns`, and then one spread."""

    named: tuple[Count, ...] = (Count("turns", "nodes at which seats choose"),)
    titles: int = 0  # the spread is this many seats' shares of a prize
    landings: Landings | None = None  # or it is these
    prize: str = "title"  # what the game calls that prize

    @property
    def prize_column(self) -> str:
        """The key of each seat's share of the prize; empty if there is none."""
        return f"{self.prize}s" if self.titles else ""

    @property
    def prize_rate(self) -> str:
        """The key of an agent's mean share of it."""
        return f"{self.prize}_rate"

    @property
    def names(self) -> list[str]:
        return [count.name for count in self.named]

    @property
    def width(self) -> int:
        return len(self.named) + (self.landings.places if self.landings else self.titles)
