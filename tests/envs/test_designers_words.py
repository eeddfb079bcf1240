"""Boards as people write them."""

import pytest
from spellrace import envs
from spellrace.envs.board_files import board_file

RACE = 'game = "The Wizard Race"\n'


@pytest.fixture
def board(tmp_path):
    def load(text, **changes):
        (tmp_path / "mine.toml").write_text(text)
        return envs.load(tmp_path / "mine.toml", **changes)

    return load


def test_a_board_may_have_a_name_and_use_published_titles(board):
    events = '[[events]]\ntile = 3\nevent = "Forest Spirits"\n'
    game = board(f'{RACE}name = "Short cut"\n{events}')
    assert (game.name, game.label) == ("wizard_race", "Short cut")
    assert game.settings.events[0].event == "spirits"


def test_colours_may_be_spelled_otherwise(board):
    text = 'game = "alfea_mini"\ncolors = 6\nchips_per_color = 3\ncourse = ["purple", 0, 1]'
    settings = board(text).settings
    assert (settings.colours, settings.chips_per_colour, settings.course[0]) == (6, 3, 5)
    assert board(text, colours=7).settings.colours == 7
    assert envs.load(envs.load("alfea_mini"), colors=4).in_words() == "alfea_mini with colours=4"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RACE + '[[events]]\ntile = 3\nevent = "Forest Sprits"', "did you mean 'spirits'"),
        (RACE + '[[events]]\ntile = 3\nevent = "swamp"\nplayers = 4', "move players above"),
        (RACE + "name = 3", "name must be a text"),
        (RACE + f'name = "{"x" * 81}"', "1 to 80 characters"),
        ('game = "alfea"\ncourse = ["pink"]', "tile 1 is pink.*set colours to 7"),
        ('game = "alfea"\ncolors = 4\ncolours = 5', "given twice"),
    ],
)
def test_a_slip_is_explained(board, text, message):
    with pytest.raises(envs.InputError, match=message):
        board(text)


def test_a_listed_board_is_called_by_what_was_changed_in_it(board):
    listed = board_file(envs.load("wizard_race", tiles=40, events="scaled"))
    assert board(listed).in_words() == "mine with tiles=40, other events"


def test_a_saved_game_is_no_board(tmp_path):
    envs.Replay("alfea", []).save(tmp_path / "saved.json")
    with pytest.raises(envs.InputError, match="spellrace play"):
        envs.load(tmp_path / "saved.json")
