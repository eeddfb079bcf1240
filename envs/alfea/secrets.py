"""What a fairy remembers, and what the others may hold for all she knows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.arrays import Array
from ..engine.rulebook import NOBODY
from ..engine.state import State
from .game import Alfea

_MOST_TRIES = 500


def recall_shapes(game: Alfea) -> dict[str, tuple[int, ...]]:
    """The parts of the information-state tensor. Each row is one-hot, or zero if yet to come."""
    settings, seats = game.settings, game.num_players
    turns = settings.rounds * (game.alfea - settings.fountain)
    return {
        "observation": (game.observation_size,),
        "nodes": (1,),  # as a share of the most, which tells others' draws apart
        "own_draws": (settings.rounds * settings.hand_size + turns, settings.colours),
        "turns": (turns, seats, game.num_actions),
        "ties": (settings.rounds * len(settings.prizes), seats),
    }


def recall(state: State, witnesses: Sequence[int], seat: int, parts: dict[str, Array]) -> None:
    """Fill in zeroed `parts`."""
    parts["observation"][:] = state.observation(seat)
    parts["nodes"][0] = len(witnesses) / state.game.max_length
    rows, seats = dict.fromkeys(parts, 0), np.arange(state.game.num_players)
    for move, witness in zip(state.history, witnesses, strict=True):
        if isinstance(move, tuple):
            parts["turns"][rows["turns"], seats, move] = 1
            rows["turns"] += 1
        elif witness in (seat, NOBODY):
            name = "own_draws" if witness == seat else "ties"
            parts[name][rows[name], move] = 1
            rows[name] += 1


def redrawn(
    state: State, witnesses: Sequence[int], seat: int, rng: np.random.Generator
) -> list[Any]:
    """The history with the others' draws made anew, round by round."""
    rounds: dict[int, list[tuple[Any, int]]] = defaultdict(list)
    replayed = state.game.new_state()
    for move, witness in zip(state.history, witnesses, strict=True):
        rounds[int(replayed.record["rounds_left"][0])].append((move, witness))
        replayed.apply(move)
    history = []
    for nodes in rounds.values():
        # Only large hands of few colours run out of tries. The last deal still fits, but holds
        # the colours that were played a little too often.
        for _ in range(_MOST_TRIES):
            moves, ways = _deal(state.game.settings, nodes, seat, rng)
            if rng.random() < 1 / ways:
                break
        history += moves
    return history


def _deal(
    settings: Any, nodes: list[tuple[Any, int]], seat: int, rng: np.random.Generator
) -> tuple[list[Any], int]:
    """One round's moves, and the number of ways in which this function could have found them.

    Each chip that was played takes one of its fairy's open draws, and the pile fills the rest.
    """
    moves = [move for move, _ in nodes]
    pile = np.full(settings.colours, settings.chips_per_colour)
    open_draws: dict[int, list[int]] = defaultdict(list)
    plays = []
    for at, (move, witness) in enumerate(nodes):
        if witness == seat:
            pile[move] -= 1
        elif witness != NOBODY:
            open_draws[witness].append(at)
        for fairy, colour in enumerate(move if isinstance(move, tuple) else ()):
            if fairy != seat and colour < settings.colours:
                hand = open_draws[fairy]
                plays.append((colour, hand.copy()))
                moves[hand.pop(int(rng.random() * len(hand)))] = colour
                pile[colour] -= 1
    chips = rng.permutation(np.arange(settings.colours).repeat(pile)).tolist()
    for at in (at for hand in open_draws.values() for at in hand):
        moves[at] = chips.pop()
    return moves, math.prod(sum(moves[at] == colour for at in hand) for colour, hand in plays)
