import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image
from scipy.spatial.distance import cdist
from spellrace import envs
from spellrace.envs.alfea.display.drawing import _CHIPS
from spellrace.envs.display.canvas import BOARD_BOX, FIGURE_LOOKS
from spellrace.envs.display.paths import Winding
from spellrace.envs.wizard_race.display.drawing import _EVENTS
from support import GAMES, any_game, played, random_game, random_walk

DUEL = (0, 1, 0, 1, 1, 4, 2)  # both roll 2; seat 0 strikes first


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize(("name", "lead_in"), [("alfea", ()), ("spellbook", (0, 0))])
def test_a_seats_view_hides_what_another_drew(name, lead_in, mode):
    one, other = (played(envs.load(name).new_state(), *lead_in, drawn) for drawn in (0, 1))
    for seat, hidden in ((1, True), (0, False), (None, False)):
        assert np.array_equal(one.render(mode, seat), other.render(mode, seat)) == hidden
    assert one.replay().tell(1) == other.replay().tell(1) != one.replay().tell(0)


def test_colours_differ_by_symbol_too():
    for looks in (_CHIPS, FIGURE_LOOKS, _EVENTS.values()):
        assert len({look[1] for look in looks}) == len(looks)


def test_a_duel_is_told_and_shown_with_its_spells_and_hit_points():
    state = played(envs.load("wizard_race").new_state(), *DUEL)
    assert state.replay().tell()[-3:] == [
        "Wizard 1 meets Wizard 0: a duel!",
        "Wizard 0 chooses to strike first.",
        "Wizard 0 strikes. Fireball 2 meets Counter 1: Wizard 1 is down to 2.",
    ]
    assert "Wizard 0 (3 hit points) against Wizard 1 (2 hit points). Fireball 2" in state.render()


@settings(max_examples=15)
@given(any_game)
def test_any_game_can_be_told_and_drawn(game):
    *_, state = random_walk(game, limit=250)
    assert len(state.replay().tell()) > 1
    picture = state.render("rgb_array", 0)
    assert picture.shape == (640, 1024, 3)
    assert len(np.unique(picture[::8, ::8].reshape(-1, 3), axis=0)) > 20


@pytest.mark.parametrize("name", GAMES)
def test_a_saved_replay_is_the_same_game(tmp_path, name):
    state = random_game(name)
    state.replay().save(path := tmp_path / "game.json")
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    again = envs.Replay.load(path).state()
    assert (again.game, again.history, again.view()) == (state.game, state.history, state.view())
    assert "win" in again.replay().tell()[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2 is unknown"),
        ({"format": "other"}, "not a spellrace-replay file"),
        ({"moves": [0, 9]}, "move 2: 9 is not a legal outcome"),
        ({"moves": "0"}, "must be a list"),
        ({"settings": {"players": 9}}, "players cannot be 9"),
        ({"names": ["only one"]}, "2 seats"),
        ({"move": []}, "did you mean 'moves'"),
    ],
)
def test_a_bad_replay_is_refused_by_name(tmp_path, change, message):
    random_game("wizard_race").replay().save(path := tmp_path / "game.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(envs.InputError, match=rf"game\.json: .*{message}"):
        envs.Replay.load(path)


def test_a_gif_has_a_frame_for_the_start_and_each_told_move(tmp_path):
    played(envs.load("wizard_race").new_state(), *DUEL).replay().save_gif(tmp_path / "duel.gif")
    with Image.open(tmp_path / "duel.gif") as gif:
        assert (gif.n_frames, gif.size) == (5, (1024, 640))


@pytest.mark.parametrize("badged", [False, True])
def test_arrows_only_cross_each_other_and_keep_clear_of_badges(badged):
    events, path = envs.load("spellbook").settings.events, Winding(71, BOARD_BOX)
    ends = [(event.tile, event.to) for event in events if event.to]
    tiles = [event.tile for event in events] * badged
    curves = [np.array(one) for one in path.routes(ends, 0.92 * path.radius, tiles)]
    for first, second in itertools.permutations(curves, 2):
        assert (cdist(first, second).min(axis=1) < 5).sum() <= 6
    for tile in tiles:
        assert (abs(np.vstack(curves) - path.badge(tile)) > (16, 7)).any(axis=1).all()
