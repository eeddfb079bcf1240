"""Finding the provenance of any agent."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from ..agents.built_in import BUILT_IN
from ..agents.interface import Agent
from ..agents.networks import weights
from ..agents.networks.base import BaseNetwork
from ..agents.networks.provenance import (
    PARTNER_STEPS,
    PARTNERS,
    SHIPPED,
    STEPS,
    UNKNOWN,
    Effort,
    Provenance,
)
from ..agents.population import Population
from ..agents.search import GuidedSearch
from ..agents.series import Crowd
from ..agents.spec_text import split_options
from ..agents.specs import (
    AgentSpec,
    BuiltInSpec,
    PopulationSpec,
    parse_agent,
    parse_spec,
)
from ..common.errors import InputError
from ..common.fingerprints import code_digest
from ..envs.engine.game import Game

MAY_CHANGE_ON_RESUME = ("steps", "device", "threads", "learner", "keep_checkpoints")


def provenance_of(game: Game, spec: AgentSpec, agent: Agent) -> Provenance:
    """Of the agent that was loaded from `spec`. A population has its costliest member's steps."""
    members = provenances_of(game, spec, agent)
    record = max(members, key=lambda member: member.steps)
    for member in members:
        record = record.inheriting(member._replace(runs={}))
    return record


def provenances_of(game: Game, spec: AgentSpec, agent: Agent) -> list[Provenance]:
    """Of each single agent that it may turn out to be."""
    if isinstance(agent, GuidedSearch):
        guide = str(spec.options["guide"]) if spec.what == "search" else agent.guide
        return provenances_of(game, parse_agent(guide), agent.guide)
    if isinstance(agent, Crowd) and agent.guide is not None:
        return provenances_of(game, parse_agent(agent.guide), agent.guide)
    if isinstance(agent, Population):
        specs = spec.members if isinstance(spec, PopulationSpec) else [spec] * len(agent.members)
        return [
            record
            for at, member in enumerate(agent.members)
            if agent.weights is None or agent.weights[at]
            for record in provenances_of(game, specs[at], member)
        ]
    if isinstance(agent, BaseNetwork):
        record = recorded_in(weights.stated_origin(agent), game)
    elif hasattr(agent, "module"):  # a torch module, which has learned who knows where
        record = UNKNOWN
    else:
        record = Provenance() if isinstance(spec, BuiltInSpec) else Provenance().lacking(STEPS)
    return [record.meeting(marks(agent))]


def marks(agent: Agent) -> frozenset[str]:
    """What shows it as a partner under any name: its weights, or else its class and its bases."""
    if digest := weights.weights_digest(agent):
        return frozenset([digest])
    return frozenset(map(class_mark, type(agent).__mro__[:-1]))


def class_mark(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}.{kind.__qualname__}"  # a module may move


def recorded_in(origin: Mapping[str, Any], game: Game) -> Provenance:
    """What the `origin` of a weights file, or a run's description, comes to."""
    if "provenance" in origin:
        record = Provenance.from_dict(origin["provenance"])
    else:
        record = _pieced_together(origin, game)
    if origin.get("shipped"):
        runs = {SHIPPED + run.removeprefix(SHIPPED): one for run, one in record.runs.items()}
        record = Provenance(runs, {}, record.met, record.unknown & {STEPS})
    return record.inheriting(UNKNOWN) if origin.get("altered") else record


def run_id(origin: Mapping[str, Any]) -> str:
    """The same for all of a run's files. Those that state none go by what the run began with."""
    if isinstance(origin.get("run"), str):
        return str(origin["run"])
    training = origin.get("training")
    if isinstance(training, Mapping):
        training = {name: training[name] for name in training if name not in MAY_CHANGE_ON_RESUME}
    began = [training, origin.get("before"), training is None and origin]
    return code_digest([json.dumps(began, sort_keys=True)])[:16]


def _pieced_together(origin: Mapping[str, Any], game: Game) -> Provenance:
    """For a file that has no record: one from before 0.4.0, or a user's own `origin`."""
    run, training = run_id(origin), origin.get("training")
    training = training if isinstance(training, Mapping) else {}
    others = training.get("others")
    others = [str(other) for other in others] if isinstance(others, list) else []
    rollout = _count(origin, "rollout_steps")
    rollout = rollout or _count(training, "streams") * _count(training, "rollout")
    has_trained_partners = not all(map(_is_built_in, others))
    if "behind" in origin:  # as `export` summed it up
        record = _from_totals(origin["behind"], run)._replace(rollout_steps=rollout)
    else:
        if origin.get("before"):
            record = _from_totals(origin["before"], f"before_{run}")
        else:
            record = _from_start(game, training.get("start_from")).meeting(others)
            record = record.lacking(*[PARTNERS] * (has_trained_partners or not training))
        steps = max(_count(origin, "steps"), _count(origin, "run_steps"))
        population = _count(training, "population") * _count(training, "population_steps")
        record = record.after(run, Effort(steps, _count(origin, "branched_steps")), rollout)
        record = record.inheriting(Provenance(partner_runs={f"population_{run}": population}))
        record = record.lacking(*[STEPS] * (not isinstance(origin.get("steps"), int)))
    if "imported_from" in origin:  # nobody was asked what lay behind it
        return record.inheriting(UNKNOWN)
    return record.lacking(*[PARTNER_STEPS] * has_trained_partners)


def _from_totals(stored: Any, run: str) -> Provenance:
    match stored:
        case {"steps": int(steps), "complete": bool(complete), "met": list(met)} if steps >= 0:
            record = Provenance(
                {run: Effort(steps, _count(stored, "branched_steps"))},
                {f"population_{run}": _count(stored, "population_steps")},
            ).meeting(map(str, met))
            return record if complete else record.inheriting(UNKNOWN)
    return UNKNOWN


def _from_start(game: Game, start: Any) -> Provenance:
    """A file may not make us open others, so only a built-in start is followed up."""
    if not start:
        return Provenance()
    with contextlib.suppress(InputError):
        spec = parse_spec(str(start))
        if all(isinstance(one, BuiltInSpec) for one in (spec, *spec.all_parts())):
            return provenance_of(game, spec, spec.load(game))
    return UNKNOWN


def _count(stored: Mapping[str, Any], name: str) -> int:
    return max(value, 0) if isinstance(value := stored.get(name), int) else 0


def _is_built_in(stored: object) -> bool:
    return isinstance(stored, str) and split_options(stored)[0] in BUILT_IN
