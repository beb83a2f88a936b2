"""Whatever happens in a closed queue, every answer that an outsider gets stays exactly the same."""

from contextlib import ExitStack

import pytest
from graphql import build_schema, get_named_type, is_leaf_type, is_required_argument

from casework_schema.schema import schema
from harness import MUTATIONS, OPEN_STATES, START, bring_to, unique
from partners.outside import CLOSED_QUEUE_POLICY, SUBMITTED, partner

SCHEMA = build_schema(schema.as_str())
SECRET = "Zebulon"
NO_TASK = "00000000-0000-7000-8000-000000000000"
DAYS = 'from: "2026-08-01", to: "2026-12-31"'
TASK_FILTERS = [
    "",
    'queueId: "fraud"',
    f'search: "{SECRET}"',
    'assignedToId: "ivy"',
    'subjectId: "case-1"',
    'program: "fraud"',
    'taskType: "application_review"',
    "status: [COMPLETED, CANCELLED]",
    "isBreached: true",
    "isUnassigned: true",
]
REPORT_FILTERS = ["", 'queueId: "fraud"', 'program: "fraud"', 'workerId: "ivy"']
EVENT_FILTERS = ["", 'queueId: "fraud"', 'subject: "TASK"', 'types: ["workflow.task.created"]']
# The arguments to try each root field with. TASK stands for the id of a task in the closed queue.
QUERIES = {
    "task": ['id: "TASK"'],
    "approval": ['id: "TASK"'],
    "tasks": [f"{end}: 10, filter: {{{where}}}" for where in TASK_FILTERS for end in ("first", "last")],
    "inbox": ["first: 10"],
    "events": [f"first: 30, filter: {{{where}}}" for where in EVENT_FILTERS],
    "metrics": [
        f"{DAYS}, groupBy: {by}, filter: {{{where}}}"
        for by in ("null", "QUEUE", "PROGRAM", "WORKER")
        for where in REPORT_FILTERS
    ],
    "dailyMetrics": [f"{DAYS}, filter: {{{where}}}" for where in REPORT_FILTERS],
    "user": ['id: "ivy"'],
    "webhook": ['id: "TASK"'],
    "deadlinePreview": ['start: "2026-09-02T14:00:00Z", duration: "P1D", clock: CALENDAR'],
}
LIVE = {
    "eventAdded": '(after: "CURSOR")',
    "taskListUpdated": "(first: 10)",
    "inboxUpdated": "(first: 10)",
    "queueSummariesUpdated": "",
}


def everything(field, depth=3):
    """A selection of all that can be asked of a field."""
    kind = get_named_type(field.type)
    if is_leaf_type(kind):
        return ""
    inner = (
        f"{name}{'(last: 10)' if name == 'history' else ''} {everything(child, depth - 1)}"
        for name, child in kind.fields.items()
        if (depth or is_leaf_type(get_named_type(child.type)))
        and (depth > 1 or name not in ("slas", "tasks"))
    )
    return f"{{ {' '.join(inner)} }}"


def answers(client, task_id):
    """Root fields that are not in QUERIES are asked without arguments, so a new one is covered too."""
    found = {}
    for name, field in SCHEMA.query_type.fields.items():
        assert name in QUERIES or not any(map(is_required_argument, field.args.values())), f"List {name}"
        for arguments in QUERIES.get(name, [""]):
            call = f"{name}({arguments.replace('TASK', task_id)})" if arguments else name
            reply = client.post(f"{{ {call} {everything(field)} }}").json()
            errors = [(error["extensions"]["code"], error["message"]) for error in reply.get("errors", ())]
            assert {code for code, _ in errors} <= {"FORBIDDEN", "NOT_FOUND", "INVALID_INPUT"}, (call, errors)
            found[name, arguments] = reply.get("data"), errors
    return found


def work_in_secret(site):
    ivy = site.worker("ivy", groups=["investigators"])
    boss = site.supervisor("ines", groups=["investigators"])
    details = {"name": SECRET, "description": SECRET, "programType": "fraud", "subjectId": "case-1"}
    for state in [*OPEN_STATES, "COMPLETED"]:
        task = bring_to(site, state, holder=ivy, **details)
    boss.do("cancel", site.system().create(**details), reason=SECRET)
    ivy.do("release", ivy.do("claim", site.system().create(**details)))
    late = {"filedAt": "2026-07-01T12:00:00Z", "slaTypes": ["snap_standard"]}
    assert site.system().create("isBreached", **details, **late)["isBreached"]
    site.system().publish(SUBMITTED, unique(), {"programs": ["fraud", "snap"]})
    return task["id"]


@pytest.fixture(scope="module")
def site(deploy_module):
    site = deploy_module(policy=CLOSED_QUEUE_POLICY, clock=START)
    for person in (site.worker("ivy", groups=["investigators"]), site.worker("ana"), site.supervisor("sam")):
        bring_to(site, "IN_PROGRESS", holder=person, subjectId="case-1")
    site.supervisor("ines", groups=["investigators"]).query("{ now }")
    return site


@pytest.fixture(params=["worker", "supervisor", "key"])
def outsider(request, site):
    return partner(site, readEvents=True) if request.param == "key" else getattr(site, request.param)()


def test_no_query_changes(site, outsider):
    insider = site.supervisor("ines", groups=["investigators"])
    before, inside_before = answers(outsider, NO_TASK), answers(insider, NO_TASK)
    task_id = work_in_secret(site)
    inside_after = answers(insider, task_id)  # first, so that anything cached holds the insider's answer
    assert answers(outsider, task_id) == before
    changed = {
        name for name, arguments in before if inside_before[name, arguments] != inside_after[name, arguments]
    }
    assert changed >= {"task", "tasks", "events", "queueSummaries", "workloads", "metrics", "dailyMetrics"}


def test_a_closed_task_is_refused_like_one_that_does_not_exist(site, outsider):
    task = site.system().create(name=SECRET, programType="fraud")
    for action in MUTATIONS:
        for input in ({}, {"expectedVersion": 99}):
            assert outsider.act(action, task, **input) == outsider.act(action, NO_TASK, **input), action
    others = {
        "commentOnTask": ("id", {"text": "Hello"}),
        "extendSla": ("id", {"type": "snap_standard", "by": "P1D", "reason": "Why"}),
        "removeSla": ("id", {"type": "snap_standard", "reason": "Why"}),
        "decideApproval": ("taskId", {"decision": "APPROVE"}),
    }
    for mutation, (name, input) in others.items():
        closed, absent = (
            outsider.mutate(mutation, "", **input, **{name: id_}) for id_ in (task["id"], NO_TASK)
        )
        assert closed == absent
        assert closed["error"] is not None
    assert outsider.mutate("claimNextTask", "task { id }", queueId="fraud")["task"] is None
    assert site.admin().history(task) == ["created"]


def test_handing_over_leaves_closed_work_alone_and_unmentioned(site):
    holder = site.worker(unique(), groups=["investigators"])
    bring_to(site, "IN_PROGRESS", holder=holder, programType="fraud")
    moved = site.supervisor().mutate(
        "handOverWork", "movedIds refused { taskId }", fromUserId=holder.id, reason="Leaving"
    )
    assert moved == {"movedIds": [], "refused": [], "error": None}


@pytest.mark.parametrize("name", LIVE)
def test_a_subscription_shared_with_an_insider_shows_nothing_closed(site, name):
    outsider, insider = site.worker(unique()), site.worker("ivy", groups=["investigators"])
    arguments = LIVE[name].replace("CURSOR", site.admin().events()[-1]["cursor"])
    document = f"subscription {{ {name}{arguments} {everything(SCHEMA.subscription_type.fields[name], 2)} }}"
    with ExitStack() as stack:
        inside, outside = (stack.enter_context(one.subscribe(document)) for one in (insider, outsider))
        heard = [] if name == "eventAdded" else [outside.next()]
        closed = site.system().create(name=SECRET, programType="fraud", isExpedited=True)
        insider.do("claim", closed)
        inside.until(lambda message: "fraud" in str(message))
        outsider.do("claim", site.system().create(isExpedited=True))
        heard.append(outside.next())
    assert all(word not in str(heard) for word in (SECRET, "fraud", closed["id"]))
    if name == "taskListUpdated":
        assert heard[-1]["totalCount"] == heard[0]["totalCount"] + 1


def test_a_task_moved_into_a_closed_queue_goes_dark(site):
    assert set(SCHEMA.subscription_type.fields) == {*LIVE, "taskUpdated", "approvalUpdated"}
    boss, ana, task = site.supervisor("ines", groups=["investigators"]), site.worker(), site.system().create()
    document = "subscription($id: ID!) { taskUpdated(id: $id) { name } }"
    with boss.subscribe(document, id=task["id"]) as inside, ana.subscribe(document, id=task["id"]) as outside:
        assert outside.next() == inside.next()
        boss.do("update", task, queueId="fraud", name=SECRET)
        assert inside.next() == {"name": SECRET}
        assert outside.next() is None
    assert ana.events(task) == []
