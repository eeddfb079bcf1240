"""Two responses to an agent whose hand is hidden: one that is told it late, and a legal one."""

from typing import Any

import numpy as np

from ....common.arrays import Array
from ....envs.engine.batch import Step
from ....envs.wizard_race import effects
from ....envs.wizard_race import records as r
from ....envs.wizard_race.game import WizardRace
from ...exact import ExactPolicy
from ...interface import only_actions
from ...solving import ToldResponse
from ...specs import load
from . import belief, hands, iteration
from .response import Contest
from .tables import HERO, VILLAIN, Tables, possible_hands, solvable

_LATE = (
    "the agent's hand one turn late: a freshly drawn card stays unknown until the agent next has a "
    "turn or a choice, or a spell is cast at it"
)


class ToldContest(Contest, ToldResponse):
    def __init__(self, game: WizardRace, villain: ExactPolicy, progress: bool) -> None:
        super().__init__(game, None, villain, progress, late=not game.open_hands)
        self.told = "nothing, as nothing is hidden" if game.open_hands else _LATE
        self.legal: Any = self if game.open_hands else Believer(game, self._tables)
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
    """Keeps the chance of each hand that the opponent may hold, and averages the values over those.

    Its memory is that belief, and its last observation and action.
    """

    name = "responder"

    def __init__(self, game: WizardRace, tables: Tables) -> None:
        self.game, self._tables, self._hands = game, tables, len(possible_hands(game))
        self.memory_size = self._hands + game.observation_size + 1

    def beliefs(self, observations: Array, memory: Array) -> Array:
        """(n, hands), for observations that have been checked."""
        before, earlier = np.split(memory[:, :-1], [self._hands], axis=1)
        known, actions = before.any(axis=1), memory[:, -1].astype(np.int64)
        played = actions[known, None] == np.arange(self.game.num_actions)
        hands.check_tabulated(self.game, earlier[known], played)
        past = np.ascontiguousarray(earlier), actions * known, np.ascontiguousarray(before, float)
        found = belief.updated(self.game, self._tables, *past, observations)
        # No way leads here if the opponent is not the agent that the tables were made for.
        lost = ~(found.sum(axis=1) > 0)
        prior = hands.dealt_chances(self.game)
        found[lost] = hands.beliefs_by_size(self.game, observations[lost], prior)
        return np.asarray(found / found.sum(axis=1, keepdims=True))

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        observations, masks = hands.check_tabulated(self.game, observations, masks)
        beliefs = self.beliefs(observations, np.asarray(memory, np.float32))
        actions, rows = only_actions(masks)
        seen = observations[rows], masks[rows], beliefs[rows]
        values = iteration.action_values(self.game, self._tables, HERO, *seen)
        actions[rows] = np.nan_to_num(values, nan=-1).argmax(axis=1)
        return actions, np.column_stack([beliefs, observations, actions]).astype(np.float32)


def responder(game: WizardRace, to: str = "champion") -> Any:
    villain = ExactPolicy(str(to), load(str(to), game))
    return ToldContest(solvable(game, with_secrets=True), villain, progress=True).legal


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
