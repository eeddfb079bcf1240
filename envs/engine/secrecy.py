"""Whether the moves that a game declares hidden are those that its observations hide.

Beside a random game go its twins: games in which a move fell otherwise, and which one seat's
observations have not yet told from it. If that move is declared hidden, the seat must go on not
telling them apart. If it is declared seen, the seat must tell them apart before it chooses, unless
they go on alike. So an observation may forget the past, or leave out what no longer matters.
"""

import collections
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import RuleError
from .state import GameOfState, State

MOST_NODES = 2000  # of one game that are looked at
_GAMES, _MOVES = 40, 1500  # for each unit of effort, whichever run out first
_OTHER_MOVES, _TWINS = 5, 12  # at one node

HOW_TO_DECLARE = (
    "If it is a secret, declare it with the rule `face_down`, or for a draw that one seat sees "
    "with `witness`, and do not set `open_hands`. If it is public, show it in `observe`"
)


class _Twin(NamedTuple):
    state: State
    seat: int
    is_hidden: bool  # whether the move in which it differs is declared hidden from that seat
    difference: str


def random_move(state: State, rng: np.random.Generator) -> Any:
    if state.kind == "chance":
        outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
        return int(rng.choice(outcomes, p=probabilities))
    by_seat = filter(None, map(state.legal_actions, range(state.game.num_players)))
    actions = tuple(legal[rng.integers(len(legal))] for legal in by_seat)
    return actions if state.seat is None else actions[0]


def other_moves(state: State, move: Any) -> list[Any]:
    """Those that could be made in its place. Of a joint action, one seat's part is changed."""
    if state.kind == "simultaneous":
        return [
            (*move[:seat], action, *move[seat + 1 :])
            for seat in range(len(move))
            for action in state.legal_actions(seat)
            if action != move[seat]
        ]
    return [one for one in _options(state) if one != move]


def after(state: State, move: Any) -> State:
    (child := state.clone()).apply(move)
    return child


def sight(state: State, seat: int) -> tuple[Any, ...]:
    """What an agent in that seat is shown."""
    return state.observation(seat).tobytes(), *state.legal_actions(seat)


@functools.lru_cache(maxsize=256)
def check_secrets(game: GameOfState, effort: int = 5, seed: int = 0) -> None:
    """Raise a `RuleError` that says what to declare, if random games show a fault."""
    if game.open_hands and game.declares("face_down"):
        raise RuleError(f"{game.label} has the rule `face_down`, but `open_hands` is set")
    trial = _Trial(np.random.default_rng(seed))
    for _ in range(_GAMES * effort):
        state, twins = game.new_state(), list[_Twin]()
        while state.kind != "terminal" and len(state.history) < MOST_NODES:
            if game.open_hands and state.witness is not None:
                raise RuleError(f"{game.label} names a `witness`, but `open_hands` is set")
            state, twins = trial.step(state, twins, tests_futures=trial.moves < 2 * _MOVES * effort)
        if trial.moves > _MOVES * effort:
            return


class _Trial:
    def __init__(self, rng: np.random.Generator) -> None:
        self.moves, self._rng = 0, rng

    def step(
        self, state: State, twins: list[_Twin], tests_futures: bool
    ) -> tuple[State, list[_Twin]]:
        """The next state of a random game, and those of its twins that are still in doubt."""
        later = self._after(state, move := random_move(state, self._rng))
        if later.kind == "terminal":  # anything may be shown now
            return later, []
        seen, kept = [sight(later, seat) for seat in range(state.game.num_players)], []
        for twin in (*self._new_twins(state, move), *self._moved_on(twins, state, move)):
            other, seat = twin.state, twin.seat
            if other.kind == "terminal" or other.record.tobytes() == later.record.tobytes():
                continue
            if sight(other, seat) != seen[seat]:
                if twin.is_hidden and not (later.reveals(seat) or other.reveals(seat)):
                    raise _leak(later, twin)
            elif not twin.is_hidden and len(later.legal_actions(seat)) > 1:
                # Once the effort is spent, a long game is still looked at here and there.
                is_tested = tests_futures or self._rng.random() < 1 / len(later.history)
                if is_tested and self._go_on_differently(later, other):
                    raise _undeclared(later, twin)
            elif (other.kind, other.seat) == (later.kind, later.seat):
                kept.append(twin)
        return later, self._some(kept, _TWINS)

    def _new_twins(self, state: State, move: Any) -> Iterator[_Twin]:
        for other in self._some(other_moves(state, move), _OTHER_MOVES):
            child, mover = self._after(state, other), _who_differs(state, move, other)
            difference = _in_words(state, mover, move, other)
            for seat in set(range(state.game.num_players)) - {mover}:
                is_hidden = state.as_seen(move, seat) == state.as_seen(other, seat)
                yield _Twin(child, seat, is_hidden, difference)

    def _moved_on(self, twins: list[_Twin], state: State, move: Any) -> Iterator[_Twin]:
        for twin in twins:
            source, seat = twin.state, twin.seat
            moves = [move] if _is_possible(source, move) else []
            if twin.is_hidden:
                if state.kind != "chance" and not state.game.declares("reveals"):
                    continue  # by default any later choice may turn a secret up
                moves = [m for m in moves if source.as_seen(m, seat) == state.as_seen(m, seat)]
            elif moves:  # a second difference may cancel the first in what is shown, as in a sum
                others = self._some(other_moves(source, move), _OTHER_MOVES)
                moves += [
                    other
                    for other in others
                    if _who_differs(source, move, other) != seat
                    and source.as_seen(other, seat) != source.as_seen(move, seat)
                ]
            yield from (twin._replace(state=self._after(source, one)) for one in moves)

    def _go_on_differently(self, one: State, other: State) -> bool:
        """In one random line. Outcomes of chance are matched by what they show, not by number."""
        while one.record.tobytes() != other.record.tobytes() and len(one.history) < MOST_NODES:
            if _prospect(one) != _prospect(other):
                return True
            if one.kind == "terminal":
                break
            move = twins_move = random_move(one, self._rng)
            if one.kind == "chance":
                shows, twin_shows = self._outcomes(one), self._outcomes(other)
                if _chances(one, shows) != _chances(other, twin_shows):
                    return True
                alike = [outcome for outcome, shown in twin_shows.items() if shown == shows[move]]
                twins_move = move if move in alike else alike[0]
            one, other = self._after(one, move), self._after(other, twins_move)
        return False

    def _outcomes(self, state: State) -> dict[int, Any]:
        children = {outcome: self._after(state, outcome) for outcome in _options(state)}
        return {outcome: _prospect(child, of_all=True) for outcome, child in children.items()}

    def _after(self, state: State, move: Any) -> State:
        self.moves += 1
        return after(state, move)

    def _some(self, items: list[Any], most: int) -> list[Any]:
        if len(items) <= most:
            return items
        return [items[at] for at in self._rng.permutation(len(items))[:most]]


def _options(state: State) -> list[int]:
    if state.kind == "chance":
        return [outcome for outcome, _ in state.chance_outcomes()]
    return state.legal_actions()


def _is_possible(state: State, move: Any) -> bool:
    if isinstance(move, tuple):
        return all(action in state.legal_actions(seat) for seat, action in enumerate(move))
    return move in _options(state)


def _who_differs(state: State, move: Any, other: Any) -> int | None:
    """None is chance."""
    if not isinstance(move, tuple):
        return state.seat
    return next(seat for seat, action in enumerate(move) if action != other[seat])


def _prospect(state: State, of_all: bool = False) -> tuple[Any, ...]:
    """All of a node that bears on play: what those who choose are shown, or what the end pays."""
    if state.kind == "terminal":
        return tuple(np.round(state.returns(), 6))
    seats = (seat for seat in range(state.game.num_players) if of_all or state.legal_actions(seat))
    return state.kind, state.seat, *(sight(state, seat) for seat in seats)


def _chances(state: State, shows: dict[int, Any]) -> dict[Any, float]:
    parts = collections.defaultdict(list)
    for outcome, chance in state.chance_outcomes():
        parts[shows[outcome]].append(chance)
    return {shown: round(math.fsum(chances), 9) for shown, chances in parts.items()}


def _in_words(state: State, mover: int | None, *moves: Any) -> str:
    names = getattr(state.game, "outcome_names", ()) if mover is None else state.game.action_names
    numbers = (move[mover or 0] if isinstance(move, tuple) else move for move in moves)
    either = " or ".join(repr(names[one] if one < len(names) else one) for one in numbers)
    who = "chance gave" if mover is None else f"seat {mover} chose"
    return f"whether {who} {either} at move {len(state.history) + 1}"


def _undeclared(state: State, twin: _Twin) -> RuleError:
    return RuleError(
        f"{state.game.label} has a secret that it does not declare. Seat {twin.seat} must choose "
        f"with no observation having shown it {twin.difference}, and that bears on the game. "
        f"{HOW_TO_DECLARE}. The state: {state.view()}"
    )


def _leak(state: State, twin: _Twin) -> RuleError:
    return RuleError(
        f"{state.game.label} shows a secret. From its observation or its legal actions, seat "
        f"{twin.seat} can tell {twin.difference}, which `witness` or `face_down` hides from it. "
        "Mend the rule that is wrong, or if the seat is meant to learn this here, say so in the "
        f"rule `reveals`. The state: {state.view()}"
    )
