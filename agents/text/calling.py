"""Calling a plain or an async `ask` many times at once, and no more once a call has failed."""

import asyncio
import contextvars
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

# An async `ask` that plays another model blocks its own loop, so that model gets the next one.
_depth = contextvars.ContextVar("depth", default=0)
_loops: dict[tuple[int, int], asyncio.AbstractEventLoop] = {}  # by process and depth
_starting = threading.Lock()


def is_async(ask: Any) -> bool:
    return inspect.iscoroutinefunction(ask) or inspect.iscoroutinefunction(type(ask).__call__)


def call_each(
    ask: Callable[[Any], Any], requests: Sequence[Any], at_once: int, check: Callable[..., Any]
) -> list[Any]:
    """`check(request, reply)` for each request, in their order. Calls under way are waited for."""
    failed, context = threading.Event(), contextvars.copy_context()

    def call(request: Any) -> Any:
        try:
            reply = None if failed.is_set() else ask(request)
            if inspect.isawaitable(reply):
                reply = _awaited(reply, failed)
            return None if failed.is_set() else check(request, reply)
        except BaseException:
            failed.set()
            raise

    if at_once == 1 or len(requests) < 2:
        return [*map(call, requests)]
    with ThreadPoolExecutor(at_once) as pool:
        return [*pool.map(lambda request: context.copy().run(call, request), requests)]


def _awaited(reply: Awaitable[Any], failed: threading.Event) -> Any:
    outcome: Future[Any] = Future()

    async def wait() -> None:
        _depth.set(_depth.get() + 1)
        try:
            if failed.is_set() and inspect.iscoroutine(reply):  # while this one was in the queue
                reply.close()
                outcome.set_result(None)
            else:
                outcome.set_result(await reply)
        except BaseException as error:  # some kinds would otherwise end the loop
            failed.set()
            outcome.set_exception(error)

    waiting = asyncio.run_coroutine_threadsafe(wait(), _loop())
    try:
        return outcome.result()
    finally:
        waiting.cancel()  # it is still under way after Ctrl-C


def _loop() -> asyncio.AbstractEventLoop:
    """It has its own thread, as the caller's may run one. It stays, as clients bind to a loop."""
    key = os.getpid(), _depth.get()
    with _starting:
        if key not in _loops:
            _loops[key] = asyncio.new_event_loop()
            threading.Thread(target=_loops[key].run_forever, name="ask", daemon=True).start()
    return _loops[key]
