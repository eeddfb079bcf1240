"""All the server's tables, and the tokens by which screens hold their seats."""

import collections
import json
import secrets
import threading
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import NamedTuple

from ..common import limits
from ..envs.display.narrator import Words
from ..envs.display.replay import Replay, Seat, file_text
from ..envs.display.scenes import Cast
from ..envs.engine.game import Game
from ..evaluation.table.session import cast_of
from .agents import Agents
from .refusal import RefusalError
from .store import Store, key_of
from .table import Seats, Table

HOUR = 3600  # seconds
_LONGEST_NAME = 60


class Screen(NamedTuple):
    table: Table
    seats: Seats
    is_host: bool


class Tables:
    def __init__(self, store: Store, agents: Agents) -> None:
        self.store, self.agents, self._lock = store, agents, threading.Lock()
        self._in_memory = collections.OrderedDict[int, Table]()  # the last used at the end

    def begin(
        self,
        token: str,
        game: Game,
        seated: Sequence[Seat],
        friends: Sequence[int] = (),
        hints: bool = True,
        in_study: tuple[int, int] | tuple[None, None] = (None, None),
    ) -> None:
        """The token holds every person's seat but the friends', who are invited."""
        begun = Replay(game, [], cast_of(game, seated, range(len(seated))), seated)
        own = [seat for seat, one in enumerate(seated) if one.person and seat not in friends]
        self._add(token, own, friends, begun, secrets.randbits(63), hints, in_study)

    def show(self, token: str, replay: Replay) -> None:
        """A stored game, to be stepped through. Its agents are not loaded."""
        limits.SHOWN_MOVES.check("a replay's moves", len(replay.moves), lowest=0)
        cast = replay.cast or Cast.numbered(Words(replay.game).NOUN, replay.game.num_players)
        cast = cast._replace(names=[name[:_LONGEST_NAME] for name in cast.names])  # in every frame
        self._add(token, [], [], Replay(replay.game, replay.moves, cast), None, True, (None, None))

    def screen(self, token: str) -> Screen:
        """Its table may have yet to be woken."""
        if not (row := self.store.row("SELECT * FROM screens WHERE key = ?", key_of(token))):
            raise RefusalError(HTTPStatus.NOT_FOUND, "This link leads to no game here.")
        seats = tuple(json.loads(row["seats"]))
        return Screen(self._table(row["table_number"]), seats, row["invitation"] is None)

    def invitations(self, screen: Screen) -> dict[int, str]:
        """By seat, those that have not been taken up. Only the host is told."""
        query = "SELECT seats, invitation FROM screens WHERE table_number = ? AND key IS NULL"
        rows = self.store.rows(query, screen.table.number) if screen.is_host else []
        return {json.loads(seats)[0]: invitation for seats, invitation in rows}

    def accept(self, invitation: str, nonce: str) -> str:
        """It works for one browser only, so that the host cannot look at a friend's hand."""
        token = self.store.token_for("invitation", invitation, nonce)
        with self.store.writing() as database:
            query = "UPDATE screens SET key = ?1 WHERE invitation = ?2 AND coalesce(key, ?1) = ?1"
            if not database.execute(query, (key_of(token), invitation)).rowcount:
                message = "This invitation has been used in another browser, or is unknown here."
                raise RefusalError(HTTPStatus.NOT_FOUND, message)
        return token

    def end_all_waits(self) -> None:
        for table in list(self._in_memory.values()):
            table.announce_change()

    def _add(
        self,
        token: str,
        own: Sequence[int],
        friends: Sequence[int],
        begun: Replay,
        seed: int | None,
        hints: bool,
        in_study: tuple[int | None, int | None],
    ) -> None:
        stored = begun.game.label, file_text(begun), seed, hints, seed is None, time.time()
        with self.store.writing() as database:
            if self.store.row("SELECT 1 FROM screens WHERE key = ?", key_of(token)):
                return  # the request was sent again
            self._check_room()
            query = "INSERT INTO tables VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            number = database.execute(query, (*stored, *in_study)).lastrowid
            screens: list[tuple[str | None, ...]] = [(json.dumps(own), key_of(token), None)]
            screens += [(json.dumps([seat]), None, secrets.token_hex(16)) for seat in friends]
            rows = [(number, *screen) for screen in screens]
            database.executemany("INSERT INTO screens VALUES (?, ?, ?, ?)", rows)

    def _check_room(self) -> None:
        query = "SELECT count(*) FROM tables WHERE is_over = 0 AND moved > ?"
        if self.store.row(query, time.time() - HOUR)[0] >= limits.OPEN_TABLES.most:
            raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, "All tables are taken. Try later.")
        if self.store.row("SELECT count(*) FROM tables")[0] >= limits.STORED_TABLES.most:
            raise RefusalError(HTTPStatus.FORBIDDEN, "This server has no room for more games.")

    def _table(self, number: int) -> Table:
        with self._lock:
            if number not in self._in_memory:
                self._in_memory[number] = Table(number, self.store, self.agents)
            self._in_memory.move_to_end(number)
            if len(self._in_memory) > 2 * limits.OPEN_TABLES.most:
                self._in_memory.popitem(last=False)
            return self._in_memory[number]
