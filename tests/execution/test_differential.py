"""The engine gives what Strawberry's own executor gives, on the real schema and real data."""

import asyncio
import contextlib
import json
from collections import Counter
from dataclasses import replace
from functools import partial

import graphql
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from hypothesis_graphql import nodes
from strawberry.utils.await_maybe import await_maybe

from casework.errors import OverLimit
from casework_schema.context import Context
from casework_schema.execution import Engine, Limits, RequestError
from casework_schema.schema import schema
from casework_server.settings import Settings, from_environment
from casework_server.wiring import open_service
from execution.comparing import comparable, stock_response
from execution.generating import calling, operations, populate, quick, root_fields, samples


class Recording:
    """Lets several executors run one mutation: the first runs it, and the rest get the same outcome."""

    def __init__(self, patch):
        self.calls = []
        self.position = 0
        self.mismatches = []
        for field in schema.mutation.__strawberry_definition__.fields:
            resolver = field.base_resolver
            assert resolver.is_async
            patch.setattr(resolver, "wrapped_func", self._wrap(field.python_name, resolver.wrapped_func))

    def _wrap(self, name, resolve):
        async def recorded(**arguments):
            call = name, repr(sorted((key, value) for key, value in arguments.items() if key != "info"))
            if self.position == len(self.calls):
                self.calls.append((call, asyncio.ensure_future(await_maybe(resolve(**arguments)))))
            first_call, outcome = self.calls[self.position]
            self.position += 1
            if call != first_call:
                self.mismatches.append((call, first_call))
            return await outcome

        return recorded


def each_root_alone(query):
    (operation,) = graphql.parse(query).definitions
    for root in operation.selection_set.selections:
        yield graphql.print_ast(
            replace(operation, selection_set=graphql.SelectionSetNode(selections=(root,)))
        )


def causes(response):
    return [(error["path"], error["message"], error["extensions"]) for error in response["errors"]]


class Bench:
    def __init__(self, site, runner, service, recording):
        self.ids = populate(site)
        self.first_cursor = site.admin().events(fields="cursor")[0]["cursor"]
        self.run = runner.run
        self.service = service
        self.recording = recording
        self.engine = Engine(schema, Limits())
        tokens = site.token("ana", "case_worker"), site.token("root", "supervisor", "admin", "system")
        self.callers = [self.run(service.gate.admit(token)) for token in tokens]
        # From here on only this process acts, so that nothing changes between two executions.
        site.servers[0].stop()
        self.run(service.look())

    def compare(self, query, caller, variables=None):
        """Which way the engine went."""

        def execute(executor):
            self.recording.position = 0
            return self.run(executor(Context(self.service, caller)))

        def stock(context, document=query):
            return schema.execute(document, variables, context)

        self.recording.calls.clear()
        try:
            call = self.engine.prepare(query, variables)
        except RequestError as refused:
            assert [e["message"] for e in refused.errors] == [e.message for e in execute(stock).errors]
            return "refused"
        if call.kind == "mutation":
            execute(stock)
        mutations = len(self.recording.calls)
        response = json.loads(execute(call.execute))
        assert self.recording.position == mutations
        expected = stock_response(execute(stock))
        if call.kind == "query" and response["data"] is expected["data"] is None:
            # The first root field to fail ends the query, and which one that is depends on timing.
            possible = [
                cause
                for alone in each_root_alone(query)
                for cause in causes(stock_response(execute(partial(stock, document=alone))))
            ]
            assert causes(response)
            assert all(cause in possible for cause in causes(response))
        else:
            assert comparable(response) == comparable(expected)
        assert not self.recording.mismatches
        assert call.used_stock == ("errors" in response), "Only errors should need the stock executor"
        return "stock" if call.used_stock else "generated"


@pytest.fixture(scope="module")
def bench(site):
    with asyncio.Runner() as runner, pytest.MonkeyPatch.context() as patch:
        stack = contextlib.AsyncExitStack()
        opening = open_service(from_environment(Settings, environ=site.env), sandbox=True)
        try:
            yield Bench(site, runner, runner.run(stack.enter_async_context(opening)), Recording(patch))
        finally:
            runner.run(stack.aclose())


@pytest.mark.parametrize("kind", ["query", "mutation"])
def test_every_root_field_with_variables_and_every_field_below(bench, kind):
    ways = Counter()
    for name in root_fields(kind):
        query, arguments = calling(kind, name, depth=2)
        for caller in bench.callers:
            for id, optional in [(bench.ids[0], False), (bench.ids[1], True), (bench.ids[8], False)]:
                ways[bench.compare(query, caller, samples(arguments, {"ID": id}, optional=optional))] += 1
    assert ways["generated"] > ways["stock"] > 0


@pytest.mark.parametrize("kind", ["query", "mutation"])
def test_generated_operations(bench, kind):
    ways = Counter()
    small = {"Int": st.integers(-1, 5).map(nodes.Int)}

    @quick(100)
    @given(operations(kind, bench.ids, scalars=small, allow_x00=False), st.sampled_from(bench.callers))
    def check(query, caller):
        try:
            ways[bench.compare(query, caller)] += 1
        except OverLimit:
            reject()

    check()
    assert ways["generated"] >= 10
    assert ways["stock"] >= 1


async def first_messages(bench, query, variables, caller):
    """The engine's first message, and Strawberry's."""
    new_context = partial(Context, bench.service, caller)
    received = asyncio.Queue()
    streaming = asyncio.create_task(bench.engine.prepare(query, variables).stream(new_context, received.put))
    try:
        async with (
            asyncio.timeout(20),
            contextlib.aclosing(await schema.subscribe(query, variables, new_context())) as stock,
        ):
            return json.loads(await received.get()), stock_response(await anext(stock))
    finally:
        streaming.cancel()
        await asyncio.wait([streaming])


@pytest.mark.parametrize(
    "name", ["inboxUpdated", "taskListUpdated", "taskUpdated", "approvalUpdated", "eventAdded"]
)
def test_a_subscriptions_first_message(bench, name):
    query, _ = calling("subscription", name, depth=2)
    variables = {"id": bench.ids[8 if name == "approvalUpdated" else 0], "after": bench.first_cursor}
    for caller in bench.callers:
        ours, theirs = bench.run(first_messages(bench, query, variables, caller))
        assert ours["data"][name]
        assert comparable(ours) == comparable(theirs)
