"""The health check, and the metrics for Prometheus. No label names a workspace."""

import time
from collections.abc import Iterator

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slowwave.interfaces.web.access import OPERATOR, database_before_sign_in
from slowwave.store.access import open_database
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock

SQL = queries_beside(__file__)

router = APIRouter(tags=["monitoring"])

_SECONDS = Histogram("slowwave_request_seconds", "Time until a reply starts.", ["route", "status"])


class Stopwatch:
    """Middleware that measures how long each request waits for its reply."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        def observe(status: int) -> None:
            _SECONDS.labels(getattr(scope.get("route"), "name", "none"), status).observe(time.perf_counter() - began)

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                observe(message["status"])
            await send(message)

        try:
            await self.app(scope, receive, timed)
        except Exception:  # The outermost handler sends the reply.
            observe(500)
            raise


class _Levels(Collector):
    """The process's own metrics, and gauges that are read from the database on each request."""

    def collect(self) -> Iterator[Metric]:
        yield from REGISTRY.collect()
        with open_database() as connection:
            (levels,) = connection.execute(SQL["levels"], {"job_lock": Lock.JOB})
        for name, meaning in (
            ("dreams_waiting", "Dreams that wait in the queue."),
            ("dreams_running", "Dreams that a worker has taken from the queue."),
            ("workspaces", "Known workspaces."),
            ("memories", "Active memories."),
            ("recent_dreams", "Dreams that completed in the last 24 hours."),
            ("failed_pages", "Failed pages that wait for a retry."),
        ):
            yield GaugeMetricFamily(f"slowwave_{name}", meaning, levels[name])


@router.get("/metrics", dependencies=[OPERATOR], response_class=PlainTextResponse)
def metrics() -> PlainTextResponse:
    """The metrics in Prometheus's format. It needs the operator's token."""
    return PlainTextResponse(generate_latest(_Levels()), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/health")
def health() -> dict[str, str]:
    """Whether the database answers. It needs no token."""
    with database_before_sign_in():
        return {"status": "ok"}
