"""What the page is sent of a game: its artwork once, and then a frame for each moment."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic_core import to_json

from ..envs.display import plain
from ..envs.display.narrator import Story, Words, described
from ..envs.display.panels import Icon, Panel, pawn_of
from ..envs.display.replay import Replay
from ..envs.display.scenes import Beat, Scene
from ..envs.display.shapes import crowd_spots
from ..envs.display.svg import SvgCanvas
from ..envs.engine.game import Game

_WIDE, _NARROW, _ICON, _ICON_RADIUS = (0, 0, 720, 540), (0, 0, 520, 490), (-20, -20, 20, 20), 16
_ROOM_FOR_LABELS = 6  # below the lowest tiles


class Spectator:
    """One viewer's frames. Nothing that is hidden from that viewer goes into them."""

    def __init__(self, replay: Replay, viewer: int | None) -> None:
        self._game, self._page = replay.game, Words(replay.game, "page")
        self.story = Story(replay.game.new_state(), viewer, replay.cast)
        self.frames: list[bytes] = []  # as JSON: objects would slow the collection of garbage
        self._panel: Panel | None = None
        self._add(self.story.scene(), None, [])

    def follow(self, moves: Sequence[Any]) -> None:
        """Catch up with all the moves so far. A deal gets one frame, at its end."""
        story = self.story
        for move in moves[len(story.state.history) :]:
            dealing = story.in_routine
            lines = story.apply(move)
            if not dealing:
                self._add(story.interlude() or story.scene(), story.beat, lines)
            elif not story.in_routine:
                self._add(story.scene(), story.beat, [])

    def frame_for(self, seat: int) -> dict[str, Any]:
        """The present moment, as one of several people at a screen sees it alone."""
        scene = self.story.scene(seat)
        return self._frame(scene, self._page.panel(self._game, scene, None, self._panel), [])

    def _add(self, scene: Scene, beat: Beat | None, lines: list[str]) -> None:
        last, self._panel = self._panel, self._page.panel(self._game, scene, beat, self._panel)
        if lines or self._panel != last or self._has_no_course:
            self.frames.append(to_json(self._frame(scene, self._panel, lines)))

    def _frame(self, scene: Scene, panel: Panel, lines: list[str]) -> dict[str, Any]:
        text = described(self._game, scene) if self._has_no_course else ""
        shown = {name: getattr(panel, name) for name in Panel.__dataclass_fields__}
        return shown | {"node": len(self.story.state.history), "lines": lines, "text": text}

    @property
    def _has_no_course(self) -> bool:
        return self._page.draw_course is plain.draw_course


@functools.lru_cache(maxsize=64)
def artwork(game: Game, looks: tuple[int, ...], narrow: bool) -> dict[str, Any]:
    page, canvas, box = Words(game, "page"), SvgCanvas(), _NARROW if narrow else _WIDE
    icons = {name: _drawn(icon) for name, icon in page.icons(game).items()}
    for seat, look in enumerate(looks):
        icons[pawn_of(seat)] = _drawn(functools.partial(SvgCanvas.pawn, look=look, seat=seat))
    path = page.draw_course(canvas, game, box)
    whole = canvas.document((*box[:3], box[3] + _ROOM_FOR_LABELS))
    # By the number of pawns on a place. Any icon may be a pawn.
    crowds = [np.round(crowd_spots(count), 3).tolist() for count in range(len(icons) + 1)]
    course = path and {"svg": whole, "places": path.places, "radius": path.radius, "crowds": crowds}
    rules = list(Words(game, "terminal").rules(game))
    return {"course": course, "icons": icons, "legend": page.legend(game), "rules": rules}


def _drawn(icon: Icon) -> str:
    icon(canvas := SvgCanvas(), (0, 0), _ICON_RADIUS)
    return canvas.document(_ICON)
