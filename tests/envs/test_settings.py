import codecs
import pickle

import numpy as np
import pytest
from hypothesis import given
from spellrace import envs
from spellrace.envs.board_files import board_file
from spellrace.envs.engine.registry import CATALOGUE
from support import any_game

WALL = [{"tile": tile, "event": "ill_wind", "to": 1} for tile in range(10, 16)]
BOARD = """game = "wizard_race"
tiles = 20
first_player = 1  # café
events = [{ tile = 9, event = "ill_wind", to = 2 }]
"""


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("alfea", {"players": 7}, "players cannot be 7. Allowed: 2 to 6"),
        ("alfea", {"players": 2.5}, "players cannot be 2.5"),
        ("alfea", {"rounds": True}, "rounds cannot be True. Allowed: 1 to 9"),
        ("alfea", {"glory": float("nan")}, "glory cannot be nan"),
        ("alfea", {"colurs": 4}, "unknown setting 'colurs'; did you mean 'colours'?"),
        ("alfea", {"course": []}, "course cannot be []. Allowed: a list of 1 to 62"),
        ("alfea", {"course": [0, 1]}, "Set fountain to a tile from 1 to 2"),
        ("alfea", {"course": [6], "fountain": 1}, "tile 1 is pink"),
        ("alfea", {"course": ["read"]}, "did you mean 'red'?"),
        ("alfea", {"chips_per_colour": 1}, "6 chips cannot deal 4 hands of 3"),
        ("wizard_race", {"hand_limit": 2}, "unknown setting 'hand_limit'"),
        ("wizard_race", {"tiles": 66}, "set events"),
        ("wizard_race", {"first_player": 2}, "seats 0 to 1"),
        ("wizard_race", {"events": [{"tile": 70, "event": "troll"}]}, "tiles 1 to 69"),
        ("wizard_race", {"events": [{"tile": 5, "event": "troll"}] * 2}, "one a tile"),
        ("wizard_race", {"events": [{"tile": 5, "event": "trol"}]}, "did you mean 'troll'?"),
        ("wizard_race", {"events": [{"tile": 5}]}, "entry 1, event is missing"),
        ("wizard_race", {"events": [{"tile": 5, "event": "swamp", "to": 2}]}, "takes no 'to'"),
        ("wizard_race", {"events": [{"tile": 5, "event": "ill_wind", "to": 9}]}, "below 5"),
        ("wizard_race", {"events": [{"tile": 5, "event": "forest_path"}]}, "above 5"),
        ("wizard_race", {"events": WALL}, "the Hat cannot be reached"),
        ("spellbook", {"open_hands": 7}, "true or false"),
        ("spelbook", {}, "did you mean 'spellbook'?"),
    ],
)
def test_an_error_names_the_setting_and_what_is_allowed(game, settings, message):
    with pytest.raises(envs.InputError) as error:
        envs.load(game, **settings)
    assert message in str(error.value)


def test_a_wall_is_allowed_if_an_event_carries_past_it():
    game = envs.load("wizard_race", events=[*WALL, {"tile": 9, "event": "spirits"}])
    assert envs.random_playouts(game, 50).returns.any()


def test_only_course_and_max_turns_follow_other_settings():
    assert envs.load(envs.load("alfea"), colours=4).settings.course[:6] == (0, 1, 2, 3, 0, 1)
    assert envs.load("spellbook", laps=3).settings.max_turns == 3000


def test_numpy_values_are_settings_too():
    game = envs.load("alfea", players=np.int64(3), course=np.arange(20) % 6)
    assert pickle.loads(pickle.dumps(game)) == game != envs.load("alfea", players=3)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + BOARD.encode(),
        BOARD.replace("\n", "\r\n").encode(),
        BOARD.encode("utf-16"),
        BOARD.encode("utf-16-be"),
        BOARD.encode("cp1252"),
        BOARD.replace("first_player", "First-player").encode(),
        BOARD.replace("ill_wind", "Ill Wind").replace("wizard_race", "Wizard-Race").encode(),
        BOARD.replace("first_player", '"First Player"').replace("tile =", "Tile =").encode(),
    ],
)
def test_a_board_as_people_save_it_reads_like_the_clean_one(tmp_path, saved):
    (path := tmp_path / "board.toml").write_bytes(saved)
    events = [{"tile": 9, "event": "ill_wind", "to": 2}]
    assert envs.load(path) == envs.load("wizard_race", tiles=20, first_player=1, events=events)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOARD + "lap = 2", "unknown setting 'lap'; did you mean 'laps'?"),
        (BOARD + "Tiles = 30", "'tiles' is given twice"),
        (BOARD + "version = 2", "version 2 is unknown"),
        ("tiles = 20", "'game' is missing"),
        ('game = "other.toml"', "unknown game"),
        ("game = \u201calfea\u201d", "curly quotes"),
        ("#" * 300_000, "larger than the limit of 256 KiB"),
    ],
    ids=range(7),
)
def test_an_error_names_the_file(tmp_path, text, message):
    (path := tmp_path / "board.toml").write_text(text, encoding="utf-8")
    with pytest.raises(envs.InputError, match=r"board\.toml") as error:
        envs.load(str(path))
    assert message in str(error.value)


@given(any_game)
def test_a_printed_board_is_the_same_game(tmp_path_factory, game):
    path = tmp_path_factory.mktemp("boards") / "board.toml"
    for one in (game, *map(envs.load, CATALOGUE)):
        path.write_text(board_file(one))
        assert envs.load(path) == one
