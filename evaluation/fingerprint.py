"""Recognising rules and agents again, so that nothing stored is reused after they have changed."""

import functools
import hashlib
from collections.abc import Iterator

import numpy as np

from ..agents.answers import unplayed
from ..agents.interface import Agent
from ..agents.networks.base import BaseNetwork
from ..agents.networks.mlp import Network
from ..agents.networks.provenance import Provenance
from ..agents.networks.weights import weights_digest
from ..agents.player import Player
from ..agents.population import chances_of, is_weighted, members_of, shares_of
from ..agents.search.guided import GuidedSearch, guide_of
from ..agents.spec_text import import_factory
from ..agents.specs import AgentSpec, FactorySpec, ObjectSpec, PopulationSpec
from ..agents.text.agent import TextAgent, model_digest
from ..common.fingerprints import code_digest, is_users, source_digest
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.game import Game
from .provenance import provenance_of

_TRIAL_GAMES, _TRIAL_STEPS = 256, 64
# What stored measurements know our own bots by, whatever becomes of their files. Each belongs to a
# class or to a whole module. Trial games notice a change in their play.
_OUR_BOTS = {
    "alfea.bots.Greedy": "dd15cc7cda916396",
    "alfea.bots.Quirky": "c9efcef715b88586",
    "alfea.bots": "98d97496d6ca9059",
    "alfea.eccentric": "a689cd01bb1951ca",
    "alfea.strangers.habits": "61615db42975083d",
    "interface": "c59beab1e6e8aea0",
    "search.guided._WithMemory": "45aa9e2269dab207",
    "search.guided": "237c366128f6f85a",
    "search.ismcts": "5d76f4eeefb592d8",
    "solving": "8c57f4e87b7754ad",
    "wizard_race.bots": "c1483a8d9736cff8",
    "wizard_race.solver.expert": "c92da9738e539997",
}


class Fingerprint:
    """Of the `agent` that was loaded from `spec`. Each part is worked out when used."""

    def __init__(self, game: Game, spec: AgentSpec, agent: Agent) -> None:
        self._game, self._spec, self.agent = game, spec, agent

    @functools.cached_property
    def weights(self) -> str | None:
        """Their digest, if it is a network of ours or a population of them."""
        return weights_digest(self.agent)

    @functools.cached_property
    def description(self) -> str:
        """What it is, in words."""
        agent = self.agent
        if isinstance(agent, Network):
            weights = b"".join(part.tobytes() for layer in agent.layers for part in layer)
            return f"network {hashlib.sha256(weights).hexdigest()[:16]}, sample={agent.sample}"
        if self.weights:
            return (
                f"networks {self.weights}, sample={[member.sample for member in members_of(agent)]}"
            )
        if members := self._members:
            described = "; ".join(member.description for member in members)
            return f"population of [{described}], weights={shares_of(agent)}"
        return self._spec.text or f"object of {type(agent).__module__}.{type(agent).__qualname__}"

    @functools.cached_property
    def _members(self) -> list["Fingerprint"]:
        """Of a population that has weights, or has one within. Any other is known as a whole."""
        if not is_weighted(self.agent):
            return []
        spec, members = self._spec, members_of(self.agent)
        objects = [ObjectSpec(spec.label, held=member) for member in members]
        specs = spec.members if isinstance(spec, PopulationSpec) else objects
        return [Fingerprint(self._game, *one) for one in zip(specs, members, strict=True)]

    @functools.cached_property
    def code(self) -> str:
        """Of the user's code behind it, and the files that its options name.

        A change may or may not alter its play.
        """
        if self._members:
            return code_digest([member.code for member in self._members])[:16]
        agent, spec = self.agent, self._spec
        factory = import_factory(spec.what) if isinstance(spec, FactorySpec) else None
        parts = [factory, *type(agent).__mro__, getattr(agent, "act", None)]
        shape = isinstance(agent, Network) and (
            agent.activation,
            agent.reads_mask,
            agent.normaliser,
        )
        own = source_digest(filter(is_users, parts))
        named = (digest for part in spec.all_parts() for digest in part.digests())
        return code_digest([own, shape, *named])[:16]

    @functools.cached_property
    def plays(self) -> str | None:
        """Of its weights, or else its choices in trial games. None if those are never alike."""
        if isinstance(self.agent, TextAgent):
            return model_digest(self.agent)
        if isinstance(search := self.agent, GuidedSearch) and weights_digest(search.guide):
            guide, reward = search.guide, [*search.reward[1:], search.gamma]
            settings = repr([guide.options(), guide.sample, search.deals, search.depth, reward])
            # Trial games would take minutes.
            return code_digest([*guide.tensors().values(), settings])[:16]
        if self._members and not self.weights:  # trial games would miss a rare one
            plays = [member.plays for member in self._members]
            return code_digest([plays, repr(shares_of(self.agent))])[:16] if all(plays) else None
        return self.weights or answers_digest(self._game, self._spec.label, self.agent)

    @functools.cached_property
    def key(self) -> str | None:
        """All that decides its results. None if it cannot be recognised again."""
        classes = source_digest(
            filter(is_users, (kind for one in members_of(self.agent) for kind in type(one).__mro__))
        )
        module = type(self.agent).__module__.removeprefix("spellrace.agents.")
        own = f"{module}.{type(self.agent).__name__}"
        classes = _OUR_BOTS.get(own) or _OUR_BOTS.get(module, classes)
        return self.plays and f"{self.description} {self.code} {self.plays} {classes}"

    @property
    def released_key(self) -> str | None:
        """What version 1 of a benchmark's results knew it by, which did not try built-in bots."""
        plays = self.weights or self.is_built_in or self.plays
        return f"{self.description} {self.code} {plays}" if plays else None

    @property
    def is_built_in(self) -> bool:
        if self._members:
            return all(member.is_built_in for member in self._members)
        users = is_users(type(self.agent)) or isinstance(self._spec, FactorySpec)
        return bool(self._spec.text) and not users

    @property
    def may_round_differently(self) -> bool:
        """Whether it is a network, a few of whose choices another processor's sums may tip."""
        members = (guide_of(one) for one, _ in chances_of(guide_of(self.agent)))
        return any(isinstance(one, BaseNetwork) or hasattr(one, "module") for one in members)

    @functools.cached_property
    def provenance(self) -> Provenance:
        return provenance_of(self._game, self._spec, self.agent)


def rules_digest(game: Game) -> str:
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        seen = step.observations[step.acting].round(4) + np.float32(0)  # -0.0 is 0.0
        digest.update(seen.tobytes() + step.masks.tobytes() + step.rewards.tobytes())
    return digest.hexdigest()[:16]


def answers_digest(game: Game, label: str, agent: Agent) -> str | None:
    """Of an agent's choices. None if it does not make the same ones twice."""
    with unplayed():
        first, second = (_answers(game, label, agent) for _ in range(2))
    return first if first == second else None


def _trial_steps(game: Game) -> Iterator[Step]:
    batch = BatchEnv(game, _TRIAL_GAMES)
    yield batch.reset()
    for _ in range(_TRIAL_STEPS):
        yield batch.step(batch.random_actions())


def _answers(game: Game, label: str, agent: Agent) -> str:
    player, rng = Player(label, agent, game, _TRIAL_GAMES), np.random.default_rng(0)
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        player.forget(step.terminated | step.truncated)
        slots, seats = step.acting.nonzero()
        digest.update(player.choose(step, slots, seats, rng).tobytes())
    return digest.hexdigest()[:16]
