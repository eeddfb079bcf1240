"""A game followed move by move, as one viewer sees it."""

from typing import Any

import numpy as np

from ..engine.game import Game
from ..engine.state import State
from . import plain
from .scenes import ONLOOKER, Beat, Cast, Scene, View

_RECENT_LINES = 12


class Words:
    """A game's `narration`, or another such module, with `plain` for whatever it leaves out."""

    def __init__(self, game: Game, part: str = "narration") -> None:
        self._own = game.registration.part(part)

    def __getattr__(self, name: str) -> Any:
        usual = getattr(plain, name)
        vars(self)[name] = found = getattr(self._own, name, usual)
        return found


def described(game: Game, scene: Scene) -> str:
    return str(game.registration.part("text", plain.describe)(game, scene))


def drawn(game: Game, scene: Scene) -> Any:
    return game.registration.part("drawing", plain.draw)(game, scene)


def move_seen_by(state: State, move: Any, viewer: int | None) -> Any:
    """`State.as_seen` for any viewer. An onlooker sees only what all the seats do."""
    if viewer is None:
        return move
    seats = range(state.game.num_players) if viewer == ONLOOKER else [viewer]
    seen = [state.as_seen(move, seat) for seat in seats]
    if state.kind != "simultaneous":
        return None if None in seen else seen[0]
    return tuple(None if None in parts else parts[0] for parts in zip(*seen, strict=True))


class Story:
    def __init__(self, state: State, viewer: int | None = None, cast: Cast | None = None) -> None:
        if viewer is not None and not state.game.open_hands:
            state.game.check_secrets()
        self.state, self.viewer, self.words = state, viewer, Words(state.game)
        self.cast = cast or Cast.numbered(self.words.NOUN, state.game.num_players)
        self.beat: Beat | None = None  # the last move. It holds what the viewer may not see
        self._view = state.view()
        self._lines: list[str] = []
        self._highlight: View | None = None
        self._interlude: View | None = None

    def apply(self, move: Any) -> list[str]:
        """Play a move, and return what it adds to the story."""
        state, history = self.state, self.state.history
        before, node = self._view, (state.kind, state.seat, state.witness)
        seen = move_seen_by(state, move, self.viewer)
        state.apply(move)
        self._view = state.view()
        previous = history[-2] if len(history) > 1 else None
        returns = np.array(state.returns()) if state.kind == "terminal" else None
        moment = before, history[-1], self._view, previous
        self.beat = beat = Beat(*moment, self.cast.names, self.viewer, *node, returns, seen)
        lines: list[str] = list(self.words.tell(state.game, beat))
        if not self.words.is_routine(before):
            self._lines = (self._lines + lines)[-_RECENT_LINES:]
        self._highlight = self.words.highlight(state.game, beat, self._highlight)
        self._interlude = self.words.interlude(state.game, beat)
        return lines

    @property
    def in_routine(self) -> bool:
        """Whether the game is in the middle of something not worth a picture, such as a deal."""
        return bool(self.words.is_routine(self._view))

    def scene(self, viewer: int | None = None) -> Scene:
        """The present moment. A `viewer` may be named for a story that is told to onlookers."""
        view = self.words.seen_by(self.state, self.viewer if viewer is None else viewer)
        return Scene(view, self.cast, self._lines, self._highlight)

    def interlude(self) -> Scene | None:
        """A moment worth showing that the last move passed through, such as a round's end."""
        if self._interlude is None:
            return None
        scene = self.scene()
        return scene._replace(view=scene.view | self._interlude)
