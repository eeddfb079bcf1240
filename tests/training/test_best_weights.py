"""Cheap checkpoints still choose the best weights."""

import pytest
from spellrace import agents, envs, training
from spellrace.agents.networks.run_files import origin_of
from spellrace.agents.specs import parse_agent
from spellrace.training.runs import validation
from spellrace.training.runs.validation import Validation
from support import tiny_run


@pytest.mark.parametrize(
    ("quick", "thorough", "best"),
    [
        ([0.1, 0.9, 0.3], {768: 0.4, 1536: 0.5}, 1536),  # the second was only lucky
        ([0.1, 0.9, 0.3], {768: 0.8, 1536: 0.5}, 768),
        ([0.1, 0.2, 0.3], {1152: 0.6, 1536: 0.5}, 1152),  # and the third unlucky
    ],
)
def test_the_last_and_the_best_before_it_are_compared_on_all_games(
    quick, thorough, best, tmp_path, monkeypatch
):
    networks, score = [], Validation.__call__

    def scripted(self, network, **how):
        found = score(self, network, **how)
        networks.extend([network] * (network not in networks))
        steps = [384, 0, 768, 1152, 1536][networks.index(network)]
        return found | {"score": thorough[steps] if how["thorough"] else [0, *quick][steps // 384]}

    monkeypatch.setattr(validation, "_FEWEST_GAMES", 2)
    monkeypatch.setattr(Validation, "__call__", scripted)
    run = tiny_run("alfea_mini", tmp_path, steps=1536)
    assert [entry.get("quick") for entry in run.history] == [True, True, True, None]
    assert run.best["steps"] == origin_of(tmp_path / "best.safetensors")["steps"] == best
    assert (run.best["score"], run.best.get("quick")) == (thorough[best], None)
    assert training.train("alfea_mini", tmp_path, resume=True).best["steps"] == best
    kept = agents.load(f"{tmp_path}@{best}", "alfea_mini").layers[0].weight
    assert (agents.load(run, "alfea_mini").layers[0].weight == kept).all()


@pytest.mark.parametrize("why", [{"anneal": False}, {"callback": lambda entry: None}])
def test_every_checkpoint_gets_all_games_where_any_may_be_the_best(why, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "_FEWEST_GAMES", 2)
    run = tiny_run("alfea_mini", tmp_path, **why)
    assert not [entry for entry in run.history if "quick" in entry]
    assert run.best["score"] == max(entry["score"] for entry in run.history)


def test_a_thorough_score_weighs_each_co_player_by_her_chance():
    game, kinds = envs.load("alfea"), ["eccentrics:kinds=16", "champion"]
    settings = training.TrainSettings(others=["greedy"], draw="game", evaluation_games=2048)

    def score(others):
        return Validation(game, settings, [parse_agent(others)])("champion", thorough=True)["score"]

    weak, strong = map(score, kinds)
    assert score(dict.fromkeys(kinds, 1)) == pytest.approx(
        (weak + strong) / 2, abs=(strong - weak) / 8
    )
