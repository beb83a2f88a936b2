"""Whatever is sent, the real server answers with a 4xx or a typed error: no 500, SQL or trace."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from execution.generating import calling, operations, populate, quick, root_fields, samples
from harness import SubscriptionEnded

LEAKS = (
    "INTERNAL_ERROR",
    "UNAVAILABLE",
    "Traceback",
    "SELECT ",
    "sqlalchemy",
    "asyncpg",
    "Refusal",
    "<casework",
)
TIMES = [
    "0001-01-01T00:00:00Z",
    "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59-23:59",
    "2026-09-03T10:00:00",
]


class Time(str):
    pass


class Day(str):
    pass


class Span(str):
    pass


# Values that a type allows but a database or a calendar may not.
AWKWARD = {
    str: [
        "",
        " ",
        "x" * 20_000,
        "'\"%_\\;--*(",
        "\U0001d518\u202e\uffff",
        "-1",
        "9" * 30,
        "e30=",
        "W10",
        "²",
    ],
    int: [0, -1, 2**31 - 1, -(2**31), 2**63, 10**40],
    dict: [None, 5, [], "text", {"a": 10**40}, {"a": 1e308}],
    list: [[]],
    Time: [*TIMES, "1970-01-01T00:00:00Z", "2199-12-31T23:59:59Z"],
    Day: ["0001-01-01", "9999-12-31", "1970-01-01", "2199-12-31", "2026-02-30"],
    Span: ["P9999Y", "P3650D", "P" + "9" * 30 + "D", "-P1D", "PT0S", "PT0.0000001S"],
}


@pytest.fixture(scope="module")
def ids(site):
    return populate(site)


@pytest.fixture(scope="module")
def client(site):
    return site.client("root", "case_worker", "supervisor", "admin", "system")


def is_clean(response):
    return response.status_code < 500 and not any(leak in response.text for leak in LEAKS)


def post(client, body):
    return client.http.post(
        client.url, content=body, headers={"Content-Type": "application/json", **client.headers}
    )


def creating(name):
    query = b"mutation($name: String!) { createTask(input: {name: $name}) { task { id } } }"
    return b'{"query": "%b", "variables": {"name": "%b"}}' % (query, name)


MALFORMED = {
    "invalid UTF-8": creating(b"\xff\xfe"),
    "overlong UTF-8": creating(b"\xc0\x80"),
    "encoded surrogate": creating(b"\xed\xa0\x80"),
    "escaped surrogate": creating(rb"\ud800"),
    "raw NUL": creating(b"\0"),
    "escaped NUL": creating(rb"a\u0000"),
    "UTF-16": '{"query": "{ me { id } }"}'.encode("utf-16"),
    "empty": b"",
    "number": b"5",
    "null": b"null",
    "batch": b'[{"query": "{ me { id } }"}]',
    "no query": b"{}",
    "query of the wrong type": b'{"query": {}}',
    "variables of the wrong type": b'{"query": "{ me { id } }", "variables": []}',
    "name of the wrong type": b'{"query": "{ me { id } }", "operationName": 5}',
    "deep": b'{"query": "{ me { id } }", "variables": {"a": %b}}' % (b"[" * 100_000),
    "huge number": b'{"query": "{ me { id } }", "variables": {"a": %b}}' % (b"9" * 10_000),
}


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_body_is_400(client, name):
    response = post(client, MALFORMED[name])
    assert response.status_code == 400
    assert response.json()["errors"][0]["extensions"]["code"] in ("BAD_REQUEST", "OVER_LIMIT")


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    "parameters",
    [
        "",
        "query=%ff",
        "query=%00",
        "query=%ed%a0%80",
        "query={me{id}}&variables=5",
        "query={me{id}}&operationName=%00",
    ],
)
def test_a_malformed_url_is_400(client, parameters):
    headers = {"Accept": "application/graphql-response+json", **client.headers}
    assert client.http.get(f"{client.url}?{parameters}", headers=headers).status_code == 400


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("time", TIMES)
def test_a_refused_time_says_why(client, time):
    query = 'query($start: DateTime!) { deadlinePreview(start: $start, duration: "P1D", clock: BUSINESS) }'
    inline = query.partition(")")[2].replace("$start", json.dumps(time))
    for response in (client.post(query, start=time), client.post(inline)):
        assert is_clean(response)
        assert "A DateTime" in response.json()["errors"][0]["message"]


def one_at_a_time(required, full):
    """The required values with one part of `full` made awkward, so that no refusal hides another."""
    if isinstance(full, dict) and full:
        for key, value in full.items():
            for varied in (None, *one_at_a_time(required.get(key) or type(value)(), value)):
                yield required | {key: varied}
    elif isinstance(full, list):
        yield []
        yield from (
            [varied] for varied in one_at_a_time(required[0] if required else type(full[0])(), full[0])
        )
    else:
        yield from AWKWARD.get(type(full), ())


@pytest.mark.parametrize("kind", ["query", "mutation"])
def test_awkward_values_in_every_argument(client, ids, kind):
    usual = {
        "ID": ids[1],
        "DateTime": Time("2026-09-03T10:00:00Z"),
        "Date": Day("2026-09-03"),
        "Duration": Span("P1D"),
    }
    unclean = []
    # Moving the clock to 2199 would leave nothing for the other mutations to act on.
    for name in sorted(set(root_fields(kind)) - {"setClock"}):
        query, arguments = calling(kind, name, depth=1)
        full = samples(arguments, usual, optional=True)
        for variables in one_at_a_time(samples(arguments, usual), full) if full else ():
            if not is_clean(response := post(client, json.dumps({"query": query, "variables": variables}))):
                unclean.append(f"{name} {variables!s:.200} {response.text:.200}")
    assert not unclean, "\n".join(unclean)


@pytest.mark.parametrize("cursor", AWKWARD[str][1:], ids=range(len(AWKWARD[str]) - 1))
def test_a_bad_cursor_is_a_typed_error(client, cursor):
    codes = ("INVALID_INPUT", "UNKNOWN_CURSOR")
    for field in ("tasks(after: $c)", "tasks(before: $c)", "inbox(after: $c)", "events(after: $c)"):
        reply = client.post(f"query($c: String) {{ {field} {{ nodes {{ id }} }} }}", c=cursor).json()
        assert reply["errors"][0]["extensions"]["code"] in codes
    resuming = client.subscribe("subscription($c: String) { eventAdded(after: $c) { id } }", c=cursor)
    with resuming, pytest.raises(SubscriptionEnded) as ended:
        resuming.next()
    assert ended.value.errors[0]["extensions"]["code"] in codes


@pytest.mark.parametrize("kind", ["query", "mutation"])
def test_generated_operations_get_clean_answers(client, ids, kind):
    ran = []

    @quick(60)
    @given(st.one_of(operations(kind, ids), operations(kind, ids, allow_x00=False, codec=None)))
    def check(query):
        response = post(client, json.dumps({"query": query}))
        assert is_clean(response), response.text
        ran.append("data" in response.json())

    check()
    assert sum(ran) >= 10
