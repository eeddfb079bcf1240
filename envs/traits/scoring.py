"""How a game is scored: who has won, who may sit together, and what the tables are called."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...common.arrays import Array

Seating = tuple[int, ...]

_ROUNDING = 1e-5  # of float32 returns


@dataclass(frozen=True)
class Scoring(ABC):
    zero_sum: bool = False
    stakes: bool | None = None

    usual_returns: ClassVar[tuple[float, float]]
    fewest_agents: ClassVar[int]  # 1 if a table of copies says how good an agent is
    tally: ClassVar[str]  # the class that sums up a tournament
    ranked_by: ClassVar[str]  # where there are no stakes
    ranking_words: ClassVar[str]
    wins_word: ClassVar[str]
    company_word: ClassVar[str]
    even_share: ClassVar[float | None]  # what equal agents get in the table of pairs
    first_side: ClassVar[str]  # the side whose chances sum up a board
    first_side_words: ClassVar[str]  # the same, to begin a sentence
    skill_words: ClassVar[str]  # whom skill compares: it ends "how many more wins..."
    skill_finding: ClassVar[str]  # and what each of the two got

    @abstractmethod
    def sides(self, seats: int) -> dict[str, list[int]]:
        """The seats of each side that wins or loses as one, by its name."""

    @abstractmethod
    def wins(self, returns: Array) -> Array:
        """Whether each seat won outright, from (..., seats) returns."""

    @abstractmethod
    def win_shares(self, returns: Array) -> Array:
        """Each seat's share of the win, by which agents are compared."""

    @abstractmethod
    def undecided(self, returns: Array) -> Array:
        """Whether each game was neither won nor lost, from (..., seats) returns."""

    @abstractmethod
    def shows_stakes(self, returns: Array) -> bool:
        """Whether these (games, seats) returns say more than who won, drew and lost."""

    @abstractmethod
    def outcome_columns(self, returns: Array) -> dict[str, Any]:
        """Who won each game, as columns for a table of results."""

    @abstractmethod
    def shared_reward(self, returns: Array) -> Array:
        """What each seat is paid in training with `team_reward`."""

    @abstractmethod
    def seats_agents_once(self, agents: int, seats: int) -> bool:
        """Whether a tournament leaves out the seatings in which an agent sits twice."""

    @abstractmethod
    def needed_seatings(self, agents: int, seats: int) -> list[Seating]:
        """Those that even a sample of seatings must hold, in every rotation."""


@dataclass(frozen=True)
class Competitive(Scoring):
    """Seats play against each other, and the highest return wins. If all are equal, none does.

    Tournaments rank by each agent's share of the wins, and give Elo ratings and a head-to-head
    table. Several winners share a win, and all seats share a game that nobody won.

    Args:
        zero_sum: Whether the returns of a game always sum to zero. OpenSpiel is told so.
        stakes: Whether some wins pay more than others, as in poker. Rankings, skill, tasks and
            hints then go by return. By default random games show whether they do.

    Examples:
        >>> envs.Competitive().wins(np.array([[1.0, -1.0], [0.0, 0.0]])).tolist()
        [[True, False], [False, False]]
    """

    zero_sum: bool = True

    usual_returns = (-1.0, 1.0)
    fewest_agents = 2
    tally = "spellrace.evaluation.tournaments.competitive:CompetitiveTally"
    ranked_by, ranking_words = "win_rate", "wins"
    wins_word, company_word = "wins", "against"
    even_share = 0.5
    first_side, first_side_words = "starter", "Whoever starts"
    skill_words = "{agent} gets among random players than one of those does"
    skill_finding = "{agent} {gets} {strong} among random players, and one of those {weak_value}"

    def sides(self, seats: int) -> dict[str, list[int]]:
        return {f"seat {seat}": [seat] for seat in range(seats)}

    def wins(self, returns: Array) -> Array:
        seats = np.moveaxis(returns, -1, 0).copy()  # NumPy reduces a short last axis slowly
        won: Array = (seats == seats.max(axis=0)) & (seats > seats.min(axis=0))
        return np.moveaxis(won, 0, -1)

    def win_shares(self, returns: Array) -> Array:
        won = np.moveaxis(self.wins(returns), -1, 0)
        sharing = won | ~won.any(axis=0)
        return np.asarray(np.moveaxis(sharing / sharing.sum(axis=0), 0, -1))

    def undecided(self, returns: Array) -> Array:
        return np.asarray(~np.moveaxis(self.wins(returns), -1, 0).any(axis=0))

    def shows_stakes(self, returns: Array) -> bool:
        return _varies_within(self.win_shares(returns), returns)

    def outcome_columns(self, returns: Array) -> dict[str, Any]:
        won = self.wins(returns)
        return {
            "winner": np.ma.array(won.argmax(axis=1).astype(np.int8), mask=won.sum(axis=1) != 1)
        }

    def shared_reward(self, returns: Array) -> Array:
        return returns.copy()

    def seats_agents_once(self, agents: int, seats: int) -> bool:
        return agents >= seats

    def needed_seatings(self, agents: int, seats: int) -> list[Seating]:
        return []


@dataclass(frozen=True)
class Cooperative(Scoring):
    """All seats win or lose together: they have won if any return is above zero.

    Tournaments play every mix of agents, rank by mean return, and give a cross-play table.

    Args:
        zero_sum: Leave it false: a team's returns do not sum to zero.
        stakes: Whether some wins pay the team more than others, as with a score. Skill, tasks and
            hints then go by return. By default random games show whether they do.

    Examples:
        >>> envs.Cooperative().wins(np.array([[1.0, 0.0], [0.0, 0.0]])).tolist()
        [[True, True], [False, False]]
    """

    usual_returns = (0.0, 1.0)
    fewest_agents = 1
    tally = "spellrace.evaluation.tournaments.cooperative:CooperativeTally"
    ranked_by, ranking_words = "mean_return", "mean return, over all kinds of partner"
    wins_word, company_word = "team wins", "with"
    even_share = None
    first_side, first_side_words = "team", "The team"
    skill_words = "a team of {agent} gets than one of random"
    skill_finding = "a team of {agent} {gets} {strong}, one of random {weak}"

    def sides(self, seats: int) -> dict[str, list[int]]:
        return {"team": list(range(seats))}

    def wins(self, returns: Array) -> Array:
        return np.broadcast_to((returns > 0).any(axis=-1, keepdims=True), returns.shape)

    def win_shares(self, returns: Array) -> Array:
        return self.wins(returns).astype(np.float64)

    def undecided(self, returns: Array) -> Array:
        return np.zeros(returns.shape[:-1], np.bool_)

    def shows_stakes(self, returns: Array) -> bool:
        return _varies_within(self.wins(returns)[:, 0], returns.mean(axis=1))

    def outcome_columns(self, returns: Array) -> dict[str, Any]:
        return {"team_won": self.wins(returns)[:, 0]}

    def shared_reward(self, returns: Array) -> Array:
        return self.wins(returns).astype(np.float32)

    def seats_agents_once(self, agents: int, seats: int) -> bool:
        return False

    def needed_seatings(self, agents: int, seats: int) -> list[Seating]:
        # The cross-play table needs each agent among each kind of partner.
        return [(guest,) + (0,) * (seats - 1) for guest in range(agents)]


def _varies_within(groups: Array, values: Array) -> bool:
    return any(np.ptp(values[groups == group]) > _ROUNDING for group in np.unique(groups))
