"""What a run trains with, the rules and the other agents, and whether they are still the same.

Networks from files are copied into the run's folder, so it resumes whatever becomes of them.
Code cannot be kept, so its answers in fixed trial games are.
"""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from ...agents.interface import Agent
from ...agents.networks.base import BaseNetwork
from ...agents.networks.weights import load_weights, save_weights, weights_digest
from ...agents.player import LabelledAgent
from ...agents.population import Population, as_one, members_of, shares_of
from ...agents.specs import AgentSpec, PopulationSpec, WeightsSpec
from ...common import limits
from ...common.errors import InputError
from ...envs.engine.game import Game
from ...evaluation.fingerprint import Fingerprint, rules_digest
from .folder import RunFolder

Note = dict[str, Any]  # what `run.json` says of one agent


class CoPlayers:
    """`others` holds the loaded agents. `record` goes into `run.json`."""

    def __init__(
        self, game: Game, specs: Sequence[AgentSpec], folder: RunFolder, stored: Any = None
    ) -> None:
        """`stored` is the `record` of the run that is resumed, if it has one."""
        self._game, self._folder = game, folder
        self.record: dict[str, Any] = {"rules": rules_digest(game), "others": []}
        if stored is None:
            stored = {"rules": self.record["rules"], "others": [{}] * len(specs)}
        elif not _is_record(stored, len(specs)):
            raise InputError(f"{folder.description}: damaged: 'company' is not as it was written")
        if stored["rules"] != self.record["rules"]:
            raise self._cannot_resume(f"the rules of {game.label} have")
        self.others: list[LabelledAgent] = []
        self._networks: dict[Path, BaseNetwork] = {}  # by the file that keeps each
        for index, (other, before) in enumerate(zip(specs, stored["others"], strict=True)):
            files = (folder.kept_network(index, member) for member in itertools.count())
            agent, note = self._loaded(other, before, files)
            self.others.append(LabelledAgent(str(note.get("label")), agent))
            self.record["others"].append(note)

    def keep_networks(self) -> None:
        for file, network in self._networks.items():
            save_weights(file, network)

    def _loaded(self, other: AgentSpec, before: Note, files: Iterator[Path]) -> tuple[Agent, Note]:
        """The agent and its note. Each network that is to be kept takes the next of `files`."""
        if isinstance(other, PopulationSpec):
            return self._population(other, before, files)
        if "sample" in before:
            count = limits.AGENTS.check("members in 'company'", before.get("members", 1))
            kept = list(itertools.islice(files, count))
            if kept[0].exists():
                return self._from_copies(other, kept, before["sample"]), before
            files = iter(kept)
        agent = other.load(self._game)
        note: Note = {"label": other.label, "plays": Fingerprint(self._game, other, agent).plays}
        note |= self._weights_noted(other.label, agent, before)
        if isinstance(other, WeightsSpec):
            members = members_of(agent)
            note |= {"sample": None, "members": len(members)}  # each copy says so itself
            self._networks |= {file: one for one, file in zip(members, files, strict=False)}
        if before.get("plays") not in (None, note["plays"]):
            raise self._cannot_resume(f"agent {other.label!r} has")
        return agent, note

    def _population(
        self, population: PopulationSpec, before: Note, files: Iterator[Path]
    ) -> tuple[Agent, Note]:
        """Each member is kept or checked as it would be alone."""
        label, notes = population.label, before.get("of", [{}] * len(population.members))
        if not _are_notes(notes, len(population.members)):
            raise self._cannot_resume(f"the members of {label!r} have")
        loaded = [
            self._loaded(member, note, files)
            for member, note in zip(population.members, notes, strict=True)
        ]
        agent = cast(Agent, Population([member for member, _ in loaded], population.weights))
        note = {"label": label, "of": [note for _, note in loaded]}
        return agent, note | self._weights_noted(label, agent, before)

    def _from_copies(self, other: AgentSpec, files: list[Path], sample: bool | None) -> Agent:
        agent: Agent = as_one([load_weights(file, self._game, sample) for file in files])
        now = isinstance(other, WeightsSpec) and weights_digest(other.load(self._game))
        if now and now != weights_digest(agent):
            warnings.warn(
                f"{other.label} has changed since the run began, so its copy {files[0]} plays on",
                stacklevel=2,
            )
        return agent

    def _weights_noted(self, label: str, agent: object, before: Note) -> Note:
        weights = shares_of(agent)
        if before and before.get("weights") != weights:
            raise self._cannot_resume(f"the weights of the members of {label!r} have")
        return {"weights": weights} if weights else {}

    def _cannot_resume(self, subject: str) -> InputError:
        return InputError(
            f"{self._folder.path} cannot resume, as {subject} changed since it began. "
            f"{self._folder.how_to_start_from()}"
        )


def _is_record(stored: Any, count: int) -> bool:
    return (
        isinstance(stored, dict) and "rules" in stored and _are_notes(stored.get("others"), count)
    )


def _are_notes(notes: Any, count: int) -> bool:
    return isinstance(notes, list) and [type(note) for note in notes] == [dict] * count
