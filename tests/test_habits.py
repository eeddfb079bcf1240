"""What people who come from other libraries expect."""

import re

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test
from spellrace import agents, envs, evaluation, training
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.logger import Logger
from support import BUILT_IN_GAMES, ONE_ROLLOUT, decisions, random_game, random_network


def test_every_function_takes_settings_as_keywords(tmp_path):
    game = envs.load("alfea_mini", glory=1)
    agents.save_weights(file := tmp_path / "weights", random_network(game))
    named = {"game": "alfea_mini", "glory": 1}
    made = [
        evaluation.match(agents="greedy", games=8, **named),
        evaluation.tournament(agents="greedy", games=8, **named),
        evaluation.exploit(agent="greedy", **named),
        evaluation.record(agents="greedy", games=2, out=tmp_path / "a.npz", **named),
        training.train(out=tmp_path / "run", **ONE_ROLLOUT, **named),
        *training.train_seeds(out=tmp_path / "seeds", seeds=[0], **ONE_ROLLOUT, **named),
        training.learn_best_response(agent="greedy", games=8, **ONE_ROLLOUT, **named),
        training.vec_env(**named),
        agents.load("greedy", **named),
        agents.load_weights(file, **named),
    ]
    assert [one.game for one in made] == [game] * len(made)
    assert evaluation.exact_match(agents="greedy", **named)["mean_returns"] == made[2].returns
    assert envs.Replay("alfea", []).game == envs.load("alfea")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("n_steps", "rollout"),
        ("n_envs", "streams"),
        ("ent_coef", "entropy"),
        ("net_arch", "hidden"),
        ("num_players", "players"),
        ("playrs", "players"),
    ],
)
def test_another_librarys_name_points_to_ours(tmp_path, theirs, ours):
    with pytest.raises(envs.InputError, match=f"(here it is|did you mean) '{ours}'"):
        training.train("alfea", tmp_path, **{theirs: 3})


@pytest.mark.parametrize("kind", [PPO, DQN])
@pytest.mark.filterwarnings("ignore:action .* is illegal")
def test_trainers_with_no_masks_run_and_log_their_episodes(kind):
    options = {"n_steps": 32, "n_epochs": 1} if kind is PPO else {"buffer_size": 1000}
    model = kind("MlpPolicy", training.vec_env("alfea", 2), **options).learn(256)
    assert {episode["l"] for episode in model.ep_info_buffer} <= set(range(12, 16))
    assert len(model.ep_info_buffer) >= 8


def test_episode_statistics_are_the_sums_of_the_rewards_and_reach_the_log():
    env = training.vec_env("spellbook", 8, shaping=1.0, max_episode_steps=9)
    env.reset()
    totals, lengths = np.zeros(8), set()
    for _ in range(30):
        _, rewards, over, infos = env.step(env.action_masks().argmax(axis=1))
        totals += rewards
        for stream in over.nonzero()[0]:
            episode, cut_off = infos[stream]["episode"], infos[stream]["TimeLimit.truncated"]
            assert episode["r"] == pytest.approx(totals[stream], abs=1e-5)
            assert not cut_off or episode["l"] == 9
            totals[stream], lengths = 0, lengths | {episode["l"]}
    assert max(lengths) == 9
    model = training.FastPPO("MlpPolicy", env, n_steps=16)
    model.set_logger(logger := Logger(None, []))
    logger.dump = lambda step: None
    model.learn(128)
    assert 1 <= logger.name_to_value["rollout/ep_len_mean"] <= 9


@pytest.mark.parametrize(
    "options", [{}, {"others": "greedy"}, {"others": "greedy", "own_seats": 2}]
)
def test_a_vec_env_renders_and_treats_illegal_actions_as_the_other_envs_do(options):
    env = training.vec_env("alfea", 2, render_mode="rgb_array", **options)
    env.reset()
    assert env.render().shape == (640, 1024, 3)
    with pytest.warns(UserWarning, match="illegal for stream 0"):
        assert env.step(np.full(env.num_envs, 6))[3][0]["illegal_action"]
    strict = training.vec_env("alfea", 2, illegal_action="raise", **options)
    strict.reset()
    with pytest.raises(envs.InputError, match="illegal for stream 0"):
        strict.step(np.full(env.num_envs, 6))


def test_a_run_goes_on_from_a_default_model_whose_zip_is_named_as_it_was_saved(tmp_path):
    PPO("MlpPolicy", training.vec_env("alfea", 1, players=3)).save(tmp_path / "mine")
    first = training.import_sb3(tmp_path / "mine", "alfea", tmp_path / "first", players=3)
    options = {"start_from": tmp_path / "first", "learning_rate": 0, "players": 3, **ONE_ROLLOUT}
    training.train("alfea", tmp_path / "run", **options)
    run = training.train(first.game, tmp_path / "run", resume=True, steps=768)
    assert (run.settings.hidden, run.settings.activation) == ((64, 64), "tanh")
    seen = decisions(first.game)
    assert np.array_equal(agents.load(run, first.game).logits(*seen), first.logits(*seen))
    with pytest.raises(envs.InputError, match="activation is 'tanh' there and 'relu' here"):
        training.train("alfea", tmp_path / "other", activation="relu", **options)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_max_episode_steps_cuts_off_a_vector_env_as_gymnasiums_own_limit_does(mode):
    options = {"max_episode_steps": 3, "others": "greedy", "observation": "flat"}
    ours = gymnasium.make_vec("spellrace/Spellbook-v0", 2, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(
        "spellrace/Spellbook-v0", 2, "sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    np.testing.assert_equal(ours.reset(seed=[1, 2]), theirs.reset(seed=[1, 2]))
    cut = 0
    for _ in range(9):
        (*mine, infos), (*wanted, their_infos) = (
            env.step(np.zeros(2, int)) for env in (ours, theirs)
        )
        np.testing.assert_equal(mine, wanted)
        np.testing.assert_equal(infos["action_mask"], their_infos["action_mask"])
        cut += mine[3].sum()
    assert cut >= 4


@pytest.mark.parametrize("name", ["alfea", "spellbook"])
def test_max_cycles_cuts_off_both_pettingzoo_forms(name):
    def make(form):
        if hasattr(pettingzoo, "make"):
            return pettingzoo.make(form, f"spellrace/{name}-v0", max_cycles=3)
        return getattr(envs, f"{form}_env")(name, max_cycles=3)

    env, steps = make("parallel"), 0
    seen, _ = env.reset(seed=0)
    while env.agents:
        seen, _, ended, cut, _ = env.step({a: seen[a]["action_mask"].argmax() for a in env.agents})
        steps += 1
    assert (steps, any(ended.values()), all(cut.values())) == (3, False, True)
    env, cuts = make("aec"), []
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, _, _, cut, _ = env.last()
        cuts.append(cut)
        env.step(None if cut else seen["action_mask"].argmax())
    seats = len(env.possible_agents)
    assert cuts == [False] * 3 * seats + [True] * seats


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", BUILT_IN_GAMES)
def test_flat_observations_pass_the_checkers_and_hold_what_the_dicts_do(name):
    api_test(envs.aec_env(name, observation="flat"), 100)
    parallel_api_test(envs.parallel_env(name, observation="flat"), 100)
    flat, plain = (
        envs.aec_env(name, explicit_chance=True, observation=o) for o in ("flat", "dict")
    )
    for env in (flat, plain):
        env.reset(seed=0)
    for _ in range(40):
        (seen, *_, info), wanted = flat.last(), plain.last()[0]
        np.testing.assert_equal({"observation": seen, "action_mask": info["action_mask"]}, wanted)
        for env in (flat, plain):
            env.step(wanted["action_mask"].argmax())
    seen, infos = envs.parallel_env(name, observation="flat").reset(seed=0)
    wanted = envs.parallel_env(name).reset(seed=0)[0]["player_1"]
    np.testing.assert_equal(
        [seen["player_1"], infos["player_1"]["action_mask"]], [*wanted.values()]
    )


@pytest.mark.filterwarnings("ignore")
def test_the_gymnasium_envs_offer_the_global_state_from_their_own_seat_on():
    env = gymnasium.make("spellrace/Spellbook-v0", observation="flat", players=3, seat=1).unwrapped
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    for _ in range(8):
        seen = env.step(0)[0]
    state = env.replay().state()
    wanted = np.concatenate([state.observation(seat) for seat in (1, 2, 0)])
    np.testing.assert_equal([env.state(), seen], [wanted, state.observation(1)])
    many = gymnasium.make_vec("spellrace/Alfea-v0", 5)
    seen, _ = many.reset(seed=0)
    assert many.state() in many.state_space
    np.testing.assert_equal(many.state()[:, :97], seen["observation"])


@pytest.mark.renders
def test_everything_shows_as_short_text_and_as_a_picture_or_a_table(tmp_path):
    nasty = {"<i>$x$\x1b[2J": "greedy"}
    pictures = [
        envs.load("spellbook"),
        random_game("alfea"),
        random_game("wizard_race").replay(),
        training.train("wizard_race", tmp_path / "run", **ONE_ROLLOUT),
    ]
    tables = [
        evaluation.match("alfea", nasty, 10),
        evaluation.tournament("alfea", {**nasty, "a": "polite", "b": "random"}, 81),
        evaluation.benchmark("alfea_strangers-v1", nasty, games=4),
        evaluation.exploit("wizard_race", nasty),
        evaluation.exploit("wizard_race", nasty, bounds=True, games=200),
        evaluation.exploit("alfea_mini", nasty),
        evaluation.record("alfea", nasty, 2, out=tmp_path / "a.npz"),
        agents.solve("wizard_race"),
        envs.random_playouts("alfea", 100),
    ]
    for one in pictures + tables:
        text, html = str(one), one._repr_html_()
        assert 10 < len(text) < 1500, one
        assert not re.search("0x[0-9a-f]{6}|\x1b", text + repr(one))
        assert ("<img" if any(one is picture for picture in pictures) else "<table>") in html
        assert "<i>" not in html
