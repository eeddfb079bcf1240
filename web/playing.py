"""The routes of a screen at a table. Each needs the screen's token."""

import asyncio
import contextlib
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import AfterValidator, Field

from ..evaluation.table.session import THROW_ALL
from . import advice
from .frames import artwork
from .guard import token_of
from .refusal import RefusalError
from .requests import Attributed, Body, Count
from .table import Move
from .tables import Screen, Tables

_A_WEEK = 7 * 86_400  # seconds
_LONGEST_WAIT = 20  # seconds; proxies give up on a silent request after about a minute


class MoveRequest(Attributed):
    node: Count
    seat: Count
    answer: Annotated[int, Field(ge=THROW_ALL, lt=2**31)]
    seconds: (
        Annotated[float, Field(ge=0), AfterValidator(lambda taken: min(taken, _A_WEEK))] | None
    ) = None
    since: Count = 0


class HintRequest(Body):
    node: Count
    seat: Count


def playing_routes(tables: Tables) -> APIRouter:
    routes, advisers = APIRouter(prefix="/table"), advice.Advisers()

    def screen_of(request: Request, seat: int | None = None) -> Screen:
        screen = tables.screen(token_of(request))
        seats = range(screen.table.game.num_players) if screen.table.is_replay else screen.seats
        if seat is not None and seat not in seats:
            raise RefusalError(HTTPStatus.FORBIDDEN, "That seat is not yours.")
        return screen

    def seen(screen: Screen, since: int) -> JSONResponse:
        invitations = {"invitations": tables.invitations(screen)}
        return JSONResponse(screen.table.seen_from(screen.seats, since) | invitations)

    @routes.get("")
    async def look(request: Request, since: Count = 0, after: int = -1) -> Any:
        """With `after`, it waits a while for a later version than that."""
        screen = await run_in_threadpool(screen_of, request)
        if screen.table.version == after:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(screen.table.changed.wait(), _LONGEST_WAIT)
        return await run_in_threadpool(seen, screen, since)

    @routes.post("/moves")
    async def move(choice: MoveRequest, request: Request) -> Any:
        def play() -> tuple[Screen, JSONResponse]:
            screen, scripted = screen_of(request, choice.seat), choice.is_scripted(request)
            screen.table.play(
                Move(choice.node, choice.seat, choice.answer, choice.seconds, scripted)
            )
            return screen, seen(screen, choice.since)

        screen, response = await run_in_threadpool(play)
        screen.table.announce_change()
        return response

    @routes.get("/artwork")
    def art(request: Request, narrow: bool = False) -> Any:
        table = screen_of(request).table
        return JSONResponse(artwork(table.game, table.looks, narrow))

    @routes.post("/hints")
    async def hint(asked: HintRequest, request: Request) -> Any:
        table = (await run_in_threadpool(screen_of, request, asked.seat)).table
        replay, choices = await run_in_threadpool(table.before_hint, asked.node, asked.seat)
        key, blinded = (table.number, asked.seat, asked.node), table.participant is not None
        return await advisers.work_out(key, advice.hint, replay, asked.seat, choices, blinded)

    @routes.get("/review")
    async def review(request: Request, seat: Count) -> Any:
        table = (await run_in_threadpool(screen_of, request, seat)).table
        replay = await run_in_threadpool(table.for_review)
        async with advisers.room_for_reviews:
            return await advisers.work_out((table.number, seat), advice.review, replay, seat)

    return routes
