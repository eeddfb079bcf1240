"""The tables on training: whole runs beside the baseline, and the learners' bare rates."""

import functools
import itertools
import math
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import releases
from probes import probe, without_avx512
from rows import Probe, Row, by_turns, per_second
from spellrace.training.runs.settings import SMALL_UPDATES

STEPS = {"alfea": 16_000_000, "spellbook": 8_000_000}
LOOKAHEAD_STEPS = 2_000_000
GOOD_TEAM = 0.7
STOCK = {"learner": "stock"}

learning = functools.partial(probe, sys.executable, "learning.py")


def training(peer: Probe) -> Iterator[Row]:
    for (game, steps), goal in zip(STEPS.items(), (2.5, 2), strict=True):
        runs = [learning("whole_run", game, steps, **env) for env in ({}, releases.environment())]
        now, then = (run[-1]["steps"] / run[-1]["seconds"] for run in runs)
        beside = f"{releases.COMMIT} {per_second(then)}"
        yield Row(f"self-play steps, {game}", per_second(now), beside, now / then, goal)
        now, then = (run[-1]["wins"] for run in runs)
        wins = f"{now:.2%}", f"{releases.COMMIT} {then:.2%}"
        slack = 0.01 if game == "alfea" else 0.005  # twice the noise of the race's difference
        yield Row(f"wins after {steps:,}, in points", *wins, 100 * (now - then), -100 * slack)
        if game == "alfea":
            now, then = map(_seconds_to_a_good_team, runs)
            times = f"{now:.0f} s", f"{releases.COMMIT} {then:.0f} s"
            yield Row(f"processor time to {GOOD_TEAM:.0%}", *times, then / now, 2.5)


def models(peer: Probe) -> Iterator[Row]:
    """Runs of the default length, so the one tracing of a user's module counts as it would.

    The three kinds share one core at the same time, so their processor times meet the same noise.
    """
    released = releases.environment(releases.LAST_RELEASE)
    kinds = ({}, released), ({}, {}), ({"model": "learning:Mlp"}, {})
    for game in STEPS:
        runs = []
        for seed in range(3):
            with ThreadPoolExecutor(len(kinds)) as threads:
                started = [
                    threads.submit(learning, "default_run", game, {"seed": seed, **given}, **env)
                    for given, env in kinds
                ]
            runs.append([one.result() for one in started])
        sides = list(zip(*runs, strict=True))
        then, ours, own = (mean(one["rate"] for one in side) for side in sides)
        beside = f"{releases.LAST_RELEASE} {per_second(then)}"
        yield Row(f"default train, {game}", per_second(ours), beside, ours / then, 0.95)
        yield Row("the same MLP as model=", per_second(own), beside, own / then, 0.75)
        _, ours, own = (mean(one["wins"] for one in side) for side in sides)
        yield Row("its wins, in points", f"{own:.2%}", f"ours {ours:.2%}", 100 * (own - ours), -1)


def good_team_by_looking_ahead() -> Iterator[Row]:
    """Whole runs with their checkpoints: three seeds, beside one long run of the last release.

    The two sides share one core at the same time, so that they meet the same noise.
    """
    whole_run = functools.partial(learning, "default_run", "alfea")
    given = {"algorithm": "lookahead", "steps": LOOKAHEAD_STEPS}
    released = releases.environment(releases.LAST_RELEASE)
    with ThreadPoolExecutor(1) as thread:
        started = thread.submit(whole_run, {"steps": STEPS["alfea"]}, **released)
        runs = [whole_run(given | {"seed": seed}) for seed in range(3)]
    old = started.result()
    now, then = mean(LOOKAHEAD_STEPS / one["rate"] for one in runs), STEPS["alfea"] / old["rate"]
    times = f"{now:.0f} s", f"{releases.LAST_RELEASE}, {STEPS['alfea']:,} steps, {then:.0f} s"
    yield Row(f"processor time of {LOOKAHEAD_STEPS:,} steps", *times, then / now, 4)
    wins = [one["wins"] for one in runs]
    teams = ", ".join(f"{one:.1%}" for one in wins), f"that run's {old['wins']:.1%}"
    yield Row("its team's wins, in percent", *teams, 100 * mean(wins), 73)


def _seconds_to_a_good_team(run: list[dict[str, float]]) -> float:
    """Interpolated between checkpoints; NaN if it never gets there."""
    for before, after in itertools.pairwise([{"wins": 0.0, "seconds": 0.0}, *run]):
        if after["wins"] >= GOOD_TEAM:
            share = (GOOD_TEAM - before["wins"]) / (after["wins"] - before["wins"])
            return before["seconds"] + share * (after["seconds"] - before["seconds"])
    return math.nan


def learners(peer: Probe) -> Iterator[Row]:
    for game in ("alfea", "wizard_race", "spellbook"):
        measure = functools.partial(learning, "steps_a_second", game)
        one, two = by_turns(
            one=functools.partial(measure, {}),
            two=functools.partial(measure, {"threads": 2}, cores=2),
        ).values()
        yield Row(f"two threads, {game}", per_second(two), f"one {per_second(one)}", two / one, 1.3)
        a_step, a_second = learning("arithmetic", game).values()
        limit = f"{a_step / 1e6:.2f} MFLOP a step at {a_second / 1e9:.0f} GFLOPS"
        yield Row("share of the arithmetic limit", per_second(one), limit, one * a_step / a_second)
        capped = functools.partial(measure, **without_avx512())
        fast, same, stock = by_turns(
            fast=functools.partial(capped, {}),
            same=functools.partial(capped, SMALL_UPDATES),
            stock=functools.partial(capped, STOCK),
            rounds=3,
        ).values()
        for what, speed in (("capped at AVX2", fast), ("and with stock's settings", same)):
            yield Row(what, per_second(speed), f"stock {per_second(stock)}", speed / stock, 1)
