"""The tasks on held-out boards, and who plays by default on a board."""

import hashlib

import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.agents import built_in
from spellrace.envs import boards
from spellrace.envs.engine import registry
from spellrace.evaluation.advice.adviser import Adviser
from spellrace.evaluation.strongest import strongest_on
from support import TINY, decisions

ONE_UPDATE = TINY | {"steps": 1, "streams": 12}


def held_out(task_name):
    game, task = registry.all_tasks()[task_name]
    return boards.held_out_boards(envs.load(game), task)


class AnyBoard:
    def act(self, observations, masks, rng):
        return (masks * rng.random(masks.shape)).argmax(axis=1)


@pytest.mark.parametrize("validation", [False, True])
def test_alfeas_scale_runs_from_random_play_past_the_bots_to_near_the_generalist(validation):
    entered = {"random": AnyBoard(), "counter": "counter", "generalist": "generalist"}
    result = evaluation.benchmark("alfea_boards-v1", entered, games=512, validation=validation)
    chance, bot, generalist = (row["score"] for row in result.methods)
    assert abs(chance["value"]) < 0.02
    assert chance["high"] < bot["low"] < bot["high"] < generalist["low"]
    assert 0.8 < generalist["value"] < 1
    split = "validation" if validation else "test"
    assert {name.partition("_")[0] for name in result.methods[0]["by_company"]} == {split}


@pytest.mark.parametrize(
    ("task", "frozen"),
    [("alfea_boards-v1", "cae77252ea943839"), ("spellbook_boards-v1", "2ea2b17f992128f6")],
)
def test_the_boards_and_their_anchors_are_frozen(task, frozen):
    """If this fails, scores have changed their meaning: undo the change, or add a `-v2` task."""
    parts = [
        (name, one.split, one.board.settings.plain(), *map(one.anchors.get, ("random", "best")))
        for name, one in held_out(task).items()
    ]
    assert hashlib.sha256(repr(parts).encode()).hexdigest()[:16] == frozen


class ByPlayers:
    def __init__(self, elsewhere, game=None):
        self.elsewhere, self.game = elsewhere, game or envs.load("alfea")
        self.act = agents.load("greedy" if self.game.num_players == 4 else elsewhere, self.game).act

    def for_board(self, game):
        return ByPlayers(self.elsewhere, game)


def test_an_agent_that_differs_only_on_the_held_out_boards_is_measured_again(tmp_path):
    options = {"games": 64, "validation": True, "out": tmp_path}
    weak, strong, again = (
        evaluation.benchmark("alfea_boards-v1", {"mine": ByPlayers(name)}, **options)
        for name in ("random", "counter", "counter")
    )
    assert strong.methods[0]["score"]["low"] > weak.methods[0]["score"]["high"]
    assert again.reused > strong.reused


def test_every_specialist_is_at_least_as_good_as_the_generalist():
    for one in held_out("alfea_boards-v1").values():
        assert one.anchors["random"] < 0.1 < one.anchors["generalist"] <= one.anchors["best"] < 1


def test_the_races_score_is_a_half_less_the_grade(monkeypatch, tmp_path):
    name, board = "validation_3", held_out("spellbook_boards-v1")["validation_3"]
    monkeypatch.setattr(boards, "_read_held_out", lambda *where: {name: board})
    options = {"games": 2000, "validation": True, "out": tmp_path}
    result = evaluation.benchmark("spellbook_boards-v1", ["generalist", "greedy"], **options)
    generalist, greedy = (row["score"] for row in result.methods)
    exact = evaluation.exact_match(board.board, ["greedy", "optimal"])["win_rates"][0]
    exact += evaluation.exact_match(board.board, ["optimal", "greedy"])["win_rates"][1]
    assert greedy["low"] < exact / 2 < greedy["high"] < generalist["low"] < 0.5
    assert "The score on each board" in (tmp_path / "report.html").read_text()
    assert evaluation.benchmark("spellbook_boards-v1", "greedy", **options).reused == 1


def test_a_run_is_marked_if_it_or_its_start_learned_on_a_held_out_board(tmp_path):
    board = held_out("alfea_boards-v1")["test_3"].board
    runs = {
        "on it": training.train(board, tmp_path / "a", encoder=True, **ONE_UPDATE),
        "listed": training.train("alfea", tmp_path / "b", boards=[{}, board], **ONE_UPDATE),
        "clean": training.train("alfea", tmp_path / "c", boards="varied", **ONE_UPDATE),
    }
    runs["heir"] = training.train("alfea", tmp_path / "d", start_from=runs["listed"], **ONE_UPDATE)
    searching = {f"search:guide={runs['listed'].folder},deals=1": 1, "greedy": 1}
    runs["pupil"] = training.train(
        "alfea", tmp_path / "e", others=searching, encoder=True, **ONE_UPDATE
    )
    result = evaluation.benchmark("alfea_boards-v1", runs, games=8)
    marks = {row["method"]: row["held_out"] for row in result.methods}
    assert marks == {name: ["test_3"] for name in runs} | {"clean": []}
    assert "marks held-out boards in training" in result.table()


@pytest.mark.parametrize(
    ("task", "change"),
    [("alfea_boards-v1", {"glory": 0}), ("spellbook_boards-v1", {"open_hands": False})],
)
def test_a_board_is_still_held_out_with_another_reward_or_with_hidden_hands(task, change):
    changed = envs.load(held_out(task)["test_3"].board, **change)
    assert boards.held_out_as(changed) == {f"{task}/test_3"}


@pytest.mark.parametrize(
    ("agent", "message"),
    [("champion", "cannot play all the boards"), (agents.load("polite", "alfea"), "one board")],
)
def test_an_agent_for_one_board_is_refused_before_anything_is_played(agent, message, tmp_path):
    with pytest.raises(envs.InputError, match=message):
        evaluation.benchmark("alfea_boards-v1", agent, out=tmp_path / "results")
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("players", "least"), [(2, 0.82), (3, 0.75), (4, 0.72), (5, 0.66), (6, 0.59)]
)
def test_the_generalist_wins_on_the_default_board_with_any_number_of_players(players, least):
    assert evaluation.match("alfea", "generalist", 10_000, players=players).wins[0].low > least


def test_a_network_that_is_carried_to_another_board_reads_that_board():
    board = envs.load("alfea", fountain=17, course=[0, 1, 2, 3, 4, 5] * 3)
    carried, own = (
        agents.load(agents.load("generalist", "alfea"), board),
        agents.load("generalist", board),
    )
    assert np.array_equal(carried.logits(*decisions(board)), own.logits(*decisions(board)))


def test_the_luck_of_a_quick_trial_does_not_turn_a_sweep_over_to_a_bot():
    assert strongest_on(envs.draw_boards("spellbook", "varied", 12)) == "generalist-v2"


def test_the_generalist_plays_by_default_only_where_it_beats_the_bots(monkeypatch):
    pair, crowd = envs.load("alfea", players=2), envs.load("spellbook", players=3)
    assert Adviser(pair).name == "generalist"
    balance = evaluation.balance(pair, games=500, worths=False)
    assert "generalist in every seat" in " ".join(str(balance).split())
    assert balance.wins[0][0].low > 0.75
    assert strongest_on([envs.load("spellbook", tiles=40, events="scaled")]) == "generalist-v2"
    assert strongest_on([envs.load("spellbook"), crowd]) == "generalist-v2"
    feeble = built_in.BUILT_IN["random"]
    monkeypatch.setitem(built_in._FOR_ANY_GAME, "generalist", feeble)
    assert strongest_on([envs.load("alfea", players=3, rounds=5)]) == "counter"
