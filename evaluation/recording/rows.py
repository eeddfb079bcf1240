"""A unit of games as rows of decisions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...agents.player import LabelledAgent
from ...common.arrays import Array
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ..playing import UNIT_GAMES, play_unit, unit_ranges
from ..results import mean_decisions

_BYTES_A_UNIT = 2**27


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


class RecordedUnit(NamedTuple):
    numbers: range
    rows: Rows
    last: Step  # what every seat sees once its game is over


def unit_size(game: Game) -> int:
    """That of a match, unless games are so long that such a unit would fill too much memory."""
    bytes_a_game = 4 * game.observation_size * mean_decisions(game)
    return int(np.clip(_BYTES_A_UNIT / bytes_a_game, 1, UNIT_GAMES))


class _Shelf:
    """Observations in memory that is used again, as fresh pages cost more than copying does."""

    def __init__(self, width: int) -> None:
        self._rows, self.filled = np.empty((0, width), np.float32), 0

    @property
    def rows(self) -> Array:
        return self._rows[: self.filled]

    def add(self, source: Array, indices: Array) -> None:
        end = self.filled + len(indices)
        if end > len(self._rows):
            larger = np.empty((2 * end, source.shape[1]), np.float32)
            larger[: self.filled] = self.rows
            self._rows = larger
        source.take(indices, axis=0, out=self._rows[self.filled : end], mode="clip")
        self.filled = end


def units(
    game: Game, line_up: Sequence[LabelledAgent], seed: int, games: int
) -> Iterator[RecordedUnit]:
    """A unit's observations hold good only until the next is played."""
    as_played, in_order = _Shelf(game.observation_size), _Shelf(game.observation_size)
    for numbers in unit_ranges(games, unit_size(game)):
        as_played.filled = in_order.filled = 0
        yield _play(game, line_up, seed, numbers, as_played, in_order)


def _play(
    game: Game,
    line_up: Sequence[LabelledAgent],
    seed: int,
    numbers: range,
    as_played: _Shelf,
    in_order: _Shelf,
) -> RecordedUnit:
    seen: list[tuple[Array, Array, Array]] = []

    def watch(step: Step, actions: Array) -> None:
        places = np.flatnonzero(step.acting)
        as_played.add(step.observations.reshape(step.acting.size, -1), places)
        masks = step.masks.reshape(step.acting.size, -1).take(places, axis=0)
        seen.append((places, masks, actions.take(places)))

    played = play_unit(game, line_up, seed, numbers, watcher=watch, observe_all=True)
    columns = [np.concatenate(parts) for parts in zip(*seen, strict=True)]
    order = np.argsort((columns[0] // game.num_players).astype(np.uint16), kind="stable")
    places, masks, actions = (column.take(order, axis=0) for column in columns)
    in_order.add(as_played.rows, order)
    slots, seats = np.divmod(places, game.num_players)
    latest = np.full(played.returns.size, -1)
    np.maximum.at(latest, places, np.arange(len(places)))
    last, cut_off = latest[places] == np.arange(len(places)), played.truncated[slots]
    rewards = np.where(last, played.returns.take(places), np.float32(0))
    decided = slots + numbers.start, seats.astype(np.int8), in_order.rows, masks, actions
    rows = Rows(*decided, rewards, last & ~cut_off, last & cut_off)
    return RecordedUnit(numbers, rows, played.batch.shown)
