"""The evaluation at each checkpoint, on games that training never plays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...agents.player import LabelledAgent
from ...agents.population import chances_of
from ...agents.specs import AgentSpec, distinctly_labelled, load, parse_spec
from ...envs.boards import Boards
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ...evaluation.matches import match
from ...evaluation.playing import among_by_turns
from ...evaluation.results import Figures, Results, as_dicts, estimates_of, joined
from ...evaluation.statistics import Estimate
from .settings import TrainSettings

ITSELF = "itself"

_MOST_BOARDS = 12
_QUICK_SHARE, _FEWEST_GAMES = 8, 512  # of the games, for a quick score


class Validation:
    """Scores a network by its mean return among the co-players that it is trained for."""

    def __init__(self, game: Game, settings: TrainSettings, others: Sequence[AgentSpec]) -> None:
        self._game, self._games = game, settings.evaluation_games
        self._alike, self._series = settings.draw == "game", settings.series
        self._seed = derive_seed(settings.seed, "evaluation")
        self._few = min(max(self._games // _QUICK_SHARE, _FEWEST_GAMES), self._games)
        yardsticks = list(game.registration.yardsticks)
        bots, self._alone = ["random", *yardsticks], game.scoring.fewest_agents == 1
        # One of `others` that is the bot of that name stands in for it. No other takes its label.
        loaded = {name: load(name, game) for name in bots}
        namesakes = [
            one.label
            for one in others
            if one.label in loaded and type(one.load(game)) is type(loaded[one.label])
        ]
        reserved = [name for name in (ITSELF, *bots) if name not in namesakes]
        others = distinctly_labelled(others, reserved)
        self._boards = Boards(game, settings.boards).sample if settings.boards else []
        self._boards = self._boards[:: -(-len(self._boards) // _MOST_BOARDS) or 1]
        self._co_players = {
            one.label: [one.on_board(board).agent for board in self._boards] or [one.load(game)]
            for one in (*map(parse_spec, bots), *others)
        }
        self._scored = [one.label for one in others]
        if settings.mode != "fixed":
            self._scored += [ITSELF] if self._alone else yardsticks or ["random"]

    def __call__(self, network: Any, thorough: bool) -> dict[str, Any]:
        """A `thorough` score has all the games. Those that only the curve shows never do."""
        labels, can_be_quick = [*[ITSELF] * self._alone, *self._co_players], self._few < self._games
        figures = {
            one: self._with(network, one, can_be_quick and not (thorough and one in self._scored))
            for one in labels
        }
        scores = [figures[label]["mean_return"]["value"] for label in dict.fromkeys(self._scored)]
        quick = {"quick": True} if can_be_quick and not thorough else {}
        return {"score": float(np.mean(scores)), "with": figures} | quick

    def _with(self, network: Any, label: str, is_quick: bool) -> dict[str, dict[str, float]]:
        """Quick scores have other dice, so that luck in one does not count again."""
        games = self._few if is_quick else self._games
        seed = derive_seed(self._seed, "quick") if is_quick else self._seed
        if label == ITSELF and not self._boards:  # rotating a team would only repeat its games
            games += -games % self._series
            line_up = {ITSELF: network}
            team = match(self._game, line_up, games, seed, series=self._series, progress=False)
            assert team.seats_return is not None
            return _stored(team.results[0] | {"mean_return": team.seats_return})
        # Boards share the games, and so do a population's members where one is drawn a game.
        parts = list[Results]()
        for at, board in enumerate(boards := self._boards or [self._game]):
            learner = LabelledAgent("the learner", load(network, board))
            agent = learner.agent if label == ITSELF else self._co_players[label][at]
            for kind, chance in chances_of(agent) if self._alike else [(agent, 1.0)]:
                if share := len(range(at, math.ceil(games * chance), len(boards))):
                    table = board, learner, LabelledAgent(label, kind), share, seed + len(parts)
                    found = among_by_turns(*table, series=self._series, alike=self._alike)
                    parts.append({name: one.mean(axis=0) for name, one in found.items()})
        return _stored(estimates_of(self._game, joined(parts)))


def results_in(stored: dict[str, dict[str, float]]) -> dict[str, Estimate]:
    """The figures of one of a checkpoint's evaluations. Early releases kept only two of them."""
    results = {name: Estimate(**figure) for name, figure in stored.items()}
    wins = results.pop("win_rate")
    return {"wins": wins, "win_share": wins, **results}


def _stored(results: Figures) -> dict[str, dict[str, float]]:
    stored = as_dicts(results)
    return {"win_rate": stored.pop("wins"), **stored}
