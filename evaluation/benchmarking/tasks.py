"""Finding a task among those that the games register."""

import os
from dataclasses import dataclass
from typing import Any

from ...agents.solving import secrets_solver_of
from ...agents.specs import AgentSpec, can_play, parse_agents, parse_spec
from ...common import limits
from ...common.errors import InputError, check_known
from ...envs.boards import HeldOut, held_out_boards
from ...envs.engine import registry
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed
from ...envs.game_files import entries_in
from ...envs.traits.registration import Task
from ..results import Payoff, payoff_of


@dataclass(frozen=True)
class Setup:
    """A task as it is run. With any `changes`, its scores cannot be set beside published ones."""

    name: str
    task: Task
    game: Game
    games: int
    split: str
    changes: list[str]
    bounds: bool
    payoff: Payoff
    opponents: list[AgentSpec]
    absent: list[str]  # the task's own opponents that cannot play these settings

    @property
    def boards(self) -> dict[str, HeldOut]:
        """Those that it is played on, if it holds any out."""
        every = held_out_boards(self.game, self.task) if self.task.is_on_boards else {}
        return {name: one for name, one in every.items() if one.split == self.split}

    @property
    def other_boards(self) -> list[Game]:
        """All that it is played on, if that is not just its `game`."""
        tables = [registry.load(self.game, players=players) for players in self.task.tables]
        return tables + [one.board for one in self.boards.values()]

    def seed(self, *purpose: object) -> int:
        return derive_seed(self.name, *purpose)


def check_setting_names(name: str, settings: dict[str, Any]) -> None:
    registry.load(_find(_task_named(name))[0]).settings.check_names(settings)


def _task_named(name: Any) -> Any:
    """A game's Python file stands for its task, and `FILE.py:TASK` for one of several."""
    is_text = isinstance(name, str | os.PathLike)
    if not (is_text and (code := registry.PYTHON_FILE.fullmatch(os.fspath(name)))):
        return name
    file, wanted = code.groups()
    tasks = list({task: None for entry in entries_in(file) for task in entry.registration.tasks})
    if not tasks:
        raise InputError(f"{file} registers no task: give `envs.register` some `tasks`")
    if not wanted and len(tasks) > 1:
        raise InputError(
            f"{file} has the tasks {', '.join(tasks)}: name one, as in {file}:{tasks[0]}"
        )
    return wanted or tasks[0]


def _find(name: str) -> tuple[str, Task]:
    tasks = registry.all_tasks()
    check_known("task", tasks, name)
    return tasks[name]


def set_up(
    name: str, games: int | None, validation: bool, bounds: bool, settings: dict[str, Any]
) -> Setup:
    played_on, task = _find(name := _task_named(name))
    game = registry.load(played_on, **settings)
    changed = game.settings.changes_from(registry.load(played_on).settings.plain())
    holds_out = task.measure == "strangers" or task.is_on_boards
    if changed and holds_out:
        raise InputError(f"the scores of {name} are anchored to its own settings: change none")
    if task.tables and (bounds or "players" in settings or task.measure != "field"):
        raise InputError(f"{name} sets its own numbers of players against a field, with no bounds")
    if validation and not holds_out:
        raise InputError(
            f"{name} has no validation set: only a task with strangers or held-out boards has one"
        )
    if bounds and not (task.measure == "field" and secrets_solver_of(game)):
        raise InputError(f"{name} offers no bounds: they are for a game of two with hidden hands")
    if games is not None and not task.games:
        raise InputError(f"{name} is worked out exactly, so it takes no number of games")
    games = task.games if games is None else limits.GAMES.check("games", games)
    if bool(task.puzzles) != (task.measure == "puzzles_on_boards"):
        raise InputError(f"{name} must have both `puzzles` and the measure for them, or neither")
    if task.puzzles and games > task.games:
        raise InputError(f"{name} has {task.games} puzzles on each board, so games cannot be more")
    if games % task.series:
        raise InputError(f"games must be a whole number of series of {task.series}, not {games:,}")
    if task.series > 1 and task.measure != "strangers":
        raise InputError(f"{name} has a series, which only a task among strangers can have")
    changes = [f"{one} = {game.settings.plain().get(one)}" for one in settings if changed]
    counted = "of each board's puzzles" if task.puzzles else "games"
    changes += [f"{games:,} {counted} in place of {task.games:,}"] * (games != task.games)
    changes += ["the validation set"] * bool(validation)
    split = "validation" if validation else "test"
    # Anchors, even shares and exact answers are chances of winning, whatever the stakes.
    payoff = (
        payoff_of(game) if task.measure in ("team", "field") and not task.tables else Payoff(game)
    )
    field = [] if holds_out else parse_agents(task.company)
    absent = [one.label for one in field if changed and not can_play(one, game)]
    opponents = [one for one in field if one.label not in absent]
    if absent and not opponents:
        opponents = [parse_spec(game.registration.strongest_bot)]
    return Setup(name, task, game, games, split, changes, bool(bounds), payoff, opponents, absent)
