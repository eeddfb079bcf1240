"""Alfea as a `Game`: its settings turned into a board, and its state into a view."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...common.errors import whole_number
from ..engine.game import Game
from ..jit.compiler import Record, kernel
from ..jit.compiler import records as empty_records
from ..jit.intrinsics import bit_indices
from . import observation, records, rules, soundness  # noqa: F401  (it implements a rule)
from .settings import COLOUR_NAMES, AlfeaSettings


class Alfea(Game):
    settings_type = AlfeaSettings
    state_type = records.STATE
    board_type = records.BOARD
    simultaneous = True
    open_hands = False
    settings: AlfeaSettings

    def __init__(self, given: Mapping[str, Any], label: str | None = None) -> None:
        super().__init__(given, label)
        settings = self.settings
        self.alfea = len(settings.course) + 1
        turns_a_round = self.alfea - settings.fountain
        self.action_names = (*COLOUR_NAMES[: settings.colours], "pass")
        self.idle_action = settings.colours
        self.num_outcomes = max(settings.colours, settings.players)
        chips = settings.colours * settings.chips_per_colour
        self.max_length = settings.rounds * (
            turns_a_round * settings.players + chips + len(settings.prizes)
        )
        next_prize = np.zeros(records.BOARD["next_prize"].shape)
        for place, prize in enumerate(settings.prizes):
            next_prize[sum(settings.prizes[place:])] = prize
        self.layout = observation.layout_of(settings)
        alfea_bit = 1 << (self.alfea - 1)
        landings = [alfea_bit] * records.MAX_COLOURS
        for index, colour in enumerate(settings.course):
            landings[colour] |= 1 << index
        self.board = self._make_board(
            **settings.model_dump(include=set(records.BOARD.names or ())),
            **self.layout.offsets(),
            alfea=self.alfea,
            prize_count=len(settings.prizes),
            magic_per_round=sum(settings.prizes),
            next_prize=next_prize,
            landings=landings,
            always_free=alfea_bit | 1 << (settings.fountain - 1),
            per_colour=1 / settings.colours,
            per_rival=1 / (settings.players - 1),
            per_chip=1 / settings.hand_size,
            per_round=1 / settings.rounds,
            per_trix_turn=1 / turns_a_round,
        )

    def landing(self, view: Mapping[str, Any], seat: int, colour: int) -> int:
        """Where a chip would carry a fairy who is not on Alfea, if it clashes with none."""
        seat = whole_number("seat", seat, 0, self.num_players - 1)
        colour = whole_number("colour", colour, 0, self.settings.colours - 1)
        state = empty_records(self.state_type)
        state["trix"] = whole_number("trix", view["trix"], 1, self.alfea)
        state["positions"][0, : self.num_players] = [
            whole_number("a position", position, 0, self.alfea) for position in view["positions"]
        ]
        return _landing(state, self.board, seat, colour)

    def view(self, state: Record) -> dict[str, Any]:
        seats, colours = self.num_players, self.settings.colours
        drawing = state["phase"] == records.DRAW
        return {
            "phase": records.PHASE_NAMES[state["phase"]],
            "round": self.settings.rounds - int(state["rounds_left"]),
            "positions": state["positions"][:seats].tolist(),
            "trix": int(state["trix"]),
            "hands": state["hands"][:seats, :colours].tolist(),
            "pile": state["pile"][:colours].tolist(),
            "played": state["played"][:colours].tolist(),
            "shown": [int(chip) if chip < colours else None for chip in state["shown"][:seats]],
            "drawer": bit_indices(state["drawing"])[0] if drawing else None,
            "magic": state["magic"][:seats].tolist(),
            "trix_magic": int(state["trix_magic"]),
            "prizes_left": int(state["prizes_left"]),
        }


@kernel
def _landing(states: Array, boards: Array, seat: int, colour: int) -> int:
    position = int(states[0].positions[seat])
    return position + rules.flight(
        boards[0], rules.free_places(states[0], boards[0]), position, colour
    )
