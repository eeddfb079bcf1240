"""The peers' rates. This runs in their environment, and imports nothing of spellrace."""

import random
import time
from typing import Any

import probes
from pettingzoo_loops import aec_rate
from timing import SECONDS, rate

_SCANNED_STEPS = 32


def pgx(name: str, size: int) -> float:
    """Jitted, vmapped and auto-reset, in a scan that keeps every observation and mask."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    def once(state: Any, key: Any) -> Any:
        choosing, resetting = jax.random.split(key)
        actions = act_randomly(choosing, state.legal_action_mask)
        state = step(state, actions, jax.random.split(resetting, size))
        return state, (state.observation, state.legal_action_mask)

    scan = jax.jit(
        lambda state, key: jax.lax.scan(once, state, jax.random.split(key, _SCANNED_STEPS))
    )
    key = jax.random.PRNGKey(0)
    start = jax.jit(jax.vmap(env.init))(jax.random.split(key, size))

    def work() -> int:
        jax.block_until_ready(scan(start, key))
        return size * _SCANNED_STEPS

    return rate(work)


def envpool(size: int) -> float:
    """Its C++ Kuhn poker on one thread. Both actions are always legal."""
    import envpool
    import numpy as np

    env = envpool.make_gymnasium("KuhnPoker-v1", num_envs=size, num_threads=1)
    rng = np.random.default_rng(0)
    env.reset()

    def work() -> int:
        env.step(rng.integers(2, size=size, dtype=np.int32))
        return size

    return rate(work)


def pgx_start() -> float:
    """Seconds from the first import to the first step."""
    began = time.perf_counter()
    import jax
    import pgx

    env = pgx.make("kuhn_poker")
    state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), 1024))
    state = jax.jit(jax.vmap(env.step))(state, state.legal_action_mask.argmax(axis=1))
    jax.block_until_ready(state)
    return time.perf_counter() - began


def tictactoe() -> float:
    from pettingzoo.classic.tictactoe.tictactoe import raw_env

    return aec_rate(raw_env())


def pig_with_observations() -> float:
    import numpy as np
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, rng = pyspiel.load_game("pig"), random.Random(0)

    observation = make_observation(game)

    def one_game() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                observation.set_from(state, state.current_player())  # into a NumPy array
                np.asarray(state.legal_actions_mask(), np.bool_)
                decisions += 1
            state.apply_action(rng.choice(state.legal_actions()))  # pig's die is fair
        return decisions

    return rate(one_game)


def pig_playouts() -> float:
    import pyspiel

    game = pyspiel.load_game("pig")
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(2)]
    decisions, spent = 0, 0.0
    while spent < SECONDS:
        state, began = game.new_initial_state(), time.perf_counter()
        pyspiel.evaluate_bots(state, bots, decisions)
        spent += time.perf_counter() - began
        decisions += sum(move.player >= 0 for move in state.full_history())
    return decisions / spent


def pig_value_iteration() -> float:
    """Positions solved a second."""
    import pyspiel
    from open_spiel.python.algorithms.value_iteration import value_iteration

    began = time.perf_counter()
    values = value_iteration(pyspiel.load_game("pig", {"winscore": 30}), -1, 1e-6, cyclic_game=True)
    return len(values) / (time.perf_counter() - began)


if __name__ == "__main__":
    probes.serve(globals())
