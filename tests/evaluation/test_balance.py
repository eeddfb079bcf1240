import csv
import json

import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from spellrace.evaluation.reports import balance_page, balance_tables
from spellrace.evaluation.reports.balance_page import FOLDER

SHORT_CUT, SET_BACK = (
    {"tile": 3, "event": "forest_path", "to": 15},
    {"tile": 14, "event": "ill_wind", "to": 1},
)
SMALL = envs.load("wizard_race", tiles=16, events=[SHORT_CUT, SET_BACK])


def holds(figure, value):
    return figure["low"] <= value <= figure["high"]


def test_a_sweep_of_the_fountain_has_its_known_chances():
    sweep = evaluation.balance(
        "alfea", "polite", 4000, vary={"fountain": "17..20"}, strong="polite"
    )
    assert [board["varied"] for board in sweep.boards] == [
        {"fountain": str(tile)} for tile in range(17, 21)
    ]
    assert [wins[0].value for wins in sweep.wins] == pytest.approx(
        [0.97, 0.81, 0.34, 0.01], abs=0.02
    )
    assert "12.000" not in str(sweep)


def test_a_solved_board_has_exact_figures_that_its_games_agree_with():
    result = evaluation.balance(SMALL, games=6000)
    (board,), whole = result.boards, agents.solve(SMALL).first_player_wins
    assert result.summary["agent"] == "optimal"
    assert board["exact_wins"][0] == pytest.approx(whole)
    assert holds(board["wins"][0], whole)
    assert holds(board["skill"]["gain"], board["skill"]["exact_gain"])
    for worth, rest in zip(board["worths"], (SET_BACK, SHORT_CUT), strict=True):
        without = agents.solve(envs.load(SMALL, events=[rest])).first_player_wins
        assert list(worth["starter_wins"].values()) == pytest.approx([whole - without] * 3)
    short_cut, set_back = board["worths"]
    assert short_cut["turns"]["high"] < 0 < set_back["turns"]["low"]
    assert set_back["when_met"]["high"] < -0.2 < 0.2 < short_cut["when_met"]["low"]


def test_worths_from_games_agree_with_those_from_the_solution():
    exact, played = (
        evaluation.balance(SMALL, agent, 6000, exact=exact).boards[0]["worths"]
        for agent, exact in (("optimal", True), ("tactician", False))
    )
    for one, other in zip(exact, played, strict=True):
        assert other["starter_wins"]["low"] < other["starter_wins"]["high"]
        for figure in ("when_met", "starter_wins"):
            assert other[figure]["value"] == pytest.approx(one[figure]["value"], abs=0.025)


def test_a_card_is_worth_something_only_to_those_who_cast_it():
    game = envs.load("spellbook", tiles=20, events=[], deck=[1, 0, 0, 0, 0], hand_limit=4)
    used, unused = (
        evaluation.balance(game, agent, 1000).boards[0]["worths"]
        for agent in ("tactician", "own_agents:Lowest")
    )
    assert [worth["piece"] for worth in used] == ["Tailwind"]
    assert used[0]["turns"] is None  # there is no board with an empty deck
    assert used[0]["when_met"]["low"] > 0.01
    assert holds(unused[0]["when_met"], 0)


@pytest.mark.renders
def test_two_settings_are_swept_alike_by_workers_and_written_out(tmp_path):
    options = {"games": 200, "vary": {"prizes": "[2,1],[3,2,1]", "players": [3, 4]}}
    alone = evaluation.balance("alfea", "greedy", **options)
    shared = evaluation.balance("alfea", "greedy", **options, workers=2, out=tmp_path)
    assert alone.summary == shared.summary == json.loads((tmp_path / "balance.json").read_text())
    assert [len(wins) for wins in alone.wins] == [3, 4, 3, 4]
    with (tmp_path / "balance.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["figure"] == "wins_0"]
    assert [float(row["value"]) for row in rows] == [wins[0].value for wins in alone.wins]
    assert (rows[2]["prizes"], rows[2]["players"]) == ("[3,2,1]", "3")


def test_a_network_plays_on_without_a_piece_and_a_plain_game_has_none():
    assert evaluation.balance("pig", games=50).boards[0]["worths"] == []
    (board,) = evaluation.balance("spellbook", "champion", 4, strong="random").boards
    assert len(board["worths"]) == len(envs.load("spellbook").settings.events) + 5


def test_another_balance_is_replaced_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(balance_page, "write_all", lambda at, game, one: FOLDER.describe(at, one))
    asked = {"agent": "greedy", "strong": "greedy", "games": 20, "worths": False, "exact": False}
    for _ in range(2):
        evaluation.balance("wizard_race", **asked, out=tmp_path)
    others = {"seed": 1, "agent": "random", "strong": "random", "worths": True, "players": 3}
    for change in others.items():
        with pytest.raises(envs.InputError, match=r"another balance: .* --overwrite"):
            evaluation.balance("wizard_race", **asked | dict([change]), out=tmp_path)
    evaluation.balance("wizard_race", **asked, seed=1, out=tmp_path, overwrite=True)
    assert FOLDER.read(tmp_path)["seed"] == 1


def test_another_report_is_not_written_over(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(envs.InputError, match="choose another --out"):
        evaluation.balance("alfea", out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("agent", "vary", "message"),
    [
        (None, {"fontain": [17]}, "did you mean 'fountain'"),
        (None, {"fountain": "17..30"}, "the board with fountain=2[45]"),
        (None, {"fountain": "20..17"}, "must run upwards"),
        (None, {"fountain": "17.."}, "no range"),
        (None, {"fountain": 17}, "needs several values"),
        (None, {"fountain": "1..999999999"}, "limit"),
        (None, {"fountain": [17], "rounds": [1], "players": [2]}, "one or two settings"),
        ("champion", {"players": [4, 3]}, "the board with players=3"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_game(agent, vary, message):
    with pytest.raises(envs.InputError, match=message):
        evaluation.balance("alfea", agent, 100_000, vary=vary)


def test_worths_are_sorted_and_every_games_length_is_kept():
    result = evaluation.balance("wizard_race", "greedy", 300, tiles=24, events="scaled")
    table = balance_tables.worths_table(result.game, result.summary["boards"][0])
    gains = [float(row[1].split()[0]) for row in table.rows if row[1] != "none"]
    assert len(set(gains)) > 3
    assert gains == sorted(gains, reverse=True)
    (board,) = result.summary["boards"]
    turns, games = np.transpose(board["games_by_turns"])
    assert np.average(turns, weights=games) == pytest.approx(board["per_game"]["turns"]["value"])
