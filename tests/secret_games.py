"""Games with face-down moves. Their settings make them honest or not, so each is compiled once."""

from typing import ClassVar

import card_games
import numpy as np
from spellrace import envs

CHANCE, TURN, SIMULTANEOUS, TERMINAL = envs.Node
HEADS, TAILS, EDGE = range(3)


class PenniesSettings(envs.Settings):
    players: int = 2
    tossed: bool = False  # chance sets the penny, and not seat 0
    waits: int = 0  # moves of seat 0 between that and the guess
    hidden_from: int = 0b10  # the seats, as declared
    shown_to: int = 0b01  # the seats, in `observe`
    glimpsed_at: int = -1  # the one step at which it shows to all
    revealed_at: int = -1  # that step, as declared
    in_mask: bool = False  # tails lets the guesser pass
    matters: bool = True
    imagined_sides: int = 2


class Pennies(envs.PlainGame):
    """A penny is set. The last seat wins 1 from seat 0 if it names the side, and else loses 1."""

    settings_type = PenniesSettings
    action_names, outcome_names = ("heads", "tails", "pass"), ("heads", "tails")
    state_fields: ClassVar = {"penny": np.int8, "guess": np.int8, "step": np.int16}

    def observation_fields(self):
        return [envs.Field("step", 1, "", high=200), envs.Field("penny", 3, "if you see it")]

    @staticmethod
    def start(state, board):
        state.node = CHANCE if board.tossed else TURN

    @staticmethod
    def is_legal(state, board, seat, action):
        if 0 < state.step <= board.waits:
            return action == EDGE
        return action != EDGE or (board.in_mask and state.penny == TAILS)

    @staticmethod
    def resolve(state, board, outcome):
        state.penny, state.step, state.node = outcome, 1, TURN
        state.seat = 0 if board.waits else board.players - 1

    @staticmethod
    def play(state, board, actions):
        if state.step == 0:
            state.penny = actions[0]
        elif state.step > board.waits:
            state.guess, state.node = actions[state.seat], TERMINAL
        state.step += 1
        state.seat = 0 if state.step <= board.waits else board.players - 1

    @staticmethod
    def face_down(state, board, seat, move, viewer):
        return state.step == 0 and board.hidden_from >> viewer & 1 > 0

    @staticmethod
    def reveals(state, board, seat):
        return state.step == board.revealed_at

    @staticmethod
    def observe(state, board, seat, row):
        row[board.at_step] = state.step
        if state.step and (board.shown_to >> seat & 1 or state.step == board.glimpsed_at):
            row[board.at_penny + state.penny] = 1

    @staticmethod
    def final_return(state, board, seat):
        won = 1 if state.guess == state.penny * board.matters else -1
        return -won if seat == 0 else won * (seat == board.players - 1)

    @staticmethod
    def imagine(state, board, row):
        state.step, state.node = round(row[board.at_step]), TURN
        state.seat = 0 if state.step <= board.waits else board.players - 1
        if row[board.at_penny + HEADS] or row[board.at_penny + TAILS]:
            state.penny = row[board.at_penny + TAILS]
        elif state.step:
            state.penny = envs.draw_below(state, board.imagined_sides)
        return state.seat


class BlindBids(card_games.Goofspiel):
    """Goofspiel in which only the winner of each prize is told."""

    open_hands = False

    def observation_fields(self):
        seats, cards = self.num_players, self.settings.cards
        return [*super().observation_fields(), envs.Field("points", seats, "", high=cards**2)]

    @staticmethod
    def face_down(state, board, seat, move, viewer):
        return seat >= 0

    @staticmethod
    def reveals(state, board, seat):
        return state.node == CHANCE

    @staticmethod
    def observe(state, board, seat, row):
        row[board.at_seat + seat] = 1
        if state.node == SIMULTANEOUS:
            row[board.at_prize + state.prizes[state.turn]] = 1
        for turn in range(state.turn):
            row[board.at_prizes + state.prizes[turn]] = (turn + 1) / board.cards
            row[board.at_bids + state.bids[seat, turn]] = (turn + 1) / board.cards
        for other in range(board.players):
            row[board.at_points + other] = state.points[other]
