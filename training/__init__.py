"""Training with MaskablePPO. It needs the `train` extra, and loads torch only when it is used."""

from typing import TYPE_CHECKING

from ..agents.specs import AgentsLike, entrants
from ..common.moved import moved_attributes
from ..envs.engine import registry
from ..envs.engine.batch import checked_batch_size
from .best_response import LearnedResponse, learn_best_response
from .importing import import_sb3
from .rewards import Reward
from .runs import Run, require_training, train, train_seeds
from .settings import TrainSettings

if TYPE_CHECKING:
    from .vec_envs import BatchVecEnv


def vec_env(
    game: registry.GameLike,
    num_games: int = 256,
    *,
    others: AgentsLike | None = None,
    seed: int | None = 0,
    shaping: float = 0.0,
    team_reward: bool = False,
) -> "BatchVecEnv":
    """A native Stable-Baselines3 `VecEnv`, for your own MaskablePPO.

    With `others` it has one stream a game. Without, Alfea has one stream for every seat, and the
    race is played against `random`.
    """
    require_training()
    from .vec_envs import SeatVecEnv, TeamVecEnv

    game = registry.load(game)
    num_games = checked_batch_size("num_games", num_games, game, copies=3)
    reward = Reward(game, shaping, team_reward)
    if others is None and game.simultaneous:
        return TeamVecEnv(game, num_games, seed, reward)
    return SeatVecEnv(game, num_games, entrants(others or "random"), seed, reward)


__all__ = [
    "LearnedResponse",
    "Run",
    "TrainSettings",
    "import_sb3",
    "learn_best_response",
    "train",
    "train_seeds",
    "vec_env",
]

if not TYPE_CHECKING:
    __getattr__ = moved_attributes(__name__)
