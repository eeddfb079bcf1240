"""The folder in which the server keeps everything: one SQLite file, and its description.

All SQL is here. The file has a write-ahead log: with a rollback journal, each move would wait for
the disk six times while all tables queued, and any program that read it would halt them all.
"""

import contextlib
import hashlib
import hmac
import json
import os
import secrets
import socket
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from sqlite3 import Row
from typing import Any, NamedTuple

from ..common.errors import InputError
from ..common.folders import FolderKind
from ..common.reading import parse_json
from ..envs.display.replay import Replay, replay_in

_FILE = "store.sqlite"
FOLDER = FolderKind("store.json", "spellrace-store", 1, (f"{_FILE}*",), flag="--store")
_SERVERS_PATIENCE, _COMMANDS_PATIENCE = 0.05, 10  # a page tries again, and others must not wait
_BETWEEN_ERASURES = 1  # seconds

_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS participants (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE NOT NULL, key TEXT UNIQUE NOT NULL,
    query TEXT NOT NULL, ordering INTEGER NOT NULL, first_seat INTEGER NOT NULL,
    step INTEGER NOT NULL, began REAL NOT NULL, seen REAL NOT NULL, scripted INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS answers (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE, step INTEGER NOT NULL,
    question TEXT NOT NULL, answer TEXT NOT NULL, PRIMARY KEY (participant, step, question));
CREATE TABLE IF NOT EXISTS tables (
    number INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT NOT NULL, replay TEXT NOT NULL,
    seed INTEGER, hints INTEGER NOT NULL, is_over INTEGER NOT NULL, moved REAL NOT NULL,
    participant INTEGER REFERENCES participants ON DELETE CASCADE, step INTEGER,
    UNIQUE (participant, step));
CREATE INDEX IF NOT EXISTS open_tables ON tables (is_over, moved);
CREATE TABLE IF NOT EXISTS screens (
    table_number INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, seats TEXT NOT NULL,
    key TEXT UNIQUE, invitation TEXT UNIQUE, PRIMARY KEY (table_number, seats));
CREATE TABLE IF NOT EXISTS decisions (
    table_number INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, node INTEGER NOT NULL,
    seat INTEGER NOT NULL, answer INTEGER NOT NULL, at REAL NOT NULL, waited REAL NOT NULL,
    thought REAL, scripted INTEGER NOT NULL, PRIMARY KEY (table_number, node, seat));
CREATE TABLE IF NOT EXISTS hints (
    table_number INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, node INTEGER NOT NULL,
    seat INTEGER NOT NULL, PRIMARY KEY (table_number, node, seat));
CREATE TABLE IF NOT EXISTS series (
    number INTEGER PRIMARY KEY REFERENCES tables ON DELETE CASCADE, previous INTEGER UNIQUE,
    earlier_games INTEGER NOT NULL, keeps_memory INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS memories (
    table_number INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, seat INTEGER NOT NULL,
    memory BLOB NOT NULL, PRIMARY KEY (table_number, seat));
CREATE TABLE IF NOT EXISTS prices (
    table_number INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, node INTEGER NOT NULL,
    choices INTEGER NOT NULL, adviser TEXT NOT NULL, advised TEXT NOT NULL, cost REAL NOT NULL,
    cost_low REAL NOT NULL, cost_high REAL NOT NULL, PRIMARY KEY (table_number, node));
"""
_PRAGMAS = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
"""


class ErasurePendingError(InputError):
    """A participant is deleted, but the files hold her bytes for as long as they are being read."""


class SeriesPlace(NamedTuple):
    """A table's place among games with the same players in the same seats."""

    keeps_memory: bool
    previous: int | None = None  # a table
    earlier_games: int = 0


class NewGame(NamedTuple):
    label: str
    replay: str
    seed: int | None  # a stored replay has none
    hints: bool
    participant: int | None = None
    step: int | None = None
    series: SeriesPlace | None = None


class Decision(NamedTuple):
    node: int  # how many moves had been played when it was chosen
    seat: int
    answer: int
    thought: float | None = None  # seconds, as the page timed them
    scripted: bool = True


class Price(NamedTuple):
    """What a participant's decision cost, against the adviser's choice."""

    choices: int
    adviser: str
    advised: str
    cost: float
    cost_low: float
    cost_high: float


class ParticipantRows(NamedTuple):
    participant: Row
    answers: list[Row]
    tables: list[Row]
    decisions: list[Row]


class Database:
    """Any thread may use it. It waits `patience` seconds for another program that is writing."""

    def __init__(self, folder: Path, patience: float) -> None:
        self.file, self._lock = folder / _FILE, threading.RLock()
        self.file.touch(0o600)  # SQLite gives its other files the same rights
        try:
            self._connection = sqlite3.connect(
                self.file, patience, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = Row
            self._connection.executescript(_PRAGMAS + _SCHEMA)
            if self.fact("secret") is None:
                self.set_fact("secret", secrets.token_hex(32))
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.file} cannot be opened: {error}") from None
        self._secret = str(self.fact("secret")).encode()

    def rows(self, query: str, *values: Any) -> list[Row]:
        with self._lock:
            return self._connection.execute(query, values).fetchall()

    def row(self, query: str, *values: Any) -> Any:
        """The first, or None."""
        return next(iter(self.rows(query, *values)), None)

    @contextlib.contextmanager
    def writing(self, flush: bool = True) -> Iterator[None]:
        """All or nothing, and nobody else writes meanwhile.

        Without `flush`, it outlasts a kill but not yet a power cut.
        """
        with self._lock, self._connection:
            self.rows("BEGIN IMMEDIATE")
            yield
        if flush:
            self.flush()

    def flush(self) -> None:
        """SQLite would hold its lock while it waited for the disk, and all tables would queue."""
        with self.file.with_name(f"{_FILE}-wal").open("rb+") as log:
            os.fsync(log.fileno())

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def fact(self, name: str) -> str | None:
        found = self.row("SELECT value FROM facts WHERE name = ?", name)
        return None if found is None else str(found["value"])

    def set_fact(self, name: str, value: str) -> None:
        self.rows("REPLACE INTO facts VALUES (?, ?)", name, value)

    def token_for(self, *words: object) -> str:
        """Nobody can guess it, but a request that is sent again gets the same."""
        return hmac.new(self._secret, repr(words).encode(), "sha256").hexdigest()[:32]

    # Tables and their screens

    def add_table(
        self, game: NewGame, token: str, own: Sequence[int], friends: Iterable[int]
    ) -> None:
        query = "INSERT INTO tables VALUES (NULL, ?1, ?2, ?3, ?4, ?3 IS NULL, ?7, ?5, ?6)"
        self.rows(query, *game[:-1], time.time())
        number = self.row("SELECT last_insert_rowid()")[0]
        self.add_screen(number, own, token)
        for seat in friends:
            self.invite(number, seat, secrets.token_hex(16))
        if game.series:
            self.rows("INSERT INTO series VALUES (?1, ?3, ?4, ?2)", number, *game.series)

    def add_screen(self, table: int, seats: Sequence[int], token: str) -> None:
        """Unless these seats have one."""
        query = "INSERT OR IGNORE INTO screens VALUES (?, ?, ?, NULL)"
        self.rows(query, table, json.dumps(seats), _key(token))

    def invite(self, table: int, seat: int, invitation: str) -> None:
        query = "REPLACE INTO screens VALUES (?, ?, NULL, ?)"
        self.rows(query, table, json.dumps([seat]), invitation)

    def mark_as_invited(self, token: str) -> None:
        """Only the host's screen has no invitation."""
        query = "UPDATE screens SET invitation = coalesce(invitation, ?) WHERE key = ?"
        self.rows(query, secrets.token_hex(16), _key(token))

    def invitation(self, invitation: str) -> Any:
        return self.row("SELECT * FROM screens WHERE invitation = ?", invitation)

    def count_tables(self) -> int:
        return int(self.row("SELECT count(*) FROM tables")[0])

    def count_open_tables(self, since: float) -> int:
        query = "SELECT count(*) FROM tables WHERE is_over = 0 AND moved > ?"
        return int(self.row(query, since)[0])

    def table(self, number: int) -> Any:
        """With the columns of `series`, which are None outside one."""
        query = "SELECT * FROM tables LEFT JOIN series USING (number) WHERE number = ?"
        if not (row := self.row(query, number)):
            raise InputError(f"{self.file} has no table {number}")
        return row

    def table_after(self, previous: int) -> int | None:
        row = self.row("SELECT number FROM series WHERE previous = ?", previous)
        return int(row[0]) if row else None

    def memories(self, table: int) -> dict[int, bytes]:
        """By seat."""
        rows = self.rows("SELECT * FROM memories WHERE table_number = ?", table)
        return {row["seat"]: row["memory"] for row in rows}

    def set_memory(self, table: int, seat: int, memory: bytes) -> None:
        self.rows("REPLACE INTO memories VALUES (?, ?, ?)", table, seat, memory)

    def replay_at(self, table: Row) -> Replay:
        place = f"table {table['number']} of {self.file}"
        return replay_in(parse_json(table["replay"], place), place, table["label"])

    def replay(self, number: int) -> Replay:
        return self.replay_at(self.table(number))

    def set_replay(self, table: int, replay: str, is_over: bool, moved: float) -> None:
        query = "UPDATE tables SET replay = ?, is_over = ?, moved = ? WHERE number = ?"
        self.rows(query, replay, is_over, moved, table)

    def screen(self, token: str) -> Any:
        return self.row("SELECT * FROM screens WHERE key = ?", _key(token))

    def open_invitations(self, table: int) -> dict[int, str]:
        query = "SELECT seats, invitation FROM screens WHERE table_number = ? AND key IS NULL"
        return {json.loads(seats)[0]: invitation for seats, invitation in self.rows(query, table)}

    def accept_invitation(self, invitation: str, token: str) -> None:
        """Unless another token has."""
        query = "UPDATE screens SET key = ? WHERE invitation = ? AND key IS NULL"
        self.rows(query, _key(token), invitation)

    def add_decision(self, table: int, decision: Decision, at: float, waited: float) -> None:
        query = "INSERT INTO decisions VALUES (?1, ?2, ?3, ?4, ?7, ?8, ?5, ?6)"
        self.rows(query, table, *decision, at, waited)

    def answers_at(self, table: int, node: int) -> dict[int, int]:
        """By seat."""
        query = "SELECT seat, answer FROM decisions WHERE table_number = ? AND node = ?"
        return {row["seat"]: row["answer"] for row in self.rows(query, table, node)}

    def count_decisions(self, table: int) -> int:
        return int(self.row("SELECT count(*) FROM decisions WHERE table_number = ?", table)[0])

    def add_hint(self, table: int, node: int, seat: int) -> None:
        self.rows("INSERT OR IGNORE INTO hints VALUES (?, ?, ?)", table, node, seat)

    # Participants

    def add_participant(
        self, given_id: str, token: str, query: str, start: Sequence[int], scripted: bool
    ) -> None:
        """`start` is her order and her first seat."""
        insert = "INSERT INTO participants VALUES (NULL, ?1, ?2, ?3, ?4, ?5, 0, ?6, ?6, ?7)"
        self.rows(insert, given_id, _key(token), query, *start, time.time(), scripted)

    def participant(self, token: str) -> Any:
        return self.row("SELECT * FROM participants WHERE key = ?", _key(token))

    def participant_with_id(self, given_id: str) -> Any:
        return self.row("SELECT * FROM participants WHERE id = ?", given_id)

    def replace_token(self, participant: int, token: str, tables: Callable[[int], str]) -> None:
        """`tables` gives the new token of each step's table."""
        self.rows("UPDATE participants SET key = ? WHERE number = ?", _key(token), participant)
        for row in self.rows("SELECT * FROM tables WHERE participant = ?", participant):
            query = "UPDATE screens SET key = ? WHERE table_number = ?"
            self.rows(query, _key(tables(row["step"])), row["number"])

    def participant_numbers(self) -> list[int]:
        return [row[0] for row in self.rows("SELECT number FROM participants ORDER BY number")]

    def participant_ids(self) -> list[str]:
        return [row["id"] for row in self.rows("SELECT id FROM participants")]

    def participants_queries(self) -> list[str]:
        return [row["query"] for row in self.rows("SELECT query FROM participants")]

    def starts_taken(self, scripted: bool, last_step: int, since: float) -> list[Row]:
        """The order and first seat of all who have finished, or have been seen since then."""
        query = "SELECT ordering, first_seat FROM participants WHERE scripted = ? AND "
        return self.rows(f"{query} (step = ? OR seen > ?)", scripted, last_step, since)

    def finished_table(self, participant: int, step: int) -> int | None:
        query = "SELECT number FROM tables WHERE participant = ? AND step = ? AND is_over"
        return int(row[0]) if (row := self.row(query, participant, step)) else None

    def finish_step(self, participant: Row, answers: Mapping[str, str], scripted: bool) -> None:
        number, step = participant["number"], participant["step"]
        for answer in answers.items():
            self.rows("INSERT INTO answers VALUES (?, ?, ?, ?)", number, step, *answer)
        scripted = scripted or any(one["scripted"] for one in self._decisions_of(number))
        query = "UPDATE participants SET step = step + 1, seen = ?, scripted = scripted OR ? "
        self.rows(f"{query} WHERE number = ?", time.time(), scripted, number)

    def all_of_participant(self, number: int) -> ParticipantRows | None:
        """As of one moment, though a server goes on writing."""
        with self._lock, self._connection:
            self.rows("BEGIN")
            found = ParticipantRows(
                self.row("SELECT * FROM participants WHERE number = ?", number),
                self.rows("SELECT * FROM answers WHERE participant = ? ORDER BY rowid", number),
                self.rows("SELECT * FROM tables WHERE participant = ? ORDER BY step", number),
                self._decisions_of(number),
            )
        return found if found.participant else None

    def _decisions_of(self, participant: int) -> list[Row]:
        query = "SELECT decisions.*, hints.seat IS NOT NULL AS hinted FROM decisions JOIN tables "
        query += "ON table_number = number LEFT JOIN hints USING (table_number, node, seat) "
        return self.rows(f"{query} WHERE participant = ? ORDER BY number, node", participant)

    def prices(self, table: int) -> dict[int, Price]:
        """By node."""
        rows = self.rows("SELECT * FROM prices WHERE table_number = ?", table)
        return {row["node"]: Price(*row[2:]) for row in rows}

    def add_prices(self, table: int, prices: Mapping[int, Price]) -> None:
        """Unless its participant has been deleted meanwhile."""
        query = (
            "REPLACE INTO prices SELECT number, ?, ?, ?, ?, ?, ?, ? FROM tables WHERE number = ?"
        )
        with self.writing(flush=False):
            for node, price in prices.items():
                self.rows(query, node, *price, table)

    # Erasing them

    def delete_participant(self, number: int) -> None:
        """With her games and answers. `erase_deleted` must follow."""
        with self.writing():
            self.rows("DELETE FROM participants WHERE number = ?", number)

    def count_deleted(self) -> int:
        query = "SELECT seq - (SELECT count(*) FROM participants) FROM sqlite_sequence"
        return int((self.row(f"{query} WHERE name = 'participants'") or [0])[0])

    def erase_deleted(self) -> None:
        """Build the file anew and empty its log, unless that was done since the last deletion.

        Even with `secure_delete`, pages keep copies of the rows that were once moved out of them.
        """
        with self._lock:
            if (deleted := str(self.count_deleted())) == (self.fact("erased") or "0"):
                return
            self._empty_log()  # so that each attempt does not add a copy of the file to it
            self.rows("VACUUM")
            self._empty_log()
            self.set_fact("erased", deleted)

    def _empty_log(self) -> None:
        if self.row("PRAGMA wal_checkpoint(TRUNCATE)")["busy"]:
            raise ErasurePendingError(
                f"a deleted participant's data stay in {self.file} while another program reads it. "
                f"Close that program, and run `spellrace study {self.file.parent}` to erase them"
            )


def _key(token: str) -> str:
    """What is stored in a token's place."""
    return hashlib.sha256(token.encode()).hexdigest()


@contextlib.contextmanager
def serving_from(folder: Path) -> Iterator[Database]:
    """A new store or an old one, which no other server may use meanwhile."""
    with FOLDER.claimed(folder):
        FOLDER.describe(folder, {"host": socket.gethostname()})
        with _connected(folder, _SERVERS_PATIENCE) as store, _erasing_meanwhile(store):
            yield store


@contextlib.contextmanager
def _erasing_meanwhile(store: Database) -> Iterator[None]:
    """So that an erasure that had to wait is finished, though nobody asks for it again."""

    def keep_trying() -> None:
        while not stopped.wait(_BETWEEN_ERASURES):
            with contextlib.suppress(ErasurePendingError, sqlite3.OperationalError):
                store.erase_deleted()

    stopped, eraser = threading.Event(), threading.Thread(target=keep_trying, daemon=True)
    eraser.start()
    try:
        yield
    finally:
        stopped.set()
        eraser.join()
        store.erase_deleted()


def is_a_store(folder: Path) -> bool:
    return (folder / FOLDER.description).is_file() and (folder / _FILE).is_file()


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[Database]:
    """One that exists, whether or not a server on this machine is using it."""
    if not is_a_store(folder):
        raise InputError(f"{folder} is no store of `spellrace serve`")
    with contextlib.ExitStack() as held:
        # The log's index is shared memory, which two machines with one network disk do not have.
        if (host := FOLDER.read(folder).get("host")) not in (None, socket.gethostname()):
            try:
                held.enter_context(FOLDER.claimed(folder))
            except InputError as error:
                raise InputError(f"{error}. Run this on {host}, or stop its server") from None
        yield held.enter_context(_connected(folder, _COMMANDS_PATIENCE))


@contextlib.contextmanager
def _connected(folder: Path, patience: float) -> Iterator[Database]:
    with contextlib.closing(Database(folder, patience)) as store:
        try:
            yield store
        except sqlite3.DatabaseError as error:  # such as a full disk
            raise InputError(f"{store.file}: {error}") from None
