"""Whether a method's score is what it seems: its seeds, its steps and whom it learned among."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from ...agents.networks.provenance import PARTNER_STEPS, PARTNERS, SHIPPED, STEPS, Provenance
from ...agents.networks.weights import stated_origin
from ...agents.search.guided import guide_of
from ...agents.specs import AgentSpec
from ...common.errors import InputError
from ..agent_cache import AgentCache
from ..fingerprint import Fingerprint
from .measures import Measure

_MOST_ROUNDING = 1.05  # however long a rollout is
_FREE = ("seed", "device", "threads", "keep_checkpoints", "checkpoint_steps")


def judged(
    measure: Measure, label: str, seeds: Sequence[AgentSpec], cache: AgentCache
) -> dict[str, Any]:
    """The keys of a method's row that say so. Copies among its seeds are refused."""
    for seed in seeds:
        measure.check(seed)
    behind = [cache.fingerprint(seed).provenance for seed in seeds]
    together = functools.reduce(Provenance.inheriting, behind)
    steps, complete = max(one.steps for one in behind), STEPS not in together.unknown
    trained = steps > 0 or any(_origin(seed, cache) for seed in seeds)
    over_budget = any(_exceeds(one, measure) for one in behind)
    held_out = measure.held_out(together)
    may_have_met = bool(measure.held_out_words) and PARTNERS in together.unknown and not held_out
    uncounted = measure.charges_partners and PARTNER_STEPS in together.unknown
    cautions = [
        *[f"{measure.held_out_words} ({', '.join(held_out)})"] * bool(held_out),
        *["whom it or its partners learned among is not declared"] * (may_have_met and complete),
        *["some partners' steps are not recorded" + ", so no standard score" * uncounted]
        * (PARTNER_STEPS in together.unknown),
        *_look_alikes(label, seeds, cache),
        *_odd_seeds(seeds, cache),
    ]
    doubts = measure.setup.changes, not complete, over_budget, held_out, may_have_met, uncounted
    return {
        "standard": not any(doubts),
        "steps": steps if complete and trained else None,
        "steps_known": complete,
        "steps_at_least": steps,
        "partners_known": PARTNERS not in together.unknown,
        "population_steps": max(one.partner_steps for one in behind),
        "branched_steps": max(one.branched_steps for one in behind),
        "over_budget": over_budget,
        "held_out": held_out,
        "cautions": cautions,
    }


def _exceeds(record: Provenance, measure: Measure) -> bool:
    """By more than the rounding up of each charged run to a whole rollout."""
    partners = [run for run in record.partner_runs if not run.startswith(SHIPPED)]
    budget, runs = measure.setup.task.steps, 1 + len(partners) * measure.charges_partners
    most = min(budget + runs * max(record.rollout_steps - 1, 0), _MOST_ROUNDING * budget)
    return measure.charged_steps(record) > most


def _look_alikes(label: str, seeds: Sequence[AgentSpec], cache: AgentCache) -> Iterator[str]:
    """Copies of one agent would pass for seeds that agree, and shrink the interval."""
    seen: dict[object, tuple[AgentSpec, Fingerprint]] = {}
    for seed in seeds if len(seeds) > 1 else ():
        own = cache.fingerprint(seed)
        first, theirs = seen.setdefault(own.plays or id(own.agent), (seed, own))
        if first is seed:
            continue
        if own.weights and own.description != theirs.description:
            yield f"{first.label} and {seed.label} have the same weights"
            continue
        if _are_copies(own, theirs):
            raise InputError(
                f"method {label!r} has the same agent twice, as {first.label} and {seed.label}: "
                "its seeds must differ"
            )
        yield f"{first.label} and {seed.label} made the same choices in trial games"


def _are_copies(one: Fingerprint, other: Fingerprint) -> bool:
    """Of two that play alike. Models that were trained apart may well have learned the same."""
    import cloudpickle

    if one.agent is other.agent or one.weights or one.is_built_in or other.is_built_in:
        return True
    try:
        return bool(cloudpickle.dumps(one.agent) == cloudpickle.dumps(other.agent))
    except Exception:  # a user's object can fail to pickle in any way
        return False


def _odd_seeds(seeds: Sequence[AgentSpec], cache: AgentCache) -> list[str]:
    origins = ((seed, _origin(seed, cache)) for seed in seeds)
    runs = [(seed, origin) for seed, origin in origins if isinstance(origin.get("training"), dict)]
    settings = {seed.label: origin["training"] for seed, origin in runs}
    unlike = [*_unfinished(runs), *_other_settings(settings)]
    _refuse_same_seeds(settings)
    return unlike or list(_other_steps(seeds, cache))


def _unfinished(runs: Sequence[tuple[AgentSpec, dict[str, Any]]]) -> Iterator[str]:
    for seed, origin in runs:
        reached, planned = origin.get("run_steps"), origin["training"].get("steps")
        known = isinstance(reached, int) and isinstance(planned, int)
        if known and reached < planned and not origin.get("named_by_step"):
            yield f"{seed.label} is unfinished, at {reached:,} of {planned:,} steps"


def _other_settings(settings: dict[str, dict[str, Any]]) -> Iterator[str]:
    def differing(ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
        # What only one has, an early release had not yet.
        return [key for key in ours if key not in _FREE and ours[key] != theirs.get(key, ours[key])]

    kinds: dict[str, int] = {}  # the first seed of each kind, and how many are like it
    for name, own in settings.items():
        first = next((one for one in kinds if not differing(own, settings[one])), name)
        kinds[first] = kinds.get(first, 0) + 1
    usual = max(kinds, key=kinds.__getitem__, default="")
    for name, own in settings.items():
        if other := differing(own, settings[usual]):
            yield f"{name} has other settings than {usual} ({', '.join(other)})"


def _other_steps(seeds: Sequence[AgentSpec], cache: AgentCache) -> Iterator[str]:
    behind = ((cache.fingerprint(seed).provenance, seed.label) for seed in seeds)
    known = sorted((one.steps, name) for one, name in behind if STEPS not in one.unknown)
    if known and known[-1][0] > _MOST_ROUNDING * known[0][0]:
        (fewest, short), (most, long) = known[0], known[-1]
        yield f"{short} has {fewest:,} steps, and {long} {most:,}"


def _refuse_same_seeds(settings: dict[str, dict[str, Any]]) -> None:
    """Two checkpoints of one run would pass for seeds that agree."""
    seen: dict[str, str] = {}
    for name, own in settings.items():
        if own.get("seed") is not None and (first := seen.setdefault(repr(own), name)) != name:
            raise InputError(
                f"{first} and {name} were trained with the same seed, so are not two seeds of a "
                "method. Give each a label of its own"
            )


def _origin(seed: AgentSpec, cache: AgentCache) -> dict[str, Any]:
    return stated_origin(guide_of(cache.fingerprint(seed).agent))
