"""Playing on from the middle of a game, as far as one seat knows it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...agents.player import Player
from ...common.arrays import Array
from ...envs.engine import batch_loops, rulebook
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.state import State
from ...envs.jit.compiler import kernel

_REDRAWN_STATES = 64  # where a game cannot imagine them in compiled code


def wins_after(
    state: State, seat: int, actions: Sequence[int], agent: tuple[str, Any], games: int, seed: int
) -> Array:
    """(actions, games): whether the seat wins, if `agent` plays every seat from then on.

    Each column has its own dice and its own guess at what is hidden, which all actions share.
    """
    game, count = state.game, len(actions) * games
    batch = _Continuations(game, count, seed, autoreset=False)
    step, seat = batch.go_on_from(state, seat, np.tile(np.arange(games), len(actions)), seed)
    player, rng = Player(*agent, game, count), np.random.default_rng(seed)
    moves, returns = np.zeros(step.acting.shape, np.int64), np.zeros_like(step.rewards)
    first: Array | None = np.repeat(actions, games)
    while step.acting.any():
        moves[step.acting] = player.choose(step, *step.acting.nonzero(), rng)
        if first is not None:
            moves[:, seat], first = first, None
        step = batch.step(moves)
        returns += step.rewards
    return np.asarray(game.scoring.wins(returns)[:, seat], float).reshape(len(actions), games)


class _Continuations(BatchEnv):
    def go_on_from(self, state: State, seat: int, deals: Array, seed: int) -> tuple[Step, int]:
        """The first step, and the seat's number in it, as imagining may turn the table."""
        self.reset(game_ids=deals)
        if self.game.registration.search is not None:
            seat = _imagine(self._states, self.game.board, state.observation(seat))
        else:
            rng, streams = np.random.default_rng(seed), self._states["stream"].copy()
            guesses = [state.resample_from_infostate(seat, rng) for _ in range(_REDRAWN_STATES)]
            for number, guess in enumerate(guesses):
                self._states[deals % _REDRAWN_STATES == number] = guess.record[0]
            self._states["stream"] = streams
        flags = self._flags | batch_loops.RESETTING | batch_loops.GOING_ON
        unused = np.empty(self._shape, np.int64)
        self._crew.run(self._advance, flags, unused, self._everywhere, *self._arrays)
        return self._step, seat


@kernel
def _imagine(states: Array, boards: Array, observation: Array) -> int:
    seat = 0
    for slot in range(len(states)):
        seat = rulebook.imagine(states[slot], boards[0], observation)
    return seat
