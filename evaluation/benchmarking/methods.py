"""From the agents that a user names to methods, each with its seeds."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.networks import run_files
from ...agents.specs import AgentsLike, Entrant, entrants, file_behind, load, options_of
from ...common import limits
from ...common.errors import InputError
from ...envs.engine.game import Game
from ..fingerprint import weights_digest
from ..roster import Roster, describe

_MOST_ON_A_CURVE = 12


class Seed(NamedTuple):
    """One trained agent of a method."""

    name: str
    source: Any  # a spec; or the agent itself, as for a file, so that workers need no shared disk
    steps: int | None = None  # of its run, where the weights say
    population_steps: int = 0
    run: Path | None = None
    options: str = ""

    def checkpoints(self, game: Game) -> dict[int, "Seed"]:
        """Those that its run kept, thinned out evenly."""
        kept = list(run_files.kept_checkpoints(self.run).items()) if self.run else []
        count = min(len(kept), _MOST_ON_A_CURVE)
        chosen = (kept[round(at * (len(kept) - 1) / max(count - 1, 1))] for at in range(count))
        return {
            steps: Seed(f"{self.run}@{steps}", load(Entrant("", f"{file}{self.options}"), game))
            for steps, file in chosen
        }


def methods_of(agents: AgentsLike, game: Game, roster: Roster) -> dict[str, list[Seed]]:
    """A folder of seeds is one method, and so are all the agents that share a label."""
    methods: dict[str, list[Seed]] = {}
    for label, source in entrants(agents):
        listed = entrants(source) if isinstance(source, list | tuple) else [Entrant(label, source)]
        for one in listed:
            methods.setdefault(label, []).extend(_seeds_in(one, game, roster))
    most = limits.TOURNAMENT_AGENTS.most
    if not 1 <= len(methods) <= most:
        raise InputError(f"a benchmark takes 1 to {most} methods, not {len(methods)}")
    for label, seeds in methods.items():
        _check_different(label, seeds, roster)
    return methods


def _seeds_in(named: Entrant, game: Game, roster: Roster) -> Iterator[Seed]:
    label, source = named
    if (path := file_behind(source)) is None:
        roster.agent(source)  # so that a wrong one is refused before any work
        yield Seed(source if isinstance(source, str) else label, source)
        return
    for run in run_files.runs_in(path):
        agent, folder = (
            load(Entrant("", f"{run}{options_of(source)}"), game),
            run_files.run_behind(run),
        )
        # A run is charged for all its steps, whichever of them gave the best weights.
        last = folder / run_files.LAST_WEIGHTS
        file = last if folder == run and last.exists() else run_files.weight_files(run)[-1]
        curve = folder if folder.is_dir() else None
        yield Seed(os.fspath(run), agent, *_steps_behind(file), curve, options_of(source))


def _steps_behind(file: Path) -> tuple[int | None, int]:
    """Those that a file's network learned from, and those that its population did."""
    origin = run_files.origin_of(file)
    steps, training = origin.get("steps"), origin.get("training")
    training = training if isinstance(training, dict) else {}
    sizes = [training.get(name) for name in ("population", "population_steps")]
    members, each = (size if isinstance(size, int) else 0 for size in sizes)
    return steps if isinstance(steps, int) else None, members * each


def _check_different(label: str, seeds: list[Seed], roster: Roster) -> None:
    """Copies of one agent would pass for seeds that agree, and shrink the interval."""
    seen: dict[object, str] = {}
    for seed in seeds:
        agent = roster.agent(seed.source)
        known = isinstance(seed.source, str) or weights_digest(agent)
        identity = describe(seed.source, agent) if known else id(agent)
        if identity in seen:
            raise InputError(
                f"method {label!r} has the same agent twice, as {seen[identity]} and {seed.name}: "
                "its seeds must differ"
            )
        seen[identity] = seed.name
