"""How many turns a lone wizard needs for the Hat: the yardstick of `tactician` and `search`."""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...envs.wizard_race import effects
from ...envs.wizard_race import records as r
from ...envs.wizard_race.effects import Effect
from ...envs.wizard_race.game import WizardRace
from .fights import first_strike_wins

_MOST_PASSES = 20_000  # where the Hat is out of reach, the estimate would grow for ever


class Distances(NamedTuple):
    resting: Array  # by position, for a wizard about to roll there
    landing: Array  # by position, for one who has yet to meet its event


def distances(game: WizardRace) -> Distances:
    hat = game.settings.hat
    events, carries = (game.board[name][0, : hat + 1] for name in ("event", "carry"))
    positions = np.arange(hat + 1)
    rolled = np.minimum(positions[:, None] + np.arange(1, r.FACES + 1), hat)
    resting, rules = (hat - positions) / 3.5, game.settings.event_rules
    rival_beaten = 1 - first_strike_wins(game)
    ways = [effects.branches(rules, event, rival_beaten) for event in range(len(rules))]
    for _ in range(_MOST_PASSES):
        landing = _after_events(resting, events, carries, ways)
        previous, resting = resting, (1 + landing[rolled].mean(axis=1)) * (positions < hat)
        if np.abs(resting - previous).max() < 1e-6:
            break
    return Distances(resting, landing)


def _after_events(
    resting: Array, events: Array, carries: Array, ways: list[list[effects.Branch]]
) -> Array:
    positions = np.arange(len(resting))

    def after(effect: Effect) -> Array:
        return resting.take(positions + carries + effect.steps, mode="clip") + effect.misses_turn

    by_event = [
        sum(chance * np.minimum.reduce([*map(after, options)]) for chance, options in branches)
        for branches in ways
    ]
    return np.asarray(np.array(by_event)[events, positions])
