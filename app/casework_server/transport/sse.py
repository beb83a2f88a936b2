"""One operation as server-sent events: the distinct connections mode of graphql-sse."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.types import Receive, Send

from casework.auth.callers import Caller
from casework_server.transport.operations import Deliver
from casework_server.transport.responses import error_body

HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-store"),
    # Stops nginx from holding events back.
    (b"x-accel-buffering", b"no"),
]
HEARTBEAT = b":\n\n"
# A browser's EventSource drops an event that has no data line.
COMPLETE = b"event: complete\ndata:\n\n"


class EventStream:
    def __init__(self, caller: Caller, receive: Receive, send: Send, *, is_subscription: bool) -> None:
        self.caller: Caller | None = caller
        self._receive = receive
        self._send = send
        self._is_subscription = is_subscription
        self._closed: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()

    def close(self, reason: Exception | None) -> None:
        # A stopping server finishes a mutation: cut off, it would commit and then be sent again.
        if not self._closed.done() and (reason or self._is_subscription):
            self._closed.set_result(reason)

    async def serve(self, operate: Callable[[Deliver], Awaitable[None]], heartbeat_seconds: float) -> None:
        await self._send({"type": "http.response.start", "status": 200, "headers": HEADERS})
        operation: asyncio.Future[Any] = asyncio.ensure_future(operate(self._deliver))
        helpers = [asyncio.create_task(self._beat(heartbeat_seconds)), asyncio.create_task(self._listen())]
        try:
            await asyncio.wait([operation, self._closed], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (operation, *helpers):
                task.cancel()
            outcome, *_ = await asyncio.gather(operation, *helpers, return_exceptions=True)
        reason = self._closed.result() if self._closed.done() else outcome
        if isinstance(reason, Exception):
            last = _next(error_body(reason)) + COMPLETE
        else:
            # Without `complete`, clients reconnect, which is what a restart calls for.
            last = b"" if operation.cancelled() else COMPLETE
        await self._send({"type": "http.response.body", "body": last})

    def _deliver(self, response: str) -> Awaitable[None]:
        return self._write(_next(response.encode()))

    def _write(self, chunk: bytes) -> Awaitable[None]:
        return self._send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def _beat(self, seconds: float) -> None:
        while True:
            await self._write(HEARTBEAT)
            await asyncio.sleep(seconds)

    async def _listen(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self.close(None)


def _next(response: bytes) -> bytes:
    return b"event: next\ndata: %b\n\n" % response
