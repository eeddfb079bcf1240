"""Exact returns and best responses in a small game."""

from collections.abc import Sequence

import numpy as np

from ...common.arrays import Array
from ...common.errors import RuleError
from ...envs.engine.game import Game
from ...envs.engine.rulebook import TERMINAL
from ...envs.engine.secrecy import HOW_TO_DECLARE
from ..exact import ExactPolicy, NoExactAnswerError, mixture_of
from ..interface import has_memory
from ..player import Player
from ..population import chances_of
from ..solving import Outcome
from .knowledge import knowledge_of
from .nodes import all_nodes, views_at
from .responder import Responder, view_key
from .sequences import Sequences

_SLACK = 1e-9  # of the range of returns


class Tree:
    """A whole game, with a policy in each seat. A view is an observation with its mask."""

    def __init__(self, game: Game, policies: Sequence[ExactPolicy]) -> None:
        self._game, self._nodes = game, all_nodes(game)
        self._ends = np.flatnonzero(self._nodes.kinds == TERMINAL)
        game.check_returns(self._nodes.returns[self._ends])
        self._views: dict[bytes, tuple[int, Array, Array]] = {}
        self._seen = {seat: self._views_of(seat) for seat in range(game.num_players)}
        views = self._views.values()
        self._observations = np.array([observation for _, observation, _ in views])
        self._masks = np.array([mask for _, _, mask in views], np.bool_)
        self._masks = self._masks.reshape(len(views), game.num_actions)
        # Such agents betray themselves by the order of moves, which an open game need not show.
        remember = any(has_memory(one.agent) or len(chances_of(one.agent)) > 1 for one in policies)
        self._checks_undeclared = not (game.is_vetted or (game.open_hands and remember))
        self._reaches = np.array([self._reach(*seated) for seated in enumerate(policies)])

    def outcome(self, responder: int | None = None) -> Outcome:
        """What the policies get, with one seat playing its best response if it is named.

        That seat knows its information state: each move that it saw, and each of its observations.
        """
        reaches, returns = self._reaches.copy(), self._nodes.returns[self._ends]
        if responder is not None:
            reaches[responder] = self._best_reach(responder)
        chances = self._nodes.chances[self._ends] * reaches.prod(axis=0)
        wins, shares = self._game.scoring.wins(returns), self._game.scoring.win_shares(returns)
        return Outcome(*((chances @ figure).tolist() for figure in (returns, wins, shares)))

    def responder(self) -> Responder:
        """The best of all agents in a seat that is drawn at random. It has only its views."""
        every = self._sequences(self._seen)
        shares = every.best(worths := np.array([self._worth(seat) for seat in self._seen]))
        mean_return = float((every.reach(shares) * worths).sum(axis=1).mean())
        agent, keys = Responder(self._game, mean_return), list(self._views)
        for decision in np.flatnonzero(every.plan(shares)[every.earlier]).tolist():
            before, view = int(every.before[decision]), keys[every.views[decision]]
            agent.plan(before, view, decision, int(shares[decision].argmax()))
        return agent

    def _best_reach(self, seat: int) -> Array:
        """It is refused if it gains by a move that no observation shows, however rarely."""
        try:
            self._game.check_secrets()
        except RuleError as error:
            raise NoExactAnswerError(str(error)) from None
        worth, views, reaches = self._worth(seat), self._seen[seat], []
        for known in knowledge_of(self._game, self._nodes, seat)[: 1 + self._checks_undeclared]:
            own = self._sequences({seat: {at: (*view, known[at]) for at, view in views.items()}})
            reaches.append(own.reach(own.best(worth))[0])
        told, shown = float(reaches[0] @ worth), float(reaches[-1] @ worth)
        if told - shown > _SLACK * np.ptp(self._game.return_range):
            raise NoExactAnswerError(
                f"{self._game.label} has a secret that it does not declare. Seat {seat} gets "
                f"{told:.6g} if it is told each move that is declared public, and {shown:.6g} from "
                f"all its observations, so one of those moves is never shown. {HOW_TO_DECLARE}"
            )
        return np.asarray(reaches[0])

    def _worth(self, seat: int) -> Array:
        """The seat's return at each end, times the chance that all else leads there."""
        others = np.delete(self._reaches, seat, axis=0).prod(axis=0)
        ends, nodes = self._ends, self._nodes
        return np.asarray(others * nodes.chances[ends] * nodes.returns[ends, seat])

    def _sequences(self, keys: dict[int, dict[int, tuple[int, ...]]]) -> Sequences:
        return Sequences(self._nodes, keys, self._masks, self._ends)

    def _views_of(self, seat: int) -> dict[int, tuple[int, ...]]:
        """The number of its view at each node where it acts."""
        acting, found = np.flatnonzero(self._nodes.legal[:, seat]), dict[int, tuple[int, ...]]()
        views = views_at(self._game, self._nodes, acting, seat)
        for node, (observation, mask) in zip(acting.tolist(), views, strict=True):
            if (key := view_key(observation, mask)) not in self._views:
                self._views[key] = len(self._views), observation.copy(), mask.copy()
            found[node] = self._views[key][:1]
        return found

    def _reach(self, seat: int, policy: ExactPolicy) -> Array:
        """The seat's own part of the chance of each end. A population's is its members' mean."""
        if not self._seen[seat]:
            return np.ones(len(self._ends))
        own = self._sequences({seat: self._seen[seat]})
        members, chances = mixture_of(policy.label, policy.agent)
        reaches = [own.reach(self._shares(member, own))[0] for member in members]
        return np.asarray(np.dot(chances, reaches))

    def _shares(self, policy: ExactPolicy, own: Sequences) -> Array:
        """Its probabilities at each decision. One with memory is asked turn by turn."""
        Player(policy.label, policy.agent, self._game, len(own.views))  # checks its game and memory
        if not has_memory(policy.agent):
            views, places = np.unique(own.views, return_inverse=True)
            return np.asarray(policy(self._observations[views], self._masks[views])[places])
        shares = np.zeros((len(own.views), self._game.num_actions))
        # The last row stays blank, and is where NONE leads.
        memory = np.zeros((len(shares) + 1, policy.agent.memory_size), np.float32)
        for rows in own.generations:
            seen = self._observations[own.views[rows]], self._masks[own.views[rows]]
            shares[rows], memory[rows] = policy.with_memory(*seen, memory[own.before[rows]])
        return shares
