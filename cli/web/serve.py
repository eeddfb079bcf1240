"""`spellrace serve`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import options
from ..terminal.output import print_json, say

if TYPE_CHECKING:
    from ...agents.specs import AgentSpec
    from ...envs.display.replay import Replay
    from ...envs.engine.game import Game


def serve(
    games: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[GAME]...",
            help="Games, .toml boards or .py games to offer first, or a replay to open.",
        ),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="[LABEL=]AGENT", help="Offer this too, such as a run of yours."),
    ] = None,
    study: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Run this study, and nothing else.")
    ] = None,
    store: Annotated[Path, typer.Option(metavar="DIR", help="Where all games are kept.")] = Path(
        "tables"
    ),
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="What people open, if it is behind a proxy.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Play in a browser, or run a study there."""
    from ...common.errors import InputError, require_extra

    require_extra("web", "`spellrace serve`", "fastapi", "uvicorn")
    import secrets
    import sys
    import threading
    import webbrowser

    from ...common.files import user_path
    from ...web import server
    from ...web.agents import Agents
    from ...web.lobby import lobby_routes
    from ...web.store import serving_from
    from ...web.studies.design import naming_lines, read_study
    from ...web.studies.routes import study_routes
    from ...web.tables import ServedTables

    if study and (games or agent or changes):
        raise InputError("a study's file names its game, its settings and its agents")
    _check_url(public_url)
    design = read_study(study) if study else None
    boards, replays = ([], []) if design else _boards_and_replays(games or [], changes)
    given = design.partners() if design else _checked_agents(agent or [], boards)
    with server.listening(host, port) as listener, serving_from(user_path(store)) as kept:
        tables = ServedTables(kept, Agents(given))
        with naming_lines(study or ""):
            entrance = study_routes(tables, design) if design else lobby_routes(tables, boards)
        url, pages = f"{public_url.rstrip('/')}/" if public_url else server.url_of(listener), []
        for replay in replays:
            tables.show(token := secrets.token_hex(16), replay)
            pages.append(f"{url}#table={token}")
        if design:
            kept.set_fact("url", url)  # for a participant's new address
            pages.append(f"{url}?{design.id_parameter}=trial-{secrets.token_hex(3)}&scripted=1")
        if as_json:
            print_json({"url": url, "pages": pages, "store": str(store)})
        else:
            say(f"Serving at {url} until Ctrl-C. All games are kept in {store}.")
            say(*(f"{'To try the study' if design else 'The replay'}: {page}" for page in pages))
        sys.stdout.flush()
        if browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[[*pages, url][0]], daemon=True).start()
        server.run(server.application(tables, entrance, host, public_url), listener, tables)


def _boards_and_replays(
    names: list[str], changes: list[str] | None
) -> "tuple[list[Game], list[Replay]]":
    """The boards that were named come before the registered games."""
    from ...common.errors import InputError
    from ...envs.display.replay import Replay
    from ...envs.engine import registry

    replays = [Replay.load(name) for name in names if registry.is_saved_game(name)]
    boards = [options.load_game(one, changes) for one in names if not registry.is_saved_game(one)]
    if changes and not boards:
        raise InputError("--set changes the games that are named, as in `serve alfea --set ...`")
    for board in boards:
        if not board.open_hands:
            board.check_secrets()
    boards += map(registry.load, registry.CATALOGUE)
    return list({(board.label, board): board for board in boards}.values()), replays


def _checked_agents(specs: list[str], boards: "list[Game]") -> "list[AgentSpec]":
    from ...agents.specs import parse_agent
    from ...common.errors import InputError

    given = [*map(parse_agent, specs)]
    for one in given:
        causes = []
        for board in boards:
            try:
                one.load(board)
                break
            except InputError as error:
                causes.append(error)
        else:
            raise InputError(f"{one.label} can play none of the games: {causes[0]}")
    return given


def _check_url(url: str | None) -> None:
    from ...common.errors import InputError, brief

    if url is not None and not re.fullmatch(r"https?://[\w.:-]+(/[\w./-]*)?", url):
        raise InputError(f"--public-url must be like https://example.org/play/, not {brief(url)}")
