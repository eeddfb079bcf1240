"""The routes of a screen at a table. Each needs the screen's token."""

import asyncio
import contextlib
from collections.abc import Callable
from http import HTTPStatus
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, Field
from pydantic_core import to_json

from ..evaluation.table.session import THROW_ALL
from . import advice
from .frames import artwork
from .guard import token_of
from .refusal import RefusalError
from .requests import Attributed, Body, Count
from .store import Decision
from .tables import Screen, ServedTables

_A_WEEK = 7 * 86_400  # seconds
_LONGEST_WAIT = 20  # seconds; proxies give up on a silent request after about a minute

Result = TypeVar("Result")
Tab = Annotated[str, Field(max_length=64)]  # a name that a page gives itself


class MoveRequest(Attributed):
    node: Count
    seat: Count
    answer: Annotated[int, Field(ge=THROW_ALL, lt=2**31)]
    seconds: (
        Annotated[float, Field(ge=0), AfterValidator(lambda taken: min(taken, _A_WEEK))] | None
    ) = None
    since: Count = 0
    tab: Tab = ""


class HintRequest(Body):
    node: Count
    seat: Count


def playing_routes(tables: ServedTables) -> APIRouter:
    routes, advisers = APIRouter(prefix="/table"), advice.Advisers()

    def seen(screen: Screen, since: int) -> Response:
        facts = screen.table.seen_from(screen.seats, since)
        frames, facts["invitations"] = b",".join(facts.pop("frames")), tables.invitations(screen)
        facts["friends"] = screen.friends()
        return _sent(b'{"frames":[%b],%b' % (frames, to_json(facts).removeprefix(b"{")))

    @routes.get("")
    async def look(request: Request, since: Count = 0, after: int = -1, tab: Tab = "") -> Any:
        """With `after`, it waits a while for a later version that is not this tab's own doing."""
        screen = tables.screen(token_of(request))
        await _at_table(screen, lambda: None)
        if screen.table.version == after:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT):
                    await screen.table.news(tab)
            screen = tables.screen(token_of(request))  # it may have lost its seat meanwhile
        return await _at_table(screen, lambda: seen(screen, since))

    @routes.post("/moves")
    async def move(wanted: MoveRequest, request: Request) -> Any:
        screen, scripted = tables.screen(token_of(request)), wanted.is_scripted(request)

        def play() -> Response:
            screen.table.play(
                Decision(wanted.node, wanted.seat, wanted.answer, wanted.seconds, scripted)
            )
            return seen(screen, wanted.since)

        response = await _at_table(screen, play, wanted.seat)
        screen.table.announce_change(wanted.tab)
        await asyncio.to_thread(tables.store.flush)  # not in the pool, which slow agents may fill
        return response

    @routes.get("/artwork")
    def art(request: Request, narrow: bool = False) -> Any:
        (table := tables.screen(token_of(request)).table).wake()
        return _sent(to_json(artwork(table.game, table.looks, narrow)))

    @routes.post("/hints")
    async def hint(asked: HintRequest, request: Request) -> Any:
        screen, node, seat = tables.screen(token_of(request)), asked.node, asked.seat
        replay, choices = await _at_table(
            screen, lambda: screen.table.before_hint(node, seat), seat
        )
        key, blinded = (screen.table.number, seat, node), screen.table.participant is not None
        return await advisers.work_out(key, advice.hint, replay, seat, choices, blinded)

    @routes.get("/review")
    async def review(request: Request, seat: Count) -> Any:
        screen = tables.screen(token_of(request))
        replay = await _at_table(screen, screen.table.for_review, seat)
        return await advisers.work_out((screen.table.number, seat), advice.review, replay, seat)

    return routes


def _sent(json: bytes) -> Response:
    return Response(json, media_type="application/json")


async def _at_table(screen: Screen, work: Callable[[], Result], seat: int | None = None) -> Result:
    """Quick work is done right here, as many threads would spend their time on the GIL."""

    def checked_work() -> Result:
        (table := screen.table).wake()
        seats = range(table.game.num_players) if table.is_replay else screen.seats
        if seat is not None and seat not in seats:
            raise RefusalError(HTTPStatus.FORBIDDEN, "That seat is not yours.")
        return work()

    return checked_work() if screen.table.is_quick else await run_in_threadpool(checked_work)
