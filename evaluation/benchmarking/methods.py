"""From the agents that a user names to methods, each with its seeds."""

import os
from collections.abc import Sequence
from dataclasses import replace

from ...agents.networks import run_files
from ...agents.networks.weights import stated_origin
from ...agents.spec_text import spec_of
from ...agents.specs import (
    AgentSpec,
    ObjectSpec,
    WeightsSpec,
    distinctly_labelled,
    parse_agents,
    parse_spec,
)
from ...agents.text import TextAgent
from ...common.errors import InputError
from ..agent_cache import AgentCache
from .measures import Measure

SUMMARY, DESCRIPTION = "summary.json", "benchmark.json"  # in a folder of results
_MOST_ON_A_CURVE = 12


def methods_of(
    specs: Sequence[AgentSpec], cache: AgentCache, any_board: bool
) -> tuple[dict[str, list[AgentSpec]], list[AgentSpec]]:
    """A folder of seeds is one method, and so are all the agents that share a label.

    The entries that name results come apart. With `any_board`, weights are taken whichever
    settings they were trained on.
    """
    methods: dict[str, list[AgentSpec]] = {}
    results = []
    # Two language models that are listed side by side are no seeds of one method.
    models = [one for one in specs if isinstance(one.held, TextAgent)]
    relabelled = dict(zip(models, distinctly_labelled(models), strict=True))
    for given in specs:
        spec = relabelled.get(given, given)
        for one in parse_agents(spec.held) if isinstance(spec, ObjectSpec) else [spec]:
            if _names_results(one):
                results.append(replace(one, label=spec.label))
            else:
                seeds = map(cache.portable, _seeds_in(one, any_board))
                methods.setdefault(spec.label, []).extend(seeds)
    return methods, results


def checkpoints_of(seed: AgentSpec, cache: AgentCache, measure: Measure) -> dict[int, AgentSpec]:
    """Those that its run kept up to here, thinned out evenly, by the steps that each is charged."""
    if not isinstance(seed, WeightsSpec):
        return {}
    run, origin = run_files.run_behind(seed.path), stated_origin(cache.agent(seed))
    kept = [
        (steps, file)
        for steps, file in run_files.kept_checkpoints(run).items()
        if steps <= origin.get("run_steps", steps)
    ]
    count, options, found = min(len(kept), _MOST_ON_A_CURVE), seed.text.removeprefix(seed.what), {}
    for steps, file in (
        kept[round(at * (len(kept) - 1) / max(count - 1, 1))] for at in range(count)
    ):
        past = cache.portable(parse_spec(f"{file}{options}", f"{run}@{steps}"))
        found[max(measure.charged_steps(cache.fingerprint(past).provenance), steps)] = past
    return found


def _names_results(spec: AgentSpec) -> bool:
    """A run stays an agent, even if a benchmark was written into its folder."""
    if not isinstance(spec, WeightsSpec):
        return False
    if (path := spec.path).is_file():
        return path.suffix.lower() == ".json"
    is_run = (path / run_files.BEST_WEIGHTS).exists() or run_files.seeds_in(path)
    return not is_run and any((path / name).exists() for name in (SUMMARY, DESCRIPTION))


def _seeds_in(spec: AgentSpec, any_board: bool) -> list[AgentSpec]:
    """Each is labelled by what it is, as the label that it came with is its method's."""
    if not isinstance(spec, WeightsSpec):
        return [replace(spec, label=spec.text or spec.label)]
    path, options = spec.path, spec.text.removeprefix(spec.what)
    if any_board and "strict" not in spec.options:
        options += ",strict=false" if options else ":strict=false"
    runs, root = run_files.runs_in(path), run_files.run_behind(path)
    others = {file.parent for file in root.glob(f"*/{run_files.BEST_WEIGHTS}")}
    for other in sorted(others - {*map(run_files.run_behind, runs)}) if runs != [path] else ():
        raise InputError(
            f"{other} would be left out of {spec.label}, as it is not named seed-N. Rename it, or "
            "move it to another folder"
        )
    return [parse_spec(spec_of(run) + options, os.fspath(run)) for run in runs]
