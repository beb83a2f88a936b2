"""The ASGI application."""

from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from casework.errors import Unavailable
from casework.service import Service
from casework_schema.execution import Limits
from casework_schema.schema import schema
from casework_server.inbound import events_route
from casework_server.pages import Pages
from casework_server.settings import Settings
from casework_server.traffic import Traffic
from casework_server.transport import GraphQLEndpoint


class App:
    def __init__(
        self,
        service: Service,
        settings: Settings,
        limits: Limits,
        pages: Pages,
        trace: Callable[[ASGIApp], ASGIApp] | None = None,
    ) -> None:
        self.service = service
        self.graphql = GraphQLEndpoint(
            service, schema, limits, cors_origins=settings.cors_origins, graphiql_page=pages.graphiql_page
        )
        routes = [
            Route("/healthz", _healthz),
            Route("/readyz", self._readyz),
            events_route(service, self.graphql, limits),
            *pages.routes,
        ]
        self._rest = Starlette(routes=routes)
        app: ASGIApp = self._dispatch
        if settings.cors_origins:
            headers = ["Authorization", "Content-Type", "X-Request-Id", "traceparent"]
            exposed = ["Retry-After", "X-Request-Id"]
            app = CORSMiddleware(app, settings.cors_origins, ["GET", "POST"], headers, expose_headers=exposed)
        self.traffic = Traffic(pages.guard(trace(app) if trace else app))

    def _dispatch(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        # Straight to the endpoint: a router and its middleware cost a fifth as much as a whole action.
        app: ASGIApp = self.graphql if scope["path"] in ("/graphql", "/graphql/") else self._rest
        return app(scope, receive, send)

    async def _readyz(self, request: Request) -> Response:
        try:
            await self.service.look()
        except Unavailable as error:
            return JSONResponse({"status": "unavailable", "reason": error.message}, 503)
        return JSONResponse({"status": "ready"})


async def _healthz(request: Request) -> Response:
    return JSONResponse({"status": "alive"})
