"""What a spell shows of a hidden hand, and what the others may hold for all a wizard knows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine.rulebook import NOBODY
from ..engine.state import State
from . import records as r
from .effects import WARD

Hand = tuple[int, ...]  # its cards, in order


class _Clue(NamedTuple):
    """A draw at a node of the history, a card that was spent, or else a Ward that was not there."""

    drawn_at: int | None = None
    spent: int | None = None


def disclosure(state: State, move: Any) -> str:
    """What all learn from a move that is about to be made, beyond the move itself."""
    target = _target(state, move)
    return "+ward" if target is not None and state.record["hands"][0, target, WARD] else ""


def redrawn(
    state: State, witnesses: Sequence[int], seat: int, rng: np.random.Generator
) -> list[Any]:
    """The history with the others' draws made anew. The deck has no end, so each hand is apart."""
    clues: dict[int | None, list[_Clue]] = defaultdict(list)
    replayed, history = state.game.new_state(), list[Any](state.history)
    for at, (move, witness) in enumerate(zip(history, witnesses, strict=True)):
        if witness != NOBODY:
            clues[witness].append(_Clue(drawn_at=at))
        elif replayed.kind == "turn" and move >= r.CAST_FORESIGHT:
            clues[replayed.seat].append(_Clue(spent=int(r.ACTION_CARDS[move])))
            if (target := _target(replayed, move)) is not None:
                clues[target].append(_Clue(spent=WARD if disclosure(replayed, move) else None))
        replayed.apply(move)
    for wizard in sorted(set(range(state.game.num_players)) - {seat}):
        for at, card in _draws(clues[wizard], state.game.settings.deck, rng).items():
            history[at] = card
    return history


def _target(state: State, move: Any) -> int | None:
    """The other wizard at whom a move casts a spell."""
    if state.seat is None or move < r.CAST_AT or not r.ACTION_TARGETS[move]:
        return None
    return int((state.seat + r.ACTION_TARGETS[move]) % state.game.num_players)


def _draws(clues: list[_Clue], deck: Sequence[int], rng: np.random.Generator) -> dict[int, int]:
    """Cards that fit all the clues, by node. Each hand keeps one of the pasts that lead to it."""
    pasts: dict[Hand, tuple[float, dict[int, int]]] = {(): (1.0, {})}
    for drawn_at, spent in clues:
        later: dict[Hand, tuple[float, dict[int, int]]] = {}
        total = sum(chance for chance, _ in pasts.values())
        for hand, (chance, draws) in pasts.items():
            if drawn_at is not None:
                ways = [
                    ((*hand, card), draws | {drawn_at: card}, weight)
                    for card, weight in enumerate(deck)
                    if weight
                ]
            elif spent is not None:
                ways = [(_without(hand, spent), draws, 1)] if spent in hand else []
            else:
                ways = [] if WARD in hand else [(hand, draws, 1)]
            for cards, drawn, weight in ways:
                _add(later, tuple(sorted(cards)), weight * chance / total, drawn, rng)
        pasts = later
    chosen: dict[Hand, tuple[float, dict[int, int]]] = {}
    for chance, draws in pasts.values():
        _add(chosen, (), chance, draws, rng)
    return chosen[()][1]


def _add(
    pasts: dict[Hand, tuple[float, dict[int, int]]],
    hand: Hand,
    chance: float,
    draws: dict[int, int],
    rng: np.random.Generator,
) -> None:
    """Of the pasts of one hand, each is the one kept in proportion to its chance."""
    before, kept = pasts.get(hand, (0.0, draws))
    pasts[hand] = before + chance, draws if rng.random() * (before + chance) < chance else kept


def _without(hand: Hand, card: int) -> Hand:
    at = hand.index(card)
    return hand[:at] + hand[at + 1 :]
