"""Series of games: matches, crowds of co-players, and the task among strangers."""

import json

import numpy as np
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.agents.alfea.eccentric import Eccentric
from spellrace.agents.player import LabelledAgent
from spellrace.cli.main import main
from spellrace.evaluation.playing import among_by_turns
from support import GAMES, decisions, random_network

ALFEA, TASK = envs.load("alfea"), "alfea_series-v1"


class Learning:
    """She plays as `before` until she has seen an ending, and then as `after`."""

    memory_size = 1

    def __init__(self, before="random", after="polite", game=ALFEA):
        self.before, self.after = agents.load(before, game), agents.load(after, game)

    def act_with_memory(self, observations, masks, rng, memory):
        first, later = (one.act(observations, masks, rng) for one in (self.before, self.after))
        return np.where(memory[:, 0] > 0, later, first), memory

    def see_ending(self, observations, masks, rng, memory):
        return memory + 1


class Counting:
    """Her memory counts her calls, and she notes what each showed."""

    memory_size = 1

    def __init__(self):
        self.calls = []

    def act_with_memory(self, observations, masks, rng, memory):
        self.calls.append((observations.copy(), masks.copy(), memory[:, 0].copy()))
        return masks.argmax(axis=1), memory + 1


@pytest.mark.parametrize("name", GAMES)
def test_memory_goes_on_through_a_series_and_sees_each_ending_but_the_last(name):
    game, agent = envs.load(name), Counting()
    line_up = ["random"] * (game.num_players - 1) + [agent]
    evaluation.match(game, line_up, games=3, series=3)
    assert [int(memory[0]) for _, _, memory in agent.calls] == list(range(len(agent.calls)))
    endings = [
        seen[0] for seen, masks, _ in agent.calls if masks.all() and not _is_a_move(game, seen)
    ]
    assert len(endings) == 2 or not envs.engine.branching.can_imagine(game)

    forgetful = Counting()
    evaluation.match(game, [*line_up[:-1], forgetful], 3, series=3, afresh=[game.num_players - 1])
    assert [int(memory[0]) for _, _, memory in forgetful.calls].count(0) == 3
    assert len(forgetful.calls) == len(agent.calls) - 2


def _is_a_move(game, seen):
    try:
        return bool(envs.imagine(game, seen))
    except envs.InputError:
        return False


def test_the_ending_shows_who_won():
    agent = Counting()
    result = evaluation.match("alfea", [agent, *["polite"] * 3], games=400, series=2)
    (ending,) = (seen for seen, masks, _ in agent.calls if masks.all())
    team = ALFEA.layout.by_seat(ending, "magic").sum(axis=(1, 2))
    won = team > ending[:, ALFEA.layout["trix_magic"]][:, 0]
    assert won.mean() == pytest.approx(result.by_game[0].wins[0].value)


def test_results_come_by_game_and_add_up(capsys):
    result = evaluation.match("alfea", Learning(), games=3000, series=3)
    first, *later = (one.wins[0] for one in result.by_game)
    assert first.low < 0.040 < first.high
    assert all(one.low < 0.334 < one.high for one in later)
    assert result.wins[0].value == pytest.approx(np.mean([one.value for one in (first, *later)]))
    assert [one.games for one in (result, *result.by_game)] == [3000, 1000, 1000, 1000]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["match", "alfea", "greedy", "--games=40", "--series=4", "--afresh=1", "--json"])
    assert [one["games"] for one in json.loads(capsys.readouterr().out)["by_game"]] == [10] * 4


def test_single_games_have_one_entry_by_game_and_none_in_json():
    plain = evaluation.match("spellbook", "random", games=200)
    assert "by_game" not in plain.to_dict()
    assert [one.wins for one in plain.by_game] == [plain.wins]


@pytest.mark.parametrize("afresh", [(), (0,)])
def test_a_population_stays_one_member_and_intervals_are_over_series(afresh):
    game = envs.load("spellbook", tiles=16, events="scaled")
    members = [Counting(), Counting()]
    line_up = [agents.Population([agents.Population(members)]), "random"]
    for seed in range(4):
        evaluation.match(game, line_up, games=6, seed=seed, series=6, afresh=afresh)
        assert sorted(bool(one.calls) for one in members) == [False, True]
        for one in members:
            one.calls.clear()

    # Whom she is decides much, so sixteen games with her say far less than sixteen of their own.
    team = [{"random": 1, "champion": 1}] * 4
    apart, together = (evaluation.match("alfea", team, 3200, series=k).wins[0] for k in (1, 16))
    assert together.high - together.low > 1.5 * (apart.high - apart.low)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": 10, "series": 8}, "whole number of series of 8, such as 16"),
        ({"series": 0}, "series"),
        ({"afresh": 1}, "it needs a series"),
        ({"series": 2, "afresh": [4]}, "seat in afresh"),
    ],
)
def test_bad_series_are_refused(options, message):
    with pytest.raises(envs.InputError, match=message):
        evaluation.match("alfea", "random", **options)


def test_an_agent_that_cannot_take_an_ending_is_named():
    class Strict(Counting):
        def act_with_memory(self, observations, masks, rng, memory):
            assert not masks.all()
            return super().act_with_memory(observations, masks, rng, memory)

    with pytest.raises(agents.AgentError, match=r"'Strict' raised .* last observation"):
        evaluation.match("alfea", Strict(), games=2, series=2)


def test_a_crowd_plays_as_its_eccentrics_do_and_keeps_to_one_kind_at_a_table():
    crowd, (seen, masks) = agents.load("eccentrics:seed=7,kinds=20", ALFEA), decisions(ALFEA, 16)
    rng, exact = np.random.default_rng(0), np.flatnonzero(crowd._sloppiness < 0.01)
    assert 5 < len(exact) < 20
    for kind in exact:
        actions = crowd.act_as(np.full(len(seen), kind), seen, masks, rng)
        chances = Eccentric(ALFEA, 7 + int(kind)).probabilities(seen, masks)
        assert (chances[np.arange(len(seen)), actions] > 0).mean() > 0.99

    kinds, act_as = [], crowd.act_as
    crowd.act_as = lambda own, *rest: kinds.extend(own) or act_as(own, *rest)
    pair = (LabelledAgent("", one) for one in (agents.load("random", ALFEA), crowd))
    among_by_turns(ALFEA, *pair, 4, 0, series=4, alike=True)
    assert len(set(kinds)) == 1
    with pytest.raises(envs.InputError, match="network with no memory, not 'teammate'"):
        agents.load("eccentrics:kinds=2,follows=teammate", ALFEA)


def overlap(one, other):
    return one["low"] < other["high"] and other["low"] < one["high"]


def test_the_task_reports_each_game_and_forgetting(tmp_path):
    entered = {"learning": Learning(), "polite": "polite"}
    result = evaluation.benchmark(TASK, entered, games=1024, validation=True, out=tmp_path)
    learning, polite = result.methods
    for row in result.methods:
        assert list(row["columns"]) == ["alone", "pair"]
        for by_game, whole in (
            ("by_game", row["score"]),
            ("by_game_alone", row["columns"]["alone"]),
        ):
            assert len(row[by_game]) == 8
            assert np.mean([one["value"] for one in row[by_game]]) == pytest.approx(whole["value"])
    single = evaluation.benchmark("alfea_strangers-v2", "polite", games=1024, validation=True)
    for figure in (*polite["by_game"], polite["forgetting"]):
        assert overlap(figure, single.methods[0]["score"])
    # She is `random` in a first game and whenever she forgets, and random play scores 0.
    for figure in (learning["by_game"][0], learning["forgetting"], learning["forgetting_alone"]):
        assert figure["low"] < 0 < figure["high"]
    assert learning["by_game"][7]["low"] > learning["by_game"][0]["high"]
    assert "forgetting" in result.table()
    assert "game_8" in result.table("csv")
    assert "Getting to know a partner" in (tmp_path / "report.html").read_text()
    again = evaluation.benchmark(TASK, "polite", games=1024, validation=True, out=tmp_path)
    assert (again.reused, again.methods[0]["by_game"]) == (12, polite["by_game"])
    with pytest.raises(envs.InputError, match="whole number of series of 8"):
        evaluation.benchmark(TASK, "polite", games=100)


def test_the_budget_counts_trained_partners_and_not_shipped_ones(tmp_path, monkeypatch):
    tasks = ALFEA.registration.tasks
    monkeypatch.setitem(tasks, TASK, tasks[TASK]._replace(games=2, series=2))

    def written(name, steps, others):
        options = {"others": others, "series": 2, "evaluation_games": 2}
        writer = training.RunWriter(tmp_path / name, ALFEA, **options)
        writer.checkpoint(random_network(ALFEA, steps), steps)
        return writer

    partner = written("partner", 3_000_000, [])
    runs = {
        "within": written("within", 5_000_000, [partner, "champion"]),
        "over": written("over", 5_000_001, [partner]),
        "followed": written(
            "followed", 5_000_002, [f"eccentrics:kinds=2,follows={tmp_path}/partner"]
        ),
        "unknown": written("unknown", 1, [Counting()]),
    }
    result = evaluation.benchmark(TASK, runs)
    assert [row["standard"] for row in result.methods] == [True, False, False, False]
    assert [row["over_budget"] for row in result.methods] == [False, True, True, False]
    assert [row["population_steps"] for row in result.methods] == [3_000_000] * 3 + [0]
    assert "not recorded, so no standard score" in result.methods[3]["cautions"][0]
    assert "the budget counts them" in result.table()
