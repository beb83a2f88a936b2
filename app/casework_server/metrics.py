"""Prometheus metrics, on a port of their own. All are worked out when scraped."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from sqlalchemy import bindparam, select

from casework.errors import SetupError, Unavailable
from casework.store import timers
from casework.store.dialect import Statement
from casework.store.tables.columns import instant
from casework.store.tables.log import e
from casework.webhooks.upkeep import webhook_backlog
from casework_server.app import App
from casework_server.traffic import BUCKETS

_SCRAPE_SECONDS = 10
_BOUNDS = [floatToGoString(bound) for bound in (*BUCKETS, float("inf"))]  # type: ignore[no-untyped-call]
_NEXT_EVENT = Statement(select(e.time).where(e.position == bindparam("position")))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"casework_{name}", meaning, value)


class _Metrics(Collector):
    def __init__(self, app: App) -> None:
        self._app = app
        self._loop = asyncio.get_running_loop()

    def collect(self) -> list[Metric]:
        """Called on the scraper's thread."""
        return asyncio.run_coroutine_threadsafe(self._read(), self._loop).result(_SCRAPE_SECONDS)

    async def _read(self) -> list[Metric]:
        try:
            stored = await self._of_database()
        except Unavailable:
            stored = []  # left out, since a zero would say that all is well
        answered = _gauge("database_up", "Whether the database answered this scrape.", bool(stored))
        return [answered, *stored, *self._of_process()]

    async def _of_database(self) -> list[Metric]:
        service = self._app.service
        db, feed = service.db, service.feed
        now = await service.clock.read(db)
        due_at = await timers.first_due(db) or now
        unsent = await db.fetch(_NEXT_EVENT, position=feed.position + 1) if feed.listener_count else ()
        unsent_at = instant(unsent[0][0]) if unsent else now
        set_aside = sum(failure.is_set_aside for failure in await timers.failures(db))
        backlog = await webhook_backlog(db)
        timer_lag, feed_lag = (max(0, (now - time).total_seconds()) for time in (due_at, unsent_at))
        return [
            _gauge("timer_lag_seconds", "How long the most overdue timer has waited.", timer_lag),
            _gauge("timers_set_aside", "Timers that kept failing and need an admin.", set_aside),
            _gauge("feed_lag_seconds", "Age of the oldest event not yet passed to listeners.", feed_lag),
            _gauge("webhook_backlog", "Webhook deliveries that have yet to arrive.", backlog.pending),
            _gauge("webhooks_failed", "Webhook deliveries that were given up.", backlog.failed),
        ]

    def _of_process(self) -> Iterator[Metric]:
        app = self._app
        yield _gauge("sockets", "Open websockets and event streams.", app.graphql.open_streams)
        yield _gauge("listeners", "Event streams and distinct live queries.", app.service.feed.listener_count)
        requests = HistogramMetricFamily(
            "casework_request_duration_seconds", "Time until a response starts.", labels=["route", "status"]
        )
        for (route, status), tally in app.traffic.tallies.items():
            buckets = list(zip(_BOUNDS, accumulate(tally.buckets), strict=True))
            requests.add_metric([route, str(status)], buckets, tally.seconds)
        yield requests


@asynccontextmanager
async def serving_metrics(app: App, host: str, port: int) -> AsyncIterator[None]:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Metrics(app))
    try:
        server, _ = start_http_server(port, host, registry)
    except (OSError, OverflowError, UnicodeError) as error:
        raise SetupError(
            f"Cannot serve metrics on {host} port {port} (CASEWORK_METRICS_HOST and _PORT): {error}."
        ) from None
    try:
        yield
    finally:
        await asyncio.to_thread(server.shutdown)
        server.server_close()
