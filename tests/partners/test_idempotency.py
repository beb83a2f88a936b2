"""Every mutation that takes an idempotency key, sent to two servers at once and then again."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from graphql import build_schema, get_named_type

from casework_schema.schema import schema
from harness import MUTATIONS, START, TASK_FIELDS, bring_to, unique
from partners.outside import code, partner, request_approval

SCHEMA = build_schema(schema.as_str())
FIELDS = {
    name: field
    for name, field in SCHEMA.mutation_type.fields.items()
    for argument in field.args.values()
    if "idempotencyKey" in getattr(get_named_type(argument.type), "fields", ())
}
SELECTIONS = {
    "task": f"task {{ {TASK_FIELDS} }}",
    "approval": "approval { id status expiresAt context decisions { decision time } }",
    "user": "user { id name absences { id start } }",
    "apiKey": "apiKey { id revokedAt readEvents }",
    "webhook": "webhook { id url types isPaused }",
    "secret": "secret",
}
# The state that each action needs, and who takes it.
ACTIONS = {
    "claim": ("PENDING", "worker"),
    "de-escalate": ("ESCALATED", "supervisor"),
    "cancel": ("PENDING", "supervisor"),
    "reopen": ("CANCELLED", "supervisor"),
    "resume": ("AWAITING_CLIENT", "worker"),
    "auto-resume": ("AWAITING_VERIFICATION", "system"),
    "sla-escalate": ("PENDING", "system"),
    "auto-cancel": ("AWAITING_CLIENT", "system"),
    "approve": ("PENDING_REVIEW", "supervisor"),
    "return-to-worker": ("PENDING_REVIEW", "supervisor"),
    "assign": ("PENDING", "supervisor"),
    "set-priority": ("PENDING", "supervisor"),
}
EXTRA = {"assign": {"assignedToId": "ana"}, "set-priority": {"priority": 2}, "update": {"name": "Renamed"}}
BULK = {"assignTasks": "assignTask", "setTaskPriorities": "setTaskPriority", "cancelTasks": "cancelTask"}
AWAY = {"start": "2027-01-04T00:00:00Z", "end": "2027-01-09T00:00:00Z"}
HOOK = {"url": "http://127.0.0.1/never-called", "types": ["workflow.never"]}


def scene(site, name):
    """Who sends the mutation, and input that it accepts."""

    def task():
        return site.system().create(slaTypes=["medicaid_disability"])["id"]

    for action, (mutation, required) in MUTATIONS.items():
        if mutation == BULK.get(name, name):
            state, who = ACTIONS.get(action, ("IN_PROGRESS", "worker"))
            return who, {"id": bring_to(site, state)["id"], **required, **EXTRA.get(action, {})}
    sla = {"type": "medicaid_disability", "reason": "Why"}
    match name:
        case "createTask":
            return "system", {
                "name": "Once",
                "filedAt": "2026-09-01T10:00:00-04:00",
                "slaTypes": [sla["type"]],
            }
        case "claimNextTask":
            task()
            return "worker", {"queueId": "general-intake"}
        case "commentOnTask":
            return "worker", {"id": task(), "text": "Once"}
        case "extendSla":
            return "supervisor", {"id": task(), "by": "P2D", **sla}
        case "removeSla":
            return "supervisor", {"id": task(), **sla}
        case "requestApproval":
            steps = [{"id": "a", "approvers": [{"user": "sam"}], "timeout": "P2D", "reminders": ["PT1H"]}]
            return "system", {"title": "Once", "steps": steps, "context": {"amount": 12.5, "tags": [None]}}
        case "decideApproval":
            return "supervisor", {
                "taskId": request_approval(site.system())["tasks"][0]["id"],
                "decision": "APPROVE",
            }
        case "cancelApproval":
            return "system", {"id": request_approval(site.system())["id"]}
        case "setUser":
            return "admin", {"id": unique(), "name": "Once"}
        case "addAbsence":
            return "admin", {"userId": unique(), **AWAY}
        case "removeAbsence":
            user = site.admin().mutate("addAbsence", SELECTIONS["user"], userId=unique(), **AWAY)["user"]
            return "admin", {"userId": user["id"], "absenceId": user["absences"][0]["id"]}
        case "revokeApiKey":
            return "admin", {"id": partner(site, readEvents=True).id}
        case "createWebhook":
            return "admin", HOOK
        case "updateWebhook" | "rotateWebhookSecret" | "deleteWebhook":
            return "admin", {
                "id": site.admin().mutate("createWebhook", "webhook { id }", **HOOK)["webhook"]["id"]
            }
    raise AssertionError(f"{name} takes an idempotency key, so it needs a scene here.")


def send(client, name, input):
    ((argument, declared),) = FIELDS[name].args.items()
    selection = " ".join(SELECTIONS.get(field, "") for field in get_named_type(FIELDS[name].type).fields)
    call = f"{name}({argument}: $input) {{ {selection} error {{ code }} }}"
    payload = client.query(f"mutation($input: {declared.type}) {{ {call} }}", input=input)[name]
    return payload[0] if name in BULK else payload


def log_length(site):
    return site.sql("SELECT position FROM head")[0][0]


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(clock=START, servers=2)


@pytest.mark.parametrize("name", FIELDS)
def test_a_retry_returns_the_first_result_and_adds_no_event(site, name):
    who, input = scene(site, name)
    start = log_length(site)
    assert code(send(getattr(site, who)(), name, input)) is None
    events_of_one = log_length(site) - start
    assert events_of_one > 0

    who, input = scene(site, name)
    input = input | {"idempotencyKey": unique()}
    clients, start, ready = [getattr(site, who)(server=n) for n in range(4)], log_length(site), Barrier(4)

    def race(client):
        ready.wait()
        return send(client, name, input)

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(race, clients)
    assert code(first) is None
    assert [*others, send(clients[1], name, dict(reversed(input.items())))] == [first] * 4

    field = next(iter(input))
    assert code(send(clients[0], name, input | {field: "other"})) == "IDEMPOTENCY_MISMATCH"
    assert log_length(site) - start == events_of_one


def test_a_retry_gets_the_first_result_after_the_task_has_moved_on(site):
    ana, task, key = site.worker(), site.system().create(), unique()
    first = ana.do("claim", task, idempotencyKey=key)
    ana.do("release", task)
    assert ana.do("claim", task, idempotencyKey=key) == first
    assert ana.task(task)["status"] == "PENDING"


def test_keys_belong_to_their_caller(site):
    key = unique()
    assert (
        site.worker("ana").create(idempotencyKey=key)["id"]
        != site.worker("bo").create(idempotencyKey=key)["id"]
    )


def test_a_key_does_not_carry_over_to_another_mutation(site):
    ana, task, key = site.worker(), bring_to(site, "IN_PROGRESS"), unique()
    ana.do("escalate", task, idempotencyKey=key)
    assert ana.refusal("release", task, idempotencyKey=key) == "IDEMPOTENCY_MISMATCH"


def test_a_refusal_does_not_use_the_key_up(site):
    ana, task, key = site.worker(), site.system().create(), unique()
    assert ana.refusal("complete", task, idempotencyKey=key) is not None
    ana.do("claim", task)
    assert ana.do("complete", task, idempotencyKey=key)["status"] == "COMPLETED"
