"""The ASGI application behind /graphql."""

from collections.abc import Callable, Sequence
from functools import partial

import strawberry
from starlette.responses import HTMLResponse, Response
from starlette.types import Receive, Scope, Send
from strawberry.http.ides import get_graphql_ide_html

from casework.auth.callers import Caller
from casework.errors import CaseworkError
from casework.service import Service
from casework_schema.execution import Call, Limits, RequestError, decode_json
from casework_server.transport.operations import Deliver, Operations
from casework_server.transport.requests import (
    EVENT_STREAM,
    Accepted,
    accepted,
    parameters_from,
    parameters_from_url,
    read_body,
    require_json,
)
from casework_server.transport.responses import GRAPHQL_JSON, JSON, HTTPRefusal, error_response
from casework_server.transport.sse import EventStream
from casework_server.transport.websocket import DIALECTS, Socket

Headers = dict[bytes, bytes]

CONTENT_TYPES = {name: (b"content-type", f"{name}; charset=utf-8".encode()) for name in (JSON, GRAPHQL_JSON)}
# Readings of the header are cached.
LONGEST_ACCEPT = 1_000
NO_STORE = (b"cache-control", b"no-store")


class GraphQLEndpoint:
    def __init__(
        self,
        service: Service,
        schema: strawberry.Schema,
        limits: Limits,
        *,
        cors_origins: Sequence[str],
        graphiql_page: Callable[[], Response] | None = None,
    ) -> None:
        self._limits = limits
        self._operations = Operations(service, schema, limits)
        self._admission = self._operations.admission
        self._origins = {origin.lower() for origin in cors_origins}
        self._graphiql_page = graphiql_page or partial(HTMLResponse, get_graphql_ide_html())

    @property
    def open_streams(self) -> int:
        """Websockets and event streams open now."""
        return len(self._admission.streams)

    def close_streams(self) -> None:
        """Start closing every socket and subscription, in a way that tells its client to reconnect."""
        for stream in self._admission.streams:
            stream.close(None)

    async def receive(self, scope: Scope, receive: Receive) -> tuple[Caller, bytes]:
        """The caller and body of a request within the limits. Pass what it raises to `error_response`."""
        return await self._receive(dict(scope["headers"]), receive)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if scope["type"] == "websocket":
            await self._serve_socket(scope, headers, receive, send)
            return
        accept = accepted(headers.get(b"accept", b"")[:LONGEST_ACCEPT])
        try:
            response = await self._serve_http(scope, headers, accept, receive, send)
        except Exception as error:
            response = error_response(error, accept.json or JSON)
        if response:
            await response(scope, receive, send)

    async def _receive(self, headers: Headers, receive: Receive) -> tuple[Caller, bytes]:
        # The token comes first, so that a stranger's body is never buffered.
        caller = await self._admission.admit(_authorization(headers))
        return caller, await read_body(
            receive, headers.get(b"content-length", b""), self._limits.max_body_bytes
        )

    async def _serve_http(
        self, scope: Scope, headers: Headers, accept: Accepted, receive: Receive, send: Send
    ) -> Response | None:
        """Send a result, or return the response to send in its place."""
        method = scope["method"]
        if method == "POST":
            caller, body = await self._receive(headers, receive)
            require_json(headers.get(b"content-type", b""))
            parameters = parameters_from(decode_json(body, self._limits))
        elif method != "GET":
            raise HTTPRefusal(405, "Use GET or POST.", {"Allow": "GET, POST"})
        elif accept.page and b"authorization" not in headers:
            return self._graphiql_page()
        else:
            caller = await self._admission.admit(_authorization(headers))
            parameters = parameters_from_url(scope["query_string"], self._limits)
        if not (accept.json or accept.events):
            raise HTTPRefusal(406, f"Accept {GRAPHQL_JSON}, {JSON} or {EVENT_STREAM}.")

        try:
            call = self._operations.prepare(parameters)
        except (RequestError, CaseworkError) as error:
            if accept.json:
                # Clients of the older media type read the body only when the status is 200.
                return error_response(error, accept.json, 200 if accept.json == JSON else 400)
            await self._serve_events(error, caller, receive, send)
            return None

        if call.kind == "mutation" and method == "GET":
            raise HTTPRefusal(405, "Send mutations with POST.", {"Allow": "POST"})
        if accept.json and call.kind != "subscription":
            result = await self._operations.execute(call, caller)
            described = [CONTENT_TYPES[accept.json], (b"content-length", b"%d" % len(result)), NO_STORE]
            await send({"type": "http.response.start", "status": 200, "headers": described})
            await send({"type": "http.response.body", "body": result})
        elif accept.events:
            await self._serve_events(call, caller, receive, send)
        else:
            raise HTTPRefusal(406, f"A subscription needs a websocket or `Accept: {EVENT_STREAM}`.")
        return None

    async def _serve_events(
        self, call: Call | Exception, caller: Caller, receive: Receive, send: Send
    ) -> None:
        async def operate(deliver: Deliver) -> None:
            # graphql-sse wants a refused operation reported inside the stream.
            if isinstance(call, Exception):
                raise call
            await self._operations.stream(call, caller, deliver)

        is_subscription = isinstance(call, Call) and call.kind == "subscription"
        stream = EventStream(caller, receive, send, is_subscription=is_subscription)
        with self._admission.watch(stream):
            await stream.serve(operate, self._limits.heartbeat_seconds)

    async def _serve_socket(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
        await receive()
        if not self._allows_origin(headers):
            await send({"type": "websocket.close"})
            return
        protocol = next((name for name in DIALECTS if name in scope.get("subprotocols", ())), None)
        await send({"type": "websocket.accept", "subprotocol": protocol})
        if protocol is None:
            await send({"type": "websocket.close", "code": 4406, "reason": "Subprotocol not acceptable"})
            return
        await Socket(self._operations, DIALECTS[protocol], _authorization(headers), send).serve(receive)

    def _allows_origin(self, headers: Headers) -> bool:
        """Browsers apply no CORS to websockets, so the same list is applied here."""
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        own = origin.partition("://")[2] == headers.get(b"host", b"").decode("latin-1").lower()
        return not origin or own or origin in self._origins or "*" in self._origins


def _authorization(headers: Headers) -> str:
    return headers.get(b"authorization", b"").decode("latin-1")
