"""The race's heuristic bots."""

import numpy as np

from ...common.arrays import Array
from ...envs.wizard_race import effects
from ...envs.wizard_race import records as r
from ...envs.wizard_race.game import WizardRace
from ...envs.wizard_race.observation import CARDS_SCALE
from ..interface import Scorer
from .distances import distances


def cast_action(card: int, after: int) -> int:
    return r.CAST_AT + effects.TARGETED_CARDS * after + card


class Greedy(Scorer):
    """Strikes first, advances, takes the higher die, and casts whatever helps at once."""

    game: WizardRace

    def __init__(self, game: WizardRace) -> None:
        super().__init__(game)
        # One row of preferences for each opponent that may be in the lead.
        self._preferences = np.full((game.num_players - 1, game.num_actions), -1.0)
        for leader, row in enumerate(self._preferences, start=1):
            order = [r.ROLL, r.STRIKE_FIRST, r.ADVANCE]
            if game.hand_limit:
                order += [
                    r.TAKE_HIGHER,
                    cast_action(effects.TAILWIND, 0),
                    cast_action(effects.GUST, leader),
                ]
                order += [cast_action(effects.ENTANGLE, leader), r.CAST_FORESIGHT]
            row[order] = np.arange(len(order))

    def scores(self, observations: Array, masks: Array) -> Array:
        leaders = self.game.layout.by_seat(observations, "position")[:, 1:, 0].argmax(axis=1)
        return np.asarray(self._preferences.take(leaders, axis=0))


class Tactician(Scorer):
    """Looks ahead over the board, and plays what saves the most turns or costs rivals the most."""

    game: WizardRace

    # In turns: what a card is worth if kept for a better moment, with room in hand and without.
    _KEPT_CARD, _KEPT_CARD_IN_FULL_HAND = 0.7, 0.2
    _THREAT_SCALE = 4.0  # an opponent this many turns behind another matters e times less

    def __init__(self, game: WizardRace) -> None:
        super().__init__(game)
        self._resting, self._landing = resting, landing = distances(game)
        positions = np.arange(len(resting))
        rolled = np.minimum(positions[:, None] + np.arange(1, r.FACES + 1), positions[-1])
        better_of_two = np.minimum(landing[rolled][:, :, None], landing[rolled][:, None, :])
        # By position: the turns that each card saves the wizard whom it affects.
        self._saved = np.empty((len(resting), effects.CARDS))
        for card in range(effects.TARGETED_CARDS):
            steps, misses_turn = effects.spell_of(card)
            blown = landing.take(positions + steps, mode="clip") if steps else resting
            self._saved[:, card] = resting - blown - misses_turn
        self._saved[:, effects.FORESIGHT] = resting - 1 - better_of_two.mean(axis=(1, 2))
        self._saved[:, effects.WARD] = resting - 1 - resting[rolled].mean(axis=1)

    def scores(self, observations: Array, masks: Array) -> Array:
        layout, hat = self.game.layout, self.game.settings.hat
        positions = np.rint(layout.by_seat(observations, "position")[..., 0] * hat).astype(int)
        positions = positions.clip(0, hat)
        own, scores = positions[:, 0], np.zeros(masks.shape)
        scores[:, r.STRIKE_FIRST] = 1
        scores[:, r.STAY] = -self._resting[own]
        past_troll = own + self.game.settings.troll_steps
        scores[:, r.ADVANCE] = -self._resting.take(past_troll, mode="clip")
        if self.game.hand_limit:
            for action, option in (
                (r.TAKE_LOWER, "first_option"),
                (r.TAKE_HIGHER, "second_option"),
            ):
                steps, *_, draws = observations[:, layout[option]].T
                landing = own + np.rint(steps * r.FACES).astype(int)
                scores[:, action] = -self._landing.take(landing, mode="clip")
                scores[:, action] += self._KEPT_CARD * draws * (landing < hat)
            scores[:, r.CAST_FORESIGHT :] = self._spell_scores(observations, positions)
        return scores

    def _spell_scores(self, observations: Array, positions: Array) -> Array:
        layout = self.game.layout
        held = np.rint(layout.by_seat(observations, "cards")[..., 0] / CARDS_SCALE)
        hands = layout.by_seat(observations, "hand")
        marked = layout.by_seat(observations, "misses_turn")[..., 0]
        saved = self._saved[positions]
        saved[..., effects.ENTANGLE] *= 1 - marked
        # Carrying an opponent onto the Hat loses at once.
        blown = positions + effects.spell_of(effects.TAILWIND).steps
        saved[..., effects.TAILWIND] += 10 * (blown >= self.game.settings.hat)

        unseen = (held - hands.sum(axis=2))[:, 1:]
        drew_a_ward = 1 - (1 - self.game.draw_chances[effects.WARD].item()) ** unseen
        blocks = np.maximum(hands[:, 1:, effects.WARD] > 0, drew_a_ward)[..., None]
        needs = (self._resting[positions] + marked)[:, 1:]
        threat = np.exp((needs.min(axis=1, keepdims=True) - needs) / self._THREAT_SCALE)
        threat /= threat.sum(axis=1, keepdims=True)
        harm = blocks * self._KEPT_CARD - (1 - blocks) * saved[:, 1:, : effects.TARGETED_CARDS]

        gains = np.column_stack(
            [
                saved[:, 0, effects.FORESIGHT :],
                saved[:, 0, : effects.TARGETED_CARDS],
                (harm * threat[..., None]).reshape(
                    len(harm), harm.shape[1] * effects.TARGETED_CARDS
                ),
            ]
        )
        full = held[:, 0] == self.game.hand_limit
        kept = np.where(full, self._KEPT_CARD_IN_FULL_HAND, self._KEPT_CARD)
        last_chances = np.minimum(self._resting[positions].min(axis=1) / 4, 1)
        return np.asarray(gains - (kept * last_chances)[:, None])
