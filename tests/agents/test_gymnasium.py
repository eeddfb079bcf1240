"""`make test` runs this file on the oldest Gymnasium that we support too."""

import copy
import functools
import pickle

import gymnasium
import numpy as np
import own_agents
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from spellrace import envs
from stable_baselines3.common.env_checker import check_env as check_for_sb3

IDS = [f"spellrace.envs:spellrace/{name}-v0" for name in ("Alfea", "WizardRace", "Spellbook")]
pytestmark = pytest.mark.filterwarnings("ignore:action .* is illegal")


def finish(env):
    trace = []
    while not trace or not trace[-1][2]:
        observation, reward, terminated, truncated, _ = env.step(
            env.unwrapped.action_masks().argmax()
        )
        trace.append((observation["observation"].tobytes(), reward, terminated or truncated))
    return trace


@pytest.mark.parametrize("name", [*IDS, "spellrace/AlfeaMini-v0", "spellrace/SpellbookOpen-v0"])
def test_the_official_checkers_pass(name):
    check_env(gymnasium.make(name, others="random").unwrapped)
    check_for_sb3(gymnasium.make(name, others="greedy"))


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_env_agrees_with_sync_vector_env(name, mode):
    options = {"others": own_agents.Alternating(), "players": 3}
    options |= {} if "Alfea" in name else {"max_turns": 45}
    native = gymnasium.make_vec(name, 4, autoreset_mode=mode, **options)
    singles = [lambda: gymnasium.make(name, **copy.deepcopy(options))] * 4
    sync, rng, ends = SyncVectorEnv(singles, autoreset_mode=mode), np.random.default_rng(0), 0
    assert (type(native).__name__, native.metadata["autoreset_mode"]) == ("SeatVectorEnv", mode)
    np.testing.assert_equal(native.reset(seed=[3, 1, 4, 1]), sync.reset(seed=[3, 1, 4, 1]))
    for _ in range(60):
        masks = native.action_masks()
        actions = ((masks + 0.1) * rng.random(masks.shape)).argmax(axis=1)  # a few are illegal
        ours, theirs = native.step(actions), sync.step(actions)
        np.testing.assert_equal(*(list(step[4].pop("final_obs", [])) for step in (ours, theirs)))
        np.testing.assert_equal(ours, theirs)
        ends += (ours[2] | ours[3]).sum()
    assert ends >= 8


def test_neighbouring_seeds_of_a_vector_env_share_no_game():
    env = gymnasium.make_vec(IDS[0], 2, seat=0, hand_size=5)
    first, second, again = (env.reset(seed=seed)[0]["observation"] for seed in (0, 1, 0))
    assert (first == again).all()
    assert (first[1] != second[0]).any()


def test_with_autoreset_disabled_finished_games_are_reset_by_mask():
    env = gymnasium.make_vec(IDS[1], 2, autoreset_mode="Disabled", seat=0, max_turns=1, events=[])
    env.reset(seed=0)
    assert env.step(np.zeros(2, int))[3].all()
    with pytest.raises(ValueError, match="reset_mask"):
        env.step(np.zeros(2, int))
    observations, _ = env.reset(options={"reset_mask": np.array([True, False])})
    assert observations["observation"][:, 0].tolist() == [1, 0]


def test_the_seat_is_fixed_or_drawn_and_the_reward_is_its_return():
    fixed, drawn = (gymnasium.make(IDS[2], players=3, seat=seat) for seat in (2, "random"))
    assert {fixed.reset(seed=seed)[1]["seat"] for seed in range(12)} == {2}
    assert {drawn.reset(seed=seed)[1]["seat"] for seed in range(20)} == {0, 1, 2}
    reward = sum(reward for _, reward, _ in finish(fixed))
    assert reward == fixed.unwrapped.replay().state().returns()[2]


@pytest.mark.parametrize("own_seat", [[], [None], ["random"]])
def test_others_may_be_one_a_seat(own_seat):
    others = [own_agents.Lowest(), *own_seat, own_agents.Highest()]
    env = gymnasium.make(IDS[0], players=3, seat=1, others=others).unwrapped
    env.reset(seed=2)
    hands = env.replay().state().view()["hands"]
    env.step(env.action_masks().argmax())
    shown = env.replay().state().view()["shown"]
    assert (shown[0], shown[2]) == (np.flatnonzero(hands[0])[0], np.flatnonzero(hands[2])[-1])


def test_a_game_that_ends_before_the_seat_acts_still_pays():
    events = [{"tile": tile, "event": "forest_path", "to": 10} for tile in range(1, 7)]
    env = gymnasium.make(IDS[1], tiles=10, events=events, seat=1)
    observation, _ = env.reset(seed=0)
    assert observation["action_mask"].tolist() == [1, 0, 0, 0, 0]
    assert env.step(0)[1:3] == (-1, True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_mid_game_continues_identically(clone):
    env = gymnasium.make(IDS[2], others="random")
    env.reset(seed=0)
    env.step(0)
    twin = clone(env)
    assert finish(twin) == finish(env)


def test_others_and_the_render_mode_can_be_set():
    env, newcomer = gymnasium.make(IDS[2]), own_agents.Alternating()
    env.reset(seed=0)
    env.set_wrapper_attr("others", newcomer)
    finish(env)
    assert not newcomer.counts
    env.reset()
    finish(env)
    assert newcomer.counts
    env.unwrapped.render_mode = "ansi"
    assert "HAT" in env.unwrapped.render()


def test_mistakes_are_refused():
    make = functools.partial(gymnasium.make, IDS[1])
    with pytest.raises(envs.InputError, match="others must be"):
        make(others=["random"] * 3)
    with pytest.raises(envs.InputError, match="seat must be"):
        make(seat=2)
    env = make(seat=0, illegal_action="raise")
    env.reset(seed=0)
    for action, message in ((3, "illegal"), (5, "from 0 to 4")):
        with pytest.raises(envs.InputError, match=message):
            env.step(action)
    assert env.unwrapped.replay().moves == []
