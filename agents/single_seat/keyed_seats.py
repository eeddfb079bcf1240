"""Other agents' seats in the JAX env, where all that happens in a game follows from its key.

`OtherSeats` draws from one generator for a whole batch, so there a game depends on its neighbours.
"""

import copy
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, whole_number
from ...common.settings import one_of
from ...envs.adapters.jax_host import Seating
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, stream_of
from ..interface import Policy, has_memory
from ..networks.base import Recurrent
from ..player import Player
from ..population import chances_of
from ..series import Crowd
from ..specs import AgentsLike, parse_agents
from .cast import DRAWS, OWN

_DRAWING_BY_ROW = (Policy.act, Recurrent.act_with_memory, Crowd.act_with_memory)


class KeyedSeats(Seating):
    def __init__(self, game: Game, others: AgentsLike, own_seats: int, draw: str) -> None:
        self._seats, self._draw = game.num_players, one_of(DRAWS, "draw")(draw)
        self.own_seats = whole_number("own_seats", own_seats, 1, game.num_players - 1)
        if not (named := [one.labelled(game) for one in parse_agents(others)]):
            raise InputError("others names no agent. For self-play, leave it out")
        members = [(label, *one) for label, agent in named for one in chances_of(agent)]
        self._players = [Player(label, agent, game, 1) for label, agent, _ in members]
        self._thresholds = np.cumsum([chance / len(named) for _, _, chance in members])[:-1]
        sizes = [one.memory.shape[2] for one in self._players if one.memory is not None]
        self._fields = np.dtype(
            [
                ("number", np.int64),
                ("dice", np.uint64),
                ("own", np.int32, (self.own_seats,)),
                ("casting", np.int32, (self._seats,)),
                ("memory", np.float32, (self._seats, max(sizes, default=0))),
            ]
        )
        self.company_width = self._fields.itemsize // 4
        self._labels = ", ".join(label for label, _ in named)

    def __str__(self) -> str:
        return f"{self._labels}, with own_seats={self.own_seats}"

    def deal(self, numbers: Array) -> Array:
        dice = _RowDice(_streams(derive_seed("other seats"), numbers))
        company = super().deal(numbers)
        kept, shape = self._read(company), (len(numbers), self._seats)
        kept["own"] = np.sort(dice.random(shape).argsort(axis=1)[:, : self.own_seats])
        drawn = len(numbers), self._seats if self._draw == "seat" else 1
        kept["casting"] = np.searchsorted(self._thresholds, dice.random(drawn), side="right")
        np.put_along_axis(kept["casting"], kept["own"], OWN, axis=1)
        lots = np.broadcast_to(dice.random(drawn), shape)
        for number, player in enumerate(self._players):
            if isinstance(player.agent, Crowd):
                seated = kept["casting"] == number
                kept["memory"][seated, 0] = 1 + lots[seated] * player.agent.kinds // 1
        kept["number"], kept["dice"] = numbers, dice.seeds
        return company

    def seats(self, company: Array) -> Array:
        return np.asarray(self._read(company)["own"].copy())

    def choose(self, company: Array, shown: Step, moving: Array, actions: Array) -> None:
        kept = self._read(company)
        shown = shown._replace(game_ids=kept["number"])  # for transcripts and errors
        kept["dice"][moving] = _streams(kept["dice"][moving], self._seats)
        casting = np.where(shown.acting & moving[:, None], kept["casting"], OWN)
        forced = shown.masks.sum(axis=2) == 1
        for number in np.unique(casting[casting != OWN]):
            player, seated = copy.copy(self._players[number]), casting == number
            agent: Any = player.agent
            if player.memory is not None:
                player.memory = kept["memory"][..., : player.memory.shape[2]]
            else:  # a `Policy` would draw for the other rows alone
                actions[seated & forced] = shown.masks[seated & forced].argmax(axis=1)
                seated &= ~forced
            slots, seats = seated.nonzero()
            seeds = _streams(kept["dice"][slots], seats)
            method = agent.act_with_memory if has_memory(agent) else agent.act
            if len(slots) and getattr(method, "__func__", None) in _DRAWING_BY_ROW:
                dice: Any = _RowDice(seeds)
                actions[slots, seats] = player.choose(shown, slots, seats, dice)
                continue
            for slot, seat, seed in zip(slots, seats, seeds, strict=True):
                rng = np.random.default_rng(seed)
                actions[slot, seat] = player.choose(shown, slot[None], seat, rng)[0]

    def _read(self, company: Array) -> Array:
        return company.view(self._fields)[:, 0]


class _RowDice:
    """As much of a generator as our policies and crowds use, with a stream for each row."""

    def __init__(self, seeds: Array) -> None:
        self.seeds = seeds

    def random(self, size: int | tuple[int, ...]) -> Array:
        bits = _streams(self.seeds[:, None], np.arange(1 + np.prod(size) // len(self.seeds)))
        self.seeds = bits[:, 0]
        return np.asarray((bits[:, 1:] >> 11) * 2.0**-53).reshape(size)

    def standard_exponential(self, size: tuple[int, ...]) -> Array:
        return np.asarray(-np.log1p(-self.random(size)))

    def integers(self, high: int, size: int) -> Array:
        """A crowd draws kinds for the rows that have none, and `deal` has left no such row."""
        assert not size
        return np.zeros(size, np.int64)


def _streams(seeds: Any, numbers: Any) -> Array:
    return np.asarray(stream_of(seeds, numbers))
