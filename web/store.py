"""The folder in which the server keeps everything: one SQLite file, and its description."""

import contextlib
import hashlib
import hmac
import os
import secrets
import sqlite3
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..common.errors import InputError
from ..common.folders import FolderKind
from ..common.reading import parse_json
from ..envs.display.replay import Replay, replay_in

_FILE = "store.sqlite"
FOLDER = FolderKind("store.json", "spellrace-store", 1, (f"{_FILE}*",), flag="--store")
_SERVERS_PATIENCE, _COMMANDS_PATIENCE = 0.05, 10  # a page tries again, and others must not wait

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
"""
_PRAGMAS = ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON")


class Store:
    """Any thread may use it. It waits `patience` seconds for another program that is writing."""

    def __init__(self, folder: Path, patience: float) -> None:
        self.file, self._lock = folder / _FILE, threading.RLock()
        self.file.touch(0o600)  # SQLite gives its other files the same rights
        try:
            self._database = sqlite3.connect(self.file, patience, check_same_thread=False)
            self._database.row_factory = sqlite3.Row
            self._database.executescript("".join(f"PRAGMA {one};" for one in _PRAGMAS) + _SCHEMA)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.file} cannot be opened: {error}") from None
        with self.writing() as database:
            secret = secrets.token_hex(32)
            database.execute("INSERT OR IGNORE INTO facts VALUES ('secret', ?)", [secret])
        self._secret = str(self.fact("secret")).encode()

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

    def row(self, query: str, *values: Any) -> Any:
        """The first, or None."""
        return next(iter(self.rows(query, *values)), None)

    @contextlib.contextmanager
    def writing(self, flush: bool = True) -> Iterator[sqlite3.Connection]:
        """Without `flush`, it outlasts a kill but not yet a power cut."""
        with self._lock, self._database:
            yield self._database
        if flush:
            self.flush()

    def flush(self) -> None:
        """SQLite would hold its lock while it waited for the disk, and all tables would queue."""
        with self.file.with_name(f"{_FILE}-wal").open("rb+") as log:
            os.fsync(log.fileno())

    @contextlib.contextmanager
    def unchanging(self) -> Iterator[None]:
        """All that is read meanwhile is of one moment, though a server goes on writing."""
        with self.writing(flush=False) as database:
            database.execute("BEGIN")
            yield

    def fact(self, name: str) -> str | None:
        found = self.row("SELECT value FROM facts WHERE name = ?", name)
        return None if found is None else str(found["value"])

    def token_for(self, *words: object) -> str:
        """Nobody can guess it, but a request that is sent again gets the same."""
        return hmac.new(self._secret, repr(words).encode(), "sha256").hexdigest()[:32]

    def replay(self, number: int) -> Replay:
        if not (row := self.row("SELECT label, replay FROM tables WHERE number = ?", number)):
            raise InputError(f"{self.file} has no table {number}")
        place = f"table {number} of {self.file}"
        return replay_in(parse_json(row["replay"], place), place, row["label"])

    def erase_participant(self, number: int) -> None:
        """With her games and answers, and from the file's free pages and its log too."""
        with self.writing() as database:
            database.execute("DELETE FROM participants WHERE number = ?", [number])
        if self.row("PRAGMA wal_checkpoint(TRUNCATE)")["busy"]:
            warnings.warn(
                f"{self.file} is being read, so its log keeps the deleted rows until all "
                "programs that use it have ended",
                stacklevel=2,
            )

    def close(self) -> None:
        with self._lock:
            self._database.close()


def key_of(token: str) -> str:
    """What is stored in a token's place."""
    return hashlib.sha256(token.encode()).hexdigest()


@contextlib.contextmanager
def serving_from(folder: Path) -> Iterator[Store]:
    """A new store or an old one, which no other server may use meanwhile."""
    with FOLDER.claimed(folder) as stored:
        if stored is None:
            FOLDER.describe(folder, {})
        with contextlib.closing(Store(folder, _SERVERS_PATIENCE)) as store:
            yield store


def is_a_store(folder: Path) -> bool:
    return (folder / FOLDER.description).is_file() and (folder / _FILE).is_file()


def opened(folder: Path) -> contextlib.closing[Store]:
    """One that exists, whether or not a server is using it."""
    if not is_a_store(folder):
        raise InputError(f"{folder} is no store of `spellrace serve`")
    FOLDER.read(folder)
    return contextlib.closing(Store(folder, _COMMANDS_PATIENCE))
