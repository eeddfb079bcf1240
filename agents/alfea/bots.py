"""Alfea's heuristic bots."""

import math

import numpy as np

from ...common.arrays import Array
from ...common.errors import whole_number
from ...envs.alfea.game import Alfea
from ...envs.alfea.observation import PLAYED_SCALE
from ...envs.engine.randomness import derive_seed
from ..interface import Policy, Scorer

_LEADERS_FLIGHTS = ("leader_flights", "second_flights")
# [chips, hand size]: how many hands can be dealt, up to the largest settings.
_HANDS = np.array([[float(math.comb(chips, size)) for size in range(6)] for chips in range(129)])


class Greedy(Scorer):
    """The colour that would carry her farthest."""

    game: Alfea

    def scores(self, observations: Array, masks: Array) -> Array:
        scores = np.zeros(masks.shape)
        scores[:, :-1] = self._colour_scores(observations)
        return scores

    def _colour_scores(self, observations: Array) -> Array:
        return observations[:, self.game.layout["flights[0]"]]


class Polite(Greedy):
    """Greedy, but behind those in line for a prize she leaves each of them her two best colours."""

    def _colour_scores(self, observations: Array) -> Array:
        layout = self.game.layout
        flights = super()._colour_scores(observations)
        place = np.rint(observations[:, layout["place[0]"]] * (self.game.num_players - 1))
        wanted = np.zeros(flights.shape, np.bool_)
        leaders = len(self.game.settings.prizes)
        for leader in range(leaders):
            theirs = self._flights_in_place(observations, leader)
            ranks = np.argsort(np.argsort(-theirs, axis=1, kind="stable"), axis=1)
            wanted |= (ranks < 2) & (theirs > 0)  # a leader on Alfea has no flights
        return np.asarray(flights - np.float64(self.game.alfea) * (wanted & (place >= leaders)))

    def _flights_in_place(self, observations: Array, place: int) -> Array:
        layout = self.game.layout
        if place < len(_LEADERS_FLIGHTS):
            return observations[:, layout[_LEADERS_FLIGHTS[place]]]
        places = np.rint(layout.by_seat(observations, "place") * (self.game.num_players - 1))
        return np.asarray((layout.by_seat(observations, "flights") * (places == place)).sum(axis=1))


class Counter(Greedy):
    """Counts the chips to judge what the others will play, and weighs distance against clashes.

    A tile flown counts for more the nearer its fairy is to the front, as only the first win prizes.
    """

    # Tuned for a team of four. Those behind the leader often give way, so they are less greedy.
    _WORTH_BY_PLACES_BEHIND = np.array([1.0, 0.45, 0.13])  # the last place that wins a prize
    _GREED_BY_PLACE = np.array([1.0, 0.5, 0.3, 0.1, 0.1, 0.1])
    _CARE, _CAUTION = 0.65, 0.3  # for the flights that a clash costs others, and for her own

    def _colour_scores(self, observations: Array) -> Array:
        layout, settings = self.game.layout, self.game.settings
        flights = layout.by_seat(observations, "flights").astype(np.float64)
        places = np.rint(layout.by_seat(observations, "place") * (settings.players - 1)).astype(int)
        behind = places + 1 - len(settings.prizes)
        gains = flights * self._WORTH_BY_PLACES_BEHIND.take(behind, mode="clip")
        plays = self._greedy_chances(observations, flights[:, 1:])
        plays *= self._GREED_BY_PLACE[places[:, 1:]]
        unopposed = (1 - plays).prod(axis=1)
        harm = self._CARE * (plays * gains[:, 1:]).sum(axis=1)
        return np.asarray(gains[:, 0] * (1 - self._CAUTION * (1 - unopposed)) - harm)

    def _greedy_chances(self, observations: Array, flights: Array) -> Array:
        """For each other fairy and colour, the chance that it is the best that she holds."""
        layout, settings = self.game.layout, self.game.settings
        seen = observations[:, layout["played"]] / PLAYED_SCALE + observations[:, layout["hand"]]
        unseen = settings.chips_per_colour - np.rint(seen).astype(int)
        held = np.rint(layout.by_seat(observations, "chips")[:, 1:] * settings.hand_size).astype(
            int
        )
        worse, equal = np.zeros((2, *flights.shape), int)
        for colour in range(settings.colours):
            chips, reach = unseen[:, None, None, colour], flights[..., colour, None]
            worse += chips * (reach < flights)
            equal += chips * (reach == flights)
        hands = np.maximum(_HANDS[unseen.sum(axis=1)[:, None, None], held], 1)
        best_is_this_far = (_HANDS[worse + equal, held] - _HANDS[worse, held]) / hands
        return np.asarray(best_is_this_far * unseen[:, None] / np.maximum(equal, 1) * (flights > 0))


class Quirky(Policy):
    """Each `seed` is another fairy, with her own favourite colours, manners and sloppiness."""

    game: Alfea

    def __init__(self, game: Alfea, seed: int = 0) -> None:
        super().__init__(game)
        rng = np.random.default_rng(derive_seed(whole_number("seed", seed, 0), "quirky"))
        # All are in tiles of flight, as a share of the number of colours.
        self._tastes = rng.normal(0, rng.choice([0.03, 0.15, 0.4, 1.0]), game.settings.colours)
        self._giving_way = rng.uniform(-0.4, 1.0, 2) * rng.choice([0, 1, 1.5])
        self._sloppiness = rng.choice([0.01, 0.05, 0.2])

    def distribution(self, observations: Array, masks: Array) -> Array:
        layout = self.game.layout
        place = np.rint(observations[:, layout["place[0]"]] * (self.game.num_players - 1))
        scores = np.zeros(masks.shape)
        scores[:, :-1] = observations[:, layout["flights[0]"]] + self._tastes
        for ahead, field in enumerate(_LEADERS_FLIGHTS):
            theirs = observations[:, layout[field]]
            scores[:, :-1] -= self._giving_way[ahead] * theirs * (place > ahead)
        scores = np.where(masks, scores / self._sloppiness, -np.inf)
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
