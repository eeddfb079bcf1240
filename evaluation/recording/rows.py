"""A unit of games as rows of decisions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...agents.specs import Entrant
from ...common.arrays import Array
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ...envs.engine.playouts import random_playouts
from ..playing import UNIT_GAMES, play_unit

_BYTES_A_UNIT, _TRIAL_GAMES = 2**27, 16


class Rows(NamedTuple):
    """One row a decision: by game, then in the order of play, then by seat."""

    games: Array  # int64
    seats: Array  # int8
    observations: Array
    masks: Array
    actions: Array  # int64
    rewards: Array  # the seat's return on its last decision, and 0 before
    terminated: Array  # these two mark that last decision
    truncated: Array


class Unit(NamedTuple):
    numbers: range
    rows: Rows
    last: Step  # what every seat sees once its game is over


def unit_size(game: Game) -> int:
    """That of a match, unless games are so long that such a unit would fill too much memory."""
    decisions = max(random_playouts(game, _TRIAL_GAMES).decisions.mean(), 1)
    return int(np.clip(_BYTES_A_UNIT / (4 * game.observation_size * decisions), 1, UNIT_GAMES))


def play(game: Game, line_up: Sequence[Entrant], seed: int, numbers: range) -> Unit:
    seen: list[tuple[Array, Array, Array, Array]] = []
    shown: list[Step] = []  # the batch reuses its arrays, so in the end this is its last step

    def watch(step: Step, actions: Array) -> None:
        places, shown[:] = np.flatnonzero(step.acting), [step]
        flat = (part.reshape(step.acting.size, -1) for part in (step.observations, step.masks))
        observations, masks = (part.take(places, axis=0) for part in flat)
        seen.append((places, observations, masks, actions.take(places)))

    played = play_unit(game, line_up, seed, numbers, watcher=watch, observe_all=True)
    places = np.concatenate([one[0] for one in seen])
    order = np.argsort((places // game.num_players).astype(np.uint16), kind="stable")
    targets = np.empty_like(order)
    targets[order] = np.arange(len(order))
    observations, masks, actions = (_placed([one[at] for one in seen], targets) for at in (1, 2, 3))
    slots, seats = np.divmod(places := places[order], game.num_players)
    latest = np.full(played.returns.size, -1)
    np.maximum.at(latest, places, np.arange(len(places)))
    last, cut_off = latest[places] == np.arange(len(places)), played.truncated[slots]
    rewards = np.where(last, played.returns.take(places), np.float32(0))
    decided = slots + numbers.start, seats.astype(np.int8), observations, masks, actions
    return Unit(numbers, Rows(*decided, rewards, last & ~cut_off, last & cut_off), shown[0])


def _placed(parts: list[Array], targets: Array) -> Array:
    """The parts' rows, each at its target: one copy, where joining and sorting would make two."""
    whole, first = np.empty((len(targets), *parts[0].shape[1:]), parts[0].dtype), 0
    for part in parts:
        whole[targets[first : first + len(part)]] = part
        first += len(part)
    return whole
