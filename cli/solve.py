"""`spellrace solve`."""

import math
from typing import Annotated

import typer

from . import options
from .output import print_json, quiet_output, say


def solve(
    game: options.GameName,
    cache: Annotated[bool, typer.Option(help="Read and keep the solution on disk.")] = True,
    memory_limit: options.MemoryLimit = 2.0,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Solve a two-player wizard_race or spellbook_open exactly."""
    from .. import agents

    with quiet_output(as_json):
        loaded = options.load_game(game, changes)
        solution = agents.solve(loaded, cache=cache, memory_limit_gb=memory_limit)
    result = solution.to_dict()
    if as_json:
        print_json(result)
        return
    digits = int(-math.log10(solution.error_bound))
    source = "read from the cache; first solved" if solution.cached else "solved"
    say(
        f"With optimal play, whoever starts wins {solution.first_player_wins:.{digits}f} of games.",
        f"{solution.positions:,} positions, {source} in {result['sweeps']} sweeps "
        f"and {result['solve_seconds']:.1f} s.",
        f"Every value is within {solution.error_bound:.1e} of the truth, apart from rounding: that "
        "is half the gap between a proven lower and upper bound.",
    )
    if turns := result["settings"].get("max_turns"):
        say(f"The turn limit (max_turns = {turns:,}) is ignored.")
