"""`spellrace play`, at an 80x24 terminal and in a pipe."""

import re
from pathlib import Path

import pig  # noqa: F401  (importing it registers the game)
import pytest
from spellrace import envs
from terminals import Sitting, first_choices

LONG_NAME = "Wilhelmina-[bold]Featherstonehaugh-the-Third"
CROWDED = {
    "alfea": "players=6 hand_size=5 colours=8 rounds=2",
    "spellbook": "players=5 tiles=250 events=scaled laps=2 hand_limit=4 max_turns=90",
    "pig": "",
}


def typing(*answers):
    """These at the first choices, and then the end of input."""
    left = iter(answers)
    return lambda moment: next(left, None) if "your choice" in moment.prompt else ""


def in_play(sitting):
    return [moment for moment in sitting.moments if "? for help" in moment.text]


@pytest.mark.parametrize(("game", "title"), [("alfea", "Round "), ("spellbook", "Turn ")])
def test_one_person_plays_a_whole_game_at_a_real_terminal(game, title):
    def answer(moment):
        return "quit" if "review" in moment.prompt else first_choices(moment)

    sitting = Sitting(answer).real("play", game, "Ann", "--seed=1", "--save=game.json")
    *frames, last = in_play(sitting)
    assert len(frames) > 15
    assert all(frame.rows[0].startswith(title) for frame in frames)
    assert not sitting.glass.wrapped
    assert len(sitting.glass.colours) > 4
    assert envs.Replay.load("game.json").tell()[-1][:30] in last.text


@pytest.mark.parametrize("game", CROWDED)
def test_the_largest_tables_and_longest_names_fit(game):
    changes = [f"--set={change}" for change in CROWDED[game].split()]
    sitting = Sitting(first_choices).emulated(
        "play", game, LONG_NAME, "--seed=2", "--no-review", *changes
    )
    frames = in_play(sitting)
    assert not sitting.glass.wrapped
    assert len({len(frame.scrollback) for frame in frames}) == 1
    assert "[bold]" in "".join(sitting.glass.scrollback)


def test_no_colour_and_a_pipe_get_no_escape_codes_and_lose_no_symbol(spellrace):
    command = "play", "alfea", "--seed=1", "--pawn=dawn"
    coloured = Sitting(typing("1")).emulated(*command)
    plain = Sitting(typing("1")).emulated(*command, NO_COLOR="1")
    assert "\x1b" in coloured.written
    assert "\x1b" not in plain.written + spellrace(*command, typed="1\n")
    assert set(coloured.moments[-1].rows) <= set(plain.moments[-1].rows)


@pytest.mark.parametrize(
    ("game", "change", "words"),
    [("alfea", "prizes=[4,1]", "first takes 4"), ("spellbook", "hit_points=7", "7 hit points")],
)
def test_help_and_the_rules_with_this_boards_numbers_are_there(game, change, words):
    sitting = Sitting(typing("?", "rules")).emulated("play", game, "--seed=1", f"--set={change}")
    pages = [one for one in sitting.moments if one not in in_play(sitting)]
    help_page, *rules = [one.text for one in pages if one.prompt.startswith("Press")]
    assert "hint " in help_page
    assert words in " ".join(" ".join(rules).split())
    assert not sitting.glass.wrapped


def test_a_hint_gives_every_choice_its_chance_and_destination():
    sitting = Sitting(typing("hint")).emulated("play", "alfea", "--seed=1")
    asked, hinted = (moment.text for moment in sitting.moments[-2:])
    assert len(re.findall(r"\(to tile \d+\) = \d+%", hinted)) == asked.count("(to tile") > 1
    assert "Hint from champion-v2:" in hinted


def test_a_person_throws_each_die_of_a_fight_and_the_review_is_exact_where_it_can_be():
    def last_choices(moment):
        return "2" if "your choice" in moment.prompt else ""

    short = "--set=tiles=16", "--set=events=scaled", "--set=laps=3"
    sitting = Sitting(last_choices).emulated("play", "wizard_race", "Ann", "Bo", "--seed=3", *short)
    throws = [moment for moment in sitting.moments if re.search("attack|defend", moment.prompt)]
    assert len(throws) > 4
    assert all(re.search(r"Fight: .*♥.* against .*♥", moment.text) for moment in throws)
    assert re.search(r"Better by \d+\.\d points: strike first", sitting.glass.moment().text)


def test_a_rounds_end_is_drawn_before_all_go_back():
    sitting = Sitting(first_choices).emulated("play", "alfea", "--seed=1", "--no-review")
    ends = [moment.text for moment in sitting.moments if "Enter to go on" in moment.prompt]
    assert [end[:7] for end in ends] == ["Round 1", "Round 2"]
    assert all("on Alfea 0" in end and not re.search(r"Start +\d magic", end) for end in ends)


def test_people_choose_their_pawns_and_answer_with_names():
    answers = iter(["sto", "storm", "Bo", "nobody"])
    Sitting(lambda moment: next(answers, None)).emulated(
        "play", "wizard_race", "Ann", "Bo", "--pawn=Water", "--save=game.json"
    )
    replay = envs.Replay.load("game.json")
    assert list(replay.cast.names) == ["Water (Ann)", "Storm (Bo)"]
    assert replay.game.settings.first_player == 1


def test_a_saved_game_goes_on_with_the_same_seats(spellrace):
    Path("notes.json").write_text("mine")
    seats = "Ann", "own_agents:Alternating"
    printed = spellrace("play", "alfea", *seats, typed="1\nsave notes.json\nsave\n1\n")
    begun = envs.Replay.load("game-1.json")
    assert "notes.json exists" in printed
    assert Path("notes.json").read_text() == "mine"
    assert "no code is run on a file's word" in spellrace("play", "game-1.json", fails=True)

    spellrace("play", "game-1.json", "Ann", "greedy", typed="1\n")
    spellrace("play", "game-1.json", "--no-review", typed="1\n" * 40)
    whole = envs.Replay.load("game-1.json")
    assert list(whole.moves[: len(begun.moves)]) == list(begun.moves)
    assert (whole.state().kind, whole.cast.looks) == ("terminal", begun.cast.looks)
    assert [name.split()[1] for name in whole.cast.names[:2]] == ["(Ann)", "(greedy)"]


def test_a_mistyped_choice_asks_again_and_the_end_of_input_leaves_cleanly(spellrace):
    printed = spellrace("play", "alfea", "--seed=1", "--save=game.json", typed="purple\n9\n1\n")
    assert printed.count("is not a choice") == 2
    assert "holds ? ? ?" in printed
    assert "Goodbye" in printed
    assert sum(isinstance(move, tuple) for move in envs.Replay.load("game.json").moves) == 1


@pytest.mark.parametrize(("answers", "first"), [("2\n\n", 2), ("\n\n", 0), ("seven\n0\n0, 1\n", 2)])
def test_people_play_a_whole_race_and_their_reading_decides_who_starts(spellrace, answers, first):
    seats = ["Ann=human", "Bo=human", "own_agents:Alternating", "--set=players=3"]
    printed = spellrace(
        "play",
        "spellbook",
        *seats,
        "--seed=3",
        "--save=g.json",
        "--no-review",
        typed=answers + "1\n" * 400,
    )
    replay = envs.Replay.load("g.json")
    assert (replay.game.settings.first_player, replay.state().kind) == (first, "terminal")
    assert len(set(replay.cast.looks)) == 3
    assert replay.tell()[-1] in printed
    assert "draws a card" in printed
    assert "draws Gust" not in printed


def test_who_starts_is_explained_and_rules_are_given_at_every_question(spellrace):
    printed = spellrace("play", "wizard_race", "Ann", "Bo", typed="rules\nBo\nhelp\n\n")
    before, after = printed.split("Who last read Harry Potter?", 1)
    assert "Harry Potter starts" in before
    assert "Golden Hat on tile 70" in after
    assert "(Bo) starts." in after
    assert "not understood" not in printed


def test_a_hint_says_first_that_it_is_coming(spellrace):
    printed = spellrace("play", "alfea_mini", "--seed=1", typed="hint\n")
    assert printed.index("Working out a hint") < printed.index("These are the team's chances")


@pytest.mark.parametrize(
    ("answers", "saved"),
    [("y", ["game-1.json"]), ("save ~x.json\nsave a.json", ["a.json"]), ("", []), ("quit", [])],
)
def test_quit_offers_to_save(spellrace, answers, saved):
    printed = spellrace("play", "alfea", "--seed=1", typed=f"1\nquit\n{answers}\n")
    assert "Save the game first?" in printed
    assert [file.name for file in Path().iterdir()] == saved


def test_each_of_alfeas_turns_begins_a_row():
    sitting = Sitting(typing("1", "1", "1")).emulated(
        "play", "alfea", "--seed=1", "--set=players=6"
    )
    rows = [
        row for moment in in_play(sitting) for row in moment.rows if re.search(r"Turn \d:", row)
    ]
    assert {row[:7] for row in rows} == {"Turn 1:", "Turn 2:", "Turn 3:"}
