"""The web application: its routes, and how errors become answers."""

import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from cobuy.connection import RedisErrors
from cobuy.errors import InvalidArgument
from consumers.limits import Reason, Rejected
from daemon.problems import redis_problem
from daemon.web.access import Access, closed_routes
from daemon.web.dashboard.routes import dashboard_routes
from daemon.web.events import event_routes
from daemon.web.lists import list_routes
from daemon.web.openapi import complete_schema
from daemon.web.parts import Parts
from daemon.web.probes import probe_routes
from daemon.web.reads import SharedReads
from daemon.web.responses import failure
from daemon.web.timing import Timing

log = logging.getLogger("cobuy")


def create_app(parts: Parts, host: str) -> ASGIApp:
    """`host` is the address that the server listens on."""
    reads = SharedReads(parts.store)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if warning := closed_routes(parts.settings, host):
            log.warning(warning)
        async with aclosing(reads):
            yield

    app = FastAPI(
        title="cobuy",
        summary="Purchases in, recommendations out.",
        version=version("cobuy"),
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name.replace("-", "_"),
        docs_url=None,  # FastAPI's own pages for the schema load scripts from another host
        redoc_url=None,
    )
    app.include_router(list_routes(parts, reads))
    app.include_router(event_routes(parts))
    app.include_router(probe_routes(parts.doctor))
    app.include_router(dashboard_routes(parts))
    for error in (InvalidArgument, Rejected, HTTPException, ClientDisconnect, *RedisErrors):
        app.add_exception_handler(error, _answer)
    complete_schema(app)
    return Access(Timing(app), parts.settings, host)


async def _answer(_: Request, error: Exception) -> Response:
    match error:
        case InvalidArgument():
            return failure(400, str(error), field=error.field)
        case Rejected():
            status = 413 if error.reason == Reason.TOO_LARGE else 400
            return failure(status, error.detail, reason=error.reason)
        case HTTPException():
            answer = failure(error.status_code, error.detail)
            answer.headers.update(error.headers or {})
            return answer
        case ClientDisconnect():
            return failure(400, "the request broke off")
        case _:
            return failure(503, str(redis_problem(error)))
