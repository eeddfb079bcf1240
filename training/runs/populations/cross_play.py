"""How a population's members do with each other, and how much they differ."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....agents.player import LabelledAgent, Player, Side
from ....agents.population import Population
from ....agents.specs import parse_spec
from ....common.arrays import Array
from ....common.files import write_json
from ....envs.engine.batch import Step
from ....envs.engine.randomness import derive_seed
from ....evaluation.playing import among_by_turns, play_sides
from ....evaluation.results import estimates_of, payoff_of
from ....evaluation.statistics import Estimate
from ..plan import Plan
from .members import finished

FORMAT, VERSION = "spellrace-population", 1
_MOST_MEMBERS, _MOST_GAMES, _COMPARED_GAMES = 16, 1024, 128


def write_figures(
    plan: Plan, members: Sequence[Plan], more: Mapping[str, list[Any]]
) -> dict[str, Any]:
    """The figures of its first members, which are also written to the population's folder."""
    shown = [*map(finished, members[:_MOST_MEMBERS])]
    figures = {
        "format": FORMAT,
        "version": VERSION,
        "method": plan.settings.population_method,
        "members": [label for label, _ in shown],
        "steps": sum(member.folder.checkpointed_steps() for member in members),
        "games": min(plan.settings.evaluation_games, _MOST_GAMES),
        "figure": payoff_of(plan.game).figure,
        "cross_play": [[payoff_among(plan, a, b).to_dict() for b in shown] for a in shown],
        "disagreement": _disagreement(plan, shown),
        **{name: by_member[:_MOST_MEMBERS] for name, by_member in more.items()},
    }
    write_json(plan.folder.population_figures, figures)
    return figures


def payoff_among(plan: Plan, one: LabelledAgent | None, others: LabelledAgent | None) -> Estimate:
    """None stands for random play."""
    game, games = plan.game, min(plan.settings.evaluation_games, _MOST_GAMES)
    ours, theirs = (agent or parse_spec("random").labelled(game) for agent in (one, others))
    results = among_by_turns(
        game, ours, theirs, games, derive_seed(plan.settings.seed, "cross-play")
    )
    figure = payoff_of(game).figure
    return estimates_of(game, {figure: results[figure][0]})[figure]


def _disagreement(plan: Plan, members: Sequence[LabelledAgent]) -> float | None:
    """How often two members would choose differently, over the real choices of games among all."""
    game, rng, differ = plan.game, np.random.default_rng(0), list[Array]()
    onlookers = [Player(*member, game, _COMPARED_GAMES) for member in members]

    def compare(step: Step, played: Array) -> None:
        slots, seats = step.acting.nonzero()
        is_open = step.masks[slots, seats].sum(axis=1) > 1
        choices = [one.choose(step, slots, seats, rng)[is_open] for one in onlookers]
        differ.extend(ours != theirs for ours, theirs in itertools.combinations(choices, 2))

    everyone: Any = Population([agent for _, agent in members])
    side = Side(Player("population", everyone, game, _COMPARED_GAMES), rng)
    play_sides(game, [side], plan.settings.seed, np.arange(_COMPARED_GAMES), compare)
    return float(np.concatenate(differ).mean()) if any(map(len, differ)) else None
