"""Every operation of the console, every other mutation, and lists under each kind of filter."""

import functools
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from graphql import OperationDefinitionNode, OperationType, build_schema, get_named_type, parse

from benchmarks.seeding import SURNAMES, WORKERS
from casework.store.timers import TimerFailure
from casework_schema.schema import schema
from console import operations as console
from harness import EVENT_FIELDS, bring_to, reserve_port, unique

SCHEMA = build_schema(str(schema))
PAGE = 50
_REVIEW = {"taskType": "application_review", "programType": "snap"}
_REASON = {"reason": "A made-up reason"}


class Operation(NamedTuple):
    document: str
    prepare: Callable  # from a site to a client and variables; called again for each run of a mutation

    @property
    def definition(self):
        return next(
            node for node in parse(self.document).definitions if isinstance(node, OperationDefinitionNode)
        )


def furnish(site):
    """Ana's inbox and queue get over two pages, so that a small site returns as much as a large one."""
    site.first_task = bring_to(site, "PENDING", **_REVIEW)["id"]
    for _ in range(2 * PAGE + 1):
        bring_to(site, "PENDING", **_REVIEW)
        bring_to(site, "IN_PROGRESS", **_REVIEW)


# Lists

_FILTERS = {
    "all": {},
    "pending in a queue": {"queueId": "snap-intake", "status": ["PENDING"], "isUnassigned": True},
    "a queue": {"queueId": "snap-intake"},
    "completed": {"status": ["COMPLETED"]},
    "a worker's": {"assignedToId": WORKERS[0]},
    "a subject's": {"subjectId": "A0000500"},
    "a rare type": {"taskType": "callback"},
    "a rare program": {"program": "tanf"},
    "expedited": {"isExpedited": True},
    "breached": {"isBreached": True},
    "overdue": {"dueBefore": datetime.now(UTC)},
    "a priority that none has": {"priority": [4]},
    "a common word": {"search": "household"},
    "a rare word": {"search": SURNAMES[200]},
}
_ORDERED = ("all", "pending in a queue")  # these are also read in the other orders
_LAST_PAGE = f"""query($filter: TaskFilter, $orderBy: TaskOrder) {{
    list: tasks(filter: $filter, orderBy: $orderBy, last: {PAGE + 1}) {{ pageInfo {{ startCursor }} }}
}}"""
_LAST_INBOX_PAGE = f"{{ list: inbox(last: {PAGE + 1}) {{ pageInfo {{ startCursor }} }} }}"
_EVENTS = f"""query($filter: EventFilter, $after: String) {{
    events(filter: $filter, after: $after, first: {PAGE}) {{ nodes {{ {EVENT_FIELDS} }} }}
}}"""


def _page(site, variables, last_page=None):
    ana = site.worker()
    if last_page:
        variables = variables | {
            "after": ana.query(last_page, **variables)["list"]["pageInfo"]["startCursor"]
        }
    return ana, variables


def _event_page(site, where, is_deep):
    after = site.admin().events(site.first_task, "cursor")[0]["cursor"] if is_deep else None
    return site.worker(), {"filter": where, "after": after}


def _lists():
    tasks, inbox = console.OPERATIONS["Tasks"].document, console.OPERATIONS["Inbox"].document
    yield "Inbox, deep", Operation(inbox, lambda site: _page(site, {}, _LAST_INBOX_PAGE))
    for title, where in _FILTERS.items():
        for order in SCHEMA.type_map["TaskOrder"].values if title in _ORDERED else ["URGENCY"]:
            first = functools.partial(_page, variables={"filter": where, "orderBy": order})
            name = f"Tasks: {title}, by {order.lower()}"
            yield name, Operation(tasks, first)
            yield f"{name}, deep", Operation(tasks, functools.partial(first, last_page=_LAST_PAGE))
    filters = {
        "all": {},
        "a queue's": {"queueId": "snap-intake"},
        "claims": {"types": ["workflow.task.claimed"]},
    }
    for title, where in filters.items():
        for depth in ("", ", deep"):
            prepare = functools.partial(_event_page, where=where, is_deep=bool(depth))
            yield f"events: {title}{depth}", Operation(_EVENTS, prepare)


# Mutations that the console does not use


def _task(site, status="PENDING"):
    return bring_to(site, status, **_REVIEW)["id"]


def _bulk(site, **given):
    return [{"id": _task(site), **given} for _ in range(console.ROWS)]


def _failed_timer(site):
    """No request can make a timer fail, so the record of a failure is written directly."""
    failure = TimerFailure(_task(site), False, 3, "A made-up failure", datetime.now(UTC))
    site.sql(
        "INSERT INTO timer_failures (id, doc) VALUES ($1, $2)",
        failure.id,
        msgspec.json.encode(failure).decode(),
    )
    return failure.id


def _application():
    event = {"specversion": "1.0", "id": unique(), "source": "/width", "type": "intake.application.submitted"}
    return event | {"subject": unique("application"), "data": {"programs": ["snap"]}}


@functools.cache
def _new_webhook():
    """Its port is held by this process, and no task here is ever given the event that it asks for."""
    return {"url": f"http://127.0.0.1:{reserve_port()}/", "types": ["workflow.task.made_up"]}


def _webhook(site):
    return {"id": site.admin().mutate("createWebhook", "webhook { id }", **_new_webhook())["webhook"]["id"]}


def _new_key():
    return {"name": unique("key"), "readEvents": True}


def _key(site):
    return {"id": site.admin().mutate("createApiKey", "apiKey { id }", **_new_key())["apiKey"]["id"]}


# Who sends each, and its one argument.
_MUTATIONS = {
    "autoResumeTask": ("system", lambda site: {"id": _task(site, "AWAITING_VERIFICATION")}),
    "autoCancelTask": ("system", lambda site: {"id": _task(site, "AWAITING_CLIENT")}),
    "slaEscalateTask": ("system", lambda site: {"id": _task(site), **_REASON}),
    "removeSla": ("supervisor", lambda site: {"id": _task(site), "type": "snap_standard", **_REASON}),
    "setTaskPriorities": ("supervisor", lambda site: _bulk(site, priority=2)),
    "cancelTasks": ("supervisor", lambda site: _bulk(site, **_REASON)),
    "publishEvent": ("system", lambda site: _application()),
    "setUser": ("admin", lambda site: {"id": unique("worker"), "roles": ["CASE_WORKER"]}),
    "retryTimer": ("admin", _failed_timer),
    "createApiKey": ("admin", lambda site: _new_key()),
    "rotateApiKey": ("admin", _key),
    "revokeApiKey": ("admin", _key),
    "createWebhook": ("admin", lambda site: _new_webhook()),
    "updateWebhook": ("admin", lambda site: _webhook(site) | {"isPaused": True}),
    "rotateWebhookSecret": ("admin", _webhook),
    "replayDeliveries": ("admin", _webhook),
    "deleteWebhook": ("admin", _webhook),
}


def _mutation(name, role, make):
    field = SCHEMA.mutation_type.fields[name]
    ((argument, declared),) = field.args.items()
    selection = "{ error { code message } }" if hasattr(get_named_type(field.type), "fields") else ""
    document = f"mutation($value: {declared.type}) {{ {name}({argument}: $value) {selection} }}"
    return Operation(document, lambda site: (getattr(site, role)(), {"value": make(site)}))


def _console(name):
    return Operation(console.OPERATIONS[name].document, lambda site: console.prepare(site, name))


OPERATIONS = {
    **dict(_lists()),
    **{name: _console(name) for name in console.OPERATIONS},
    **{name: _mutation(name, *how) for name, how in _MUTATIONS.items()},
}


def mutations_left_out():
    definitions = [operation.definition for operation in OPERATIONS.values()]
    mutations = [node for node in definitions if node.operation is OperationType.MUTATION]
    timed = {field.name.value for node in mutations for field in node.selection_set.selections}
    return sorted(SCHEMA.mutation_type.fields.keys() - timed)
