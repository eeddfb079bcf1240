"""Hints and the review, in words."""

from collections.abc import Sequence

from ...envs.display.narrator import Words
from ...envs.display.replay import Replay
from ...envs.engine.game import Game
from ..results import payoff_of, trial_games
from ..statistics import Estimate
from .adviser import Advice, Adviser
from .review import Slip, review


def hint(game: Game, advice: Advice, choices: Sequence[str]) -> tuple[list[str], str]:
    """What each of the legal `choices` is worth, and a note that says what those figures are."""
    margin = max(max(high - value, value - low) for value, low, high in advice.chances.values())
    if payoff_of(game).by_return:
        form, worth, within = "+.2f", "your mean returns", f"{margin:.2f}"
    else:
        form, within = ".1%" if advice.exact else ".0%", f"{100 * margin:.0f} points"
        worth = "the team's chances" if game.team_game else "your chances"
        worth += " (a draw is a shared win)" * _has_draws(game)
    figures = [f"{chance.value:{form}}" for chance in advice.chances.values()]
    best = choices[list(advice.chances).index(advice.action)].partition(" (")[0]
    told = f"Hint from {advice.agent}: {best}."
    if advice.overruled:
        told = f"Hint: {best}, which does clearly better than the choice of {advice.agent}."
    how = f"to within {within}, if all play on as it does"
    how = "exactly, with best play on both sides" if advice.exact else how
    return figures, f"{told}\nThese are {worth}, {how}."


def reviewed(adviser: Adviser, replay: Replay, people: Sequence[int]) -> list[str]:
    assert replay.cast is not None
    names, by_return = list(replay.cast.names), adviser.payoff.by_return
    unit = "mean return" if by_return else "points of winning chance"
    lines = [f"The review, in {unit}, with {adviser.name} playing on after each choice."]
    for seat in people:
        choices, slips = review(adviser, replay, seat)
        if not choices:
            lines.append(f"{names[seat]} had no choice to make.")
        elif not slips:
            lost = "any chances" if adviser.exact else "chances that could be measured"
            lines.append(f"{names[seat]}: none of {choices} choices gave away {lost}.")
        else:
            lines.append(f"{names[seat]}: the costliest of {choices} choices")
            for slip in slips:
                lines += _slip_in_words(slip, names, seat, by_return)
    return lines


def _has_draws(game: Game) -> bool:
    return bool(game.scoring.undecided(trial_games(game).returns).any())


def _slip_in_words(slip: Slip, names: list[str], seat: int, by_return: bool) -> list[str]:
    game, view = slip.state.game, slip.state.view()
    words = Words(game)
    chosen, better = (
        words.explain_action(game, view, names, seat, one) for one in (slip.action, slip.better)
    )
    points = Estimate(*(100 * number for number in slip.cost))
    cost = f"{points.value:.1f}" if points.low == points.high else points.plain(1)
    cost = slip.cost.plain(2) if by_return else f"{cost} points"
    when = words.moment(game, view, seat) or f"Move {len(slip.state.history) + 1}"
    return [f"- {when}: {chosen}", f"  Better by {cost}: {better}"]
