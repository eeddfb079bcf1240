"""The server for tests: in this process with no socket, or as the real command on loopback."""

import contextlib
import itertools
import json
import multiprocessing
import os
import secrets
import sys
import time
from unittest import mock

import httpx2
from dice import seed_all_dice
from spellrace import envs
from spellrace.cli.main import main
from spellrace.web import server
from spellrace.web.agents import Agents
from spellrace.web.lobby import lobby_routes
from spellrace.web.store import serving_from
from spellrace.web.studies.routes import study_routes
from spellrace.web.tables import ServedTables
from starlette.testclient import TestClient

SEEDS = "spellrace.web.tables.randbits"
BOARDS = ("alfea", "spellbook", "alfea_mini")


class Visitor:
    """Speaks to the server as the page does."""

    def __init__(self, client):
        self.client = client

    def send(self, path, token="", status=200, **body):
        response = self.client.post(f"/api/{path}", json=body, headers=_bearing(token))
        assert response.status_code == status, response.text
        return response.json()

    def fetch(self, path, token="", status=200, **query):
        response = self.client.get(f"/api/{path}", params=query, headers=_bearing(token))
        assert response.status_code == status, response.text
        return response.json()

    def begin(self, board, *seats, status=200, **more):
        """Each seat is "here", "friend" or an agent. Returns the host's token, or the error."""
        wishes = [
            {"kind": one} if one in ("here", "friend") else {"kind": "agent", "name": one}
            for one in seats
        ]
        body = {"board": board, "seats": wishes, "nonce": secrets.token_hex(8)} | more
        return next(iter(self.send("tables", status=status, **body).values()))

    def invite(self, host):
        """The tokens of all the friends."""
        codes = self.fetch("table", host)["invitations"].values()
        return [self.send("invitations", invitation=one, nonce=one)["token"] for one in codes]

    def choose(self, token, ask, number=0, status=200, **more):
        answer = ask["choices"][number % len(ask["choices"])]["answer"]
        move = {"node": ask["node"], "seat": ask["seat"], "answer": answer}
        return self.send("table/moves", token, status, **move | more)

    def play_out(self, token, **more):
        seen = self.fetch("table", token)
        while not seen["over"]:
            seen = self.choose(token, seen["ask"], since=2**30, **more)
        return self.fetch("table", token)


class Site(Visitor, contextlib.ExitStack):
    def __init__(self, folder, boards=BOARDS, agents=(), study=None, public_url=None):
        contextlib.ExitStack.__init__(self)
        self.enter_context(mock.patch(SEEDS, side_effect=itertools.count()))
        self.store = self.enter_context(serving_from(folder))
        self.tables = ServedTables(self.store, Agents(study.partners() if study else agents))
        with contextlib.ExitStack() as unless_refused:
            unless_refused.callback(self.close)
            entrance = (
                study_routes(self.tables, study)
                if study
                else lobby_routes(self.tables, [*map(envs.load, boards)])
            )
            unless_refused.pop_all()
        app = server.application(self.tables, entrance, "127.0.0.1", public_url)
        client = TestClient(app, "http://127.0.0.1:8000", raise_server_exceptions=False)
        Visitor.__init__(self, self.enter_context(client))


class RealServer(Visitor):
    """`spellrace serve`. Where it can, it starts from a process that has imported it all."""

    def __init__(self, store, *arguments, port=0):
        self._store, self._arguments, self.port = store, arguments, port
        self.start()

    def start(self):
        """Again on the same port, after a kill."""
        context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
        context.set_forkserver_preload(["warm_server"])
        said = self._store.with_suffix(".json")
        said.write_text("")
        options = [f"--store={self._store}", f"--port={self.port}", "--no-browser", "--json"]
        command = ["serve", *map(str, self._arguments), *options]
        self.process = context.Process(target=_run, args=(command, said))
        with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):  # for the preload
            self.process.start()
        while not said.read_text().endswith("\n"):
            assert self.process.is_alive()
            time.sleep(0.02)
        self.url = json.loads(said.read_text())["url"]
        self.port = self.port or httpx2.URL(self.url).port
        self.client = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)

    def kill(self):
        self.process.kill()
        self.process.join()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()


def _run(command, said):
    seed_all_dice("serve")
    # One seed for all tables, so that no test's dice depend on which tests came before it.
    with said.open("w") as sys.stdout, mock.patch(SEEDS, return_value=0):
        main(command)


def _bearing(token):
    return {"Authorization": f"Bearer {token}"} if token else {}
