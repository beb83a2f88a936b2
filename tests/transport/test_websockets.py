import json

import pytest
from websockets.exceptions import InvalidStatus

from casework.errors import UnknownCursor
from execution.toy import Notice, Row
from transport.toy_server import CURRENT, LEGACY, NEWS, until

both = pytest.mark.parametrize("protocol", [CURRENT, LEGACY])


def error_code(message):
    assert message["type"] == "error"
    payload = message["payload"]
    return (payload[0] if isinstance(payload, list) else payload)["extensions"]["code"]


@pytest.mark.parametrize(
    ("protocol", "result", "stop"), [(CURRENT, "next", "complete"), (LEGACY, "data", "stop")]
)
async def test_a_subscription_and_a_mutation_share_a_socket(server, protocol, result, stop):
    client = await server.sign_in(protocol)
    await client.start(NEWS, id='a"b')
    await server.listening()
    await client.start("mutation { edit(input: {id: 5}) { id } }")
    assert await client.receive() == {"id": "1", "type": result, "payload": {"data": {"edit": {"id": "5"}}}}
    assert await client.receive() == {"id": "1", "type": "complete"}
    server.world.publish(Notice(Row("é")))
    news = {"data": {"news": {"item": {"id": "é"}}}}
    assert await client.receive() == {"id": 'a"b', "type": result, "payload": news}
    await client.send(type=stop, id='a"b')
    await server.listening(0)


@both
async def test_a_failed_operation_leaves_the_socket_open(server, protocol):
    client = await server.sign_in(protocol)
    for query, code in [
        ("{", "GRAPHQL_PARSE_FAILED"),
        ("subscription { news(allowed: false) { item { id } } }", "FORBIDDEN"),
        (5, "BAD_REQUEST"),
    ]:
        await client.start(query)
        assert error_code(await client.receive()) == code
    for failure, code in [
        (UnknownCursor("Start afresh."), "UNKNOWN_CURSOR"),
        (OSError("SQL"), "INTERNAL_ERROR"),
    ]:
        await client.start(NEWS)
        await server.listening()
        server.world.publish(failure)
        assert error_code(await client.receive()) == code


async def test_the_token_may_be_in_any_letter_case_or_on_the_upgrade(server):
    for payload, headers in [({"AUTHORIZATION": "bearer ann"}, {}), (None, {"Authorization": "Bearer ann"})]:
        client = await server.connect(additional_headers=headers)
        await client.send(type="connection_init", payload=payload)
        assert await client.receive() == {"type": "connection_ack"}
        await client.send(type="ping")
        assert await client.receive() == {"type": "pong"}


@both
async def test_nothing_runs_without_a_good_token(server, protocol):
    for payload, code in [
        ({}, 4403),
        ({"Authorization": "Bearer forged"}, 4403),
        ({"Authorization": ["Bearer ann"]}, 4403),
        ({"Authorization": "Bearer away"}, 1013),
        ([], 4400),
    ]:
        client = await server.connect(protocol)
        await client.send(type="connection_init", payload=payload)
        assert await client.close_code() == code
    client = await server.connect(protocol)
    await client.start("mutation { crash }")
    assert await client.close_code() == 4401
    assert not server.world.done


async def test_breaches_of_the_protocol_close_the_socket(server):
    subscribe = json.dumps({"type": "subscribe", "id": "1", "payload": {"query": NEWS}})
    for frames, code in [
        (["5"], 4400),
        ([b"\xff"], 4400),
        (["[" * 100_000], 4400),
        (['{"type": "start", "id": "1"}'], 4400),
        (['{"type": "subscribe"}'], 4400),
        (['{"type": "connection_init"}'], 4429),
        ([subscribe, subscribe], 4409),
    ]:
        client = await server.sign_in()
        for frame in frames:
            await client.connection.send(frame)
        assert await client.close_code() == code
    await until(lambda: not server.endpoint.open_streams)
    assert not server.world.listeners
    assert await (await server.connect("chat")).close_code() == 4406


async def test_only_a_socket_that_never_initialises_times_out(serve):
    server = await serve(init_seconds=0.5)
    welcome = await server.sign_in()
    assert await (await server.connect()).close_code() == 4408
    await welcome.send(type="ping")
    assert await welcome.receive() == {"type": "pong"}


async def test_an_oversized_frame_closes_the_socket(serve):
    client = await (await serve(max_body_bytes=200)).sign_in()
    await client.start("{ __typename }".ljust(200))
    assert await client.close_code() == 1009


async def test_an_upgrade_may_carry_long_headers(server):
    await server.sign_in(additional_headers={"Cookie": "x" * 20_000})


async def test_only_listed_origins_and_our_own_may_connect(server):
    await server.sign_in(origin="https://app.example")
    await server.sign_in(origin=f"http://127.0.0.1:{server.port}")
    for origin in ("https://other.example", "null"):
        with pytest.raises(InvalidStatus, match="403"):
            await server.connect(origin=origin)


async def test_operations_on_one_socket_are_limited(serve):
    client = await (await serve(operations_per_socket=2)).sign_in()
    for id in "123":
        await client.start(NEWS, id)
    refused = await client.receive()
    assert (refused["id"], error_code(refused)) == ("3", "OVER_LIMIT")


async def test_a_callers_subscriptions_and_sockets_are_limited_and_given_back(serve):
    server = await serve(subscriptions_per_caller=2)
    first, second, other = await server.sign_in(), await server.sign_in(), await server.sign_in(user="bo")
    for client, id in [(first, "1"), (first, "2"), (other, "1")]:
        await client.start(NEWS, id)
    await server.listening(3)
    await second.start(NEWS)
    assert error_code(await second.receive()) == "OVER_LIMIT"
    third = await server.connect()
    await third.send(type="connection_init", payload={"Authorization": "Bearer ann"})
    assert await third.close_code() == 1013

    first.connection.transport.abort()
    await until(lambda: server.endpoint.open_streams == 2)
    await (await server.sign_in()).start(NEWS)
    await server.listening(2)
