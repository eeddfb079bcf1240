"""The agents of one piece of work, each loaded once in each process."""

import functools
import uuid
from typing import Any

from ..agents.solving import Optimal, Solution, solution_for_luck
from ..agents.specs import AgentLike, Entrant, load, on_board
from ..envs.engine.game import Game
from .fingerprint import Fingerprint


class AgentCache:
    """It travels to a worker empty, and there loads each spec on its first use."""

    def __init__(self, game: Game, token: str | None = None) -> None:
        self.game, self._token = game, token or uuid.uuid4().hex
        self.loaded: dict[str, Any] = {}
        self._fingerprints: dict[tuple[str | int, Game | None], tuple[AgentLike, Fingerprint]] = {}
        self._solution: Solution | None = None

    def agent(self, source: AgentLike) -> Any:
        if not isinstance(source, str):
            return load(Entrant("", source), self.game)
        if source not in self.loaded:
            self.loaded[source] = load(Entrant(source, source), self.game)
        return self.loaded[source]

    def entrant(self, label: str, source: AgentLike) -> Entrant:
        return Entrant(label, self.agent(source))

    def fingerprint(self, label: str, source: AgentLike, board: Game | None = None) -> Fingerprint:
        """Of the agent as it plays the game, or another board of it."""
        key = source if isinstance(source, str) else id(source), board
        if key not in self._fingerprints:  # the source is kept, so that its id is not used again
            named = Entrant(label, source)
            agent = on_board(named, board).source if board else self.agent(source)
            self._fingerprints[key] = source, Fingerprint(board or self.game, named, agent)
        return self._fingerprints[key][1]

    def solution(self, progress: bool = False) -> Solution:
        """For removing luck. With open hands, the agent `optimal` shares it."""
        if self._solution is None:
            optimal = self.loaded.get("optimal")
            self._solution = optimal.solution if optimal else solution_for_luck(self.game, progress)
            if self.game.open_hands:
                self.loaded.setdefault("optimal", Optimal(self._solution))
        return self._solution

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_here, (self.game, self._token)


@functools.lru_cache(maxsize=1)
def _cache_here(game: Game, token: str) -> AgentCache:
    return AgentCache(game, token)
