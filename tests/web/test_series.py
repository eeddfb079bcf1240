"""Agents that keep their memory through a person's games, at open tables and in studies."""

import concurrent.futures
import json

import numpy as np
import pytest
from serving import Site
from spellrace import envs
from spellrace.agents.specs import parse_agent
from spellrace.envs.display.replay import file_text
from spellrace.web.studies.design import read_study
from support import random_game

DIARIST = "diarist:Diarist"
CROWD = "population:of=[" + ",".join(f'"{DIARIST}:mark={mark}"' for mark in range(1, 9)) + "]"
MARK, CHOICES, ENDINGS, LAST_ENDING = range(4)
STUDY = f"""
title = "Old friends"
game = "alfea_mini"
consent = "We store your moves."
instructions = "Fly."
completion_code = "C0DE"
practice = {{ partners = "{DIARIST}", games = 2, keep_memory = true }}
conditions = [
  {{ name = "kept", partners = "{DIARIST}", games = 3, keep_memory = true }},
  {{ name = "fresh", partners = "{DIARIST}", games = 2 }},
]
"""


def site_with(folder, spec=DIARIST):
    return Site(folder / "store", ["alfea_mini"], [parse_agent(f"bot={spec}")])


def memory_at(site, token, seat=1):
    """As the agent holds it."""
    (table := site.tables.screen(token).table).wake()
    return table._players[seat].memory[0, seat].tolist()


def again(site, token):
    return site.send("table/again", token)["token"]


def study_site(folder, text=STUDY):
    (folder / "study.toml").write_text(text)
    return Site(folder / "store", study=read_study(folder / "study.toml"))


def take_part(site, name, games=99):
    """Her token, and for each game her seat and how many endings her partner had seen."""
    token, met = site.send("study/consent", query=f"id={name}", nonce="n" * 16)["token"], []
    while (page := site.fetch("study", token))["kind"] != "done" and len(met) < games:
        if page["kind"] == "game":
            seen = site.play_out(page["table"])
            assert seen["series"] is None  # which would unblind her
            site.send("table/again", page["table"], status=405)
            (seat,) = seen["seats"]
            met.append((seat, memory_at(site, page["table"], 1 - seat)[ENDINGS]))
        site.send("study/steps", token, step=page["step"])
    return token, met


def test_a_bot_remembers_its_own_series_and_sees_each_ending(tmp_path):
    with site_with(tmp_path) as site:
        token = site.begin(0, "here", "bot", keep_memory=True)
        for game in (1, 2, 3):
            series = site.play_out(token)["series"]
            assert series == {"game": game, "remembering": [1], "has_next": False}
            before, end = memory_at(site, token), site.store.replay(game).state()
            after = memory_at(site, token := again(site, token))
            assert after[CHOICES] == before[CHOICES] >= game == after[ENDINGS]
            assert after[LAST_ENDING:] == end.observation(1).tolist()
        assert not any(memory_at(site, site.begin(0, "here", "bot", keep_memory=True)))


@pytest.mark.parametrize(("spec", "keep"), [(DIARIST, False), ("population:of=[random]", True)])
def test_the_page_is_not_told_that_a_bot_remembers_unless_it_does(tmp_path, spec, keep):
    with site_with(tmp_path, spec) as site:
        site.play_out(token := site.begin(0, "here", "bot", keep_memory=keep))
        assert not any(memory_at(site, token := again(site, token))[1:])
        assert site.fetch("table", token)["series"]["remembering"] == []


@pytest.mark.parametrize("keep", [True, False])
def test_a_restart_at_any_move_changes_neither_a_memory_nor_a_populations_member(tmp_path, keep):
    with site_with(tmp_path, CROWD) as site:
        token = site.begin(0, "here", "bot", keep_memory=keep)
        held, games, marks = memory_at(site, token), 0, set()
    while games < 2:
        with site_with(tmp_path, CROWD) as site:
            if ask := site.fetch("table", token)["ask"]:
                assert memory_at(site, token) == held
                site.choose(token, ask)
                marks.add(memory_at(site, token)[1 + MARK])
            else:
                token, games = again(site, token), games + 1
            held = memory_at(site, token)
    assert (len(marks), held[1 + ENDINGS]) == (1, 2 * keep)


def test_a_replaced_agent_goes_on_without_a_memory_that_does_not_fit(tmp_path):
    with site_with(tmp_path) as site:
        site.play_out(token := site.begin(0, "here", "bot", keep_memory=True))
        site.store.set_memory(1, 1, np.ones(2, "<f4").tobytes())
        assert not any(memory_at(site, token := again(site, token)))
        assert site.play_out(token)["over"]


def test_all_who_play_again_get_their_own_seats_at_one_table(tmp_path):
    with site_with(tmp_path) as site:
        host = site.begin(0, "here", "friend", "here", hints=False)
        tokens = [host, *site.invite(host)]
        assert "once your game is over" in site.send("table/again", host, 409)["error"]
        while not site.fetch("table", host)["over"]:
            for token in tokens:
                if ask := site.fetch("table", token)["ask"]:
                    site.choose(token, ask)
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            onward = list(pool.map(lambda token: again(site, token), tokens * 2))
        assert (onward[:2], site.store.count_tables()) == (onward[2:], 2)
        for old, new in zip(tokens, onward, strict=False):
            before, now = site.fetch("table", old), site.fetch("table", new)
            assert before["series"]["has_next"]
            assert not any(token in json.dumps([before, now]) for token in onward)
            assert (now["seats"], now["names"]) == (before["seats"], before["names"])
            assert (now["invitations"], now["hints"], now["over"]) == ({}, False, False)
        site.choose(onward[0], site.fetch("table", onward[1])["ask"], status=403)


def test_a_stored_replay_is_not_played_again(site):
    text = file_text(random_game(envs.load("alfea_mini")).replay())
    token = site.send("replays", name="game.json", text=text, nonce="n" * 16)["token"]
    assert site.fetch("table", token)["series"] is None
    site.send("table/again", token, 409)


def test_a_studys_partners_remember_one_participant_in_one_condition(tmp_path):
    with study_site(tmp_path) as site:
        _, begun = take_part(site, "ann", games=3)
    with study_site(tmp_path) as site:
        ann, rest = take_part(site, "ann")
        assert begun + rest == [(0, seen) for seen in (0, 1, 0, 1, 2, 0, 0)]
        assert take_part(site, "bo")[1] == [(0, seen) for seen in (0, 1, 0, 0, 0, 1, 2)]
        assert take_part(site, "cy", games=2)[1] == [(1, 0), (1, 1)]
        hers = site.store.memories(5)[1]
        site.send("study/withdrawal", ann)
        for query in ("min(number) FROM series", "min(table_number) FROM memories"):
            assert site.store.row(f"SELECT {query}")[0] == 8  # bo's first table
    assert not any(hers in file.read_bytes() for file in (tmp_path / "store").iterdir())


def test_without_the_key_seats_go_round_and_a_begun_study_cannot_gain_it(tmp_path):
    with study_site(tmp_path, STUDY.replace(", keep_memory = true", "")) as site:
        assert take_part(site, "ann")[1] == [(seat, 0) for seat in (0, 1, 0, 1, 0, 0, 1)]
        assert not site.store.rows("SELECT * FROM memories")
    with pytest.raises(ValueError, match="keep_memory"):
        study_site(tmp_path)
