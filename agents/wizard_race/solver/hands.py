"""Hands as observations show them, and as the tables number them."""

import numpy as np
from scipy import special

from ....common.arrays import Array
from ....common.errors import InputError
from ....envs.wizard_race import effects
from ....envs.wizard_race.game import WizardRace
from ....envs.wizard_race.observation import CARDS_SCALE
from ...search.observation_check import check_imaginable
from .tables import HAND_BASE, Tables, possible_hands


def check_tabulated(game: WizardRace, observations: Array, masks: Array) -> tuple[Array, Array]:
    """`check_imaginable`, and that every hand on show has a number in the tables."""
    observations, masks = check_imaginable(game, observations, masks)
    for card in np.flatnonzero(game.draw_chances == 0):
        columns = [game.layout[f"hand[{wizard}]"].start + card for wizard in range(2)]
        for row in np.flatnonzero(np.rint(observations[:, columns]).any(axis=1)):
            raise InputError(
                f"row {row} shows a hand with {effects.CARD_NAMES[card]}, which the deck of "
                f"{game.in_words()} lacks"
            )
    return observations, masks


def own_hands(game: WizardRace, tables: Tables, observations: Array, wizard: int = 0) -> Array:
    """The number of each observer's hand, or with open hands, of the wizard's who sits after it."""
    if not game.hand_limit:
        return np.zeros(len(observations), np.int64)
    counts = np.rint(observations[:, game.layout[f"hand[{wizard}]"]]).astype(np.int64)
    return np.asarray(tables.hand_numbers[counts @ HAND_BASE ** np.arange(effects.CARDS)])


def positions(game: WizardRace, observations: Array, wizard: int = 0) -> Array:
    """Of the wizard who sits this far after the observer."""
    shares = observations[:, game.layout[f"position[{wizard}]"].start]
    return np.asarray(np.rint(shares * game.settings.hat), np.int64)


def opponents_sizes(game: WizardRace, observations: Array) -> Array:
    sizes = observations[:, game.layout["cards[1]"].start] / CARDS_SCALE
    return np.asarray(np.rint(sizes), np.int64)


def beliefs_by_size(game: WizardRace, observations: Array, weights: Array) -> Array:
    """(n, hands) chances: the hands' `weights`, among those of the size that the opponent holds."""
    sizes = possible_hands(game).sum(axis=1)
    fitting = weights * (sizes == opponents_sizes(game, observations)[:, None])
    return np.asarray(fitting / fitting.sum(axis=1, keepdims=True))


def dealt_chances(game: WizardRace) -> Array:
    """Of each hand, among those of its size, if it came straight from the deck."""
    hands = possible_hands(game)
    orders = special.factorial(hands.sum(axis=1)) / special.factorial(hands).prod(axis=1)
    return np.asarray(orders * (game.draw_chances**hands).prod(axis=1))


def revealed(game: WizardRace, by_seat: Array, seats: Array) -> Array:
    """What these seats would see with open hands, from (n, 2, size) observations."""
    rows = np.arange(len(seats))
    observations = by_seat[rows, seats]
    observations[:, game.layout["hand[1]"]] = by_seat[rows, 1 - seats, game.layout["hand[0]"]]
    return np.asarray(observations)
