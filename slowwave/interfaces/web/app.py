"""Builds the FastAPI application from its routers and middleware."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import Depends, FastAPI, Request

from slowwave.deployments.requested import supervising
from slowwave.interfaces.web import api, entrance, metrics, operator, pages, sign_ins, tools
from slowwave.interfaces.web.access import Gate
from slowwave.interfaces.web.errors import Failed, RefusedError, answer_errors
from slowwave.interfaces.web.filters import documented_name
from slowwave.interfaces.web.limits import MAX_BATCH, MAX_BODY_BYTES, BodyLimit, RateLimit
from slowwave.settings import load_settings

_THREADS = 24  # fewer than the pool has connections
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "An error, with its cause and remedy.",
        "model": Failed,
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Failed"}}},  # for text routes too
    }
}


def create_app() -> FastAPI:
    settings = load_settings()
    app = FastAPI(
        title="slowwave",
        version=version("slowwave"),
        description=f"A body may have {MAX_BODY_BYTES:,} bytes and {MAX_BATCH:,} items. "
        f"One token may make {settings.serve_requests_per_minute:,} requests a minute.",
        docs_url=None,  # These two pages would load scripts from outside.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=_lifespan,
    )
    answer_errors(app)
    for routes in (api, operator):
        app.include_router(routes.router, responses=_REFUSALS, dependencies=[Depends(_refuse_unknown_parameters)])
    for routes in (metrics, tools):
        app.include_router(routes.router, responses=_REFUSALS)
    for routes in (entrance, sign_ins, pages):
        app.include_router(routes.router)
    # A request passes through these from the last to the first.
    app.add_middleware(Gate, settings=settings)
    app.add_middleware(BodyLimit)
    app.add_middleware(RateLimit, per_minute=settings.serve_requests_per_minute)
    app.add_middleware(metrics.Stopwatch)
    return app


async def _refuse_unknown_parameters(request: Request) -> None:
    """Refuse a query parameter that the route does not describe, since a misspelt one would be ignored silently."""
    if not request.query_params:
        return
    route = request.app.openapi()["paths"][request.scope["route"].path_format][request.method.lower()]
    known = [parameter["name"] for parameter in route.get("parameters", []) if parameter["in"] == "query"]
    if unknown := [name for name in request.query_params if documented_name(name) not in known]:
        takes = ", ".join(known) or "none"
        raise RefusedError("bad_input", f"There is no query parameter {unknown[0]!r}. This route takes: {takes}.")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = _THREADS
    with supervising(load_settings()):
        yield
