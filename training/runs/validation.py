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
from ...evaluation.playing import one_among
from ...evaluation.results import Figures, Results, as_dicts, estimates_of, joined
from ...evaluation.statistics import Estimate
from .settings import TrainSettings

ITSELF = "itself"

_MOST_BOARDS = 12
_CURVE_SHARE, _FEWEST_GAMES = 8, 256  # of the games, for a score that only the curve shows


class Validation:
    """Scores a network by its mean return among the co-players that it is trained for."""

    def __init__(self, game: Game, settings: TrainSettings, others: Sequence[AgentSpec]) -> None:
        self._game, self._games, self._draw = game, settings.evaluation_games, settings.draw
        self._seed = derive_seed(settings.seed, "evaluation")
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

    def __call__(self, network: Any, is_candidate: bool = True) -> dict[str, Any]:
        """Only the scores that choose the best weights get all the games."""
        game, figures = self._game, {}
        few = min(max(self._games // _CURVE_SHARE, _FEWEST_GAMES), self._games)

        def games(label: str) -> int:
            return self._games if is_candidate and label in self._scored else few

        if self._alone and self._boards:
            copies = [load(network, board) for board in self._boards]
            results = self._among(network, ITSELF, copies, games(ITSELF))
            figures[ITSELF] = _stored(estimates_of(game, results))
        elif self._alone:  # rotating a team of copies would only repeat its games
            team = match(game, {ITSELF: network}, games(ITSELF), self._seed, progress=False)
            assert team.seats_return is not None
            figures[ITSELF] = _stored(team.results[0] | {"mean_return": team.seats_return})
        for label, by_board in self._co_players.items():
            results = self._among(network, label, by_board, games(label))
            figures[label] = _stored(estimates_of(game, results))
        scores = [figures[label]["mean_return"]["value"] for label in dict.fromkeys(self._scored)]
        return {"score": float(np.mean(scores)), "with": figures}

    def _among(self, network: Any, label: str, by_board: Sequence[Any], in_all: int) -> Results:
        """Boards share the games, and so do a population's members where one is drawn a game."""
        parts: list[Results] = []
        for at, (board, agent) in enumerate(
            zip(self._boards or [self._game], by_board, strict=True)
        ):
            learner = LabelledAgent("the learner", load(network, board))
            for kind, chance in chances_of(agent) if self._draw == "game" else [(agent, 1.0)]:
                if games := len(range(at, math.ceil(in_all * chance), len(by_board))):
                    seed = self._seed + len(parts)
                    parts.append(one_among(board, learner, LabelledAgent(label, kind), games, seed))
        return joined(parts)


def results_in(stored: dict[str, dict[str, float]]) -> dict[str, Estimate]:
    """The figures of one of a checkpoint's evaluations. Early releases kept only two of them."""
    results = {name: Estimate(**figure) for name, figure in stored.items()}
    wins = results.pop("win_rate")
    return {"wins": wins, "win_share": wins, **results}


def _stored(results: Figures) -> dict[str, dict[str, float]]:
    stored = as_dicts(results)
    return {"win_rate": stored.pop("wins"), **stored}
