"""Hints, reviews and a study's results, beside the last release. Times are processor time."""

import csv
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import crowd
import probes
import releases
from rows import Probe, Row

PARTICIPANTS = 4
STUDY = Path(__file__).parents[1] / "examples/study.toml"


def hints_and_review(name: str) -> dict[str, float]:
    """Of one whole game, in which seat 0 chooses at random."""
    import numpy as np
    from spellrace import envs
    from spellrace.envs.display.scenes import Cast
    from spellrace.evaluation.advice.review import decisions
    from spellrace.web import advice

    game, rng = envs.load(name), np.random.default_rng(0)
    adviser, state = advice.adviser_for(game), game.new_state()
    while state.kind != "terminal":
        if state.kind == "chance":
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply(rng.choice(outcomes, p=chances))
            continue
        seats = range(game.num_players) if state.seat is None else [state.seat]
        moves = [adviser.choice(state, seat) for seat in seats]
        if 0 in seats:
            moves[0] = rng.choice(state.legal_actions(0))
        state.apply(moves if state.seat is None else moves[0])
    replay = envs.Replay(game, state.history, Cast.numbered("Seat", game.num_players))
    choices = [one for one, _ in decisions(replay, 0) if len(one.legal_actions(0)) > 1]
    adviser.advise(choices[-1], 0)  # so that all is compiled
    hints = [_seconds(adviser.advise, one, 0) for one in choices]
    hints[0] += _seconds(type(adviser), game)  # which the first hint waits for
    return {"hint": max(hints), "review": _seconds(advice.review, replay, 0)}


def _seconds(work: Any, *arguments: Any) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def advice(peer: Probe) -> Iterator[Row]:
    for game in ("alfea", "spellbook"):
        now, then = (
            probes.probe(sys.executable, "advice.py", "hints_and_review", game, **env)
            for env in ({}, releases.environment())
        )
        for what, limit in (("hint", 1), ("review", 10)):
            label, measured = f"the slowest {what}, {game}", f"{now[what]:.2f} s"
            yield Row(label, measured, f"{limit} s", now[what] / limit, at_most=1)
            yield Row("", measured, f"{releases.COMMIT} {then[what]:.2f} s", then[what] / now[what])


def studies(peer: Probe) -> Iterator[Row]:
    """The last release runs the example study, and each works out its own copy of the store."""
    old = releases.environment()
    with tempfile.TemporaryDirectory() as folder:
        stores = [Path(folder, name) for name in ("warming", "now", "then")]
        with crowd.serving([f"--study={STUDY}", f"--store={stores[0]}"], old) as address:
            for number in range(PARTICIPANTS):
                _take_part(crowd.Client(address), number)
        for store in stores[1:]:
            shutil.copytree(stores[0], store)
        _results(stores[0], {})
        (first, ours), (again, _) = _results(stores[1], {}), _results(stores[1], {})
        then, theirs = _results(stores[2], old)
    beside = f"{releases.COMMIT} {then:.1f} s"
    yield Row(f"results of {PARTICIPANTS} participants", f"{first:.1f} s", beside, then / first, 5)
    yield Row("the same again", f"{again:.1f} s", "10 s", again / 10, at_most=1)
    pairs = [pair for pair in zip(ours, theirs, strict=True) if pair[1][0] < pair[1][2]]
    agreeing = sum(a[0] <= b[2] and b[0] <= a[2] for a, b in pairs)
    yield Row(
        "costs whose intervals meet", str(agreeing), str(len(pairs)), agreeing / len(pairs), 0.95
    )
    for what, of in (("cost", lambda one: one[1]), ("interval", lambda one: one[2] - one[0])):
        mine, its = (statistics.mean(map(of, side)) for side in zip(*pairs, strict=True))
        yield Row(f"their mean {what}", f"{mine:.4f}", f"{releases.COMMIT} {its:.4f}", mine / its)


def _take_part(client: crowd.Client, number: int) -> None:
    """Always with the first choice and the first answer."""
    token = client.send("study/consent", {"query": f"id=p{number}", "nonce": "n" * 16})["token"]
    page = client.send("study", token=token)
    while page["kind"] != "done":
        seen = page.get("table") and client.send("table", token=page["table"])
        while seen and not seen["over"]:
            ask = seen["ask"]
            move = {"node": ask["node"], "seat": ask["seat"], "answer": ask["choices"][0]["answer"]}
            seen = client.send("table/moves", move, token=page["table"])
        answers = [[*one["options"], "1"][0] for one in page.get("questions", [])]
        page = client.send("study/steps", {"step": page["step"], "answers": answers}, token=token)


def _results(store: Path, env: dict[str, str]) -> tuple[float, list[tuple[float, ...]]]:
    """The whole command's seconds, and each decision's cost between the ends of its interval."""
    return probes.probe(sys.executable, "advice.py", "study_command", str(store), **env)


def study_command(store: str) -> tuple[float, list[list[float]]]:
    command = [sys.executable, "-m", "spellrace", "study", store, f"--out={store}-out", "--json"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    rows = csv.DictReader(Path(f"{store}-out/decisions.csv").read_text().splitlines())
    costs = [[float(row[key]) for key in ("cost_low", "cost", "cost_high")] for row in rows]
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), costs


if __name__ == "__main__":
    probes.serve(globals())
