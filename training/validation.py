"""The evaluation at each checkpoint, on games that training never plays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..agents.specs import Entrant, distinctly_labelled, load
from ..envs.engine.game import Game
from ..envs.engine.randomness import derive_seed
from ..evaluation.playing import play_unit, unit_ranges, wins
from ..evaluation.statistics import Moments
from .settings import TrainSettings

ITSELF = "itself"


def one_among(game: Game, agent: Any, company: Entrant, games: int, seed: int) -> np.ndarray:
    """(2, deals): the agent's wins and returns among `company`, averaged over its seat."""
    seats = range(game.num_players)
    deals = -(-games // len(seats))
    results = np.zeros((2, deals))
    for seat in seats:
        line_up = [("the learner", agent) if place == seat else company for place in seats]
        for numbers in unit_ranges(deals):
            returns = play_unit(game, line_up, seed, numbers).returns
            results[:, numbers.start : numbers.stop] += (
                wins(game, returns)[:, seat],
                returns[:, seat],
            )
    return results / len(seats)


class Checkup:
    """Scores a network by its mean return in the company that it is trained for."""

    def __init__(self, game: Game, settings: TrainSettings, others: Sequence[Entrant]) -> None:
        self._game, self._games = game, settings.evaluation_games
        self._seed = derive_seed(settings.seed, "evaluation")
        bots = ["random", "greedy", "polite" if game.team_game else "tactician"]
        # One of `others` that is the bot of that name stands in for it. No other takes its label.
        loaded = {name: load(name, game) for name in bots}
        namesakes = [
            name for name, one in others if name in loaded and type(one) is type(loaded[name])
        ]
        reserved = [name for name in (ITSELF, *bots) if name not in namesakes]
        others = distinctly_labelled(others, reserved)
        self._company = loaded | dict(others)
        self._scored = [label for label, _ in others]
        if settings.mode != "fixed":
            self._scored += [ITSELF] if game.team_game else ["greedy", "tactician"]

    def __call__(self, network: Any) -> dict[str, Any]:
        game, figures = self._game, {}
        company = {ITSELF: network} if game.team_game else {}
        for label, agent in (company | self._company).items():
            # Rotating a team of copies would only repeat its games.
            if agent is network:
                results = self._as_team(network)
            else:
                results = one_among(game, network, Entrant(label, agent), self._games, self._seed)
            figures[label] = {
                "win_rate": Moments((0, 1)).add(results[:1]).estimates()[0].to_dict(),
                "mean_return": Moments(game.return_range).add(results[1:]).estimates()[0].to_dict(),
            }
        scores = [figures[label]["mean_return"]["value"] for label in dict.fromkeys(self._scored)]
        return {"score": float(np.mean(scores)), "with": figures}

    def _as_team(self, network: Any) -> np.ndarray:
        team = [("the learner", network)] * self._game.num_players
        units = (play_unit(self._game, team, self._seed, part) for part in unit_ranges(self._games))
        returns = np.concatenate([played.returns for played in units])
        return np.stack([wins(self._game, returns)[:, 0], returns.mean(axis=1)])
