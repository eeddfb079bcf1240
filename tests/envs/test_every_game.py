"""What any registered game gets by its name alone."""

import io
import json

import pytest
import small_games  # noqa: F401  (it registers its games)
from spellrace import envs, evaluation, training
from spellrace.cli.main import main
from spellrace.envs.board_files import board_file
from support import BUILT_IN_GAMES, TINY

NAMES = envs.names()
OUTSIDE = ["pig_short", "whisper", "hands"]
ONE_UPDATE = TINY | {"streams": 16, "rollout": 4, "hidden": [8], "steps": 64}


@pytest.mark.parametrize("name", NAMES)
def test_the_checks_pass(name):
    ran = set(envs.check_game(name, games=2))
    assert len(ran - {"encoder", "imagining", "rules"}) == 7
    assert {"encoder", "imagining"} <= ran or envs.load(name).name not in BUILT_IN_GAMES


@pytest.mark.parametrize("name", NAMES)
def test_its_board_file_is_the_same_game(tmp_path, name):
    (path := tmp_path / "board.toml").write_text(board_file(envs.load(name)))
    assert envs.load(path) == envs.load(name)


@pytest.mark.parametrize("name", OUTSIDE)
@pytest.mark.renders
def test_a_tournament_is_reported_replayed_and_reused(tmp_path, name):
    named = {"low": "own_agents:Lowest", "any": "random"}
    result = evaluation.tournament(name, named, 200, out=tmp_path)
    assert envs.load(name).scoring.ranking_words in (tmp_path / "report.html").read_text()
    assert "The game is over" in result.replay(7).tell()[-1]
    assert evaluation.tournament(name, named, 200, out=tmp_path).reused == 200


@pytest.mark.parametrize("name", OUTSIDE)
def test_it_is_trained_in_every_mode_and_exploited(tmp_path, name):
    for mode in ("self", "pool"):
        run = training.train(name, tmp_path / mode, mode=mode, **ONE_UPDATE)
        assert evaluation.match(name, [run, "random"], 10).games == 10
    assert training.learn_best_response(name, "random", games=20, **ONE_UPDATE).games == 20


@pytest.mark.parametrize("name", OUTSIDE)
def test_people_can_play_it(capsys, monkeypatch, tmp_path, name):
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n" * 500))
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["play", name, "--seed=1", f"--save={tmp_path / 'game.json'}"])
    assert "The game is over" in capsys.readouterr().out
    assert json.loads((tmp_path / "game.json").read_text())["game"] == envs.load(name).name


def test_a_draw_is_no_win_in_a_match_and_half_of_one_in_a_tournament():
    assert evaluation.match("hands", "own_agents:Lowest", 10).win_rates == [0, 0]
    rock, paper = "own_agents:Lowest", "own_agents:Highest"
    pairs = evaluation.tournament("hands", {"a": rock, "b": rock, "c": paper}, 60).summary
    assert [pairs["head_to_head"]["a"][other]["value"] for other in "bc"] == [0.5, 1]


def test_weights_and_secrets_of_chance_hold():
    state = envs.load("whisper").new_state()
    assert state.chance_outcomes() == [(0, 0.75), (1, 0.25)]
    assert evaluation.match("whisper", "own_agents:Lowest", 4000).win_rates[0] == pytest.approx(
        0.75, abs=0.03
    )
    other = state.clone()
    state.apply(0), other.apply(1)
    for seat, hidden in ((0, False), (1, True)):
        assert (state.render(seat=seat) == other.render(seat=seat)) == hidden
        assert (state.replay().tell(seat) == other.replay().tell(seat)) == hidden


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: evaluation.match("pig", "champion"), "pig has no champion"),
        (lambda _: evaluation.match("pig", "greedy"), "plays alfea, .* not pig"),
        (lambda _: evaluation.exploit("pig", "random"), "too large.*--learn"),
        (lambda out: training.train("pig", out, shaping=1), "shaping needs `progress`"),
    ],
)
def test_what_a_game_leaves_out_is_refused_by_name(tmp_path, call, message):
    with pytest.raises(envs.InputError, match=message):
        call(tmp_path / "run")
    assert not (tmp_path / "run").exists()
