"""Generators of partners, and prioritised sampling among them."""

import contextlib
import json
from unittest import mock

import numpy as np
import own_models
import pytest
import torch
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.run_files import origin_of
from spellrace.agents.player import LabelledAgent
from spellrace.common.showing import as_html, parts_of
from spellrace.training.algorithms.lookahead import Lookahead
from spellrace.training.runs.coaching import Priorities
from spellrace.training.runs.folder import RunFolder
from spellrace.training.runs.own_code import OwnCode
from spellrace.training.runs.plan import make_plan
from spellrace.training.runs.populations import comedi
from support import TINY, slow, tiny_run, weights_of

ALFEA = envs.load("alfea")
TWO = {"population": 2, "population_steps": 768}


@pytest.mark.parametrize(
    ("method", "algorithm", "players", "dies_at"),
    [("mep", "ppo", 3, 2), ("mep", "lookahead", 2, 5), ("comedi", "lookahead", 5, 3)],
)
def test_a_generator_resumes_and_shows_its_population(
    method, algorithm, players, dies_at, tmp_path, monkeypatch
):
    game, written, write = envs.load("alfea", players=players), [], RunFolder.write_checkpoint
    settings = TWO | {"population_method": method, "algorithm": algorithm}
    monkeypatch.setattr("spellrace.training.runs.settings._CHECKPOINTS_A_RUN", 2)
    whole = tiny_run(game, tmp_path / "whole", **settings)

    def die(*arguments):
        written.append(write(*arguments))
        if len(written) == dies_at:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunFolder, "write_checkpoint", die)
        tiny_run(game, tmp_path / "cut", **settings)
    resumed = training.train(game, tmp_path / "cut", resume=True)
    assert weights_of(resumed) == weights_of(whole)

    figures = whole.population
    assert figures == resumed.population == whole.to_dict()["population"]
    assert figures == json.loads((whole.folder / "population/population.json").read_text())
    assert np.shape(figures["cross_play"]) == (2, 2)
    assert 0 < figures["disagreement"] < 1
    assert f"took {figures['steps']:,} more steps, by {method}" in str(whole)
    assert ("mixed play" in as_html(parts_of(whole))) == (method == "comedi")
    assert len(agents.load(whole.folder / "population", game).members) == 2


@pytest.mark.parametrize("method", ["mep", "comedi"])
def test_whoever_learns_with_one_member_is_charged_for_all_that_shaped_her(method, tmp_path):
    run = tiny_run(ALFEA, tmp_path / "run", 1, population_method=method, **TWO)
    response = tiny_run(ALFEA, tmp_path / "response", 1, others=run.folder / "population/seed-1")
    rows = evaluation.benchmark("alfea_team-v1", [run, response], games=8).methods
    assert [row["population_steps"] for row in rows] == [2 * 768] * 2


def test_populations_that_differ_only_in_diversity_are_charged_apart(tmp_path):
    options = {"population_method": "mep", "population": 1, "population_steps": 384}
    made = [tiny_run("alfea_mini", tmp_path / f"{d}", 1, diversity=d, **options) for d in (1, 2)]
    run = tiny_run("alfea_mini", tmp_path, 1, others=[one.folder / "population" for one in made])
    record = origin_of(run.folder / "last.safetensors")["provenance"]
    assert list(record["partner_runs"].values()) == [384, 384]


def test_priorities_work_on_many_boards_and_with_every_seat(tmp_path):
    options = {"boards": [{"players": 3}, {}], "own_seats": [1, 3], "prioritised": 3, "rollout": 32}
    run = tiny_run(ALFEA, tmp_path, 2000, others="population:of=[greedy,polite]", **options)
    assert len(run.history) == 2


def updates_of(monkeypatch):
    seen, update = [], Lookahead.update
    monkeypatch.setattr(Lookahead, "update", lambda *a: seen.append(a[0].rollout) or update(*a))
    return seen


def test_mep_pays_for_what_the_whole_population_finds_unlikely(tmp_path, monkeypatch):
    rollouts = updates_of(monkeypatch)
    options = {"population_method": "mep", "diversity": 0.5, "encoder": False, "shaping": 0}
    run = tiny_run(ALFEA, tmp_path, 1, algorithm="lookahead", **TWO, **options)
    first = rollouts[0]
    seen, masks = (part.flatten(0, 1).numpy() for part in (first.observations, first.masks))
    untrained = agents.load(f"{run.folder}/population@0:sample=true", ALFEA).members
    mean = np.mean([member.probabilities(seen, masks) for member in untrained], axis=0)
    bonuses = first.bonuses.flatten(0, 1).numpy()
    assert bonuses[masks] == pytest.approx(-0.5 * np.log(mean[masks]), abs=0.01)
    assert torch.equal(first.rewards, first.bonuses.gather(2, first.actions[..., None])[..., 0])
    assert not rollouts[-1].bonuses.any()  # the response is paid by the game alone


def test_comedi_weighs_self_play_cross_play_and_what_follows_a_mixed_opening(tmp_path, monkeypatch):
    rollouts = updates_of(monkeypatch)
    options = {"population_method": "comedi", "diversity": 0.25, "streams": 96}
    tiny_run(ALFEA, tmp_path, 1, algorithm="lookahead", **TWO, **options)
    first, second, _ = rollouts
    assert (first.weights == 1).all()
    by_kind = dict(zip(second.co_players[0].tolist(), second.weights.T.tolist(), strict=True))
    assert by_kind[0] == [1] * 8
    assert by_kind[4] == [-0.5] * 8
    assert by_kind[6] == [0] * 4 + [1] * 4


class Saboteur:
    """She plays well, until a stranger has sat at her table."""

    def __init__(self, stranger):
        self.stranger = stranger

    def act(self, observations, masks, rng):
        agent = agents.load("random" if self.stranger.act.called else "champion", ALFEA)
        return agent.act(observations, masks, rng)


def test_a_saboteur_is_refused_and_one_who_recovers_is_not(tmp_path):
    plan = make_plan(ALFEA, tmp_path, (), OwnCode(), None, False, {})
    stranger = mock.Mock(wraps=agents.load("stranger:name=rainbow", ALFEA))
    with pytest.raises(envs.InputError, match="sabotages instead of cooperating"):
        comedi.checked_cooperation(plan, LabelledAgent("", Saboteur(stranger)), [stranger])
    honest = LabelledAgent("", agents.load("champion", ALFEA))
    assert 0.45 < comedi.checked_cooperation(plan, honest, [stranger]).value < 0.7


def test_priorities_go_to_the_members_that_it_does_worst_with(tmp_path, monkeypatch):
    chosen, choose = [], Priorities.co_players
    monkeypatch.setattr(
        Priorities, "co_players", lambda *a: chosen.append(choose(*a)) or chosen[-1]
    )
    others = ["greedy", "population:of=[champion,random,polite]"]
    options = {"streams": 256, "rollout": 32, "checkpoint_steps": 1, "prioritised": 2}
    tiny_run(ALFEA, tmp_path, 2 * 256 * 32, others=others, **options)
    at_first, later = (population.load(ALFEA).weights for _, population in chosen)
    assert at_first == pytest.approx([1 / 3] * 3)
    assert later == pytest.approx(np.array([1, 9, 4]) / 14)


@pytest.mark.parametrize("ray", [False, slow(True)])
def test_generators_take_seeds(ray, tmp_path):
    options = TINY | {"steps": 1, "population": 2, "population_steps": 1, "workers": 1}
    with evaluation.private_ray() if ray else contextlib.nullcontext():
        runs = training.train_seeds(
            "alfea_mini", tmp_path, [0, 1], population_method="mep", ray=ray, **options
        )
    first, second = (weights_of(run.folder / "population/seed-0") for run in runs)
    assert first != second
    assert [run.population["method"] for run in runs] == ["mep"] * 2


@pytest.mark.filterwarnings("ignore:Remembering has dropout")
@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("alfea", {"population_method": "mep"}, "would do nothing here: it needs population"),
        ("alfea", {**TWO, "population_method": "brdiv"}, "population_method"),
        ("alfea", {**TWO, "diversity": 1}, "needs population_method=mep or comedi"),
        ("alfea", {**TWO, "population_method": "mep", "learner": "stock"}, "learner=fast"),
        ("alfea", {**TWO, "population_method": "mep", "draw": "seat"}, "needs draw=game"),
        ("alfea", {**TWO, "population_method": "comedi", "boards": "varied"}, "one board"),
        ("spellbook", {**TWO, "population_method": "comedi"}, "needs a cooperative game"),
        ("alfea", {"others": ["greedy", "polite"], "prioritised": 3}, "population:of="),
        slow(
            "alfea",
            {**TWO, "population_method": "mep", "model": own_models.Remembering},
            "can have no memory",
        ),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_the_folder_free(game, settings, message, tmp_path):
    with pytest.raises(envs.InputError, match=message):
        tiny_run(game, tmp_path, **settings)
    RunFolder(tmp_path).check_free()
