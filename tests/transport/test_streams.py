"""Server-sent events, and the ways in which any stream ends."""

import asyncio
import json

import pytest

from execution.toy import Notice, Row
from transport.toy_server import CURRENT, LEGACY, NEWS, until


async def rest_of(lines):
    return [line async for line in lines if line not in ("", ":")]


async def test_events_arrive_then_complete(server):
    response, lines = await server.events(NEWS)
    assert response.headers["content-type"].startswith("text/event-stream")
    await server.listening()
    server.world.publish(Notice(Row("a\nb")))
    server.world.publish(None)
    data = 'data: {"data":{"news":{"item":{"id":"a\\nb"}}}}'
    assert await rest_of(lines) == ["event: next", data, "event: complete", "data:"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("{ item { id } }", '{"item":{"id":"0"}}'),
        ("{ nothing }", "GRAPHQL_VALIDATION_FAILED"),
        ("subscription { news(allowed: false) { item { id } } }", "FORBIDDEN"),
    ],
)
async def test_single_results_and_refusals_come_inside_the_stream(server, query, expected):
    response, lines = await server.events(query)
    event, data, *ending = await rest_of(lines)
    assert (response.status_code, event, ending) == (200, "event: next", ["event: complete", "data:"])
    assert expected in data


async def test_an_idle_stream_has_heartbeats_and_a_dropped_one_leaves_nothing(serve):
    server = await serve(heartbeat_seconds=0.01)
    response, lines = await server.events(NEWS)
    assert [await anext(lines) for _ in range(6)] == [":", ""] * 3
    assert server.endpoint.open_streams == 1
    await response.aclose()
    await until(lambda: not server.endpoint.open_streams)
    assert not server.world.listeners


async def test_idle_streams_close_when_their_caller_is_revoked(server):
    sockets = [await server.sign_in(protocol) for protocol in (CURRENT, LEGACY)]
    other = await server.sign_in(user="bo")
    for client in (sockets[0], other):
        await client.start(NEWS)
    _, lines = await server.events(NEWS)
    await server.listening(3)

    server.world.gate.revoked.add("ann")
    assert [await client.close_code() for client in sockets] == [4403, 4403]
    assert "UNAUTHENTICATED" in (await rest_of(lines))[1]
    await server.listening(1)
    server.world.publish(Notice(Row("7")))
    assert (await other.receive())["type"] == "next"


async def test_a_revoked_caller_cannot_act_before_the_sweep(server):
    client = await server.sign_in()
    server.world.gate.revoked.add("ann")
    await client.start("mutation { crash }")
    assert await client.close_code() == 4403
    assert not server.world.done


async def test_shutdown_tells_clients_to_reconnect(server):
    client = await server.sign_in()
    await client.start(NEWS)
    _, lines = await server.events(NEWS)
    await server.listening(2)
    server.endpoint.close_streams()
    assert await client.close_code() == 1012
    assert await rest_of(lines) == []
    await until(lambda: not server.endpoint.open_streams)
    assert not server.world.listeners


@pytest.mark.parametrize("transport", ["websocket", "sse"])
async def test_a_client_that_stops_reading_is_dropped(serve, transport):
    server = await serve(stall_seconds=0.1)
    if transport == "websocket":
        client = await server.sign_in()
        await client.start(NEWS)
        connection = client.connection.transport
    else:
        _, writer = await asyncio.open_connection("127.0.0.1", server.port)
        body = json.dumps({"query": NEWS})
        writer.write(
            "POST /graphql HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ann\r\n"
            "Accept: text/event-stream\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        connection = writer.transport
    connection.pause_reading()
    await server.listening()
    large = Notice(Row("x" * 500_000))
    for _ in range(100):
        server.world.publish(large)
    await until(lambda: not server.endpoint.open_streams)
    assert not server.world.listeners
    assert not server.uvicorn.server_state.connections
    connection.abort()
