"""How soon `spellrace serve` answers a move: at a lone table, and among many."""

import contextlib
import http.client
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from rows import Probe, Row

TABLES, PAUSE, MOVES, LONE_MOVES, HINT_SEEKERS = 200, 2.0, 10, 25, 4
SEATS = {"alfea": 4, "spellbook": 2}


class Client:
    def __init__(self, address: str) -> None:
        self._connection, self._token = http.client.HTTPConnection(address), ""

    def send(self, path: str, body: Any = None, token: str = "") -> Any:
        bearer = f"Bearer {token or self._token}"
        headers = {"Authorization": bearer, "Content-Type": "application/json"}
        encoded = body and json.dumps(body).encode()
        self._connection.request("POST" if body else "GET", f"/api/{path}", encoded, headers)
        response = self._connection.getresponse()
        if response.status != http.HTTPStatus.OK:
            raise RuntimeError(response.read().decode())
        return json.load(response)


class Page(Client):
    """One person among `generalist`s, who sends what the real page sends."""

    def __init__(self, address: str, seats: int) -> None:
        super().__init__(address)
        self._address, self._seats = address, seats
        self.begin()

    def begin(self) -> None:
        wishes = [{"kind": "here"}, *[{"kind": "agent", "name": "generalist"}] * (self._seats - 1)]
        wanted = {"board": 0, "seats": wishes, "nonce": secrets.token_hex(8)}
        self._token = self.send("tables", wanted)["token"]
        self._seen = self.send("table")

    def move(self) -> float:
        """Returns the seconds until the answer had come."""
        if self._seen["over"]:
            self.begin()
        ask, began = self._seen["ask"], time.perf_counter()
        move = {"node": ask["node"], "seat": 0, "answer": ask["choices"][0]["answer"]}
        self._seen = self.send("table/moves", move | {"since": _frames(self._seen), "tab": "one"})
        return time.perf_counter() - began

    def reconnect(self) -> None:
        self._connection.close()
        self._connection.connect()

    def follow(self) -> None:
        """The request that waits for news, on a second connection, until the server is gone."""
        waiting, seen = Client(self._address), self._seen
        with contextlib.suppress(OSError, http.client.HTTPException):
            while not seen["over"]:
                path = f"table?since={_frames(seen)}&after={seen['version']}&tab=one"
                seen = waiting.send(path, token=self._token)

    def get_a_hint(self) -> None:
        while not (self._seen["ask"] or {}).get("has_hint"):
            self.move()
        self.send("table/hints", {"node": self._seen["ask"]["node"], "seat": 0})
        self.move()


def _frames(seen: dict[str, Any]) -> int:
    return seen["since"] + len(seen["frames"])


@contextlib.contextmanager
def serving(arguments: list[str], env: dict[str, str]) -> Iterator[str]:
    command = [sys.executable, "-m", "spellrace", "serve", "--port=0", "--no-browser", "--json"]
    with subprocess.Popen(command + arguments, stdout=subprocess.PIPE, env=os.environ | env) as one:
        try:
            yield urlsplit(json.loads(one.stdout.readline())["url"]).netloc
        finally:
            one.send_signal(signal.SIGINT)


def _measure(game: str, tables: int, hint_seekers: int, moves: int) -> tuple[np.ndarray, int]:
    """The seconds that each move took, and how many hints were given meanwhile."""

    def play(page: Page, delay: float) -> list[float]:
        time.sleep(max(start + delay - PAUSE - time.monotonic(), 0))  # as pages open one by one
        threading.Thread(target=page.follow, daemon=True).start()
        page.reconnect()
        taken = []
        for number in range(moves):
            time.sleep(max(start + delay + number * PAUSE - time.monotonic(), 0))
            taken.append(page.move())
        return taken

    def seek_hints(page: Page) -> int:
        page.reconnect()
        given = 0
        while time.monotonic() < start + (moves + 1) * PAUSE:
            page.get_a_hint()
            given += 1
        return given

    with (
        tempfile.TemporaryDirectory(dir=".") as store,  # on a disk, as a real store is
        serving([game, f"--store={store}"], {}) as address,
        ThreadPoolExecutor(tables + hint_seekers) as threads,
    ):
        first = Page(address, SEATS[game])
        for _ in range(50):  # so that all is compiled
            first.move()
        seekers = [Page(address, SEATS[game]) for _ in range(hint_seekers)]
        list(threads.map(Page.get_a_hint, seekers))
        pages = [Page(address, SEATS[game]) for _ in range(tables)]
        start, delays = time.monotonic() + PAUSE, np.random.default_rng(0).uniform(0, PAUSE, tables)
        hints = [threads.submit(seek_hints, page) for page in seekers]
        return np.ravel(list(threads.map(play, pages, delays))), sum(one.result() for one in hints)


def server(peer: Probe) -> Iterator[Row]:
    for game in SEATS:
        lone = float(np.median(_measure(game, 1, 0, LONE_MOVES)[0]))
        for hint_seekers in (0, HINT_SEEKERS):
            seconds, hints = _measure(game, TABLES, hint_seekers, MOVES)
            slow = float(np.quantile(seconds, 0.95))
            times = f"95% in {1000 * slow:.1f} ms", f"a lone table's median {1000 * lone:.1f} ms"
            yield Row(f"{TABLES} tables, {game}, {hints} hints", *times, slow / lone, at_most=10)
