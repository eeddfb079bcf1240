"""Playing on from the middle of games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..agents.player import Player, Side, Watcher, play_out
from ..common.arrays import Array
from ..envs.engine import batch_loops, rulebook
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.game import Game
from ..envs.engine.state import State
from ..envs.jit.compiler import kernel
from .results import payoff_of


class Continuations(BatchEnv):
    """A batch whose `records` may be replaced by any that the rules can go on from.

    Slots with the same deal have the same dice.
    """

    def __init__(self, game: Game, deals: Array, seed: int) -> None:
        super().__init__(game, len(deals), seed, autoreset=False)
        self.reset(game_ids=deals)
        self.records, self._rng = self._states, np.random.default_rng([seed, int(deals[0])])

    def put(self, records: Array) -> None:
        """They take the slots' dice."""
        streams = self.records["stream"].copy()
        self.records[:] = records
        self.records["stream"] = streams

    def go_on(self) -> Step:
        """Play up to the next decisions."""
        flags = self._flags | batch_loops.RESETTING | batch_loops.GOING_ON
        unused = np.empty(self._shape, np.int64)
        self._crew.run(self._advance, flags, unused, self._everywhere, *self._arrays)
        return self._step

    def play_out(self, agent: tuple[str, Any], watcher: Watcher | None = None) -> Array:
        """(games, seats) returns, with `agent` in all seats."""
        everywhere = Side(Player(*agent, self.game, self.num_games), self._rng)
        return play_out(self, self.go_on(), [everywhere], watcher)


def wins_after(
    state: State, seat: int, actions: Sequence[int], agent: tuple[str, Any], games: int, seed: int
) -> Array:
    """(actions, games): the seat's payoff, from what it knows, if `agent` plays on for all.

    Each column has its own dice and its own guess at what is hidden, which all actions share.
    """
    game, deals = state.game, np.tile(np.arange(games), len(actions))
    batch, untaken = Continuations(game, deals, seed), [np.repeat(actions, games)]
    if game.registration.search is not None:  # imagining may turn the table
        seat = _imagine(batch.records, game.board, state.observation(seat))
    else:
        rng = np.random.default_rng(seed)
        count = 1 if game.open_hands else games  # columns that shared one would not be independent
        guesses = [state.resample_from_infostate(seat, rng).record for _ in range(count)]
        batch.put(np.concatenate(guesses, dtype=game.state_type)[deals % count])

    def take_first_action(step: Step, chosen: Array) -> None:
        if untaken:
            chosen[:, seat] = untaken.pop()

    payoffs = payoff_of(game).of(batch.play_out(agent, take_first_action))
    return payoffs[:, seat].reshape(len(actions), games)


@kernel
def _imagine(states: Array, boards: Array, observation: Array) -> int:
    seat = 0
    for slot in range(len(states)):
        seat = rulebook.imagine(states[slot], boards[0], observation)
    return seat
