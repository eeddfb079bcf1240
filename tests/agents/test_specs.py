from collections import UserDict, UserList

import gymnasium
import numpy as np
import pytest
from safetensors.numpy import save_file
from spellrace import agents, envs, evaluation
from spellrace.agents.specs import parse_agents
from spellrace.common.tensor_files import read_tensors, write_tensors
from support import decisions, random_network

GAME = envs.load("spellbook")


def parsed(given):
    return [(spec.label, spec.text) for spec in parse_agents(given)]


@pytest.fixture
def weights(tmp_path):
    path = tmp_path / "rate=0.1" / "best.safetensors"
    agents.save_weights(path, random_network(GAME))
    return path


@pytest.mark.parametrize(
    ("spec", "label", "source"),
    [
        ("greedy", "greedy", "greedy"),
        ("a b=greedy", "a b", "greedy"),
        ("search:simulations=5", "search:simulations=5", "search:simulations=5"),
        ("s=search:simulations=5", "s", "search:simulations=5"),
        ("=1+1=greedy", "=1+1", "greedy"),
        ("mine=own_agents:Dicey:share=0.5", "mine", "own_agents:Dicey:share=0.5"),
    ],
)
def test_labels_and_options(spec, label, source):
    assert parsed(spec) == [(label, source)]
    assert hasattr(agents.load(spec, GAME), "act")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("polite", "plays alfea, not spellbook"),
        ("search:simulation=5", "did you mean 'simulations'"),
        ("search:simulations=0", "simulations must be"),
        ("search:5", "option=value"),
        ("own_agents:Dicey:share=1,2", "holds a comma"),
        ("own_agents:Dicey:share=[1,2", "holds a comma"),
        ("greedy:x=1", "takes none"),
        ("champion:sample=maybe", "true or false"),
        ("runs/none", "no such weights file"),
        ("no_such_module:make", "cannot be imported"),
        ("builtins:str", "is no agent"),
        ("optimal", "hidden hands"),
        (object(), "is no agent"),
    ],
)
def test_a_bad_spec_names_its_cause(spec, message):
    with pytest.raises(envs.InputError, match=message):
        agents.load(spec, GAME)


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("sizes=[64,64]", {"sizes": [64, 64]}),
        ("a=1,sizes=[[1, 2],[3]], b=x", {"a": 1, "sizes": [[1, 2], [3]], "b": "x"}),
        ("table={a=1,b=[2,3]},c=4", {"table": {"a": 1, "b": [2, 3]}, "c": 4}),
        (r"""a="x,y=\"]",b='p,q',c=["],"]""", {"a": 'x,y="]', "b": "p,q", "c": ["],"]}),
        ("to=m:Make:sizes=[1,2],a=1", {"to": "m:Make:sizes=[1,2]", "a": 1}),
        ("a=it's,b=Pat's,c=x[,d=]", {"a": "it's", "b": "Pat's", "c": "x[", "d": "]"}),
    ],
)
@pytest.mark.parametrize("label", ["", "mine="])
def test_a_value_may_hold_commas(monkeypatch, label, written, options):
    given = {}

    def make(game, **taken):
        given.update(taken)
        return agents.load("random", game)

    monkeypatch.setattr("own_agents.make", make, raising=False)
    agents.load(f"{label}own_agents:make:{written}", GAME)
    assert given == options


def test_each_load_of_a_spec_gets_its_options_as_they_were_written(monkeypatch):
    taken = []

    def make(game, sizes):
        taken.append(sizes.pop())
        return agents.load("random", game)

    monkeypatch.setattr("own_agents.make", make, raising=False)
    (spec,) = parse_agents("own_agents:make:sizes=[1,2]")
    spec.load(GAME), spec.load(GAME)
    assert taken == [2, 2]


class Config(UserDict):
    """As OmegaConf's: a mapping that is no dict, and whose keys are attributes."""

    def __getattr__(self, name):
        return self.data.get(name)


def test_agents_may_come_in_any_sequence_or_mapping():
    assert parsed(Config(act="greedy", b="random")) == [("act", "greedy"), ("b", "random")]
    listed = UserList(["greedy", Config(b="random")])
    assert parsed(listed) == [("greedy", "greedy"), ("b", "random")]
    env = gymnasium.make("spellrace/Spellbook-v0", others=UserList([None, "greedy"]), seat=0)
    assert env.reset(seed=0)[1]["seat"] == 0


def test_weights_play_their_likeliest_legal_action_or_sample(weights):
    observations, masks = decisions(GAME)
    (hidden, hidden_bias), (last, last_bias) = random_network(GAME).layers
    logits = np.where(
        masks, np.maximum(observations @ hidden + hidden_bias, 0) @ last + last_bias, -np.inf
    )
    for spec in (weights, str(weights.parent), f"label={weights}"):
        actions = agents.load(spec, GAME).act(observations, masks, np.random.default_rng(0))
        assert (actions == logits.argmax(axis=1)).all()
    softmax = np.exp(logits - logits.max(axis=1, keepdims=True))
    sampled = agents.load(f"{weights}:sample=true", GAME).probabilities(observations, masks)
    assert sampled == pytest.approx(softmax / softmax.sum(axis=1, keepdims=True), abs=1e-4)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (envs.load("alfea"), "for spellbook, not alfea"),
        (envs.load("spellbook", players=3), "players is 2 there and 3 here"),
        (envs.load("spellbook_open"), "open_hands is False there and True here"),
    ],
)
def test_weights_for_another_game_are_refused(weights, game, message):
    with pytest.raises(envs.InputError, match=message):
        agents.load(weights, game)


def test_other_settings_of_the_same_size_can_be_allowed(weights):
    assert agents.load(f"{weights}:strict=false", "spellbook_open").game.open_hands
    with pytest.raises(envs.InputError, match="must take 82 inputs"):
        agents.load(f"{weights}:strict=false", envs.load("spellbook", players=3))


def rewritten(path, version=1, **changes):
    header, tensors = read_tensors(path, "spellrace-weights", 1)
    del header["format"], header["version"]
    write_tensors(path, "spellrace-weights", version, header | changes, tensors)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-2] + b"\x01\x02"), "checksum"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: save_file({"x": np.zeros(1)}, path), "not a spellrace-weights file"),
        (lambda path: rewritten(path, version=99), "version 99 is unknown"),
        (lambda path: rewritten(path, observation_version=1), "observation version 1"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(weights, spoil, message):
    spoil(weights)
    with pytest.raises(envs.InputError, match=message):
        agents.load(weights, GAME)


@pytest.mark.parametrize(
    ("game", "line_up", "floor"),
    [
        ("alfea", ["champion"], 0.72),
        ("spellbook", ["champion", "greedy"], 0.68),
        ("spellbook_open", ["greedy", "champion"], 0.63),
    ],
)
def test_the_champions_are_still_strong_on_todays_observations(game, line_up, floor):
    assert (
        evaluation.match(game, line_up, 4096, seed=7).win_rates[line_up.index("champion")] > floor
    )


def test_the_race_champion_is_nearly_unexploitable():
    assert evaluation.exploit("wizard_race", "champion").best_response_wins < 0.502


def test_there_is_no_champion_for_other_settings():
    with pytest.raises(envs.InputError, match=r"default settings.*players is 4 there and 3 here"):
        agents.load("champion", envs.load("alfea", players=3))
