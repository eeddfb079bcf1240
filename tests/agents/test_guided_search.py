"""`search:guide=AGENT`, and `expert`."""

import pickle

import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from spellrace.agents.specs import parse_agent
from spellrace.evaluation.agent_cache import AgentCache
from support import SMALL_BOARD, decisions

OPEN = envs.load("spellbook_open", hand_limit=1, **SMALL_BOARD)
HIDDEN = envs.load(OPEN, open_hands=False)


class ExactCritic:
    """It knows each position's true value, and plays as `policy` does."""

    def __init__(self, policy):
        self.act, self._solution = agents.load(policy, OPEN).act, agents.solve(OPEN)

    def values(self, observations):
        masks = envs.imagine(OPEN, observations).shown.masks[:, 0]
        return 2 * np.nanmax(self._solution.action_values(observations, masks), axis=1) - 1


class Indifferent:
    """It expects nothing, and plays its first legal action."""

    def act(self, observations, masks, rng):
        return masks.argmax(axis=1)

    def values(self, observations):
        return np.zeros(len(observations))


def choices(game, count=40):
    seen, masks = decisions(game, count=16, steps=12)
    rows = np.flatnonzero(masks.sum(axis=1) > 1)
    rows = rows[np.linspace(0, len(rows) - 1, count).astype(int)]
    return seen[rows], masks[rows]


@pytest.mark.parametrize("depth", [1, 2])
def test_with_an_exact_critic_it_finds_the_exact_action_values(depth):
    seen, masks = choices(OPEN)
    search = agents.GuidedSearch(OPEN, ExactCritic("optimal"), depth=depth)
    found = search.action_values(seen, masks, np.random.default_rng(0))
    exact = 2 * agents.solve(OPEN).action_values(seen, masks) - 1
    assert (np.isnan(found) == ~masks).all()
    # Values span -1 to 1. What is left is the luck of 864 deals, which grows with each further
    # decision's dice and has no bias.
    errors = (found - exact)[masks]
    assert np.abs(errors).mean() < 0.008 * depth
    assert abs(errors.mean()) < 0.003


def test_with_an_exact_critic_it_mends_nearly_all_of_a_random_policy():
    search = agents.GuidedSearch(OPEN, ExactCritic("random"), deals=216, depth=1)
    ours, own = (evaluation.grade(OPEN, one, 100).loss.value for one in (search, "random"))
    assert ours < own / 10


def test_it_adds_the_shaping_that_its_critic_has_learned_to_leave_out():
    game = envs.load("alfea", course=[0, 1], fountain=1, rounds=9)  # most chips fly straight home
    seen, masks = choices(game, count=8)
    plain, shaped = (
        agents.GuidedSearch(game, Indifferent(), 36, training=training).action_values(
            seen, masks, 0
        )
        for training in ({}, {"shaping": 0.5})
    )
    assert 0.5 < np.nanmean(shaped - plain) <= 0.5 * 3


@pytest.mark.parametrize("game", [envs.load("alfea"), HIDDEN, envs.load("spellbook", players=3)])
def test_a_guide_with_memory_is_told_only_its_own_seats_past(game):
    class Counting:
        memory_size, asked = 1, set()

        def act_with_memory(self, observations, masks, rng, memory):
            return masks.argmax(axis=1), memory + 1

        def values(self, observations, memory):
            self.asked.update(memory[:, 0].tolist())
            return np.zeros(len(observations))

    search, (seen, masks) = agents.GuidedSearch(game, Counting(), 6), choices(game, count=6)
    actions, memory = search.act_with_memory(
        seen, masks, np.random.default_rng(0), np.full((6, 1), 40, np.float32)
    )
    assert masks[np.arange(6), actions].all()
    assert (memory == 41).all()
    assert Counting.asked == {41}


def test_a_spec_takes_its_guides_file_along_and_is_known_by_its_critic(tmp_path):
    guide, file = agents.load("champion-v2", "alfea"), tmp_path / "guide.safetensors"
    spec, keys = f"search:guide={file},deals=6", []
    for _ in range(2):
        agents.save_weights(file, guide)
        keys.append(AgentCache(guide.game).fingerprint(parse_agent(spec)).plays)
        guide.critic[-1].bias[:] += 1
    assert keys[0] != keys[1]
    travelling = pickle.dumps(AgentCache(guide.game).portable(parse_agent(spec)))
    file.unlink()
    assert agents.load(pickle.loads(travelling), guide.game).deals == 6


def test_a_guides_training_counts_against_the_budget():
    row = evaluation.benchmark(
        "alfea_team-v1", "search:guide=champion-v2,deals=1", games=4
    ).methods[0]
    assert (row["over_budget"], row["standard"]) == (True, False)


@pytest.mark.parametrize(
    ("spec", "game", "cause"),
    [
        ("search:guide=champion", "alfea", "must be one agent with `values`"),
        ("search:guide=nobody", "alfea", "unknown agent 'nobody'"),
        ("search:depth=2", "alfea", "need a guide"),
        ("search:guide=champion-v2,simulations=9", "alfea", "not simulations"),
        ("search:guide=champion-v2,deals=0", "alfea", "deals must"),
        ("search:guide=champion-v2,depth=5", "alfea", "depth must"),
        ("champion-v2", "wizard_race", "has no champion-v2"),
        ("expert", "alfea", "plays spellbook"),
        ("expert", envs.load("spellbook", players=3), "only two-player"),
    ],
)
def test_a_spec_that_cannot_work_says_why(spec, game, cause):
    with pytest.raises(envs.InputError, match=cause):
        agents.load(spec, game)


def test_expert_is_optimal_with_open_hands_and_far_above_tactician_with_hidden_ones():
    assert evaluation.exploit(OPEN, "expert").exploitability < 1e-4
    ours, theirs = (
        evaluation.exploit(HIDDEN, one, bounds=True, games=2000) for one in ("expert", "tactician")
    )
    assert ours.best_response_wins_at_most < theirs.best_response_wins_at_least


def test_a_critic_that_learned_against_others_is_never_negated():
    class Hopeful(Indifferent):
        def values(self, observations):
            return np.full(len(observations), 0.5)

    seen = envs.batch_env(OPEN, 1).reset()
    search = agents.GuidedSearch(OPEN, Hopeful(), 36, training={"mode": "fixed"})
    found = search.action_values(seen.observations[seen.acting], seen.masks[seen.acting], 0)
    assert np.nanmin(found) > 0.3  # a few of these short games are lost at once


@pytest.mark.parametrize(
    ("values", "training", "cause"),
    [
        (lambda seen: np.zeros((len(seen), 1)), {}, "must have the shape"),
        (lambda seen: np.full(len(seen), np.nan), {}, "not all finite"),
        (len, {"shapng": 1}, "did you mean 'shaping'"),
    ],
)
def test_a_guide_of_your_own_is_checked(values, training, cause):
    guide = Indifferent()
    guide.values = values
    with pytest.raises(envs.InputError, match=cause):
        agents.GuidedSearch(OPEN, guide, 6, training=training).action_values(*choices(OPEN, 4))


def test_the_benchmark_cautions_of_a_guide_as_of_the_network_itself(tmp_path):
    guide, files = agents.load("champion-v2", "alfea"), [tmp_path / "a.onnx", tmp_path / "b.onnx"]
    for file, entropy in zip(files, (0.1, 0.2), strict=True):
        guide.layers[0].bias[:] += entropy
        agents.save_weights(file, guide, {"steps": 5, "training": {"entropy": entropy}})
    specs = [f"search:guide={file},deals=1" for file in files]
    (row,) = evaluation.benchmark("alfea_team-v1", {"search": specs}, games=4).methods
    assert "has other settings" in " ".join(row["cautions"])
