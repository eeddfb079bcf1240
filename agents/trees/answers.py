"""The `Solver` of every game that registers none."""

from collections.abc import Sequence

from ...common.progress import progress_bar
from ...envs.engine.game import Game
from ..exact import ExactPolicy, NoExactAnswerError
from ..solving import Deviations, Outcome, Solution
from .nodes import MAX_NODES, nodes_within
from .tree import Tree

_FEW_NODES = 20_000


def is_small(game: Game) -> bool:
    return nodes_within(game, _FEW_NODES) is not None


def solve(game: Game, cache: bool, memory_limit_gb: float, progress: bool) -> Solution:
    raise NoExactAnswerError(
        f"{game.label} has no optimal play to solve for, as it registers no `solver`. `spellrace "
        f"exploit` gives exact returns and NashConv up to {MAX_NODES:,} nodes, and with --learn a "
        "lower bound for any game"
    )


def outcome(game: Game, policies: Sequence[ExactPolicy], progress: bool) -> Outcome:
    return Tree(game, policies).outcome()


def best_responses(
    game: Game, policies: Sequence[ExactPolicy], memory_limit_gb: float, progress: bool
) -> Deviations:
    with progress_bar("walking the game tree", game.num_players + 2, progress) as report:
        tree, responses = Tree(game, policies), []
        for seat in range(game.num_players):
            report(seat + 1)
            responses.append(tree.outcome(seat))
        return Deviations(tree.outcome(), responses, tree.responder())
