"""What every request must pass: its Host, its Origin, its size and its rate."""

import collections
import ipaddress
import time
from collections.abc import Hashable
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..common import limits
from .refusal import RefusalError

_MINUTE = 60
_NEEDING_A_TOKEN = ("/api/table", "/api/study")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Allowance:
    """So many a minute for each key."""

    def __init__(self, limit: limits.Limit) -> None:
        self._limit, self._ends, self._spent = limit, 0.0, collections.Counter[Hashable]()

    def spend(self, key: Hashable) -> None:
        if time.monotonic() > self._ends:
            self._ends, self._spent = time.monotonic() + _MINUTE, collections.Counter()
        self._spent[key] += 1
        if self._spent[key] > self._limit.most:
            raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, "Too many requests. Wait a minute.")


def refused(error: RefusalError) -> JSONResponse:
    return JSONResponse({"error": str(error)}, error.status)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def token_of(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


class Guard:
    """`host` is what the server listens on, and `public_url` what a proxy serves it as."""

    def __init__(self, app: ASGIApp, host: str, public_url: str | None) -> None:
        self._app, self._public = app, urlsplit(public_url or "")
        self._names = {"localhost", host.lower(), self._public.hostname} - {None}
        self._requests = Allowance(limits.REQUESTS)
        self._good_tokens: set[str] = set()  # each has an allowance of its own

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request, app = Request(scope), self._app
        token = token_of(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
                if message["status"] == HTTPStatus.OK and scope["path"] in _NEEDING_A_TOKEN:
                    self._good_tokens.add(token)
            await send(message)

        try:
            self._check_source(request)
            _check_body(request)
            self._requests.spend(token if token in self._good_tokens else address_of(request))
        except RefusalError as error:
            app = refused(error)
        await app(scope, receive, send_with_headers)

    def _check_source(self, request: Request) -> None:
        """Another site's page must not reach us, even under a name that it points at us."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_ours(host):
            message = "This server does not go by that name. Start it with --public-url."
            raise RefusalError(HTTPStatus.BAD_REQUEST, message)
        if origin not in (None, f"http://{host}", f"{self._public.scheme}://{self._public.netloc}"):
            raise RefusalError(HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")

    def _is_ours(self, host: str) -> bool:
        """Any address in numbers is, as no other site can stand behind it."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _check_body(request: Request) -> None:
    headers, most = request.headers, limits.REQUEST_BYTES.most
    if "transfer-encoding" in headers:
        raise RefusalError(HTTPStatus.LENGTH_REQUIRED, "A request must state its length.")
    if int(headers.get("content-length", 0)) > most:
        message = f"That is larger than the limit of {most // 1024} KiB."
        raise RefusalError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    is_json = headers.get("content-type", "").startswith("application/json")
    if request.method == "POST" and not is_json:
        raise RefusalError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "A request must be JSON.")
