"""Registering a game with spellrace, and so with PettingZoo and Gymnasium."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, get_args, get_type_hints

import gymnasium
import pettingzoo

from ...common.errors import InputError, brief, whole_number
from ..engine import registry
from ..engine.game import Game
from ..traits.registration import REGISTERED, Bot, Part, Preset, Registration, Task
from ..traits.scoring import Competitive, Scoring

_NAME = re.compile(r"[a-z][a-z0-9]*(_(?!v\d+$)[a-z0-9]+)*")
_RESERVED_AGENTS = ("random", "search", "optimal", "champion", "champion-v2", "human")


def register(
    name: str,
    game: type[Game] | str,
    *,
    scoring: Scoring | None = None,
    summary: str = "",
    version: int = 0,
    presets: Mapping[str, Preset | Mapping[str, Any]] | None = None,
    bots: Mapping[str, Bot | Part] | None = None,
    yardsticks: Sequence[str] | None = None,
    narration: Part = None,
    text: Part = None,
    drawing: Part = None,
    counts: Part = None,
    search: Part = None,
    solver: Part = None,
    champions: str | None = None,
    progress: Part = None,
    training: Mapping[str, Any] | None = None,
    response_training: Mapping[str, Any] | None = None,
    tasks: Mapping[str, Task] | None = None,
    secrets: Part = None,
    terminal: Part = None,
    design: Part = None,
    strongest: str | None = None,
    encoder: Part = None,
    lookahead_training: Mapping[str, Any] | None = None,
    generators: Mapping[str, Part] | None = None,
    briefing: Part = None,
    page: Part = None,
) -> None:
    """Make a game known by name to every function, command and adapter.

    Only `name` and `game` are needed. Each other part has a plain default, or its feature is
    refused with a message that names the part. A part may be the object itself or a string,
    `"module"` or `"module:name"`, which is imported when it is first used.
    [The parts of a registration](../registration.md) shows how each is written.

    Args:
        name: Lower-case words joined by underscores.
        game: A subclass of `PlainGame` or `Game`.
        scoring: `Competitive()`, the default, or `Cooperative()`.
        summary: One line, for `spellrace list`.
        version: The version of its observations. A later one is called `name-v1` and so on, and
            stands beside the first, which keeps the bare name.
        presets: More names for it, each with a `Preset` or just its settings.
        bots: Agents by name, each a `Bot` or just what makes it.
        yardsticks: The bots that training is scored against, the strongest last. By default all.
        narration: A module or object with `tell` and the like, as docs/registration.md lists.
        text: `describe(game, scene)`, which returns the board as text.
        drawing: `draw(game, scene)`, which returns it as a Pillow image.
        counts: `counts_of(game)`, in a module that implements `count_move`.
        search: `make_guide(game)`, in a module that implements the hooks of the `search` agent.
        solver: A module with `solve`, `outcome` and `best_responses`, as `agents.tree_solver` is.
        champions: `"package:folder"`, with a `NAME.safetensors` for the game or for a preset,
            and a `NAME.AGENT.safetensors` for `champion-v2`, `generalist` or `generalist-v2`.
        progress: `progress(game, observations)`, the (n,) amounts that `shaping` pays for.
        training: Defaults for `TrainSettings` that suit this game.
        response_training: Those that differ for `exploit --learn`.
        tasks: Its benchmark tasks, each under a name that ends in a version, such as `-v1`.
        secrets: A module with any of `redrawn`, a quick way for `State.resample_from_infostate`;
            `recall_shapes` and `recall`, for `State.information_tensor`; and `disclosure`, for
            what a move shows beyond itself.
        terminal: For `spellrace play`, a module with either of `screen` and `rules`.
        design: For `balance` and reports, a module with any of `pieces`, `meetings` and
            `draw_board`.
        strongest: The bot that `balance` and hints fall back on. By default the last yardstick.
        encoder: A subclass of `Encoder`, whose features networks may read; or a list of them, with
            the usual one first.
        lookahead_training: The defaults that differ from `training` for `algorithm="lookahead"`.
        generators: Makers of [boards to train on](../boards.md#generators), by name. Each is
            called with the game and a NumPy generator, and returns settings, or None to try again.
        briefing: `briefing(game, observation, legal)`, which tells a `TextAgent` what a seat sees.
        page: The board, pieces and tips that `spellrace serve` shows in a browser.

    Raises:
        InputError: If a name is malformed, or is taken by another game.

    Examples:
        >>> race = type(envs.load("wizard_race"))
        >>> envs.register("my_race", race, presets={"my_crowded_race": {"players": 5}})
        >>> envs.load("my_crowded_race").num_players
        5
    """
    fields = dict(locals())  # each argument is a field of the registration
    presets, bots = dict(presets or {}), dict(bots or {})
    for one in (name, *presets, *(generators or ()), *map(_unversioned, bots)):
        if not (isinstance(one, str) and _NAME.fullmatch(one)):
            raise InputError(f"{brief(one)} is no name: use lower-case words joined by underscores")
    if not (isinstance(game, str) or (isinstance(game, type) and issubclass(game, Game))):
        raise InputError(f"{name} must be a subclass of PlainGame or Game, not {brief(game)}")
    if not isinstance(scoring, Scoring | None):
        raise InputError(f"scoring must be Competitive() or Cooperative(), not {brief(scoring)}")
    for one in bots.keys() & _RESERVED_AGENTS:
        raise InputError(f"{name} cannot have a bot called {one!r}: that name is built in")
    for one in set(yardsticks or ()) - bots.keys():
        raise InputError(f"the yardstick {one!r} is none of the bots of {name}")
    if strongest is not None and strongest not in bots:
        raise InputError(f"strongest is {strongest!r}, which is none of the bots of {name}")
    for key, task in (tasks or {}).items():
        _check_task(name, key, task)
    fields |= {
        "kind": fields.pop("game"),
        "version": whole_number("version", version, 0),
        "scoring": scoring or Competitive(),
        "presets": {
            key: one if isinstance(one, Preset) else Preset(one) for key, one in presets.items()
        },
        "bots": {key: one if isinstance(one, Bot) else Bot(one) for key, one in bots.items()},
        "yardsticks": tuple(bots if yardsticks is None else yardsticks),
    }
    for table in ("training", "response_training", "lookahead_training", "tasks", "generators"):
        fields[table] = dict(fields[table] or {})
    registry.add(Registration(**fields))


def _unversioned(bot: Any) -> Any:
    """A bot's name may end in a version, as `teammate-v2` does."""
    return re.sub(r"-v\d+$", "", bot) if isinstance(bot, str) else bot


def _check_task(game: str, name: str, task: Task) -> None:
    measures = get_args(get_type_hints(Task)["measure"])
    if not (isinstance(name, str) and re.fullmatch(rf"{_NAME.pattern}-v\d+", name)):
        raise InputError(f"{brief(name)} is no name for a task: write it as in {game}-v1")
    if not isinstance(task, Task) or task.measure not in measures:
        raise InputError(f"task {name} must be a Task whose measure is one of {measures}")
    if task.measure != "exploitability":
        whole_number(f"the games of task {name}", task.games, 1)
    if task.measure not in ("team", "exploitability") and not task.company:
        raise InputError(f"task {name} needs `company`")
    for other in REGISTERED.values():
        if other.name != game and name in other.tasks:
            raise InputError(f"{name} is a task of {other.name} already")


def pettingzoo_id(entry: registry.Entry) -> str:
    return f"spellrace/{entry.name}-v{entry.registration.version}"


def gymnasium_id(entry: registry.Entry) -> str:
    return f"spellrace/{entry.camel_name}-v{entry.registration.version}"


def _register_ids(name: str, entry: registry.Entry) -> None:
    which = {"game": name}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding")  # a game may be registered again
        for form in ("aec", "parallel") if hasattr(pettingzoo, "register") else ():  # from 1.27 on
            pettingzoo.register(
                form, pettingzoo_id(entry), f"spellrace.envs:{form}_env", kwargs=which
            )
        # These two seat agents at the table, so they live a layer up and are named by string.
        gymnasium.register(
            gymnasium_id(entry),
            "spellrace.agents.single_seat.gymnasium_env:SeatEnv",
            vector_entry_point="spellrace.agents.single_seat.gymnasium_vector:SeatVectorEnv",
            kwargs=which,
        )


registry.watch(_register_ids)
