"""A board's deals as figures with intervals, and two boards' as what a piece is worth."""

from typing import Any

import numpy as np

from ...common.arrays import Array
from ...envs.engine.game import Game
from ..reports.balance_tables import WORTHS
from ..statistics import Estimate, Moments
from .measuring import Deals

_USUAL_SHARES = (0.05, 0.95)
_CHANCE, _CHANGE = (0.0, 1.0), (-1.0, 1.0)


def board_figures(game: Game, deals: Deals, strong: str) -> dict[str, Any]:
    named, skill = game.counts.names, deals.skill
    assert skill is not None
    usual_turns = np.quantile(deals.counts[0], _USUAL_SHARES, method="nearest")
    even = Estimate(*[1 / game.num_players] * 3).to_dict()
    figures = {
        "settings": game.settings.plain(),
        "wins": _means(deals.wins, _CHANCE),
        "exact_wins": deals.exact_wins,
        "per_game": dict(zip(named, _means(deals.counts[: len(named)]), strict=True)),
        "usual_turns": usual_turns.astype(int).tolist(),
        "cut_off": _means(deals.cut_off, _CHANCE)[0],
        "skill": {
            "agent": strong,
            "wins": _means(skill.strong, _CHANCE)[0],
            "random_wins": _means(skill.random, _CHANCE)[0] if game.team_game else even,
            "gain": _means(skill.strong.astype(float) - skill.random, _CHANGE)[0],
            "exact_gain": skill.exact_gain,
        },
    }
    if game.counts.titles:
        figures["titles"] = _means(deals.counts[len(named) :], _CHANCE)
    return figures


def worth_figures(game: Game, gains: Array, whole: Deals, without: Deals | None) -> dict[str, Any]:
    """`gains` are of meetings. The rest is the whole board's less that of the board `without`."""
    figures: dict[str, Any] = dict.fromkeys(WORTHS)
    if len(gains):
        figures["when_met"] = _means(gains, _CHANGE)[0]
    if without is None:
        return figures
    figures["turns"] = _means(whole.counts[0] - without.counts[0])[0]
    starter = game.new_state().seat or 0
    if whole.exact_wins and without.exact_wins:
        change = whole.exact_wins[starter] - without.exact_wins[starter]
        return figures | {"starter_wins": Estimate(change, change, change).to_dict()}
    changes = whole.wins[starter].astype(float) - without.wins[starter]
    return figures | {"starter_wins": _means(changes, _CHANGE)[0]}


def _means(samples: Array, bounds: tuple[float, float] | None = None) -> list[dict[str, float]]:
    return [one.to_dict() for one in Moments(bounds).add(np.atleast_2d(samples)).estimates()]
