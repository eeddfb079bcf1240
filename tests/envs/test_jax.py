"""The JAX adapter plays the engine's own games, purely."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jaxmarl.environments import spaces
from jaxmarl.environments.multi_agent_env import MultiAgentEnv
from jaxmarl.wrappers.baselines import LogWrapper
from own_agents import Alternating, Dicey
from spellrace import agents, envs, evaluation
from spellrace.envs import InputError
from support import GAMES, python


def keys(*numbers):
    return jax.vmap(jax.random.key)(jnp.array(numbers))


def stacked(by_agent):
    return np.stack([by_agent[agent] for agent in sorted(by_agent) if agent != "__all__"], axis=1)


def by_agent(env, actions):
    return {agent: actions[:, at] for at, agent in enumerate(env.agents)}


def rollout(env, key, steps=40):
    """Of one game slot, with actions that go by the key alone."""

    def once(state, key):
        noise = jax.random.uniform(key, (env.game.num_actions,)) + 1
        actions = {
            agent: (mask * noise).argmax() for agent, mask in env.get_avail_actions(state).items()
        }
        seen, state, rewards, dones, _ = env.step(key, state, actions)
        return state, (seen, rewards, dones["__all__"])

    return jax.lax.scan(once, env.reset(key)[1], jax.random.split(key, steps))[1]


def same(first, second):
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


@pytest.mark.parametrize("game", GAMES)
def test_its_games_are_the_batchs_move_for_move(game):
    env, batch, count = envs.jax_env(game), envs.batch_env(game, 16, observe_all=True), 16
    step, ends, numbers = batch.reset(), 0, np.arange(count)
    seen, state = jax.vmap(env.reset)(keys(*numbers))
    play = jax.jit(jax.vmap(env.step))
    choices = jax.jit(lambda state: (env.get_avail_actions(state), env.get_acting(state)))
    next_keys = jax.jit(jax.vmap(jax.random.key))
    while ends < 2 * count:
        assert np.array_equal(stacked(seen), step.observations)
        assert same(tuple(map(stacked, choices(state))), (step.masks, step.acting))
        actions, following = batch.random_actions(), next_keys(step.game_ids + count)
        step = batch.step(actions)
        seen, state, rewards, dones, infos = play(following, state, by_agent(env, actions))
        assert np.array_equal(stacked(rewards), step.rewards)
        assert np.array_equal(dones["__all__"], step.terminated | step.truncated)
        assert not np.asarray(infos["illegal_action"]).any()
        ends += step.terminated.sum()


@pytest.mark.parametrize(
    ("game", "seating"),
    [
        ("wizard_race", {"max_turns": 8}),
        (
            "alfea",
            {"others": ["eccentrics:kinds=9", "teammate", "random", Dicey()], "own_seats": 2},
        ),
        ("spellbook", {"others": {"greedy": 2, "random": 1}, "own_seats": 2, "players": 3}),
    ],
)
def test_a_key_gives_the_same_games_in_a_batch_of_any_shape(game, seating):
    env, six = envs.jax_env(game, **seating), jax.random.split(jax.random.PRNGKey(5), 6)
    nested = jax.jit(jax.vmap(jax.vmap(lambda key: rollout(env, key))))(six.reshape(2, 3, 2))
    alone = jax.jit(lambda key: rollout(env, key))
    for at in (0, 4):
        assert same(alone(six[at]), jax.tree.map(lambda one: one[divmod(at, 3)], nested))  # noqa: B023
    assert not same(alone(six[0]), alone(six[1])) and nested[2].any()


def test_a_finished_game_stays_until_it_is_reset():
    env, key = envs.jax_env("wizard_race", max_turns=4), jax.random.key(1)
    first, start = env.reset(key)
    state, dones = start, {"__all__": False}
    while not dones["__all__"]:
        last = state
        actions = jax.tree.map(jnp.argmax, env.get_avail_actions(state))
        seen, state, _, dones, infos = env.step_env(key, state, actions)
    assert state.done and state.step > 1 and infos["truncated"].all()
    again, later, rewards, dones, _ = env.step_env(key, state, actions)
    assert same((again, later), (seen, state)) and dones["__all__"] and not any(rewards.values())
    for before in (last, state):
        seen, state, *_ = env.step(key, before, actions)
        assert same(seen, first) and not (state.done or state.step)
    assert same(env.reset(key)[1], start)
    other = env.reset(jax.random.key(2))[1]
    assert same(env.step(key, last, actions, other)[1], other)


def test_an_illegal_action_is_replaced_or_refused_as_in_the_other_adapters():
    env, key = envs.jax_env("alfea"), jax.random.key(0)
    _, state = env.reset(key)
    masks = env.get_avail_actions(state)
    lowest = jax.tree.map(jnp.argmax, masks)
    illegal = lowest | {"agent_2": masks["agent_2"].argmin()}
    with pytest.warns(UserWarning, match="illegal for agent_2"):
        *replaced, infos = jax.block_until_ready(env.step(key, state, illegal))
    assert same(replaced, list(env.step(key, state, lowest)[:4]))
    assert infos["illegal_action"].tolist() == [False, False, True, False]
    strict = envs.jax_env("alfea", illegal_action="raise")
    for one, actions, message in [
        (strict, illegal, "illegal for agent_2; legal"),
        (env, lowest | {"agent_1": jnp.int32(7)}, "from 0 to 6"),
        (env, lowest | {"agent_1": jnp.int32(-1)}, "from 0 to 6"),
    ]:
        with pytest.raises(Exception, match=message):  # JAX wraps what a callback raises
            jax.block_until_ready(one.step(key, state, actions))


def test_what_does_not_fit_is_refused_before_the_engine_sees_it():
    env, key = envs.jax_env("alfea"), jax.random.key(0)
    (_, state), actions = env.reset(key), dict.fromkeys(env.agents, 0)
    for mistake, message in [
        (lambda: env.step(key, state, {"agent_0": 0}), "must be a dict for"),
        (lambda: env.step(key, state, actions | {"agent_3": 0.0}), "agent_3 must be one integer"),
        (lambda: env.reset(keys(1, 2)), "use jax.vmap"),
        (lambda: envs.jax_env("alfea", rounds=1).step(key, state, actions), "given a state of"),
        (lambda: envs.jax_env("alfea", own_seats=2), "need `others`"),
        (lambda: envs.jax_env("alfea", others="greedy", own_seats=4), "own_seats"),
    ]:
        with pytest.raises(InputError, match=message):
            mistake()


def test_a_co_player_keeps_its_memory_through_a_game_and_is_told_which_it_is():
    partner = Alternating()
    env = envs.jax_env("alfea", others=partner, players=2)
    _, state = env.reset(key := jax.random.key(100))
    env.reset(jax.random.key(7))
    for _ in range(3):
        action = jax.tree.map(jnp.argmax, env.get_avail_actions(state))
        state = jax.block_until_ready(env.step(key, state, action))[1]
    assert np.concatenate(partner.counts).tolist() == [0, 1, 2]
    partner.act_with_memory = None
    with pytest.raises(Exception, match="of game 100"):
        jax.block_until_ready(
            env.step(key, state, jax.tree.map(jnp.argmax, env.get_avail_actions(state)))
        )


@pytest.mark.parametrize(("game", "others"), [("alfea", "polite"), ("spellbook", "greedy")])
def test_it_wins_among_others_as_often_as_in_a_match(game, others):
    """Behind JaxMARL's own wrapper."""
    env, games = LogWrapper(envs.jax_env(game, others=others)), 1000
    assert isinstance(env._env, MultiAgentEnv) and env.agents == ["agent_0"]
    assert isinstance(env.action_space("agent_0"), spaces.Discrete)
    own = "greedy" if game == "alfea" else "random"
    agent, rng = agents.load(own, env.game), np.random.default_rng(0)
    numbers = keys(*range(games))
    (seen, state), play = jax.vmap(env.reset)(numbers), jax.jit(jax.vmap(env.step))
    returns = np.full(games, np.nan)
    while np.isnan(returns).any():
        assert np.asarray(env.get_acting(state.env_state)["agent_0"]).mean() > 0.9
        masks = env.get_avail_actions(state.env_state)["agent_0"]
        actions = agent.act(np.array(seen["agent_0"]), np.array(masks), rng)
        seen, state, _, dones, infos = play(numbers, state, {"agent_0": actions})
        first = np.isnan(returns) & np.asarray(dones["__all__"])
        returns[first] = np.asarray(infos["returned_episode_returns"])[first, 0]
    line_up = [own, *[others] * (env.game.num_players - 1)]
    expected = evaluation.match(game, line_up, games=4000).wins[0].value
    assert (returns > 0).mean() == pytest.approx(expected, abs=1.6 / games**0.5)


def test_partners_are_drawn_by_their_weights_for_a_seat_or_for_a_game():
    for draw, alike in (("seat", 0.75**3 + 0.25**3), ("game", 1)):
        env = envs.jax_env("alfea", others={"greedy": 3, "polite": 1}, draw=draw)
        seating = env._host.seating
        kept = seating._read(seating.deal(np.arange(4000)))
        others = kept["casting"][kept["casting"] >= 0].reshape(-1, 3)
        assert others.mean() == pytest.approx(0.25, abs=0.02)
        assert (others.std(axis=1) == 0).mean() == pytest.approx(alike, abs=0.02)
        assert np.bincount(kept["own"][:, 0]) / 4000 == pytest.approx([0.25] * 4, abs=0.02)


@pytest.mark.slow
def test_a_large_batch_does_not_hang_on_one_core():
    code = """
import faulthandler, os
faulthandler.dump_traceback_later(120, exit=True)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import jax
from spellrace import envs
env, keys = envs.jax_env("alfea"), jax.random.split(jax.random.key(0), 3000)
def once(state, _):
    actions = jax.tree.map(lambda masks: masks.argmax(axis=1), env.get_avail_actions(state))
    return jax.vmap(env.step)(keys, state, actions)[1], None
print(jax.lax.scan(once, jax.vmap(env.reset)(keys)[1], None, 200)[0].step.shape)
"""
    assert "(3000,)" in python(code)
