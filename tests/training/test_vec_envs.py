import numpy as np
import own_agents
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from spellrace import envs, training
from support import GAMES


def step_lowest(env):
    return env.step(get_action_masks(env).argmax(axis=1))


@pytest.mark.parametrize("name", GAMES)
def test_observations_are_fresh_and_masks_are_never_empty(name):
    env = training.vec_env(name, 8)
    observations = env.reset()
    assert is_masking_supported(env)
    for _ in range(30):
        kept, masks = observations.copy(), get_action_masks(env)
        assert masks.shape == (env.num_envs, env.action_space.n)
        assert masks.sum(axis=1).min() >= (
            1 if name == "alfea" else 2
        )  # no plain roll costs a step
        later, _, dones, infos = step_lowest(env)
        assert (observations == kept).all()
        assert ["terminal_observation" in info for info in infos] == dones.tolist()
        observations = later


def test_an_alfea_stream_follows_one_seat_and_is_paid_its_return():
    game = envs.load("alfea", fountain=15)
    env, batch = training.vec_env(game, 5, seed=3), envs.batch_env(game, 5, seed=3)
    observations, step, paid = env.reset(), batch.reset(), 0
    for _ in range(50):
        assert (observations == step.observations.reshape(20, -1)).all()
        observations, rewards, _, _ = step_lowest(env)
        step = batch.step(step.masks.argmax(axis=2))
        assert (rewards == step.rewards.ravel()).all()
        paid += rewards.sum()
    assert paid > 0


@pytest.mark.parametrize("others", ["random", own_agents.Alternating()])
def test_a_race_stream_is_paid_for_its_own_wizard(others):
    env, results = training.vec_env("wizard_race", 16, others=others), set()
    env.reset()
    for _ in range(10):
        _, rewards, dones, infos = step_lowest(env)
        assert not rewards[~dones].any()
        for stream in dones.nonzero()[0]:
            on_the_hat = infos[stream]["terminal_observation"][env.game.layout["position[0]"]] == 1
            assert rewards[stream] == (1 if on_the_hat else -1)
            results.add(rewards[stream])
    assert results == {-1, 1}


def test_a_cut_off_game_is_marked_for_bootstrapping():
    env = training.vec_env(envs.load("spellbook", max_turns=5), 4)
    env.reset()
    infos = [info for _ in range(6) for info in step_lowest(env)[3] if info]
    assert infos
    assert all(info["TimeLimit.truncated"] for info in infos)


def test_neighbouring_seeds_share_no_games():
    env = training.vec_env(envs.load("alfea", hand_size=5), 8)
    deals = []
    for seed in (0, 1, 0):
        env.seed(seed)
        deals.append({game.tobytes() for game in env.reset().reshape(8, -1)})
    assert deals[0] == deals[2]
    assert not deals[0] & deals[1]


def test_shaping_adds_a_reward_for_each_magic_chip_and_nothing_else():
    game = envs.load("alfea", fountain=15)
    plain, shaped = (training.vec_env(game, 1, shaping=shaping) for shaping in (0, 0.25))
    plain.reset(), shaped.reset()
    extra, done = 0, False
    while not done:
        (_, rewards, (done, *_), infos), (_, more, _, _) = step_lowest(plain), step_lowest(shaped)
        extra += more - rewards
    chips = 4 * game.layout.by_seat(infos[0]["terminal_observation"], "magic").sum()
    assert chips > 0
    assert extra == pytest.approx(np.full(4, 0.25 * chips))


def test_no_others_means_self_play_as_it_does_to_a_run_writer():
    assert training.vec_env("alfea", 8, others=[]).num_envs == 32
    with pytest.raises(envs.InputError, match="`others` must name an agent"):
        training.vec_env("spellbook", 8, others=[])


def test_a_game_with_no_choice_in_it_is_refused():
    with pytest.raises(envs.InputError, match="nothing to learn"):
        training.vec_env(envs.load("wizard_race", events=[], max_turns=1), 2).reset()


def test_others_that_are_set_play_from_each_streams_next_game():
    env, newcomer = training.vec_env("spellbook", 1, others="random"), own_agents.Alternating()
    env.reset()
    env.set_attr("others", [newcomer])
    while not step_lowest(env)[2][0]:
        assert not newcomer.counts
    for _ in range(3):
        step_lowest(env)
    assert [count.item() for count in newcomer.counts[:3]] == [0, 1, 2]  # forced moves included


def test_a_reward_that_is_set_is_paid_and_what_cannot_be_set_is_refused():
    game = envs.load("alfea", fountain=15)
    made, changed = training.vec_env(game, 2, shaping=0.5), training.vec_env(game, 2)
    made.reset(), changed.reset()
    for turn in range(30):
        if turn == 10:
            changed.set_attr("shaping", 0.5)
        first, second = (step_lowest(env)[1] for env in (made, changed))
        assert turn < 10 or (first == second).all()
    for name, value, indices in (
        ("others", "greedy", None),
        ("players", 3, None),
        ("shaping", 1, 0),
    ):
        with pytest.raises(envs.InputError, match=name):
            changed.set_attr(name, value, indices)
