"""Solving the two-player race, and keeping the solution."""

import contextlib
import hashlib
import json
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from ....common.arrays import Array
from ....common.errors import InputError
from ....common.files import cache_folder, note_use, prune
from ....common.progress import progress_bar
from ....common.tensor_files import read_tensors, write_tensors
from ....envs.engine import registry, rulebook
from ....envs.engine.batch import BatchEnv
from ....envs.engine.game import Game
from ....envs.jit.compiler import compiled_digest
from ....envs.wizard_race.game import WizardRace
from ...solving import Optimal, Solution
from . import iteration
from .bellman import THE_MOVER
from .judging import RaceJudge
from .tables import (
    DIE,
    HERO,
    LANDED,
    SETTLED,
    TURN,
    VILLAIN,
    Tables,
    check_room,
    count_positions,
    empty_tables,
    solvable,
)

FORMAT, VERSION = "spellrace-solution", 1


class RaceSolution(RaceJudge, Solution):
    game: WizardRace

    def __init__(self, game: Game, values: Array, facts: dict[str, Any], cached: bool) -> None:
        super().__init__(solvable(game, float("inf")), values, facts, cached)
        self.first_player_wins = float(values[0, 0, 0, 0, 0])
        self.positions = count_positions(self.game)

    def action_values(self, observations: Array, masks: Array) -> Array:
        return iteration.action_values(self.game, self.tables, THE_MOVER, observations, masks)

    @cached_property
    def tables(self) -> Tables:
        """The later stages of a turn, which follow from its start."""
        check_room(self.game)
        tables = empty_tables(self.game)
        tables.values[HERO, TURN, :, :, ::2] = self._values
        tables.values[VILLAIN, TURN, :, :, ::2] = 1 - self._values
        for stage in (SETTLED, LANDED, DIE):
            iteration.sweep(self.game, tables, (stage,), roles=1)
        return tables


def solve(game: Game, cache: bool, memory_limit_gb: float, progress: bool) -> Solution:
    # A solution made under a raised limit stays usable by `optimal`.
    solution = _kept_solution(game) if cache else None
    race = solvable(game, memory_limit_gb if solution is None else float("inf"))
    iteration.check_turn_limit(race)
    if solution is None:
        solution = _solved_and_kept(race, progress) if cache else _fresh_solution(race, progress)
    if 2 * solution._facts["long_game"] > race.settings.max_turns:
        evidence = f"one optimal game in a thousand has {solution._facts['long_game']:,} decisions"
        raise iteration.limit_matters(race, evidence)
    return solution


def is_solved(game: Game) -> bool:
    return _kept_solution(game) is not None


def _kept_solution(game: Game) -> Solution | None:
    """The cache's, unless it is missing or damaged, or other rules or another solver made it."""
    path = _cache_path(game)
    with contextlib.suppress(InputError):
        header, tensors = read_tensors(path, FORMAT, VERSION)
        race = solvable(game, float("inf"))
        if (header.get("key"), header.get("made_by")) == (path.stem, _made_by(race)):
            note_use(path)
            return RaceSolution(race, tensors["values"], header["facts"], cached=True)
    return None


def _solved_and_kept(game: WizardRace, progress: bool) -> Solution:
    path = _cache_path(game)
    with _solving_alone(path):
        if (solution := _kept_solution(game)) is not None:  # another process was first
            return solution
        solution = _fresh_solution(game, progress)
        header = {"key": path.stem, "made_by": _made_by(game), "facts": solution._facts}
        with contextlib.suppress(OSError, InputError):  # no cache is no reason to lose the answer
            prune(path.parent.iterdir())
            tensors = {"values": solution._values}
            write_tensors(path, FORMAT, VERSION, header | game.identity(), tensors)
        return solution


def _made_by(game: WizardRace) -> str:
    """The solver with all the constants that it reads, the rules, and the board as built."""
    board = registry.load(game, max_turns=1, first_player=0).board
    solver = iteration.converge_optimal, iteration.tolerance_for, empty_tables
    return compiled_digest([*solver, rulebook.apply_move, board], [game.state_type])


@contextlib.contextmanager
def _solving_alone(path: Path) -> Iterator[None]:
    """Make other processes wait for this solution, where the cache can be written."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_suffix(".lock"), fallback_to_soft=False))
        yield


def _fresh_solution(game: WizardRace, progress: bool) -> Solution:
    check_room(game)
    began, tolerance = time.perf_counter(), iteration.tolerance_for(game)
    with progress_bar(f"solving {game.label}", 1, progress) as report:
        values, error, sweeps = iteration.converge_optimal(
            game, empty_tables(game), tolerance, report
        )
    facts = {"error_bound": error, "sweeps": sweeps}
    solution = RaceSolution(game, values, facts, cached=False)
    facts["long_game"] = _long_game(Optimal(solution))
    facts["seconds"] = time.perf_counter() - began
    return solution


def _long_game(agent: Optimal) -> int:
    """The length in decisions that only `LONG_SHARE` of the agent's games with itself exceed."""
    batch = BatchEnv(agent.game, iteration.TRIAL_GAMES, autoreset=False)
    step, rng, length = batch.reset(), np.random.default_rng(0), 0
    actions = np.zeros(step.acting.shape, np.int64)
    while step.acting.sum() > iteration.TRIAL_GAMES * iteration.LONG_SHARE:
        acting = step.acting
        actions[acting] = agent.act(step.observations[acting], step.masks[acting], rng)
        step, length = batch.step(actions), length + 1
    return length


def _cache_path(game: Game) -> Path:
    settings = game.settings.plain() | dict.fromkeys(game.settings.unseen)
    described = json.dumps([game.name, game.version, VERSION, settings], sort_keys=True)
    key = hashlib.sha256(described.encode()).hexdigest()[:24]
    return cache_folder() / "solutions" / f"{key}.safetensors"
