"""The functions that a game supplies, and the steps that all games share.

A game is two records: its `board` (the settings, never changed) and its `state`, whose type
`state_record` makes. A call below finds its game's function by that type, at compile time, so
shared loops cost nothing extra. A function with a body is the default for games that supply none.
Sets of seats and of actions are bit sets.
"""

import collections
import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.extending import overload

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ...common.fingerprints import is_users
from ..jit.compiler import (
    RULE_OPTIONS,
    STAND_INS,
    Function,
    Record,
    checked_rule,
    record_type,
    rule,
    signed,
)
from ..jit.intrinsics import count_bits, nth_bit
from .randomness import draw_below

CHANCE, TURN, SIMULTANEOUS, TERMINAL = range(4)
KIND_NAMES = ("chance", "turn", "simultaneous", "terminal")
NOBODY = -1
MAX_ACTIONS = limits.ACTIONS.most  # so that a set of them is an int32

_IMPLEMENTATIONS: dict[tuple[Callable[..., Any], Any], Callable[..., Any]] = {}
_PARENTS: dict[Any, Any] = {}
# Of states, for which a user's hook has its indices checked.
CHECKED_TYPES: set[np.dtype[Any]] = set()
_declared: collections.Counter[str] = collections.Counter()


def state_record(name: str, like: np.dtype[Any] | None = None, /, **fields: Any) -> np.dtype[Any]:
    """A type of state that is no other game's, even if its fields are.

    It needs `stream` (uint64), `seat` (who acts at a turn node) and `truncated`. One that is `like`
    another has its fields, and its functions but for those that are implemented anew.
    """
    _declared[name] += 1
    if like is not None:
        fields = {field: (like[field].base.type, like[field].shape) for field in like.names or ()}
    state_type = record_type({"stream": f"{name} #{_declared[name]}"}, **fields)
    if like is not None:
        _PARENTS[_key(state_type)] = _key(like)
    return state_type


def _key(state_type: np.dtype[Any]) -> Any:
    """The title that `state_record` gave the type; for one made without it, its fields."""
    fields: Any = state_type.fields
    return fields.get("stream", ())[2:] or state_type.names


def own_implementation(declared: Callable[..., Any], state_type: np.dtype[Any]) -> Any:
    """What the game with this type of state supplies for a `per_game` function, or None."""
    key = _key(state_type)
    while (declared, key) not in _IMPLEMENTATIONS and key in _PARENTS:
        key = _PARENTS[key]
    return _IMPLEMENTATIONS.get((declared, key))


def per_game(declaration: Function) -> Function:
    """Declare a function that each game supplies with `implements`."""

    def implementation(state_type: np.dtype[Any]) -> Callable[..., Any]:
        return own_implementation(interpreted, state_type) or declaration

    @functools.wraps(declaration)
    def interpreted(state: Record, *rest: Any) -> Any:
        return implementation(state.dtype)(state, *rest)

    def compiled(state: Any, *rest: Any) -> Callable[..., Any]:
        found = implementation(state.dtype)
        if found is declaration and "NotImplementedError" in declaration.__code__.co_names:
            raise InputError(f"this game does not implement `{declaration.__name__}`")
        return found

    overload(interpreted, jit_options=RULE_OPTIONS, strict=False)(compiled)
    STAND_INS[interpreted] = lambda record_types: map(implementation, record_types)
    return cast(Function, interpreted)


def implements(
    declared: Callable[..., Any], state: np.dtype[Any]
) -> Callable[[Function], Function]:
    """A decorator by which a game supplies a hook, which is then compiled.

    Args:
        declared: The hook, from `envs.counting` or `agents.search_hooks`.
        state: The game's `state_type`.

    Raises:
        InputError: If that type of state has the hook already.

    Examples:
        >>> game = envs.load("alfea")
        >>> game.counts.names[0]  # it supplies its hooks on first use
        'turns'
        >>> envs.implements(envs.counting.count_move, game.state_type)(lambda *arguments: None)
        Traceback (most recent call last):
        spellrace.common.errors.InputError: `count_move` is already implemented ...
    """

    def register(function: Function) -> Function:
        if (declared, _key(state)) in _IMPLEMENTATIONS:  # its machine code may be in use
            raise InputError(
                f"`{declared.__name__}` is already implemented for this type of state. Give each "
                "game, and each new edition of its rules, a type of its own from `state_record`"
            )
        if state in CHECKED_TYPES and is_users(function):
            checked = checked_rule(function)
            _IMPLEMENTATIONS[declared, _key(state)] = lambda state, *rest: checked(state, *rest)
            return checked
        _IMPLEMENTATIONS[declared, _key(state)] = function
        return rule(function)

    return register


@per_game
def start(state: Record, board: Record) -> None:
    """Set up a new game, leaving `stream` alone."""
    raise NotImplementedError


@per_game
def kind(state: Record) -> int:
    raise NotImplementedError


@per_game
def legal_actions(state: Record, board: Record, seat: int) -> int:
    """The seat's legal actions; none if it does not act at this node."""
    raise NotImplementedError


@per_game
def take_actions(state: Record, board: Record, actions: Array) -> None:
    """Play `actions[seat]` for each seat that acts."""
    raise NotImplementedError


@per_game
def ticket_count(state: Record, board: Record) -> int:
    """A chance node is a lottery with this many equally likely tickets."""
    return 1


@per_game
def outcome_of(state: Record, board: Record, ticket: int) -> int:
    return ticket


@per_game
def take_outcome(state: Record, board: Record, outcome: int) -> None:
    """Resolve a chance node."""
    raise InputError("a game with chance nodes must implement `take_outcome`")


@per_game
def reach_node(state: Record, board: Record) -> None:
    """After a move, take the steps that need no input."""


@per_game
def begin_settling(state: Record, board: Record) -> None:
    """Do a first part of `settle`, if that pays.

    A batch calls it straight after `take_actions`, whose branches foretell its own, and for many
    games before it settles any, so that a later wrong guess by the processor costs less.
    """


@per_game
def settle(state: Record, board: Record) -> None:
    """Like `reach_node`, but play on through chance nodes. A game supplies it only for speed."""
    reach_node(state, board)
    while kind(state) == CHANCE:
        take_outcome(state, board, draw_outcome(state, board))
        reach_node(state, board)


@per_game
def sole_witness(state: Record, board: Record) -> int:
    """The only seat that will see this chance node's outcome, or NOBODY if all will."""
    return NOBODY


@per_game
def face_down(state: Record, board: Record, seat: int, move: int, viewer: int) -> bool:
    """Whether a move that `seat`, or chance as NOBODY, is about to make is hidden from `viewer`."""
    return False


@per_game
def reveals(state: Record, board: Record, seat: int) -> bool:
    """Whether the move that led here may show the seat something that was hidden from it."""
    return False


@per_game
def final_return(state: Record, board: Record, seat: int) -> float:
    raise NotImplementedError


@per_game
def observe(state: Record, board: Record, seats: int, rows: Array) -> None:
    """Write the observation of each of `seats` to its row. Other rows may be written too."""
    raise NotImplementedError


@per_game
def imagine(state: Record, board: Record, observation: Array) -> int:
    """Become a state that fits an acting seat's observation, and return that seat.

    What the seat cannot see is drawn from `state.stream`. Only search and solvers need this.
    """
    raise NotImplementedError


@per_game
def is_sound(state: Record, board: Record) -> bool:
    """Whether the rules can go on from a record that they did not make, and stay in bounds."""
    return True


@per_game
def count_move(state: Record, board: Record, moves: Array, counts: Array) -> None:
    """Add a move that is about to be made to the game's `Counts`."""
    counts[0] += kind(state) != CHANCE


@per_game
def count_end(state: Record, board: Record, counts: Array) -> None:
    """Count what is known once the game is over."""


@rule
def apply_move(state: Record, board: Record, moves: Array) -> None:
    """Go to the next node, by `moves[seat]` for each seat that acts or the outcome `moves[0]`."""
    if kind(state) == CHANCE:
        take_outcome(state, board, moves[0])
    else:
        take_actions(state, board, moves)
    reach_node(state, board)


@rule
def is_hidden(state: Record, board: Record, seat: int, move: int, viewer: int) -> bool:
    """`face_down`, and also a draw that another alone witnesses. A seat sees its own action."""
    witness = sole_witness(state, board) if seat == NOBODY else NOBODY
    if witness != NOBODY and witness != viewer:
        return True
    return seat != viewer and face_down(state, board, seat, move, viewer)


@rule
def acting_seats(state: Record, board: Record) -> range:
    if kind(state) == TURN:
        return range(signed(state.seat), signed(state.seat) + 1)
    return range(signed(board.players if kind(state) == SIMULTANEOUS else 0))


@rule
def draw_outcome(state: Record, board: Record) -> int:
    return outcome_of(state, board, draw_below(state, ticket_count(state, board)))


@rule
def draw_member(source: Record, bits: int) -> int:
    """A uniform member of a bit set."""
    return nth_bit(bits, draw_below(source, count_bits(bits)))
