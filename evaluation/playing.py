"""Playing one line-up over a fixed range of games: the unit of all evaluation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..agents.player import AgentError, Player
from ..envs.batch import BatchEnv, Step
from ..envs.compiler import Array
from ..envs.game import Game
from ..envs.randomness import derive_seed, seed_key
from ..envs.retrace import retraced

# Float32 results and agents' draws vary with the batch, so its size is part of a result.
UNIT_GAMES = 4096

Watcher = Callable[[Step, Array], None]  # sees each step with the actions chosen at it


class Played(NamedTuple):
    first_game: int
    returns: Array  # (games, seats) float32
    truncated: Array  # (games,) bool
    actions: Array  # (steps, games, seats) int8; a game's rows past its end mean nothing


def unit_ranges(games: int) -> list[range]:
    return [range(first, min(first + UNIT_GAMES, games)) for first in range(0, games, UNIT_GAMES)]


def play_unit(
    game: Game,
    line_up: Sequence[tuple[str, Any]],
    seed: int,
    numbers: range,
    line_up_id: object = 0,
    watcher: Watcher | None = None,
) -> Played:
    """Play games `numbers` of `seed`, with one (label, agent) a seat."""
    count = len(numbers)
    batch = BatchEnv(game, count, seed, autoreset=False)
    step = batch.reset(game_ids=np.asarray(numbers))
    players = [Player(label, agent, game, count) for label, agent in line_up]
    rngs = [
        np.random.default_rng(derive_seed(int(seed), line_up_id, numbers.start, seat))
        for seat in range(game.num_players)
    ]
    returns, actions = np.zeros_like(step.rewards), np.zeros(step.acting.shape, np.int64)
    log: list[Array] = []
    while step.acting.any():
        for seat, player in enumerate(players):
            slots = step.acting[:, seat].nonzero()[0]
            if len(slots):
                try:
                    actions[slots, seat] = player.choose(step, slots, seat, rngs[seat])
                except AgentError as error:
                    so_far = [moves[error.slot].tolist() for moves in log]
                    error.replay = retraced(
                        game, seed_key(seed), numbers[error.slot], so_far
                    ).replay()
                    raise
        if watcher is not None:
            watcher(step, actions)
        log.append(actions.astype(np.int8))
        step = batch.step(actions)
        returns += step.rewards
    return Played(numbers.start, returns, step.truncated, np.stack(log))


def wins(game: Game, returns: Array) -> Array:
    """Whether each seat won. In a team game all do or none does."""
    won = returns > 0
    return np.broadcast_to(won.any(axis=-1, keepdims=True), won.shape) if game.team_game else won
