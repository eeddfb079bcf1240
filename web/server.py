"""The application, and the server that runs it."""

import contextlib
import gc
import ipaddress
import logging
import mimetypes
import socket
import sqlite3
from http import HTTPStatus
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from ..common.errors import InputError
from .guard import Guard, refused
from .playing import playing_routes
from .refusal import RefusalError
from .tables import ServedTables

_STATIC = Path(__file__).parent / "static"
# A full collection of garbage stops every table, so it must be rare, and skip the modules.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_log = logging.getLogger("uvicorn.error")


def application(
    tables: ServedTables, entrance: APIRouter, host: str, public_url: str | None
) -> FastAPI:
    """`entrance` has the routes of the lobby, or of a study."""
    # Its pages of docs would fetch scripts from elsewhere, and its traces would hold people's ids.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    app.add_middleware(Guard, host=host, public_url=public_url)
    for routes in (playing_routes(tables), entrance):
        app.include_router(routes, prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/", StaticFiles(directory=_STATIC, html=True))

    @app.exception_handler(InputError)
    async def explain(request: Request, error: InputError) -> Any:
        if not isinstance(error, RefusalError):  # it may name a file, or a blinded partner
            _log.error("%s", error)
            error = RefusalError(HTTPStatus.INTERNAL_SERVER_ERROR, "The server's log has an error.")
        elif error.__cause__:
            _log.error("%s", error.__cause__)
        return refused(error)

    @app.exception_handler(OSError)
    @app.exception_handler(sqlite3.OperationalError)
    async def put_off(request: Request, error: Exception) -> Any:
        _log.error("%s: %s", tables.store.file, error)  # such as a full disk
        message = "The server cannot store anything just now."
        return refused(RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message))

    @app.exception_handler(RequestValidationError)
    async def explain_shape(request: Request, error: RequestValidationError) -> Any:
        first = error.errors()[0]
        message = f"{first['loc'][-1]!a}: {first['msg']}"
        return refused(RefusalError(HTTPStatus.BAD_REQUEST, message))

    return app


def listening(host: str, port: int) -> socket.socket:
    """Opened before the server runs, so that a browser may be sent there at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, tables: ServedTables) -> None:
        super().__init__(config)
        self._tables = tables

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._tables.end_all_waits()
        await super().shutdown(sockets)


def run(app: FastAPI, listener: socket.socket, tables: ServedTables) -> None:
    """Until it is interrupted. Requests are not logged, as links hold participants' ids."""
    quiet: dict[str, Any] = {"log_level": "warning", "access_log": False, "server_header": False}
    config = uvicorn.Config(app, ws="none", lifespan="off", timeout_graceful_shutdown=2, **quiet)
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with contextlib.suppress(KeyboardInterrupt):
        _Server(config, tables).run([listener])
