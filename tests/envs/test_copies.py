"""Copies of an env that was never seeded play games of their own. Seeded ones keep their dice."""

import copy
import multiprocessing
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from spellrace import envs, training

ID, BIG_HANDS = "spellrace/Alfea-v0", {"hand_size": 5, "colours": 8}


def deal(env, **seed):
    """Reset any kind of env, and return what its seats hold."""
    if hasattr(env, "env_method") and seed:
        env.seed(seed.pop("seed"))
    if hasattr(env, "num_games") and seed:
        seed = {"seeds": [seed["seed"]] * env.num_games}
    seen = env.reset(**seed)
    if hasattr(env, "possible_agents"):
        return env.state().tobytes()
    if isinstance(env, gymnasium.Env):
        return str(env.unwrapped.replay().moves)
    seen = seen[0] if isinstance(seen, tuple) else seen
    return (seen["observation"] if isinstance(seen, dict) else seen).tobytes()


def pickled(env):
    return pickle.loads(pickle.dumps(env))


MAKERS = {
    "aec": lambda: envs.aec_env("alfea", **BIG_HANDS),
    "parallel": lambda: envs.parallel_env("alfea", **BIG_HANDS),
    "batch": lambda: envs.batch_env("alfea", 2, seed=None, **BIG_HANDS),
    "gymnasium": lambda: gymnasium.make(ID, **BIG_HANDS),
    "vector": lambda: gymnasium.make_vec(ID, 4, **BIG_HANDS),
    "team vec_env": lambda: training.vec_env(envs.load("alfea", **BIG_HANDS), 2, seed=None),
    "seat vec_env": lambda: training.vec_env("alfea", 8, others="random", seed=None),
}
every_env = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


@every_env
@pytest.mark.parametrize("clone", [copy.deepcopy, pickled])
@pytest.mark.parametrize("used", [False, True])
@pytest.mark.filterwarnings("error:two copies")
def test_copies_of_an_env_that_was_never_seeded_deal_their_own_games(make, clone, used):
    env = make()
    if used:
        deal(env)
    assert len({deal(one) for one in [*(clone(env) for _ in range(7)), env]}) == 8


@pytest.mark.parametrize("name", ["aec", "gymnasium"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_so_do_forked_ones(name):
    env, context = MAKERS[name](), multiprocessing.get_context("fork")
    deal(env)
    dealt = context.SimpleQueue()
    for _ in range(2):
        context.Process(target=lambda: dealt.put(deal(env))).start()
    assert dealt.get() != dealt.get()


@every_env
def test_copies_of_a_seeded_env_keep_its_dice_and_are_warned_of_once(make):
    env = make()
    deal(env, seed=3)
    copies = [pickled(env) for _ in range(3)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        deal(copies[0]), deal(copies[0], seed=4), deal(copies[0])
        assert not caught
        assert deal(copies[1]) == deal(copies[2]) == deal(env)
    (warning,) = caught
    assert "seed" in str(warning.message)


@pytest.mark.parametrize("name", ["gymnasium", "vector"])
def test_a_generator_that_is_assigned_seeds_the_games(name):
    def games(seed):
        env = MAKERS[name]()
        deal(env, seed=9)
        env.np_random = np.random.default_rng(seed)
        return deal(env), deal(env)

    assert games(1) == games(1) != games(2)
    assert len(set(games(1))) == 2


@pytest.mark.parametrize("name", ["gymnasium", "vector"])
@pytest.mark.parametrize("read_first", [False, True])
def test_np_random_seed_repeats_the_games_of_an_env_that_was_never_seeded(name, read_first):
    env, again = MAKERS[name](), MAKERS[name]()
    seed = env.np_random_seed if read_first else None
    games = deal(env), deal(env)
    assert (deal(again, seed=seed or env.np_random_seed), deal(again)) == games
