"""What should always be true of a score, whichever command gives it."""

import numpy as np
import pytest
import small_games
import staked_games
from hypothesis import given, settings
from hypothesis import strategies as st
from spellrace import agents, envs, evaluation, training
from spellrace.agents.specs import parse_agents
from spellrace.envs.engine.randomness import derive_seed
from spellrace.evaluation.advice import words as advice_words
from spellrace.evaluation.advice.adviser import Adviser
from spellrace.evaluation.advice.review import review
from spellrace.evaluation.continuations import wins_after
from spellrace.evaluation.matches import seated
from spellrace.evaluation.playing import play_unit
from spellrace.evaluation.results import results_of
from support import GAMES, SMALL_BOARD, any_game, random_network

CUT_SHORT = envs.load("wizard_race", max_turns=30)
BOARDS = [
    *map(envs.load, [*GAMES, "whisper", "hands", "gamble"]),
    CUT_SHORT,
    envs.load("spellbook", players=3, max_turns=12, **SMALL_BOARD),
]
each_board = pytest.mark.parametrize("game", BOARDS, ids=lambda game: game.in_words())
few = settings(max_examples=4)
seeds, sizes = st.integers(0, 2**32), st.sampled_from([1, 2, 5, 40])
FIGURES = ("wins", "win_share", "drawn", "cut_off", "mean_return")
QUICK = {"steps": 1, "streams": 6, "rollout": 2, "hidden": [4], "progress": False}


def balance(game, agent, games, seed):
    options = {"strong": "random", "worths": False, "exact": False}
    return evaluation.balance(game, agent, games, seed, **options).boards[0]


def intervals(found, path=()):
    """Every figure with an interval in a result's JSON, and the keys that lead to it."""
    if isinstance(found, dict) and {"value", "low", "high"} <= found.keys():
        yield path, found
    elif isinstance(found, dict | list):
        for key, part in found.items() if isinstance(found, dict) else enumerate(found):
            yield from intervals(part, (*path, key))


def assert_in_range(game, found):
    lowest, highest = game.return_range
    reach = max(highest - lowest, 1)
    ranges = {
        **dict.fromkeys(("mean_return", "cross_play_returns"), (lowest, highest)),
        **dict.fromkeys(("gain", "lead_over_next"), (-reach, reach)),
        **dict.fromkeys(("per_game", "landings"), (0, np.inf)),
        "head_to_head_returns": (lowest, highest),
        "nash_average": (min(lowest, 0), max(highest, 1)),  # a return where there are stakes
        "elo": (-np.inf, np.inf),
    }
    figures = list(intervals(found))
    assert figures
    for path, figure in figures:
        low, high = next((ranges[key] for key in path if key in ranges), (0, 1))
        assert low - 1e-9 <= figure["low"] <= figure["value"] <= figure["high"] <= high + 1e-9, path


@each_board
@few
@given(seed=seeds, games=sizes)
def test_an_agent_has_no_skill_over_itself(game, seed, games):
    assert balance(game, "random", games, seed)["skill"]["gain"]["value"] == 0


@each_board
def test_two_copies_of_an_agent_are_level_in_a_tournament(game):
    copies = {label: random_network(game) for label in "ab"}
    first, second = evaluation.tournament(game, copies, 512).standings
    assert first["tied_with_next"]
    assert first["win_share"] == pytest.approx(second["win_share"])


@each_board
@few
@given(seed=seeds)
def test_match_tournament_and_balance_agree_on_the_same_games(game, seed):
    network, deals = random_network(game, seed), 30
    seats = evaluation.match(game, network, deals, seed).to_dict()["results"]
    board = balance(game, network, deals, seed)
    copies = dict.fromkeys("a" if game.team_game else "ab", network)
    seatings = evaluation.tournament(game, copies, 1).summary["seatings"]
    row, *_ = evaluation.tournament(game, copies, deals * seatings, seed).standings
    for name in FIGURES:
        by_seat = [seat[name] for seat in seats]
        assert by_seat == (
            board[name] if isinstance(board[name], list) else [board[name]] * len(seats)
        )
        mean = np.mean([figure["value"] for figure in by_seat])
        assert row[name]["value"] == pytest.approx(mean, abs=1e-6)


@each_board
def test_train_agrees_with_match_on_the_same_games(game, tmp_path):
    other, deals, seats = random_network(game), 20, range(game.num_players)
    run = training.train(
        game, tmp_path, others={"other": other}, evaluation_games=deals * len(seats), **QUICK
    )
    by_seat = []
    for seat in seats:  # of game i, it has seat i, round and round
        line_up = seated(game, parse_agents([run if at == seat else other for at in seats]))
        played = play_unit(game, line_up, derive_seed(0, "evaluation"), range(deals * len(seats)))
        by_seat.append(results_of(game, played.returns, played.truncated))
    scored = run.best["with"]["other"] | {"wins": run.best["with"]["other"]["win_rate"]}
    for name in FIGURES:
        mean = np.mean([one[name][seat, seat :: len(seats)] for seat, one in enumerate(by_seat)])
        assert scored[name]["value"] == pytest.approx(mean, abs=1e-6)
    assert_in_range(game, run.to_dict())


@pytest.mark.parametrize("changes", [{}, {"rounds": 2, "glory": 1}])
def test_a_team_task_agrees_with_match_on_the_same_games(changes):
    game = envs.load("alfea", **changes)
    network = agents.load("champion:strict=false", game)
    (row,) = evaluation.benchmark("alfea_team-v1", network, games=300, **changes).methods
    match = evaluation.match(game, network, 300, derive_seed("alfea_team-v1", "self-play"))
    assert row["score"]["value"] == match.win_rates[0] > 0


@pytest.mark.parametrize("turns", [30, 1000])
def test_a_field_task_gives_a_copy_an_even_share_as_a_tournament_does(turns):
    result = evaluation.benchmark("spellbook-v1", "greedy", games=2000, max_turns=turns)
    (row,), names = result.methods, ["greedy", "tactician"]
    table = evaluation.tournament("spellbook", names, 4000, max_turns=turns).summary
    wanted = {"greedy": 0.5, "tactician": table["head_to_head"]["greedy"]["tactician"]["value"]}
    assert {name: row["by_company"][name]["score"]["value"] for name in names} == pytest.approx(
        wanted, abs=0.03
    )
    assert (row["cut_off"] > 0.3) == ("were cut off" in result.table()) == (turns == 30)


@each_board
@few
@given(seed=seeds, games=sizes)
def test_every_interval_lies_in_its_range(game, seed, games):
    both = ["random", random_network(game, seed)]
    assert_in_range(game, evaluation.match(game, both[1], games, seed).to_dict())
    assert_in_range(game, evaluation.tournament(game, both, games, seed).summary)
    assert_in_range(game, balance(game, both[1], games, seed))


@settings(max_examples=10)
@given(game=any_game, seed=seeds, games=sizes)
def test_that_holds_on_any_board_and_nobody_has_skill_over_themselves(game, seed, games):
    board = balance(game, "greedy", games, seed)
    assert_in_range(game, board)
    assert board["skill"]["gain"]["value"] == 0
    returns, _, truncated = envs.random_playouts(game, 200, seed)
    assert not game.scoring.shows_stakes(returns[~truncated])


@few
@given(seed=seeds, games=st.integers(1, 6))
def test_it_holds_with_luck_removed(seed, games):
    result = evaluation.tournament(
        "wizard_race", ["greedy", "random"], games, seed, remove_luck=True
    )
    assert_in_range(result.game, result.summary)


@pytest.mark.parametrize("task", ["alfea_team-v1", "spellbook-v1"])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_it_holds_in_a_benchmark(task, count):
    game = envs.load(task.partition("_")[0].removesuffix("-v1"))
    method = {"weak": [random_network(game, seed) for seed in range(count)]}
    assert_in_range(game, evaluation.benchmark(task, method, games=8).methods)


def test_a_score_among_strangers_stays_between_losing_and_winning_every_game():
    game, task = envs.load("alfea"), "alfea_strangers-v1"
    method = {"unlike": ["champion", random_network(game)]}
    (row,) = evaluation.benchmark(task, method, games=4, validation=True).methods
    anchors = agents.alfea.strangers.anchors()["modest"]["1"]
    floor = -anchors["random"] / (anchors["best"] - anchors["random"])
    assert row["by_company"]["modest"]["alone"]["low"] == pytest.approx(floor)
    assert row["by_company"]["modest"]["alone_wins"]["low"] == 0


@pytest.mark.parametrize(("game", "words"), [(CUT_SHORT, "cut off"), ("hands", "draw")])
def test_games_that_nobody_won_are_shown_wherever_they_occur(game, words, tmp_path):
    results = [
        evaluation.match(game, "random", 200),
        evaluation.tournament(game, ["random", "random"], 200),
        evaluation.balance(game, "random", 200, strong="random", worths=False),
        training.train(game, tmp_path, evaluation_games=200, **QUICK),
    ]
    for text in map(str, results):
        assert words in text
        assert "win share" in text
    assert "win share" not in str(evaluation.match("wizard_race", "random", 200))


def test_released_keys_keep_their_meaning():
    assert sum(evaluation.match(CUT_SHORT, "random", 2000).win_rates) < 0.5
    for row in evaluation.tournament(CUT_SHORT, ["random", "random"], 2000).standings:
        assert row["win_rate"] == row["win_share"]
        assert row["win_rate"]["low"] < 0.5 < row["win_rate"]["high"]
        assert row["wins"]["value"] == pytest.approx(0.18, abs=0.03)


def test_worths_in_outright_wins_keep_their_keys():
    options = {"strong": "random", "exact": False}
    (board,) = evaluation.balance(CUT_SHORT, "random", 100, **options).boards
    (path,) = (one for one in board["worths"] if one["place"] == 11)
    shorter = envs.load(
        CUT_SHORT, events=[one for one in CUT_SHORT.settings.plain()["events"] if one["tile"] != 11]
    )
    wins = [evaluation.match(one, "random", 100).win_rates[0] for one in (CUT_SHORT, shorter)]
    assert path["starter_wins"]["value"] == pytest.approx(wins[0] - wins[1])
    assert path["starter_gain"] != path["starter_wins"]


def test_a_hints_interval_holds_where_a_game_has_secrets_and_no_way_to_imagine_them():
    state = envs.load("whisper").new_state()
    state.apply(small_games.HEADS)
    state.apply(small_games.HEADS)
    for seed in range(3):
        wins = wins_after(
            state, 1, [small_games.HEADS], ("random", agents.load("random", "whisper")), 1500, seed
        )
        assert wins.mean() == pytest.approx(0.75, abs=0.03)


BOLD = {"bold": staked_games.Always(action=staked_games.RAISE)}


def test_with_stakes_a_tournament_ranks_by_return(tmp_path):
    result = evaluation.tournament("gamble", [BOLD, "timid"], 4000, out=tmp_path)
    bold, timid = result.standings
    assert (bold["agent"], bold["tied_with_next"]) == ("bold", False)
    assert bold["win_rate"]["high"] < timid["win_rate"]["low"]
    assert result.summary["head_to_head_returns"]["bold"]["timid"] == bold["mean_return"]
    assert "ranked by mean return" in (tmp_path / "report.html").read_text()


def test_with_stakes_skill_and_tasks_go_by_return(tmp_path):
    result = evaluation.balance("gamble", "random", 4000, strong=BOLD["bold"], out=tmp_path)
    gain = result.boards[0]["skill"]["gain"]
    assert gain["low"] < 0.25 < gain["high"] < 0.35  # 1.5 against random's 1, in half the games
    assert "in return" in str(result)
    bold, timid = (table := evaluation.benchmark("gamble-v1", [BOLD, "timid"])).methods
    assert bold["beats"]["timid"] > 0.99
    assert (bold["score"]["value"], timid["score"]["value"]) == pytest.approx(
        (0.25, -0.25), abs=0.1
    )
    assert "mean return" in table.table()


def test_a_hint_goes_by_return_and_never_against_its_own_figures():
    game = envs.load("gamble")
    adviser = Adviser(game)
    advice = adviser.advise(game.new_state(), 0)
    assert (advice.agent, advice.action) == ("timid", staked_games.RAISE)
    assert [one.value for one in advice.chances.values()] == pytest.approx([0.5, 1.5], abs=0.2)
    figures, note = advice_words.hint(game, advice, game.action_names)
    assert note.startswith("Hint: raise,")
    assert "%" not in "".join(figures)
    _, (slip,) = review(adviser, envs.Replay(game, [staked_games.STAY, 0]), 0)
    assert slip.cost.low < 1 < slip.cost.high


@pytest.mark.parametrize(
    ("scoring", "returns", "stakes"),
    [
        (envs.Competitive(), [[3, 0], [0, 3], [1, 1]], False),
        (envs.Competitive(), [[1, -1], [-2, 2]], True),
        (envs.Competitive(), [[1, 0, -1], [0, -1, 1]], True),
        (envs.Cooperative(), [[1, 0.5], [0.75, 0.75], [0, 0]], False),
        (envs.Cooperative(), [[0.2, 0.2], [0.9, 0.9]], True),
    ],
)
def test_stakes_are_returns_that_say_more_than_win_draw_and_loss(scoring, returns, stakes):
    assert scoring.shows_stakes(np.array(returns, np.float32)) == stakes
