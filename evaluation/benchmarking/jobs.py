"""The units of a benchmark's work, and the folder that keeps their results."""

import contextlib
import functools
import hashlib
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from ... import __version__
from ...agents.specs import Entrant, factory_behind
from ...common.errors import InputError
from ...common.files import check_format, write_json
from ...common.fingerprints import is_users
from ...common.jobs import run_jobs
from ...common.progress import progress_bar
from ...common.reading import read_json
from ...envs.engine.game import Game
from ..exact.exploitability import exploit
from ..fingerprint import answers_digest, rules_digest, weights_digest
from ..roster import Roster, code_of, describe
from ..statistics import Z95
from .among import Reading, wins_among
from .methods import Seed

FORMAT, VERSION = "spellrace-benchmark-result", 1


class Among(NamedTuple):
    """How often an agent wins with `seats` of the seats, and `company` in the rest."""

    company: Seed
    seats: int
    games: int
    seed: int


class Exact(NamedTuple):
    """How often the exact best response to an agent wins."""


class Bounds(NamedTuple):
    """Two readings: how often a legal response wins, and how often any can at most."""

    seed: int


Cell = Among | Exact | Bounds


class Job(NamedTuple):
    agent: Seed
    cells: tuple[Cell, ...]


def carry_out(
    game: Game,
    roster: Roster,
    jobs: list[Job],
    folder: Path | None,
    workers: int | None,
    ray: bool | str,
    progress: bool,
) -> tuple[list[list[Reading]], int]:
    """Each job's readings, and how many of the jobs the folder already held."""
    files = _files(game, roster, jobs, folder) if folder else [None] * len(jobs)
    found = {at: kept for at, file in enumerate(files) if (kept := _read(file, jobs[at]))}
    missing, reused = [pair for pair in enumerate(jobs) if pair[0] not in found], len(found)
    working = run_jobs(functools.partial(_measure, game, roster), missing, workers, ray)
    with progress_bar("scoring", len(jobs), progress) as report, contextlib.closing(working):
        for (at, job), readings in working:
            found[at] = readings
            if file := files[at]:
                header = {"format": FORMAT, "version": VERSION, "agent": job.agent.name}
                write_json(file, header | {"readings": readings})
            report(len(found))
    return [found[at] for at in range(len(jobs))], reused


def _measure(game: Game, roster: Roster, numbered: tuple[int, Job]) -> list[Reading]:
    def loaded(seed: Seed) -> Entrant:
        return Entrant(seed.name, roster.agent(seed.source))

    def read(agent: Entrant, cell: Cell) -> list[Reading]:
        if isinstance(cell, Exact):
            return [Reading(exploit(game, agent, progress=False).best_response_wins)]
        if isinstance(cell, Bounds):
            found = exploit(game, agent, bounds=True, seed=cell.seed, progress=False)
            value, low, _ = found.legal_wins
            return [
                Reading(value, ((value - low) / Z95) ** 2),
                Reading(found.best_response_wins_at_most),
            ]
        return [wins_among(game, agent, loaded(cell.company), *cell[1:])]

    agent, cells = numbered[1]
    with threadpool_limits(1):  # sums may be ordered by the number of threads
        return [reading for cell in cells for reading in read(loaded(agent), cell)]


def _files(game: Game, roster: Roster, jobs: Iterable[Job], folder: Path) -> list[Path | None]:
    """Named by all that decides a result. None if an agent cannot be recognised again."""
    rules, digests = [__version__, game.identity(), rules_digest(game)], dict[Any, str | None]()

    def digest(seed: Seed) -> str | None:
        key = seed.source if isinstance(seed.source, str) else id(seed.source)
        if key not in digests:
            digests[key] = _digest(game, seed, roster.agent(seed.source))
        return digests[key]

    def file(job: Job) -> Path | None:
        cells = [
            [digest(cell.company), *cell[1:]] if isinstance(cell, Among) else [repr(cell)]
            for cell in job.cells
        ]
        if None in (digest(job.agent), *(cell[0] for cell in cells)):
            return None
        text = json.dumps([rules, digest(job.agent), cells], sort_keys=True)
        return folder / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.json"

    return [file(job) for job in jobs]


def _digest(game: Game, seed: Seed, agent: Any) -> str | None:
    built_in = isinstance(seed.source, str) and not (
        is_users(type(agent)) or factory_behind(seed.source)
    )
    plays = weights_digest(agent) or built_in or answers_digest(game, seed.name, agent)
    return (
        f"{describe(seed.source, agent)} {code_of(seed.source, agent)} {plays}" if plays else None
    )


def _read(file: Path | None, job: Job) -> list[Reading] | None:
    """A result that is damaged counts as missing, and is measured again."""
    if file is None or not file.exists():
        return None
    with contextlib.suppress(InputError, KeyError, TypeError, ValueError):
        stored = read_json(file)
        check_format(stored, FORMAT, VERSION, file)
        readings = [Reading(*map(float, reading)) for reading in stored["readings"]]
        sound = all(0 <= value <= 1 and 0 <= noise < math.inf for value, noise in readings)
        if sound and len(readings) == sum(1 + isinstance(cell, Bounds) for cell in job.cells):
            return readings
    return None
