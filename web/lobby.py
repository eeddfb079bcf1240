"""The routes by which a game begins, outside a study."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from ..common import limits
from ..common.errors import InputError, check_known
from ..common.reading import parse_json
from ..envs.display.narrator import Words
from ..envs.display.replay import Replay, Seat, file_text, replay_in
from ..envs.engine import registry
from ..envs.engine.game import Game
from ..evaluation.reports.text_tables import one_line
from ..evaluation.strongest import default_agent
from .agents import about
from .guard import Allowance, address_of, token_of
from .refusal import RefusalError
from .requests import Body, Count, Nonce, Text
from .store import SeriesPlace
from .table import UNNAMED
from .tables import ServedTables


class SeatRequest(Body):
    """`name` is a person's, or the label of an agent that is offered."""

    kind: Literal["here", "friend", "agent"]
    name: Annotated[Text, Field(max_length=limits.SPEC.most)] = ""


class NewTable(Body):
    board: Count
    seats: Annotated[list[SeatRequest], Field(max_length=limits.SEATS.most)]
    hints: bool = True
    keep_memory: bool = False
    nonce: Nonce


class Upload(Body):
    name: Annotated[Text, Field(max_length=255)]
    text: str
    nonce: Nonce


class Acceptance(Body):
    invitation: Annotated[Text, Field(max_length=255)]
    nonce: Nonce


class NewLink(Body):
    seat: Count
    nonce: Nonce


def lobby_routes(tables: ServedTables, boards: Sequence[Game]) -> APIRouter:
    if tables.store.fact("study"):
        raise InputError(f"{tables.store.file} is a study's: add --study FILE, or another --store")
    routes, beginnings = APIRouter(), Allowance(limits.NEW_TABLES)
    sizes = [_by_players(board) for board in boards]
    offered = functools.cache(tables.agents.offered)

    def game_for(board: int, players: int) -> Game:
        if not 0 <= board < len(sizes) or players not in sizes[board]:
            raise RefusalError(HTTPStatus.BAD_REQUEST, "There is no such board for so many.")
        return sizes[board][players]

    @routes.get("/home")
    def home() -> Any:
        return {
            "boards": [*map(_described, boards, sizes)],
            "longest_name": limits.PERSONS_NAME.most,
        }

    @routes.get("/agents")
    def agents(board: int, players: int) -> Any:
        specs = offered(game := game_for(board, players))
        told = {label: about(spec) for label, spec in specs.items()}
        return {"agents": told, "usual": default_agent(game), "pawns": Words(game).FIGURES}

    @routes.post("/tables")
    def begin(wanted: NewTable, request: Request) -> Any:
        beginnings.spend(address_of(request))
        game = game_for(wanted.board, len(wanted.seats))
        with _as_refusal():
            if not game.open_hands:
                game.check_secrets()
            seated = [_seat(wish, offered(game)) for wish in wanted.seats]
            if not any(wish.kind == "here" for wish in wanted.seats):
                raise InputError("at least one person must play at this screen")
        friends = [seat for seat, wish in enumerate(wanted.seats) if wish.kind == "friend"]
        token = tables.store.token_for("table", wanted.model_dump())
        tables.begin(
            token, game, seated, friends, wanted.hints, series=SeriesPlace(wanted.keep_memory)
        )
        return {"token": token}

    @routes.post("/table/again")
    async def play_again(request: Request) -> Any:
        beginnings.spend(address_of(request))
        onward = await run_in_threadpool(tables.play_again, token := token_of(request))
        tables.screen(token).table.announce_change()
        return {"token": onward}

    @routes.post("/replays")
    def open_replay(file: Upload, request: Request) -> Any:
        beginnings.spend(address_of(request))
        token = tables.store.token_for("replay", file.model_dump())
        with _as_refusal():
            tables.show(token, replay_in(parse_json(file.text, file.name), file.name))
        return {"token": token}

    @routes.post("/table/invitations")
    async def invite_again(wanted: NewLink, request: Request) -> Any:
        beginnings.spend(address_of(request))
        screen = tables.screen(token_of(request))
        await run_in_threadpool(tables.invite_again, screen, wanted.seat, wanted.nonce)
        screen.table.announce_change()
        return {"invitations": tables.invitations(screen)}

    @routes.get("/table/replay")
    def download(request: Request) -> Any:
        (table := tables.screen(token_of(request)).table).wake()
        ended = table.for_review()
        # A spec may be a path on the server.
        seats = ended.seats and [Seat(one.label, one.agent and one.label) for one in ended.seats]
        text = file_text(Replay(ended.game, ended.moves, ended.cast, seats))
        return {"name": f"{ended.game.name}-{table.number}.json", "text": text}

    @routes.get("/invitations")
    def invitation(request: Request) -> Any:
        begun, seat, is_taken = tables.invited_to(token_of(request))
        assert begun.cast is not None
        return {
            "game": begun.game.label,
            "names": begun.cast.names,
            "seat": seat,
            "taken": is_taken,
        }

    @routes.post("/invitations")
    async def accept(acceptance: Acceptance) -> Any:
        token = await run_in_threadpool(tables.accept, acceptance.invitation, acceptance.nonce)
        tables.screen(token).table.announce_change()
        return {"token": token}

    return routes


def _by_players(board: Game) -> dict[int, Game]:
    found = {board.num_players: board}
    for players in range(2, limits.SEATS.most + 1):
        with contextlib.suppress(InputError):
            found.setdefault(players, registry.load(board, players=players))
    return found


def _described(board: Game, sizes: dict[int, Game]) -> dict[str, Any]:
    return {
        "game": board.name,
        "summary": board.summary,
        "label": board.in_words(),
        "named": board.in_words() not in registry.CATALOGUE,  # on the command line
        "players": sorted(sizes),
        "usual": board.num_players,
    }


def _seat(wish: SeatRequest, specs: dict[str, str]) -> Seat:
    if wish.kind == "agent":
        check_known("agent", specs, wish.name)
        return Seat(wish.name, specs[wish.name])
    limits.PERSONS_NAME.check("the length of a name", len(wish.name), lowest=0)
    return Seat(one_line(wish.name).strip() or UNNAMED[wish.kind])


@contextlib.contextmanager
def _as_refusal() -> Iterator[None]:
    """For errors in what the request itself holds, which are safe to send back."""
    try:
        yield
    except InputError as error:
        raise RefusalError(getattr(error, "status", HTTPStatus.BAD_REQUEST), str(error)) from None
