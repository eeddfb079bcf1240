"""From the agents that a user names to methods, each with its seeds."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...agents.networks import run_files
from ...agents.networks.weights import stated_origin
from ...agents.specs import (
    AgentsLike,
    Entrant,
    carried,
    entrants,
    file_behind,
    options_of,
    spec_of,
    split_options,
    with_weights,
)
from ...common import limits
from ...common.errors import InputError
from ...envs.engine.game import Game
from ..agent_cache import AgentCache

_MOST_ON_A_CURVE = 12


class TrainedAgent(NamedTuple):
    """What one seed of a method came to, or a fixed co-player."""

    name: str
    source: Any  # as `carried` leaves it

    def checkpoints(self, cache: AgentCache) -> dict[int, "TrainedAgent"]:
        """Those that its run kept up to here, thinned out evenly, by all the steps behind each."""
        if (path := file_behind(self.source)) is None:
            return {}
        run, origin = run_files.run_behind(path), stated_origin(cache.agent(self.source))
        kept = [
            (steps, file)
            for steps, file in run_files.kept_checkpoints(run).items()
            if steps <= origin.get("run_steps", steps)
        ]
        count = min(len(kept), _MOST_ON_A_CURVE)
        chosen = (kept[round(at * (len(kept) - 1) / max(count - 1, 1))] for at in range(count))
        found = {}
        for steps, file in chosen:
            spec = f"{file}{options_of(self.source)}"
            past = TrainedAgent(*carried(Entrant(f"{run}@{steps}", spec), cache.game))
            found[max(cache.fingerprint(*past).provenance.steps, steps)] = past
        return found


def methods_of(
    agents: AgentsLike, game: Game, any_board: bool = False
) -> dict[str, list[TrainedAgent]]:
    """A folder of seeds is one method, and so are all the agents that share a label.

    With `any_board`, weights are taken whichever settings they were trained on.
    """
    methods: dict[str, list[TrainedAgent]] = {}
    for label, source in entrants(agents):
        for one in [Entrant(label, source)] if isinstance(source, str) else entrants(source):
            methods.setdefault(label, []).extend(_seeds_in(one, game, any_board))
    most = limits.TOURNAMENT_AGENTS.most
    if not 1 <= len(methods) <= most:
        raise InputError(f"a benchmark takes 1 to {most} methods, not {len(methods)}")
    return methods


def _seeds_in(named: Entrant, game: Game, any_board: bool) -> Iterator[TrainedAgent]:
    label, source = named
    if (path := file_behind(source)) is None:
        source = with_weights(named, game).source if any_board else source
        yield TrainedAgent(str(source) if isinstance(source, str) else label, source)
        return
    options = options_of(source)
    if any_board and "strict" not in split_options(source)[1]:
        options += ",strict=false" if options else ":strict=false"
    runs, root = run_files.runs_in(path), run_files.run_behind(path)
    others = {file.parent for file in root.glob(f"*/{run_files.BEST_WEIGHTS}")}
    for other in sorted(others - {*map(run_files.run_behind, runs)}) if runs != [path] else ():
        raise InputError(
            f"{other} would be left out of {label}, as it is not named seed-N. Rename it, or move "
            "it to another folder"
        )
    for run in runs:
        spec = spec_of(run) + options
        yield TrainedAgent(*carried(Entrant(os.fspath(run), spec), game))
