"""What a game may tell `search`: how to play on quickly, when to stop, and who is then ahead.

A game that tells it nothing is played on at random, to its end. It supplies each hook with
`envs.implements`.

Examples:
    >>> agents.search_hooks.chapter.__name__
    'chapter'
"""

from ...common.arrays import Array
from ...envs.engine import rulebook
from ...envs.engine.rulebook import per_game
from ...envs.jit.compiler import Record


@per_game
def quick_action(state: Record, board: Record, seat: int) -> int:
    """A sensible legal action, from what the seat itself can see."""
    return rulebook.draw_member(state, rulebook.legal_actions(state, board, seat))


@per_game
def chapter(state: Record, board: Record) -> int:
    """A number that changes when a simulation from an imagined state has gone far enough."""
    return 0


@per_game
def clock(state: Record, board: Record) -> int:
    """A number that changes with each turn. Simulations take fresh dice by it, to stay in step."""
    return 0


@per_game
def estimate(state: Record, board: Record, seat: int, guide: Array) -> float:
    """The seat's expected return, roughly. `guide` is from the game's `make_guide`."""
    return 0.0
