"""The scripted strangers. They are frozen: scores are anchored to just this play."""

import numpy as np

from ....common.arrays import Array
from ....envs.alfea.game import Alfea
from ...interface import Scorer

_FIRM = 100.0  # more than any flight, so that flights only break ties


class Habit(Scorer):
    game: Alfea

    def scores(self, observations: Array, masks: Array) -> Array:
        scores = np.zeros(masks.shape)
        scores[:, :-1] = self._liking(observations, self._tiles(observations, "flights[0]"))
        return scores

    def _liking(self, observations: Array, flights: Array) -> Array:
        raise NotImplementedError

    def _field(self, observations: Array, name: str) -> Array:
        return observations[:, self.game.layout[name]]

    def _tiles(self, observations: Array, name: str) -> Array:
        return np.asarray(np.rint(self._field(observations, name) * self.game.settings.colours))

    def _seat(self, observations: Array) -> Array:
        return np.asarray(self._field(observations, "seat").argmax(axis=1)[:, None])


class Rainbow(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        return np.broadcast_to(-np.arange(flights.shape[1]), flights.shape)


class Modest(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        held = flights * (self._field(observations, "hand") > 0)
        best = held == held.max(axis=1, keepdims=True)
        return np.asarray(flights - _FIRM * (best & (self._field(observations, "place[0]") > 0.5)))


class Territorial(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        owners = np.arange(flights.shape[1]) % self.game.num_players
        return np.asarray(flights + 3.5 * (owners == self._seat(observations)))


class Echo(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        return flights + _FIRM * self._field(observations, "shown[1]")


class Hoarder(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        return flights + _FIRM * self._field(observations, "hand")


class Deputy(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        return np.where(self._seat(observations) >= 2, flights, -flights)


class Jealous(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        return self._tiles(observations, "flights[1]") + flights / _FIRM


class Thrifty(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        return np.asarray(flights + 10 * self._field(observations, "played"))  # which is in fours


class Quitter(Habit):
    def _liking(self, observations: Array, flights: Array) -> Array:
        positions = self.game.layout.by_seat(observations, "position")[..., 0]
        lag = np.rint((positions.max(axis=1) - positions[:, 0]) * self.game.settings.colours)
        return np.where(lag[:, None] > 3, -flights, flights)
