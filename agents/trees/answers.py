"""Alfea's `Solver`."""

from collections.abc import Sequence
from typing import Any

from ...common.progress import progress_bar
from ...envs.engine.game import Game
from ..exact import ExactPolicy, NoExactAnswerError
from ..solving import MEMORY_LIMIT_GB, Deviations, Outcome, Solution
from ..specs import load
from .responder import Responder
from .tree import Tree, estimate_nodes

_FEW_NODES = 20_000


def is_small(game: Game) -> bool:
    return estimate_nodes(game) <= _FEW_NODES


def solve(game: Game, cache: bool, memory_limit_gb: float, progress: bool) -> Solution:
    raise NoExactAnswerError(
        f"{game.label} (about {estimate_nodes(game):.1e} nodes) has hidden chips and is not "
        "zero-sum, so it has no one optimal play to solve for. `spellrace exploit` gives exact "
        "returns and NashConv for tiny settings such as alfea_mini, and with --learn a lower "
        "bound for any"
    )


def outcome(game: Game, policies: Sequence[ExactPolicy], progress: bool) -> Outcome:
    return _tree(game, policies, progress).outcome()


def best_responses(
    game: Game, policies: Sequence[ExactPolicy], memory_limit_gb: float, progress: bool
) -> Deviations:
    tree, agent = _tree(game, policies, progress), Responder(game)
    responses = [tree.outcome(seat, agent) for seat in range(game.num_players)]
    return Deviations(tree.outcome(), responses, agent)


def responder(game: Game, to: str = "champion") -> Any:
    policies = [ExactPolicy(str(to), load(str(to), game))] * game.num_players
    return best_responses(game, policies, MEMORY_LIMIT_GB, progress=True).agent


def _tree(game: Game, policies: Sequence[ExactPolicy], progress: bool) -> Tree:
    with progress_bar("walking the game tree", 1, progress) as report:
        return Tree(game, policies, report)
