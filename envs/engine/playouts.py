"""Whole random games with no observations: the fastest way to sample a game."""

from typing import Any, NamedTuple

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.showing import TextTable, as_html, as_text
from ..jit.compiler import Record, kernel, record_type, records, rule
from ..jit.intrinsics import few
from . import rulebook
from .randomness import derive_seed, seed_key, stream_of
from .registry import GameLike, load
from .rulebook import SIMULTANEOUS, TERMINAL

_CHOOSER = record_type(stream=np.uint64)


class Playouts(NamedTuple):
    """How random games ended.

    Attributes:
        returns: (games, seats) float32.
        decisions: (games,) int64. A simultaneous node counts once a seat.
        truncated: (games,) bool.

    Examples:
        >>> envs.random_playouts("wizard_race", 5, max_turns=1, events=[]).decisions.tolist()
        [1, 1, 1, 1, 1]
    """

    returns: Array
    decisions: Array
    truncated: Array

    def __str__(self) -> str:
        return as_text([self._table()])

    def _repr_html_(self) -> str:
        return as_html([self._table()])

    def _table(self) -> TextTable:
        title = f"{len(self.returns):,} random games, of {self.decisions.mean():.1f} decisions each"
        rows = [[str(seat), f"{mean:.3f}"] for seat, mean in enumerate(self.returns.mean(axis=0))]
        return TextTable(title, ["seat", "mean return"], rows)


def random_playouts(
    game: GameLike, num_games: int, seed: int | None = 0, **settings: Any
) -> Playouts:
    """Play whole games with uniform legal actions, and no observations.

    Args:
        game: A name, a preset, a board file or a `Game`.
        num_games: How many: games 0, 1 and so on of the seed.
        seed: Fixes the dice and the actions. With None they are drawn afresh.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong, or the results would not fit in memory.

    Examples:
        >>> returns = envs.random_playouts("alfea", 100_000).returns
        >>> round(float((returns[:, 0] > 0).mean()), 2)
        0.04
    """
    game, count = load(game, **settings), limits.KEPT_GAMES.check("num_games", num_games)
    needed = count * (4 * game.num_players + 9)
    limits.check_memory(f"the results of {count:,} games", needed, "Lower num_games")
    played = Playouts(
        np.empty((count, game.num_players), np.float32),
        np.empty(count, np.int64),
        np.empty(count, np.bool_),
    )
    key, choosers = seed_key(seed), records(_CHOOSER)
    choosers["stream"] = derive_seed(key, "playouts")
    actions = np.zeros(game.num_players, np.int64)
    _play(records(game.state_type), game.board, choosers, key, actions, *played)
    return played


@kernel
def _play(
    states: Array,
    boards: Array,
    choosers: Array,
    key: int,
    actions: Array,
    returns: Array,
    decisions: Array,
    truncated: Array,
) -> None:
    state, board, chooser = states[0], boards[0], choosers[0]
    for game in range(len(returns)):
        state.stream = stream_of(key, game)
        rulebook.start(state, board)
        made = 0
        while True:
            rulebook.settle(state, board)
            kind = rulebook.kind(state)
            if kind == TERMINAL:
                break
            if kind == SIMULTANEOUS:
                for seat in few(board.players):
                    actions[seat] = _random_action(state, board, seat, chooser)
                made += board.players
            else:
                actions[state.seat] = _random_action(state, board, state.seat, chooser)
                made += 1
            rulebook.take_actions(state, board, actions)
        decisions[game], truncated[game] = made, state.truncated
        for seat in few(board.players):
            returns[game, seat] = rulebook.final_return(state, board, seat)


@rule
def _random_action(state: Record, board: Record, seat: int, chooser: Record) -> int:
    choices = rulebook.legal_actions(state, board, seat)
    return 0 if choices == 1 else rulebook.draw_member(chooser, choices)
