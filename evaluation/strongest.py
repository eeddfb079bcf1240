"""Who plays by default, on boards that no champion was trained for."""

import functools
from collections.abc import Sequence

import numpy as np

from ..agents.built_in import BUILT_IN, GENERALIST
from ..agents.specs import load
from ..common.errors import InputError
from ..envs.engine.branching import can_imagine
from ..envs.engine.game import Game
from .playing import one_among
from .results import trial_games
from .statistics import Estimate, Moments

# Fewer games are tried where they are long, so that nobody waits.
_FEWEST_GAMES, _MOST_GAMES, _DECISIONS = 64, 1024, 60_000


def strongest_on(boards: Sequence[Game]) -> str:
    """`generalist` if it beats the bots, and is clearly worse on none of these; else a bot."""
    bot, leads = boards[0].registration.strongest_bot, []
    for board in boards:
        if (lead := _lead_over_bots(board)) is None or lead.high < 0:
            return bot
        leads.append(lead.value)
    return GENERALIST if sum(leads) > 0 else bot


def default_agent(game: Game) -> str:
    """Who gives hints and fills seats. A few choices leave time to search, if there is no bot."""
    name = strongest_on([game])
    return "search" if name == "random" and can_imagine(game) else name


@functools.lru_cache(maxsize=64)
def _lead_over_bots(board: Game) -> Estimate | None:
    """Its share of wins less that of the best bot in its place. None if it cannot play."""
    try:
        generalist = GENERALIST, BUILT_IN[GENERALIST].make(board)
    except InputError:
        return None
    length, registration = trial_games(board).decisions.mean(), board.registration
    games = int(np.clip(_DECISIONS / length, _FEWEST_GAMES, _MOST_GAMES))
    strongest = registration.strongest_bot, load(registration.strongest_bot, board)
    bots = [(name, load(name, board)) for name in {*registration.yardsticks, strongest[0]}]
    own, *theirs = (
        one_among(board, one, one if board.team_game else strongest, games, 0)["win_share"]
        for one in (generalist, *sorted(bots))
    )
    return Moments((-1, 1)).add((own - max(theirs, key=np.mean))[None]).estimates()[0]
