"""What each accepted action does to the task, and what its event says."""

import pytest

from harness import MUTATIONS, OPEN_STATES, bring_to, moment, unique

NOW = object()
WHY = {"reason": "why"}
NOTE = {"notes": "a note"}
RESULT = {"outcome": "eligible", **NOTE}
FINISHED = {"completedAt": NOW, "outcome": "eligible", "completionNotes": "a note"}
UNHELD = {"assignedToId": None}
UNBLOCKED = {"blockedAt": None}
BREACH = {"reason": "sla_deadline_exceeded"}
URGENT = {"priority": 2, **WHY}

# action, caller, from, input, the fields that change (beside status), event, part of the event's data
EFFECTS = [
    ("claim", "worker", "PENDING", {}, {"assignedToId": "ana"}, "claimed", {"assignedToId": "ana"}),
    ("complete", "worker", "IN_PROGRESS", RESULT, FINISHED, "completed", RESULT),
    ("release", "worker", "IN_PROGRESS", WHY, UNHELD, "released", WHY),
    ("escalate", "worker", "IN_PROGRESS", WHY, {"escalatedAt": NOW}, "escalated", WHY),
    ("de-escalate", "supervisor", "ESCALATED", NOTE, UNHELD, "de-escalated", NOTE),
    ("cancel", "supervisor", "IN_PROGRESS", WHY, {"cancelledAt": NOW}, "cancelled", WHY),
    ("reopen", "supervisor", "CANCELLED", WHY, {"cancelledAt": None, **UNHELD}, "reopened", WHY),
    ("await-client", "worker", "IN_PROGRESS", NOTE, {"blockedAt": NOW}, "awaiting_client", NOTE),
    ("await-verification", "worker", "IN_PROGRESS", NOTE, {"blockedAt": NOW}, "awaiting_verification", NOTE),
    ("resume", "worker", "AWAITING_CLIENT", {}, UNBLOCKED, "resumed", {}),
    ("resume", "supervisor", "AWAITING_VERIFICATION", {}, UNBLOCKED, "resumed", {}),
    ("auto-resume", "system", "AWAITING_VERIFICATION", {}, UNBLOCKED, "resumed", {}),
    ("sla-escalate", "system", "PENDING", WHY, {"escalatedAt": NOW}, "escalated", WHY),
    ("sla-escalate", "system", "IN_PROGRESS", BREACH, {"escalatedAt": NOW}, "sla_breached", {}),
    ("sla-escalate", "system", "ESCALATED", WHY, {}, "escalated", WHY),
    (
        "auto-cancel",
        "system",
        "AWAITING_CLIENT",
        {},
        {"cancelledAt": NOW},
        "cancelled",
        {"reason": "client_unresponsive"},
    ),
    ("submit-for-review", "worker", "IN_PROGRESS", NOTE, {}, "submitted_for_review", NOTE),
    ("approve", "supervisor", "PENDING_REVIEW", RESULT, FINISHED, "approved", RESULT),
    ("return-to-worker", "supervisor", "PENDING_REVIEW", WHY, {}, "returned_to_worker", WHY),
    ("set-priority", "supervisor", "PENDING", URGENT, {"priority": 2}, "priority_changed", URGENT),
]
BOOKKEEPING = {"status", "version", "updatedAt", "availableActions", "timers"}


@pytest.mark.parametrize(
    ("action", "caller", "status", "input", "changes", "event_type", "data"),
    EFFECTS,
    ids=[f"{row[0]}-{row[2]}" for row in EFFECTS],
)
def test_an_action_changes_exactly_these_fields(
    site, action, caller, status, input, changes, event_type, data
):
    before = bring_to(site, status)
    now = site.advance(minutes=1)
    caller = getattr(site, caller)()

    after = caller.do(action, before, **input)

    assert moment(after["updatedAt"]) == now
    changed = {field: after[field] for field in after.keys() - BOOKKEEPING if after[field] != before[field]}
    assert changed == {field: after["updatedAt"] if to is NOW else to for field, to in changes.items()}
    assert caller.task(after) == after
    event = caller.events(after)[-1]
    assert (event["type"], moment(event["time"])) == (f"workflow.task.{event_type}", now)
    assert data.items() <= (event["data"] or {}).items()


def test_auto_resume_names_its_cause(site):
    task = site.system().do("auto-resume", bring_to(site, "AWAITING_VERIFICATION"), causationId="check-17")
    assert site.system().events(task)[-1]["causationId"] == "check-17"


def test_reopening_after_an_automatic_cancellation_clears_the_wait(site):
    task = site.supervisor().do("reopen", site.system().do("auto-cancel", bring_to(site, "AWAITING_CLIENT")))
    assert [task[field] for field in ("blockedAt", "cancelledAt", "assignedToId")] == [None] * 3


def test_assign_leaves_what_is_left_out(site):
    sam = site.supervisor()
    task = sam.do("assign", bring_to(site, "IN_PROGRESS"), queueId="snap-intake")
    assert (task["assignedToId"], task["queue"]["id"]) == ("ana", "snap-intake")
    task = sam.do("assign", task, assignedToId="sam")
    assert (task["assignedToId"], task["queue"]["id"]) == ("sam", "snap-intake")
    event = sam.events(task)[-1]
    assert event["type"] == "workflow.task.assigned"
    assert (event["data"]["assignedToId"], event["data"]["queueId"]) == ("sam", "snap-intake")


@pytest.mark.parametrize("status", ["IN_PROGRESS", "AWAITING_CLIENT", "AWAITING_VERIFICATION"])
def test_work_under_way_cannot_lose_its_assignee(site, status):
    task = bring_to(site, status)
    error = site.supervisor().act("assign", task, assignedToId=None)["error"]
    assert (error["code"], error["field"]) == ("INVALID_INPUT", "assignedToId")
    assert site.worker().task(task) == task


def test_a_pending_task_can_be_unassigned_and_claimed_by_another(site):
    sam = site.supervisor()
    task = sam.do("assign", sam.create(), assignedToId="sam")
    assert sam.do("assign", task, assignedToId=None)["assignedToId"] is None
    assert site.worker("ben").do("claim", task)["assignedToId"] == "ben"


def test_reassigning_a_review_does_not_let_its_author_approve(site):
    author, other = site.supervisor("sue"), site.supervisor("sam")
    task = bring_to(site, "PENDING_REVIEW", holder=author)
    other.do("assign", task, assignedToId="sam")
    assert author.refusal("approve", task) == "FORBIDDEN"
    assert other.do("approve", task)["status"] == "COMPLETED"


def test_roles_add_up(site):
    both = site.client("ada", "admin", "case_worker")
    assert both.do("claim", both.create())["assignedToId"] == "ada"


def test_a_follow_up_copies_the_description_and_nothing_of_the_work(site):
    ana, subject = site.worker(), unique()
    described = {
        "name": "Check income",
        "description": "Two pay slips",
        "taskType": "application_review",
        "subjectType": "application",
        "subjectId": subject,
        "programType": "snap",
        "isExpedited": True,
    }
    parent = bring_to(site, "IN_PROGRESS", **described)
    now = site.advance(days=1)
    ana.do("complete", parent, notes="More to do", createFollowUp=True)

    (child,) = ana.tasks(subjectId=subject, status=["PENDING"])
    assert described.items() <= child.items()
    assert ana.task(child, "parentId")["parentId"] == parent["id"]
    assert (child["queue"]["id"], child["priority"], moment(child["createdAt"])) == ("snap-intake", 1, now)
    assert child["statutoryDeadline"] == parent["statutoryDeadline"] is not None
    for field in ("assignedToId", "outcome", "completionNotes", "completedAt", "escalatedAt", "blockedAt"):
        assert child[field] is None
    assert ana.history(child) == ["created"]


def test_there_is_no_follow_up_unless_asked(site):
    subject = unique()
    bring_to(site, "COMPLETED", subjectId=subject)
    assert len(site.worker().tasks(subjectId=subject)) == 1


@pytest.mark.parametrize("action", MUTATIONS)
def test_an_unknown_task_is_not_found(site, action):
    anyone = site.client("max", "supervisor", "system")
    input = {"assign": {"assignedToId": "ana"}, "set-priority": {"priority": 2}}.get(action, {})
    for id in ("no-such-task", "00000000-0000-0000-0000-000000000000", "9" * 30):
        assert anyone.refusal(action, id, **input) == "NOT_FOUND"
        assert anyone.task(id) is None


@pytest.mark.parametrize("status", OPEN_STATES)
def test_a_stale_version_is_refused(site, status):
    sam = site.supervisor()
    task = bring_to(site, status)
    newer = sam.do("set-priority", task, priority=2, expectedVersion=task["version"])
    assert (
        sam.refusal("set-priority", task, priority=4, expectedVersion=task["version"]) == "VERSION_CONFLICT"
    )
    assert sam.task(task) == newer


def test_a_conflict_is_reported_after_the_role_and_before_the_state(site):
    task = bring_to(site, "COMPLETED")
    assert site.worker().refusal("cancel", task, expectedVersion=1) == "FORBIDDEN"
    assert site.supervisor().refusal("cancel", task, expectedVersion=1) == "VERSION_CONFLICT"


@pytest.mark.parametrize(
    ("action", "input", "field"),
    [
        ("release", {"reason": "x" * 2001}, "reason"),
        ("release", {"reason": "  "}, "reason"),
        ("complete", {"notes": "x" * 2001}, "notes"),
        ("complete", {"outcome": ""}, "outcome"),
        ("await-client", {"notes": "x" * 2001}, "notes"),
        ("set-priority", {"priority": 0}, "priority"),
        ("set-priority", {"priority": 5}, "priority"),
        ("assign", {"queueId": "no-such-queue"}, "queueId"),
        ("assign", {"assignedToId": ""}, "assignedToId"),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(site, action, input, field):
    sam = site.supervisor()
    task = bring_to(site, "IN_PROGRESS", holder=sam)
    error = sam.act(action, task, **input)["error"]
    assert (error["code"], error["field"]) == ("INVALID_INPUT", field)
    assert sam.task(task) == task


def test_a_reason_of_the_greatest_length_is_kept_whole(site):
    reason = "é" * 2000
    task = site.worker().do("release", bring_to(site, "IN_PROGRESS"), reason=reason)
    assert site.worker().events(task)[-1]["data"]["reason"] == reason
