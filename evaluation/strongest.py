"""Who plays by default, on boards that no champion was trained for."""

import functools
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ..agents.built_in import GENERALIST
from ..agents.specs import parse_agent, parse_spec
from ..common.errors import InputError
from ..envs.engine.branching import can_imagine
from ..envs.engine.game import Game
from .playing import one_among
from .results import games_within
from .statistics import Z95, Estimate, Moments

_GAMES, _DECISIONS, _FALSE_ALARMS = (64, 1024), 60_000, 0.025


def strongest_on(boards: Sequence[Game]) -> str:
    """`generalist`, unless a bot is clearly better on one of these.

    A quick trial cannot see a lead of half a point, which is what it mostly has in the race.
    """
    widening = -NormalDist().inv_cdf(_FALSE_ALARMS / len(boards)) / Z95
    for lead in map(_lead_over_bots, boards):
        if lead is None or lead.value + widening * (lead.high - lead.value) < 0:
            return boards[0].registration.strongest_bot
    return GENERALIST


def default_agent(game: Game) -> str:
    """Who gives hints and fills seats. A few choices leave time to search, if there is no bot."""
    name = strongest_on([game])
    return "search" if name == "random" and can_imagine(game) else name


@functools.lru_cache(maxsize=64)
def _lead_over_bots(board: Game) -> Estimate | None:
    """Its share of wins less that of the best bot in its place. None if it cannot play."""
    try:
        generalist = parse_spec(GENERALIST).labelled(board)
    except InputError:
        return None
    games, registration = games_within(board, _DECISIONS, _GAMES), board.registration
    names = sorted({*registration.yardsticks, registration.strongest_bot})
    bots = {name: parse_agent(name).labelled(board) for name in names}
    strongest = bots[registration.strongest_bot]
    own, *theirs = (
        one_among(board, one, one if board.team_game else strongest, games, 0)["win_share"]
        for one in (generalist, *bots.values())
    )
    return Moments((-1, 1)).add((own - max(theirs, key=np.mean))[None]).estimates()[0]
