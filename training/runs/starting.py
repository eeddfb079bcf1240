"""Starting and resuming runs, one at a time or several seeds side by side."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...agents.networks.run_files import seeds_in
from ...agents.spec_text import spec_of
from ...agents.specs import AgentsLike, AgentSpec, PopulationSpec, parse_agents
from ...common import limits
from ...common.errors import InputError, brief, require_extra, whole_number
from ...common.files import PathLike, user_path
from ...common.progress import Report, progress_bar
from ...common.showing import Part, Picture, Shown, TextTable
from ...common.workers.jobs import usable_cores
from ...common.workers.ray_cluster import Needs
from ...envs.engine import registry
from ...envs.engine.game import Game
from ...evaluation.results import results_table
from ...evaluation.workforce import Workforce
from ..minibatch import Loss
from .folder import RunFolder
from .own_code import Callback, Model, OwnCode
from .plan import Plan, make_plan
from .recorder import best_checkpoint
from .settings import TrainSettings, check_room, split_settings
from .validation import results_in


@dataclass(frozen=True, repr=False)
class Run(Shown):
    """A run that has finished, or that its callback stopped. As a path, it names an agent too.

    Attributes:
        folder: Where it is kept.
        game: The game.
        settings: What it was trained with.
        history: Each checkpoint's evaluation.
        best: The one that gave the best weights.
        population: If it generated one, [its figures](../partners.md#what-a-run-shows).

    Examples:
        >>> run = training.train("wizard_race", "runs/a", steps=1, streams=8, evaluation_games=10)
        >>> evaluation.match("wizard_race", [run, "greedy"], games=10).labels
        ['runs/a', 'greedy']
    """

    folder: Path
    game: Game
    settings: TrainSettings
    history: list[dict[str, Any]]
    best: dict[str, Any]
    population: dict[str, Any] | None = None

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace train --json` prints."""
        return {
            **self.game.identity(),
            "folder": str(self.folder),
            "weights": str(RunFolder(self.folder).best),
            "training": self.settings.plain(),
            "steps": self.history[-1]["steps"],
            "seconds": self.history[-1]["seconds"],
            "best": self.best,
            "last": self.history[-1],
            **({"population": self.population} if self.population else {}),
        }

    def _parts(self) -> list[Part]:
        last, scoring, curve = self.history[-1], self.game.scoring, RunFolder(self.folder).curve
        table = results_table(
            f"Trained for {last['steps']:,} steps in {last['seconds']:.0f} s. "
            f"The best checkpoint, at step {self.best['steps']:,}, on the games that chose it:",
            scoring,
            [scoring.company_word],
            [([label], results_in(figures)) for label, figures in self.best["with"].items()],
        )
        drawn = [Picture(curve.read_bytes(), "The learning curve")] if curve.exists() else []
        where = f"The run is in {spec_of(self.folder)}; that folder names the agent in any command."
        return [table, *drawn, *self._population_parts(), where]

    def _population_parts(self) -> list[Part]:
        if not (figures := self.population):
            return []
        names, mixed = figures["members"], figures.get("mixed_play", [])
        by_return = figures["figure"] == "mean_return"
        what = "mean return" if by_return else self.game.scoring.wins_word

        def cells(at: int) -> list[str]:
            row = [*figures["cross_play"][at], *mixed[at : at + 1]]
            return [
                format(one["value"], ".2f" if by_return else ".0%") if one else "" for one in row
            ]

        table = TextTable(
            f"Cross-play: {what} of the row's member among the column's, "
            f"in {figures['games']:,} games"
            + ". In mixed play her copies open like strangers"
            * bool(mixed),
            ["", *names, *["mixed play"] * bool(mixed)],
            [[name, *cells(at)] for at, name in enumerate(names)],
        )
        said = (
            f"Its population, {spec_of(RunFolder(self.folder).population)}, took "
            f"{figures['steps']:,} more steps, by {figures['method']}."
        )
        if (share := figures["disagreement"]) is not None:
            said += f" On average, two members differ in {share:.0%} of their choices."
        return [table, said]


def require_training() -> None:
    require_extra("train", "Training", "torch", "stable_baselines3", "sb3_contrib", "tensorboard")


def train(
    game: registry.GameLike,
    out: PathLike,
    *,
    others: AgentsLike | None = None,
    model: Model | str | None = None,
    loss: Loss | str | None = None,
    callback: Callback | None = None,
    config: PathLike | None = None,
    resume: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Train a network with masked PPO or by looking ahead, and keep the run in a folder.

    Args:
        game: A name, a preset, a board file or a `Game`.
        out: The run's folder.
        others: Opponents or partners, or `{agent: weight}`. By default it learns by self-play.
        model: In place of our network, a class or function, or its `"module:name"`. It is called
            with the game, and makes a torch module from observations to `(logits, values)`. One
            with a `memory_size` takes `(observations, memory)`, and returns the new memory last.
        loss: `loss(model, batch)` returns a term to add to the algorithm's, from a `Minibatch`.
        callback: Called after each checkpoint is saved, with its entry of `Run.history`, and the
            run's `seed` and `folder`. If it returns False or raises, the run stops there.
        config: A TOML file of training settings.
        resume: Whether to carry on from the folder's checkpoint.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings, and those of `TrainSettings`. These override `config`, which
            overrides the game's tuned defaults, or with `resume` what the run began with.

    Raises:
        InputError: If a setting is wrong, anything would be overwritten, or training diverges.
        MissingExtraError: Without the `train` extra.

    Examples:
        >>> run = training.train("spellbook", "run", others="greedy", steps=1, evaluation_games=10)
        >>> list(run.best["with"])
        ['random', 'greedy', 'tactician']
    """
    require_training()
    game, settings = split_settings(game, settings)
    specs, code = parse_agents([] if others is None else others), OwnCode(model, loss, callback)
    plan = make_plan(game, out, specs, code, config, resume, settings)
    steps = plan.settings.steps + plan.settings.population * plan.settings.population_steps
    with progress_bar(f"training {plan.game.label}", steps, progress) as report:
        return _carry_out(plan, report)


def train_seeds(
    game: registry.GameLike,
    out: PathLike,
    seeds: Iterable[int],
    *,
    others: AgentsLike | None = None,
    model: Model | str | None = None,
    loss: Loss | str | None = None,
    callback: Callback | None = None,
    config: PathLike | None = None,
    resume: bool = False,
    workers: int | None = None,
    ray: bool | str = False,
    progress: bool = True,
    **settings: Any,
) -> list[Run]:
    """`train` once for each seed, side by side, in `out/seed-N`.

    Args:
        game: A name, a preset, a board file or a `Game`.
        out: The folder for all the runs.
        seeds: Different whole numbers.
        others: Opponents or partners. By default it learns by self-play.
        model: As for `train`.
        loss: As for `train`.
        callback: As for `train`. It is called in the process that trains the seed.
        config: A TOML file of training settings.
        resume: Whether to carry on from each folder's checkpoint.
        workers: How many runs train at once. By default enough to use every core.
        ray: True or a cluster's address, to train on Ray. `out` must then be on shared storage.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings, and those of `TrainSettings` apart from `seed`.

    Raises:
        InputError: As `train` does. If one seed fails, the others finish first.

    Examples:
        >>> quick = {"steps": 1, "streams": 8, "evaluation_games": 10, "workers": 1}
        >>> [run.folder.name for run in training.train_seeds("alfea", "study", [0, 1], **quick)]
        ['seed-0', 'seed-1']
    """
    require_training()
    seeds, code = _checked_seeds(seeds), OwnCode(model, loss, callback)
    workforce = Workforce(workers, ray, progress)
    if "seed" in settings:
        raise InputError("give seeds in place of seed, not both")
    game, settings = split_settings(game, settings)
    specs, root = parse_agents([] if others is None else others), user_path(out).absolute()
    if not (resume and seeds_in(root)):
        RunFolder(root).check_free_for_seeds()
    # Each folder is checked here. A worker resumes whatever it finds, as it may be a second try.
    plans = []
    for seed in seeds:
        own = settings | {"seed": seed}
        plans.append(make_plan(game, root / f"seed-{seed}", specs, code, config, resume, own))
        if settings.get("boards") is not None:  # an iterator has now given them all
            settings["boards"] = plans[0].settings.boards
    shared = plans[0].settings
    if not ray:
        workers = min(workforce.workers or max(usable_cores() // shared.threads, 1), len(seeds))
        check_room(game, shared, workers)
        workforce = replace(workforce, workers=workers)
    portable = tuple(_portable(other, game, resume) for other in plans[0].others)
    plans = [plan._replace(others=portable, resume=True) for plan in plans]
    gpu = None if shared.device == "auto" else shared.device.startswith("cuda")
    runs: dict[int, Run] = {}
    failures = []
    with workforce.bar(f"training {len(seeds)} seeds", len(seeds)) as report:

        def report_checkpoints() -> None:
            report(sum(plan.folder.checkpointed_steps() / plan.settings.steps for plan in plans))

        with workforce.run(_attempt, plans, report_checkpoints, Needs(shared.threads, gpu)) as done:
            for plan, run in done:
                if isinstance(run, InputError):
                    failures.append((plan.settings.seed, run))
                elif not plan.folder.best.exists():
                    raise InputError(
                        f"{plan.folder.path} was written on another machine: --out must "
                        "be on storage that the whole cluster shares"
                    )
                else:
                    runs[plan.settings.seed] = run
    for seed, error in failures:
        error.args = (f"seed {seed}: {error}. {len(runs)} of {len(seeds)} seeds finished",)
        raise error
    return [runs[seed] for seed in seeds]


def _portable(other: AgentSpec, game: Game, resume: bool) -> AgentSpec:
    """Loading it refuses a wrong one early, and imports the modules that a cluster is sent."""
    if isinstance(other, PopulationSpec):
        return replace(other, members=[_portable(one, game, resume) for one in other.members])
    try:
        return other.holding(other.load(game))
    except InputError:
        if resume:  # its file may be gone, as each run has kept a copy
            return other
        raise


def _checked_seeds(given: Iterable[int]) -> list[int]:
    most = limits.SEEDS.most
    seeds = [whole_number("each seed", seed, 0) for seed in itertools.islice(given, most + 1)]
    if not 1 <= len(seeds) <= most or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must list from 1 to {most:,} different seeds, not {brief(seeds)}")
    return seeds


def _carry_out(plan: Plan, report: Report = lambda steps: None) -> Run:
    from .populations import run_with_population
    from .session import run_session

    if plan.settings.population:
        history, population = run_with_population(plan, report)
    else:
        history, population = run_session(plan, report), None
    best = best_checkpoint(history)
    return Run(plan.folder.path, plan.game, plan.settings, history, best, population)


def _attempt(plan: Plan) -> Run | InputError:
    """One seed's failure is handed back, so that the others are not cancelled."""
    try:
        return _carry_out(plan)
    except InputError as error:
        return error
