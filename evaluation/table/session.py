"""One game between people and agents. It reads no input and writes no output."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...agents.interface import has_memory
from ...agents.player import Player
from ...common.errors import InputError
from ...envs.display import plain
from ...envs.display.narrator import Words
from ...envs.display.replay import Replay, Seat
from ...envs.display.scenes import Cast
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ..advice.adviser import step_of

# What a person may answer where a die is hers to throw: this one, or all until the next choice.
THROW, THROW_ALL = -1, -2


class Session:
    """`begun` is the game so far, and `players` has an agent for each seat that has no person.

    Call `advance`, and then `commit` an answer for each seat that is `awaited`, until none is.
    Agents are shown the moves so far, unless their seats are among those that are `caught_up`.
    """

    def __init__(
        self,
        begun: Replay,
        players: Mapping[int, Player],
        key: int,
        throws_by_hand: bool,
        caught_up: Container[int] = (),
    ) -> None:
        self.game, self.state, self._begun = begun.game, begun.game.new_state(), begun
        self.people = [seat for seat in range(self.game.num_players) if seat not in players]
        self._players, self._words = players, Words(self.game)
        self._by_hand = throws_by_hand and self._words.roller is not plain.roller
        self._dice, self._rng = (rng_for(key, use, begun) for use in ("dice", "agents"))
        self._committed: dict[int, int] = {}
        self._throwing_all: set[int] = set()
        for move in begun.moves:
            for seat, player in players.items():
                if (
                    seat not in caught_up
                    and has_memory(player.agent)
                    and self.state.legal_actions(seat)
                ):
                    player.choose_one(step_of(self.state), seat, self._rng)  # so that it remembers
            self.state.apply(move)

    def offers(self, seat: int) -> list[int]:
        """What the person in this seat may answer now. Nothing, if she is not awaited."""
        if seat not in self.people or seat in self._committed:
            return []
        if self.state.kind == "chance":
            return [THROW, THROW_ALL] if self._is_to_throw(seat) else []
        legal = self.state.legal_actions(seat)
        return [] if self.game.simultaneous and legal == [self.game.idle_action] else legal

    def awaited(self) -> list[int]:
        return [seat for seat in self.people if self.offers(seat)]

    def commit(self, seat: int, answer: int) -> None:
        """Where all choose at once, it stays secret until `advance` plays it with the rest."""
        if answer not in self.offers(seat):
            raise InputError(f"{answer} is no choice of seat {seat} just now")
        self._committed[seat] = answer
        if answer == THROW_ALL:
            self._throwing_all.add(seat)

    def committed(self, seat: int) -> int | None:
        """The answer that waits for the others'."""
        return self._committed.get(seat)

    def advance(self) -> Iterator[Any]:
        """Play on until a person is awaited or the game is over. Yields each move once played."""
        while self.state.kind != "terminal" and not self.awaited():
            self.state.apply(self._next_move())
            self._committed = {}
            yield self.state.history[-1]

    def replay(self) -> Replay:
        return Replay(self.game, list(self.state.history), self._begun.cast, self._begun.seats)

    def must_look_alone(self, seat: int) -> bool:
        """Whether others at her screen must look away while she answers."""
        offers = self.offers(seat)
        # Where all choose at once, or face down, a seat's only action is as secret as any.
        tells = self.game.simultaneous or len(offers) > 1 or self.state.may_hide(seat)
        return tells and THROW not in offers and not self.game.open_hands

    def throwing_verb(self) -> str:
        """What the awaited seat does with her die."""
        return str(self._words.roller(self.state.view())[1])

    def _is_to_throw(self, seat: int) -> bool:
        if not self._by_hand or seat in self._throwing_all:
            return False
        roller = self._words.roller(self.state.view())
        return roller is not None and roller[0] == seat

    def _next_move(self) -> Any:
        state = self.state
        if state.kind == "chance":
            outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
            return self._dice.choice(outcomes, p=probabilities)
        self._throwing_all.clear()
        seats = range(self.game.num_players) if state.seat is None else [state.seat]
        chosen = {seat: self._committed.get(seat, self.game.idle_action) for seat in seats}
        if agents_seats := [seat for seat in seats if seat in self._players]:
            step = step_of(state)
            for seat in agents_seats:
                chosen[seat] = self._players[seat].choose_one(step, seat, self._rng)
        return list(chosen.values()) if state.seat is None else chosen[state.seat]


def rng_for(key: int, use: str, begun: Replay) -> np.random.Generator:
    """A game that is taken up again gets new dice."""
    resumed = [len(begun.moves)] if begun.moves else []
    return np.random.default_rng(derive_seed(key, use, *resumed))


def cast_of(game: Game, seated: Sequence[Seat], looks: Sequence[int]) -> Cast:
    figures = Words(game).FIGURES
    names = [f"{figures[look]} ({one.label})" for look, one in zip(looks, seated, strict=True)]
    return Cast(names, list(looks))
