"""The entry point: the list of commands, and what becomes of errors."""

import functools
import inspect
import io
import re
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer

from .. import __version__
from ..common.showing import printable
from .balance import balance
from .benchmark import benchmark
from .demo import demo
from .exploit import exploit
from .files.export import export
from .files.importing import import_command
from .files.puzzles import puzzles
from .files.record import record
from .files.replay import replay
from .grade import grade
from .listing import list_command
from .match import match
from .options import ANY_RAY, GameFiles
from .play import play
from .solve import solve
from .tournament import tournament
from .train import train
from .web.serve import serve
from .web.study import study

_INTERRUPTED = 130
_HOW_TO_RESUME = {
    "train": "Carry on from the last checkpoint with --resume.",
    "tournament": "If it had --out, the same command carries on.",
    "benchmark": "If it had --out, the same command carries on.",
}
_RAY_ADDRESS = re.compile(r"auto|local|\w+://.+|.+:\d+")

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_COMMANDS = (
    demo,
    list_command,
    train,
    match,
    tournament,
    benchmark,
    solve,
    exploit,
    grade,
    puzzles,
    record,
    balance,
    play,
    serve,
    study,
    replay,
    import_command,
    export,
)


def _taking_game_files(command: Callable[..., None]) -> Callable[..., None]:
    """Any command may meet a board, a run or a replay that names a game of the user's own."""

    @functools.wraps(command)
    def run(game_file: list[str] | None, **arguments: Any) -> None:
        for file in game_file or []:
            from ..envs.game_files import entries_in

            entries_in(file)
        command(**arguments)

    own = inspect.signature(command).parameters.values()
    added = inspect.Parameter(
        "game_file", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=GameFiles
    )
    vars(run)["__signature__"] = inspect.Signature([*own, added])
    return run


for command in _COMMANDS:
    app.command(command.__name__.removesuffix("_command"))(_taking_game_files(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"spellrace {__version__}")
        raise typer.Exit


@app.callback()
def _spellrace(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Train, rate and watch agents in Alfea and the Wizard Race."""


def main(arguments: list[str] | None = None) -> None:
    arguments = _with_ray_address(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="spellrace")
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:
            print(f"Interrupted. {_HOW_TO_RESUME.get(arguments[0], '')}".strip(), file=sys.stderr)
        raise
    except Exception as error:
        from ..common.errors import InputError, MissingExtraError, RuleError

        if not isinstance(error, InputError | MissingExtraError | OSError | MemoryError):
            raise
        cause = _cause(error)
        lines = cause.split("\n") if isinstance(error, RuleError) else [cause]
        print("Error:", "\n".join(map(printable, lines)), file=sys.stderr)
        sys.exit(1)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def _show_warning(message: Warning | str, *where: object, **more: object) -> None:
    print(f"Warning: {printable(str(message))}", file=sys.stderr)


def _with_ray_address(arguments: list[str]) -> list[str]:
    """Give a bare --ray a value, as Typer has no options whose value is optional."""
    following = [*arguments[1:], ""]
    return [
        f"--ray={ANY_RAY}" if word == "--ray" and not _RAY_ADDRESS.fullmatch(after) else word
        for word, after in zip(arguments, following, strict=False)
    ]
