import csv
import io
import json

import numpy as np
import pytest
from scipy import stats
from spellrace import agents, envs, evaluation, training
from spellrace.cli.main import main
from spellrace.evaluation.benchmarking import over_seeds, working
from spellrace.evaluation.statistics import Moments, Statistic
from support import ROOT

STRANGERS, TEAM = "alfea_strangers-v1", "alfea_team-v1"
NASTY = "=1+1 | <b>&_%$#{x}\\input~^"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    options = {"streams": 48, "rollout": 8, "hidden": [16], "evaluation_games": 8, "workers": 1}
    training.train_seeds("alfea", folder, range(3), steps=768, checkpoint_steps=384, **options)
    return folder


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
@pytest.mark.parametrize(
    ("spread", "noise"),
    [(stats.norm(0, 1), 0), (stats.norm(0, 1), 1), (stats.norm(0, 0.1), 1), (stats.t(3), 0.3)],
)
def test_intervals_over_seeds_cover(seeds, spread, noise):
    """Half of the games' luck is shared by all seeds, as they play the same games."""
    rng, trials = np.random.default_rng(seeds), 1000
    luck = noise * (rng.normal(size=(trials, 1)) + rng.normal(size=(trials, seeds))) / np.sqrt(2)
    studies = spread.rvs((trials, seeds), rng) + luck
    for figure in (over_seeds.mean, over_seeds.interquartile_mean):
        found = [figure([Statistic(value, noise**2) for value in study]) for study in studies]
        share = np.mean([covers(one, 0) for one in found])
        assert 0.925 <= share <= (1 if noise else 0.97)


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("games", [16, 4096])
@pytest.mark.parametrize("rate", [0.02, 0.5])
def test_intervals_of_a_win_rate_cover_and_stay_in_its_range(seeds, games, rate):
    rng, found = np.random.default_rng(seeds), []
    for rates in rng.beta(60 * rate, 60 * (1 - rate), (300, seeds, 1)):
        stats = Moments((0, 1)).add(rng.random(games) < rates).statistics()
        found.append(over_seeds.mean(stats, (0, 1)))
    # Near an end of the range the seeds are very skewed, which Student's t does not allow for.
    assert np.mean([covers(one, rate) for one in found]) >= (0.93 if rate == 0.5 else 0.9)
    assert all(0 <= one.low <= one.high <= 1 for one in found)


@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
@pytest.mark.parametrize("alike", [False, True])
def test_the_interval_of_cross_play_covers(seeds, alike):
    """With `alike`, a seed is as good a guest as it is a host."""
    rng, hits = np.random.default_rng(seeds), []
    for guest, other in rng.normal(size=(400, 2, seeds)):
        host = guest / 2 if alike else other
        pairs = {
            (a, b): Statistic(guest[a] + 2 * host[b] + 0.5 * rng.normal())
            for a in range(seeds)
            for b in range(seeds)
            if a != b
        }
        hits.append(covers(over_seeds.mean_of_pairs(pairs), 0))
    assert np.mean(hits) >= 0.925


def test_the_figures_are_those_of_scipy():
    values = [0.1, 0.9, 0.35, 0.4, 0.42, 0.5, 0.3, -2.0, 0.45]
    seeds = [Statistic(value) for value in values]
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert over_seeds.mean(seeds) == pytest.approx((np.mean(values), *interval))
    assert over_seeds.interquartile_mean(seeds).value == pytest.approx(
        stats.trim_mean(values, 0.25)
    )
    wins = stats.mannwhitneyu(values[:5], values[4:]).statistic / 25
    assert over_seeds.chance_of_beating(seeds[:5], seeds[4:]) == pytest.approx(wins)
    noisy = over_seeds.chance_of_beating([Statistic(1, 0.5)], [Statistic(0, 0.5)])
    assert noisy == pytest.approx(stats.norm.cdf(1))


def test_strangers_score_random_0_and_each_response_1_with_its_own_stranger():
    result = evaluation.benchmark(
        STRANGERS, ["random", "response:to=hoarder"], validation=True, games=1800
    )
    random, response = result.methods
    assert random["score"]["low"] < 0 < random["score"]["high"]
    own = response["by_company"]["hoarder"]["alone"]
    assert own["low"] < 1 < own["high"]
    assert own["low"] > 0.7
    parts = [part["score"]["value"] for part in response["by_company"].values()]
    assert (len(parts), np.mean(parts)) == (6, pytest.approx(response["score"]["value"]))
    assert not result.summary["standard"]
    assert "validation set" in result.table()


def test_the_team_task_gives_self_play_and_cross_play():
    row, alone = evaluation.benchmark(
        TEAM, {"bots": ["greedy", "polite"], "one": "greedy"}, games=12_000
    ).methods
    assert [seed["score"]["value"] for seed in row["seeds"]] == pytest.approx(
        [0.146, 0.334], abs=0.012
    )
    table = evaluation.tournament("alfea", ["greedy", "polite"], 40_000, cross_play=True).summary
    crossed = table["cross_play"]["greedy"]["polite"], table["cross_play"]["polite"]["greedy"]
    wanted = np.mean([one["value"] for one in crossed])
    assert row["columns"]["cross_play"]["value"] == pytest.approx(wanted, abs=0.02)
    assert "cross_play" not in alone["columns"]
    assert alone["score"] == row["seeds"][0]["score"]


def test_the_races_are_scored_exactly_or_against_the_field():
    greedy, optimal = evaluation.benchmark("wizard_race-v1", ["greedy", "optimal"]).methods
    assert list(greedy["score"].values()) == pytest.approx([1 - 0.502278057188] * 3, abs=1e-10)
    assert optimal["columns"]["exploitability"]["value"] == pytest.approx(0, abs=1e-10)
    assert optimal["beats"] == {"greedy": 1}
    small = evaluation.benchmark("spellbook_open-v1", "greedy", tiles=10, events=[], hand_limit=1)
    game = envs.load("spellbook_open", tiles=10, events=[], hand_limit=1)
    assert (
        small.methods[0]["score"]["value"]
        == 1 - evaluation.exploit(game, "greedy").best_response_wins
    )
    (row,) = evaluation.benchmark("spellbook-v1", "tactician", games=2000).methods
    wins = {name: part["score"]["value"] for name, part in row["by_company"].items()}
    assert wins == pytest.approx({"greedy": 0.64, "tactician": 0.5, "champion": 0.47}, abs=0.035)


@pytest.mark.renders
def test_a_folder_of_seeds_is_one_method_with_curves_and_it_resumes(study, tmp_path, monkeypatch):
    methods, options = {NASTY: study, "bot": "polite"}, {"games": 256}
    measure, calls = working._measure, []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) > 5:
            raise KeyboardInterrupt
        return measure(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(working, "_measure", interrupted)
        evaluation.benchmark(TEAM, methods, out=tmp_path / "a", **options)
    next((tmp_path / "a/results").iterdir()).write_text('{"format": "spellrace-bench')
    resumed = evaluation.benchmark(TEAM, methods, out=tmp_path / "a", **options)
    fresh = evaluation.benchmark(TEAM, methods, out=tmp_path / "b", workers=2, **options)
    assert (resumed.reused, fresh.reused, resumed.summary) == (4, 0, fresh.summary)
    row = resumed.methods[0]
    assert (len(row["seeds"]), row["steps"], row["over_budget"]) == (3, 768, False)
    assert [(point["steps"], len(point["seeds"])) for point in row["curve"]] == [
        (0, 3),
        (384, 3),
        (768, 3),
    ]
    files = {path.name: path.read_text() for path in (tmp_path / "a").glob("*.*")}
    assert json.loads(files["summary.json"]) == resumed.to_dict()
    assert next(csv.DictReader(io.StringIO(files["table.csv"])))["method"] == f"'{NASTY}"
    assert r"=1+1 \| &#60;b\>&#38;\_%&#36;\#{x}\\input&#126;^" in files["table.md"]
    assert r"b\ensuremath{>}\&\_\%\$\#\{x\}{\textbackslash}input" in files["table.tex"].replace(
        r"\allowbreak{}", ""
    )
    assert "<b>" not in files["report.html"]
    assert "Learning curves" in files["report.html"]
    with pytest.raises(envs.InputError, match="holds another benchmark"):
        evaluation.benchmark(TEAM, methods, out=tmp_path / "a", games=100)


def test_an_agent_that_has_changed_is_measured_again(tmp_path):
    class Fixed:
        def act(self, observations, masks, rng):
            return (masks * self.order).argmax(axis=1)

    agent, found = Fixed(), []
    for agent.order in (np.arange(1, 8), np.arange(1, 8), np.arange(7, 0, -1)):
        found.append(evaluation.benchmark(TEAM, agent, out=tmp_path, games=200).reused)
    assert found == [0, 1, 0]


def test_the_command_joins_agents_of_one_label_and_flags_a_passed_budget(study, capsys):
    file = ROOT / "agents/networks/champions/alfea.safetensors"
    named = [f"a={study}/seed-0", f"a={study}/seed-1@384", f"big={file}"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["benchmark", TEAM, *named, "--games=64", "--json"])
    rows = json.loads(capsys.readouterr().out)["methods"]
    assert [(row["method"], len(row["seeds"]), row["over_budget"]) for row in rows] == [
        ("a", 2, False),
        ("big", 1, True),
    ]


@pytest.mark.parametrize(
    ("task", "methods", "options", "words"),
    [
        ("alfea_team", "greedy", {}, "did you mean 'alfea_team-v1'"),
        (TEAM, [], {}, "1 to 64 methods"),
        (TEAM, {"a": ["champion", agents.load("champion", "alfea")]}, {}, "same agent twice"),
        (TEAM, "tactician", {}, "plays wizard_race"),
        (TEAM, "greedy", {"validation": True}, "no validation set"),
        (TEAM, "greedy", {"games": 0}, "games must be"),
        (STRANGERS, "greedy", {"fountain": 18}, "anchored to its own settings"),
        ("wizard_race-v1", "greedy", {"games": 5}, "exactly"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, task, methods, options, words):
    with pytest.raises(envs.InputError, match=words):
        evaluation.benchmark(task, methods, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_other_files_are_not_overwritten(tmp_path):
    (tmp_path / "table.tex").write_text("my paper")
    with pytest.raises(envs.InputError, match="would be overwritten"):
        evaluation.benchmark(TEAM, "greedy", out=tmp_path)
    assert (tmp_path / "table.tex").read_text() == "my paper"


def test_every_game_of_a_cross_play_tournament_feeds_a_cell(tmp_path):
    bots = ["random", "greedy", "polite", "quirky", "champion"]
    crossed = evaluation.tournament("alfea", bots, 85 * 40, cross_play=True, out=tmp_path).summary
    assert (crossed["seatings"], crossed["deals"]) == (5 + 5 * 4 * 4, 25 * 40)
    assert all(len(row) == 5 for row in crossed["cross_play"].values())
    with pytest.raises(envs.InputError, match="cross_play_only"):
        evaluation.tournament("alfea", bots, 85 * 40, out=tmp_path)
    with pytest.raises(envs.InputError, match="cooperative"):
        evaluation.tournament("spellbook", ["random", "greedy"], cross_play=True)
