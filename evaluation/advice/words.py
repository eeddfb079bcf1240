"""Hints and the review, in words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...envs.display.narrator import Words
from ...envs.display.replay import Replay
from ...envs.engine.game import Game
from ..results import payoff_of, trial_games
from ..statistics import Estimate
from .adviser import Advice, Adviser
from .review import Slip, review


class ToldSlip(NamedTuple):
    slip: Slip
    chosen: str
    better: str


def hint(game: Game, advice: Advice, choices: Sequence[str]) -> tuple[list[str], str]:
    """What each of the legal `choices` is worth, and a note that says what those figures are."""
    margin = max(max(high - value, value - low) for value, low, high in advice.chances.values())
    if payoff_of(game).by_return:
        form, worth, within = "+.2f", "your mean returns", f"{margin:.2f}"
    else:
        form, points = ".1%" if advice.exact else ".0%", math.ceil(100 * margin)
        within = f"{points} point{'s' * (points != 1)}"
        worth = "the team's chances" if game.team_game else "your chances"
        worth += " (a draw is a shared win)" * _has_draws(game)
    figures = [f"{chance.value:{form}}" for chance in advice.chances.values()]
    best = choices[list(advice.chances).index(advice.action)].partition(" (")[0]
    told = f"Hint from {advice.agent}: {best}."
    if advice.overruled:
        told = f"Hint: {best}, which does clearly better than the choice of {advice.agent}."
    elif advice.chances[advice.action].value < max(one.value for one in advice.chances.values()):
        told += " No other choice is clearly better."
    how = "roughly" if advice.by_critic else f"to within {within}"
    how += f", if all play on like {advice.agent}"
    how = "exactly, with best play on both sides" if advice.exact else how
    return figures, f"{told}\nThese are {worth}, {how}."


def reviewed(adviser: Adviser, replay: Replay, people: Sequence[int]) -> list[str]:
    lines = [review_heading(adviser)]
    for seat in people:
        verdict, slips = verdict_on(adviser, replay, seat)
        lines.append(verdict)
        for slip in slips:
            lines += [f"- {slip.chosen}", f"  {slip.better}"]
    return lines


def review_heading(adviser: Adviser) -> str:
    unit = "mean return" if adviser.payoff.by_return else "points of winning chance"
    how = "perfectly" if adviser.exact else f"like {adviser.name}"
    return f"The review is in {unit}, and supposes that all play on {how} after each choice."


def verdict_on(adviser: Adviser, replay: Replay, seat: int) -> tuple[str, list[ToldSlip]]:
    """A sentence about one seat's choices, and the costliest of them."""
    assert replay.cast is not None
    names, (choices, slips) = list(replay.cast.names), review(adviser, replay, seat)
    if not choices:
        return f"{names[seat]} had no choice to make.", []
    if not slips:
        lost = "any chances" if adviser.exact else "chances that could be measured"
        none = f"none of {choices} choices gave" if choices > 1 else "the only choice did not give"
        return f"{names[seat]}: {none} away {lost}.", []
    told = [_slip_in_words(slip, names, seat, adviser.payoff.by_return) for slip in slips]
    which = f"the costliest of {choices} choices" if choices > 1 else "the only choice"
    return f"{names[seat]}: {which}", told


def _has_draws(game: Game) -> bool:
    return bool(game.scoring.undecided(trial_games(game).returns).any())


def _slip_in_words(slip: Slip, names: list[str], seat: int, by_return: bool) -> ToldSlip:
    game, view = slip.state.game, slip.state.view()
    words = Words(game)
    chosen, better = (
        words.explain_action(game, view, names, seat, one) for one in (slip.action, slip.better)
    )
    points = Estimate(*(100 * number for number in slip.cost))
    cost = f"{points.value:.1f}" if points.low == points.high else points.plain(1)
    cost = slip.cost.plain(2) if by_return else f"{cost} points"
    when = words.moment(game, view, seat) or f"Move {len(slip.state.history) + 1}"
    return ToldSlip(slip, f"{when}: {chosen}", f"Better by {cost}: {better}")
