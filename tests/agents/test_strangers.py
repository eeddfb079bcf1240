import hashlib
import itertools

import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from spellrace.agents.alfea import strangers
from spellrace.agents.networks.run_files import origin_of
from spellrace.agents.specs import parse_agent
from spellrace.evaluation.benchmarking.among import results_among
from spellrace.evaluation.fingerprint import answers_digest
from support import decisions

GAME = envs.load("alfea")
NAMES = list(strangers.STRANGERS)


def wins_among(*arguments, **keywords):
    return results_among(*arguments, **keywords)["wins"]


def loaded(spec):
    return parse_agent(spec).labelled(GAME)


def test_the_strangers_and_their_anchors_are_frozen():
    """If this fails, scores have changed their meaning: undo the change, or add a `-v2` task."""
    digest = hashlib.sha256(repr(strangers.anchors()).encode())
    for name, one in strangers.STRANGERS.items():
        digest.update(f"{name} {one.split} {one.sample}".encode())
        if one.habit:
            digest.update(answers_digest(GAME, name, one.habit(GAME)).encode())
        else:
            digest.update(strangers.network_file(name).read_bytes())
    assert digest.hexdigest()[:16] == "bfcdec910507efaf"


def test_version_2s_anchors_are_frozen():
    assert (
        hashlib.sha256(repr(strangers.anchors(2)).encode()).hexdigest()[:16] == "2f0b679f75064d2f"
    )


def test_each_response_of_version_2_beats_the_old_and_was_trained_until_doubling_gained_little():
    for name, seats in itertools.product(NAMES, ("1", "2")):
        old, new = (strangers.anchors(version)[name][seats] for version in (1, 2))
        assert new["best"] - new["random"] > 1.05 * (old["best"] - new["random"])
        *_, before, last = new["stages"]
        assert last["steps"] == 2 * before["steps"]
        assert last["wins"] - before["wins"] < 0.02 * (last["wins"] - new["random"]), (name, seats)
        assert f"--partners stranger:name={name} -o own_seats={seats} " in last["command"]


def test_the_two_versions_differ_in_their_anchors():
    for version, spec in ((1, "response"), (2, "response-v2")):
        task = f"alfea_strangers-v{version}"
        found = evaluation.benchmark(task, [f"{spec}:to=modest"], games=2000, validation=True)
        assert found.methods[0]["by_company"]["modest"]["alone"]["value"] == pytest.approx(
            1, abs=0.2
        )
        assert found.methods[0]["held_out"]


def test_no_two_strangers_play_alike_and_none_plays_as_a_bot_does():
    seen = decisions(GAME)
    seen = [part[seen[1].sum(axis=1) > 1] for part in seen]
    specs = [*(f"stranger:name={name}" for name in NAMES), "greedy", "polite", "champion"]
    shares = [agents.load(spec, GAME).probabilities(*seen) for spec in specs]
    pairs = itertools.combinations(range(len(specs)), 2)
    alike = {(a, b): np.minimum(shares[a], shares[b]).sum(1).mean() for a, b in pairs if a < 16}
    assert max(alike.values()) < 0.9, [specs[at] for at in max(alike, key=alike.get)]
    assert [
        len(agents.load(f"stranger:name={split}", GAME).members) for split in strangers.SPLITS
    ] == [6, 10]


@pytest.mark.parametrize(("version", "response"), [(1, "response"), (2, "response-v2")])
@pytest.mark.parametrize(("name", "seats"), [("rainbow", 1), ("sapphire", 2), ("deputy", 1)])
def test_an_anchor_is_what_its_response_gets_on_fresh_games(name, seats, version, response):
    anchor, company = strangers.anchors(version)[name][str(seats)], loaded(f"stranger:name={name}")
    for spec, key in (("random", "random"), (f"{response}:to={name},seats={seats}", "best")):
        wins = wins_among(GAME, loaded(spec), company, seats, 6000, seed=1)
        assert wins.value == pytest.approx(anchor[key], abs=3.5 * wins.variance**0.5)


def test_each_response_was_made_by_its_command_and_does_best_with_its_own_stranger():
    for name, seats in itertools.product(NAMES, (1, 2)):
        anchor = strangers.anchors()[name][str(seats)]
        trained = origin_of(strangers.response_file(name, seats))["training"]
        assert (trained["others"], trained["own_seats"]) == ([f"stranger:name={name}"], [seats])
        assert f"--partners stranger:name={name} -o own_seats={seats} " in anchor["command"]
        assert f"--steps {trained['steps']} " in anchor["command"]
        assert anchor["best"] > anchor["random"] + 0.04
        others = anchor.get("other_responses", {"": 0})
        assert anchor["best"] > np.mean(list(others.values())) + 0.01


def test_teammate_never_met_a_stranger_and_suits_them_and_the_champion():
    trained = origin_of(strangers.TEAMMATE)["training"]
    assert not [one for one in [*trained["others"], trained["start_from"]] if "strang" in one]
    result = evaluation.benchmark("alfea_strangers-v1", ["teammate", "champion"], games=1200)
    ours, champions = (row["score"]["value"] for row in result.methods)
    assert ours - champions > 0.5 * (1 - champions)
    assert wins_among(GAME, loaded("teammate"), loaded("champion"), 1, 12_000, 0).value > 0.7


def test_teammate_v2_never_met_a_stranger_and_suits_them_better_than_teammate():
    result = evaluation.benchmark("alfea_strangers-v1", ["teammate-v2", "teammate"], games=1200)
    new, old = result.methods
    assert new["held_out"] == []
    assert new["score"]["low"] > old["score"]["value"]
    assert wins_among(GAME, loaded("teammate-v2"), loaded("champion"), 1, 12_000, 0).value > 0.7


@pytest.mark.parametrize(
    ("spec", "game", "words"),
    [
        ("stranger:name=rianbow", GAME, "did you mean 'rainbow'"),
        ("response:to=echo,seats=3", GAME, "from 1 to 2"),
        ("teammate", envs.load("alfea", players=3), "default settings"),
        ("stranger", "spellbook", "plays alfea"),
    ],
)
def test_wrong_strangers_are_refused(spec, game, words):
    with pytest.raises(envs.InputError, match=words):
        agents.load(spec, game)


@pytest.mark.parametrize("spec", ["teammate-v2:", "stranger:name=diva,", "response-v2:to=echo,"])
def test_the_option_that_a_refusal_recommends_is_taken(spec):
    with pytest.raises(envs.InputError, match="strict=false"):
        agents.load(spec[:-1], "alfea", fountain=18)
    assert agents.load(f"{spec}strict=false", "alfea", fountain=18).game.settings.fountain == 18
