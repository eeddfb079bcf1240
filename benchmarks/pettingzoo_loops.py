"""Random play in any PettingZoo env, timing only the env's own calls."""

import random
import time
from typing import Any

from timing import SECONDS


def _random_action(observation: dict[str, Any], rng: random.Random) -> int:
    return rng.choice(observation["action_mask"].nonzero()[0].tolist())


def aec_rate(env: Any) -> float:
    rng, clock = random.Random(0), time.perf_counter
    env.reset(seed=0)
    decisions, spent = 0, 0.0
    while spent < SECONDS:
        began = clock()
        env.reset()
        while env.agents:
            observation, _, terminated, truncated, _ = env.last()
            spent += clock() - began
            action = None if terminated or truncated else _random_action(observation, rng)
            decisions += action is not None
            began = clock()
            env.step(action)
        spent += clock() - began
    return decisions / spent


def parallel_rate(env: Any, decisions_a_step: int) -> float:
    rng, clock = random.Random(0), time.perf_counter
    env.reset(seed=0)
    decisions, spent = 0, 0.0
    while spent < SECONDS:
        began = clock()
        observations, _ = env.reset()
        while env.agents:
            spent += clock() - began
            actions = {agent: _random_action(seen, rng) for agent, seen in observations.items()}
            decisions += decisions_a_step
            began = clock()
            observations = env.step(actions)[0]
        spent += clock() - began
    return decisions / spent
