"""A board's deals as figures with intervals, and two boards' as what a piece is worth."""

from typing import Any

import numpy as np

from ...common.arrays import Array
from ...envs.engine.game import Game
from ..reports.balance_tables import WORTHS, WORTHS_IN_WINS
from ..results import SHARE, as_dicts, bounds_of, estimates_of, payoff_of
from ..statistics import COUNT, Bounds, Estimate, Moments, change_within
from .measuring import Deals

_USUAL_SHARES = (0.05, 0.95)


def board_figures(game: Game, deals: Deals, strong: str) -> dict[str, Any]:
    named, skill, payoff = game.counts.names, deals.skill, payoff_of(game)
    assert skill is not None
    usual_turns = np.quantile(deals.counts[0], _USUAL_SHARES, method="nearest")
    by_seat = {name: _means(rows, bounds_of(game, name)) for name, rows in deals.results.items()}
    skilled, unskilled = (as_dicts(estimates_of(game, one)) for one in (skill.strong, skill.random))
    gains = skill.strong[payoff.figure] - skill.random[payoff.figure]
    figures = {
        "settings": game.settings.plain(),
        "stakes": payoff.by_return,
        "wins": by_seat["wins"],
        "win_share": by_seat["win_share"],
        "mean_return": by_seat["mean_return"],
        "exact_wins": deals.exact_wins,
        "per_game": dict(zip(named, _means(deals.counts[: len(named)], COUNT), strict=True)),
        "usual_turns": usual_turns.astype(int).tolist(),
        "games_by_turns": np.transpose(
            np.unique(deals.counts[0].astype(int), return_counts=True)
        ).tolist(),
        "drawn": by_seat["drawn"][0],
        "cut_off": by_seat["cut_off"][0],
        "skill": {
            "agent": strong,
            "wins": skilled["wins"],
            "random_wins": unskilled["wins"],
            "results": skilled,
            "random_results": unskilled,
            "gain": _means(gains, change_within(payoff.bounds))[0],
            "exact_gain": skill.exact_gain,
        },
    }
    if prize := game.counts.prize_column:
        figures[prize] = _means(deals.counts[len(named) :], SHARE)
    return figures


def worth_figures(game: Game, gains: Array, whole: Deals, without: Deals | None) -> dict[str, Any]:
    """`gains` are of meetings. The rest is the whole board's less that of the board `without`."""
    figures: dict[str, Any] = dict.fromkeys((*WORTHS_IN_WINS, *WORTHS))
    payoff, starter = payoff_of(game), game.new_state().seat or 0
    kinds = [("wins", "when_met", "starter_wins"), (payoff.figure, "gain_when_met", "starter_gain")]
    for (figure, when_met, of_starter), met in zip(kinds, gains, strict=True):
        bounds = change_within(bounds_of(game, figure))
        if len(met):
            figures[when_met] = _means(met, bounds)[0]
        if without is None:
            continue
        if whole.exact_wins and without.exact_wins and figure != "mean_return":
            change = whole.exact_wins[starter] - without.exact_wins[starter]
            figures[of_starter] = Estimate(change, change, change).to_dict()
        else:
            changes = (
                whole.results[figure][starter].astype(float) - without.results[figure][starter]
            )
            figures[of_starter] = _means(changes, bounds)[0]
    if without is not None:
        figures["turns"] = _means(whole.counts[0] - without.counts[0])[0]
    return figures


def _means(samples: Array, bounds: Bounds | None = None) -> list[dict[str, float]]:
    return [one.to_dict() for one in Moments(bounds).add(np.atleast_2d(samples)).estimates()]
