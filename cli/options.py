"""The arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ..envs.engine.game import Game

AGENT_HELP = "[label=]what[:option=value,...]: a built-in name, weights, a run or module:factory."

GameName = Annotated[
    str, typer.Argument(metavar="GAME", help="A name from `list`, a .toml board or a .py game.")
]
AgentSpecs = Annotated[list[str], typer.Argument(metavar="AGENT...", help=AGENT_HELP)]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a game setting, as in players=3."),
]
GameFiles = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE.py", help="A game of your own, for a stored file that names it."),
]
Others = Annotated[
    list[str] | None,
    typer.Option(
        "--against",
        "--partners",
        metavar="AGENT",
        help="An agent that it learns among, in place of self-play; repeat for several.",
    ),
]
Boards = Annotated[
    list[str] | None,
    typer.Option(metavar="varied|FILE", help="A generator, or a board file; repeat it for more."),
]
SeriesLength = Annotated[
    int | None,
    typer.Option(metavar="K", help="Keep the seats, the co-players and the memory for K games."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
MemoryLimit = Annotated[
    float, typer.Option(metavar="GB", help="Refuse a game whose value tables need more.")
]
Workers = Annotated[
    int | None, typer.Option(help="Local processes; with --ray, the most jobs at once.")
]
Ray = Annotated[
    str | None,
    typer.Option(
        metavar="[ADDRESS]", help="Work on a Ray cluster; with no address, a running or a new one."
    ),
]
ANY_RAY = "any"  # what a bare --ray stands for


def assignments(texts: list[str] | None, flag: str) -> dict[str, Any]:
    from ..common.errors import InputError
    from ..common.reading import parse_value, plain_name

    values = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}")
        values[plain_name(name)] = parse_value(value)
    return values


def load_game(name: str, changes: list[str] | None) -> "Game":
    from ..envs.engine.registry import load

    return load(name, **assignments(changes, "--set"))


def ray_argument(address: str | None) -> bool | str:
    return True if address == ANY_RAY else address or False
