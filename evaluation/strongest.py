"""Who plays by default, on boards that no champion was trained for."""

import functools
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ..agents.built_in import GENERALISTS
from ..agents.specs import can_play, parse_agent, parse_spec
from ..envs.engine.branching import can_imagine
from ..envs.engine.game import Game
from .playing import one_among
from .results import games_within
from .statistics import Z95, Estimate, Moments

_GAMES, _DECISIONS, _FALSE_ALARMS = (64, 1024), 60_000, 0.025


def strongest_on(boards: Sequence[Game]) -> str:
    """The first generalist that plays them all, unless a bot is clearly better on one.

    A quick trial cannot see a lead of half a point, which is what it mostly has in the race.
    """
    widening = -NormalDist().inv_cdf(_FALSE_ALARMS / len(boards)) / Z95
    fitting = (one for one in GENERALISTS if all(_plays(one, at) for at in boards))
    if name := next(fitting, None):
        leads = (_lead_over_bots(name, board) for board in boards)
        if all(lead.value + widening * (lead.high - lead.value) >= 0 for lead in leads):
            return name
    return boards[0].registration.strongest_bot


def default_agent(game: Game) -> str:
    """Who gives hints and fills seats. A few choices leave time to search, if there is no bot."""
    name = strongest_on([game])
    return "search" if name == "random" and can_imagine(game) else name


@functools.lru_cache(maxsize=64)
def _plays(name: str, board: Game) -> bool:
    return can_play(parse_spec(name), board)


@functools.lru_cache(maxsize=64)
def _lead_over_bots(name: str, board: Game) -> Estimate:
    """A generalist's share of wins less that of the best bot in its place."""
    generalist = parse_spec(name).labelled(board)
    games, registration = games_within(board, _DECISIONS, _GAMES), board.registration
    names = sorted({*registration.yardsticks, registration.strongest_bot})
    bots = {name: parse_agent(name).labelled(board) for name in names}
    strongest = bots[registration.strongest_bot]
    own, *theirs = (
        one_among(board, one, one if board.team_game else strongest, games, 0)["win_share"]
        for one in (generalist, *bots.values())
    )
    return Moments((-1, 1)).add((own - max(theirs, key=np.mean))[None]).estimates()[0]
