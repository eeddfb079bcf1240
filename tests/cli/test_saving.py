"""Saving loses nothing: neither the game in play, nor a file that was there before."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pig  # noqa: F401  (importing it registers the game)
import pytest
from PIL import Image
from spellrace import envs
from terminals import Sitting, first_choices

PLAY = "play", "alfea", "Ann", "--no-review", "--seed=1"
BOTS = "play", "alfea_mini", "random", "greedy"


def choices_in(file):
    return sum(isinstance(move, tuple) for move in envs.Replay.load(file).moves)


def at_each_choice(*deeds):
    """Do one deed at each choice, type what it returns or else 1, and then leave."""
    left = iter(deeds)

    def answer(moment):
        if "your choice" not in moment.prompt:
            return ""
        deed = next(left, None)
        return deed and (deed() or "1")

    return answer


def nothing():
    return None


@pytest.mark.parametrize(
    "command",
    [PLAY, BOTS, ("play", "a.json"), ("replay", "a.json")],
    ids=["the same command", "bots", "going on with another", "a copy of another"],
)
def test_a_saved_game_is_not_replaced_by_another(spellrace, command):
    spellrace(*PLAY, "--save=a.json", "--seed=1")
    spellrace(*PLAY, "--save=my game.json", "--seed=2", typed="1\n")
    before = Path("my game.json").read_text()
    error = spellrace(*command, "--save=my game.json", fails=True)
    assert "`spellrace play 'my game.json'` goes on with" in error
    assert Path("my game.json").read_text() == before


@pytest.mark.parametrize(
    "command",
    [
        "play board.toml --save board.toml",
        "play a.json --save notes.json",
        "replay a.json --save board.toml",
        "replay a.json --gif board.toml",
        "replay a.json --gif new.gif --save notes.json",
        "replay a.json --gif new --save new",
        "replay a.json --gif cat.gif",
        "replay ~/a.json --gif ~/a.json",
        "list pig --picture cat.png",
        "list pig --picture thesis.pdf",
    ],
)
def test_a_file_of_another_kind_is_not_replaced(spellrace, monkeypatch, tmp_path, command):
    monkeypatch.setenv("HOME", str(tmp_path))
    envs.Replay("pig", []).save("a.json")
    Path("board.toml").write_text('game = "alfea"')
    Path("notes.json").write_text('{"mine": 1}')
    Path("thesis.pdf").write_text("%PDF-1.5")
    for name in ("cat.png", "cat.gif"):
        Image.new("RGB", (4, 3)).save(name)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert ": choose " in spellrace(*command.split(), fails=True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_script_runs_again_over_its_own_output(spellrace):
    Path("bots.json").touch()  # as `mktemp` leaves it
    spellrace(*BOTS, "--seed=1", "--save=bots.json")
    for _ in range(2):
        spellrace("replay", "bots.json", "--save=copy.json")
        envs.Replay("pig", []).save("short.json")
        spellrace("replay", "short.json", "--gif=short.gif")
        spellrace("list", "pig", "--picture=board.jpg")
        spellrace("list", "pig", "--picture=board.pdf")
    assert Path("copy.json").read_text() == Path("bots.json").read_text()


@pytest.mark.parametrize(
    ("first", "second", "file"),
    [
        ("play alfea_mini random greedy --seed=1", "--seed=2 --save", "bots.json"),
        ("replay a.json --seconds=1", "--seconds=2 --gif", "a.gif"),
        ("list wizard_race", "--set=events=[] --picture", "board.pdf"),
    ],
)
def test_other_work_of_the_same_kind_needs_overwrite(spellrace, first, second, file):
    envs.Replay("pig", [0, 3]).save("a.json")
    spellrace(*first.split(), second.split()[-1], file)
    before, again = Path(file).read_bytes(), [*first.split(), *second.split(), file]
    assert "--overwrite" in spellrace(*again, fails=True)
    assert Path(file).read_bytes() == before
    spellrace(*again, "--overwrite")
    assert Path(file).read_bytes() != before


def test_a_game_goes_on_in_its_own_file_or_a_new_one_and_its_copy_is_renewed(spellrace):
    spellrace(*PLAY, "--save=a.json")
    spellrace("replay", "a.json", "--save=copy.json")
    spellrace("play", "a.json", "--save", Path("a.json").absolute(), "--seed=2", typed="1\n")
    spellrace("replay", "a.json", "--save=copy.json")
    spellrace("play", "a.json", "--save=b.json", "--seed=3", typed="1\n")
    assert [choices_in(f"{name}.json") for name in ("a", "copy", "b")] == [1, 1, 2]


@pytest.mark.skipif(os.name != "posix", reason="it needs signals")
def test_a_closed_terminal_loses_no_move():
    # Under nohup the child would inherit an ignored SIGHUP.
    code = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); "
    code += "from spellrace.cli.main import main; main()"
    command = [sys.executable, "-uc", code, *PLAY, "--save=game.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"1\n1\nhelp\n")
        process.stdin.flush()
        assert any(line.startswith(b"quit") for line in process.stdout)
        process.send_signal(signal.SIGHUP)
        assert process.wait(timeout=60) == -signal.SIGHUP
    assert choices_in("game.json") == 2


def test_a_typed_save_is_renewed_after_every_move():
    counts = []

    def count():
        counts.append(choices_in("game-1.json"))

    Sitting(at_each_choice(lambda: "save", count, count, count)).emulated(*PLAY)
    assert counts == [0, 1, 2]


@pytest.mark.parametrize("name", ["~game.json", "a\0b", "x" * 300, "notes/game.json"])
def test_play_goes_on_after_a_save_that_fails(spellrace, name):
    Path("notes").write_text("mine")
    printed = spellrace(*PLAY, typed=f"1\nsave {name}\n1\nsave\n")
    assert printed.count("Not saved: ") == 1
    assert choices_in("game-1.json") == 2


@pytest.mark.parametrize(("typed", "file"), [('"a b.json"', "a b.json"), ("alfea", "alfea.json")])
def test_a_typed_name_gives_a_file_that_play_goes_on_with(spellrace, typed, file):
    spellrace(*PLAY, typed=f"save {typed}\n1\n")
    assert choices_in(file) >= 1


def test_a_replay_with_no_names_does_not_replace_another(spellrace):
    for name, face in (("a.json", 1), ("b.json", 2)):
        envs.Replay("wizard_race", [0, face]).save(name)
    assert "already holds" in spellrace("replay", "a.json", "--save=b.json", fails=True)


def test_a_tilde_is_the_home_folder_in_every_path(spellrace, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    printed = spellrace(*PLAY, "--save=~/a.json", typed="save ~/a.json\nsave ~/b.json\n")
    spellrace("replay", "~/b.json", "--save=~/c.json")
    assert printed.count("Saved in") == 2
    assert envs.Replay.load("~/c.json").moves == envs.Replay.load("home/a.json").moves
    assert "already holds" in spellrace(*PLAY, "--save=~/a.json", fails=True)


def test_two_games_that_go_on_from_one_file_are_both_kept(spellrace):
    def play_elsewhere():
        Sitting(first_choices).emulated("play", "game.json", "--no-review", "--seed=2")

    spellrace(*PLAY, "--save=game.json")
    sitting = Sitting(at_each_choice(play_elsewhere, nothing))
    sitting.emulated("play", "game.json", "--seed=3")
    assert envs.Replay.load("game.json").state().kind == "terminal"
    assert choices_in("game-1.json") == 2
    assert any("Something else has written game.json" in one.text for one in sitting.moments)


def test_a_full_disk_is_told_of_once_and_the_game_goes_on(spellrace, monkeypatch):
    failures = iter(range(15))  # the deal, and the first choice

    def full_for_a_while(descriptor):
        if next(failures, None) is not None:
            raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr("os.fsync", full_for_a_while)
    printed = spellrace(*PLAY, "--save=game.json", typed="1\n" * 3)
    assert printed.count("Not saved: game.json: No space left on device") == 1
    assert printed.count("saved again") == 1
    assert choices_in("game.json") == 3
