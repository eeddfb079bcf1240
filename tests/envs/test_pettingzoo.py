import copy
import functools
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as official
from pettingzoo.test.state_test import state_test
from spellrace import envs
from support import EVERY_TABLE, GAMES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the checkers' advice on style


def lowest(env):
    observation, _, terminated, truncated, _ = env.last()
    return None if terminated or truncated else observation["action_mask"].argmax()


def play_out(env):
    seen = []
    for agent in env.agent_iter():
        seen.append((agent, env.last()[0]["observation"].tobytes(), env.last()[1]))
        env.step(lowest(env))
    return seen


@pytest.mark.parametrize(("name", "players"), EVERY_TABLE)
def test_the_official_checks_pass(name, players):
    aec = functools.partial(pettingzoo.make, "aec", f"spellrace/{name}-v0", players=players)
    parallel = functools.partial(
        pettingzoo.make, "parallel", f"spellrace/{name}-v0", players=players
    )
    official.api_test(aec(), 300)
    official.api_test(aec(explicit_chance=True), 100)
    official.parallel_api_test(parallel(), 300)
    official.seed_test(aec, 100)
    official.parallel_seed_test(parallel, 100)
    state_test(aec(), parallel())


@pytest.mark.parametrize("name", GAMES)
def test_the_render_check_passes(name):
    official.render_test(functools.partial(envs.aec_env, name))


@pytest.mark.parametrize("name", GAMES)
def test_every_form_plays_the_same_game_for_a_seed_and_pays_its_returns(name):
    aec, parallel = envs.aec_env(name), envs.parallel_env(name)
    batch = envs.batch_env(name, 1, seed=5, autoreset=False, record=True)
    for seed in (5, None):  # with no seed, the next game of the last one
        aec.reset(seed=seed, options={"unknown": 1})
        paid = {agent: reward for agent, _, reward in play_out(aec)}
        (observations, _), step = parallel.reset(seed=seed), batch.reset()
        while parallel.agents:
            actions = {agent: seen["action_mask"].argmax() for agent, seen in observations.items()}
            observations, rewards, terminations, _, _ = parallel.step(actions)
            step = batch.step(step.masks.argmax(axis=2))
        assert aec.replay().moves == parallel.replay().moves == batch.replay(0).moves
        assert paid == rewards == dict(zip(rewards, batch.state(0).returns(), strict=True))
        assert all(done is True for done in terminations.values())


def test_a_committed_chip_stays_secret():
    envs_by_choice = [envs.aec_env("alfea") for _ in range(2)]
    for env, end in zip(envs_by_choice, (0, -1), strict=True):
        env.reset(seed=1)
        env.step(env.last()[0]["action_mask"].nonzero()[0][end])
    one, other = envs_by_choice
    assert one._table.moves[0] != other._table.moves[0]
    for agent in one.agents[1:]:
        np.testing.assert_equal(one.observe(agent), other.observe(agent))
        assert (one.infos[agent], one.rewards[agent]) == (other.infos[agent], other.rewards[agent])


@pytest.mark.parametrize("name", GAMES)
def test_explicit_chance_is_an_agent_with_the_true_probabilities(name):
    env, rng = (
        envs.aec_env(name, explicit_chance=True, illegal_action="raise"),
        np.random.default_rng(0),
    )
    env.reset()
    draws = 0
    for agent in env.agent_iter(150):
        action = lowest(env)
        if agent == "chance" and action is not None:
            probabilities = env.last()[4]["probabilities"]
            assert env.game_state().chance_outcomes() == [
                (o, p) for o, p in enumerate(probabilities) if p
            ]
            action, draws = rng.choice(len(probabilities), p=probabilities), draws + 1
            env.step(action)
            assert env.replay().moves[-1] == action
        else:
            env.step(action)
    assert draws > 30


def test_an_illegal_action_is_replaced_flagged_and_warned_of_once():
    env = envs.aec_env("wizard_race", events=[])
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="illegal") as warnings:
        env.step(np.int32(3))
        env.step(np.array(4))
    assert len(warnings) == 1
    assert env.infos["player_1"] == {"illegal_action": True}
    assert env.replay().moves[0] == 0


@pytest.mark.parametrize(
    ("mode", "action"), [("raise", 3), ("replace", 5), ("replace", -1), ("replace", 0.0)]
)
def test_a_refused_action_leaves_the_game_as_it_was(mode, action):
    aec, parallel = (
        make("wizard_race", illegal_action=mode) for make in (envs.aec_env, envs.parallel_env)
    )
    for env, move in ((aec, action), (parallel, {"player_0": action, "player_1": 0})):
        env.reset(seed=0)
        with pytest.raises(ValueError, match="player_0"):
            env.step(move)
        assert env.replay().moves == []


def test_a_waiting_seat_has_one_action_which_is_ignored_and_may_be_left_out():
    env = envs.parallel_env("spellbook", illegal_action="raise", max_turns=2, events=[])
    observations, _ = env.reset(seed=0)
    assert observations["player_1"]["action_mask"].nonzero()[0].tolist() == [0]
    env.step({"player_0": 0, "player_1": 7})
    _, rewards, terminations, truncations, _ = env.step({"player_1": 0})
    assert (set(rewards.values()), set(terminations.values()), set(truncations.values())) == (
        {0},
        {False},
        {True},
    )
    with pytest.raises(ValueError, match="reset"):
        env.step({})


def test_arrays_and_infos_are_fresh_and_spaces_are_not():
    env = envs.parallel_env("alfea")
    observations, infos = env.reset(seed=0)
    kept = copy.deepcopy(observations)
    *_, later = env.step({agent: seen["action_mask"].argmax() for agent, seen in kept.items()})
    np.testing.assert_equal(observations, kept)
    assert later["player_0"] is not infos["player_0"]
    assert env.observation_space("player_0") is env.observation_space("player_0")
    assert env.observation_space("player_0") == env.observation_space("player_3")


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_mid_game_continues_identically(name, clone):
    env = envs.aec_env(name)
    env.reset(seed=3)
    for _ in range(6):
        env.step(lowest(env))
    twin = clone(env)
    assert play_out(twin) == play_out(env)


@pytest.mark.parametrize("observation", ["dict", "flat"])
@pytest.mark.parametrize("name", ["player0", "player_2", "chance", 0, None])
def test_an_unknown_agent_is_shown_nothing(observation, name):
    env = envs.aec_env("spellbook", observation=observation)
    env.reset(seed=0)
    for method in (env.observe, env.observation_space, env.action_space):
        with pytest.raises(envs.InputError, match=r"^unknown agent .*Allowed: player_0, player_1$"):
            method(name)


def test_a_mistyped_name_among_a_full_set_of_actions_is_named():
    env = envs.parallel_env("spellbook")
    env.reset(seed=0)
    with pytest.raises(envs.InputError, match="'player1'; did you mean 'player_1'"):
        env.step({"player_0": 0, "player1": 0})


def test_a_copy_knows_the_future_and_the_secrets_but_a_resampled_state_does_not():
    env = envs.aec_env("alfea")
    env.reset(seed=0)
    twin, state = copy.deepcopy(env), env.game_state()
    assert np.array_equal(twin.state(), env.state())
    assert play_out(twin) == play_out(env)
    fair = [state.resample_from_infostate(0, seed) for seed in range(8)]
    assert {one.information_state(0) for one in fair} == {state.information_state(0)}
    assert len({one.observation(1).tobytes() for one in fair}) > 1
    branch = fair[0]
    while branch.kind != "chance":
        branch.apply([branch.legal_actions(seat)[0] for seat in range(4)])
    assert len(branch.chance_outcomes()) > 1
