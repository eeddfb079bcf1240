"""Alfea's generator of boards: any players, colours, hands and course, and a fair race."""

from typing import Any

import numpy as np

from ..boards import some_changed
from ..engine import registry
from ..engine.game import Game
from ..engine.playouts import random_playouts
from .records import MAX_FAIRIES, MAX_TILES

OTHER_RULES: dict[str, list[Any]] = {
    "colours": [4, 5, 7, 8],
    "chips_per_colour": [5, 6, 7, 10, 12],
    "hand_size": [2, 2, 4, 5],
    "rounds": [1, 2, 4, 5],
    "prizes": [[1], [1, 1], [3, 1], [3, 2], [3, 2, 1]],
}
_CHANGED = 0.3  # how often each of those is not the default
_TURNS = (3, 8)  # that the Trix need: the fewest, and one more than the most
_PACE = (0.6, 1.0)  # tiles for each of their turns, as a share of the number of colours
# Where random fairies win this often, a good team seldom finds it hopeless or certain.
_RANDOM_WINS, _TRIAL_GAMES, _COURSES_TRIED = (0.008, 0.08), 1024, 12


def varied(game: Game, rng: np.random.Generator) -> dict[str, Any] | None:
    rules: dict[str, Any] = {"players": int(rng.integers(2, MAX_FAIRIES + 1))}
    rules |= some_changed(game, OTHER_RULES, _CHANGED, rng)
    colours = (rules | game.given).get("colours", game.settings.colours)
    for _ in range(_COURSES_TRIED):
        settings = rules | _course(int(colours), rng) | game.given
        returns = random_playouts(registry.load(game, **settings), _TRIAL_GAMES).returns
        if _RANDOM_WINS[0] <= (returns[:, 0] > 0).mean() <= _RANDOM_WINS[1]:
            return settings
    return None


def _course(colours: int, rng: np.random.Generator) -> dict[str, Any]:
    """In half of them the colours repeat in order. The rest are shuffled, lap by lap or whole."""
    turns = int(rng.integers(*_TURNS))
    tiles = min(round(turns * colours * rng.uniform(*_PACE)), MAX_TILES)
    laps, kind = np.tile(np.arange(colours), (tiles // colours + 1, 1)), rng.random()
    course = (laps if kind < 0.5 else rng.permuted(laps, axis=1)).ravel()[:tiles]
    if kind > 0.8:
        rng.shuffle(course)
    return {"course": course.tolist(), "fountain": tiles + 1 - turns}
