import json
from datetime import datetime, timedelta, timezone

import pytest
from graphql import get_introspection_query

from casework_schema.execution import Engine, Limits
from execution.comparing import comparable, stock_response
from execution.toy import Colour, Row, ToyContext, World, schema

engine = Engine(schema, Limits())

PLAIN = "id name rank note ready colour madeAt tags data weight __typename"


async def run_both(query, variables=None, rows=None):
    """Our response and whether it needed the stock executor, having checked that Strawberry agrees."""
    ours, theirs = World(rows), World(rows)
    call = engine.prepare(query, variables)
    response = json.loads(await call.execute(ToyContext(ours)))
    expected = stock_response(await schema.execute(query, variables, ToyContext(theirs)))
    assert comparable(response) == comparable(expected)
    assert ours.done == theirs.done
    return response, call.used_stock


@pytest.mark.parametrize(
    "query",
    [
        f"{{ items {{ nodes {{ {PLAIN} }} }} }}",
        '{ item { label other: label(prefix: "x") viewer } __typename items(first: 1) { nodes { id } } }',
        "{ items { nodes { twin { parts { twin { id } } } parts { id } } } }",
        "{ item { id ...F ... on Item { twin { name } } } } fragment F on Item { name id twin { id } }",
        "{ item { id @skip(if: true) } }",
        "{ }",
        "{ item { class: id __class__: name __init__: rank a0: note r: ready } }",
        'mutation { edit(input: {id: 1, note: null, who: {user: "u"}, data: {a: [1]}}) { note } }',
        'mutation { editAll(inputs: [{id: 1}, {id: 2, rank: null, colour: RED, note: "n"}]) { id } }',
        "mutation { a: edit(input: {id: 1}) { twin { done } } b: edit(input: {id: 2}) { twin { done } } }",
    ],
)
async def test_generated_code_agrees_with_strawberry(query):
    response, used_stock = await run_both(query)
    assert "errors" not in response
    assert not used_stock


ODD_VALUES = [
    *(None, 7, 2**31, -(2**31), True, 1.0, 1.5, float("nan"), "7", "red", Colour.BLUE, ValueError("x")),
    *((), ["a", None], {"a": 1}, frozenset("a")),
    datetime(2030, 1, 1, tzinfo=timezone(timedelta(hours=2))),
]


@pytest.mark.parametrize(
    "field", ["id", "name", "rank", "note", "ready", "colour", "made_at", "tags", "weight"]
)
async def test_values_of_the_wrong_type_are_coerced_or_reported_as_strawberry_does(field):
    for value in ODD_VALUES:
        await run_both(f"{{ item {{ {PLAIN} }} }}", rows=[Row(**{"id": "1", field: value})])


@pytest.mark.parametrize(
    "query",
    [
        "{ items { nodes { id secret twin { broken } } } }",
        "{ away item { id } }",
        "mutation { edit(input: {id: 1}) { broken } }",
        "mutation { a: edit(input: {id: 1}) { done } crash b: edit(input: {id: 2}) { done secret } }",
    ],
)
async def test_errors_agree_and_no_mutation_runs_twice(query):
    response, _ = await run_both(query)
    assert response["errors"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
async def test_errors_are_located_without_counting_lines_again(newline, monkeypatch):
    query = "{\nitems { nodes {\nsecret # é\n\n  ...F broken } } }\nfragment F on Item {\n secret }"
    query = query.replace("\n", newline)
    response, _ = await run_both(query)
    assert {len(error["locations"]) for error in response["errors"]} == {1, 2}
    monkeypatch.setattr("graphql.language.source._re_newline", None)
    monkeypatch.setattr("graphql.language.location._re_newline", None)
    assert json.loads(await engine.prepare(query).execute(ToyContext(World()))) == response


async def test_an_exception_in_place_of_an_object_is_an_error():
    response, _ = await run_both("{ items { nodes { __typename } } }", rows=[ValueError("x")])
    assert response["data"] is None


async def test_a_null_variable_for_a_required_argument_is_that_fields_error():
    response, _ = await run_both("query($i: Int) { item(index: $i) { id } b: item { id } }", {"i": None})
    assert response["data"] == {"item": None, "b": {"id": "0"}}
    assert response["errors"][0]["extensions"] == {"code": "INVALID_INPUT"}


async def test_each_setting_of_skip_and_include_has_its_own_plan():
    query = (
        "query($a: Boolean!, $b: Boolean = true) { item { id @skip(if: $a) ... @include(if: $b) { name } } }"
    )
    for variables in [{"a": True}, {"a": False}, {"a": False, "b": False}, {"a": True}]:
        await run_both(query, variables)


async def test_another_operations_condition_may_share_a_variables_name():
    query = """query A($x: Boolean!) { away @skip(if: $x) }
        mutation B($x: [Edit!]!) { editAll(inputs: $x) { id } }"""
    call = engine.prepare(query, {"x": [{"id": "7"}]}, "B")
    assert json.loads(await call.execute(ToyContext(World()))) == {"data": {"editAll": [{"id": "7"}]}}


async def test_introspection_agrees():
    response, _ = await run_both(get_introspection_query())
    assert response["data"]["__schema"]["queryType"]["name"] == "Query"


async def test_only_our_own_errors_are_shown(caplog):
    call = engine.prepare("{ away items { nodes { secret broken } } }")
    response = await call.execute(ToyContext(World()))
    shown = {error["message"]: error["extensions"] for error in json.loads(response)["errors"]}
    assert shown == {
        "The database is away.": {"code": "UNAVAILABLE", "retryable": True},
        "Not yours.": {"code": "FORBIDDEN", "field": "secret"},
        "Internal error. The server's log has the details.": {"code": "INTERNAL_ERROR"},
    }
    assert [str(record.exc_info[1]) for record in caplog.records] == ["SELECT password FROM staff"]
