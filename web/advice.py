"""Hints and reviews. They are worked out in other processes, so that moves never wait for them."""

import asyncio
import functools
from collections.abc import Callable, Hashable
from http import HTTPStatus
from typing import Any

from ..common import limits
from ..common.workers.jobs import background_pool, usable_cores
from ..envs.display.narrator import Words
from ..envs.display.replay import Replay
from ..envs.engine.game import Game
from ..evaluation.advice import words
from ..evaluation.advice.adviser import Adviser
from ..evaluation.advice.review import chances_through
from .frames import Spectator
from .refusal import RefusalError

_MOST_FOR_HINTS = 3  # processes

adviser_for = functools.lru_cache(maxsize=8)(Adviser)


class Advisers:
    """What is asked for again, as after a reload, is worked out once."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, asyncio.Future[Any]] = {}
        # Hints leave a core to the server. A review has a process more, so that it holds up none.
        for_hints = min(max(usable_cores() - 1, 1), _MOST_FOR_HINTS)
        self._workers = for_hints + 1
        self._room = {hint: asyncio.Semaphore(for_hints), review: asyncio.Semaphore(1)}

    async def work_out(self, key: Hashable, job: Callable[..., Any], *arguments: Any) -> Any:
        async def in_its_turn() -> Any:
            async with self._room[job]:
                submitted = background_pool(self._workers).submit(job, *arguments)
                return await asyncio.wrap_future(submitted)

        if key not in self._jobs:
            self._make_room()
            self._jobs[key] = asyncio.create_task(in_its_turn())
        try:
            return await asyncio.shield(self._jobs[key])
        except Exception:
            self._jobs.pop(key, None)
            raise

    def _make_room(self) -> None:
        if len(self._jobs) < limits.WAITING_HINTS.most:
            return
        if (done := next((key for key, job in self._jobs.items() if job.done()), None)) is None:
            raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, "Many hints are being worked out.")
        del self._jobs[done]


def hint(replay: Replay, seat: int, choices: list[str], blinded: bool) -> dict[str, Any]:
    """In a study the adviser is not named, as it may be a partner too."""
    advice = adviser_for(replay.game).advise(replay.state(), seat)
    advice = advice._replace(agent="the adviser") if blinded else advice
    figures, note = words.hint(replay.game, advice, choices)
    return {"answer": advice.action, "figures": figures, "note": note}


def review(replay: Replay, seat: int) -> dict[str, Any]:
    adviser = adviser_for(replay.game)
    verdict, slips = words.verdict_on(adviser, replay, seat)
    chances = chances_through(adviser, replay, seat)
    return {
        "title": _title(replay.game, adviser),
        "heading": words.review_heading(adviser),
        "range": adviser.payoff.bounds,
        "percent": not adviser.payoff.by_return,
        "chances": [{"node": node, **one.to_dict()} for node, one in chances.items()],
        "verdict": verdict,
        "slips": [_shown(replay, seat, slip) for slip in slips],
    }


def _shown(replay: Replay, seat: int, told: words.ToldSlip) -> dict[str, Any]:
    """With what the seat saw then, and where its choice and the better one led."""
    (state, *actions, _), page = told.slip, Words(replay.game, "page")
    (spectator := Spectator(replay, seat)).follow(state.history)
    return {
        "node": len(state.history),
        "chosen": told.chosen,
        "better": told.better,
        "ways": [page.outlook(replay.game, state.view(), seat, one).places for one in actions],
        "frame": spectator.frame_for(seat),
    }


def _title(game: Game, adviser: Adviser) -> str:
    if adviser.payoff.by_return:
        return "The mean return through the game"
    whose = "The team's" if game.team_game else "The"
    return f"{whose} chances through the game"
