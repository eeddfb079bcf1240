"""What the vector envs with other agents inside share."""

from abc import abstractmethod
from collections.abc import Sequence

from ...agents.player import LabelledAgent
from ...agents.rewards import Reward
from ...agents.specs import AgentsLike, parse_agents
from ...common.errors import InputError
from ...envs.engine.game import Game
from .base import BatchVecEnv


class AccompaniedVecEnv(BatchVecEnv):
    """`draw` says whether one of `others` is drawn for each "seat", or for all of a "game"."""

    def __init__(
        self,
        game: Game,
        streams: int,
        others: Sequence[LabelledAgent],
        seed: int | None,
        reward: Reward,
        draw: str,
        all_seats: bool,
    ) -> None:
        self._others, self.draw = list(others), draw
        super().__init__(game, streams, seed, reward, all_seats)

    @property
    def others(self) -> list[LabelledAgent]:
        """Assign any agents: they play from each stream's next episode on."""
        return list(self._others)

    @others.setter
    def others(self, others: AgentsLike) -> None:
        loaded = [other.labelled(self.game) for other in parse_agents(others)]
        if not loaded:
            raise InputError("others must name at least one agent")
        if self._seen is not None:
            self._seat_others(loaded)
        self._others = loaded

    @abstractmethod
    def _seat_others(self, others: Sequence[LabelledAgent]) -> None:
        """Tell the games that are under way."""
