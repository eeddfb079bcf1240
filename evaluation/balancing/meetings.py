"""What a piece is worth to whoever meets it: the same moment, played on with it and without."""

from collections.abc import Sequence

import numpy as np

from ...agents.player import LabelledAgent
from ...agents.solving import Solution
from ...common.arrays import Array
from ...envs.display.narrator import Words
from ...envs.engine.batch import BatchEnv, Step
from ...envs.engine.branching import Continuations
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, seed_key
from ...envs.traits.registration import Piece
from ..continuations import play_on
from ..playing import UNIT_GAMES, unit_ranges
from ..results import mean_decisions, payoff_of

_KEPT_STATES = 500_000


def gains_by_piece(
    game: Game,
    pieces: Sequence[Piece],
    agent: LabelledAgent,
    games: int,
    seed: int,
    solution: Solution | None,
) -> list[Array]:
    """For each piece, (2, deals): what one meeting added to its seat's wins, and to its payoff."""
    size = int(np.clip(_KEPT_STATES / mean_decisions(game), 1, UNIT_GAMES))
    design = Words(game, "design")
    rng, gains = np.random.default_rng(seed), [[np.zeros((2, 0))] for _ in pieces]
    for numbers in unit_ranges(games, size):
        records, deals = _states_in_play(game, agent, np.asarray(numbers), seed)
        order = rng.permutation(len(deals))
        records, deals = records[order], deals[order]
        for piece, found in zip(pieces, gains, strict=True):
            rows, met, spared = design.meetings(game, piece, records)
            own_deals, one_each = np.unique(deals[rows], return_index=True)
            if len(own_deals):
                with_it, without = (
                    _chances(game, states[one_each], own_deals, agent, seed, solution)
                    for states in (met, spared)
                )
                found.append(with_it - without)
    return [np.hstack(found) for found in gains]


def _states_in_play(
    game: Game, agent: LabelledAgent, deals: Array, seed: int
) -> tuple[Array, Array]:
    """The record and the deal of every node at which a seat chooses."""
    batch, records, owners = BatchEnv(game, len(deals), seed, autoreset=False), [], []
    batch.reset(game_ids=deals)

    def keep(step: Step, actions: Array) -> None:
        going = step.acting.any(axis=1)
        records.append(batch.records[going])
        owners.append(deals[going])

    play_on(batch, agent, seed, keep)
    return np.concatenate(records, dtype=game.state_type), np.concatenate(owners)


def _chances(
    game: Game,
    records: Array,
    deals: Array,
    agent: LabelledAgent,
    seed: int,
    solution: Solution | None,
) -> Array:
    """Each record's seat's wins and payoff: by playing on, or else by the solution."""
    seed = derive_seed(seed, "meetings")
    batch = Continuations(game, records, seed_key(seed), deals)
    own = np.arange(len(deals)), records["seat"].astype(int)
    if solution is None:
        returns = play_on(batch, agent, seed)
        return np.stack([game.scoring.wins(returns)[own], payoff_of(game).of(returns)[own]])
    step = batch.shown
    chances, (slots, seats) = game.scoring.win_shares(step.rewards), step.acting.nonzero()
    values = solution.action_values(step.observations[slots, seats], step.masks[slots, seats])
    chances[slots, seats] = np.fmax.reduce(values, axis=1)
    chances[slots, 1 - seats] = 1 - chances[slots, seats]
    return np.stack([chances[own]] * 2)
