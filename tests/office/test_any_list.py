"""Any filter, order, caller and way of paging gives what filtering and sorting every task would."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from benchmarks import seeding
from casework.auth.callers import Caller, Role
from casework.deadlines.clocks import is_breached
from casework.store import lists, planning, search
from casework.store.lists import Order, TaskFilter
from casework.store.tables.tasks import decode_task
from casework.tasks.model import Status
from casework.tasks.visibility import can_see_task
from casework_server.databases import open_database

WORKERS = ["ana", "ben", "cy"]
QUEUES = ["snap-intake", "general-intake", "appeals"]
CALLERS = [
    Caller("ada", frozenset({Role.ADMIN})),
    Caller("intake", frozenset({Role.SYSTEM})),
    *(
        Caller("ana", frozenset({Role.CASE_WORKER}), queues=frozenset(queues))
        for queues in ([], QUEUES[2:], QUEUES[:2], [*QUEUES[1:], "d", "e", "f"])
    ),
]


@pytest.fixture(scope="module")
def site(deploy_module):
    site = deploy_module(policy=seeding.POLICY)
    seeding.seed(site, seeding.office(600, 300, WORKERS))
    sam = site.supervisor(groups=["intake", "appeals"])
    for place, task in enumerate(sam.tasks("id", status=["PENDING", "IN_PROGRESS", "ESCALATED"])[::6]):
        sam.do("set-priority", task, "id", priority=place % 4 + 1)
        sam.do("assign", task, "id", queueId=QUEUES[place % 3])
        if place % 3 == 0:
            sam.do("cancel", task, "id", reason="Made up")
    for days in range(-2, 3):  # some are late from the start
        task = sam.create("id", slaDeadline=datetime.now(UTC) + timedelta(days=days, hours=1))
        sam.do("cancel", task, "id", reason="Made up")
    pairs = [("ben", "ana"), ("ben", "cy"), ("ana", "cy"), ("intake", "ana")]
    for place, (requester, approver) in enumerate(pairs * 5):
        steps = [{"id": "one", "approvers": [{"user": approver}], "timeout": f"P{place % 7 + 1}D"}]
        (task,) = site.worker(requester).mutate(
            "requestApproval", "approval { tasks { id } }", title=approver + requester, steps=steps
        )["approval"]["tasks"]
        if place % 3 == 0:
            site.worker(approver).mutate(
                "decideApproval", "approval { id }", taskId=task["id"], decision="APPROVE"
            )
    site.sql("UPDATE task_words SET lot = 0 WHERE task_id LIKE '%0'")  # enough of a sample for common words
    return site


def any_filter(chance, tasks):
    task = chance.choice(chance.choice([tasks, tasks[-25:]]))  # the last were made through the API
    choices = {
        "status": frozenset(chance.sample(list(Status), chance.randint(1, 6))),
        "queue_id": chance.choice(QUEUES),
        "assigned_to_id": chance.choice(WORKERS),
        "subject_id": task.subject_id,
        "task_type": task.task_type,
        "search": chance.choice(
            [
                "household",
                "verify inc",
                "identity sn",
                task.name[:-12],
                task.subject_id,
                "a00001",
                "a0000",
                "a000001",
            ]
            + [f"{task.subject_id} {prefix}" for prefix in ("house", "a", "i")]
        ),
        "due_before": (task.next_deadline or task.created_at) + timedelta(days=chance.choice([0, 1, 9])),
        "is_breached": chance.random() < 0.5,
        "is_expedited": chance.random() < 0.5,
        "is_unassigned": chance.random() < 0.7,
        "program": chance.choice(["SNAP", "tanf", "nap"]),
        "priority": frozenset(chance.sample(range(6), 3)),
    }
    return TaskFilter(**{name: choices[name] for name in chance.sample(list(choices), chance.randint(0, 3))})


def has_words(task, text):
    words = search.words_of(f"{task.name} {task.description or ''} {task.subject_id or ''}")
    *whole, last = search.words_of(text) or [""]
    return set(whole) <= set(words) and any(word.startswith(last) for word in words)


def matches(task, where):
    tests = {
        "status": lambda value: task.status in value,
        "priority": lambda value: task.priority in value,
        "search": lambda value: has_words(task, value),
        "due_before": lambda value: task.next_deadline is not None and task.next_deadline < value,
        "is_breached": lambda value: is_breached(task) == value,
        "is_unassigned": lambda value: (task.assigned_to_id is None) == value,
        "program": lambda value: value.lower() in task.programs,
    }
    given = {name: value for name in where.__struct_fields__ if (value := getattr(where, name)) is not None}
    return all(
        tests[name](value) if name in tests else getattr(task, name) == value for name, value in given.items()
    )


def sees(caller, task):
    if task.approval_id:  # each is named for its approver and requester
        return caller.is_admin or caller.id in task.name
    return can_see_task(caller, task, None)


def in_order(tasks, order):
    skipped = {Order.URGENCY: 0, Order.DEADLINE: 1}.get(order, 2)

    def key(task):
        deadline = task.next_deadline.timestamp() if task.next_deadline else float("inf")
        return (task.priority, deadline, task.created_at, task.id)[skipped:]

    return sorted(tasks, key=key, reverse=order is Order.NEWEST)


@pytest.mark.parametrize(("most", "seed"), [(1000, 6), (0, 7)], ids=["few of everything", "too many"])
async def test_any_list(site, monkeypatch, most, seed):
    for name in ("MOST_BINS", "MOST_APPROVALS", "MOST_SORTED"):
        monkeypatch.setattr(planning, name, most)
    monkeypatch.setattr(search, "MOST_FOUND", most or 1)
    monkeypatch.setattr(search, "MOST_SIEVED", most or 120)
    tasks = [decode_task(doc) for (doc,) in site.sql("SELECT doc FROM tasks ORDER BY id")]
    chance, filled = random.Random(seed), count()
    async with open_database(seeding.settings_of(site)) as db:
        assert (await search.plan(db, "household"))[0] == search.Search(False, 1)
        assert (await search.plan(db, "household A0000001"))[0] == search.Search(True, 0)
        assert (await search.plan(db, "A0000001 house"))[0] == search.Search(True, 1)
        for _ in range(200):
            caller, where, order = (
                chance.choice(CALLERS),
                any_filter(chance, tasks),
                chance.choice(list(Order)),
            )
            listed, case = lists.task_list(caller, where, order), (caller, where, order)
            expected = in_order(
                [task for task in tasks if sees(caller, task) and matches(task, where)], order
            )
            assert await lists.count(db, listed) == len(expected), case
            assert (await lists.read_page(db, listed, 500))[0] == expected[:500], case
            if len(expected) > 2 and next(filled):
                start, stop = sorted(chance.sample(range(len(expected)), 2))
                after, before = lists.cursor_of(expected[start]), lists.cursor_of(expected[stop])
                between = expected[start + 1 : stop]
                assert (await lists.read_page(db, listed, 20, after))[0] == expected[start + 1 :][:20], case
                assert await lists.read_page(db, listed, 20, after, before, True) == (
                    between[-20:],
                    len(between) > 20,
                ), case
    assert next(filled) > 50


@pytest.mark.parametrize("order", Order)
async def test_a_task_that_was_late_from_the_start_is_due_before_it_was_made(site, order):
    where = TaskFilter(status=frozenset({Status.CANCELLED}), due_before=datetime.now(UTC) - timedelta(days=1))
    async with open_database(seeding.settings_of(site)) as db:
        page, _ = await lists.read_page(db, lists.TaskList(where, order), 500)
    assert sum(task.created_at > where.due_before for task in page) == 1
