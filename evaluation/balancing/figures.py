"""A board's deals as figures with intervals, and two boards' as what a piece is worth."""

from typing import Any

import numpy as np

from ...common.arrays import Array
from ...envs.engine.game import Game
from ..statistics import Estimate, Moments
from .measuring import Deals

_USUAL_SHARES = (0.05, 0.95)
_CHANCE = (0.0, 1.0)


def board_figures(game: Game, deals: Deals, strong: str) -> dict[str, Any]:
    named, exact = game.counts.names, deals.exact
    even = Estimate(*[1 / game.num_players] * 3).to_dict()
    figures = {
        "settings": game.settings.plain(),
        "wins": _means(deals.wins, _CHANCE),
        "per_game": dict(zip(named, _means(deals.counts[: len(named)]), strict=True)),
        "usual_turns": np.quantile(deals.counts[0], _USUAL_SHARES, method="nearest")
        .astype(int)
        .tolist(),
        "cut_off": _means(deals.cut_off, _CHANCE)[0],
        "skill": {
            "agent": strong,
            "wins": _means(deals.skilled, _CHANCE)[0],
            "random_wins": _means(deals.unskilled, _CHANCE)[0] if game.team_game else even,
            "gain": _means(deals.skilled.astype(float) - deals.unskilled, (-1, 1))[0],
        },
        "exact": exact and {"wins": exact.wins, "skill_gain": exact.skilled - exact.unskilled},
    }
    if game.counts.titles:
        figures["titles"] = _means(deals.counts[len(named) :], _CHANCE)
    return figures


def worth_figures(game: Game, whole: Deals, without: Deals) -> dict[str, Any]:
    """Each figure on the whole board, less that on the board without the piece."""
    starter = game.new_state().seat or 0

    def gain(deals: Deals) -> Array:
        return np.asarray(deals.skilled.astype(float) - deals.unskilled)

    figures: dict[str, Any] = {"turns": _means(whole.counts[0] - without.counts[0])[0]}
    if whole.exact and without.exact:
        wins, skill = (
            whole.exact.wins[starter] - without.exact.wins[starter],
            whole.exact.skilled
            - whole.exact.unskilled
            - without.exact.skilled
            + without.exact.unskilled,
        )
        found = [Estimate(value, value, value).to_dict() for value in (wins, skill)]
    else:
        wins_by_deal = whole.wins[starter].astype(float) - without.wins[starter]
        found = [
            _means(by_deal, (-1, 1))[0] for by_deal in (wins_by_deal, gain(whole) - gain(without))
        ]
    exact = bool(whole.exact and without.exact)
    return figures | {"starter_wins": found[0], "skill_gain": found[1], "exact": exact}


def _means(samples: Array, bounds: tuple[float, float] | None = None) -> list[dict[str, float]]:
    return [one.to_dict() for one in Moments(bounds).add(np.atleast_2d(samples)).estimates()]
