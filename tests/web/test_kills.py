"""The real server, killed in the middle of play."""

import random
import threading

import httpx2
from serving import RealServer
from spellrace.web.store import opened


def test_twenty_kills_lose_no_acknowledged_move(tmp_path):
    rng, acknowledged, stories = random.Random(0), [], {}
    with RealServer(tmp_path / "store", "alfea", "spellbook") as server:

        def new_screens():
            host = server.begin(0, "here", "friend", "greedy", "polite")
            return [host, *server.invite(host), server.begin(1, "here", "greedy")]

        def move_at(token):
            """All that a screen was ever shown must still be the start of its story."""
            seen, story = server.fetch("table", token), stories.get(token, [])
            assert seen["frames"][: len(story)] == story
            assert all(seen["ask"] != ask for own, ask, _ in acknowledged if own == token)
            stories[token] = seen["frames"]
            if ask := seen["ask"]:
                stories[token] = server.choose(token, ask, number := rng.randrange(9))["frames"]
                acknowledged.append((token, ask, number))
            return not seen["over"]

        screens = new_screens()
        for _ in range(20):
            if not all([*map(move_at, screens)]):
                screens = new_screens()
            (killer := threading.Timer(rng.uniform(0, 0.05), server.kill)).start()
            try:
                while True:
                    move_at(rng.choice(screens))
            except httpx2.TransportError:
                killer.join()
            server.start()
        for token in stories:
            move_at(token)
        with opened(tmp_path / "store") as store:
            count = store.row("SELECT count(*) FROM decisions")[0]
            for token, ask, number in acknowledged:  # any that was lost would now be refused
                server.choose(token, ask, number, since=2**30)
            assert store.row("SELECT count(*) FROM decisions")[0] == count
            assert store.row("PRAGMA integrity_check")[0] == "ok"
    assert 40 <= len(acknowledged) <= count <= len(acknowledged) + 20
