"""The short way to write a game: a few fields, and a few functions that Numba compiles."""

import difflib
import enum
import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError, RuleError, suggest
from ..common.fingerprints import names_in
from ..common.settings import Settings, ranged
from .engine import rulebook
from .engine.game import Game
from .engine.layout import Field, Layout
from .jit.compiler import Record, record_type
from .jit.mistakes import Mistake
from .plain_rules import OPTIONAL_RULES, Rules, check_arguments, compiled_state_type

_OF_METHODS = (("self",), ("cls",))  # their first argument
_NEAR = 0.88


class Node(enum.IntEnum):
    """What comes next in a `PlainGame`. Its rules set `state.node` to one of these.

    Attributes:
        CHANCE: An outcome is drawn, by `weight`, and given to `resolve`.
        TURN: `state.seat` chooses an action.
        SIMULTANEOUS: Every seat chooses one.
        TERMINAL: The game is over.

    Examples:
        >>> envs.Node.TURN.name.lower() == envs.load("wizard_race").new_state().kind
        True
    """

    CHANCE = rulebook.CHANCE
    TURN = rulebook.TURN
    SIMULTANEOUS = rulebook.SIMULTANEOUS
    TERMINAL = rulebook.TERMINAL


class _TwoPlayers(Settings):
    players: int = ranged(2, 2, 2, "seats at the table")


class PlainGame(Game):
    """The base of a game of your own. It needs `play`, `observe` and `final_return`.

    The rules are static methods, which Numba compiles with checks on every index. They may use
    numbers, loops, NumPy's scalar functions and the other functions and constants of their
    module, but cannot make arrays or lists. Each is given two records:

    - `state` has your `state_fields`, all zero at the start. It also has `node`, a `Node` that
      begins as `TURN`, and `seat`, who chooses at a turn. Your rules set those two.
    - `board` has each setting that is a number or a list of numbers, and for each field of the
      observation its first index, as `at_` and its name.

    Args:
        given: The settings that differ from the defaults.
        label: What messages and reports call it; by default its name.

    Attributes:
        settings_type: A subclass of `Settings` with a `players` field. By default two players.
        action_names: What each action means. There may be up to 31.
        outcome_names: What each outcome of chance means, if the game has chance nodes.
        state_fields: For each name, a NumPy type or a pair of a type and a shape. As a property,
            it may depend on `self.settings`, and so may the two lists of names.
        simultaneous: Set it if the game has `SIMULTANEOUS` nodes.
        open_hands: Set it if nothing is hidden from any seat. Otherwise, declare each hidden move
            with `witness` or `face_down`.
        max_length: After this many nodes at which seats choose, the game is truncated and
            pays 0. By default 1,000.

    Raises:
        InputError: If something that is needed is missing, or the game is past the engine's limits.

    Examples:
        >>> class Nim(envs.PlainGame):
        ...     action_names, state_fields = ("one", "two"), {"taken": np.int8}
        ...
        ...     def observation_fields(self):
        ...         return [envs.Field("taken", 1, "matches taken, / 8")]
        ...
        ...     @staticmethod
        ...     def play(state, board, actions):
        ...         state.taken += actions[state.seat] + 1
        ...         if state.taken >= 7:
        ...             state.node = envs.Node.TERMINAL
        ...         else:
        ...             state.seat = 1 - state.seat
        ...
        ...     @staticmethod
        ...     def observe(state, board, seat, row):
        ...         row[board.at_taken] = state.taken / 8
        ...
        ...     @staticmethod
        ...     def final_return(state, board, seat):
        ...         return 1.0 if seat == state.seat else -1.0
        >>> envs.register("nim", Nim)
        >>> envs.random_playouts("nim", 100).returns.shape
        (100, 2)
    """

    settings_type: ClassVar[type[Settings]] = _TwoPlayers
    outcome_names: Sequence[str] = ()
    state_fields: Mapping[str, Any] = {}
    max_length = 1000

    def __init__(self, given: Mapping[str, Any], label: str | None = None) -> None:
        self._check_class()
        super().__init__(given, label)
        self.num_outcomes = len(self.outcome_names) or self.num_outcomes
        self.layout = Layout(self.observation_fields(), [], self.num_players)
        self.check_limits()
        self.state_type = self._compiled_state_type()
        numbers = {
            name: array
            for name, value in self.settings.plain().items()
            if (array := _as_numbers(value)) is not None
        }
        sizes = {
            name: getattr(self, name) for name in ("num_actions", "num_outcomes", "max_length")
        }
        numbers |= {name: np.array(size) for name, size in (sizes | self.layout.offsets()).items()}
        self.board_type = record_type(**{k: (v.dtype.type, v.shape) for k, v in numbers.items()})
        self.board = self._make_board(**numbers)

    def observation_fields(self) -> Sequence[Field]:
        """The parts of an observation, in order. They may depend on `self.settings`."""
        raise NotImplementedError

    @staticmethod
    def start(state: Record, board: Record) -> None:
        """Set up a new game. By default all fields stay zero, and seat 0 is to choose."""

    @staticmethod
    def is_legal(state: Record, board: Record, seat: int, action: int) -> bool:
        """Whether a seat that is to choose may take this action. By default it may."""
        return True

    @staticmethod
    def play(state: Record, board: Record, actions: Array) -> None:
        """Play `actions[seat]` for the seat, or the seats, that chose. They are legal."""
        raise NotImplementedError

    @staticmethod
    def weight(state: Record, board: Record, outcome: int) -> int:
        """How likely an outcome is at this chance node, as a whole number. By default all are 1."""
        return 1

    @staticmethod
    def resolve(state: Record, board: Record, outcome: int) -> None:
        """Play an outcome of chance."""
        raise InputError("a game with chance nodes needs `resolve`")

    @staticmethod
    def witness(state: Record, board: Record) -> int:
        """The only seat that will see this chance node's outcome. By default -1: all will."""
        return rulebook.NOBODY

    @staticmethod
    def face_down(state: Record, board: Record, seat: int, move: int, viewer: int) -> bool:
        """Whether the move that `seat` is about to make is hidden from `viewer`. By default, no.

        At a chance node `seat` is -1 and `move` is the outcome. A seat always sees its own action.
        """
        return False

    @staticmethod
    def reveals(state: Record, board: Record, seat: int) -> bool:
        """Optional: whether the seat may learn here, by what it observes, of a hidden move.

        `state` is the node that a move has just led to. Without this rule, a seat may learn of a
        hidden move only after a later choice. The end of a game may always show everything.
        """
        raise NotImplementedError

    @staticmethod
    def observe(state: Record, board: Record, seat: int, row: Array) -> None:
        """Write what `seat` sees into `row`, a float32 array that begins as zeros."""
        raise NotImplementedError

    @staticmethod
    def final_return(state: Record, board: Record, seat: int) -> float:
        """What a finished game pays the seat, within `return_range`."""
        raise NotImplementedError

    @staticmethod
    def imagine(state: Record, board: Record, row: Array) -> int:
        """Optional: make a game in which a choosing seat observes `row`, and return that seat.

        `state` is as `start` left it. Draw what is hidden with `envs.draw_below`. With this, the
        game has `envs.imagine`, the agent `search` and hints from it.
        """
        raise NotImplementedError

    @property
    def has_hidden_draws(self) -> bool:
        """Whether an outcome of chance may be seen by one seat alone."""
        return not self.open_hands and type(self).witness is not PlainGame.witness

    def view(self, state: Record) -> dict[str, Any]:
        """`seat` and each of the `state_fields`. Plain pictures of a game show this."""
        return {name: np.asarray(state[name]).tolist() for name in ("seat", *self.state_fields)}

    def strictly(self) -> "PlainGame":
        """A copy whose rules raise where a number would not fit its field.

        Raises:
            InputError: If a member of the class seems to be a misnamed rule or attribute.
        """
        for problem in misnamed(type(self)):
            raise RuleError(problem)
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), state_type=self._compiled_state_type(strict=True))
        return twin

    def _compiled_state_type(self, strict: bool = False) -> np.dtype[Any]:
        rules = Rules(*(getattr(type(self), name) for name in Rules._fields))
        for name, function in rules._asdict().items():
            check_arguments(function, getattr(PlainGame, name))
        lacked = (one for one in OPTIONAL_RULES if getattr(rules, one) is getattr(PlainGame, one))
        absent: dict[str, Any] = dict.fromkeys(lacked)
        rules = rules._replace(**absent)
        return compiled_state_type(type(self).__name__, self.state_fields, rules, strict)

    def _check_class(self) -> None:
        kind = type(self)
        needed = ("observation_fields", "play", "observe", "final_return")
        missing = [name for name in needed if getattr(kind, name) is getattr(PlainGame, name)]
        missing += ["action_names"] * (not hasattr(kind, "action_names"))
        missing += ["the setting `players`"] * ("players" not in self.settings_type.model_fields)
        if missing:
            lacks = f"{kind.__name__} lacks {', '.join(missing)}"
            raise RuleError("\n".join([lacks, *misnamed(kind)]))


def misnamed(kind: type[PlainGame]) -> Iterator[str]:
    """A message for each member that nothing reads, and that seems meant as one of ours."""
    bases = (base for base in reversed(kind.__mro__) if base not in PlainGame.__mro__)
    own = {name: member for base in bases for name, member in vars(base).items()}
    functions = {
        name: getattr(one, "fget", getattr(one, "__func__", one)) for name, one in own.items()
    }
    codes = {name: one.__code__ for name, one in functions.items() if inspect.isfunction(one)}
    known = {*dir(PlainGame), *Game.__annotations__}
    unset = sorted(name for name in known - own.keys() if not name.startswith("_"))
    methods = {name: one for name, one in codes.items() if one.co_varnames[:1] in _OF_METHODS}
    read = {name for code in codes.values() for name in names_in(code)}
    # A rule that reads `board.weights` does not make use of a function of that name.
    read -= codes.keys() - {name for code in methods.values() for name in names_in(code)}
    rules = [rule for rule in Rules._fields if rule in unset]
    for name in sorted(own.keys() - known - read):
        code = None if name in methods else codes.get(name)
        if code and (
            code.co_varnames[:2] == ("state", "board")
            or difflib.get_close_matches(name, rules, 1, 0.5)
        ):
            cure = (
                f"Rename it, or move it out of the class if it is a helper; {suggest(name, rules)}"
            )
            cause = f"No rule is called {name!r}, so it is never used."
            yield Mistake(code.co_firstlineno, cause, cure).told(functions[name])
        elif not name.startswith("_") and (
            near := difflib.get_close_matches(name, unset, 1, _NEAR)
        ):
            yield f"{kind.__name__}.{name} is never read. Did you mean {near[0]!r}?"


def _as_numbers(value: Any) -> Array | None:
    try:
        array = np.array(value)
    except ValueError:  # ragged
        return None
    return array if array.dtype.kind in "bif" and array.size else None
