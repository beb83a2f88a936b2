"""OpenTelemetry spans for requests and jobs. Imported only when CASEWORK_TRACES_URL is set."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casework_server.logs import request_id
from casework_server.traffic import route_of
from casework_workers.duties import Duty

_parent_of = TraceContextTextMapPropagator().extract


@contextmanager
def _span(tracer: Tracer, name: str, **options: Any) -> Iterator[Span]:
    """As in the logs, an exception is known by its type alone."""
    with tracer.start_as_current_span(
        name, record_exception=False, set_status_on_exception=False, **options
    ) as span:
        try:
            yield span
        except Exception as error:
            span.set_status(StatusCode.ERROR, type(error).__qualname__)
            raise


class _TracedDuty(Duty):
    def __init__(self, tracer: Tracer, duty: Duty) -> None:
        self.name = duty.name
        self._tracer = tracer
        self._duty = duty

    async def due_in(self) -> float | None:
        return await self._duty.due_in()

    async def run(self) -> int:
        with _span(self._tracer, self.name) as span:
            done = await self._duty.run()
            span.set_attribute("casework.done", done)
            return done


class Tracing:
    def __init__(self, url: str) -> None:
        resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "casework")})
        provider = TracerProvider(resource=resource)
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=3)))
        self._tracer = provider.get_tracer("casework")
        self.close = provider.shutdown

    def duty(self, duty: Duty) -> Duty:
        return _TracedDuty(self._tracer, duty)

    def requests(self, app: ASGIApp) -> ASGIApp:
        async def traced(scope: Scope, receive: Receive, send: Send) -> None:
            method, route = scope.get("method", "GET"), route_of(scope)
            given = dict(scope["headers"]).get(b"traceparent", b"").decode("latin-1")
            attributes = {
                "http.request.method": method,
                "http.route": route,
                "casework.request_id": request_id.get().decode(),
            }

            async def noting(message: Message) -> None:
                if status := message.get("status"):
                    span.set_attribute("http.response.status_code", status)
                    if status >= 500:
                        span.set_status(StatusCode.ERROR)
                await send(message)

            with _span(
                self._tracer,
                f"{method} {route}",
                context=_parent_of({"traceparent": given}),
                kind=SpanKind.SERVER,
                attributes=attributes,
            ) as span:
                await app(scope, receive, noting)

        return traced
