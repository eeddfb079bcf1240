"""The three render modes."""

import os
import sys
import time
import warnings
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...common.errors import check_known, whole_number
from ..engine.game import Game
from ..engine.state import State
from .narrator import Story, described, drawn
from .scenes import Scene

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4


class Renderer:
    """Shows states: all of them, or what `seat` may see."""

    def __init__(self, game: Game, mode: str | None, seat: int | None) -> None:
        self._game, self.mode = game, mode
        self.seat = None if seat is None else whole_number("seat", seat, 0, game.num_players - 1)
        self._window: _Window | None = None

    @property
    def mode(self) -> str | None:
        return self._mode

    @mode.setter
    def mode(self, mode: str | None) -> None:
        if mode is not None:
            check_known("render_mode", RENDER_MODES, mode)
        self._mode = mode

    def render(self, state: State) -> str | Array | None:
        if self._mode is None:
            warnings.warn("render() shows nothing, as no render_mode was given", stacklevel=3)
            return None
        scene = scene_of(state, self.seat)
        if self._mode == "ansi":
            return described(self._game, scene)
        image = np.array(drawn(self._game, scene))
        if self._mode == "rgb_array":
            return image
        self._window = self._window or _Window(self._game.label, image)
        self._window.show(image)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._game, self._mode, self.seat)


def scene_of(state: State, seat: int | None) -> Scene:
    """Only recent moves are told, so a picture costs the same however long the game is."""
    earlier, moves = state.rewound()
    story = Story(earlier, seat)
    for move in moves:
        story.apply(move)
    return story.scene()


class _Window:
    def __init__(self, title: str, image: Array) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "hide")
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
            os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        import pygame

        self._pygame, self._next_frame = pygame, 0.0
        pygame.display.init()
        self._window = pygame.Window(f"spellrace: {title}", (image.shape[1], image.shape[0]))

    def show(self, image: Array) -> None:
        pygame = self._pygame
        if pygame.display.get_driver() not in ("dummy", "offscreen"):  # nobody is watching those
            time.sleep(max(self._next_frame - time.monotonic(), 0))
            self._next_frame = time.monotonic() + 1 / RENDER_FPS
        if pygame.event.get(pygame.WINDOWCLOSE):
            self._window.hide()
        pygame.event.clear()
        self._window.get_surface().blit(pygame.surfarray.make_surface(image.swapaxes(0, 1)))
        self._window.flip()

    def close(self) -> None:
        self._window.destroy()
