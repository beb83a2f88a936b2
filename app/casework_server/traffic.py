"""What is noted of every request: an id, a count and a time. This runs on the hot path, so it stays small."""

import logging
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Awaitable
from itertools import count
from secrets import token_hex
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casework_server.logs import request_id

log = logging.getLogger(__name__)

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_SLOW_SECONDS = 1
_HEADER = b"x-request-id"
_is_plain_id = re.compile(rb"[\w.-]{1,64}").fullmatch
# A path is the caller's own text, so only these are ever repeated.
_ROUTES = {path: path for path in ("/graphql", "/events", "/healthz", "/readyz")} | {"/graphql/": "/graphql"}
_STARTS = {"http.response.start", "websocket.accept"}


def route_of(scope: Scope) -> str:
    return _ROUTES.get(scope["path"], "other")


class Tally:
    """Plain numbers, read when scraped: prometheus_client would take a lock for each of them."""

    __slots__ = ("buckets", "seconds")

    def __init__(self) -> None:
        self.buckets = [0] * (len(BUCKETS) + 1)
        self.seconds = 0.0


class Traffic:
    """ASGI middleware. A request is timed to the start of its response, so streams count like the rest."""

    def __init__(self, app: ASGIApp) -> None:
        self.tallies: dict[tuple[str, int], Tally] = defaultdict(Tally)
        self._app = app
        self._prefix = token_hex(6).encode()
        self._numbers = count(1)
        self._logs_all = log.isEnabledFor(logging.DEBUG)

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        started = perf_counter()
        for name, this_id in scope["headers"]:
            if name == _HEADER and _is_plain_id(this_id):
                break
        else:
            this_id = b"%b-%x" % (self._prefix, next(self._numbers))
        request_id.set(this_id)  # each request has a task, and so a context, of its own

        # Quoted, because annotations are otherwise worked out for every request.
        def noting(message: Message) -> "Awaitable[None]":
            if message["type"] in _STARTS:
                message["headers"] = [*message.get("headers", ()), (_HEADER, this_id)]
                self._note(route_of(scope), message.get("status", 101), perf_counter() - started)
            return send(message)

        return self._app(scope, receive, noting)

    def _note(self, route: str, status: int, seconds: float) -> None:
        tally = self.tallies[route, status]
        tally.buckets[bisect_left(BUCKETS, seconds)] += 1
        tally.seconds += seconds
        is_notable = status >= 500 or seconds >= _SLOW_SECONDS
        if is_notable or self._logs_all:
            fields = {"route": route, "status": status, "ms": round(seconds * 1000, 1)}
            log.log(logging.INFO if is_notable else logging.DEBUG, "Request", extra={"fields": fields})
