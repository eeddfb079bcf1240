"""Recognising rules and agents again, so that nothing stored is reused after they have changed."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.answers import unplayed
from ..agents.networks.base import BaseNetwork
from ..agents.networks.mlp import Network
from ..agents.networks.provenance import Provenance
from ..agents.networks.run_files import names_weights, weight_files
from ..agents.networks.weights import weights_digest
from ..agents.player import Player
from ..agents.population import chances_of, is_weighted, members_of, shares_of
from ..agents.search.guided import GuidedSearch, guide_of
from ..agents.specs import (
    AgentLike,
    Entrant,
    factory_behind,
    names_factory,
    population_behind,
    split_options,
)
from ..agents.text.agent import TextAgent, model_digest
from ..common.errors import InputError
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
    """Of the `agent` that was loaded from what `named` names. Each part is worked out when used."""

    def __init__(self, game: Game, named: Entrant, agent: Any) -> None:
        self._game, (self._label, self._source), self.agent = game, named, agent

    @functools.cached_property
    def description(self) -> str:
        """What it is, in words."""
        agent = self.agent
        if isinstance(agent, Network):
            weights = b"".join(part.tobytes() for layer in agent.layers for part in layer)
            return f"network {hashlib.sha256(weights).hexdigest()[:16]}, sample={agent.sample}"
        if digest := weights_digest(agent):
            return f"networks {digest}, sample={[member.sample for member in members_of(agent)]}"
        if members := self._members:
            described = "; ".join(member.description for member in members)
            return f"population of [{described}], weights={shares_of(agent)}"
        if isinstance(self._source, str):
            return self._source
        return f"object of {type(agent).__module__}.{type(agent).__qualname__}"

    @functools.cached_property
    def _members(self) -> list["Fingerprint"]:
        """Of a population that has weights, or has one within. Any other is known as a whole."""
        if not is_weighted(self.agent):
            return []
        members, population = members_of(self.agent), population_behind(self._source)
        return [
            Fingerprint(self._game, Entrant(self._label, source), member)
            for source, member in zip(
                population.members if population else members, members, strict=True
            )
        ]

    @functools.cached_property
    def code(self) -> str:
        """Of the user's code behind it, and the files that its options name.

        A change may or may not alter its play.
        """
        if self._members:
            return code_digest([member.code for member in self._members])[:16]
        agent = self.agent
        parts = [factory_behind(self._source), *type(agent).__mro__, getattr(agent, "act", None)]
        shape = isinstance(agent, Network) and (
            agent.activation,
            agent.reads_mask,
            agent.normaliser,
        )
        own = source_digest(filter(is_users, parts))
        return code_digest([own, shape, *_named_in_options(self._source)])[:16]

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
        if self._members and not weights_digest(self.agent):  # trial games would miss a rare one
            plays = [member.plays for member in self._members]
            return code_digest([plays, repr(shares_of(self.agent))])[:16] if all(plays) else None
        return weights_digest(self.agent) or answers_digest(self._game, self._label, self.agent)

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
        plays = weights_digest(self.agent) or self.is_built_in or self.plays
        return f"{self.description} {self.code} {plays}" if plays else None

    @property
    def is_built_in(self) -> bool:
        if self._members:
            return all(member.is_built_in for member in self._members)
        users = is_users(type(self.agent)) or names_factory(self._source)
        return isinstance(self._source, str) and not users

    @property
    def may_round_differently(self) -> bool:
        """Whether it is a network, a few of whose choices another processor's sums may tip."""
        members = (guide_of(one) for one, _ in chances_of(guide_of(self.agent)))
        return any(isinstance(one, BaseNetwork) or hasattr(one, "module") for one in members)

    @functools.cached_property
    def provenance(self) -> Provenance:
        return provenance_of(self._game, self._source, self.agent)


def rules_digest(game: Game) -> str:
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        seen = step.observations[step.acting].round(4) + np.float32(0)  # -0.0 is 0.0
        digest.update(seen.tobytes() + step.masks.tobytes() + step.rewards.tobytes())
    return digest.hexdigest()[:16]


def answers_digest(game: Game, label: str, agent: Any) -> str | None:
    """Of an agent's choices. None if it does not make the same ones twice."""
    with unplayed():
        first, second = (_answers(game, label, agent) for _ in range(2))
    return first if first == second else None


def _named_in_options(source: AgentLike) -> Iterator[str]:
    """A digest of each file or factory in a spec's options, as in `responder:to=runs/mine`."""
    values = split_options(source)[1].values() if isinstance(source, str) else ()
    for value in population.members if (population := population_behind(source)) else values:
        what = split_options(value)[0] if isinstance(value, str) else ""
        if names_weights(what):
            with contextlib.suppress(InputError, OSError):  # a folder that is no run
                for file in filter(Path.is_file, weight_files(what)):
                    with file.open("rb") as opened:
                        yield hashlib.file_digest(opened, "sha256").hexdigest()
        elif names_factory(what) and (module := sys.modules.get(what.partition(":")[0])):
            yield source_digest([module])
        with contextlib.suppress(InputError):  # a factory's option that only looks like a spec
            yield from _named_in_options(value)


def _trial_steps(game: Game) -> Iterator[Step]:
    batch = BatchEnv(game, _TRIAL_GAMES)
    yield batch.reset()
    for _ in range(_TRIAL_STEPS):
        yield batch.step(batch.random_actions())


def _answers(game: Game, label: str, agent: Any) -> str:
    player, rng = Player(label, agent, game, _TRIAL_GAMES), np.random.default_rng(0)
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        player.forget(step.terminated | step.truncated)
        slots, seats = step.acting.nonzero()
        digest.update(player.choose(step, slots, seats, rng).tobytes())
    return digest.hexdigest()[:16]
