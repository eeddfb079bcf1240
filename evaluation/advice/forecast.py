"""Payoffs from games that are played on only a little way, and then judged by a critic."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.polynomial import polynomial
from scipy import optimize, special

from ...agents.player import Player
from ...agents.rewards import Reward
from ...agents.search.lines import Lines
from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv
from ...envs.engine.branching import imagine
from ...envs.engine.game import Game
from ...envs.engine.state import State
from ..results import games_within, payoff_of

_FITTING_DECISIONS, _FITTING_GAMES = 100_000, (100, 1000)
_DEGREES = 3, 2  # of the curve: in the whole reward that is foreseen, and in its shaping so far
_FURTHER_CHOICES = 1  # of the seat itself, before the critic is asked


class Forecaster:
    """A critic's values hold its shaping, so a curve is fitted from them to games' payoffs."""

    def __init__(self, game: Game, network: Any) -> None:
        self._game, self._network, self._payoff = game, network, payoff_of(game)
        self._reward = Reward.of(game, network.training_settings)
        count = games_within(game, _FITTING_DECISIONS, _FITTING_GAMES)
        games = BatchEnv(game, count, autoreset=False, observe_all=True)
        lines = self._lines(games, np.arange(count) % game.num_players)
        returns, rng = games.reset().rewards.copy(), np.random.default_rng(0)
        judged = [
            (slots, self._judged(lines, slots)) for slots in _choices(lines, returns, np.inf, rng)
        ]
        slots, predictors = map(np.concatenate, zip(*judged, strict=True))
        payoffs = self._payoff.of(returns)[slots, lines.seats[slots]]
        shares = (payoffs - (low := self._payoff.bounds[0])) / (self._payoff.bounds[1] - low)

        def errors(weights: Array) -> Array:
            return np.asarray(special.expit(predictors @ weights) - shares)

        self._weights = optimize.least_squares(errors, np.zeros(predictors.shape[1])).x

    def wins_after(
        self, state: State, seat: int, actions: Sequence[int], games: int, seed: int
    ) -> Array:
        """As `continuations.wins_after`, with forecasts for the games that are not over soon."""
        worlds = imagine(self._game, state.observation(seat)[None], games, seed)
        assert worlds.observers is not None
        lines, rng = self._lines(worlds, worlds.observers), np.random.default_rng(seed)
        deals = np.tile(np.arange(games), len(actions))
        moves = lines.choices(np.ones(games, np.bool_), rng)[deals]
        lines, own = lines.branch(deals, deals, seed), int(worlds.observers[0])
        moves[:, own] = np.repeat(actions, games)
        returns = lines.batch.step(moves).rewards.copy()
        for _ in _choices(lines, returns, _FURTHER_CHOICES, rng):
            pass
        payoffs = self._payoff.of(returns)[:, own]
        if len(unfinished := np.flatnonzero(lines.batch.shown.acting.any(axis=1))):
            shares = special.expit(self._judged(lines, unfinished) @ self._weights)
            payoffs[unfinished] = np.interp(shares, (0, 1), self._payoff.bounds)
        return payoffs.reshape(len(actions), games)

    def _lines(self, batch: BatchEnv, seats: Array) -> Lines:
        batch.skip_forced = True
        return Lines(batch, Player("adviser", self._network, self._game, batch.num_games), seats)

    def _judged(self, lines: Lines, slots: Array) -> Array:
        seen = lines.view(slots, self._network.critic_seats)
        values, progress = self._network.values(seen), self._reward.progress(seen)
        return np.asarray(polynomial.polyvander2d(values + progress, progress, _DEGREES))


def _choices(
    lines: Lines, returns: Array, most: float, rng: np.random.Generator
) -> Iterator[Array]:
    """Play on, adding to `returns`. Yields the slots whose own seat has a choice, as it makes one.

    A game stops at the choice after its `most`th, as a critic knows only where there is a choice.
    """
    own, made = (np.arange(len(returns)), lines.seats), np.zeros(len(returns))
    while True:
        step = lines.batch.shown
        choosing = step.masks[own].sum(axis=1) > 1
        going = step.acting.any(axis=1) & ~(choosing & (made == most))
        if not going.any():
            return
        made += (choosing := choosing & going)
        if choosing.any():
            yield np.flatnonzero(choosing)
        returns += lines.batch.step(lines.choices(going, rng), going).rewards
