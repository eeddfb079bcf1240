"""Checking a folder's stored games before they are used again.

Every one is played again by today's rules. Each agent is then asked again, in the very positions
and with the generator that it had: in one unit (one a seat, where it can see its seat) or, if its
code has been edited, in all its units. A named language model that is unchanged is spared.
"""

import dataclasses
import functools
import math
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...agents.answers import unplayed
from ...agents.player import AgentError
from ...agents.specs import parse_spec
from ...agents.text.agent import is_named_model
from ...common.arrays import Array
from ...common.errors import InputError
from ...common.progress import Report
from ...envs.engine.batch import Step
from ..workforce import Workforce
from . import units
from .move_log import Script
from .plan import Plan, Unit
from .store import Edits, TournamentStore

_ROUNDING_SHARE = 1e-4  # of a network's choices, which another processor's sums may tip
_SIGMAS = 5
_UNREPEATABLE = (
    "agent {!r} does not play the same way twice, so its stored games could be checked only "
    "roughly. An agent that draws only from `rng` is checked exactly"
)


class _Disagreements(NamedTuple):
    """Counts of one agent's choices."""

    made: int
    unlike_stored: int
    unlike_itself: int  # when asked a second time


def audit(plan: Plan, store: TournamentStore, edits: Edits, workforce: Workforce) -> set[Unit]:
    """The stored units, if they are what `plan` would play now."""
    sound: set[Unit] = set()
    unrepeatable: set[str] = set()
    named = {at for at, one in enumerate(plan.agents) if is_named_model(plan.cache.agent(one))}
    spared = list(named - edits.code - edits.attributes) if edits.are_known else []
    with workforce.bar("checking stored games", plan.games) as report:
        scripts = _scripts(plan, store, edits.code, sound, report)
        with workforce.run(functools.partial(_ask_again, plan, spared), scripts) as asked:
            for _, tallies in asked:
                for agent, tally in tallies.items():
                    _judge(plan, store, agent, tally, edits)
                    if tally.unlike_itself:
                        unrepeatable.add(plan.labels[agent])
    for label in sorted(unrepeatable):
        warnings.warn(_UNREPEATABLE.format(label), stacklevel=3)
    return sound


def _scripts(
    plan: Plan, store: TournamentStore, edited: set[int], sound: set[Unit], report: Report
) -> Iterator[tuple[Unit, Script]]:
    """Hold each unit to the rules, add it to `sound`, and yield those to ask the agents about."""
    asked: set[tuple[int, int]] = set()
    done, sees_seat = 0, "seat" in plan.game.layout
    for unit, table in store.stored(plan):
        script = units.script_of(plan, unit, table)
        if script is None:
            raise InputError(
                f"{store.folder} holds games that the rules of {plan.game.label} do not give: "
                "the rules have changed since. Choose another --out"
            )
        sound.add(unit)
        report(done := done + unit.games)
        seated = (enumerate(plan.seatings[at]) for at in unit.seatings)
        parts = {(agent, seat * sees_seat) for seating in seated for seat, agent in seating}
        if edited.intersection(agent for agent, _ in parts) or parts - asked:
            asked |= parts
            yield unit, script


class _Prompter:
    """Notes what the agents choose, and has the stored actions played instead."""

    def __init__(self, script: Script) -> None:
        self._script, self._next = script, script.starts[:-1].copy()
        self.answers, self.seats = np.zeros((2, len(script.actions)), np.uint8)

    def __call__(self, step: Step, actions: Array) -> None:
        for seat in range(actions.shape[1]):
            slots = step.acting[:, seat].nonzero()[0]
            places = self._next[slots]
            self.answers[places], self.seats[places] = actions[slots, seat], seat
            actions[slots, seat] = self._script.actions[places]
            self._next[slots] += 1


def _ask_again(
    plan: Plan, spared: list[int], job: tuple[Unit, Script]
) -> dict[int, _Disagreements]:
    unit, script = job
    agents = [
        parse_spec("random", one.label) if at in spared else one
        for at, one in enumerate(plan.agents)
    ]
    plan, seated = dataclasses.replace(plan, agents=agents), plan.seated_in(unit).astype(np.uint8)
    games = np.arange(unit.games, dtype=np.uint16).repeat(np.diff(script.starts))
    first = second = _Prompter(script)
    try:
        with unplayed(asking=True):
            units.play_with(plan, unit, first)
            choosers = seated[games, first.seats]
            if (unlike := (first.answers != script.actions) & ~np.isin(choosers, spared)).any():
                units.play_with(plan, unit, second := _Prompter(script))
    except AgentError as error:
        error.args = (f"stored games are reused only once they are checked, but {error}",)
        raise
    counted = (True, unlike, first.answers != second.answers)
    return {
        agent: _Disagreements(*(int(np.sum((choosers == agent) & which)) for which in counted))
        for agent in np.unique(seated).tolist()
    }


def _judge(
    plan: Plan, store: TournamentStore, agent: int, tally: _Disagreements, edits: Edits
) -> None:
    made, unlike_stored, unlike_itself = tally
    if unlike_itself and agent not in edits.code | edits.attributes:
        allowed = unlike_itself + _SIGMAS * math.sqrt(unlike_stored + unlike_itself)
    else:
        rounds = plan.cache.fingerprint(plan.agents[agent]).may_round_differently
        allowed = rounds * math.ceil(_ROUNDING_SHARE * made)
    if unlike_stored > allowed:
        raise InputError(
            f"agent {plan.labels[agent]!r} has changed since it played the games in "
            f"{store.folder}: asked again, it differs in {unlike_stored:,} of {made:,} actions. "
            "Choose another --out, or delete that folder"
        )
