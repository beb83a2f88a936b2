"""HTTP load on loopback. It shares the server's cores, so it does as little as it can for each request."""

import asyncio
import contextlib
import time
from typing import NamedTuple

import httptools
import msgspec

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 120
_HEAD = (
    b"POST %b HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n%bcontent-length: %d\r\n\r\n"
)


class WrongReply(Exception):
    """A run with a wrong reply has no result."""


def expect(condition, reply):
    if not condition:
        raise WrongReply(repr(reply)[:1000])


def data_of(body):
    """The value of a GraphQL reply's one field."""
    reply = msgspec.json.decode(body)
    expect("errors" not in reply, reply)
    (value,) = reply["data"].values()
    return value


class Connection(asyncio.Protocol):
    """A kept-alive connection with one request at a time."""

    def __init__(self):
        self._chunks = []
        self.on_body = self._chunks.append
        self._parser = httptools.HttpResponseParser(self)
        self._reply = None

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_message_complete(self):
        body = b"".join(self._chunks)
        self._chunks.clear()
        if (status := self._parser.get_status_code()) == 200:
            self._reply.set_result(body)
        else:
            self._reply.set_exception(WrongReply(f"HTTP {status}: {body[:1000]}"))

    def connection_lost(self, error):
        if self._reply and not self._reply.done():
            self._reply.set_exception(WrongReply("The server hung up."))

    def post(self, path, value, header=b""):
        """Await it for the reply's body. `header` is whole lines."""
        body = msgspec.json.encode(value)
        self._reply = asyncio.get_running_loop().create_future()
        self.transport.write(_HEAD % (path, header, len(body)) + body)
        return self._reply

    def graphql(self, header, document, **variables):
        return self.post(b"/graphql", {"query": document, "variables": variables}, header)


@contextlib.asynccontextmanager
async def connections(port, count):
    connect = asyncio.get_running_loop().create_connection
    opened = []
    try:
        for _ in range(count):
            opened.append((await connect(Connection, LOOPBACK, port))[1])
        yield opened
    finally:
        for connection in opened:
            connection.transport.abort()


class Timing(NamedTuple):
    latencies: list[float]
    seconds: float

    @property
    def rate(self):
        return len(self.latencies) / self.seconds


async def drive(pool, act, items, seconds=PATIENCE_SECONDS):
    """Each connection does `act(connection, item)` again and again, until items or time run out.

    Items that were not reached stay in their iterator.
    """
    items, latencies, start = iter(items), [], time.perf_counter()

    async def work(connection):
        for item in items:
            sent = time.perf_counter()
            await act(connection, item)
            done = time.perf_counter()
            latencies.append(done - sent)
            if done - start >= seconds:
                break

    async with asyncio.timeout(seconds + PATIENCE_SECONDS), asyncio.TaskGroup() as group:
        for connection in pool:
            group.create_task(work(connection))
    if not latencies:
        raise RuntimeError("The tasks ran out. Ask for more of them, or for a shorter run.")
    return Timing(latencies, time.perf_counter() - start)


async def until(condition, what, every=0.01, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:.0f} s for {what}.")
        await asyncio.sleep(every)
