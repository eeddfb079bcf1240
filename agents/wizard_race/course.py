"""The race's encoder for any board: every tile is described by the turns that it saves or costs."""

import functools
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...envs.traits.encoding import Encoder
from ...envs.wizard_race.observation import AHEAD, BEHIND, CARDS_SCALE, HAT_IN_SIGHT
from ...envs.wizard_race.records import FACES
from .distances import Distances, distances
from .fights import first_strike_wins

LARGEST, PER_TURN, _PER_RACE = 3.0, 1 / 2, 1 / 10  # so that every feature is of about size 1
LARGEST_LEAD = 9  # a roll and a Tailwind reach 8 tiles
_SOON = 10  # tiles within which a card may be worth keeping
_SPELL_STEPS = 2


class Course(Encoder):
    """Its size goes by the number of wizards alone."""

    name = "race-course-v1"
    portable = True

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._a_wizard = 2 + HAT_IN_SIGHT + BEHIND + 1 + AHEAD + FACES + 8
        self._a_rival = 2 + 2 * LARGEST_LEAD + 1
        self.size += game.num_players * self._a_wizard + (game.num_players - 1) * self._a_rival
        self.size += 3 + len(self._rules)

    def encode(self, observations: Array) -> tuple[Array, Array | None]:
        seen, game = self.checked(observations), self.game
        (positions, turns), rows = self._standings(seen), len(seen)
        parts = [
            seen,
            self._by_position.take(positions, axis=0).reshape(
                rows, game.num_players * self._a_wizard
            ),
            *_rivals(positions, turns),
            self._options(seen, positions[:, 0]),
            np.broadcast_to(self._rules, (rows, len(self._rules))),
        ]
        features = np.concatenate(parts, axis=1, dtype=np.float32)
        return features.clip(-LARGEST, LARGEST, out=features), None

    def _standings(self, seen: Array) -> tuple[Array, Array]:
        """(n, wizards): each one's position, and the turns that he would need alone."""
        layout, hat = self.game.layout, self.game.settings.hat
        positions = np.rint(layout.by_seat(seen, "position")[..., 0] * hat)
        positions = positions.clip(0, hat).astype(np.int64)
        missed = layout.by_seat(seen, "misses_turn")[..., 0]
        return positions, self._turns.resting[positions] + missed

    @functools.cached_property
    def _turns(self) -> Distances:
        return distances(self.game)

    @functools.cached_property
    def _rules(self) -> Array:
        game = self.game
        edge = 10 * (first_strike_wins(game) - 0.5)
        return np.array([edge, game.hand_limit * CARDS_SCALE, *(game.draw_chances * 2)])

    @functools.cached_property
    def _by_position(self) -> Array:
        (resting, landing), settings = self._turns, self.game.settings
        positions = np.arange(settings.hat + 1)[:, None]

        def saved(turns: Array, steps: Any) -> Array:
            return np.asarray(resting[:, None] - turns.take(positions + steps, mode="clip"))

        faces = np.arange(1, FACES + 1)
        rolled = saved(landing, faces)
        by_ward = saved(resting, faces) - rolled
        by_foresight = np.maximum(rolled[:, None], rolled[..., None]).mean((1, 2)) - rolled.mean(1)
        by_card = [saved(landing, _SPELL_STEPS), -saved(landing, -_SPELL_STEPS), by_ward.mean(1)]
        soon = [one.take(positions + 1 + np.arange(_SOON), mode="clip").max(1) for one in by_card]
        in_turns = [
            saved(landing, np.arange(-BEHIND, AHEAD + 1)),
            by_ward,
            saved(resting, np.array([-1, 1]) * settings.duel_steps),
            by_ward.mean(1),
            by_foresight,
            rolled.std(1),
            *soon,
        ]
        columns = [
            resting * _PER_RACE,
            (1 + resting) ** -0.5,
            settings.hat - positions == np.arange(1, HAT_IN_SIGHT + 1),
            np.column_stack(in_turns) * PER_TURN,
        ]
        return np.column_stack(columns).astype(np.float32)

    def _options(self, seen: Array, own: Array) -> Array:
        """The turns that each option of a choice saves, and their difference."""
        layout, (resting, landing) = self.game.layout, self._turns
        steps = seen[:, [layout["first_option"].start, layout["second_option"].start]] * FACES
        to = own[:, None] + np.rint(steps.clip(0, len(resting))).astype(np.int64)
        rolled = seen[:, layout["choice"]][:, -1:] > 0  # a troll's move sets off no event
        after = np.where(rolled, landing.take(to, mode="clip"), resting.take(to, mode="clip"))
        saved = resting[own, None] - after
        return np.column_stack([saved * PER_TURN, saved[:, 1] - saved[:, 0]])


def _rivals(positions: Array, turns: Array) -> list[Array]:
    """The lead over each in turns, the same beside the luck that is to come, and in tiles."""
    lead, both = turns[:, 1:] - turns[:, :1], np.abs(turns[:, 1:] + turns[:, :1])
    tiles = (positions[:, 1:] - positions[:, :1]).clip(-LARGEST_LEAD, LARGEST_LEAD)
    one_hot = np.eye(2 * LARGEST_LEAD + 1, dtype=np.float32).take(tiles + LARGEST_LEAD, axis=0)
    flat = one_hot.reshape(len(tiles), one_hot.shape[1] * one_hot.shape[2])
    return [lead * PER_TURN**2, lead / np.sqrt(1 + both), flat]
