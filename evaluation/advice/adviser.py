"""The best agent that fits a game, and what each choice is worth to the seat that makes it."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...agents.built_in import CHAMPIONS, EXPERT, GENERALISTS
from ...agents.networks.base import FeedForward
from ...agents.player import LabelledAgent, Player
from ...agents.search import Search
from ...agents.solving import Optimal, Solution, has_quick_expert, quick_solution
from ...agents.specs import parse_spec
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.batch import Step
from ...envs.engine.branching import can_imagine
from ...envs.engine.game import Game
from ...envs.engine.state import State, observations_of
from ..continuations import wins_after
from ..results import games_within, payoff_of
from ..statistics import Estimate, Moments, change_within, within
from ..strongest import default_agent
from .forecast import Forecaster

_GAMES, _DECISIONS = (100, 1500), 100_000  # played on after each choice
_FORECAST_GAMES = 500
_CRITICS_ERROR = 0.015  # of the payoff's range, allowed for in a difference between two actions
# Where `search` plays on: its decisions after a choice, and those that it simulates for each.
_DECISIONS_BY_SEARCH, _SIMULATED_DECISIONS, _SIMULATIONS = 4000, 4000, (16, 400)


class Advice(NamedTuple):
    agent: str
    action: int
    chances: dict[int, Estimate]  # the payoff after each legal action
    exact: bool
    overruled: bool = False  # the agent's own choice is clearly worse than `action`
    by_critic: bool = False  # whose own errors the chances' intervals leave out


class Adviser:
    """All that it says depends only on what the seat has seen."""

    def __init__(self, game: Game) -> None:
        self.payoff = payoff_of(game)
        self._solution = None if self.payoff.by_return else quick_solution(game)
        self.name, self._agent = _best_agent(game, self._solution)
        self.exact = self._solution is not None
        decisions, self._playing_on = _DECISIONS, self._agent
        if self.name == "search":  # each of its choices is many games
            simulations = games_within(game, _SIMULATED_DECISIONS, _SIMULATIONS)
            decisions, self._playing_on = _DECISIONS_BY_SEARCH, Search(game, simulations)
        self.games = games_within(game, decisions, _GAMES)
        self._games_to_be_sure = 2 * self.games
        has_critic = isinstance(self._agent, FeedForward) and self._agent.critic_seats
        self._forecaster = (
            Forecaster(game, self._agent) if has_critic and can_imagine(game) else None
        )
        if self._forecaster:  # its games are without most of the luck
            self.games = _FORECAST_GAMES

    def advise(self, state: State, seat: int) -> Advice:
        legal = state.legal_actions(seat)
        wins = self.wins(state, seat, legal, self.games)
        chances = dict(zip(legal, estimates(wins, self.payoff.bounds), strict=True))
        own, best = legal.index(self.choice(state, seat)), int(wins.mean(axis=1).argmax())
        overruled = self.lead(wins[best], wins[own]).low > 0
        action = legal[best if overruled else own]
        return Advice(self.name, action, chances, self.exact, overruled, bool(self._forecaster))

    def lead(self, better: Array, worse: Array) -> Estimate:
        """Of one row of `wins` over another, with room for a critic's errors."""
        bounds = change_within(self.payoff.bounds)
        value, low, high = found = self._sampled_lead(better, worse)
        if not self._forecaster:
            return found
        below, above = np.hypot([value - low, high - value], _CRITICS_ERROR * bounds[1]).tolist()
        return within(bounds, value, value - below, value + above)

    def sure_lead(self, state: State, seat: int, better: int, worse: int, seed: int) -> Estimate:
        """Of one action over another, from many games that are played to their end."""
        wins = self._whole_games(state, seat, [better, worse], self._games_to_be_sure, seed)
        return self._sampled_lead(*wins)

    def _sampled_lead(self, better: Array, worse: Array) -> Estimate:
        return estimates((better - worse)[None], change_within(self.payoff.bounds))[0]

    def candidates(self, state: State, seat: int) -> list[int]:
        """Which actions may be the best. A bot's own choice need not be."""
        trusted = self.exact or self.name in (*CHAMPIONS, *GENERALISTS, EXPERT)
        return [self.choice(state, seat)] if trusted else state.legal_actions(seat)

    def choice(self, state: State, seat: int) -> int:
        player, rng = Player(self.name, self._agent, state.game, 1), np.random.default_rng(0)
        return player.choose_one(step_of(state), seat, rng)

    def wins(
        self, state: State, seat: int, actions: Sequence[int], games: int, seed: int = 0
    ) -> Array:
        """(actions, games): payoffs on shared deals. If it is `exact`, one column of chances."""
        if self._forecaster:
            return self._forecaster.wins_after(state, seat, actions, games, seed)
        return self._whole_games(state, seat, actions, games, seed)

    def _whole_games(
        self, state: State, seat: int, actions: Sequence[int], games: int, seed: int
    ) -> Array:
        if self._solution is None:
            playing_on = LabelledAgent(self.name, self._playing_on)
            return wins_after(state, seat, actions, playing_on, games, seed)
        seen = state.observation(seat)[None], state.action_mask(seat)[None]
        return np.asarray(self._solution.action_values(*seen)[0, list(actions), None])


def estimates(rows: Array, bounds: tuple[float, float]) -> list[Estimate]:
    """Of rows such as `Adviser.wins` gives."""
    if rows.shape[1] == 1:
        return [Estimate(value, value, value) for value in rows[:, 0].tolist()]
    return Moments(bounds).add(rows).estimates()


def step_of(state: State) -> Step:
    """A state as a batch of one game, for a `Player`."""
    masks = np.array([state.action_mask(seat) for seat in range(state.game.num_players)])[None]
    observations, no = observations_of(state.game, state.record)[None], np.zeros(1, np.bool_)
    acting = np.asarray(masks.any(axis=2))
    rewards = np.zeros(masks.shape[:2], np.float32)
    return Step(observations, masks, acting, rewards, no, no, np.zeros(1, np.int64))


def _best_agent(game: Game, solution: Solution | None) -> LabelledAgent:
    if solution is not None:
        return LabelledAgent("optimal", Optimal(solution))
    if not payoff_of(game).by_return and has_quick_expert(game):
        return parse_spec(EXPERT).labelled(game)
    for name in CHAMPIONS:
        with contextlib.suppress(InputError):  # there is none for these settings
            return parse_spec(name).labelled(game)
    return parse_spec(default_agent(game)).labelled(game)
