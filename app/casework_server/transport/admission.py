"""Who may send a request or keep a stream open, and how many."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from casework.auth.callers import Caller
from casework.errors import Unauthenticated
from casework_schema.execution import Limits
from casework_server.transport.responses import TooMany

SWEEP_SECONDS = 0.5


class Gate(Protocol):
    async def admit(self, token: str) -> Caller: ...

    def check(self, caller: Caller) -> None: ...


class Stream(Protocol):
    """A websocket or an event stream."""

    # None until a websocket has been initialised.
    caller: Caller | None

    def close(self, reason: Exception | None) -> None:
        """Start closing. With no reason the server is stopping, and the client should reconnect."""


class Quota:
    """How many of something each caller holds."""

    def __init__(self, what: str, limit: int) -> None:
        self._what = what
        self._limit = limit
        self._held: Counter[str] = Counter()

    @contextmanager
    def hold(self, caller: Caller) -> Iterator[None]:
        if self._held[caller.id] >= self._limit:
            raise TooMany(f"A caller may hold at most {self._limit:,} {self._what}.")
        self._held[caller.id] += 1
        try:
            yield
        finally:
            self._held[caller.id] -= 1
            if not self._held[caller.id]:
                del self._held[caller.id]


class Admission:
    def __init__(self, gate: Gate, limits: Limits) -> None:
        self.gate = gate
        self.subscriptions = Quota("subscriptions", limits.subscriptions_per_caller)
        self.sockets = Quota("websockets", limits.subscriptions_per_caller)
        self.streams: set[Stream] = set()
        self._rate = limits.requests_per_second
        self._requests: dict[str, int] = {}
        self._second_ends = 0.0
        self._next_sweep: asyncio.TimerHandle | None = None

    async def admit(self, authorization: str) -> Caller:
        scheme, _, token = authorization.strip().partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise Unauthenticated("Send a token as `Authorization: Bearer <token>`.")
        caller = await self.gate.admit(token.strip())
        self.count_request(caller)
        return caller

    def count_request(self, caller: Caller) -> None:
        # Counts start afresh each second, so callers who have gone take no memory.
        if (now := time.monotonic()) >= self._second_ends:
            self._second_ends = now + 1
            self._requests = {}
        count = self._requests[caller.id] = self._requests.get(caller.id, 0) + 1
        if count > self._rate:
            raise TooMany(f"A caller may send at most {self._rate:,} requests a second.")

    @contextmanager
    def watch(self, stream: Stream) -> Iterator[None]:
        """Close the stream as soon as its caller is no longer welcome."""
        self.streams.add(stream)
        if self._next_sweep is None:
            self._schedule_sweep()
        try:
            yield
        finally:
            self.streams.discard(stream)
            if not self.streams and self._next_sweep:
                self._next_sweep.cancel()
                self._next_sweep = None

    def _schedule_sweep(self) -> None:
        self._next_sweep = asyncio.get_running_loop().call_later(SWEEP_SECONDS, self._sweep)

    def _sweep(self) -> None:
        self._schedule_sweep()
        for stream in self.streams:
            if stream.caller is not None:
                try:
                    self.gate.check(stream.caller)
                except Exception as error:
                    stream.close(error)
