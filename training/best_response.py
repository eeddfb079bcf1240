"""A learned best response: a lower bound on exploitability where there is no exact answer."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.specs import AgentLike, Entrant, entrants, load
from ..common import limits
from ..common.errors import InputError
from ..common.files import PathLike
from ..envs.engine import registry
from ..envs.engine.game import Game
from ..envs.engine.randomness import derive_seed
from ..evaluation.statistics import Estimate, Moments
from .runs import require_training, train
from .settings import SMALL_UPDATES
from .validation import one_among


@dataclass(frozen=True)
class LearnedResponse:
    """What `learn_best_response` found, averaged over the seats, on games that it never trained on.

    Attributes:
        game: The game.
        agent: The agent's label.
        steps: How many decisions the response learned from.
        games: How many it was measured on.
        wins: How often it wins.
        returns: Its mean return.
        agents_returns: What the agent itself gets in the same seats.
        gain: The difference. The true best response gains at least as much.

    Examples:
        >>> quick = {"steps": 1, "games": 100, "evaluation_games": 10}
        >>> training.learn_best_response("alfea", "greedy", **quick).to_dict()["lower_bound"]
        True
    """

    game: Game
    agent: str
    steps: int
    games: int
    wins: Estimate
    returns: Estimate
    agents_returns: Estimate
    gain: Estimate

    @property
    def best_response_wins(self) -> float:
        """`wins` with no interval."""
        return self.wins.value

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace exploit --learn --json` prints."""
        return {
            **self.game.identity(),
            "agent": self.agent,
            "exact": False,
            "lower_bound": True,
            "steps": self.steps,
            "games": self.games,
            "best_response_wins": self.wins.value,
            "best_response_wins_interval": [self.wins.low, self.wins.high],
            "best_response_return": self.returns.to_dict(),
            "agent_return": self.agents_returns.to_dict(),
            "gain": self.gain.to_dict(),
        }


def learn_best_response(
    game: registry.GameLike,
    agent: AgentLike,
    *,
    steps: int = 3_000_000,
    games: int = 40_000,
    seed: int = 0,
    out: PathLike | None = None,
    progress: bool = True,
    **settings: Any,
) -> LearnedResponse:
    """Train one seat against an agent in all others: a lower bound on its exploitability.

    If the agent is a network that training can go on from, the response starts as its copy.

    Args:
        game: A name, a preset, a board file or a `Game`.
        agent: The agent to respond to.
        steps: How many decisions to learn from.
        games: How many fresh games to measure the response on.
        seed: The same seed gives the same result.
        out: A folder to keep the run in.
        progress: Whether to show a progress bar on a terminal.
        **settings: Others of `TrainSettings`.

    Raises:
        InputError: If an argument is wrong.
        MissingExtraError: Without the `train` extra.

    Examples:
        >>> quick = {"steps": 1, "games": 100, "evaluation_games": 10}
        >>> training.learn_best_response("spellbook", "greedy", **quick).games
        100
    """
    require_training()
    from .models import shape_of

    game, games = registry.load(game), limits.KEPT_GAMES.check("games", games)
    needed = 80 * games / game.num_players
    limits.check_memory(f"the results of {games:,} games", needed, "Lower games")
    named = entrants(agent)
    if len(named) != 1:
        raise InputError(f"a best response is learned against one agent, not {len(named)}")
    target = Entrant(named[0].label, load(named[0], game))
    selfish: dict[str, Any] = {"team_reward": False, "gamma": 1.0, "shaping": 0.0}
    # Small updates find a better response in the same steps, and so a tighter bound.
    selfish |= {**SMALL_UPDATES, **game.registration.response_training}
    if isinstance(named[0].source, str) and (shape := shape_of(target.source)):
        selfish |= {"start_from": named[0].source, **shape, "learning_rate": 3e-4}
        selfish |= {"shaping": 0.0, "entropy": 0.005}
    with contextlib.ExitStack() as cleanup:
        folder = out or Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "response")
        options = {**selfish, "steps": steps, "seed": seed, **settings}
        run = train(game, folder, others=named, progress=progress, **options)
        response = load(run, game)
    fresh = derive_seed(seed, "learned response")
    (wins, returns), (_, own) = (
        one_among(game, player, target, games, fresh) for player in (response, target.source)
    )
    both = Moments(game.return_range, joint=True).add(np.stack([returns, own]))
    responses, agents = both.estimates()
    return LearnedResponse(
        game,
        target.label,
        run.history[-1]["steps"],
        len(wins) * game.num_players,
        Moments((0, 1)).add(wins[None]).estimates()[0],
        responses,
        agents,
        both.difference(0, 1),
    )
