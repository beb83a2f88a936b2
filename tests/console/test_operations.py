"""Each operation works under the default limits, in a bounded number of SQL statements."""

import asyncio
from contextlib import asynccontextmanager

import msgspec
import pytest

from casework.service import Service
from casework.store.startup import adopt_policy
from casework_schema.context import Context
from casework_schema.execution import Engine, Limits
from casework_schema.schema import schema
from casework_server.commands.policy import load_policy
from casework_server.databases import open_database
from casework_server.settings import Settings, from_environment
from console.operations import OPERATIONS, ROWS, prepare, request_approval
from harness import OPEN_STATES, SECRET, bring_to

# The most statements for each kind, and for the operations that need more.
BUDGETS = {
    "query": 3,
    "subscription": 3,
    "mutation": 7,
    "AddAbsence": 12,  # a change to the directory also refreshes each mirrored kind of record
    "CancelApproval": 13,
    "DecideApproval": 16,
    "HandOverWork": 8,
    "RemoveAbsence": 12,
    "Report": 13,
    "RequestApproval": 9,
}


@pytest.fixture(scope="module")
def busy(site):
    """Lists longer than any budget, so that a statement for each row would break it."""
    for _ in range(2 * ROWS):
        request_approval(site)
        site.system().create(programType="snap")
    for status in OPEN_STATES * 4:
        bring_to(site, status, programType="snap", taskType="application_review")
    return site


@asynccontextmanager
async def quiet_service(site):
    """A second service on the site's database, with no polling, so every statement is the operation's."""
    policy = load_policy(None)
    async with open_database(from_environment(Settings, environ=site.env)) as db:
        service = Service(db, policy, await adopt_policy(db, policy), None, SECRET)
        await service.look()
        yield service
        await service.writer.finish()


async def first_reply(call, new_context):
    replies = asyncio.Queue()
    stream = asyncio.create_task(call.stream(new_context, replies.put))
    reply = asyncio.create_task(replies.get())
    await asyncio.wait([stream, reply], return_when=asyncio.FIRST_COMPLETED)
    if stream.done():
        stream.result()
    stream.cancel()
    await asyncio.gather(stream, return_exceptions=True)
    return msgspec.json.decode(await reply)


@pytest.mark.parametrize("name", OPERATIONS)
async def test_an_operation_works_within_its_budget(busy, name):
    kind, document = OPERATIONS[name]
    client, variables = prepare(busy, name)
    client.query("{ me { id } }")
    call = Engine(schema, Limits()).prepare(document, msgspec.to_builtins(variables))
    async with quiet_service(busy) as service:
        caller = await service.gate.admit(client.token)
        before = service.db.statement_count
        reply = await first_reply(call, lambda: Context(service, caller))
        statements = service.db.statement_count - before

    assert "errors" not in reply
    for value in reply["data"].values():
        assert value
        for payload in value if isinstance(value, list) else [value]:
            assert not isinstance(payload, dict) or payload.get("error") is None
    assert statements <= BUDGETS.get(name, BUDGETS[kind])


async def test_aliases_of_a_count_share_its_statement(busy):
    ada = busy.admin()
    total = len(ada.tasks("id"))
    aliases = [f"a{number}" for number in range(100)]
    counts = " ".join(f"{alias}: totalCount" for alias in aliases)
    call = Engine(schema, Limits()).prepare(f"{{ tasks(first: 1) {{ {counts} }} }}")
    async with quiet_service(busy) as service:
        caller = await service.gate.admit(ada.token)
        before = service.db.statement_count
        reply = msgspec.json.decode(await call.execute(Context(service, caller)))
        assert service.db.statement_count - before == 2
    assert reply == {"data": {"tasks": dict.fromkeys(aliases, total)}}


@pytest.mark.parametrize("name", [name for name in OPERATIONS if "$first" in OPERATIONS[name].document])
def test_the_largest_page_is_within_the_default_limits(name):
    limits = Limits()
    call = Engine(schema, limits).prepare(OPERATIONS[name].document, {"first": limits.max_page})
    assert call.cost <= limits.max_cost
