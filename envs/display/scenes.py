"""What a game's words and pictures are made from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...common.arrays import Array
from ..engine.branching import checked_observations, imagined_records
from ..engine.game import Game
from ..engine.state import State

View = dict[str, Any]
ONLOOKER = -1  # a viewer who sees no hand. The viewer None is the referee, who sees all


class Cast(NamedTuple):
    names: Sequence[str]
    looks: Sequence[int]  # for each seat, which figure it was dealt

    @classmethod
    def numbered(cls, noun: str, players: int) -> "Cast":
        return cls([f"{noun} {seat}" for seat in range(players)], range(players))


class Beat(NamedTuple):
    """One move, for a game's `narration` to tell."""

    before: View
    move: Any
    after: View
    previous_move: Any
    names: Sequence[str]
    viewer: int | None
    kind: str  # of the node at which the move was made
    seat: int | None  # who made it, at a turn node
    witness: int | None  # who alone saw it
    returns: Array | None  # if it ended the game
    seen: Any  # the move, with None for each part that is hidden from the viewer


class Scene(NamedTuple):
    """One moment, for a game's `drawing` and `text`. Nothing hidden from the viewer is in it."""

    view: View
    cast: Cast
    lines: list[str]  # the latest of the story
    highlight: View | None  # what has just happened, such as a fight

    def hand_of(self, seat: int) -> list[int | None]:
        """The seat's chips or cards one by one, with None for each that is hidden."""
        if "hands" not in self.view:
            return []
        if (hand := self.view["hands"][seat]) is None:
            return [None for _ in range(self.view["held"][seat])]
        return [kind for kind, count in enumerate(hand) for _ in range(count)]


def with_hands_hidden(state: State, viewer: int | None) -> View:
    """A `seen_by` for games whose secrets are the `hands`, and the `pile` that betrays them."""
    view = state.view()
    if "hands" in view:
        view["held"] = [sum(hand) for hand in view["hands"]]
        if viewer is not None and not state.game.open_hands:
            hands = enumerate(view["hands"])
            view["hands"] = [hand if seat == viewer else None for seat, hand in hands]
            view.pop("pile", None)
    return view


def view_from(game: Game, observation: Array) -> tuple[View, int]:
    """What `with_hands_hidden` shows the seat that has this observation, and which seat that is."""
    records, (seat,) = imagined_records(game, checked_observations(game, observation[None]), 1, 0)
    return with_hands_hidden(State(game, records), seat), int(seat)


def paragraphs(sentences: Sequence[str]) -> list[list[str]]:
    """A line of the story that ends in a colon, such as "Turn 2:", begins a new one."""
    found: list[list[str]] = []
    for sentence in sentences:
        if not found or sentence.endswith(":"):
            found.append([])
        found[-1].append(sentence)
    return found
