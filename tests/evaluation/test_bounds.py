"""Bounds, the legal response and removing luck, where hands are hidden."""

import json

import numpy as np
import own_agents
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spellrace import agents, envs, evaluation
from spellrace.agents.exact import ExactPolicy
from spellrace.agents.wizard_race.solver.bounds import ToldContest
from spellrace.agents.wizard_race.solver.response import Contest
from spellrace.agents.wizard_race.solver.tables import all_hands
from spellrace.cli.main import main
from spellrace.evaluation.playing import play_unit
from support import SMALL_BOARD, race_boards, random_game, random_network

SMALL = envs.load("spellbook", **SMALL_BOARD)
VILLAIN = random_network(SMALL, sample=True)  # it leaks its hand through every kind of choice


@pytest.fixture(scope="module")
def found():
    return evaluation.exploit(SMALL, VILLAIN, bounds=True, games=1000)


def told_at_once(game, agent):
    contest = Contest(game, None, ExactPolicy("agent", agents.load(agent, game)), progress=False)
    return (contest.hero_wins(0) + contest.hero_wins(1)) / 2


def test_the_lower_bound_is_what_the_response_wins_in_plain_play(found):
    played = evaluation.tournament(SMALL, {"ours": found.response, "it": VILLAIN}, 4000)
    wins = played.summary["head_to_head"]["ours"]["it"]
    assert wins["low"] < found.legal_wins.value < wins["high"]
    assert found.legal_wins.high - found.legal_wins.low < (wins["high"] - wins["low"]) / 2
    assert found.legal_wins.high < found.best_response_wins_at_most < told_at_once(SMALL, VILLAIN)
    assert "points more" in found.mistakes[0].words


def test_the_upper_bound_is_what_any_play_wins_plus_what_it_gives_away(found):
    """This holds only if the late tables and the meter both follow the engine."""
    contest, games = ToldContest(SMALL, ExactPolicy("it", VILLAIN), progress=False), 60_000
    for seat in range(2):
        line_up, meter = [("it", VILLAIN)] * 2, contest.meter(seat, games)
        line_up[seat] = ("random", agents.load("random", SMALL))
        played = play_unit(SMALL, line_up, 1, range(games), watcher=meter, observe_all=True)
        total = (played.returns[:, seat] > 0) + meter.given_away
        assert meter.given_away.mean() > 0.05
        assert total.mean() == pytest.approx(found.told_wins_by_seat[seat], abs=0.006)


def test_beliefs_are_calibrated_and_know_more_than_the_size_of_the_hand(found):
    believer, hands, rows = found.response, all_hands(2), []

    class Noting:
        memory_size = believer.memory_size

        def act_with_memory(self, *arguments):
            actions, self.memory = believer.act_with_memory(*arguments)
            return actions, self.memory

    def watch(step, actions):
        if step.acting[:, 1].any():
            held = step.observations[step.acting[:, 1], 0][:, SMALL.layout["hand[0]"]]
            rows.append((noting.memory[:, :21], (held[:, None] == hands).all(axis=2)))

    line_up = [("it", VILLAIN), ("ours", noting := Noting())]
    play_unit(SMALL, line_up, 0, range(2000), watcher=watch, observe_all=True)
    beliefs, truth = (np.concatenate(part) for part in zip(*rows, strict=True))
    assert (beliefs[truth] > 0).mean() > 0.995
    bins = np.digitize(beliefs, [0.01, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.99])
    for number in np.unique(bins):
        stated, happened = beliefs[bins == number], truth[bins == number]
        noise = 5 * np.sqrt((stated * (1 - stated)).sum()) + 3
        assert abs(stated.sum() - happened.sum()) < noise
    assert (beliefs[:, 1:].max(axis=1) > 0.4).mean() > 0.02


def test_the_legal_response_never_sees_a_hidden_card(found):
    """Whatever the opponent really drew, the same public course of a game gets the same choices."""

    def course(state):
        replayed, memory = SMALL.new_state(), np.zeros((1, found.response.memory_size), np.float32)
        for move in state.history:
            if replayed.seat == 0:
                seen = replayed.observation(0)[None], replayed.action_mask(0)[None]
                actions, memory = found.response.act_with_memory(*seen, None, memory)
                yield actions.tolist(), memory.tolist()
            replayed.apply(move)

    games = [random_game(SMALL, seed) for seed in range(40)]
    twins = [state.resample_from_infostate(0, seed) for seed, state in enumerate(games)]
    assert sum(a.history != b.history for a, b in zip(games, twins, strict=True)) >= 4
    for state, twin in zip(games, twins, strict=True):
        assert list(course(state)) == list(course(twin))


@pytest.mark.parametrize("game", [envs.load("spellbook_open", **SMALL_BOARD), "wizard_race"])
def test_the_bounds_meet_the_exact_value_where_nothing_is_hidden(game):
    both = evaluation.exploit(game, "greedy", bounds=True, games=400)
    exact = evaluation.exploit(game, "greedy").best_response_wins
    assert both.best_response_wins_at_most == exact
    assert both.best_response_wins_at_least == pytest.approx(exact, abs=1e-9)


@settings(max_examples=5)
@given(race_boards(most_tiles=12), st.sampled_from([1, 2]), st.sampled_from(["greedy", "random"]))
def test_the_bounds_are_ordered_on_random_boards(board, hand_limit, agent):
    game = envs.load("spellbook", **board, hand_limit=hand_limit, max_turns=10**5)
    both = evaluation.exploit(game, agent, bounds=True, games=300)
    least, most = both.best_response_wins_at_least, both.best_response_wins_at_most
    assert both.legal_wins.low <= least <= most <= told_at_once(game, agent) + 2e-6
    assert most > 0.5 - 1e-6
    assert most - least < 0.05


def test_a_deck_of_few_kinds_needs_small_tables():
    game = envs.load("spellbook", tiles=12, events=[], hand_limit=4, deck=[0, 1, 0, 0, 0])
    both = evaluation.exploit(game, "greedy", bounds=True, games=200, memory_limit_gb=0.01)
    assert both.best_response_wins_at_most == pytest.approx(0.502419, abs=2e-6)
    assert both.legal_wins.value == pytest.approx(0.502419, abs=0.02)


def test_removing_luck_stays_unbiased_with_hidden_hands():
    bots = {"greedy": agents.load("greedy", SMALL), "it": VILLAIN}
    policies = [ExactPolicy(*one) for one in bots.items()]
    contest = Contest(SMALL, *policies, progress=False)
    plain, clean = (
        evaluation.tournament(SMALL, bots, 6000, remove_luck=flag).summary["head_to_head"]
        for flag in (False, True)
    )
    plain, clean = plain["greedy"]["it"], clean["greedy"]["it"]
    assert clean["low"] < (contest.hero_wins(0) + contest.hero_wins(1)) / 2 < clean["high"]
    assert clean["high"] - clean["low"] < (plain["high"] - plain["low"]) / 1.5


def test_the_command_the_task_and_the_named_response(capsys):
    board = ["--set=tiles=12", "--set=events=[]", "--set=hand_limit=1"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["exploit", "spellbook", "greedy", "--bounds", "--games=500", "--json", *board])
    printed = json.loads(capsys.readouterr().out)
    assert 0.5 <= printed["best_response_wins_at_least"] < printed["best_response_wins_at_most"]
    game = envs.load("spellbook", tiles=12, events=[], hand_limit=1)
    played = evaluation.tournament(game, ["responder:to=greedy", "greedy"], 2000)
    assert played.standings[0]["win_rate"]["high"] > printed["best_response_wins_at_least"]


class Contrary(agents.Policy):
    """Mostly does what `greedy` would not."""

    def distribution(self, observations, masks):
        shares = masks * (1.1 - agents.load("greedy", self.game).probabilities(observations, masks))
        return shares / shares.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["spellbook", "spellbook_open", "wizard_race"])
def test_a_mixture_is_bounded_by_a_told_response_and_one_that_infers_the_member(name):
    cards = {"hand_limit": 1} if "spellbook" in name else {}
    game = envs.load(name, **SMALL_BOARD, **cards)
    members, rows = [agents.load("greedy", game), Contrary(game)], []
    mixture = agents.Population([*members, own_agents.Alternating()], [1, 3, 0])
    both = evaluation.exploit(game, mixture, bounds=True, games=1500)
    alone = [evaluation.exploit(game, one, bounds=True, games=2) for one in members]
    told = np.dot([0.25, 0.75], [one.told_wins_by_seat for one in alone])
    assert both.told_wins_by_seat == pytest.approx(told)
    assert both.legal_wins.low < both.legal_wins.value <= both.best_response_wins_at_most
    assert (both.to_dict()["exact"], both.members) == (False, 2)
    assert "which member" in str(both)

    class Noting:
        memory_size = both.response.memory_size

        def act_with_memory(self, *arguments):
            actions, memory = both.response.act_with_memory(*arguments)
            beliefs = memory[:, : -game.observation_size - 1].reshape(len(memory), 2, -1)
            rows[-1].append(beliefs[:, 0].sum(axis=1))
            return actions, memory

    wins = 0
    for member, games in zip(members, (400, 1200), strict=True):
        rows.append([])
        for seat in range(2):
            line_up = [("ours", Noting()), ("it", member)][:: 1 - 2 * seat]
            wins += (play_unit(game, line_up, 2, range(games)).returns[:, seat] > 0).sum()
    assert wins / 3200 == pytest.approx(both.legal_wins.value, abs=0.025)
    if_greedy, if_not = map(np.concatenate, rows)
    assert if_greedy.mean() > if_not.mean() + 0.02
    for low, high in ((0, 0.15), (0.15, 0.35), (0.35, 0.8), (0.8, 1.1)):  # they are calibrated
        right, wrong = (one[(low <= one) & (one < high)] for one in (if_greedy, if_not))
        stated = right.sum() + wrong.sum()
        assert abs(stated - len(right)) < 0.1 * (len(right) + len(wrong)) + 10


def test_a_mixture_is_named_on_the_command_line_and_as_what_a_responder_answers(capsys):
    board, spec = {"tiles": 12, "events": [], "hand_limit": 1}, "population:of=[greedy,random]"
    flags = [f"--set={name}={value}" for name, value in board.items()]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(
            [
                "exploit",
                "spellbook",
                f"{spec},weights=[1,3]",
                "--bounds",
                "--games=200",
                "--json",
                *flags,
            ]
        )
    game, weights = envs.load("spellbook", **board), {"greedy": 1, "random": 3}
    found = evaluation.exploit(game, weights, bounds=True, games=200)
    assert json.loads(capsys.readouterr().out)["legal_response_wins"] == found.legal_wins.to_dict()
    named, own = (
        evaluation.match(game, [response, weights], 200).wins
        for response in (f'responder:to="{spec},weights=[1,3]"', found.response)
    )
    assert named == own
    with pytest.raises(agents.NoExactAnswerError, match=r"is a population.*--bounds"):
        evaluation.exploit("wizard_race", spec)


def test_the_task_offers_bounds(monkeypatch, tmp_path):
    tasks = envs.load("spellbook").registration.tasks
    monkeypatch.setitem(tasks, "spellbook-v1", tasks["spellbook-v1"]._replace(company=["random"]))
    options = {"tiles": 12, "events": [], "hand_limit": 1}
    first, again = (
        evaluation.benchmark(
            "spellbook-v1", "greedy", bounds=True, games=64, out=tmp_path, **options
        )
        for _ in range(2)
    )
    least, most = first.methods[0]["columns"].values()
    alone = evaluation.exploit("spellbook", "greedy", bounds=True, games=2, **options)
    assert 0.49 < least["low"] < least["value"] < most["value"] == alone.best_response_wins_at_most
    assert (again.reused, again.summary) == (2, first.summary)


@pytest.mark.parametrize(
    ("game", "agent", "words"),
    [
        ("alfea", "greedy", "bounds need a game of two"),
        (envs.load("spellbook", players=3), "greedy", "only two-player"),
        (envs.load("spellbook", hand_limit=4), "greedy", "too large"),
        (SMALL, own_agents.Alternating(), "has memory"),
        (SMALL, {"greedy": 1, own_agents.Alternating(): 1}, "member 2 of 2' has memory"),
        ("spellbook", "population:of=[greedy,random,tactician,champion]", "each of 4 members"),
        (SMALL, ["greedy", "random"], "one agent, not 2"),
    ],
)
def test_what_cannot_be_bounded_is_refused(game, agent, words):
    with pytest.raises(envs.InputError, match=words):
        evaluation.exploit(game, agent, bounds=True)
