"""The agents of one piece of work, each loaded once in each process."""

import functools
import uuid
from typing import Any

from ..agents.interface import Agent
from ..agents.player import LabelledAgent
from ..agents.solving import Optimal, Solution, solution_for_luck
from ..agents.specs import AgentSpec
from ..envs.engine.game import Game
from .fingerprint import Fingerprint


class AgentCache:
    """It travels to a worker empty, and there loads each spec on its first use."""

    def __init__(self, game: Game, token: str | None = None) -> None:
        self.game, self._token = game, token or uuid.uuid4().hex
        self._loaded: dict[str, Agent] = {}
        self._fingerprints: dict[tuple[str | int, Game | None], Fingerprint] = {}
        self._solution: Solution | None = None

    def agent(self, spec: AgentSpec) -> Agent:
        if not spec.text:
            return spec.load(self.game)
        if spec.text not in self._loaded:
            self._loaded[spec.text] = spec.load(self.game)
        return self._loaded[spec.text]

    def labelled(self, spec: AgentSpec) -> LabelledAgent:
        return LabelledAgent(spec.label, self.agent(spec))

    def portable(self, spec: AgentSpec) -> AgentSpec:
        return spec.holding(self.agent(spec))

    def fingerprint(self, spec: AgentSpec, board: Game | None = None) -> Fingerprint:
        """Of the agent as it plays the game, or of a portable one on another board."""
        if board and self.fingerprint(spec).weights:  # which are the same on any
            board = None
        # A fingerprint keeps its spec, so the id is not used again.
        key = spec.text or id(spec if spec.held is None else spec.held), board
        if key not in self._fingerprints:
            agent = spec.on_board(board).agent if board else self.agent(spec)
            self._fingerprints[key] = Fingerprint(board or self.game, spec, agent)
        return self._fingerprints[key]

    def solution(self, progress: bool = False) -> Solution:
        """For removing luck. With open hands, the agent `optimal` shares it."""
        if self._solution is None:
            optimal = self._loaded.get("optimal")
            if isinstance(optimal, Optimal):
                return optimal.solution
            self._solution = solution_for_luck(self.game, progress)
            if self.game.open_hands:
                self._loaded.setdefault("optimal", Optimal(self._solution))
        return self._solution

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_here, (self.game, self._token)


@functools.lru_cache(maxsize=1)
def _cache_here(game: Game, token: str) -> AgentCache:
    return AgentCache(game, token)
