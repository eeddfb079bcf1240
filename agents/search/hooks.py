"""What each game tells `search`: how to play on quickly, when to stop, and who is then ahead."""

from ...common.arrays import Array
from ...envs.engine.rulebook import per_game
from ...envs.jit.compiler import Record


@per_game
def quick_action(state: Record, board: Record, seat: int) -> int:
    """A sensible legal action, from what the seat itself can see."""
    raise NotImplementedError


@per_game
def chapter(state: Record, board: Record) -> int:
    """A number that changes when a simulation from an imagined state has gone far enough."""
    raise NotImplementedError


@per_game
def clock(state: Record, board: Record) -> int:
    """A number that changes with each turn. Simulations take fresh dice by it, to stay in step."""
    raise NotImplementedError


@per_game
def estimate(state: Record, board: Record, seat: int, guide: Array) -> float:
    """The seat's expected return, roughly. `guide` is from the game's `make_guide`."""
    raise NotImplementedError
