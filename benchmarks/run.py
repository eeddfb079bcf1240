"""Measure spellrace beside its peers in one run, and print ratios. `make bench` calls this."""

import argparse
import functools
import itertools
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator

import releases
from advice import advice, studies
from crowd import server
from probes import bursts, probe, without_avx512
from rich import box
from rich.console import Console
from rich.table import Table
from rows import Probe, Row, by_turns, per_second
from training_rows import lookahead, models, ppo, tables

GAMES = ("alfea", "wizard_race", "spellbook")
PGX_SIZES = (1024, 4096, 16_384, 65_536)
ENVPOOL_SIZES = (256, 1024, 4096)
OUR_SIZES = (1024, 2048, 4096)
THREADED_SIZES = (8192, 65_536)

ours = functools.partial(probe, sys.executable, "ours.py")


def against(what: str, rates: dict[str, float], peer: str, goal: float) -> Iterator[Row]:
    for game in GAMES:
        beside = f"{peer} {per_second(rates['peer'])}"
        yield Row(
            f"{what}, {game}", per_second(rates[game]), beside, rates[game] / rates["peer"], goal
        )


def batch_rate(game: str, size: int, key: str = "decisions", threads: int = 1) -> float:
    return ours("batch", game, size, threads, cores=threads)[key]


def each_game(measure: Callable[..., float], *leading: str) -> dict[str, Callable[[], float]]:
    return {game: functools.partial(measure, *leading, game) for game in GAMES}


def batch(peer: Probe) -> Iterator[Row]:
    size = max(PGX_SIZES, key=lambda size: peer("pgx", "kuhn_poker", size))
    sizes = {game: max(OUR_SIZES, key=functools.partial(batch_rate, game)) for game in GAMES}
    pooled = max(ENVPOOL_SIZES, key=lambda size: peer("envpool", size))
    rates = by_turns(
        peer=lambda: peer("pgx", "kuhn_poker", size),
        envpool=lambda: peer("envpool", pooled),
        pig=lambda: peer("pig_with_observations"),
        **each_game(lambda game: batch_rate(game, sizes[game])),
    )
    yield from against("batch", rates, f"Pgx kuhn_poker x{size}", 3)
    yield from against("batch", rates | {"peer": rates["envpool"]}, f"EnvPool Kuhn x{pooled}", 3)
    yield from against("batch", rates | {"peer": rates["pig"]}, "OpenSpiel pig, NumPy", 15)


def branches(peer: Probe) -> Iterator[Row]:
    for game in GAMES:
        branched, plain = ours("branching", game, 4096).values()
        rates = per_second(branched), f"a plain step {per_second(plain)}"
        yield Row(f"branch and step, {game}", *rates, branched / plain, 0.33)


def jax(peer: Probe) -> Iterator[Row]:
    rates = ours("through_jax", GAMES, 1024)
    for game in GAMES:
        plain, through, keeping = (rates[f"{kind} {game}"] for kind in ("plain", "jax", "keeping"))
        hanabi = rates["hanabi"]
        beside = f"plain batch {per_second(plain)}"
        yield Row(f"game steps, {game}", per_second(through), beside, through / plain, 0.25)
        yield Row("copying observations out", per_second(keeping), beside, keeping / plain)
        beside = f"JaxMARL Hanabi {per_second(hanabi)}"
        yield Row("the same", per_second(keeping), beside, keeping / hanabi)


def pettingzoo(peer: Probe) -> Iterator[Row]:
    for form in ("aec", "parallel"):
        rates = by_turns(peer=lambda: peer("tictactoe"), **each_game(ours, form))
        yield from against(form, rates, "tictactoe raw_env", 3)


def playouts(peer: Probe) -> Iterator[Row]:
    rates = by_turns(peer=lambda: peer("pig_playouts"), **each_game(ours, "playouts"))
    yield from against("playouts", rates, "OpenSpiel pig, C++", 8)


def threads(peer: Probe) -> Iterator[Row]:
    for game, size in itertools.product(GAMES, THREADED_SIZES):
        measure = functools.partial(batch_rate, game, size)
        one, two = by_turns(one=measure, two=functools.partial(measure, threads=2)).values()
        yield Row(
            f"two threads, {game} x{size}",
            per_second(two),
            f"one {per_second(one)}",
            two / one,
            1.6,
        )


def memory(peer: Probe) -> Iterator[Row]:
    for game in GAMES:
        written = {}
        for size in (1000, 100_000):
            written[size], limit = by_turns(
                batch=functools.partial(batch_rate, game, size, "bytes"),
                limit=functools.partial(ours, "write_limit", game, size),
            ).values()
            rates = f"{written[size] / 1e9:.1f} GB/s", f"write limit {limit / 1e9:.1f} GB/s"
            yield Row(f"writes at {size:,}, {game}", *rates, written[size] / limit)
        yield Row(
            f"100,000 a batch, {game}", "", "1,000 a batch", written[100_000] / written[1000], 0.5
        )


def startup(peer: Probe) -> Iterator[Row]:
    def cold(game: str) -> float:
        with tempfile.TemporaryDirectory() as empty:
            return ours("start", game, SPELLRACE_CACHE=empty)

    for game in GAMES:
        ours("start", game)  # fills the cache
    for cache, measure, goal in (
        ("warm", functools.partial(ours, "start"), 0.5),
        ("cold", cold, 3),
    ):
        seconds = by_turns(peer=lambda: peer("pgx_start"), **each_game(measure))
        for game in GAMES:
            times = f"{seconds[game]:.2f} s", f"Pgx {seconds['peer']:.2f} s"
            yield Row(
                f"{cache} start, {game}", *times, seconds[game] / seconds["peer"], at_most=goal
            )


def solver(peer: Probe) -> Iterator[Row]:
    solved, theirs, exploited = ours("solve"), peer("pig_value_iteration"), ours("exploit")
    speed, seconds = solved["positions"] / solved["seconds"], f"{solved['seconds']:.1f} s"
    beside = f"OpenSpiel pig to 30 {per_second(theirs)}"
    yield Row("solve spellbook_open", f"{per_second(speed)}, {seconds}", beside, speed / theirs, 15)
    yield Row("its memory", f"{solved['gb']:.2f} GB", "2 GB", solved["gb"] / 2, at_most=1)
    cost, ratio = (
        f"{exploited['seconds']:.1f} s, {exploited['gb']:.2f} GB",
        exploited["seconds"] / solved["seconds"],
    )
    yield Row("exploit a 2x128 network", cost, f"the solve {seconds}", ratio, at_most=3)
    for agent in ("champion", "tactician"):
        found = ours("bounds", agent)
        ratio, gap = found["seconds"] / solved["seconds"], 100 * (found["most"] - found["least"])
        yield Row(
            f"bounds for {agent}",
            f"{found['seconds']:.1f} s",
            f"the solve {seconds}",
            ratio,
            at_most=5,
        )
        yield Row("their memory", f"{found['gb']:.2f} GB", "3 GB", found["gb"] / 3, at_most=1)
        yield Row(
            "their gap", f"{found['least']:.2%} to {found['most']:.2%}", "1 point", gap, at_most=1.6
        )


def recording(peer: Probe) -> Iterator[Row]:
    for game, agent in itertools.product(("alfea", "spellbook"), ("greedy", "champion")):
        found = ours("recording", game, agent, 40_000)
        times = f"{found['seconds']:.1f} s, {found['gb']:.2f} GB", f"match {found['match']:.1f} s"
        yield Row(f"record {agent}, {game}", *times, found["match"] / found["seconds"], 0.33)
    found = ours("recording", "spellbook", "champion", 2000, True)
    times = f"{found['seconds']:.1f} s, {found['gb']:.2f} GB", f"match {found['match']:.2f} s"
    yield Row("the last for Minari", *times, found["match"] / found["seconds"], 0.33)


def strangers(peer: Probe) -> Iterator[Row]:
    found = ours("strangers")
    times = f"{found['seconds']:.1f} s", f"500,000 games of champions {found['match']:.1f} s"
    yield Row("score one network", *times, found["seconds"] / found["match"], at_most=1)
    yield Row("its margin", f"{found['margin']:.4f}", "0.02", found["margin"] / 0.02, at_most=1)


def tournaments(peer: Probe) -> Iterator[Row]:
    for game in GAMES:
        bare = by_turns(bare=functools.partial(batch_rate, game, 1024, "games"))["bare"]
        small, large = (ours("tournament", game, games) for games in (150_000, 1_500_000))
        speed = large["games"] / large["seconds"]
        beside = f"bare batch {per_second(bare)}"
        yield Row(f"tournament games, {game}", per_second(speed), beside, speed / bare, 0.1)
        times = f"{large['seconds']:.1f} s", f"a tenth in {small['seconds']:.1f} s"
        yield Row("1.5 million games", *times, large["seconds"] / small["seconds"], at_most=11)
        yield Row("their memory", f"{large['gb']:.2f} GB", "1 GB", large["gb"], at_most=1)


def engine(peer: Probe) -> Iterator[Row]:
    """Beside the last release, and with no AVX-512."""
    old = releases.environment()
    works = [("batch_steps", game, 2048) for game in GAMES] + [("batch_steps", "alfea", 65_536)]
    for work in works + [("playout_games", game) for game in GAMES]:
        rates = bursts("ours.py", *work, envs=[{}, old, without_avx512()])
        now, then, capped = (per_second(statistics.median(one)) for one in zip(*rates, strict=True))
        gain = statistics.median(now / then for now, then, _ in rates)
        kept = statistics.median(capped / now for now, _, capped in rates)
        yield Row(", ".join(map(str, work)), now, f"{releases.COMMIT} {then}", gain, 0.95)
        yield Row("with no AVX-512", capped, "as the processor is", kept)
    for game in GAMES:
        measure = functools.partial(ours, "start", game)
        now, then = by_turns(now=measure, then=functools.partial(measure, **old)).values()
        times = f"{now:.2f} s", f"{releases.COMMIT} {then:.2f} s"
        yield Row(f"warm start, {game}", *times, now / then, at_most=1.1)


def main() -> None:
    parts = [batch, engine, pettingzoo, playouts, threads, memory, startup, solver, tournaments]
    parts += [recording, strangers, branches, lookahead, tables, ppo, models, server, jax]
    parts += [advice, studies]
    sections = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python that has the peers installed")
    parser.add_argument("only", nargs="*", help=f"any of: {', '.join(sections)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - sections.keys():
        parser.error(f"unknown sections {sorted(unknown)}; choose from {', '.join(sections)}")
    peer, console = functools.partial(probe, arguments.peers, "peers.py"), Console(width=120)
    for name in arguments.only or sections:
        table = Table(name, "spellrace", "beside", "ratio", "goal", box=box.MARKDOWN)
        with console.status(f"measuring {name}"):
            for row in sections[name](peer):
                table.add_row(*row.cells())
        console.print(table)


if __name__ == "__main__":
    main()
