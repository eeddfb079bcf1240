"""What a tournament counts in each game. A game fills them in with `count_move` and `count_end`."""

from collections.abc import Mapping
from typing import NamedTuple


class Count(NamedTuple):
    name: str  # of its column in the results
    meaning: str
    shown: bool = True  # in the report


class Landings(NamedTuple):
    """How often each place of a board, numbered from 1, is reached."""

    places: int
    special: Mapping[int, str]  # the name of what lies on a place
    heading: str
    note: str


class Counts(NamedTuple):
    """A game's row of counts: the `named`, of which the first is `turns`, and then one spread."""

    named: tuple[Count, ...] = (Count("turns", "nodes at which seats choose"),)
    titles: int = 0  # the spread is this many seats' shares of a title
    landings: Landings | None = None  # or it is these

    @property
    def names(self) -> list[str]:
        return [count.name for count in self.named]

    @property
    def width(self) -> int:
        return len(self.named) + (self.landings.places if self.landings else self.titles)
