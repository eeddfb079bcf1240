"""Which vector env serves a game and its co-players."""

from collections.abc import Sequence
from typing import Any

from ...agents.rewards import Reward
from ...agents.specs import Entrant
from ...envs.engine.game import Game
from .base import BatchVecEnv
from .partners import PartnersVecEnv
from .seat import SeatVecEnv
from .team import TeamVecEnv


def fitting_env(
    game: Game,
    num_games: int,
    others: Sequence[Entrant] | None,
    seed: int | None,
    reward: Reward,
    *,
    own_seats: Sequence[int],
    draw: str,
    all_seats: bool,
) -> BatchVecEnv:
    """With `others` of None, the learner has every seat."""
    if others is None:
        return TeamVecEnv(game, num_games, seed, reward, all_seats=all_seats)
    options: dict[str, Any] = {"draw": draw, "all_seats": all_seats}
    if tuple(own_seats) == (1,):
        return SeatVecEnv(game, num_games, others, seed, reward, **options)
    return PartnersVecEnv(game, num_games, others, seed, reward, own_seats=own_seats, **options)
