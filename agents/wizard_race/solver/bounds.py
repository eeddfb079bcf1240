"""Two responses to an agent with secrets: one that is told them, and a legal one.

The secrets are its hand, which is told late, and in a mixture, which member is playing.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....common.arrays import Array
from ....common.errors import InputError, brief
from ....envs.engine.batch import Step
from ....envs.engine.game import Game
from ....envs.wizard_race import effects
from ....envs.wizard_race import records as r
from ....envs.wizard_race.game import WizardRace
from ...exact import ExactPolicy, mixture_of
from ...interface import only_actions
from ...solving import MEMORY_LIMIT_GB, ToldResponse
from ...specs import load
from . import belief, hands, iteration
from .response import Contest
from .tables import HERO, VILLAIN, Tables, check_room, possible_hands, solvable

_LATE = (
    "the agent's hand one turn late: a freshly drawn card stays unknown until the agent next has a "
    "turn or a choice, or a spell is cast at it"
)


class ToldContest(Contest, ToldResponse):
    def __init__(self, game: WizardRace, villain: ExactPolicy, progress: bool) -> None:
        super().__init__(game, None, villain, progress, late=not game.open_hands)
        self.told = "" if game.open_hands else _LATE
        self._heros_hands = hands.dealt_chances(game)  # how often the meters have seen each

    def meter(self, seat: int, games: int) -> "_Meter":
        return _Meter(self.game, self._tables, seat, games, self._heros_hands)

    def villains_values(self, observations: Array, masks: Array) -> Array:
        """Averaged over the hero's hands, as not knowing those is no mistake."""
        if self.game.open_hands:
            return super().villains_values(observations, masks)
        beliefs = hands.beliefs_by_size(self.game, observations, self._heros_hands)
        return iteration.action_values(
            self.game, self._tables, VILLAIN, observations, masks, beliefs
        )


class Believer:
    """Keeps the chance of each member of a mixture with each hand, and averages values over those.

    Its memory is that belief, and its last observation and action.
    """

    name = "responder"

    def __init__(self, game: WizardRace, members: list[Tables], chances: Sequence[float]) -> None:
        self.game, self._members, self._chances = game, members, np.array(chances)
        self._shape = len(members), len(possible_hands(game))
        self.memory_size = math.prod(self._shape) + game.observation_size + 1

    def beliefs(self, observations: Array, memory: Array) -> Array:
        """(n, members, hands), for observations that have been checked."""
        flat, earlier = np.split(memory[:, :-1], [math.prod(self._shape)], axis=1)
        before = flat.astype(float).reshape(-1, *self._shape)
        known, actions = flat.sum(axis=1) > 0, memory[:, -1].astype(np.int64)
        played = actions[known, None] == np.arange(self.game.num_actions)
        hands.check_tabulated(self.game, earlier[known], played)
        chances = np.where(known[:, None], before.sum(axis=2), self._chances)
        found, alone = np.zeros(before.shape), len(self._members) == 1
        # Nothing is learned before the first move.
        moved = known | np.any([hands.positions(self.game, observations, at) for at in (0, 1)], 0)
        for member, tables in enumerate(self._members):
            rows = np.flatnonzero((chances[:, member] > 0) & (moved | alone))
            chance = chances[rows, member, None]
            past = earlier[rows], (actions * known)[rows], before[rows, member] / chance
            following = belief.updated(self.game, tables, *past, observations[rows], alone)
            found[rows, member] = chance * following
        fitting = self._by_sight(observations)[:, None]
        found *= fitting > 0
        # No way leads here if the opponent is not an agent that the tables were made for.
        lost = ~(found.sum(axis=(1, 2)) > 0)
        found[lost] = chances[lost, :, None] * fitting[lost]
        return np.asarray(found / found.sum(axis=(1, 2), keepdims=True))

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        observations, masks = hands.check_tabulated(self.game, observations, masks)
        beliefs = self.beliefs(observations, np.asarray(memory, np.float32))
        actions, rows = only_actions(masks)
        seen = observations[rows], masks[rows]
        values = sum(
            iteration.action_values(self.game, tables, HERO, *seen, beliefs[rows, member])
            for member, tables in enumerate(self._members)
        )
        actions[rows] = np.nan_to_num(values, nan=-1).argmax(axis=1)
        kept = beliefs.reshape(-1, math.prod(self._shape)), observations, actions
        return actions, np.column_stack(kept).astype(np.float32)

    def _by_sight(self, observations: Array) -> Array:
        """(n, hands): the chance of each by this observation alone."""
        if not self.game.open_hands:
            return hands.beliefs_by_size(self.game, observations, hands.dealt_chances(self.game))
        shown = hands.own_hands(self.game, self._members[0], observations, wizard=1)
        return np.asarray(np.eye(self._shape[1])[shown])


def told_responses(
    game: Game, members: Sequence[ExactPolicy], memory_limit_gb: float, progress: bool
) -> list[ToldContest]:
    race = solvable(game, memory_limit_gb, with_secrets=True, members=len(members))
    check_room(race, fixed_sides=1, members=len(members))
    for member in members:  # before any is worked on
        member.refuse_memory()
    return [ToldContest(race, member, progress) for member in members]


def legal_response(told: Sequence[ToldContest], chances: Sequence[float]) -> Any:
    """Where nothing is hidden, that is the exact best response."""
    if (game := told[0].game).open_hands and len(told) == 1:
        return told[0]
    return Believer(game, [contest._tables for contest in told], chances)


def responder(game: WizardRace, to: str = "champion", memory_limit: float = MEMORY_LIMIT_GB) -> Any:
    if not isinstance(memory_limit, int | float):
        raise InputError(f"agent 'responder': memory_limit is in GB, not {brief(memory_limit)}")
    members, chances = mixture_of(str(to), load(str(to), game))
    return legal_response(told_responses(game, members, memory_limit, progress=True), chances)


class _Meter:
    """Follows what the told hero would know, and sums what the seat's choices lose by that."""

    def __init__(
        self, game: WizardRace, tables: Tables, seat: int, games: int, held: Array
    ) -> None:
        self._game, self._tables, self._seat, self._heros_hands = game, tables, seat, held
        self.given_away = np.zeros(games)
        self._shown = np.zeros(games, np.int64)  # the villain's hand as it was last shown
        self._targeted = np.zeros(games, np.bool_)  # so it is shown again

    def __call__(self, step: Step, actions: Array) -> None:
        game, seat = self._game, self._seat
        slots = step.acting[:, seat].nonzero()[0]
        beliefs = None if game.open_hands else self._told(step, actions, slots)
        seen = step.observations[slots, seat], step.masks[slots, seat]
        values = iteration.action_values(game, self._tables, HERO, *seen, beliefs)
        chosen = values[np.arange(len(slots)), actions[slots, seat]]
        self.given_away[slots] += np.fmax.reduce(values, axis=1) - chosen

    def _told(self, step: Step, actions: Array, slots: Array) -> Array:
        """Take in this step. Returns the villain's hand in `slots`, as the tables have it."""
        tables, hero, villain = self._tables, self._seat, 1 - self._seat
        heros, villains = (
            hands.own_hands(self._game, tables, step.observations[:, seat])
            for seat in (hero, villain)
        )
        shown = np.where(self._targeted, villains, self._shown)
        told = np.where(shown == villains, shown, len(tables.castable) + shown)
        choosing, action = step.acting[:, villain], actions[:, villain]
        casting = choosing & (action >= r.CAST_FORESIGHT)
        self._shown = np.where(choosing, villains, shown)
        self._shown[casting] = tables.without_card[
            villains[casting], r.ACTION_CARDS[action[casting]]
        ]
        aims = actions[:, hero] >= r.CAST_AT + effects.TARGETED_CARDS
        self._targeted = step.acting[:, hero] & aims
        self._heros_hands += np.bincount(heros[choosing], minlength=len(self._heros_hands))
        return np.asarray(np.eye(len(tables.with_card))[told[slots]])
