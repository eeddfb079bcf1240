"""The tables on training: whole runs, beside those of the last release."""

import functools
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import mean
from typing import Any

import releases
from probes import probe
from rows import Probe, Row, per_second

SEEDS = range(3)
LOOKAHEAD = {"algorithm": "lookahead", "steps": 2_000_000}

learning = functools.partial(probe, sys.executable, "learning.py")


def side_by_side(
    game: str, *kinds: tuple[dict[str, Any], dict[str, str]], seeds: Sequence[int] = SEEDS
) -> list[dict[str, Any]]:
    """For each kind's settings and environment, its mean seconds and each seed's wins.

    The kinds share one core at the same time, so that their processor times meet the same noise.
    """

    def runs(given: dict[str, Any], env: dict[str, str]) -> dict[str, Any]:
        found = [learning("whole_run", game, given | {"seed": seed}, **env) for seed in seeds]
        return {
            "seconds": mean(one["seconds"] for one in found),
            "wins": [one["wins"] for one in found],
        }

    with ThreadPoolExecutor(len(kinds)) as threads:
        return list(threads.map(runs, *zip(*kinds, strict=True)))


def quicker(what: str, now: dict[str, Any], then: dict[str, Any], beside: str, goal: float) -> Row:
    times = f"{now['seconds']:.1f} s", f"{beside} {then['seconds']:.1f} s"
    return Row(what, *times, then["seconds"] / now["seconds"], goal)


def wins(run: dict[str, Any]) -> str:
    return ", ".join(f"{one:.1%}" for one in run["wins"])


def lookahead(peer: Probe) -> Iterator[Row]:
    now, then = side_by_side("alfea", (LOOKAHEAD, {}), (LOOKAHEAD, releases.environment()))
    yield quicker("2,000,000 steps of look-ahead", now, then, releases.COMMIT, 1.6)
    yield Row("its team's wins, in percent", wins(now), wins(then), 100 * mean(now["wins"]), 73)


def tables(peer: Probe) -> Iterator[Row]:
    given = LOOKAHEAD | {"players": 4, "steps": 500_000, "checkpoint_steps": 500_000}
    kinds = (given, {}), (given, releases.environment())
    now, then = side_by_side("spellbook", *kinds, seeds=[0])
    yield quicker("500,000 steps of look-ahead, four wizards", now, then, releases.COMMIT, 3)
    gain = 100 * (mean(now["wins"]) - mean(then["wins"]))
    yield Row("its wins among tacticians, in points", wins(now), wins(then), gain, -1)


def ppo(peer: Probe) -> Iterator[Row]:
    for game in ("alfea", "spellbook"):
        now, then = side_by_side(game, ({}, {}), ({}, releases.environment()))
        yield quicker(f"a default run, {game}", now, then, releases.COMMIT, 1)
        gain = 100 * (mean(now["wins"]) - mean(then["wins"]))
        # Three seeds give a difference to within about this.
        yield Row(
            "its wins, in points", wins(now), wins(then), gain, -1 if game == "alfea" else -0.5
        )


def models(peer: Probe) -> Iterator[Row]:
    """Runs of the default length, so the one tracing of a user's module counts as it would."""
    own, ours = side_by_side("alfea", ({"model": "learning:Mlp"}, {}), ({}, {}))
    yield quicker("the default MLP as model=", own, ours, "ours", 0.75)
    gain = 100 * (mean(own["wins"]) - mean(ours["wins"]))
    yield Row("its wins, in points", wins(own), wins(ours), gain, -1)
    with ThreadPoolExecutor(2) as threads:
        fast, stock = threads.map(learning, ["outside_a_run"] * 2, ["FastPPO", "MaskablePPO"])
    yield Row("FastPPO", per_second(fast), f"MaskablePPO {per_second(stock)}", fast / stock, 1)
