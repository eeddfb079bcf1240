"""The agents in the other seats of a batch's games: who sits where, and what they choose."""

import copy
from collections.abc import Sequence

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError
from ...common.settings import one_of
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ..interface import Agent, has_memory
from ..player import LabelledAgent, Player
from ..population import chances_of, is_weighted, members_of
from ..series import Crowd
from .waiting import list_seats

DRAWS = ("seat", "game")
OWN = -1  # in place of a player's number


def check_own_seats(game: Game, own_seats: Sequence[int]) -> None:
    if tuple(own_seats) != (1,) and not game.simultaneous:
        raise InputError(f"own_seats must be 1 in {game.label}, where seats take turns")
    if max(own_seats) > game.num_players:
        raise InputError(f"own_seats has {max(own_seats)}, but there are {game.num_players} seats")


class OtherSeats:
    """`draw` is "seat" or "game", for one agent drawn for each; with None they sit in order.

    A population counts as one agent, and its member is drawn next in the same way, by its weights.
    """

    def __init__(self, game: Game, num_games: int, draw: str | None) -> None:
        self._game, self.draw = game, draw if draw is None else one_of(DRAWS, "draw")(draw)
        self._players: dict[int, Player] = {}  # by number; some may only be finishing their games
        self._casting = np.full((num_games, game.num_players), OWN)
        self._listed = np.zeros((2, self._casting.size + 1), np.int64)

    @property
    def remembers(self) -> bool:
        agents = (player.agent for player in self._players.values())
        return any(has_memory(agent) and not isinstance(agent, Crowd) for agent in agents)

    @property
    def co_player_numbers(self) -> Array:
        """(games,): the number of a game's co-player among all the members of all `others`.

        It is negative where the learner has every seat.
        """
        return np.asarray(self._casting.max(axis=1) - self._firsts[0])

    def set_others(self, others: Sequence[LabelledAgent]) -> None:
        """These play from each slot's next game on."""
        game, count, first = self._game, len(self._casting), max(self._players, default=-1) + 1
        kinds: list[list[Player]] = []
        self._chances: dict[int, Sequence[float]] = {}  # of the members of each kind with weights
        for label, agent in others:
            members: Sequence[Agent] = members_of(agent)
            if is_weighted(agent):
                members, self._chances[len(kinds)] = zip(*chances_of(agent), strict=True)
            kinds.append([Player(label, member, game, count) for member in members])
        playing = {number: one for number, one in self._players.items() if number in self._casting}
        fresh = (player for kind in kinds for player in kind)
        self._players = playing | dict(enumerate(fresh, start=first))
        self._sizes = np.array([len(kind) for kind in kinds])
        self._firsts = first + np.cumsum(self._sizes) - self._sizes

    def deal(self, fresh: Array, own: Array, rng: np.random.Generator) -> None:
        """Fill the seats of these slots' new games, but for those marked in `own`, a row each."""
        seats, count = self._game.num_players, len(self._sizes)
        if self.draw is not None:
            kinds = rng.integers(count, size=(len(fresh), seats if self.draw == "seat" else 1))
        elif count == seats:
            kinds = np.broadcast_to(np.arange(seats), own.shape)
        else:
            kinds = (np.cumsum(~own, axis=1) - 1) % count
        numbers = self._firsts[kinds]
        if self._sizes.max() > 1:
            members = rng.integers(self._sizes[kinds])
            for kind, chances in self._chances.items():
                members[kinds == kind] = rng.choice(len(chances), (kinds == kind).sum(), p=chances)
            numbers = numbers + members
        self._casting[fresh] = np.where(own, OWN, numbers)
        for player in self._players.values():
            player.forget(fresh)
            if self.draw == "game":
                player.seat_alike(fresh, rng)

    def stay(self, slots: Array) -> None:
        """In place of `deal`, for the next games of their series."""
        for player in self._players.values():
            player.start_afresh(slots)

    def branch(self, slots: Array) -> "OtherSeats":
        twin = copy.copy(self)
        twin._players = {number: one.branch(slots) for number, one in self._players.items()}
        twin._casting = self._casting[slots]
        twin._listed = np.zeros((2, twin._casting.size + 1), np.int64)
        return twin

    def choose(self, shown: Step, moving: Array, actions: Array, rng: np.random.Generator) -> None:
        """Write the others' choices in the `moving` games into (games, seats) `actions`."""
        for number, player in self._players.items():
            if count := list_seats(shown.acting, moving, self._casting, number, *self._listed):
                slots, seats = self._listed[:, :count]
                actions[slots, seats] = player.choose(shown, slots, seats, rng)
