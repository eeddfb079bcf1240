"""What the server tells whom, and what it turns down."""

import json
import secrets
from unittest import mock

import numpy as np
import pytest
from serving import Site
from spellrace import agents, envs
from spellrace.agents.specs import parse_agent
from spellrace.common import limits
from spellrace.envs.display.replay import Seat, file_text
from spellrace.evaluation.table.session import cast_of
from spellrace.web import advice
from spellrace.web.store import opened
from support import random_game, random_network

ALFEA, SPELLBOOK, MINI = range(3)


def table_after(site, game, moves, seed):
    """The tokens of a table of people, each at her own screen, whose game has these moves."""
    seated = [Seat(f"person {seat}") for seat in range(game.num_players)]
    site.tables.begin(host := secrets.token_hex(), game, seated, range(1, game.num_players))
    begun = envs.Replay(game, moves, cast_of(game, seated, range(len(seated))), seated)
    last = "number = (SELECT max(number) FROM tables)"
    site.store.rows(f"UPDATE tables SET replay = ?, seed = ? WHERE {last}", file_text(begun), seed)
    return [host, *site.invite(host)]


def bytes_sent(site, token):
    paths, bearing = ("table", "table/artwork"), {"Authorization": f"Bearer {token}"}
    responses = [site.client.get(f"/api/{path}", headers=bearing) for path in paths]
    return [(one.status_code, one.headers.raw, one.content) for one in responses]


@pytest.mark.parametrize(("name", "players"), [("alfea", 3), ("spellbook", 2), ("spellbook", 3)])
def test_other_hands_other_chips_and_another_seed_change_no_byte(site, name, players):
    game, changed = envs.load(name, players=players), 0
    for seed in range(25):
        rng, whole = np.random.default_rng(seed), random_game(game, seed)
        state, viewer = game.new_state(), seed % players
        for move in whole.history[: rng.integers(len(whole.history))]:
            state.apply(move)
        while state.kind == "chance":
            state.apply(whole.history[len(state.history)])
        twin = state.resample_from_infostate(viewer, rng)
        sent, sent_to_the_next = [], []
        for number, world in enumerate((state, twin)):
            tokens = table_after(site, game, world.history, seed=100 * seed + number)
            sent.append([])
            sent_to_the_next.append(bytes_sent(site, other := tokens[(viewer + 1) % players]))
            ask = site.fetch("table", other)["ask"]
            if game.simultaneous and ask and site.fetch("table", tokens[viewer])["ask"]:
                site.choose(other, ask, number)
                if len(site.fetch("table", tokens[viewer])["waiting"]) > 0:  # nothing is shown yet
                    sent[-1].append(
                        site.choose(tokens[viewer], site.fetch("table", tokens[viewer])["ask"])
                    )
            sent[-1] += bytes_sent(site, tokens[viewer])
        assert sent[0] == sent[1], seed
        changed += sent_to_the_next[0] != sent_to_the_next[1]
    assert changed >= 10


@pytest.mark.parametrize("name", ["alfea", "spellbook"])
def test_nor_do_they_change_a_hint(name):
    game = envs.load(name)
    state, whole = game.new_state(), random_game(game, 3)
    while len(state.history) < 30 or len(state.legal_actions(0)) < 2:
        state.apply(whole.history[len(state.history)])
    twins = (state.resample_from_infostate(0, seed) for seed in range(50))
    twin = next(one for one in twins if one.view() != state.view())
    labels = [*map(str, state.legal_actions(0))]
    first, second = (advice.hint(one.replay(), 0, labels, False) for one in (state, twin))
    assert first == second
    assert (adviser := advice.adviser_for(game).name) in first["note"]
    assert adviser not in advice.hint(state.replay(), 0, labels, blinded=True)["note"]


def test_a_shared_screen_shows_no_hand_but_behind_its_curtain(site):
    seen = site.fetch("table", site.begin(MINI, "here", "here"))

    def hidden(frame):
        return [card["held"][0]["icon"] == "chip-hidden" for card in frame["cards"]]

    assert hidden(seen["frames"][-1]) == [True, True]
    assert hidden(seen["ask"]["private"]) == [False, True]


def test_a_seat_is_played_only_by_its_token_and_an_invitation_serves_one_browser(site):
    host = site.begin(MINI, "here", "friend")
    (code,) = site.fetch("table", host)["invitations"].values()
    friend = site.send("invitations", invitation=code, nonce="a" * 16)["token"]
    assert site.send("invitations", invitation=code, nonce="a" * 16)["token"] == friend
    site.send("invitations", status=404, invitation=code, nonce="b" * 16)
    ask = site.fetch("table", friend)["ask"]
    site.choose(host, ask, status=403)
    site.send("table/hints", host, 403, node=ask["node"], seat=1)
    for stranger in ("", code, host[:-1]):
        site.fetch("table", stranger, status=404)
    site.fetch("table/review", host, status=403, seat=0)
    assert site.fetch("table", host)["invitations"] == {}
    stored = b"".join(file.read_bytes() for file in site.store.file.parent.iterdir())
    assert len(host) == 32
    assert not [token for token in (host, friend) if token.encode() in stored]


def test_a_move_counts_once_and_cannot_be_taken_back(site):
    host = site.begin(ALFEA, "here", "friend")
    (friend,) = site.invite(host)
    ask = site.fetch("table", host)["ask"]
    first = site.choose(host, ask)
    assert site.choose(host, ask) == first
    assert first["waiting"] == ["Brook (friend)"]
    site.choose(host, ask, status=409, answer=(ask["choices"][0]["answer"] + 1) % 6)
    site.choose(friend, site.fetch("table", friend)["ask"])
    now = site.fetch("table", host)
    assert site.choose(host, ask) == now
    site.choose(host, now["ask"], status=409, answer=6)
    site.choose(host, now["ask"], status=409, node=now["ask"]["node"] + 1)
    assert site.store.row("SELECT count(*) FROM decisions")[0] == now["version"] == 2


def test_a_move_that_cannot_be_stored_is_not_played(site):
    before = site.fetch("table", token := site.begin(MINI, "here", "greedy"))
    site.store.rows("PRAGMA query_only = ON")
    site.choose(token, before["ask"], status=503)
    assert site.fetch("table", token) == before
    site.store.rows("PRAGMA query_only = OFF")
    assert site.choose(token, before["ask"])["version"] == 1


def test_a_move_that_is_not_yet_on_the_disk_is_not_acknowledged_and_still_counts_once(site):
    ask = site.fetch("table", token := site.begin(MINI, "here", "greedy"))["ask"]
    with mock.patch("os.fsync", side_effect=OSError("the disk is gone")):
        site.choose(token, ask, status=503)
    assert site.choose(token, ask)["version"] == 1


def test_a_users_own_agent_never_plays_on_the_event_loop(tmp_path, monkeypatch):
    (tmp_path / "my_bot.py").write_text(
        "from spellrace.agents import load\nmake = lambda game: load('greedy', game)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with Site(tmp_path / "store", agents=[parse_agent("mine=my_bot:make")]) as site:
        for name in ("greedy", "mine"):
            site.play_out(token := site.begin(ALFEA, "here", name))
            assert site.tables.screen(token).table.is_quick == (name == "greedy")


def test_a_committed_chip_and_an_agent_outlast_the_server(tmp_path):
    agents.save_weights(file := tmp_path / "mine.safetensors", random_network(envs.load("alfea")))
    mine = [parse_agent(f"mine={file}")]
    with Site(tmp_path / "store", agents=mine) as site:
        host = site.begin(ALFEA, "here", "friend", "mine", "teammate")
        before = site.choose(host, site.fetch("table", host)["ask"])
    with Site(tmp_path / "store") as site:
        error = site.fetch("table", host, status=500)["error"]
        assert error.startswith("mine cannot be seated") and str(tmp_path) not in error
    with Site(tmp_path / "store", agents=mine) as site:
        assert site.fetch("table", host) == before
        (friend,) = site.invite(host)
        site.choose(friend, site.fetch("table", friend)["ask"])
        assert site.fetch("table", host)["ask"]["node"] > before["frames"][-1]["node"]


@pytest.mark.parametrize(
    "spec", ["os:getcwd", "search:guide=os:getcwd", "./x", "responder", "optimal"]
)
def test_a_request_names_only_what_is_offered(site, spec):
    assert "unknown agent" in site.begin(SPELLBOOK, "here", spec, status=400)


def test_a_replay_opens_but_runs_no_file_and_loads_no_agent(site, tmp_path):
    def open_replay(stored, status=200):
        text = json.dumps(stored)
        return site.send("replays", status=status, name="my.json", text=text, nonce="n" * 16)

    played = random_game("spellbook").replay()
    seats = [Seat("a", "no_such_module:make")] * 2
    stored = json.loads(file_text(envs.Replay(played.game, played.moves, None, seats)))
    seen = site.fetch("table", open_replay(stored)["token"])
    assert [line for frame in seen["frames"] for line in frame["lines"]] == played.tell()
    assert (seen["over"], seen["ask"]) == (True, None)
    (game := tmp_path / "game.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "unknown game" in open_replay(stored | {"game": str(game)}, 400)["error"]
    assert not (tmp_path / "ran").exists()
    seen = site.fetch("table", open_replay(stored | {"names": ["n" * 9999] * 2})["token"])
    assert len(seen["names"][0]) < 99
    assert "my.json: move 1:" in open_replay(stored | {"moves": [99]}, 400)["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "play.example", "Origin": "https://play.example"}, 200),
        ({"Host": "other.example:8000"}, 400),
        ({"Host": "[:8000"}, 400),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin(tmp_path, headers, status):
    with Site(tmp_path, public_url="https://play.example/study/") as site:
        response = site.client.get("/", headers=headers)
    assert response.status_code == status
    assert "default-src 'self'" in response.headers["content-security-policy"]


def test_bodies_are_small_json_of_the_right_shape(site):
    post = site.client.post
    assert post("/api/tables", json={"x": "x" * limits.REQUEST_BYTES.most}).status_code == 413
    assert post("/api/tables", content=iter([b"{}"])).status_code == 411
    assert post("/api/tables", data={"board": 0}).status_code == 415
    for broken in (b"{", b"[]", b"[" * 99_999, b'{"board": NaN}', b'{"\\ud800": 1}', b"\xff"):
        response = post("/api/tables", content=broken, headers={"Content-Type": "application/json"})
        assert response.status_code == 400
    assert "no such board" in site.begin(MINI, "here", status=400)
    assert "at this screen" in site.begin(MINI, "friend", "random", status=400)
    long_name = [{"kind": "here", "name": "n" * 25}] * 2
    assert "0 to 24" in site.begin(MINI, status=400, seats=long_name)


@pytest.mark.parametrize(
    ("limit", "status"), [("NEW_TABLES", 429), ("OPEN_TABLES", 429), ("STORED_TABLES", 403)]
)
def test_tables_are_limited(tmp_path, monkeypatch, limit, status):
    monkeypatch.setattr(limits, limit, limits.Limit(2, ""))
    with Site(tmp_path) as site:
        first, _ = (site.begin(MINI, "here", "random") for _ in range(2))
        site.begin(MINI, "here", "random", status=status)
        assert site.play_out(first)["over"]
        site.begin(MINI, "here", "random", status=200 if limit == "OPEN_TABLES" else status)


def test_rates_are_limited_for_each_good_token_and_else_for_each_address(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS", limits.Limit(6, ""))
    with Site(tmp_path) as site:
        eager, calm = (site.begin(MINI, "here", "random") for _ in range(2))
        site.fetch("table", calm)
        for status in [200] * 7 + [429]:
            site.fetch("table", eager, status)
        for guess, status in enumerate((200, 200, 429)):
            site.fetch("home", f"made-up-{guess}", status)
        site.fetch("table", "made-up", 429)
        site.fetch("table", calm)


def test_a_store_that_another_machine_is_serving_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("spellrace.common.folders._LOCK_WAIT_SECONDS", 0)
    with Site(tmp_path) as site:
        site.begin(MINI, "here", "random")
        monkeypatch.setattr("socket.gethostname", lambda: "login-node")
        with pytest.raises(envs.InputError, match="or stop its server"), opened(tmp_path):
            pass
    with opened(tmp_path) as store:
        assert store.count_tables() == 1


def test_a_store_is_refused_if_it_is_in_use_newer_or_damaged(tmp_path):
    with Site(tmp_path), pytest.raises(envs.InputError, match="in use by another"):
        Site(tmp_path)
    described = (tmp_path / "store.json").read_text()
    (tmp_path / "store.json").write_text(described.replace('"version": 1', '"version": 2'))
    with pytest.raises(envs.InputError, match=r"version 2 is unknown.*another --store"):
        Site(tmp_path)
    (tmp_path / "store.json").write_text(described)
    (tmp_path / "store.sqlite").write_text("not a database" * 99)
    with pytest.raises(envs.InputError, match="cannot be opened"):
        Site(tmp_path)


def test_only_the_host_gives_a_friends_seat_a_new_link_at_this_table_and_the_next(site):
    host = site.begin(MINI, "here", "friend")
    (friend,) = site.invite(host)
    for is_next_table in (False, True):
        site.send("table/invitations", friend, 403, seat=0, nonce="n" * 16)
        site.send("table/invitations", host, 403, seat=0, nonce="n" * 16)
        again = {"seat": 1, "nonce": "n" * 16}
        (code,) = site.send("table/invitations", host, **again)["invitations"].values()
        site.fetch("table", friend, status=404)
        assert site.fetch("invitations", code)["names"][0] == "Dawn (player)"
        assert "cut short" in site.fetch("invitations", code[:9], status=404)["error"]
        (friend,) = site.invite(host)
        assert site.send("table/invitations", host, **again) == {"invitations": {}}  # a repeat
        while not is_next_table and not (seen := site.fetch("table", host))["over"]:
            token = host if seen["ask"] else friend
            site.choose(token, site.fetch("table", token)["ask"])
        if not is_next_table:
            friend, host = (site.send("table/again", one)["token"] for one in (friend, host))


def test_a_finished_game_needs_no_agent_and_its_replay_names_no_path(tmp_path):
    game = envs.load("alfea_mini")
    agents.save_weights(file := tmp_path / "mine.safetensors", random_network(game))
    with Site(tmp_path / "store", agents=[parse_agent(f"mine={file}")]) as site:
        site.fetch("table/replay", token := site.begin(MINI, "here", "mine"), status=403)
        ended = site.play_out(token)
    with Site(tmp_path / "store") as site:
        assert site.fetch("table", token)["frames"] == ended["frames"]
        (saved := tmp_path / "game.json").write_text(site.fetch("table/replay", token)["text"])
    assert envs.Replay.load(saved).tell()[-1] == ended["frames"][-1]["lines"][-1]
    assert str(tmp_path) not in saved.read_text()


def test_two_files_of_one_name_are_both_offered(tmp_path):
    files = [tmp_path / run / "best.safetensors" for run in "ab"]
    for file in files:
        agents.save_weights(file, random_network(envs.load("alfea_mini")))
    with Site(tmp_path / "store", agents=[*map(parse_agent, files)]) as site:
        offered = site.fetch("agents", board=MINI, players=2)["agents"]
    assert {"best.safetensors", "best.safetensors #2"} <= offered.keys()


def test_an_agent_that_cannot_choose_is_not_offered(tmp_path, monkeypatch):
    given = [parse_agent(f"{name}=own_agents:{name}") for name in ("Lowest", "Highest")]
    monkeypatch.setattr("own_agents.Highest.act", lambda *given: {}["another game's field"])
    with Site(tmp_path / "store", agents=given) as site:
        offered = site.fetch("agents", board=MINI, players=2)["agents"]
    assert ("Lowest" in offered, "Highest" in offered) == (True, False)


def test_a_title_keeps_to_its_news_and_a_new_round_shows_no_old_chips(site):
    frames = site.play_out(site.begin(ALFEA, "here", *["greedy"] * 3))["frames"]
    for frame in frames:
        if frame["lines"] and "turn" in frame["title"] and frame["lines"][0].startswith("Turn"):
            assert frame["lines"][0].lower()[:-1] in frame["title"]
    (fresh,) = (one for one in frames if "2 of 3, turn 1" in one["title"] and not one["lines"])
    assert not any(card["shown"] or card["note"] for card in fresh["cards"])


@pytest.mark.parametrize("open_hands", [False, True])
def test_a_spell_is_said_to_be_blocked_only_by_a_ward_that_shows(site, open_hands):
    game = envs.load("spellbook", open_hands=open_hands)
    host, _ = table_after(site, game, [0, 0, 1, 0, 1, 4], seed=0)  # a Gust against a Ward
    on_rival = site.fetch("table", host)["ask"]["choices"][-1]["label"]
    assert on_rival.startswith("cast Gust") and ("Ward will block" in on_rival) == open_hands
