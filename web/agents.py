"""The agents that may sit at the server's tables: the shipped ones, and those that it was given."""

import contextlib
import dataclasses
import functools
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path

import numpy as np

from ..agents.answers import unplayed
from ..agents.built_in import BUILT_IN, names_for
from ..agents.interface import Agent, has_memory
from ..agents.networks.weights import weights_digest
from ..agents.player import Player
from ..agents.population import Population
from ..agents.series import Crowd
from ..agents.specs import AgentSpec, distinctly_labelled, parse_spec
from ..common.arrays import Array
from ..common.errors import InputError
from ..envs.display.replay import Seat
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.game import Game
from .refusal import RefusalError

_QUICK = 0.02  # seconds of processor time for a choice
_log = logging.getLogger("uvicorn.error")


@dataclasses.dataclass
class _Loaded:
    agent: Agent
    is_steady: bool  # a bot or a network. A search or a user's code may take long at any time
    lock: threading.Lock = dataclasses.field(default_factory=threading.Lock)
    is_quick: bool = False  # once it is steady, and has made a real choice in a moment


class SharedPlayer(Player):
    """Tables share an agent, which need not be safe on several threads."""

    def __init__(self, label: str, loaded: _Loaded, game: Game) -> None:
        super().__init__(label, loaded.agent, game, 1)
        self._loaded = loaded

    @property
    def is_quick(self) -> bool:
        return self._loaded.is_quick

    def choose(
        self, step: Step, slots: Array, seats: Array | int, rng: np.random.Generator
    ) -> Array:
        with self._loaded.lock:
            began = time.thread_time()
            with _named(self.label, "has failed to choose"):
                actions = super().choose(step, slots, seats, rng)
            if self._loaded.is_steady and step.masks[0, seats].sum() > 1:
                self._loaded.is_quick |= time.thread_time() - began < _QUICK
        return actions

    def see_ending(
        self, ending: Step, slots: Array, seats: Array, rng: np.random.Generator
    ) -> None:
        with self._loaded.lock, _named(self.label, "has failed"):
            super().see_ending(ending, slots, seats, rng)


@contextlib.contextmanager
def _named(label: str, trouble: str) -> Iterator[None]:
    """The page is told only the seat's label, as the cause may name a file or a partner."""
    try:
        yield
    except InputError as error:
        message = f"{label} {trouble}. The server's log says why."
        raise RefusalError(HTTPStatus.INTERNAL_SERVER_ERROR, message) from error


def remembers(agent: Agent) -> bool:
    """Whether its memory holds more than who was drawn."""
    if isinstance(agent, Population):
        return any(map(remembers, agent.members))
    return has_memory(agent) and not isinstance(agent, Crowd)


def _try_out(player: Player, game: Game) -> None:
    step = BatchEnv(game, 1).reset()
    with unplayed():
        player.choose_one(step, int(step.acting[0].argmax()), np.random.default_rng(0))


def _as_shown(spec: AgentSpec) -> AgentSpec:
    """Everybody at a table sees it, so a path that has no label is cut to its last part."""
    path = Path(spec.label)
    return dataclasses.replace(spec, label=path.name) if path.is_absolute() else spec


def about(spec: str | None) -> str:
    """What a built-in agent is, in a few words."""
    return BUILT_IN[spec].summary.partition(";")[0] if spec and spec in BUILT_IN else ""


class Agents:
    """A request can only pick among these, so it never has a file read or a module imported."""

    def __init__(self, given: Sequence[AgentSpec]) -> None:
        shown = distinctly_labelled([*map(_as_shown, given)])
        self._given = {one.label: one.text for one in shown}
        self._specs = {one.text for one in given}
        self._loaded = functools.lru_cache(maxsize=256)(self._load)

    def offered(self, game: Game) -> dict[str, str]:
        """The spec of each that can play this board without a long wait, by its label."""
        found, shipped = {}, [name for name in names_for(game) if BUILT_IN[name].is_ready(game)]
        for label, spec in (dict(zip(shipped, shipped, strict=True)) | self._given).items():
            try:
                self._loaded(spec, game)
                if label in self._given:
                    _try_out(self.player(Seat(label, spec), game), game)
                found[label] = spec
            except RefusalError as error:
                _log.warning("%s is not offered for %s: %s", label, game.label, error.__cause__)
            except InputError:
                pass  # it is for other games
        return found

    def player(self, seat: Seat, game: Game) -> SharedPlayer:
        with _named(seat.label, "cannot be seated"):
            if seat.agent not in self._specs and seat.agent not in BUILT_IN:
                raise InputError(f"a table needs an agent: add --agent {seat.label}={seat.agent}")
            return SharedPlayer(seat.label, self._loaded(str(seat.agent), game), game)

    @staticmethod
    def _load(spec: str, game: Game) -> _Loaded:
        agent = parse_spec(spec).load(game)
        is_steady = spec in BUILT_IN and BUILT_IN[spec].is_steady
        return _Loaded(agent, is_steady or bool(weights_digest(agent)))
