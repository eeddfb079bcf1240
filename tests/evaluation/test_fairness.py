"""A benchmark charges all learning, marks what was held out, and never reuses a stale result."""

import csv
import io
import shutil

import numpy as np
import own_agents
import pytest
from spellrace import agents, envs, evaluation, training
from spellrace.agents.alfea import bots, strangers
from support import TINY, random_network

STRANGERS, TEAM = "alfea_strangers-v1", "alfea_team-v1"
QUICK = TINY | {"evaluation_games": 4, "progress": False}
SMALL = QUICK | {"hidden": [8]}
CHAMPIONS_STEPS, TEAMMATES_OWN_STEPS = 48_005_120, 44_040_192
TINY_RACE = {"tiles": 10, "events": [], "hand_limit": 1}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def _seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    training.train_seeds("alfea", folder, range(3), steps=768, workers=1, **SMALL)
    return folder


@pytest.fixture
def seeds(_seeds, tmp_path):
    return shutil.copytree(_seeds, tmp_path / "seeds")


@pytest.fixture
def short_tasks(monkeypatch):
    """Standard scores, from few games."""
    tasks = envs.load("alfea").registration.tasks
    for name in (TEAM, STRANGERS):
        monkeypatch.setitem(tasks, name, tasks[name]._replace(games=4))


def rows(methods, task=TEAM, **options):
    return evaluation.benchmark(task, methods, **{"games": 4} | options).methods


def test_inherited_steps_count_through_any_chain_and_for_shipped_agents(short_tasks):
    training.train("alfea", "first", steps=384, start_from="champion", **QUICK)
    training.train("alfea", "second", steps=384, start_from="first", **QUICK)
    shutil.rmtree("first")
    training.train("alfea", "second", steps=768, resume=True)
    agents.save_weights("copy.safetensors", agents.load("second", "alfea"))
    named = ["second", "copy.safetensors", "champion", "teammate", "polite"]
    result = evaluation.benchmark(TEAM, named, out="results")
    assert [row["steps"] for row in result.methods] == [
        *[CHAMPIONS_STEPS + 384 + 768] * 2,
        CHAMPIONS_STEPS,
        CHAMPIONS_STEPS + TEAMMATES_OWN_STEPS,
        None,
    ]
    assert [row["over_budget"] for row in result.methods] == [True] * 4 + [False]
    assert [row["standard"] for row in result.methods] == [False] * 4 + [True]
    assert result.table().count("M\\*") == 4
    assert result.methods[0]["curve"][0]["steps"] == CHAMPIONS_STEPS + 384


def test_a_learned_response_is_charged_for_the_agent_that_it_began_as():
    training.learn_best_response("alfea", "champion", steps=384, games=4, out="response", **QUICK)
    assert rows("./response")[0]["steps"] == CHAMPIONS_STEPS + 384


def test_a_run_in_a_folder_with_a_built_in_name_is_not_taken_for_that_agent():
    run = training.train("alfea", "champion", steps=1, **SMALL)
    again = training.train("alfea", "again", steps=1, start_from=run, **QUICK)
    assert [row["steps"] for row in rows([run, again])] == [384, 768]
    assert "./champion" in str(run)


def test_unknown_steps_say_so(short_tasks):
    game = envs.load("alfea")
    agents.save_weights("mine.safetensors", random_network(game))
    training.train(game, "on", steps=384, start_from="mine.safetensors", **QUICK)
    altered = agents.load("champion", game)
    altered.layers[0].bias[0] += 1
    result = evaluation.benchmark(
        TEAM, ["mine.safetensors", "on", altered, own_agents.Lowest()], games=4
    )
    assert [
        (row["steps"], row["steps_known"], row["steps_at_least"]) for row in result.methods
    ] == [(None, False, steps) for steps in (0, 384, CHAMPIONS_STEPS, 0)]
    assert result.table().count("| unknown") == 4
    assert not any(row["standard"] for row in result.methods)


def test_a_released_run_that_started_from_a_file_has_unknown_steps_and_no_file_is_opened(
    tmp_path, monkeypatch
):
    network = agents.load("champion", "alfea")
    (tmp_path / "unasked.py").write_text("open('imported', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    for start, wanted in (
        ("champion", CHAMPIONS_STEPS + 5),
        ("own_agents:Lowest", None),
        ("a/b", None),
        ('search:guide=["it=unasked:make:a=b"]', None),
    ):
        origin = {"steps": 5, "training": {"start_from": start}}
        agents.save_weights("old.safetensors", network, origin)
        assert rows("old.safetensors")[0]["steps"] == wanted
    assert not (tmp_path / "imported").exists()


def test_a_released_runs_best_weights_open_beside_damaged_last_ones(tmp_path):
    origin = {"steps": 5, "training": {"steps": 9}}
    agents.save_weights("run/best.safetensors", agents.load("champion", "alfea"), origin)
    (tmp_path / "run/last.safetensors").write_bytes(b"cut")
    assert rows("run")[0]["steps"] == 9


@pytest.mark.parametrize("has_record", [True, False])
def test_the_best_checkpoint_is_charged_for_its_whole_run(has_record, seeds):
    run, best = seeds / "seed-0", seeds / "seed-0/best.safetensors"
    origin = agents.networks.run_files.origin_of(best) | {"steps": 384}
    if not has_record:  # as the first release wrote it
        origin = {name: origin[name] for name in ("steps", "training")}
    agents.save_weights(best, agents.load(f"{run}@384", "alfea"), origin)
    agents.save_weights("copy.safetensors", agents.load(run, "alfea"))
    named = [run, f"{run}@best", best, "copy.safetensors", f"{run}@384"]
    assert [row["steps"] for row in rows(named)] == [768, 768, 768, 768, 384]
    (run / "last.safetensors").unlink()
    assert rows(run)[0]["steps"] == 768


def test_the_steps_of_partners_show_however_they_were_given_and_each_run_counts_once(seeds):
    first = seeds / "seed-0"
    training.export(first, "shared.onnx")
    partners = {
        "stages": f"{first}@stages",
        "again and again": [first, f"{first}@384", "shared.onnx", agents.load(first, "alfea")],
        "two runs": {first: 3, seeds / "seed-1": 1},
        "all seeds": seeds,
        "at one remove": "stages",
        "shipped": ["champion", "polite"],
    }
    for name, others in partners.items():
        training.train("alfea", name, steps=1, others=others, **SMALL)
    training.train("alfea", "own", steps=1, population=2, population_steps=384, **SMALL)
    training.train("alfea", "from it", steps=1, start_from=first, others=first, **QUICK)
    found = rows([*partners, "own", "from it"])
    assert [row["population_steps"] for row in found] == [768, 768, 1536, 2304, 1152, 0, 768, 0]
    assert [row["cautions"] for row in found] == [[]] * 8


@pytest.mark.parametrize(
    ("steps", "rollout", "over"),
    [
        (4_000_000, 1, False),
        (4_000_001, 1, True),
        (4_030_464, 32_768, False),
        (4_063_232, 32_768, True),
        (4_200_000, 32_768, True),
        (6_000_000, 3_000_000, True),
    ],
)
def test_only_the_rounding_up_to_one_rollout_may_pass_the_budget(steps, rollout, over):
    writer = training.RunWriter("run", "alfea", rollout_steps=rollout, evaluation_games=2)
    writer.checkpoint(random_network(writer.game), steps)
    training.export(writer, "shared.safetensors")
    assert [row["over_budget"] for row in rows([writer, "shared.safetensors"])] == [over] * 2


def test_a_curve_ends_at_the_checkpoint_that_is_entered(seeds):
    found = rows({"early": f"{seeds}@384", "last": f"{seeds}@last"}, out="results")
    early, last = ([point["steps"] for point in row["curve"]] for row in found)
    assert (early, last) == ([0, 384], [0, 384, 768])


def test_a_partner_with_an_unknown_past_may_have_met_what_is_held_out(short_tasks):
    training.train("alfea", "run", steps=1, others=random_network(envs.load("alfea")), **SMALL)
    training.train("alfea", "scripted", steps=1, others=own_agents.Lowest(), **SMALL)
    doubtful, scripted = rows(["run", "scripted"], STRANGERS)
    assert (doubtful["standard"], doubtful["partners_known"]) == (False, False)
    assert "is not declared" in doubtful["cautions"][0]
    assert (scripted["standard"], rows("run")[0]["standard"]) == (True, True)


@pytest.mark.parametrize(
    "idle", [{"population_steps": 384}, {"pool_size": 2}, {"draw": "game"}, {"team_reward": True}]
)
def test_a_setting_that_would_do_nothing_is_refused(idle):
    with pytest.raises(envs.InputError, match=f"{next(iter(idle))} would do nothing here"):
        training.train("spellbook", "run", **idle)


def test_training_with_what_is_held_out_is_marked_in_every_table(short_tasks, tmp_path):
    game = envs.load("alfea")
    shutil.copy(strangers.network_file("diva"), "friend.safetensors")
    partners = {
        "named": "stranger:name=test",
        "object": agents.load("stranger:name=echo", game),
        "copied": "friend.safetensors",
        "at one remove": "object",
        "fair": "quirky",
    }
    for name, partner in partners.items():
        training.train(game, name, steps=1, others=partner, **SMALL)
    training.train(game, "chained", steps=1, start_from="copied", **QUICK)
    result = evaluation.benchmark(STRANGERS, [*partners, "chained", "response:to=echo"])
    assert [row["held_out"] for row in result.methods] == [
        strangers.names_in("test"),
        *(["echo"], ["diva"], ["echo"], [], ["diva"], ["stranger:name=echo"]),
    ]
    assert [row["standard"] for row in result.methods] == [
        name == "fair" for name in [*partners, 1, 2]
    ]
    result.write_report("report.html")
    for text in (
        str(result),
        *map(result.table, ("markdown", "csv")),
        (tmp_path / "report.html").read_text(),
    ):
        assert "held-out partners (echo)" in text
    assert "held-out partners (echo)" in result.table("latex")
    lines = list(csv.DictReader(io.StringIO(result.table("csv"))))
    assert [line["standard"] for line in lines[:5]] == list("00001")
    assert rows("named")[0]["held_out"] == []  # a task that holds nobody out


def test_seeds_that_are_alike_get_no_caution(seeds):
    assert [row["cautions"] for row in rows({"all": seeds, "early": f"{seeds}@384"})] == [[], []]


def test_a_half_trained_seed_and_one_with_other_settings_are_named(seeds):
    half = agents.load(f"{seeds}/seed-1@384", "alfea")
    for name in ("best", "last"):
        agents.save_weights(seeds / f"seed-1/{name}.safetensors", half)
    training.train("alfea", seeds / "seed-3", steps=768, seed=3, entropy=0.5, **SMALL)
    result = evaluation.benchmark(TEAM, {"mine": seeds}, games=4)
    unfinished, other = result.methods[0]["cautions"]
    assert unfinished.endswith("seed-1 is unfinished, at 384 of 768 steps")
    assert other.startswith(f"{seeds / 'seed-3'} has other settings") and other.endswith(
        "(entropy)"
    )
    assert unfinished in str(result)


def test_checkpoints_of_one_run_are_no_seeds(seeds):
    with pytest.raises(envs.InputError, match="trained with the same seed"):
        rows({"mine": [f"{seeds}/seed-0@384", f"{seeds}/seed-0@768"]})


@pytest.mark.parametrize(
    "copies",
    [
        ["quirky", "quirky:seed=0"],
        ["champion", agents.load("champion", "alfea")],
        ["own_agents:Dicey", "own_agents:Dicey:share=1.0"],
        [own_agents.Lowest(), own_agents.Lowest()],
    ],
)
def test_copies_among_seeds_are_refused(copies):
    with pytest.raises(envs.InputError, match="same agent twice"):
        rows({"m": copies})


def test_agents_that_only_play_alike_get_a_caution():
    (row,) = rows({"m": [own_agents.Dicey(share=0.0), own_agents.Dicey(share=-1.0)]})
    assert "same choices" in row["cautions"][0]
    network, sampling = (random_network(envs.load("alfea"), sample=flag) for flag in (False, True))
    assert "same weights" in rows({"m": [network, sampling]})[0]["cautions"][0]


def test_a_run_that_is_not_named_as_a_seed_is_not_left_out(seeds):
    (seeds / "seed-2").rename(seeds / "seed-2-again")
    with pytest.raises(envs.InputError, match="seed-2-again would be left out"):
        rows(seeds)


@pytest.mark.parametrize("resume", [False, True])
def test_a_run_and_a_folder_of_seeds_never_hide_each_other(seeds, resume):
    with pytest.raises(envs.InputError, match="several seeds"):
        training.train("alfea", seeds, resume=resume, steps=1, **SMALL)
    with pytest.raises(envs.InputError, match="a single run"):
        training.train_seeds("alfea", seeds / "seed-0", [0], resume=resume, steps=1, **SMALL)
    assert sorted(path.name for path in seeds.iterdir()) == ["seed-0", "seed-1", "seed-2"]
    assert not (seeds / "seed-0/seed-0").exists()


def test_cross_play_of_two_seeds_claims_nothing_and_says_why():
    result = evaluation.benchmark(TEAM, {"m": ["champion", "greedy"]}, games=400)
    cross_play = result.methods[0]["columns"]["cross_play"]
    assert (cross_play["low"], cross_play["high"]) == (0, 1)
    assert f"| {cross_play['value']:.3f} |" in result.table()
    assert "one pair cannot show" in result.table()


def test_a_file_in_an_agents_options_is_part_of_it():
    game, found = envs.load("spellbook", **TINY_RACE), []
    for seed in (0, 0, 1):
        agents.save_weights("u.safetensors", random_network(game, seed))
        spec = "responder:to=u.safetensors"
        found.append(
            evaluation.benchmark("spellbook-v1", spec, out="a", games=8, **TINY_RACE).reused
        )
    assert found == [0, 2, 0]


def test_an_edited_bot_is_measured_again_and_stops_a_run_that_it_partnered(monkeypatch):
    def reused():
        return evaluation.benchmark(TEAM, "polite", out="a", games=8).reused

    training.train("alfea", "run", steps=1, others="polite", **SMALL)
    assert (reused(), reused()) == (0, 1)
    monkeypatch.setattr(bots.Polite, "scores", lambda self, seen, masks: np.zeros(masks.shape))
    assert reused() == 0
    with pytest.raises(envs.InputError, match="'polite' has changed"):
        training.train("alfea", "run", steps=768, resume=True)


def test_settings_that_the_tasks_champion_cannot_play_leave_it_out():
    result = evaluation.benchmark("spellbook-v1", "greedy", games=8, hit_points=2)
    assert list(result.methods[0]["by_company"]) == ["greedy", "tactician"]
    assert "The field lacks champion" in str(result)
    game = envs.load("spellbook_open", **TINY_RACE)
    training.train(game, "run", steps=1, **SMALL)
    result = evaluation.benchmark("spellbook_open-v1", "run", out="b", **TINY_RACE)
    assert (result.summary["curve_is"], len(result.methods[0]["curve"])) == (
        "wins against tactician",
        2,
    )
