"""Timing one operation, with the lean clients: a heavier one's own cost would hide the growth."""

import asyncio
from statistics import median
from time import perf_counter
from typing import NamedTuple

import msgspec
import uvloop
from graphql import OperationType

from benchmarks.rig.load import PATIENCE_SECONDS, connections, expect
from benchmarks.rig.sockets import Socket, subscribed

_ENOUGH_SECONDS = 3  # a slow operation is not repeated past this


class Cost(NamedTuple):
    ms: float
    first_ms: float | None = None  # before any cache is warm
    reply_kib: float | None = None


async def _request(port, client, payload):
    async with connections(port, 1) as (connection,):
        await asyncio.sleep(0.002)  # for the server to accept it
        start = perf_counter()
        reply = connection.post(b"/graphql", payload, f"authorization: Bearer {client.token}\r\n".encode())
        body = await asyncio.wait_for(reply, PATIENCE_SECONDS)
        return perf_counter() - start, body


async def _first_message(port, client, payload):
    messages = asyncio.Queue()
    socket = Socket(client.headers, {"1": payload}, lambda text: messages.put_nowait((perf_counter(), text)))
    async with subscribed(port, [socket]):
        came, text = await asyncio.wait_for(messages.get(), PATIENCE_SECONDS)
    return came - socket.subscribed_at, msgspec.json.encode(msgspec.json.decode(text)["payload"])


def _check(body):
    reply = msgspec.json.decode(body)
    expect(isinstance(reply, dict) and "errors" not in reply, reply)
    for value in reply["data"].values():
        for payload in value if isinstance(value, list) else [value]:
            is_refused = isinstance(payload, dict) and (payload.get("error") or payload.get("refused"))
            expect(payload and not is_refused, reply)


def time_operation(site, operation, repeats):
    """A subscription's time is to its first message."""
    kind, times = operation.definition.operation, []
    send = _first_message if kind is OperationType.SUBSCRIPTION else _request
    while len(times) <= repeats and sum(times[1:]) < _ENOUGH_SECONDS:
        if not times or kind is OperationType.MUTATION:
            client, variables = operation.prepare(site)
            client.query("{ now }")  # a token's first use signs its caller in
        payload = {"query": operation.document, "variables": variables}
        seconds, body = uvloop.run(send(site.servers[0].port, client, payload))
        _check(body)
        times.append(seconds)
    return Cost(1000 * median(times[1:]), 1000 * times[0], len(body) / 1024)
