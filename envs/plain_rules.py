"""From a `PlainGame`'s few functions to the engine's whole rulebook."""

import inspect
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numba
import numpy as np

from ..common import limits
from ..common.arrays import Array
from ..common.errors import InputError, RuleError
from ..common.fingerprints import code_digest, is_users, names_in
from .engine import rulebook
from .engine.rulebook import CHANCE, SIMULTANEOUS, TERMINAL, TURN
from .jit.compiler import Record, checked_rule, rule
from .jit.intrinsics import clear_record
from .jit.mistakes import Mistake, own_dice

_OWN_FIELDS = {
    "stream": np.uint64,
    "decisions_made": np.int64,
    "seat": np.uint8,
    "node": np.uint8,
    "truncated": np.bool_,
}
_MOST_TICKETS = limits.TICKETS.most
_WRONG_WEIGHTS = f"the weights of a chance node must sum to a number from 1 to {_MOST_TICKETS:,}"
_WITH_RESULTS = ("is_legal", "weight", "witness", "face_down", "reveals", "final_return", "imagine")
OPTIONAL_RULES = ("imagine", "face_down", "reveals")  # None in the `Rules` of a game without them
_UNFIT_RESULTS = (numba.types.NoneType, numba.types.Optional)

_state_types: dict[str, np.dtype[Any]] = {}  # by a digest of the fields and the rules


class Rules(NamedTuple):
    start: Callable[..., None]
    is_legal: Callable[..., bool]
    play: Callable[..., None]
    weight: Callable[..., int]
    resolve: Callable[..., None]
    witness: Callable[..., int]
    observe: Callable[..., None]
    final_return: Callable[..., float]
    imagine: Callable[..., int] | None
    face_down: Callable[..., bool] | None
    reveals: Callable[..., bool] | None


def compiled_state_type(
    name: str, fields: Mapping[str, Any], rules: Rules, strict: bool
) -> np.dtype[Any]:
    """The type of a state that runs these rules. Edited rules get a new one, even in a notebook."""
    for field in fields.keys() & _OWN_FIELDS.keys():
        raise InputError(f"{name} cannot have a state field {field!r}: every state has that one")
    name += ", strictly" * strict
    key = code_digest([name, repr(dict(fields)), *rules])
    if key not in _state_types:
        state_type = rulebook.state_record(name, **_OWN_FIELDS, **fields)
        for field in (one for one in fields if state_type[one].base.kind not in "biuf"):
            raise InputError(
                f"{name}'s state field {field!r} must be a type of number, such as np.int8, or for "
                "an array a pair of that and a length"
            )
        copies: dict[Any, Any] = {}
        frozen = Rules._make(function and _frozen(function, copies, strict) for function in rules)
        for role in _WITH_RESULTS:
            if function := getattr(frozen, role):
                function.unfit_results = _UNFIT_RESULTS
        _implement_moves(state_type, frozen)
        _implement_chance(state_type, frozen)
        _implement_views(state_type, frozen)
        _implement_secrets(state_type, frozen)
        if frozen.imagine:
            _implement_imagining(state_type, frozen.imagine)
        rulebook.CHECKED_TYPES.add(state_type)
        _state_types[key] = state_type
    return _state_types[key]


def check_arguments(function: Any, model: Callable[..., Any]) -> None:
    """Refuse a rule that does not take what `model`, its namesake in `PlainGame`, does."""
    wanted = list(inspect.signature(model).parameters)
    function = getattr(function, "__func__", function)  # of a class method
    if not isinstance(function, types.FunctionType):
        return
    signature = inspect.signature(function)
    try:
        signature.bind(*wanted)
    except TypeError:
        cause = f"It takes ({', '.join(signature.parameters)}), and is given ({', '.join(wanted)})."
        cure = "Give it those arguments."
        cure += " Make it a @staticmethod, as a rule has no `self`." * (
            "self" in signature.parameters
        )
        mistake = Mistake(function.__code__.co_firstlineno, cause, cure)
        raise RuleError(mistake.told(function)) from None


def _frozen(function: Any, copies: dict[Any, Any], strict: bool) -> Any:
    """A compiled copy that keeps the helpers and constants that the function has now."""
    if not isinstance(function, types.FunctionType):
        raise InputError(f"a game's rules are static methods, and {function!r} is not one")
    if function not in copies:
        if mistake := own_dice(function):
            raise RuleError(mistake.told(function))
        names = dict(function.__globals__)
        cells = tuple(types.CellType(cell.cell_contents) for cell in function.__closure__ or ())
        copy = types.FunctionType(function.__code__, names, None, function.__defaults__, cells)
        copy.__module__ = None  # type: ignore[assignment]  # so that loading it imports nothing
        copies[function] = checked_rule(copy, strict)

        def helper(value: Any) -> Any:
            own = isinstance(value, types.FunctionType) and is_users(value)
            return _frozen(value, copies, strict) if own else value

        names |= {name: helper(names[name]) for name in names_in(copy.__code__) if name in names}
        for cell in cells:
            cell.cell_contents = helper(cell.cell_contents)
    return copies[function]


@rule
def _arrive(state: Record, board: Record) -> None:
    """Check the node that the rules have led to, as the engine indexes by it."""
    if state.node > TERMINAL:
        raise InputError("a rule set `state.node` to something that is no `envs.Node`")
    if state.seat >= board.players:
        raise InputError("a rule set `state.seat` past the last seat: take it % board.players")
    if state.node == SIMULTANEOUS:
        state.seat = 0
    if state.node in (TURN, SIMULTANEOUS) and state.decisions_made >= board.max_length:
        state.node, state.truncated = TERMINAL, True


def _implement_moves(state_type: np.dtype[Any], rules: Rules) -> None:
    begin, is_legal, play = rules.start, rules.is_legal, rules.play

    @rulebook.implements(rulebook.start, state_type)
    def start(state: Record, board: Record) -> None:
        stream = state.stream
        clear_record(state)
        state.stream, state.node = stream, TURN
        begin(state, board)
        _arrive(state, board)
        if state.node == TERMINAL:
            raise InputError("the game is over before any move")

    @rulebook.implements(rulebook.kind, state_type)
    def kind(state: Record) -> int:
        return int(np.int64(state.node))

    @rulebook.implements(rulebook.legal_actions, state_type)
    def legal_actions(state: Record, board: Record, seat: int) -> int:
        choices = 0
        if state.node == SIMULTANEOUS or (state.node == TURN and seat == state.seat):
            for action in range(board.num_actions):
                if is_legal(state, board, np.int64(seat), action):
                    choices |= 1 << action
            if not choices:
                raise InputError(
                    "`is_legal` leaves a choosing seat no legal action: give it a pass"
                )
        return choices

    @rulebook.implements(rulebook.take_actions, state_type)
    def take_actions(state: Record, board: Record, actions: Array) -> None:
        state.decisions_made += 1
        play(state, board, actions)
        _arrive(state, board)

    @rulebook.implements(rulebook.is_sound, state_type)
    def is_sound(state: Record, board: Record) -> bool:
        return bool(state.node <= TERMINAL and state.seat < board.players)


def _implement_chance(state_type: np.dtype[Any], rules: Rules) -> None:
    weight, resolve, witness = rules.weight, rules.resolve, rules.witness

    @rulebook.implements(rulebook.ticket_count, state_type)
    def ticket_count(state: Record, board: Record) -> int:
        total = 0
        for outcome in range(board.num_outcomes):
            tickets = weight(state, board, outcome)
            if tickets < 0 or tickets != np.int64(tickets):
                raise InputError("the weight of an outcome must be a whole number from 0 up")
            total += int(np.int64(tickets))
        if not 0 < total <= _MOST_TICKETS:
            raise InputError(_WRONG_WEIGHTS)
        return total

    @rulebook.implements(rulebook.outcome_of, state_type)
    def outcome_of(state: Record, board: Record, ticket: int) -> int:
        outcome, passed = 0, np.int64(weight(state, board, 0))
        while passed <= ticket and outcome + 1 < board.num_outcomes:
            outcome += 1
            passed += np.int64(weight(state, board, outcome))
        return outcome

    @rulebook.implements(rulebook.take_outcome, state_type)
    def take_outcome(state: Record, board: Record, outcome: int) -> None:
        resolve(state, board, outcome)
        _arrive(state, board)

    @rulebook.implements(rulebook.sole_witness, state_type)
    def sole_witness(state: Record, board: Record) -> int:
        return int(np.int64(witness(state, board) if state.node == CHANCE else rulebook.NOBODY))


def _implement_views(state_type: np.dtype[Any], rules: Rules) -> None:
    write_row, pay = rules.observe, rules.final_return

    @rulebook.implements(rulebook.observe, state_type)
    def observe(state: Record, board: Record, seats: int, rows: Array) -> None:
        for seat in range(board.players):
            if seats >> seat & 1:
                rows[seat][:] = 0
                write_row(state, board, seat, rows[seat])

    @rulebook.implements(rulebook.final_return, state_type)
    def final_return(state: Record, board: Record, seat: int) -> float:
        return 0.0 if state.truncated else float(np.float64(pay(state, board, np.int64(seat))))


def _implement_secrets(state_type: np.dtype[Any], rules: Rules) -> None:
    if hides := rules.face_down:

        @rulebook.implements(rulebook.face_down, state_type)
        def face_down(state: Record, board: Record, seat: int, move: int, viewer: int) -> bool:
            return bool(hides(state, board, np.int64(seat), np.int64(move), np.int64(viewer)))

    if shows := rules.reveals:

        @rulebook.implements(rulebook.reveals, state_type)
        def reveals(state: Record, board: Record, seat: int) -> bool:
            return bool(shows(state, board, seat))


def _implement_imagining(state_type: np.dtype[Any], read_row: Callable[..., int]) -> None:
    @rulebook.implements(rulebook.imagine, state_type)
    def imagine(state: Record, board: Record, observation: Array) -> int:
        rulebook.start(state, board)
        seat = np.int64(read_row(state, board, observation))
        if not 0 <= seat < board.players:
            raise InputError("`imagine` must return the seat that observes")
        _arrive(state, board)
        return int(seat)
