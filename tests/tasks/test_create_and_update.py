from datetime import timedelta

import pytest

from harness import OPEN_STATES, bring_to, moment, unique


@pytest.mark.parametrize("role", ["case_worker", "supervisor", "system"])
def test_a_new_task_is_pending_routed_and_announced(site, role):
    caller = site.client(f"a-{role}", role)
    task = caller.create(
        name="Call the O'Neills <b>", description="100% urgent; naïve 🙂", programType="snap"
    )

    assert (task["name"], task["description"]) == ("Call the O'Neills <b>", "100% urgent; naïve 🙂")
    assert (task["status"], task["assignedToId"], task["priority"]) == ("PENDING", None, 3)
    assert task["queue"] == {"id": "snap-intake", "name": "snap-intake"}
    assert moment(task["createdAt"]) == moment(task["updatedAt"]) == site.now
    assert [timer["name"] for timer in task["timers"]] == ["CREATION_DEADLINE"]
    assert (task["slas"], task["slaDeadline"], task["statutoryDeadline"]) == ([], None, None)
    assert caller.task(task) == task
    (event,) = caller.events(task)
    assert (event["type"], event["actorId"]) == ("workflow.task.created", caller.id)
    assert {"name": task["name"], "queueId": "snap-intake", "priority": 3}.items() <= event["data"].items()


def test_an_admin_cannot_create(site):
    subject = unique()
    assert site.admin().try_create(subjectId=subject)["error"]["code"] == "FORBIDDEN"
    assert site.admin().tasks(subjectId=subject) == []


@pytest.mark.parametrize(
    "input",
    [
        {"queueId": "snap-intake"},
        {"slaTypes": ["medicaid_disability"]},
        {"slaDeadline": "2030-01-01T00:00:00Z"},
    ],
    ids=lambda input: next(iter(input)),
)
def test_only_a_supervisor_or_system_sets_queue_and_deadlines(site, input):
    ana = site.worker()
    held = bring_to(site, "IN_PROGRESS")
    assert ana.try_create(**input)["error"]["code"] == "FORBIDDEN"
    assert ana.refusal("update", held, **input) == "FORBIDDEN"
    assert ana.task(held) == held
    for caller in (site.supervisor(), site.system()):
        caller.create(filedAt=site.now, **input)
        task = caller.create(filedAt=site.now)
        assert caller.do("update", task, **input)["version"] > task["version"]


@pytest.mark.parametrize(
    "input",
    [{"name": ""}, {"name": " \t"}, {"name": "x" * 201}, {"description": "x" * 2001}, {"queueId": "nowhere"}],
)
def test_bad_fields_are_named(site, input):
    sam = site.supervisor()
    task = sam.create()
    for payload in (sam.try_create(**input), sam.act("update", task, **input)):
        assert (payload["error"]["code"], payload["error"]["field"]) == ("INVALID_INPUT", next(iter(input)))
    assert sam.task(task) == task


def test_lengths_count_characters(site):
    task = site.worker().create(name="ñ" * 200, description="🙂" * 2000)
    assert site.worker().task(task, "name description") == {"name": "ñ" * 200, "description": "🙂" * 2000}


def test_a_time_without_an_offset_is_refused(site):
    reply = site.supervisor().post(
        'mutation { createTask(input: {name: "x", slaDeadline: "2030-01-01T00:00:00"}) { task { id } } }'
    )
    assert "offset" in reply.json()["errors"][0]["message"]


def test_a_deadline_keeps_its_instant_whatever_the_offset(site):
    task = site.supervisor().create(slaDeadline="2030-01-01T05:30:00.250+05:30")
    assert moment(site.supervisor().task(task)["slaDeadline"]) == moment("2030-01-01T00:00:00.250Z")


def test_an_update_records_each_change(site):
    ana = site.worker()
    task = bring_to(site, "IN_PROGRESS", name="Old", description="Text", programType="tanf")
    task = ana.do("update", task, name="New", description=None, programType="tanf")

    assert (task["name"], task["description"], task["programType"]) == ("New", None, "tanf")
    event = ana.events(task)[-1]
    assert event["type"] == "workflow.task.updated"
    assert sorted(event["data"]["changes"], key=lambda change: change["field"]) == [
        {"field": "description", "before": "Text", "after": None},
        {"field": "name", "before": "Old", "after": "New"},
    ]


def test_a_name_cannot_be_cleared(site):
    assert site.supervisor().refusal("update", site.supervisor().create(), name=None) == "INVALID_INPUT"


def test_an_update_that_changes_nothing_leaves_no_trace(site):
    sam = site.supervisor()
    task = sam.create(name="Same")
    assert sam.do("update", task, name="Same") == task
    assert sam.history(task) == ["created"]


@pytest.mark.parametrize("status", OPEN_STATES)
def test_who_may_update_an_open_task(site, status):
    task = bring_to(site, status)
    callers = [site.worker(), site.worker("ben"), site.supervisor(), site.system(), site.admin()]
    holder = "FORBIDDEN" if status == "PENDING" else None
    codes = [caller.refusal("update", task, name=caller.id) for caller in callers]
    assert codes == [holder, "FORBIDDEN", None, None, "FORBIDDEN"]
    assert site.admin().task(task, "name status") == {"name": site.system().id, "status": status}


@pytest.mark.parametrize("status", ["COMPLETED", "CANCELLED"])
def test_a_finished_task_cannot_be_updated(site, status):
    task = bring_to(site, status)
    assert (
        site.supervisor().refusal("update", task, slaDeadline=site.now + timedelta(days=9)) == "INVALID_STATE"
    )
