"""What a run trains with, the rules and the other agents, and whether they are still the same.

Networks from files are copied into the run's folder, so it resumes whatever becomes of them.
Code cannot be kept, so its answers in fixed trial games are.
"""

import warnings
from collections.abc import Sequence
from typing import Any

from ...agents.networks.weights import load_weights, save_weights, weights_digest
from ...agents.population import as_one, members_of
from ...agents.specs import Entrant, file_behind, load
from ...common import limits
from ...common.errors import InputError
from ...envs.engine.game import Game
from ...evaluation.fingerprint import Fingerprint, rules_digest
from .folder import RunFolder


class CoPlayers:
    """`others` holds the loaded agents. `record` goes into `run.json`."""

    def __init__(
        self, game: Game, named: Sequence[Entrant], folder: RunFolder, stored: Any = None
    ) -> None:
        """`stored` is the `record` of the run that is resumed, if it has one."""
        self._game, self._folder, self._named = game, folder, named
        self.record: dict[str, Any] = {"rules": rules_digest(game), "others": []}
        if stored is None:
            stored = {"rules": self.record["rules"], "others": [{}] * len(named)}
        elif not _is_record(stored, len(named)):
            raise InputError(f"{folder.description}: damaged: 'company' is not as it was written")
        if stored["rules"] != self.record["rules"]:
            raise self._cannot_resume(f"the rules of {game.label} have")
        self.others: list[Entrant] = []
        for other, before in zip(named, stored["others"], strict=True):
            self._add(other, before)

    def for_any_board(self) -> list[Entrant]:
        """Networks as they are loaded, and the rest as they were named, to be made for each."""
        return [
            Entrant(loaded.label, loaded.source if weights_digest(loaded.source) else named.source)
            for loaded, named in zip(self.others, self._named, strict=True)
        ]

    def keep_networks(self) -> None:
        for index, (other, note) in enumerate(zip(self.others, self.record["others"], strict=True)):
            for member, network in enumerate(members_of(other.source) if "sample" in note else ()):
                save_weights(self._folder.kept_network(index, member), network)

    def _add(self, other: Entrant, before: dict[str, Any]) -> None:
        count = limits.AGENTS.check("members in 'company'", before.get("members", 1))
        files = [self._folder.kept_network(len(self.others), member) for member in range(count)]
        agent: Any
        if "sample" in before and (kept := files[0]).exists():
            networks = [load_weights(file, self._game, before["sample"] is True) for file in files]
            agent = as_one(networks)
            now = file_behind(other.source) and weights_digest(load(other, self._game))
            if now and now != weights_digest(agent):
                warnings.warn(
                    f"{other.label} has changed since the run began, so its copy {kept} plays on",
                    stacklevel=2,
                )
            other, note = other._replace(label=str(before.get("label"))), before
        else:
            agent = load(other, self._game)
            note = {"label": other.label, "plays": Fingerprint(self._game, other, agent).plays}
            if file_behind(other.source):
                members = members_of(agent)
                note |= {"sample": members[0].sample, "members": len(members)}
            if before.get("plays") not in (None, note["plays"]):
                raise self._cannot_resume(f"agent {other.label!r} has")
        self.others.append(Entrant(other.label, agent))
        self.record["others"].append(note)

    def _cannot_resume(self, subject: str) -> InputError:
        return InputError(
            f"{self._folder.path} cannot resume, as {subject} changed since it began. "
            f"{self._folder.how_to_start_from()}"
        )


def _is_record(stored: Any, count: int) -> bool:
    if not (isinstance(stored, dict) and "rules" in stored):
        return False
    notes = stored.get("others")
    return isinstance(notes, list) and [type(note) for note in notes] == [dict] * count
