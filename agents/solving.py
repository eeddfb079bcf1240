"""What a game's solver offers, and perfect play by its solution."""

import contextlib
import math
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..common.arrays import Array
from ..common.showing import Part, Shown, TextTable, as_html
from ..envs.engine import registry
from ..envs.engine.batch import Step
from ..envs.engine.game import Game
from .exact import ExactPolicy, NoExactAnswerError
from .interface import Scorer

MEMORY_LIMIT_GB = 2.0
_ANY_SMALL_GAME = "spellrace.agents.trees.answers"  # by string, as it is built on this module


class Judge:
    """What has values that show an agent's mistakes. A game may group and tell them better."""

    game: Game
    error_bound: float

    def places(self, observations: Array) -> Array:
        """For each observation a whole number, by which mistakes are grouped."""
        return np.zeros(len(observations), np.int64)

    def mistake_in_words(self, place: int, action: int, better: int) -> str:
        """What was done and what was better, to be followed by `wins 2 points more`."""
        return f"chose {self.game.action_names[action]}; {self.game.action_names[better]}"

    def cut_off_error(self, evidence: str) -> NoExactAnswerError:
        """What to raise if games reach the turn limit, which the values ignore."""
        return NoExactAnswerError(f"exact answers ignore the turn limit, but {evidence}")


class Solution(Judge, Shown):
    """Every position's value under optimal play, with no turn limit: what `solve` returns.

    Args:
        game: The game that was solved.
        values: The solver's own table.
        facts: How it was got, with `error_bound`.
        cached: Whether it was read from the cache.

    Attributes:
        first_player_wins: The chance that whoever starts wins.
        error_bound: No value is farther than this from the truth, apart from rounding.
        positions: How many positions have a value.

    Examples:
        >>> solution = agents.solve("wizard_race")
        >>> state = solution.game.new_state()
        >>> values = solution.action_values(state.observation(0)[None], state.action_mask(0)[None])
        >>> round(float(values[0, 0]), 4)
        0.5278
    """

    first_player_wins: float
    positions: int

    def __init__(self, game: Game, values: Array, facts: dict[str, Any], cached: bool) -> None:
        self.game, self.cached = game, cached
        self._values, self._facts = values, facts
        self.error_bound: float = facts["error_bound"]

    @abstractmethod
    def action_values(self, observations: Array, masks: Array) -> Array:
        """The acting seat's chance of winning after each action.

        Args:
            observations: (n, size) observations of seats that are to act.
            masks: Their (n, actions) masks.

        Returns:
            (n, actions) chances, with NaN for an illegal action.

        Raises:
            InputError: If a row is not what an acting seat sees in this game.
        """

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace solve --json` prints."""
        return {
            **self.game.identity(),
            "first_player_wins": self.first_player_wins,
            "error_bound": self.error_bound,
            "ignores_max_turns": True,
            "positions": self.positions,
            "sweeps": self._facts["sweeps"],
            "solve_seconds": self._facts["seconds"],
            "cached": self.cached,
        }

    def _parts(self) -> list[Part]:
        digits, facts = int(-math.log10(self.error_bound)), self._facts
        source = "read from the cache; first solved" if self.cached else "solved"
        turns = self.game.settings.plain().get("max_turns")
        return [
            f"With optimal play, whoever starts wins {self.first_player_wins:.{digits}f} of games.",
            f"{self.positions:,} positions, {source} in {facts['sweeps']} sweeps "
            f"and {facts['seconds']:.1f} s.",
            f"Every value is within {self.error_bound:.1e} of the truth, apart from rounding: that "
            "is half the gap between a proven lower and upper bound.",
            *([f"The turn limit (max_turns = {turns:,}) is ignored."] if turns else []),
        ]

    def _repr_html_(self) -> str:
        rows = [
            [
                "the starter wins",
                f"{self.first_player_wins:.{int(-math.log10(self.error_bound))}f}",
            ],
            ["error bound", f"{self.error_bound:.1e}"],
            ["positions", f"{self.positions:,}"],
        ]
        return as_html([TextTable(f"{self.game.label}, with optimal play", ["", ""], rows)])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game, self._values, self._facts, self.cached)


class Optimal(Scorer):
    """Perfect play, uniform among equally good actions."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution.game)
        self.solution = solution

    def scores(self, observations: Array, masks: Array) -> Array:
        return np.nan_to_num(self.solution.action_values(observations, masks))


class Outcome(NamedTuple):
    """What each seat can expect, as a game's solver gives it.

    Examples:
        >>> agents.Outcome(returns=[0.2, -0.2], win_rates=[0.6, 0.4]).win_rates[0]
        0.6
    """

    returns: list[float]
    win_rates: list[float]
    win_shares: list[float] | None = None  # if they are not the `win_rates`


class Deviations(NamedTuple):
    """What a line-up gets, and what it gets when each seat in turn plays its best response.

    Examples:
        >>> even = agents.Outcome([0.0, 0.0], [0.5, 0.5])
        >>> agents.Deviations(played=even, responses=[even, even]).responses[1].returns
        [0.0, 0.0]
    """

    played: Outcome
    responses: list[Outcome]
    agent: Any = None  # that plays the best response of whichever seat it takes


class Response(Judge, ABC):
    """The best response, the hero, to one agent, the villain, in a game of two. It is an agent."""

    @abstractmethod
    def hero_wins(self, seat: int) -> float: ...

    @abstractmethod
    def villains_values(self, observations: Array, masks: Array) -> Array: ...


class ToldResponse(Response):
    """The best response of a hero who is told some of the villain's secrets."""

    told: str  # what of the villain's hand, in words; empty if that is open

    @abstractmethod
    def meter(self, seat: int, games: int) -> "RegretMeter":
        """For games with a legal response in this seat. It must be shown every seat's view."""


class RegretMeter(Protocol):
    given_away: Array  # in each game: how much less than the best the seat's choices were worth

    def __call__(self, step: Step, actions: Array) -> None: ...


class Solver(Protocol):
    """The module that a game registers as `solver`. What it cannot do, it refuses."""

    def solve(
        self, game: Game, cache: bool, memory_limit_gb: float, progress: bool
    ) -> Solution: ...

    def outcome(self, game: Game, policies: Sequence[ExactPolicy], progress: bool) -> Outcome: ...

    def is_small(self, game: Game) -> bool:
        """Whether its answers for this game take about a second. It may be left out."""

    def is_solved(self, game: Game) -> bool:
        """Whether the cache has this game's solution. It may be left out."""

    def best_responses(
        self, game: Game, policies: Sequence[ExactPolicy], memory_limit_gb: float, progress: bool
    ) -> Response | Deviations: ...


class SecretsSolver(Solver, Protocol):
    """What a solver adds for a game of two that it could solve if nothing were hidden."""

    def told_responses(
        self, game: Game, members: Sequence[ExactPolicy], memory_limit_gb: float, progress: bool
    ) -> Sequence[ToldResponse]:
        """One to each member of a mixture."""

    def legal_response(self, told: Sequence[ToldResponse], chances: Sequence[float]) -> Any:
        """An agent that plays by their values, and is told neither a secret nor the member."""

    def without_secrets(self, game: Game) -> Game: ...

    def expert(self, game: Game) -> Scorer:
        """An agent that averages that game's values over what it cannot see."""

    def revealed(self, game: Game, by_seat: Array, seats: Array) -> Array:
        """What these seats would see in that game, from (n, seats, size) observations."""


def secrets_solver_of(game: Game) -> SecretsSolver | None:
    solver: Any = game.registration.part("solver")
    return solver if hasattr(solver, "told_responses") else None


def solution_for_luck(game: Game, progress: bool) -> Solution:
    """That of the game with no secrets, whose dice and draws are the same."""
    solver = secrets_solver_of(game)
    return solve(solver.without_secrets(game) if solver else game, progress=progress)


def is_small(game: Game) -> bool:
    return _solver_says("is_small", game)


def quick_solution(game: Game) -> Solution | None:
    """The solution, if there is one that takes no waiting."""
    if not walks_its_tree(game) and (is_small(game) or _solver_says("is_solved", game)):
        with contextlib.suppress(NoExactAnswerError):
            return solve(game, progress=False)
    return None


def has_quick_expert(game: Game) -> bool:
    """Whether `expert` plays it, from a solution of its open form that takes no waiting."""
    secrets: Any = None if game.open_hands else secrets_solver_of(game)
    return hasattr(secrets, "expert") and quick_solution(secrets.without_secrets(game)) is not None


def _solver_says(question: str, game: Game) -> bool:
    answer = getattr(solver_of(game), question, None)
    return answer is not None and bool(answer(game))


def walks_its_tree(game: Game) -> bool:
    """Whether that is how it gets exact answers, as it has no solver of its own."""
    return game.registration.solver is None


def solver_of(game: Game) -> Solver:
    solver: Solver = game.registration.part("solver") or pkgutil.resolve_name(_ANY_SMALL_GAME)
    return solver


def solve(
    game: registry.GameLike,
    *,
    cache: bool = True,
    memory_limit_gb: float = MEMORY_LIMIT_GB,
    progress: bool = True,
    **settings: Any,
) -> Solution:
    """Solve a game exactly, such as two-player `wizard_race` or `spellbook_open`.

    Args:
        game: A name, a preset, a board file or a `Game`.
        cache: Whether to read the solution from the cache, and keep it there.
        memory_limit_gb: A game whose value tables need more is refused.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change.

    Raises:
        NoExactAnswerError: If the game is too large, has secrets or has no solver.

    Examples:
        >>> round(agents.solve("wizard_race").first_player_wins, 6)
        0.527818
    """
    loaded = registry.load(game, **settings)
    return solver_of(loaded).solve(loaded, cache, memory_limit_gb, progress)
