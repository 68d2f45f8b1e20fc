"""Health, and figures for Prometheus. No label names a workspace."""

import time
from collections.abc import Iterator

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slowwave.interfaces.web.access import OPERATOR, database_for_anyone
from slowwave.interfaces.web.dreams import Dreams
from slowwave.store.access import open_database
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

router = APIRouter(tags=["monitoring"])

_SECONDS = Histogram("slowwave_request_seconds", "Time until a reply starts.", ["route", "status"])


class Stopwatch:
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
        except Exception:  # answered further out
            observe(500)
            raise


class _Levels(Collector):
    def __init__(self, dreams: Dreams) -> None:
        self._dreams = dreams

    def collect(self) -> Iterator[Metric]:
        yield from REGISTRY.collect()
        yield GaugeMetricFamily("slowwave_dreams_waiting", "In this server's queue.", len(self._dreams.waiting))
        yield GaugeMetricFamily("slowwave_dreams_running", "Started by this server.", len(self._dreams.running))
        with open_database() as connection:
            (levels,) = connection.execute(SQL["levels"])
        for name, meaning in (
            ("workspaces", "All that are known."),
            ("memories", "The active ones."),
            ("recent_dreams", "Those that completed in the last 24 hours."),
            ("failed_pages", "Those that wait for a retry."),
        ):
            yield GaugeMetricFamily(f"slowwave_{name}", meaning, levels[name])


@router.get("/metrics", dependencies=[OPERATOR], response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """In Prometheus's format. The operator's token only."""
    return PlainTextResponse(generate_latest(_Levels(request.app.state.dreams)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/health")
def health() -> dict[str, str]:
    """Whether the database answers. It needs no token."""
    with database_for_anyone():
        return {"status": "ok"}
