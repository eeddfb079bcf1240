"""One game, node by node, for search, tests and tabular methods."""

import copy
import hashlib
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, brief, whole_number
from ..jit.compiler import kernel, records
from ..jit.intrinsics import bit_indices
from . import rulebook
from .rulebook import CHANCE, KIND_NAMES, NOBODY, SIMULTANEOUS, TERMINAL, TURN

GameOfState = Any  # a `Game`, which is built on this module
Move = int | Sequence[int] | Array

RECENT_MOVES = 64  # enough for a picture's captions, even after the longest deal
# Named by string, as they are built on the engine.
_REPLAY = "spellrace.envs.display.replay:Replay"
_RENDERER = "spellrace.envs.display.rendering:Renderer"
NOTEBOOK = "spellrace.envs.display.notebook"


class _Glimpse(NamedTuple):
    """What each seat saw of a move, and of the node that it led to."""

    moves: list[Any]
    observations: Array
    legal: list[int]


class State:
    """One game, node by node, for search and tabular methods. `game.new_state()` gives the first.

    Every die, draw and tie is a node of its own, at which you choose the outcome.

    Args:
        game (Game): The game.
        snapshot: The `record` of another state of that game, to go on from. By default a new game.

    Attributes:
        history: Every move so far, chance included.
        record: The compiled rules' own form of the state, as an array of one record.

    Raises:
        InputError: If the snapshot is no state of this game.

    Examples:
        >>> state = envs.load("wizard_race").new_state()
        >>> state.apply(0)  # roll
        >>> state.kind, len(state.chance_outcomes())
        ('chance', 6)
        >>> state.apply(4)  # the die shows 5
        >>> state.view()["positions"]
        [5, 0]
    """

    # Caught up only when an information state is asked for, so that a move costs nothing more.
    _follower: "State | None" = None
    _glimpses: tuple[_Glimpse, ...] = ()

    def __init__(self, game: GameOfState, snapshot: Array | None = None) -> None:
        """A new game, or one that goes on from a copy of a one-record `snapshot`."""
        self.game = game
        self.record = records(game.state_type)
        if snapshot is None:
            _start(self.record, game.board)
        else:
            self._take(snapshot)
        self.history: list[int | tuple[int, ...]] = []
        self._witnesses: list[int] = []
        self._disclosed: dict[int, str] = {}  # by node: what a move showed of a hidden hand
        self._snapshot = None if snapshot is None else self.record.copy()
        # Two earlier records, by the moves before them, from which recent moves can be retold.
        self._bookmarks = ((0, self.record.copy()),) * 2
        self._look()

    @property
    def kind(self) -> str:
        """`chance`, `turn` (one seat acts), `simultaneous` (all do) or `terminal`."""
        return KIND_NAMES[self._kind]

    @property
    def seat(self) -> int | None:
        """Who acts at a turn node; None at any other."""
        return int(self.record["seat"][0]) if self._kind == TURN else None

    @property
    def witness(self) -> int | None:
        """The only seat that will see this chance node's outcome, if the rules name one."""
        return None if self._witness == NOBODY else int(self._witness)

    @property
    def truncated(self) -> bool:
        """Whether the game was cut off by its turn limit."""
        return bool(self.record["truncated"][0])

    def legal_actions(self, seat: int | None = None) -> list[int]:
        """Ascending; empty for a seat that does not act. At a turn node `seat` may be left out."""
        return bit_indices(self._legal[self._checked_seat(self.seat if seat is None else seat)])

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """(outcome, probability), ascending; empty unless this is a chance node."""
        total = sum(self._weights)
        return [(outcome, weight / total) for outcome, weight in enumerate(self._weights) if weight]

    def apply(self, move: Move) -> None:
        """Play an outcome, an action, or at a simultaneous node one action a seat.

        Raises:
            InputError: If the move is illegal. The state then stays as it was.
        """
        checked = self._checked_move(move)
        moves = np.empty(self.game.num_players, np.int64)
        moves[:] = checked
        telling = self._kind == TURN and not self.game.open_hands
        disclosure = telling and getattr(self.game.secrets, "disclosure", None)
        if disclosure and (shown := disclosure(self, checked)):
            self._disclosed = self._disclosed | {len(self.history): shown}  # clones share it
        _apply(self.record, self.game.board, moves)
        self.history.append(checked)
        self._witnesses.append(self._witness)
        if len(self.history) % RECENT_MOVES == 0:
            self._bookmarks = self._bookmarks[1], (len(self.history), self.record.copy())
        self._look()

    def as_seen(self, move: Move, viewer: int) -> Any:
        """What a seat would see of a move made here: the move, with None for each hidden part."""
        return self._as_seen(self._checked_move(move), self._checked_seat(viewer))

    def may_hide(self, seat: int) -> bool:
        """Whether a legal action of the seat would be face down to another."""
        viewers = range(self.game.num_players) if self.game.declares("face_down") else ()
        return any(
            _is_hidden(self.record, self.game.board, int(seat), action, viewer)
            for action in self.legal_actions(seat)
            for viewer in viewers
        )

    def reveals(self, seat: int) -> bool:
        """Whether the rule `reveals` lets the last move show the seat something that was hidden."""
        seat = self._checked_seat(seat)
        return bool(self.game.declares("reveals") and _reveals(self.record, self.game.board, seat))

    def returns(self) -> list[float]:
        """Each seat's return; zeros until the game is over."""
        return list(self._returns)

    def clone(self) -> "State":
        """A copy that goes its own way."""
        twin = copy.copy(self)
        twin.record = self.record.copy()
        twin.history = self.history.copy()
        twin._witnesses = self._witnesses.copy()
        return twin

    def observation(self, seat: int) -> Array:
        """What a seat sees: (size,) float32, laid out as `game.layout` says."""
        return np.array(observations_of(self.game, self.record)[self._checked_seat(seat)])

    def action_mask(self, seat: int) -> Array:
        """(actions,) bool, true for each legal action of the seat."""
        mask = np.zeros(self.game.num_actions, np.bool_)
        mask[self.legal_actions(seat)] = True
        return mask

    def information_state(self, seat: int) -> str:
        """All that the seat has seen, in order.

        `?` is a move that was hidden from it, and `+ward` marks a spell that a hidden card blocked.
        In a game of your own, each move from the first hidden one on is followed by a digest of the
        seat's observation and legal actions, as those are how it learns of a secret later.

        Raises:
            InputError: If the game has a secret that it does not declare.
        """
        seat = self._checked_seat(seat)
        self.game.check_secrets()
        words, in_doubt = [f"seat {seat}:"], self._snapshot is not None
        if self._snapshot is not None:
            words.append(observations_of(self.game, self._snapshot)[seat].tobytes().hex())
        for at, move in enumerate(self._seen_moves(seat)):
            parts = move if isinstance(move, tuple) else (move,)
            word = ",".join(["?" if part is None else str(part) for part in parts])
            word += self._disclosed.get(at, "")
            if self._glimpses and (in_doubt := in_doubt or None in parts):
                _, observations, legal = self._glimpses[at]
                shown = observations[seat].tobytes() + legal[seat].to_bytes(4)
                word += f"#{hashlib.blake2b(shown, digest_size=6).hexdigest()}"
            words.append(word)
        return " ".join(words)

    def information_tensor(self, seat: int) -> Array:
        """`information_state` as float32 values: the parts of `game.recall_shapes`, flat, in order.

        Raises:
            InputError: If the game has none, as the races have not, or the history was not kept.
        """
        if not (shapes := self.game.recall_shapes):
            raise InputError(
                f"{self.game.label} has no information-state tensor, as it sets no bound on its "
                "histories. Use the information state as a string, or the observation"
            )
        self._require_history()
        parts = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
        self.game.secrets.recall(self, self._witnesses, self._checked_seat(seat), parts)
        return np.concatenate([part.ravel() for part in parts.values()])

    def resample_from_infostate(
        self, seat: int, rng: np.random.Generator | int | None = None
    ) -> "State":
        """A state that the seat cannot tell from this one, with all that is hidden drawn anew.

        Each history that fits is as likely as chance makes it, with a face-down action taken for a
        random one; what the others' choices hint at is not weighed. The result depends only on what
        the seat has seen, and on `rng`.

        Args:
            seat: Whose information state is kept.
            rng: A generator or a seed. By default the draw is fresh.

        Raises:
            InputError: If something may be hidden, and the history was not kept; or if the game has
                a secret that it does not declare.
        """
        seat = self._checked_seat(seat)
        if not self.game.open_hands:
            self._require_history()
            self.game.check_secrets()
        if self._seen_moves(seat) == self.history:
            return self.clone()
        twin = State(self.game)
        for move in self.game.redraw_history(
            self, self._witnesses, seat, np.random.default_rng(rng)
        ):
            twin.apply(move)
        return twin

    def view(self) -> dict[str, Any]:
        """The referee's view: everything, hidden or not."""
        view: dict[str, Any] = self.game.view(self.record[0])
        return view

    def replay(self) -> Any:
        """The moves so far as a `Replay`, to be saved, told or drawn."""
        self._require_history()
        return resolve_name(_REPLAY)(self.game, list(self.history))

    def render(self, mode: str = "ansi", seat: int | None = None) -> str | Array:
        """The board as text (`ansi`) or as an image (`rgb_array`): all of it, or a seat's view."""
        if mode not in ("ansi", "rgb_array"):
            raise InputError("a state renders as 'ansi' or 'rgb_array'; an env opens a window")
        picture: str | Array = resolve_name(_RENDERER)(self.game, mode, seat).render(self)
        return picture

    @property
    def has_history(self) -> bool:
        """Whether `history` goes back to the start of the game."""
        return self._snapshot is None

    def rewound(self) -> tuple["State", list[int | tuple[int, ...]]]:
        """A state at least `RECENT_MOVES` back, or else the first, and the moves since.

        Its own history holds only the one move that led to it.
        """
        made, record = self._bookmarks[0]
        earlier, last = State(self.game, record), slice(max(made - 1, 0), made)
        earlier.history, earlier._witnesses = self.history[last], self._witnesses[last]
        earlier._follower = earlier.clone()
        return earlier, self.history[made:]

    def __str__(self) -> str:
        return str(self.render())

    def __repr__(self) -> str:
        return f"<State of {self.game.label}: {self.kind} node, after {len(self.history)} moves>"

    def _repr_html_(self) -> str:
        return str(resolve_name(f"{NOTEBOOK}:state_html")(self))

    def __deepcopy__(self, memo: Any) -> "State":
        return self.clone()

    def _as_seen(self, move: int | tuple[int, ...], viewer: int) -> Any:
        if not self.game.declares("face_down"):
            return move if self._witness in (NOBODY, viewer) else None

        def part(seat: int, action: int) -> int | None:
            hidden = _is_hidden(self.record, self.game.board, seat, action, viewer)
            return None if hidden else action

        if isinstance(move, tuple):
            return tuple(part(seat, action) for seat, action in enumerate(move))
        return part(NOBODY if (seat := self.seat) is None else seat, move)

    def _seen_moves(self, seat: int) -> list[Any]:
        if self.game.is_vetted or not self.game.has_secrets:
            moves = zip(self.history, self._witnesses, strict=True)
            return [move if witness in (NOBODY, seat) else None for move, witness in moves]
        follower = self._follower or State(self.game, self._snapshot)
        if unfollowed := self.history[len(follower.history) :]:
            self._follower = follower = follower.clone()  # clones share it
            for move in unfollowed:
                seen = [follower._as_seen(move, one) for one in range(self.game.num_players)]
                follower.apply(move)
                shown = observations_of(self.game, follower.record), follower._legal
                self._glimpses += (_Glimpse(seen, *shown),)
        return [glimpse.moves[seat] for glimpse in self._glimpses]

    def _require_history(self) -> None:
        if not self.has_history:
            raise InputError("this state's earlier moves were not kept: make it with record=True")

    def _take(self, snapshot: Any) -> None:
        found = getattr(snapshot, "dtype", None), getattr(snapshot, "shape", None)
        if found != (self.record.dtype, (1,)):
            raise InputError(f"a snapshot is the `record` of another state of {self.game.name}")
        self.record[:] = snapshot
        if not _is_sound(self.record, self.game.board):
            raise InputError(f"the snapshot is no state that {self.game!r} can go on from")

    def _look(self) -> None:
        seats = self.game.num_players
        legal, returns = np.zeros(seats, np.int64), np.zeros(seats)
        weights = np.zeros(self.game.num_outcomes, np.int64)
        self._kind, self._witness = _describe(self.record, self.game.board, legal, weights, returns)
        self._legal, self._weights, self._returns = (
            legal.tolist(),
            weights.tolist(),
            returns.tolist(),
        )

    def _checked_seat(self, seat: Any) -> int:
        return whole_number("seat", seat, 0, self.game.num_players - 1)

    def _checked_move(self, move: Any) -> int | tuple[int, ...]:
        if self._kind == TERMINAL:
            raise InputError("the game is over, so no move is legal")
        if self._kind == CHANCE:
            return _member(move, [outcome for outcome, _ in self.chance_outcomes()], "outcome")
        if self._kind != SIMULTANEOUS:
            return _member(move, self.legal_actions(), f"action for seat {self.seat}")
        seats = self.game.num_players
        actions = move.tolist() if isinstance(move, np.ndarray) else move
        if not isinstance(actions, list | tuple) or len(actions) != seats:
            raise InputError(
                f"this node takes one action for each of {seats} seats, not {brief(move)}"
            )
        return tuple(
            _member(action, self.legal_actions(seat), f"action for seat {seat}")
            for seat, action in enumerate(actions)
        )


def observations_of(game: GameOfState, record: Array) -> Array:
    """Every seat's observation of a one-record array."""
    rows = np.empty((game.num_players, game.observation_size), np.float32)
    _observe(record, game.board, rows)
    return rows


def _member(value: Any, allowed: list[int], what: str) -> int:
    try:
        number = whole_number(what, value, 0)
    except InputError:
        number = NOBODY
    if number not in allowed:
        raise InputError(f"{brief(value)} is not a legal {what} here; legal: {allowed}")
    return number


@kernel
def _start(states: Array, boards: Array) -> None:
    rulebook.start(states[0], boards[0])


@kernel
def _is_sound(states: Array, boards: Array) -> bool:
    return rulebook.is_sound(states[0], boards[0])


@kernel
def _apply(states: Array, boards: Array, moves: Array) -> None:
    rulebook.apply_move(states[0], boards[0], moves)


@kernel
def _describe(
    states: Array, boards: Array, legal: Array, weights: Array, returns: Array
) -> tuple[int, int]:
    state, board = states[0], boards[0]
    kind = rulebook.kind(state)
    for seat in range(board.players):
        legal[seat] = rulebook.legal_actions(state, board, seat)
        if kind == TERMINAL:
            returns[seat] = rulebook.final_return(state, board, seat)
    if kind != CHANCE:
        return kind, NOBODY
    for ticket in range(rulebook.ticket_count(state, board)):
        weights[rulebook.outcome_of(state, board, ticket)] += 1
    return kind, rulebook.sole_witness(state, board)


@kernel
def _is_hidden(states: Array, boards: Array, seat: int, move: int, viewer: int) -> bool:
    return rulebook.is_hidden(states[0], boards[0], seat, move, viewer)


@kernel
def _reveals(states: Array, boards: Array, seat: int) -> bool:
    return rulebook.reveals(states[0], boards[0], seat)


@kernel
def _observe(states: Array, boards: Array, rows: Array) -> None:
    rulebook.observe(states[0], boards[0], (1 << len(rows)) - 1, rows)
