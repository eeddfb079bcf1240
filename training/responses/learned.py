"""A learned best response: a lower bound on exploitability where there is no exact answer."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.networks.provenance import Effort, Provenance
from ...agents.networks.weights import save_weights, weights_digest
from ...agents.player import LabelledAgent
from ...agents.specs import AgentLike, AgentSpec, load, parse_only_agent
from ...common import limits
from ...common.arrays import Array
from ...common.files import PathLike
from ...common.progress import progress_bar
from ...common.showing import Part, Shown, TextTable
from ...envs.engine import registry
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ...evaluation.playing import one_among
from ...evaluation.provenance import provenance_of
from ...evaluation.results import as_dicts, estimates_of, headings
from ...evaluation.statistics import Estimate, Moments
from ..algorithms.settings import GENTLE_UPDATES
from ..runs.folder import RunFolder
from ..runs.settings import check_room, shape_of, split_settings, tuned_settings
from ..runs.starting import require_training, train

_SELFISH = {"team_reward": False, "gamma": 1.0, "shaping": 0.0}
# For a true copy, which has more to lose than an imitation has, and less to find.
_CAREFUL = {"learning_rate": 3e-4, "entropy": 0.005}
_STEPS_AN_IMITATED_CHOICE, _FEWEST_IMITATED, _MOST_IMITATED = 10, 1024, 500_000
_STEPS_A_SCOUTING_STEP, _SCOUTING_STEPS, _SCOUTING_GAMES = 5, 100_000, 4000
_FEWEST_STEPS_TO_SCOUT = 20_000


@dataclass(frozen=True, repr=False)
class LearnedResponse(Shown):
    """What `learn_best_response` found, averaged over the seats, on games that it never trained on.

    If the trained response is not clearly better than the agent itself, the figures are the
    agent's own, as that too is a response.

    Attributes:
        game: The game.
        agent: The agent's label.
        steps: How many decisions the response learned from.
        games: How many it was measured on.
        wins: How often it wins.
        returns: Its mean return.
        agents_returns: What the agent itself gets in the same seats.
        gain: The difference. The true best response gains at least as much.
        trained_gain: That of the trained response, even where it is no gain.
        imitated: Whether it started as an imitation of the agent, rather than a copy.
        results: Its `wins`, `drawn`, `cut_off`, `win_share` and `mean_return`.
        from_scratch: Whether it started as neither.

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
    trained_gain: Estimate | None = None
    imitated: bool = False
    results: dict[str, Estimate] = field(default_factory=dict)
    from_scratch: bool = False

    @property
    def found(self) -> bool:
        """Whether training found a clear gain. If not, that says nothing about the agent."""
        return self.gain.low > 0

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
            "found": self.found,
            "trained_gain": (self.trained_gain or self.gain).to_dict(),
            "imitated": self.imitated,
            "from_scratch": self.from_scratch,
            "results": as_dicts(self.results),
        }

    def _parts(self) -> list[Part]:
        if not self.found:
            start = "an imitation" if self.imitated else "a copy"
            start = "a response to" if self.from_scratch else f"{start} of"
            return [
                f"Nothing was found. In {self.steps:,} steps, {start} {self.agent} learned to "
                "do no better than the agent.",
                f"Its gain in return on {self.games:,} fresh games was {self.trained_gain}.",
                "So the lower bound on the gain is 0, which does not show that the agent is sound. "
                "Try more steps.",
            ]
        results = self.results | {"wins": self.wins}
        shares = headings(self.game.scoring, [results])
        del shares["mean_return"]
        table = TextTable(
            f"A response to {self.agent}, learned in {self.steps:,} steps, on {self.games:,} "
            "fresh games, with 95% intervals:",
            ["figure", "value"],
            [
                *([heading, results[name].percent()] for name, heading in shares.items()),
                ["its return", self.returns.plain()],
                ["the agent's return in its place", self.agents_returns.plain()],
                ["gain", self.gain.plain()],
            ],
        )
        return [table, "This is a lower bound: the true best response gains at least as much."]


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

    The response starts as a copy of the agent, if that is a network that training can go on from.
    Any other agent is imitated first. Such a start explores little, so a short run from scratch is
    tried too, and if that does clearly better, the response starts from scratch. The one or two
    short runs come on top of `steps`. Each takes a fifth as many, or of a small budget 100,000.

    Args:
        game: A name, a preset, a board file or a `Game`.
        agent: The agent to respond to.
        steps: How many decisions to learn from.
        games: How many fresh games to measure the response on.
        seed: The same seed gives the same result.
        out: A folder to keep the run in.
        progress: Whether to show a progress bar on a terminal.
        **settings: Others of `TrainSettings`, and game settings.

    Raises:
        InputError: If an argument is wrong.
        MissingExtraError: Without the `train` extra.

    Examples:
        >>> quick = {"steps": 1, "games": 100, "evaluation_games": 10}
        >>> training.learn_best_response("spellbook", "greedy", **quick).games
        100
    """
    require_training()
    game, settings = split_settings(game, settings)
    games = limits.KEPT_GAMES.check("games", games)
    needed = 80 * games / game.num_players
    limits.check_memory(f"the results of {games:,} games", needed, "Lower games")
    spec = parse_only_agent(agent, "a best response is learned against")
    target = spec.labelled(game)
    options = {**_SELFISH, **game.registration.response_training}
    options |= {"steps": steps, "seed": seed, **settings}
    if {**game.registration.training, **options}.get("algorithm", "ppo") == "ppo":
        options = GENTLE_UPDATES | options
    with tempfile.TemporaryDirectory() as scratch:
        folder, imitated, from_scratch = out or Path(scratch, "response"), False, False
        if "start_from" not in options:
            RunFolder(folder).check_free()
            afresh = dict(options)
            options["start_from"] = str(Path(scratch, "start.safetensors"))
            before = provenance_of(game, spec, target.agent)
            shape, imitated = _write_start(game, target, before, options, progress)
            options = ({} if imitated else _CAREFUL) | options | shape
            if _better_afresh(game, spec, target, afresh, options, progress):
                options, imitated, from_scratch = afresh, False, True
        run = train(game, folder, others=spec, progress=progress, **options)
        response = load(run, game)
    fresh = derive_seed(seed, "learned response")
    trained, own = (
        one_among(game, player, target, games, fresh)
        for player in (LabelledAgent("the learner", response), target)
    )
    returns = np.stack([trained["mean_return"], own["mean_return"]])
    both = Moments(game.return_range, joint=True).add(returns)
    found = (gain := both.difference(0, 1)).low > 0
    results = estimates_of(game, trained if found else own)
    return LearnedResponse(
        game,
        target.label,
        run.history[-1]["steps"],
        both.count * game.num_players,
        results["wins"],
        results["mean_return"],
        both.estimates()[1],
        gain if found else Estimate(0.0, 0.0, 0.0),
        gain,
        imitated,
        results,
        from_scratch,
    )


def _better_afresh(
    game: Game,
    spec: AgentSpec,
    target: LabelledAgent,
    afresh: dict[str, Any],
    warm: dict[str, Any],
    progress: bool,
) -> bool:
    """Whether a short run from scratch clearly beats the agent, and as short a run from it."""
    steps = min(afresh["steps"], max(afresh["steps"] // _STEPS_A_SCOUTING_STEP, _SCOUTING_STEPS))
    if steps < _FEWEST_STEPS_TO_SCOUT:
        return False

    def returns_of(player: LabelledAgent) -> Array:
        seed = derive_seed(afresh["seed"], "scouting")
        return one_among(game, player, target, _SCOUTING_GAMES, seed)["mean_return"]

    def returns_after(options: dict[str, Any]) -> Array:
        short: dict[str, Any] = options | {"steps": steps, "checkpoint_steps": steps}
        short["evaluation_games"] = 2
        with tempfile.TemporaryDirectory() as folder:
            train(game, folder, others=spec, progress=progress, **short)
            return returns_of(LabelledAgent("the scout", load(f"{folder}@last", game)))

    def is_beaten(returns: Array) -> bool:
        both = Moments(game.return_range, joint=True).add(np.stack([scouted, returns]))
        return both.difference(0, 1).low > 0

    scouted = returns_after(afresh)
    return is_beaten(returns_of(target)) and is_beaten(returns_after(warm))


def _write_start(
    game: Game, agent: LabelledAgent, before: Provenance, options: dict[str, Any], progress: bool
) -> tuple[dict[str, Any], bool]:
    """Write the file that `start_from` names. Returns its settings, and whether it is imitated."""
    from ..algorithms.imitation import imitate

    network: Any = agent.agent
    shape = shape_of(network) or {}
    settings = tuned_settings(game, shape | options)
    check_room(game, settings)
    imitated = not shape or any(getattr(settings, name) != shape[name] for name in shape)
    if imitated:
        wanted = settings.steps // _STEPS_AN_IMITATED_CHOICE
        choices = min(max(wanted, _FEWEST_IMITATED), _MOST_IMITATED)
        with progress_bar(f"imitating {agent.label}", 1, progress) as report:
            network = imitate(game, agent, settings.hidden, choices, settings.seed, report)
        before = before.after(str(weights_digest(network)), Effort(choices))
    save_weights(settings.start_from, network, {"provenance": before.to_dict()})
    return {"activation": "relu"} if imitated else shape, imitated
