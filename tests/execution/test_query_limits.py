import json
from pathlib import Path

import msgspec
import pytest

from casework.errors import OverLimit
from casework_schema.execution import BadRequest, Engine, Limits, RequestError, decode_json
from execution.toy import Row, ToyContext, World, schema

limits = Limits()
engine = Engine(schema, limits)

EDIT = "mutation($input: Edit!) { edit(input: $input) { id } }"
EDIT_ALL = "mutation($inputs: [Edit!]!) { editAll(inputs: $inputs) { id } }"
REPEATING = "mutation($v: JSON) { edit(input: {id: 1, data: [" + "$v " * 100 + "]}) { id } }"


def nested(field, depth, leaf="id"):
    return f"{field} {{ " * depth + leaf + " }" * depth


def aliases(count, selection):
    return " ".join(f"a{number}: {selection}" for number in range(count))


def chain(length, body):
    fragments = (f"fragment F{n} on Item {{ {body.replace('NEXT', f'...F{n + 1}')} }}" for n in range(length))
    return f"{{ item {{ ...F0 }} }} {' '.join(fragments)} fragment F{length} on Item {{ id }}"


OVER = {
    "tokens": ("{ item { label(prefix: [" + "1 " * 20_000 + "]) } }", None, "20,000 tokens"),
    "comments": ("#\n" * 50_000 + "{ item { id } }", None, "line breaks"),
    "length": (" " * 500_000 + "{ away }", None, "500,000 characters"),
    "alias": (f"{{ {'a' * 129}: away }}", None, "128 characters"),
    "depth": (f"{{ item {{ {nested('twin', 19)} }} }}", None, "nested at most 20"),
    "depth through fragments": (chain(25, "twin { NEXT }"), None, "nested at most 20"),
    "chain of fragments": (chain(900, "NEXT"), None, "Fragments may be nested"),
    "doubling fragments": (chain(15, "a: twin { NEXT } b: twin { NEXT }"), None, "3,000 selections"),
    "nested literal": ("{ item(index: " + "[" * 5_000 + ") { id } }", None, "Brackets"),
    "repeats": ("{ item { " + "id " * 450 + "} }", None, "50 times"),
    "repeats, unused": ("{ item { id } } fragment F on Item { " + "id " * 450 + "}", None, "50 times"),
    "page": ("{ items(first: 501) { nodes { id } } }", None, "at most 500"),
    "page by variable": ("query($n: Int) { items(last: $n) { nodes { id } } }", {"n": 501}, "at most 500"),
    "page by default": ("query($n: Int = 501) { items(first: $n) { nodes { id } } }", None, "at most 500"),
    "nested lists": (f"{{ items {{ nodes {{ {nested('parts', 9)} }} }} }}", None, "costs more"),
    "aliased pages": (f"{{ {aliases(100, 'items(first: 500) { nodes { id } }')} }}", None, "costs more"),
    "aliased roots": (f"{{ {aliases(300, 'item { id }')} }}", None, "costs more"),
    "introspection": (
        f"{{ {aliases(200, '__schema { types { ...T } }')} }}"
        f" fragment T on __Type {{ {aliases(4, 'fields { name }')} }}",
        None,
        "costs more",
    ),
    "bulk": (EDIT_ALL, {"inputs": [{"id": "1"}] * 1_001}, "`inputs` has 1,001"),
    "inner list": (EDIT, {"input": {"id": "1", "who": [{"user": "u"}] * 1_001}}, "`who` has 1,001"),
    "JSON size": (EDIT, {"input": {"id": "1", "data": "x" * 300_000}}, "`data` is larger"),
    "repeated text": (REPEATING, {"v": "x" * 100_000}, "Repeated variables"),
    "repeated values": (REPEATING, {"v": [1] * 3_000}, "200,000 values"),
    "repeated default": (REPEATING.replace("JSON", f'JSON = "{"x" * 100_000}"'), None, "Repeated variables"),
    "JSON literal": (
        f"mutation {{ edit(input: {{id: 1, data: {'[' * 33}{']' * 33}}}) {{ id }} }}",
        None,
        "32 deep",
    ),
}


@pytest.mark.parametrize("name", OVER)
def test_refused_before_running(name):
    query, variables, cause = OVER[name]
    with pytest.raises(OverLimit, match=cause):
        engine.prepare(query, variables)


@pytest.mark.parametrize(
    ("query", "variables"),
    [
        (f"{{ item {{ {nested('twin', 18)} }} }}", None),
        ("{ items(first: 500) { nodes { id parts { id } } } }", None),
        (EDIT_ALL, {"inputs": [{"id": "1"}] * 1_000}),
        ("mutation { editAll(inputs: [" + '{id: "1", note: "n", rank: 1}' * 1_000 + "]) { id } }", None),
        (
            "mutation($n: String) { editAll(inputs: [" + "{id: 1, note: $n}" * 1_000 + "]) { id } }",
            {"n": "é" * 2_000},
        ),
    ],
    ids=["depth", "page", "bulk", "inline bulk", "shared note"],
)
async def test_at_the_limit_it_runs(query, variables):
    assert "errors" not in json.loads(await engine.prepare(query, variables).execute(ToyContext(World())))


def test_cost_follows_the_variables_of_each_request():
    query = f"query($n: Int) {{ items(first: $n) {{ nodes {{ {nested('parts', 6)} }} }} }}"
    small = engine.prepare(query, {"n": 10}).cost
    with pytest.raises(OverLimit):
        engine.prepare(query, {"n": 500})
    assert small < engine.prepare(query).cost == engine.prepare(query, {"n": 50}).cost


@pytest.mark.parametrize("extra", ["", "broken"], ids=["generated code", "stock executor"])
@pytest.mark.parametrize(
    "selection", [nested("parts", 3), aliases(9, "note"), aliases(9, "data")], ids=range(3)
)
async def test_lists_and_texts_that_turn_out_long_are_stopped_while_running(selection, extra):
    row = Row("1", width=100, note="x" * 100_000, data=["x" * 100_000])
    call = Engine(schema, Limits(max_cost=5_000)).prepare(f"{{ item {{ {extra} {selection} }} }}")
    response = json.loads(await call.execute(ToyContext(World([row]))))
    assert response["data"] is None
    assert response["errors"][0]["extensions"]["code"] == "OVER_LIMIT"


@pytest.mark.parametrize(
    "text",
    [
        b"\xff",
        b'"\xff"',
        b'"\\ud800"',
        b'"\\udc00x"',
        b'["\\u0000"]',
        b'{"\\u0000":1}',
        b"1e999",
        b"9" * 5_000,
        b"",
    ],
    ids=range(9),
)
def test_unreadable_json_is_a_bad_request(text):
    with pytest.raises(BadRequest):
        decode_json(text, limits)


def test_json_with_too_many_values_is_refused():
    with pytest.raises(OverLimit, match="200,000 values"):
        decode_json(json.dumps([[1] * 1_000] * 200), limits)


@pytest.mark.parametrize("depth", [33, 100_000])
def test_deep_json_is_refused(depth):
    with pytest.raises(OverLimit, match="32 deep"):
        decode_json("[" * depth + "]" * depth, limits)


@pytest.mark.parametrize(
    "literal", ['"\\u0000"', '"\\u{0}"', '"""\0"""', '"\\ud800"', "1e999", "9" * 5_000], ids=range(6)
)
def test_literals_that_cannot_be_stored_are_refused(literal):
    with pytest.raises((BadRequest, RequestError)):
        engine.prepare(f"mutation {{ edit(input: {{id: 1, data: {literal}}}) {{ id }} }}")


@pytest.mark.parametrize(
    "query",
    [
        "{ item { ...A } } fragment A on Item { twin { ...A } }",
        "mutation { edit(input: {id: 1, who: {user: $undefined}}) { id } }",
        "mutation { edit(input: {id: 1, who: {user: null}}) { id } }",
        "query A { away } query B { away }",
        "subscription { }",
        "type Query { a: Int }",
        "subscription { news @skip(if: true) { item { id } } }",
        "subscription($a: Boolean!) { news @skip(if: $a) { item { id } } }",
        "",
    ],
)
def test_invalid_documents_are_request_errors(query):
    with pytest.raises(RequestError):
        engine.prepare(query)


def test_messages_do_not_echo_long_input():
    with pytest.raises(RequestError) as refused:
        engine.prepare(f'{{ item(index: "{"x" * 100_000}") {{ id }} }}')
    assert len(refused.value.errors[0]["message"]) < 1_100


async def test_the_cache_is_bounded_by_documents_and_by_their_plans():
    small = Engine(schema, Limits(cache_size=300))
    flags = [f"f{number}" for number in range(6)]
    declared = " ".join(f"${flag}: Boolean!" for flag in flags)
    query = (
        f"query({declared}) {{ item {{ {' '.join(f'{flag}: id @skip(if: ${flag})' for flag in flags)} }} }}"
    )
    for number in range(64):
        skipped = {flag: bool(number >> bit & 1) for bit, flag in enumerate(flags)}
        response = json.loads(await small.prepare(query, skipped).execute(ToyContext(World())))
        assert list(response["data"]["item"]) == [flag for flag in flags if not skipped[flag]]
        small.prepare(f"{{ a{number}: away }}")
        assert 0 < small.cached_weight <= 300


def test_the_manual_gives_every_limit_and_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    for name, default in msgspec.structs.asdict(limits).items():
        assert f"| `{name.upper()}` | {default:,.0f} |" in manual
