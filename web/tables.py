"""All the server's tables, and the tokens by which screens hold their seats."""

import collections
import json
import threading
import time
from collections.abc import Sequence
from http import HTTPStatus
from secrets import randbits
from typing import NamedTuple

from ..common import limits
from ..envs.display.narrator import Words
from ..envs.display.replay import Replay, Seat, file_text
from ..envs.display.scenes import Cast
from ..envs.engine.game import Game
from ..evaluation.table.session import cast_of
from .agents import Agents
from .refusal import RefusalError
from .store import Database, NewGame, SeriesPlace
from .table import Seats, ServedTable

HOUR = 3600  # seconds
_LONGEST_NAME = 60
_NO_GAME = "This link leads to no game here. If the seat has got a new link, ask the host for that."


class Screen(NamedTuple):
    table: ServedTable
    seats: Seats
    is_host: bool

    def friends(self) -> list[int]:
        """The seats that it may give new links. Its table must be awake."""
        return [seat for seat in self.table.people() if self.is_host and seat not in self.seats]


class ServedTables:
    def __init__(self, store: Database, agents: Agents) -> None:
        self.store, self.agents, self._lock = store, agents, threading.Lock()
        self._in_memory = collections.OrderedDict[int, ServedTable]()  # the last used at the end

    def begin(
        self,
        token: str,
        game: Game,
        seated: Sequence[Seat],
        friends: Sequence[int] = (),
        hints: bool = True,
        in_study: tuple[int, int] | tuple[None, None] = (None, None),
        series: SeriesPlace | None = None,
    ) -> None:
        """The token holds every person's seat but the friends', who are invited."""
        begun = Replay(game, [], cast_of(game, seated, range(len(seated))), seated)
        own = [seat for seat, one in enumerate(seated) if one.person and seat not in friends]
        participant, step = in_study
        new = NewGame(game.label, file_text(begun), randbits(63), hints, participant, step, series)
        with self.store.writing():
            self._add(new, token, own, friends)

    def play_again(self, token: str) -> str:
        """The token of the same seats at the next table, which the first screen to ask begins.

        Each seat passes to whoever held it, with no invitation.
        """
        screen, onward = self.screen(token), self.store.token_for("again", token)
        row = self.store.table(number := screen.table.number)
        if not (row["is_over"] and screen.seats):
            raise RefusalError(HTTPStatus.CONFLICT, "You can play again once your game is over.")
        ended = self.store.replay_at(row)
        begun = file_text(Replay(ended.game, [], ended.cast, ended.seats))
        series = SeriesPlace(bool(row["keeps_memory"]), number, (row["earlier_games"] or 0) + 1)
        with self.store.writing():
            if following := self.store.table_after(number):
                self.store.add_screen(following, screen.seats, onward)
            else:
                new = NewGame(row["label"], begun, randbits(63), row["hints"], series=series)
                self._add(new, onward, screen.seats, [])
            if not screen.is_host:
                self.store.mark_as_invited(onward)
        return onward

    def show(self, token: str, replay: Replay) -> None:
        """A stored game, to be stepped through. Its agents are not loaded."""
        limits.SHOWN_MOVES.check("a replay's moves", len(replay.moves), lowest=0)
        cast = replay.cast or Cast.numbered(Words(replay.game).NOUN, replay.game.num_players)
        cast = cast._replace(names=[name[:_LONGEST_NAME] for name in cast.names])  # in every frame
        text = file_text(Replay(replay.game, replay.moves, cast))
        with self.store.writing():
            self._add(NewGame(replay.game.label, text, seed=None, hints=True), token, [], [])

    def screen(self, token: str) -> Screen:
        """Its table may have yet to be woken."""
        if not (row := self.store.screen(token)):
            raise RefusalError(HTTPStatus.NOT_FOUND, _NO_GAME)
        seats = tuple(json.loads(row["seats"]))
        return Screen(self._table(row["table_number"]), seats, row["invitation"] is None)

    def invitations(self, screen: Screen) -> dict[int, str]:
        """By seat, those that have not been taken up. Only the host is told."""
        return self.store.open_invitations(screen.table.number) if screen.is_host else {}

    def invited_to(self, invitation: str) -> tuple[Replay, int, bool]:
        """The game, the seat, and whether a browser has taken it."""
        if not (row := self.store.invitation(invitation)):
            message = "This invitation is cut short, or was replaced. Ask the host for it again."
            raise RefusalError(HTTPStatus.NOT_FOUND, message)
        return self.store.replay(row["table_number"]), json.loads(row["seats"])[0], bool(row["key"])

    def accept(self, invitation: str, nonce: str) -> str:
        """It works for one browser only, so that nobody looks at a friend's hand unnoticed."""
        self.invited_to(invitation)
        token = self.store.token_for("invitation", invitation, nonce)
        with self.store.writing():
            self.store.accept_invitation(invitation, token)
        if not self.store.screen(token):
            message = "This invitation has been used in another browser. Ask the host for another."
            raise RefusalError(HTTPStatus.NOT_FOUND, message)
        return token

    def invite_again(self, screen: Screen, seat: int, nonce: str) -> None:
        """Whoever held the friend's seat loses it."""
        screen.table.wake()
        number = screen.table.number
        if seat not in screen.friends():
            raise RefusalError(HTTPStatus.FORBIDDEN, "Only the host can invite a friend again.")
        invitation = self.store.token_for("new link", number, seat, nonce)
        with self.store.writing():
            if not self.store.invitation(invitation):  # else the request was sent again
                self.store.invite(number, seat, invitation)

    def end_all_waits(self) -> None:
        for table in list(self._in_memory.values()):
            table.announce_change()

    def _add(self, game: NewGame, token: str, own: Sequence[int], friends: Sequence[int]) -> None:
        if self.store.screen(token):
            return  # the request was sent again
        if self.store.count_open_tables(time.time() - HOUR) >= limits.OPEN_TABLES.most:
            raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, "All tables are taken. Try later.")
        if self.store.count_tables() >= limits.STORED_TABLES.most:
            raise RefusalError(HTTPStatus.FORBIDDEN, "This server has no room for more games.")
        self.store.add_table(game, token, own, friends)

    def _table(self, number: int) -> ServedTable:
        with self._lock:
            if number not in self._in_memory:
                self._in_memory[number] = ServedTable(number, self.store, self.agents)
            self._in_memory.move_to_end(number)
            if len(self._in_memory) > 2 * limits.OPEN_TABLES.most:
                self._in_memory.popitem(last=False)
            return self._in_memory[number]
