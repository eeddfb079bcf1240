"""A tournament's agents: loaded once in each process, and described so that a change shows."""

import functools
import hashlib
import uuid
from typing import Any

from ..agents.networks.mlp import Network
from ..agents.population import members_of
from ..agents.solving import Optimal, Solution, solution_for_luck
from ..agents.specs import AgentLike, Entrant, factory_behind, load
from ..common.fingerprints import code_digest, is_users, source_digest
from ..envs.engine.game import Game
from .fingerprint import weights_digest


class Roster:
    """It travels to a worker empty, and there loads each spec on its first use."""

    def __init__(self, game: Game, token: str | None = None) -> None:
        self._game, self._token = game, token or uuid.uuid4().hex
        self.loaded: dict[str, Any] = {}
        self._solution: Solution | None = None

    def agent(self, source: AgentLike) -> Any:
        if not isinstance(source, str):
            return load(Entrant("", source), self._game)
        if source not in self.loaded:
            self.loaded[source] = load(Entrant(source, source), self._game)
        return self.loaded[source]

    def solution(self, progress: bool = False) -> Solution:
        """For removing luck. With open hands, the agent `optimal` shares it."""
        if self._solution is None:
            optimal = self.loaded.get("optimal")
            self._solution = (
                optimal.solution if optimal else solution_for_luck(self._game, progress)
            )
            if self._game.open_hands:
                self.loaded.setdefault("optimal", Optimal(self._solution))
        return self._solution

    def __reduce__(self) -> tuple[Any, ...]:
        return _roster_here, (self._game, self._token)


@functools.lru_cache(maxsize=1)
def _roster_here(game: Game, token: str) -> Roster:
    return Roster(game, token)


def describe(source: AgentLike, agent: Any) -> str:
    """What an agent is. A folder of results takes only agents that are described the same."""
    if isinstance(agent, Network):
        weights = b"".join(part.tobytes() for layer in agent.layers for part in layer)
        return f"network {hashlib.sha256(weights).hexdigest()[:16]}, sample={agent.sample}"
    if digest := weights_digest(agent):
        return f"networks {digest}, sample={[member.sample for member in members_of(agent)]}"
    if isinstance(source, str):
        return source
    return f"object of {type(agent).__module__}.{type(agent).__qualname__}"


def code_of(source: AgentLike, agent: Any) -> str:
    """A digest of the user's code behind an agent. A change may or may not alter its play."""
    parts = [factory_behind(source), *type(agent).__mro__, getattr(agent, "act", None)]
    own = filter(is_users, parts)
    shape = isinstance(agent, Network) and (agent.activation, agent.reads_mask, agent.normaliser)
    return code_digest([source_digest(own), shape])[:16]
