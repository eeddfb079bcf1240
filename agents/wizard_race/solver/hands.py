"""Hands as observations show them, and as the tables number them."""

import numpy as np
from scipy import special

from ....common.arrays import Array
from ....envs.wizard_race import effects
from ....envs.wizard_race.game import WizardRace
from ....envs.wizard_race.observation import CARDS_SCALE
from .tables import HAND_BASE, Tables, all_hands


def own_hands(game: WizardRace, tables: Tables, observations: Array) -> Array:
    """The number of each observer's hand."""
    counts = np.rint(observations[:, game.layout["hand[0]"]]).astype(np.int64)
    return np.asarray(tables.hand_numbers[counts @ HAND_BASE ** np.arange(effects.CARDS)])


def opponents_sizes(game: WizardRace, observations: Array) -> Array:
    sizes = observations[:, game.layout["cards[1]"].start] / CARDS_SCALE
    return np.asarray(np.rint(sizes), np.int64)


def beliefs_by_size(game: WizardRace, observations: Array, weights: Array) -> Array:
    """(n, hands) chances: the hands' `weights`, among those of the size that the opponent holds."""
    sizes = all_hands(game.hand_limit).sum(axis=1)
    fitting = weights * (sizes == opponents_sizes(game, observations)[:, None])
    return np.asarray(fitting / fitting.sum(axis=1, keepdims=True))


def dealt_chances(game: WizardRace) -> Array:
    """Of each hand, among those of its size, if it came straight from the deck."""
    hands = all_hands(game.hand_limit)
    orders = special.factorial(hands.sum(axis=1)) / special.factorial(hands).prod(axis=1)
    return np.asarray(orders * (game.draw_chances**hands).prod(axis=1))


def revealed(game: WizardRace, by_seat: Array, seats: Array) -> Array:
    """What these seats would see with open hands, from (n, 2, size) observations."""
    rows = np.arange(len(seats))
    observations = by_seat[rows, seats]
    observations[:, game.layout["hand[1]"]] = by_seat[rows, 1 - seats, game.layout["hand[0]"]]
    return np.asarray(observations)
