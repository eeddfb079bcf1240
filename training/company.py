"""What a run trains with, the rules and the other agents, and whether they are still the same.

Networks from files are copied into the run's folder, so it resumes whatever becomes of them.
Code cannot be kept, so its answers in fixed trial games are.
"""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..agents.networks.mlp import Network
from ..agents.networks.weights import load_weights, network_tensors, save_weights
from ..agents.player import Player
from ..agents.specs import Entrant, factory_behind, file_behind, load
from ..common.errors import InputError
from ..common.fingerprints import code_digest, is_users
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.game import Game
from .run_folder import RunFolder

_TRIAL_GAMES, _TRIAL_STEPS = 256, 64


class Company:
    """`others` holds the loaded agents. `record` goes into `run.json`."""

    def __init__(
        self, game: Game, named: Sequence[Entrant], folder: RunFolder, stored: Any = None
    ) -> None:
        """`stored` is the `record` of the run that is resumed, if it has one."""
        self._game, self._folder = game, folder
        self.record: dict[str, Any] = {"rules": _rules_digest(game), "others": []}
        if stored is None:
            stored = {"rules": self.record["rules"], "others": [{}] * len(named)}
        elif not _is_record(stored, len(named)):
            raise InputError(f"{folder.description}: damaged: 'company' is not as it was written")
        if stored["rules"] != self.record["rules"]:
            raise self._cannot_resume(f"the rules of {game.label} have")
        self.others: list[Entrant] = []
        for other, before in zip(named, stored["others"], strict=True):
            self._add(other, before)

    def keep_networks(self) -> None:
        for index, (other, note) in enumerate(zip(self.others, self.record["others"], strict=True)):
            if "sample" in note:
                save_weights(self._folder.kept_network(index), other.source)

    def _add(self, other: Entrant, before: dict[str, Any]) -> None:
        kept = self._folder.kept_network(len(self.others))
        agent: Any
        if "sample" in before and kept.exists():
            agent = load_weights(kept, self._game, sample=before["sample"] is True)
            if file_behind(other.source) and _weights(load(other, self._game)) != _weights(agent):
                warnings.warn(
                    f"{other.label} has changed since the run began, so its copy {kept} plays on",
                    stacklevel=2,
                )
            other, note = other._replace(label=str(before.get("label"))), before
        else:
            agent = load(other, self._game)
            note = {"label": other.label, "plays": self._plays(other, agent)}
            if file_behind(other.source):
                note["sample"] = agent.sample
            if before.get("plays") not in (None, note["plays"]):
                raise self._cannot_resume(f"agent {other.label!r} has")
        self.others.append(Entrant(other.label, agent))
        self.record["others"].append(note)

    def _plays(self, other: Entrant, agent: Any) -> str | None:
        """A digest of how a user's agent plays; None if it is built in, or never plays alike."""
        if type(agent) is Network:
            return _weights(agent)
        if not (is_users(type(agent)) or factory_behind(other.source)):
            return None
        first, second = (_answers(self._game, other.label, agent) for _ in range(2))
        return first if first == second else None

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


def _weights(network: Any) -> str:
    return code_digest([network.activation, list(network_tensors(network).values())])[:16]


def _trial_steps(game: Game) -> Iterator[Step]:
    batch = BatchEnv(game, _TRIAL_GAMES)
    yield batch.reset()
    for _ in range(_TRIAL_STEPS):
        yield batch.step(batch.random_actions())


def _rules_digest(game: Game) -> str:
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        seen = step.observations[step.acting].round(4) + np.float32(0)  # -0.0 is 0.0
        digest.update(seen.tobytes() + step.masks.tobytes() + step.rewards.tobytes())
    return digest.hexdigest()[:16]


def _answers(game: Game, label: str, agent: Any) -> str:
    player, rng = Player(label, agent, game, _TRIAL_GAMES), np.random.default_rng(0)
    digest = hashlib.sha256()
    for step in _trial_steps(game):
        player.forget(step.terminated | step.truncated)
        slots, seats = step.acting.nonzero()
        digest.update(player.choose(step, slots, seats, rng).tobytes())
    return digest.hexdigest()[:16]
