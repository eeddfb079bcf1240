"""Hints and the review, in words."""

from collections.abc import Sequence

from ...envs.display.narrator import Words
from ...envs.display.replay import Replay
from ...envs.engine.game import Game
from ...evaluation.advice.adviser import Advice, Adviser
from ...evaluation.advice.review import Slip, review
from ...evaluation.statistics import Estimate
from .screen import FIGURE_GAP


def hint(game: Game, advice: Advice, choices: Sequence[str]) -> tuple[list[str], str]:
    """The legal `choices` with their chances, and a note that says what those are."""
    whose = "the team's" if game.team_game else "your"
    margin = max(max(high - value, value - low) for value, low, high in advice.chances.values())
    digits = 1 if advice.exact else 0
    listed = [
        f"{choice}{FIGURE_GAP}{chance.value:.{digits}%}"
        for choice, chance in zip(choices, advice.chances.values(), strict=True)
    ]
    best = choices[list(advice.chances).index(advice.action)].partition(" (")[0]
    how = f"to within {100 * margin:.0f} points, if all play as it does"
    how = "exactly, with best play on both sides" if advice.exact else how
    return listed, f"Hint from {advice.agent}: {best}.\nThese are {whose} chances, {how}."


def reviewed(adviser: Adviser, replay: Replay, people: Sequence[int]) -> list[str]:
    assert replay.cast is not None
    names = list(replay.cast.names)
    lines = [f"The review, in points of winning chance, against what {adviser.name} would choose."]
    for seat in people:
        choices, slips = review(adviser, replay, seat)
        if not choices:
            lines.append(f"{names[seat]} had no choice to make.")
        elif not slips:
            lost = "any chances" if adviser.exact else "chances that could be measured"
            lines.append(f"{names[seat]}: none of {choices} choices gave away {lost}.")
        else:
            lines.append(f"{names[seat]}: the costliest of {choices} choices")
            lines += [line for slip in slips for line in _slip_in_words(slip, names, seat)]
    return lines


def _slip_in_words(slip: Slip, names: list[str], seat: int) -> list[str]:
    game, view = slip.state.game, slip.state.view()
    words = Words(game)
    chosen, better = (
        words.explain_action(game, view, names, seat, one) for one in (slip.action, slip.better)
    )
    points = Estimate(*(100 * number for number in slip.cost))
    cost = f"{points.value:.1f}" if points.low == points.high else points.plain(1)
    when = words.moment(game, view, seat) or f"Move {len(slip.state.history) + 1}"
    return [f"- {when}: {chosen}", f"  Better by {cost} points: {better}"]
