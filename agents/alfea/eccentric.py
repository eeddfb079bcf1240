"""Fairies with habits that are drawn at random, to train among."""

import functools
from typing import Any

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief, whole_number
from ...envs.alfea.game import Alfea
from ...envs.engine.randomness import derive_seed
from ...envs.jit.compiler import kernel
from ..interface import Scorer, checked_rows
from ..networks.base import FeedForward
from ..population import as_one
from ..series import Crowd
from ..specs import load

_CARE_FOR_FLIGHTS = [1, 1, 1, 1, 1, 0.05, -1]
_STRENGTH = (0.2, 8.0)  # of a quirk, beside a flight of one tile for each colour
_MOODY = 0.6  # the share who have a cue for a second habit
_CUE = (0.0, 3.0)  # the weights of the values in her cue, which counts once they add up to 1
_HEED = (0.1, 3.0)  # how much a logit of the network that she follows counts
_SLOPPINESS = [1e-4, 1e-4, 1e-4, 0.1, 0.4]  # the temperature of her choice; the least breaks ties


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


class Eccentrics(Crowd):
    """The fairies of many seeds, some of them sloppy. Each may add her habits to a network's."""

    def __init__(self, game: Alfea, seed: int = 0, kinds: int = 2048, follows: Any = None) -> None:
        self.game, self.kinds = game, limits.AGENTS.check("kinds", kinds)
        self._habits = _habits(game, whole_number("seed", seed, 0), self.kinds)
        self.guide = None if follows is None else load(str(follows), game)
        if not isinstance(self.guide, FeedForward | None):
            raise InputError(f"eccentrics follow a network with no memory, not {brief(follows)}")
        rng = np.random.default_rng(derive_seed(seed, "eccentrics"))
        least, most = np.log(_HEED)
        self._heed = np.exp(rng.uniform(least, most, (self.kinds, 1)))
        self._sloppiness = rng.choice(_SLOPPINESS, (self.kinds, 1))

    def act_as(
        self, kinds: Array, observations: Array, masks: Array, rng: np.random.Generator
    ) -> Array:
        observations, masks = checked_rows(self.game, observations, masks)
        scores = -self._sloppiness[kinds] * np.log(rng.standard_exponential(masks.shape) + 1e-30)
        _add_habits(kinds, observations, scores, *self._habits)
        if isinstance(self.guide, FeedForward):
            scores += self._heed[kinds] * self.guide.logits(observations, masks)
        return np.asarray(np.where(masks, scores, -np.inf).argmax(axis=1))


@functools.lru_cache(maxsize=4)
def _habits(game: Alfea, first: int, count: int) -> tuple[Array, ...]:
    """By fairy: the few places of an observation that her habits read, their weights, her tastes
    and her cue.
    """
    fairies = [Eccentric(game, seed) for seed in range(first, first + count)]
    weights = np.stack([one._weights.T for one in fairies])
    places = np.argsort(weights == 0, axis=2)[..., : (weights != 0).sum(axis=2).max()]
    read = places.astype(np.int32), np.take_along_axis(weights, places, axis=2)
    return (
        *read,
        np.stack([one._tastes for one in fairies]),
        np.stack([one._cue for one in fairies]),
    )


@kernel
def _add_habits(
    kinds: Array,
    observations: Array,
    scores: Array,
    places: Array,
    weights: Array,
    tastes: Array,
    cues: Array,
) -> None:
    colours = tastes.shape[1] // 2
    for row in range(len(kinds)):
        kind, seen, cued = kinds[row], observations[row], np.float32(0)
        for at in range(len(seen)):
            cued += seen[at] * cues[kind, at]
        for colour in range(colours):
            habit = colours * (cued > 1) + colour
            scores[row, colour] += tastes[kind, habit]
            for term in range(places.shape[2]):
                scores[row, colour] += seen[places[kind, habit, term]] * weights[kind, habit, term]
