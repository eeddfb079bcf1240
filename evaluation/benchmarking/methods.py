"""From the agents that a user names to methods, each with its seeds."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.networks import run_files
from ...agents.specs import AgentsLike, Entrant, entrants, file_behind, load, options_of, spec_of
from ...common import limits
from ...common.errors import InputError
from ...envs.engine.game import Game
from ..provenance import UNKNOWN, Provenance, provenance_of
from ..roster import Roster

_MOST_ON_A_CURVE = 12


class Seed(NamedTuple):
    """One trained agent of a method."""

    name: str
    source: Any  # a spec; or the agent itself, as for a file, so that workers need no shared disk
    provenance: Provenance = UNKNOWN
    path: Path | None = None  # that names its weights
    options: str = ""

    def checkpoints(self, game: Game) -> dict[int, "Seed"]:
        """Those that its run kept, thinned out evenly, by all the steps behind each."""
        run = self.path and run_files.run_behind(self.path)
        kept = list(run_files.kept_checkpoints(run).items()) if run else []
        count = min(len(kept), _MOST_ON_A_CURVE)
        chosen = (kept[round(at * (len(kept) - 1) / max(count - 1, 1))] for at in range(count))
        found = {}
        for steps, file in chosen:
            agent = load(Entrant("", f"{file}{self.options}"), game)
            found[max(provenance_of(game, None, agent).steps, steps)] = Seed(
                f"{run}@{steps}", agent
            )
        return found


def methods_of(agents: AgentsLike, game: Game, roster: Roster) -> dict[str, list[Seed]]:
    """A folder of seeds is one method, and so are all the agents that share a label."""
    methods: dict[str, list[Seed]] = {}
    for label, source in entrants(agents):
        for one in [Entrant(label, source)] if isinstance(source, str) else entrants(source):
            methods.setdefault(label, []).extend(_seeds_in(one, game, roster))
    most = limits.TOURNAMENT_AGENTS.most
    if not 1 <= len(methods) <= most:
        raise InputError(f"a benchmark takes 1 to {most} methods, not {len(methods)}")
    return methods


def _seeds_in(named: Entrant, game: Game, roster: Roster) -> Iterator[Seed]:
    label, source = named
    if (path := file_behind(source)) is None:
        name = source if isinstance(source, str) else label
        yield Seed(name, source, roster.fingerprint(name, source).provenance)
        return
    runs, root = run_files.runs_in(path), run_files.run_behind(path)
    others = {file.parent for file in root.glob(f"*/{run_files.BEST_WEIGHTS}")}
    for other in sorted(others - {*map(run_files.run_behind, runs)}) if runs != [path] else ():
        warnings.warn(f"{other} is left out of {label}, as it is not named seed-N", stacklevel=4)
    for run in runs:
        spec = spec_of(run) + options_of(source)
        agent = load(Entrant("", spec), game)
        yield Seed(os.fspath(run), agent, provenance_of(game, spec, agent), run, options_of(source))
