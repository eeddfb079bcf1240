"""A game followed move by move, as one viewer sees it: what pictures and words are made from."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from ..engine.game import Game
from ..engine.state import State

View = dict[str, Any]
ONLOOKER = -1  # a viewer who sees no hand. The viewer None is the referee, who sees all

_RECENT_LINES = 8


class Cast(NamedTuple):
    names: Sequence[str]
    looks: Sequence[int]  # for each seat, which figure it was dealt


class Beat(NamedTuple):
    """One move, for a game's `narration` to tell."""

    before: View
    move: Any
    after: View
    previous_move: Any
    names: Sequence[str]
    viewer: int | None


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


def presenter(game: Game, part: str) -> ModuleType:
    """A game's `narration`, `text` or `drawing` module, which is loaded only now."""
    return import_module(f"..{game.family}.{part}", __package__)


def usual_cast(game: Game) -> Cast:
    seats = range(game.num_players)
    return Cast([f"{presenter(game, 'narration').NOUN} {seat}" for seat in seats], seats)


class Story:
    def __init__(self, state: State, viewer: int | None = None, cast: Cast | None = None) -> None:
        self.state, self.viewer = state, viewer
        self.cast = cast or usual_cast(state.game)
        self._narration = presenter(state.game, "narration")
        self._lines: list[str] = []
        self._highlight: View | None = None

    def apply(self, move: Any) -> list[str]:
        """Play a move, and return what it adds to the story."""
        history, before = self.state.history, self.state.view()
        self.state.apply(move)
        previous = history[-2] if len(history) > 1 else None
        beat = Beat(before, history[-1], self.state.view(), previous, self.cast.names, self.viewer)
        lines: list[str] = list(self._narration.tell(self.state.game, beat))
        if before["phase"] not in self._narration.ROUTINE_PHASES:
            self._lines = (self._lines + lines)[-_RECENT_LINES:]
        self._highlight = self._narration.highlight(self.state.game, beat, self._highlight)
        return lines

    @property
    def in_routine(self) -> bool:
        """Whether the game is in the middle of something not worth a picture, such as a deal."""
        return self.state.view()["phase"] in self._narration.ROUTINE_PHASES

    def scene(self, viewer: int | None = None) -> Scene:
        """The present moment. A `viewer` may be named for a story that is told to onlookers."""
        viewer = self.viewer if viewer is None else viewer
        view = self.state.view()
        if "hands" in view:
            view["held"] = [sum(hand) for hand in view["hands"]]
            if viewer is not None and not self.state.game.open_hands:
                hands = enumerate(view["hands"])
                view["hands"] = [hand if seat == viewer else None for seat, hand in hands]
                view.pop("pile", None)
        return Scene(view, self.cast, self._lines, self._highlight)
