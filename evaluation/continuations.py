"""Playing on from the middle of games."""

from collections.abc import Sequence

import numpy as np

from ..agents.player import LabelledAgent, Player, Side, Watcher, play_out
from ..common.arrays import Array
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.branching import Continuations, can_imagine, imagine
from ..envs.engine.randomness import branch_key
from ..envs.engine.state import State
from .results import payoff_of


def play_on(
    batch: BatchEnv, agent: LabelledAgent, seed: int, watcher: Watcher | None = None
) -> Array:
    """(games, seats) returns, with `agent` in all seats."""
    rng = np.random.default_rng([seed, int(batch.shown.game_ids[0])])
    everywhere = Side(Player(*agent, batch.game, batch.num_games), rng)
    return play_out(batch, batch.shown, [everywhere], watcher)


def wins_after(
    state: State, seat: int, actions: Sequence[int], agent: LabelledAgent, games: int, seed: int
) -> Array:
    """(actions, games): the seat's payoff, from what it knows, if `agent` plays on for all.

    Each column has its own dice and its own guess at what is hidden, which all actions share.
    """
    game, deals = state.game, np.tile(np.arange(games), len(actions))
    if can_imagine(game):
        worlds = imagine(game, state.observation(seat)[None], games, seed)
        assert worlds.observers is not None
        seat = int(worlds.observers[0])
    else:
        rng = np.random.default_rng(seed)
        count = 1 if game.open_hands else games  # columns that shared one would not be independent
        guesses = [state.resample_from_infostate(seat, rng).record for _ in range(count)]
        states = np.concatenate(guesses, dtype=game.state_type)
        worlds = Continuations(game, states, branch_key(seed), np.arange(count))
    untaken = [np.repeat(actions, games)]

    def take_first_action(step: Step, chosen: Array) -> None:
        if untaken:
            chosen[:, seat] = untaken.pop()

    tried = worlds.branch(deals % worlds.num_games, deals, seed)
    payoffs = payoff_of(game).of(play_on(tried, agent, seed, take_first_action))
    return payoffs[:, seat].reshape(len(actions), games)
