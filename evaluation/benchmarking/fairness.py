"""Whether a method's score is what it seems: its seeds, its steps and whom it learned among."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...agents.networks import run_files
from ...agents.networks.weights import stated_origin, weights_digest
from ...agents.search.guided import guide_of
from ...agents.specs import file_behind, guide_behind
from ...common.errors import InputError
from ..fingerprint import Fingerprint
from ..provenance import Provenance, is_named_by_step, steps_of_run
from ..roster import Roster
from .measures import Measure
from .methods import TrainedAgent

_ROUNDING = 1.05  # a run ends with a whole rollout, so it may pass its steps by a little
_FREE = ("seed", "device", "threads", "keep_checkpoints", "checkpoint_steps")


def judged(
    measure: Measure, label: str, seeds: Sequence[TrainedAgent], roster: Roster
) -> dict[str, Any]:
    """The keys of a method's row that say so. Copies among its seeds are refused."""
    for seed in seeds:
        measure.check(seed)
    behind = [roster.fingerprint(*seed).provenance for seed in seeds]
    steps, complete = max(one.steps for one in behind), all(one.complete for one in behind)
    trained = steps > 0 or any(_origin(seed, roster) for seed in seeds)
    over_budget = steps > _ROUNDING * measure.setup.task.steps
    held_out = measure.held_out(Provenance().among(behind))
    cautions = [*_look_alikes(label, seeds, roster), *_odd_seeds(seeds, roster)]
    if held_out:
        cautions.insert(0, f"{measure.held_out_words} ({', '.join(held_out)})")
    return {
        "standard": complete and not (measure.setup.changes or over_budget or held_out),
        "steps": steps if complete and trained else None,
        "steps_known": complete,
        "steps_at_least": steps,
        "population_steps": max(one.population_steps for one in behind),
        "branched_steps": max(one.branched_steps for one in behind),
        "over_budget": over_budget,
        "held_out": held_out,
        "cautions": cautions,
    }


def _look_alikes(label: str, seeds: Sequence[TrainedAgent], roster: Roster) -> Iterator[str]:
    """Copies of one agent would pass for seeds that agree, and shrink the interval."""
    seen: dict[object, tuple[TrainedAgent, Fingerprint]] = {}
    for seed in seeds if len(seeds) > 1 else ():
        own = roster.fingerprint(*seed)
        first, theirs = seen.setdefault(own.plays or id(own.agent), (seed, own))
        if first is seed:
            continue
        if weights_digest(own.agent) and own.description != theirs.description:
            yield f"{first.name} and {seed.name} have the same weights"
            continue
        if _are_copies(own, theirs):
            raise InputError(
                f"method {label!r} has the same agent twice, as {first.name} and {seed.name}: "
                "its seeds must differ"
            )
        yield f"{first.name} and {seed.name} made the same choices in trial games"


def _are_copies(one: Fingerprint, other: Fingerprint) -> bool:
    """Of two that play alike. Models that were trained apart may well have learned the same."""
    import cloudpickle

    if (
        one.agent is other.agent
        or weights_digest(one.agent)
        or one.is_built_in
        or other.is_built_in
    ):
        return True
    try:
        return bool(cloudpickle.dumps(one.agent) == cloudpickle.dumps(other.agent))
    except Exception:  # a user's object can fail to pickle in any way
        return False


def _odd_seeds(seeds: Sequence[TrainedAgent], roster: Roster) -> list[str]:
    origins = ((seed, _origin(seed, roster)) for seed in seeds)
    runs = [(seed, origin) for seed, origin in origins if isinstance(origin.get("training"), dict)]
    settings = {seed.name: origin["training"] for seed, origin in runs}
    unlike = [*_unfinished(runs), *_other_settings(settings)]
    return [*(unlike or _other_steps(seeds, roster)), *_same_seeds(settings)]


def _unfinished(runs: Sequence[tuple[TrainedAgent, dict[str, Any]]]) -> Iterator[str]:
    for seed, origin in runs:
        path = file_behind(guide_behind(seed.source) or seed.source)
        file = path and run_files.weight_files(path)[-1]
        if file and not is_named_by_step(file, origin):
            reached, planned = steps_of_run(file, origin), origin["training"].get("steps")
            if isinstance(planned, int) and reached < planned:
                yield f"{seed.name} is unfinished, at {reached:,} of {planned:,} steps"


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


def _other_steps(seeds: Sequence[TrainedAgent], roster: Roster) -> Iterator[str]:
    behind = ((roster.fingerprint(*seed).provenance, seed.name) for seed in seeds)
    known = sorted((one.steps, name) for one, name in behind if one.complete)
    if known and known[-1][0] > _ROUNDING * known[0][0]:
        (fewest, short), (most, long) = known[0], known[-1]
        yield f"{short} has {fewest:,} steps, and {long} {most:,}"


def _same_seeds(settings: dict[str, dict[str, Any]]) -> Iterator[str]:
    """As two checkpoints of one run are."""
    seen: dict[str, str] = {}
    for name, own in settings.items():
        if own.get("seed") is not None and (first := seen.setdefault(repr(own), name)) != name:
            yield f"{first} and {name} were trained with the same seed"


def _origin(seed: TrainedAgent, roster: Roster) -> dict[str, Any]:
    return stated_origin(guide_of(roster.agent(seed.source)))
