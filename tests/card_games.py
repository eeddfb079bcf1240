"""Three of OpenSpiel's games as plain games, with moves numbered as they are there."""

from typing import ClassVar

import numpy as np
from spellrace import envs

CHANCE, TURN, SIMULTANEOUS, TERMINAL = envs.Node
PASS, BET = range(2)
FOLD, CALL, RAISE = range(3)


class Kuhn(envs.PlainGame):
    """Each antes 1 and gets one of three cards. A bet of 1 is called, or wins the pot."""

    action_names, outcome_names = ("pass", "bet"), ("jack", "queen", "king")
    state_fields: ClassVar = {
        "cards": (np.int8, 2),
        "dealt": np.int8,
        "moves": (np.int8, 3),
        "made": np.int8,
    }
    return_range = (-2.0, 2.0)

    def observation_fields(self):
        return [
            envs.Field("card", 3, "your card", names=self.outcome_names),
            envs.Field("moves", 6, "a pass or a bet, for each move so far"),
        ]

    @staticmethod
    def start(state, board):
        state.node = CHANCE

    @staticmethod
    def weight(state, board, outcome):
        return state.dealt == 0 or outcome != state.cards[0]

    @staticmethod
    def witness(state, board):
        return state.dealt

    @staticmethod
    def resolve(state, board, outcome):
        state.cards[state.dealt] = outcome
        state.dealt += 1
        if state.dealt == 2:
            state.node = TURN

    @staticmethod
    def play(state, board, actions):
        action = state.moves[state.made] = actions[state.seat]
        state.made += 1
        if state.made == 3 or (state.made == 2 and action <= state.moves[0]):
            state.node = TERMINAL
        state.seat = 1 - state.seat

    @staticmethod
    def observe(state, board, seat, row):
        if state.dealt > seat:
            row[board.at_card + state.cards[seat]] = 1
        for move in range(state.made):
            row[board.at_moves + 2 * move + state.moves[move]] = 1

    @staticmethod
    def final_return(state, board, seat):
        last, before = state.moves[state.made - 1], state.moves[state.made - 2]
        if before == BET and last == PASS:
            return 1 if seat == state.seat else -1
        return (1 + last) * np.sign(state.cards[seat] - state.cards[1 - seat])

    @staticmethod
    def imagine(state, board, row):
        for move in range(3):
            state.made += row[board.at_moves + 2 * move + PASS] > 0
            if row[board.at_moves + 2 * move + BET]:
                state.moves[move] = BET
                state.made += 1
        seat, own = state.made % 2, round(row[board.at_card + 1] + 2 * row[board.at_card + 2])
        state.cards[seat], state.cards[1 - seat] = own, (own + 1 + envs.draw_below(state, 2)) % 3
        state.dealt, state.node, state.seat = 2, TURN, seat
        return seat


def leduc_strength(state, seat):
    rank = state.cards[seat] // 2
    return rank + 3 * (rank == state.cards[2] // 2)


class Leduc(envs.PlainGame):
    action_names = ("fold", "call", "raise")
    outcome_names = tuple(f"{rank} of {suit}" for rank in "JQK" for suit in ("spades", "hearts"))
    state_fields: ClassVar = {
        "cards": (np.int8, 3),
        "dealt": np.int8,
        "paid": (np.int8, 2),
        "moves": (np.int8, (2, 4)),
        "made": (np.int8, 2),
        "raises": np.int8,
        "folded": np.bool_,
    }
    return_range = (-13.0, 13.0)

    def observation_fields(self):
        return [envs.Field("cards", 12, "yours, then the table's"), envs.Field("moves", 24, "")]

    @staticmethod
    def start(state, board):
        state.node, state.paid[:] = CHANCE, 1

    @staticmethod
    def weight(state, board, outcome):
        for card in range(state.dealt):
            if state.cards[card] == outcome:
                return 0
        return 1

    @staticmethod
    def witness(state, board):
        return state.dealt if state.dealt < 2 else -1

    @staticmethod
    def resolve(state, board, outcome):
        state.cards[state.dealt] = outcome
        state.dealt += 1
        if state.dealt > 1:
            state.node, state.seat, state.raises = TURN, 0, 0

    @staticmethod
    def is_legal(state, board, seat, action):
        return action == CALL or (state.raises > 0 if action == FOLD else state.raises < 2)

    @staticmethod
    def play(state, board, actions):
        seat, betting = state.seat, state.dealt - 2
        action = state.moves[betting, state.made[betting]] = actions[seat]
        state.made[betting] += 1
        if action == FOLD:
            state.folded, state.node = True, TERMINAL
            return
        state.paid[seat] = state.paid[1 - seat] + (action == RAISE) * (2 + 2 * betting)
        state.raises += action == RAISE
        state.seat = 1 - seat
        if action == CALL and state.made[betting] > 1:
            state.node = TERMINAL if betting else CHANCE

    @staticmethod
    def observe(state, board, seat, row):
        if state.dealt > seat:
            row[board.at_cards + state.cards[seat]] = 1
        if state.dealt == 3:
            row[board.at_cards + 6 + state.cards[2]] = 1
        for betting in range(2):
            for move in range(state.made[betting]):
                row[board.at_moves + 12 * betting + 3 * move + state.moves[betting, move]] = 1

    @staticmethod
    def final_return(state, board, seat):
        if state.folded:
            return state.paid[state.seat] * (-1 if seat == state.seat else 1)
        lead = leduc_strength(state, seat) - leduc_strength(state, 1 - seat)
        return state.paid[seat] * np.sign(lead)


class GoofspielSettings(envs.Settings):
    players: int = envs.ranged(2, 2, 3, "bidders")
    cards: int = envs.ranged(4, 2, 13, "cards in each suit")


def holds(cards, turns, card):
    for turn in range(turns):  # noqa: SIM110  (Numba takes no generators)
        if cards[turn] == card:
            return False
    return True


def last_card(cards, count):
    for card in range(count):
        if holds(cards, count - 1, card):
            break
    return card


def settle_bids(state, board):
    best, winner = -1, -1
    for seat in range(board.players):
        if state.bids[seat, state.turn] >= best:
            winner = seat if state.bids[seat, state.turn] > best else -1
            best = state.bids[seat, state.turn]
    if winner >= 0:
        state.points[winner] += state.prizes[state.turn] + 1
    state.turn += 1


class Goofspiel(envs.PlainGame):
    settings_type, simultaneous, open_hands = GoofspielSettings, True, True

    @property
    def action_names(self):
        return tuple(str(card + 1) for card in range(self.settings.cards))

    outcome_names = action_names

    @property
    def state_fields(self):
        seats, cards = self.num_players, self.settings.cards
        return {
            "prizes": (np.int8, cards),
            "bids": (np.int8, (seats, cards)),
            "points": (np.int8, seats),
            "turn": np.int8,
        }

    def observation_fields(self):
        seats, cards = self.num_players, self.settings.cards
        return [
            envs.Field("seat", seats, "yours"),
            envs.Field("prize", cards, "the one on offer"),
            envs.Field("prizes", cards, "the turn of each past one, / cards"),
            envs.Field("bids", seats * cards, "likewise, yours first"),
        ]

    @staticmethod
    def start(state, board):
        state.node = CHANCE

    @staticmethod
    def weight(state, board, outcome):
        return holds(state.prizes, state.turn, outcome)

    @staticmethod
    def resolve(state, board, outcome):
        state.prizes[state.turn], state.node = outcome, SIMULTANEOUS

    @staticmethod
    def is_legal(state, board, seat, action):
        return holds(state.bids[seat], state.turn, action)

    @staticmethod
    def play(state, board, actions):
        for seat in range(board.players):
            state.bids[seat, state.turn] = actions[seat]
        settle_bids(state, board)
        state.node = CHANCE
        if state.turn == board.cards - 1:
            state.prizes[state.turn] = last_card(state.prizes, board.cards)
            for seat in range(board.players):
                state.bids[seat, state.turn] = last_card(state.bids[seat], board.cards)
            settle_bids(state, board)
            state.node = TERMINAL

    @staticmethod
    def observe(state, board, seat, row):
        row[board.at_seat + seat] = 1
        if state.node == SIMULTANEOUS:
            row[board.at_prize + state.prizes[state.turn]] = 1
        for turn in range(state.turn):
            row[board.at_prizes + state.prizes[turn]] = (turn + 1) / board.cards
            for after in range(board.players):
                bid = state.bids[(seat + after) % board.players, turn]
                row[board.at_bids + after * board.cards + bid] = (turn + 1) / board.cards

    @staticmethod
    def final_return(state, board, seat):
        most = winners = 0
        for other in range(board.players):
            most = max(most, state.points[other])
        for other in range(board.players):
            winners += state.points[other] == most
        if winners == board.players:
            return 0.0
        return 1 / winners if state.points[seat] == most else -1 / (board.players - winners)


class BidsThePrize:
    def __init__(self, game):
        self.prize = game.layout["prize"]

    def act(self, observations, masks, rng):
        return (observations[:, self.prize] * masks + masks).argmax(axis=1)


envs.register("kuhn", Kuhn, tasks={"kuhn-v1": envs.Task("exploitability", 100_000)})
envs.register("leduc", Leduc)
envs.register("goofspiel", Goofspiel, bots={"matcher": BidsThePrize})
