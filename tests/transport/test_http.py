import asyncio
import contextlib
import json
from types import SimpleNamespace

import pytest

from casework_server.transport import admission
from casework_server.transport.protocols import LONGEST_HEAD, LONGEST_URL
from transport.toy_server import NEWS

GRAPHQL_JSON = "application/graphql-response+json"
EDIT = "mutation { edit(input: {id: 1}) { id } }"


def code_of(response):
    return response.json()["errors"][0]["extensions"]["code"]


async def test_get_runs_queries_but_not_mutations(server):
    query = {"query": "query($i: Int!) { item(index: $i) { id } }", "variables": json.dumps({"i": 2})}
    response = await server.http.get(server.url, params=query)
    assert response.json() == {"data": {"item": {"id": "2"}}}
    assert response.headers["cache-control"] == "no-store"
    for accept in ("application/json", "text/event-stream"):
        refused = await server.http.get(server.url, params={"query": EDIT}, headers={"Accept": accept})
        assert (refused.status_code, refused.headers["allow"]) == (405, "POST")
    assert not server.world.done


@pytest.mark.parametrize("authorization", ["", "Bearer", "Basic ann", "Bearer forged"])
async def test_without_a_good_token_the_answer_is_401(server, authorization):
    response = await server.post("{ __typename }", Authorization=authorization)
    assert (response.status_code, code_of(response)) == (401, "UNAUTHENTICATED")
    assert response.headers["www-authenticate"] == "Bearer"


async def test_a_token_that_cannot_be_checked_now_is_503(server):
    response = await server.post("{ __typename }", Authorization="bearer away")
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    assert response.json()["errors"][0]["extensions"] == {"code": "UNAVAILABLE", "retryable": True}


async def test_the_media_type_decides_the_status_of_a_refused_operation(server):
    for accept, status, media_type in [
        ("*/*", 200, "application/json"),
        (f"{GRAPHQL_JSON}, application/json, text/event-stream", 400, GRAPHQL_JSON),
        (f"{GRAPHQL_JSON};q=0.5, application/json", 200, "application/json"),
        ("image/png", 406, "application/json"),
    ]:
        response = await server.post("{ nothing }", Accept=accept)
        assert (response.status_code, response.headers["content-type"].split(";")[0]) == (status, media_type)
        assert "data" not in response.json()


async def test_a_subscription_needs_a_stream(server):
    assert (await server.post(NEWS)).status_code == 406


async def test_other_methods_and_content_types_are_refused(server):
    assert (await server.http.put(server.url)).status_code == 405
    for content_type in ("text/plain", "application/json; charset=utf-16"):
        assert (await server.post(EDIT, **{"Content-Type": content_type})).status_code == 415
    assert not server.world.done


async def test_a_browser_gets_graphiql_and_no_data(server):
    del server.http.headers["Authorization"]
    page = await server.http.get(
        server.url, params={"query": "{ item { name } }"}, headers={"Accept": "text/html"}
    )
    assert "GraphiQL" in page.text
    assert "Made-up" not in page.text


async def test_a_body_is_limited_whether_or_not_its_length_is_declared(serve):
    server = await serve(max_body_bytes=100)

    async def chunks(body):
        yield body[:60]
        yield body[60:]

    for size, status in [(100, 200), (101, 413)]:
        body = b'{"query": "{ __typename }"}'.ljust(size)
        for content in (body, chunks(body)):
            response = await server.http.post(
                server.url, content=content, headers={"Content-Type": "application/json"}
            )
            assert response.status_code == status


async def test_each_caller_has_a_rate_across_transports(serve, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100.0)
    monkeypatch.setattr(admission, "time", clock)
    server = await serve(requests_per_second=3)
    socket = await server.sign_in()
    responses = [await server.post("{ __typename }") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert (code_of(responses[-1]), responses[-1].headers["retry-after"]) == ("OVER_LIMIT", "1")
    await socket.start(EDIT)
    assert (await socket.receive())["payload"][0]["extensions"]["code"] == "OVER_LIMIT"
    assert (await server.post("{ __typename }", Authorization="Bearer bo")).status_code == 200
    clock.monotonic = lambda: 101.0
    assert (await server.post("{ __typename }")).status_code == 200


async def exchange(server, *parts):
    """What the server sends, until it closes, in answer to raw bytes."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    with contextlib.closing(writer):
        for part in parts:
            writer.write(part)
            await asyncio.sleep(0.01)
        return await asyncio.wait_for(reader.read(), 20)


async def test_endless_headers_are_refused(server):
    head = b"GET /graphql HTTP/1.1\r\nCookie: ".ljust(LONGEST_HEAD + 1, b"x")
    assert b"headers may be at most" in await exchange(server, head)


@pytest.mark.parametrize(("excess", "answer"), [(0, b'{"data":'), (1, b"A URL may be at most 65,535")])
async def test_a_url_that_is_too_long_is_refused_with_the_cause(server, excess, answer):
    url = b"/graphql?query=%7B__typename%7D".ljust(LONGEST_URL + excess, b"+")
    request = b"GET %b HTTP/1.1\r\nAuthorization: Bearer ann\r\nConnection: close\r\n\r\n" % url
    assert answer in await exchange(server, request)


@pytest.mark.parametrize("split", [False, True], ids=["one packet", "body later"])
async def test_an_offer_to_upgrade_to_http2_is_ignored(server, split):
    """Java's HttpClient makes one by default."""
    body = json.dumps({"query": EDIT}).encode()
    head = (
        b"POST /graphql HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ann\r\n"
        b"Content-Type: application/json\r\nContent-Length: %d\r\n" % len(body)
    )
    offer = head + b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\n\r\n"
    parts = [offer, body] if split else [offer + body]
    answers = await exchange(server, *parts, head + b"Connection: close\r\n\r\n" + body)
    assert answers.count(b'{"data":{"edit":{"id":"1"}}}') == len(server.world.done) == 2
