"""Fairies with habits that are drawn at random, to train among."""

from typing import Any

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.errors import whole_number
from ...envs.alfea.game import Alfea
from ...envs.engine.randomness import derive_seed
from ..interface import Scorer
from ..population import as_one

_CARE_FOR_FLIGHTS = [1, 1, 1, 1, 1, 0.05, -1]
_STRENGTH = (0.2, 8.0)  # of a quirk, beside a flight of one tile for each colour
_MOODY = 0.6  # the share who have a cue for a second habit
_CUE = (0.0, 3.0)  # the weights of the values in her cue, which counts once they add up to 1


def eccentric(game: Alfea, seed: int = 0, kinds: int = 1) -> Any:
    """The fairy of this seed, or a population of her and those of the next seeds."""
    first, kinds = whole_number("seed", seed, 0), limits.AGENTS.check("kinds", kinds)
    return as_one([Eccentric(game, one) for one in range(first, first + kinds)])


class Eccentric(Scorer):
    """A habit is a liking for long flights, and for up to three other things that she sees.

    She may change to a second habit in some seats or places, or at some stage of the game.
    """

    game: Alfea

    def __init__(self, game: Alfea, seed: int) -> None:
        super().__init__(game)
        rng = np.random.default_rng(derive_seed(seed, "eccentric"))
        habits = [self._habit(rng) for _ in range(2)]
        self._weights, self._tastes = (np.hstack(parts) for parts in zip(*habits, strict=True))
        cue = game.layout[rng.choice(["seat", "place[0]", "turns_left", "rounds_left"])]
        self._cue = np.zeros(game.observation_size, np.float32)
        self._cue[cue] = rng.uniform(*_CUE, cue.stop - cue.start)
        self._cue *= rng.random() < _MOODY

    def scores(self, observations: Array, masks: Array) -> Array:
        usual, second = np.hsplit(observations @ self._weights + self._tastes, 2)
        scores = np.zeros(masks.shape)
        scores[:, :-1] = np.where((observations @ self._cue > 1)[:, None], second, usual)
        return scores.round(4)  # so that equal flights tie

    def _habit(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """The weights of an observation's values for each colour, and her taste for each."""
        layout, colours = self.game.layout, self.game.settings.colours
        other = rng.integers(1, self.game.num_players)
        quirks = ["hand", "played", "leader_flights", "second_flights", "shown[0]", "seat", ""]
        quirks += [f"flights[{other}]", f"shown[{other}]"]
        weights = np.zeros((self.game.observation_size, colours), np.float32)
        weights[layout["flights[0]"]] = np.eye(colours) * rng.choice(_CARE_FOR_FLIGHTS)
        tastes = np.zeros(colours, np.float32)
        for quirk in rng.choice(quirks, rng.choice([1, 1, 2, 3]), replace=False):
            strength = np.exp(rng.uniform(*np.log(_STRENGTH))) * rng.choice([-1, 1])
            if not quirk:
                tastes += strength * rng.random(colours)
            elif quirk == "seat":
                weights[layout[quirk]] = strength * rng.random((self.game.num_players, colours))
            else:
                weights[layout[quirk]] = strength * np.eye(colours)
        return weights, tastes
