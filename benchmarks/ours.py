"""Our own rates. Each function imports what it needs, as start-up is measured too."""

import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import probes
from jax_loops import scanned_steps
from pettingzoo_loops import aec_rate, parallel_rate
from timing import rate

_MIXING_STEPS = 60  # so that the games of a batch are out of step with each other


def batch_steps(name: str, size: int, threads: int = 1) -> Callable[[], int]:
    from spellrace import envs

    env = envs.batch_env(name, size, threads=threads)
    steps = max(2**16 // size, 1)
    decisions = int(env.reset().acting.sum())  # the same at every step
    for _ in range(_MIXING_STEPS):
        env.step(env.random_actions())

    def work() -> int:
        for _ in range(steps):
            env.step(env.random_actions())
        return steps * decisions

    return work


def batch(name: str, size: int, threads: int = 1) -> dict[str, float]:
    from spellrace import envs

    game, a_second = envs.load(name), rate(batch_steps(name, size, threads))
    length = envs.random_playouts(game, 20_000).decisions.mean()
    written = 4 * game.observation_size + game.num_actions
    return {"decisions": a_second, "games": a_second / length, "bytes": a_second * written}


def branched_steps(name: str, size: int) -> Callable[[], int]:
    """As `batch_steps`, but each step is that of a new branch of every game."""
    import numpy as np
    from spellrace import envs

    env, slots = envs.batch_env(name, size), np.arange(size)
    steps = max(2**16 // size, 1)
    decisions = int(env.reset().acting.sum())
    for _ in range(_MIXING_STEPS):
        env.step(env.random_actions())

    def work() -> int:
        for seed in range(steps):
            env.branch(slots, seed=seed).step(env.random_actions())
        return steps * decisions

    return work


def branching(name: str, size: int) -> dict[str, float]:
    """Both rates, in short bursts by turns."""
    works = {"branched": branched_steps(name, size), "plain": batch_steps(name, size)}
    taken = [{kind: rate(work, 0.02) for kind, work in works.items()} for _ in range(40)]
    return {kind: statistics.median(one[kind] for one in taken) for kind in works}


def through_jax(names: list[str], size: int) -> dict[str, float]:
    """Game steps a second, in short bursts by turns. Hanabi's state holds no observations."""
    import jaxmarl
    from spellrace import envs

    works = {"hanabi": scanned_steps(jaxmarl.make("hanabi"), size, keeping=True)}
    for name in names:
        env, decisions = envs.jax_env(name), batch_steps(name, size)
        acting = env.num_agents if env.game.simultaneous else 1
        works[f"plain {name}"] = lambda decisions=decisions, acting=acting: decisions() / acting
        works[f"jax {name}"] = scanned_steps(env, size, keeping=False)
        works[f"keeping {name}"] = scanned_steps(env, size, keeping=True)
    taken = [{kind: rate(work, 0.02) for kind, work in works.items()} for _ in range(9)]
    return {kind: statistics.median(one[kind] for one in taken) for kind in works}


def write_limit(name: str, size: int) -> float:
    """Bytes a second of plain stores to an array as large as a batch's observations."""
    import numpy as np
    from spellrace import envs

    game = envs.load(name)
    floats = np.zeros((size, game.num_players, game.observation_size), np.float32)
    return rate(lambda: floats.fill(1) or floats.nbytes)


def aec(name: str) -> float:
    from spellrace import envs

    return aec_rate(envs.aec_env(name))


def parallel(name: str) -> float:
    from spellrace import envs

    env = envs.parallel_env(name)
    return parallel_rate(env, env.game.num_players if env.game.simultaneous else 1)


def playout_games(name: str) -> Callable[[], int]:
    from spellrace import envs

    game = envs.load(name)
    return lambda: int(envs.random_playouts(game, 20_000).decisions.sum())


def playouts(name: str) -> float:
    return rate(playout_games(name))


def start(name: str) -> float:
    """Seconds from the first import to the first step."""
    began = time.perf_counter()
    from spellrace import envs

    env = envs.batch_env(name, 1024)
    env.reset()
    env.step(env.random_actions())
    return time.perf_counter() - began


def solve() -> dict[str, float]:
    from spellrace import agents

    agents.solve("spellbook_open", tiles=12, events=[], cache=False)  # compiles
    began = time.perf_counter()
    solution = agents.solve("spellbook_open", cache=False)
    return {"positions": solution.positions, **_cost_since(began)}


def exploit() -> dict[str, float]:
    """The shipped champion is a network of 2 x 128."""
    from spellrace import envs, evaluation

    evaluation.exploit(envs.load("spellbook_open", tiles=12, events=[]), "champion:strict=false")
    began = time.perf_counter()
    evaluation.exploit("spellbook_open", "champion")
    return _cost_since(began)


def bounds(agent: str) -> dict[str, float]:
    from spellrace import evaluation

    evaluation.exploit("spellbook", "greedy", bounds=True, games=2, tiles=12, events=[])  # compiles
    began = time.perf_counter()
    found = evaluation.exploit("spellbook", agent, bounds=True)
    least, most = found.best_response_wins_at_least, found.best_response_wins_at_most
    return {"least": least, "most": most, **_cost_since(began)}


def strangers() -> dict[str, float]:
    """One network on the task, and then a match of champions."""
    from spellrace import evaluation

    evaluation.benchmark("alfea_strangers-v1", "champion", games=8)  # compiles
    began = time.perf_counter()
    score = evaluation.benchmark("alfea_strangers-v1", "champion").methods[0]["score"]
    scored = time.perf_counter()
    evaluation.match("alfea", "champion", 500_000)
    seconds = {"seconds": scored - began, "match": time.perf_counter() - scored}
    return {"margin": score["high"] - score["value"], **seconds}


def recording(name: str, agent: str, games: int, minari: bool = False) -> dict[str, float]:
    """Seconds for a match, and for recording the same games."""
    from spellrace import evaluation

    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = folder
        where = {"minari": "timed-v0"} if minari else {"out": f"{folder}/timed.npz"}
        evaluation.record(name, agent, 8, overwrite=True, **where)
        began = time.perf_counter()
        evaluation.match(name, agent, games)
        played = time.perf_counter()
        evaluation.record(name, agent, games, overwrite=True, **where)
        return {"match": played - began, **_cost_since(played)}


def tournament(name: str, games: int) -> dict[str, float]:
    """With its results, summary and report written."""
    from spellrace import evaluation

    with tempfile.TemporaryDirectory() as folder:
        evaluation.tournament(name, ["greedy", "random"], 100, out=f"{folder}/warm")
        began = time.perf_counter()
        result = evaluation.tournament(name, ["greedy", "random"], games, out=f"{folder}/timed")
        return {"games": result.summary["games"], **_cost_since(began)}


def _cost_since(began: float) -> dict[str, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": time.perf_counter() - began, "gb": peak * unit / 1e9}


if __name__ == "__main__":
    probes.serve(globals())
