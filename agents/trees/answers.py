"""The solver of every game that registers none. It walks the game's whole tree.

Examples:
    >>> agents.tree_solver.is_small(envs.load("alfea"))
    False
"""

from collections.abc import Sequence

from ...common.progress import progress_bar
from ...envs.engine.game import Game
from ..exact import ExactPolicy, NoExactAnswerError
from ..solving import Deviations, Outcome, Solution
from .nodes import MAX_NODES, nodes_within
from .tree import Tree

_FEW_NODES = 20_000


def is_small(game: Game) -> bool:
    """Whether its tree is walked in about a second."""
    return nodes_within(game, _FEW_NODES) is not None


def solve(game: Game, cache: bool, memory_limit_gb: float, progress: bool) -> Solution:
    raise NoExactAnswerError(
        f"{game.label} has no optimal play to solve for, as it registers no `solver`. `spellrace "
        f"exploit` gives exact returns and NashConv up to {MAX_NODES:,} nodes, and with --learn a "
        "lower bound for any game"
    )


def outcome(game: Game, policies: Sequence[ExactPolicy], progress: bool) -> Outcome:
    """What each seat can expect when all play their policies."""
    return Tree(game, policies).outcome()


def best_responses(
    game: Game, policies: Sequence[ExactPolicy], memory_limit_gb: float, progress: bool
) -> Deviations:
    """The same, and what each can expect when it alone plays its best response."""
    with progress_bar("walking the game tree", game.num_players + 2, progress) as report:
        tree, responses = Tree(game, policies), []
        for seat in range(game.num_players):
            report(seat + 1)
            responses.append(tree.outcome(seat))
        return Deviations(tree.outcome(), responses, tree.responder())
