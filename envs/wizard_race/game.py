"""The race as a `Game`: its settings turned into a board, and its state into a view."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..engine.game import Game
from ..jit.compiler import Record
from . import effects, nodes, observation, soundness  # noqa: F401  (they implement the rules)
from . import records as r
from .settings import EVEN_DECK, RaceSettings, SpellbookSettings

_PLAIN_ACTIONS = ("roll", "strike first", "strike second", "advance", "stay")
_CARD_ACTIONS = ("take the lower", "take the higher", "cast Foresight", "cast Ward")
_PHASE_NAMES = {
    r.SPELL_CHOICE: "spell_choice",
    r.TROLL_CHOICE: "troll_choice",
    r.DUEL_CHOICE: "duel_choice",
    r.DICE_CHOICE: "dice_choice",
    r.OVER: "over",
    r.FIRST_DIE: "first_die",
    r.SECOND_DIE: "second_die",
    r.DIE: "die",
    r.CARD_DRAW: "card",
    r.OMEN_DRAW: "omen",
    r.TROLL_DIE: "troll_die",
    r.ATTACK: "attack",
    r.DEFENCE: "defence",
}
_NODES_A_TURN = 10  # a spell, its omen, troll die and choice; a die, a card; those three; a duel


class WizardRace(Game):
    settings_type = RaceSettings
    state_type = r.STATE
    board_type = r.BOARD
    settings: RaceSettings

    def __init__(self, given: Mapping[str, Any], label: str | None = None) -> None:
        super().__init__(given, label)
        settings = self.settings
        self.hand_limit: int = getattr(settings, "hand_limit", 0)
        self.open_hands = getattr(settings, "open_hands", True)
        self.action_names = _PLAIN_ACTIONS + (self._card_actions() if self.hand_limit else ())
        self.idle_action = r.ROLL
        self.num_outcomes = r.FACES
        self.max_length = _NODES_A_TURN * settings.max_turns
        longest_move = max(settings.tiles, settings.troll_steps)
        self.layout = observation.layout_of(
            settings.players, longest_move, settings.hat, self.hand_limit
        )
        weights = np.array(getattr(settings, "deck", EVEN_DECK))
        self.draw_chances = weights / weights.sum()  # by card

        tiles = np.zeros(r.POSITIONS, np.int64)
        tiles[1 : settings.hat + 1] = np.arange(settings.hat) % settings.tiles + 1
        events, carries = np.zeros((2, settings.tiles + 1), np.int64)
        for event in settings.events:
            events[event.tile], carries[event.tile] = event.number, event.carry
        targets = range(settings.players)
        self.board = self._make_board(
            players=settings.players,
            hat=settings.hat,
            first_player=settings.first_player,
            max_turns=settings.max_turns,
            hand_limit=self.hand_limit,
            open_hands=self.open_hands,
            every_target=sum(1 << r.CAST_AT + effects.TARGETED_CARDS * after for after in targets),
            block_size=self.layout.block_size,
            seats=np.arange(2 * r.MAX_WIZARDS) % settings.players,
            hit_points=settings.hit_points,
            strengths=settings.strengths,
            duel_steps=settings.duel_steps,
            event_steps=[[one.effect.steps, one.failure.steps] for one in settings.event_rules],
            deck_size=weights.sum(),
            deck=np.resize(np.arange(effects.CARDS).repeat(weights), r.BOARD["deck"].shape),
            weights=weights,
            per_weight=1 / weights.sum(),
            tile=tiles,
            event=events[tiles],
            carry=carries[tiles],
        )
        observation.describe_board(self.board)

    @property
    def return_range(self) -> tuple[float, float]:
        return -1 / (self.num_players - 1), 1.0

    def _card_actions(self) -> tuple[str, ...]:
        targets = ["self", *(f"seat +{after}" for after in range(1, self.num_players))]
        cards = effects.CARD_NAMES[: effects.TARGETED_CARDS]
        return _CARD_ACTIONS + tuple(f"cast {card} on {who}" for who in targets for card in cards)

    def view(self, state: Record) -> dict[str, Any]:
        seats, phase = self.num_players, state["phase"]
        positions, hat = state["positions"][:seats].tolist(), self.settings.hat
        view = {
            "phase": _PHASE_NAMES[phase],
            "positions": positions,
            "misses_turn": [bool(state["marks"] >> seat & 1) for seat in range(seats)],
            "mover": int(state["mover"]),
            "subject": None if phase == r.OVER else int(state["seat"]),
            "turns": int(state["turns"]),
            "winner": positions.index(hat) if hat in positions else None,
            "fight": self._fight(state) if phase in (r.ATTACK, r.DEFENCE) else None,
        }
        if self.hand_limit:
            dice = [int(state["lower_die"]), int(state["higher_die"])]
            view["hands"] = state["hands"][:seats, : effects.CARDS].tolist()
            view["dice"] = dice[: {r.SECOND_DIE: 1, r.DICE_CHOICE: 2}.get(phase, 0)]
            view["warded"] = bool(state["warded"])
        return view

    @staticmethod
    def _fight(state: Record) -> dict[str, Any]:
        points = [int(state["attackers_points"]), int(state["defenders_points"])]
        return {
            "sides": [int(state["seat"]), int(state["mover"]) if state["duelling"] else None],
            "hit_points": points[::-1] if state["attacker"] else points,
            "attacker": int(state["attacker"]),
            "attack": int(state["attack"]) if state["phase"] == r.DEFENCE else None,
        }


class Spellbook(WizardRace):
    settings_type = SpellbookSettings
