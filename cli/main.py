"""The entry point: the list of commands, and what becomes of errors."""

import io
import re
import sys
import warnings
from typing import Annotated

import typer

from .. import __version__
from .balance import balance
from .benchmark import benchmark
from .demo import demo
from .exploit import exploit
from .files.export import export
from .files.import_zip import import_command
from .files.record import record
from .files.replay import replay
from .grade import grade
from .listing import list_command
from .match import match
from .options import ANY_RAY
from .play import play
from .solve import solve
from .terminal.output import printable
from .tournament import tournament
from .train import train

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
    record,
    balance,
    play,
    replay,
    import_command,
    export,
)
for command in _COMMANDS:
    app.command(command.__name__.removesuffix("_command"))(command)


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
        from ..common.errors import InputError, MissingExtraError

        if not isinstance(error, InputError | MissingExtraError | OSError | MemoryError):
            raise
        print(f"Error: {printable(_cause(error))}", file=sys.stderr)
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
