"""One seat of each game, among other agents."""

from collections.abc import Sequence

from ...agents.single_seat.seat_batch import SeatBatch
from ...agents.specs import AgentsLike, Entrant, entrants, load
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.game import Game
from ..rewards import Reward
from .base import BatchVecEnv

_MOST_IDLE_GAMES = 10_000


class SeatVecEnv(BatchVecEnv):
    """One stream a game. The learner's seat is drawn each game, and `others` play the rest.

    Forced moves cost no steps, and a game in which the learner never has a choice is passed over.
    """

    def __init__(
        self,
        game: Game,
        num_games: int,
        others: Sequence[Entrant],
        seed: int | None = 0,
        reward: Reward | None = None,
    ) -> None:
        self._others = list(others)
        super().__init__(game, num_games, seed, reward)

    @property
    def others(self) -> list[Entrant]:
        """Assign any agents: they play from each stream's next game on."""
        return list(self._others)

    @others.setter
    def others(self, others: AgentsLike) -> None:
        loaded = [Entrant(other.label, load(other, self.game)) for other in entrants(others)]
        if not loaded:
            raise InputError("others must name at least one agent")
        if self._seen is not None:
            self._games.set_others(loaded)
        self._others = loaded

    def action_masks(self) -> Array:
        return self._games.masks

    def _begin(self, seed: int | None) -> None:
        self._games = SeatBatch(
            self.game, self.num_envs, self.others, seed=seed, shuffle=True, skip_forced=True
        )

    def _start_games(self, streams: Array) -> Array:
        for _ in range(_MOST_IDLE_GAMES):
            self._games.reset(streams)
            streams = self._games.over
            if not streams.any():
                return self._games.observations
        raise InputError(f"in {self.game!r} a seat almost never has a choice: nothing to learn")

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        games = self._games
        games.step(actions)
        outcome = self.reward.outcome(games.returns)[games.slots, games.seats]
        return games.observations, outcome, games.over, games.truncated
