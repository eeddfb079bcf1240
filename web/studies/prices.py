"""What each of the participants' decisions cost. It is worked out once, and kept in the store."""

from collections.abc import Sequence
from typing import NamedTuple

from ...common.progress import progress_bar
from ...common.workers.jobs import run_jobs
from ...envs.display.replay import Replay
from ...evaluation.advice.review import cost_of, decisions
from ..advice import adviser_for
from ..store import Database, Price


class Decided(NamedTuple):
    """A participant's game, and the nodes of it at which she chose."""

    table: int
    replay: Replay
    seat: int
    nodes: frozenset[int]


def prices_of(
    store: Database, games: Sequence[Decided], workers: int | None
) -> dict[int, dict[int, Price]]:
    """By table and node. If the best adviser is now another, all are priced anew by it."""
    known = {game.table: store.prices(game.table) for game in games}
    if all(game.nodes <= known[game.table].keys() for game in games):
        return known
    adviser, jobs = adviser_for(games[0].replay.game).name, []
    for game in games:
        priced = {node for node, price in known[game.table].items() if price.adviser == adviser}
        if unpriced := game.nodes - priced:
            jobs.append(game._replace(nodes=unpriced))
    with progress_bar("pricing the choices", len(jobs)) as report:
        for done, (game, prices) in enumerate(run_jobs(_priced, jobs, workers), 1):
            store.add_prices(game.table, prices)
            known[game.table] |= prices
            report(done)
    return known


def _priced(game: Decided) -> dict[int, Price]:
    adviser, found = adviser_for(game.replay.game), {}
    for state, action in decisions(game.replay, game.seat):
        if (node := len(state.history)) in game.nodes:
            slip, choices = (
                cost_of(adviser, state, game.seat, action),
                state.legal_actions(game.seat),
            )
            advised = state.game.action_names[slip.better]
            found[node] = Price(len(choices), adviser.name, advised, *slip.cost)
    return found
