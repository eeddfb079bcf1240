"""A saved game goes on with those who began it."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from spellrace import agents, envs

ANN = {"label": "Ann", "person": True, "agent": None}
RACE = {"format": "spellrace-replay", "game": "wizard_race", "moves": [0]}


def write(**contents):
    Path("game.json").write_text(json.dumps(RACE | contents))


def stored(file="game.json"):
    return json.loads(Path(file).read_text())


def seats_shown(printed):
    return re.findall(r"^Seat \d: \w+ \((.*)\)$", printed, re.MULTILINE)


def make_run(name):
    Path(name).mkdir()
    shipped = next(Path(agents.__file__).parent.rglob("alfea.safetensors"))
    shutil.copy(shipped, f"{name}/best.safetensors")


def test_seats_are_stored_as_data_and_shown_by_their_labels(spellrace):
    begun = spellrace("play", "alfea", "Bob", "Pat=champion", "greedy=human", "--save=game.json")
    make_run("Bob")
    resumed = spellrace("play", "game.json")
    assert seats_shown(begun)[:3] == seats_shown(resumed)[:3] == ["Bob", "Pat", "greedy"]
    assert stored()["seats"][:3] == [
        {"label": "Bob", "person": True, "agent": None},
        {"label": "Pat", "person": False, "agent": "champion"},
        {"label": "greedy", "person": True, "agent": None},
    ]
    envs.Replay("alfea", []).save("plain.json")
    assert (stored()["version"], stored("plain.json")["version"]) == (2, 1)


def test_an_agent_whose_run_is_gone_does_not_become_a_person(spellrace):
    make_run("mine")
    spellrace("play", "alfea", "Ann", "mine", "--save=game.json")
    shutil.rmtree("mine")
    assert "agent 'mine'" in spellrace("play", "game.json", fails=True)


def test_the_seats_of_version_1_are_read_from_its_names(spellrace):
    Path("Bob").mkdir()
    Path("Cy").write_text("notes")
    make_run("mine")
    names = ["Dawn (Bob)", "Dusk (Cy)", "Brook\xa0(Zoe)", "Amber (Pat=greedy)", "Frost (mine)"]
    names.append("Meadow (Di (2))")
    write(version=1, game="alfea", names=names[:4])
    assert seats_shown(spellrace("play", "game.json")) == ["Bob", "Cy", "Zoe", "Pat"]
    assert [seat["agent"] for seat in stored()["seats"]] == [None, None, None, "greedy"]
    write(version=1, game="alfea", names=names[2:])
    assert seats_shown(spellrace("play", "game.json")) == ["Zoe", "Pat", "mine", "Di (2)"]
    assert [seat["agent"] for seat in stored()["seats"]] == [None, "greedy", "mine", None]


def test_a_name_with_a_no_break_space_can_be_typed(spellrace):
    spellrace("play", "wizard_race", "Ann", "Zoe\xa0B", "--save=game.json", typed="Zoe\xa0B\n\n")
    assert stored()["settings"]["first_player"] == 1
    assert stored()["seats"][1]["label"] == "Zoe\xa0B"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "agent",
    [
        "unasked:make",
        "responder:to=it=unasked:make",
        "population:of=[random,unasked:make]",
        'responder:to=["it=unasked:make:a=b"]',
    ],
)
def test_a_file_never_has_code_imported(spellrace, monkeypatch, tmp_path, version, agent):
    monkeypatch.syspath_prepend(tmp_path)
    Path("unasked.py").write_text("make = None")
    seats = {"seats": [ANN, {"label": "it", "person": False, "agent": agent}]}
    names = {"names": ["Fire (Ann)", f"Water ({agent})"]}
    write(version=version, game="spellbook", moves=[], **(names if version == 1 else seats))
    error = spellrace("play", "game.json", fails=True)
    assert sys.modules.pop("unasked", None) is None
    assert "no code is run on a file's word" in error


@pytest.mark.parametrize(
    ("seats", "message"),
    [
        ([ANN], "must list 2 seats"),
        ([ANN, "Bo"], "seat 1 must be an object"),
        ([ANN, ANN | {"lable": "Bo"}], "did you mean 'label'"),
        ([ANN, ANN | {"agent": "greedy"}], "seat 1: 'person' must be true, or else false"),
        ([ANN, ANN | {"person": False}], "seat 1: 'person' must be true, or else false"),
        ([ANN, ANN | {"person": False, "agent": 3}], "'agent' must be a text"),
        ([ANN | {"label": None}, ANN], "seat 0: 'label' must be a text"),
    ],
)
def test_bad_seats_are_refused_by_name(seats, message):
    write(version=2, seats=seats)
    with pytest.raises(envs.InputError, match=rf"game\.json: .*{message}"):
        envs.Replay.load("game.json")


@pytest.mark.parametrize("flags", [[], ["--seed=1"]])
def test_empty_seats_go_to_the_generalist(spellrace, flags):
    assert "(generalist)" in spellrace("play", "alfea", "Ann", *flags)
