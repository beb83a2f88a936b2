"""The six events from other systems, arriving in order."""

from datetime import timedelta

import pytest

from harness import OPEN_STATES, START, bring_to, moment, unique

SUBMITTED = "intake.application.submitted"
EXPEDITED = "eligibility.application.expedited"
APPROVAL_NEEDED = "intake.determination.approval_needed"
REJECTED = "intake.determination.rejected"
CLOSED = "intake.application.closed"
WITHDRAWN = "intake.application.withdrawn"
SNAP = {"programs": ["snap"]}


class Application:
    def __init__(self, site):
        self.site, self.system, self.id = site, site.system(), unique("application")

    def publish(self, type, data=None, **attributes):
        self.site.advance(seconds=1)
        result = self.system.publish(type, self.id, data, **attributes)
        assert result["error"] is None
        return result["disposition"]

    def submit(self, status="PENDING", holder=None):
        assert self.publish(SUBMITTED, SNAP) == "APPLIED"
        return bring_to(self.site, status, self.review, holder)

    def tasks(self, **filter):
        return self.system.tasks(subjectId=self.id, **filter)

    @property
    def review(self):
        (task,) = self.tasks(taskType="application_review")
        return task

    @property
    def approval(self):
        (task,) = self.tasks(taskType="determination_approval")
        return task


@pytest.fixture
def application(site):
    return Application(site)


def test_submitted_opens_a_routed_review_task(site, application):
    assert (
        application.publish(SUBMITTED, {"programs": ["SNAP"], "extra": 1}, id="s-1", traceid="x") == "APPLIED"
    )
    task = application.review
    assert (task["status"], task["queue"]["id"], task["priority"]) == ("PENDING", "snap-intake", 3)
    assert (task["subjectType"], [sla["type"] for sla in task["slas"]]) == ("application", ["snap_standard"])
    (event,) = site.system().events(task)
    assert (event["type"], event["causationId"], event["actorId"]) == (
        "workflow.task.created",
        "s-1",
        "intake",
    )


def test_the_clock_starts_at_filing_else_at_the_events_time(site):
    filed, sent = Application(site), Application(site)
    filed.publish(
        SUBMITTED, SNAP | {"filedAt": "2026-08-30T10:00:00-04:00"}, time="2026-09-01T10:00:00-04:00"
    )
    sent.publish(SUBMITTED, SNAP, time="2026-09-01T10:00:00-04:00")
    assert moment(filed.review["statutoryDeadline"]) == moment("2026-09-29T23:59:59-04:00")
    assert moment(sent.review["statutoryDeadline"]) == moment("2026-10-01T23:59:59-04:00")


def test_a_second_submission_opens_a_task_only_once_the_first_is_finished(site, application):
    task = application.submit("IN_PROGRESS")
    assert application.publish(SUBMITTED, SNAP) == "IGNORED"
    site.worker().do("complete", task)
    assert application.publish(SUBMITTED, SNAP) == "APPLIED"
    assert sorted(task["status"] for task in application.tasks()) == ["COMPLETED", "PENDING"]


def test_a_repeat_is_known_by_source_and_id(site, application):
    id = unique()
    assert application.publish(SUBMITTED, SNAP, id=id) == "APPLIED"
    site.supervisor().do("cancel", application.review)
    assert application.publish(SUBMITTED, SNAP, id=id) == "DUPLICATE"
    assert len(application.tasks()) == 1
    assert Application(site).publish(SUBMITTED, SNAP, id=id) == "DUPLICATE"
    assert application.publish(SUBMITTED, SNAP, id=id, source="/elsewhere") == "APPLIED"


def test_an_unknown_type_is_ignored_and_remembered(site, application):
    id = unique()
    assert application.publish("intake.application.admired", "any data", id=id) == "IGNORED"
    assert application.publish("intake.application.admired", id=id) == "DUPLICATE"
    assert site.system().publish("billing.month.ended", None) == {"disposition": "IGNORED", "error": None}
    assert application.tasks() == []


def test_a_type_may_carry_the_policys_prefix(deploy):
    application = Application(deploy(policy='[events]\nprefixes = ["org.example."]', clock=START))
    assert application.publish(f"com.other.{SUBMITTED}", SNAP) == "IGNORED"
    assert application.publish(f"org.example.{SUBMITTED}", SNAP) == "APPLIED"
    assert application.publish(WITHDRAWN) == "APPLIED"


@pytest.mark.parametrize("role", ["case_worker", "supervisor", "admin"])
def test_only_a_system_publishes(site, application, role):
    result = site.client(f"a-{role}", role).publish(SUBMITTED, application.id, SNAP, id=application.id)
    assert (result["disposition"], result["error"]["code"]) == (None, "FORBIDDEN")
    assert application.publish(SUBMITTED, SNAP, id=application.id) == "APPLIED"


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"specversion": "0.3"}, "specversion"),
        ({"source": ""}, "source"),
        ({"subject": None}, "subject"),
        ({"time": "yesterday"}, "time"),
        ({"time": "2026-09-02T10:00:00"}, "time"),
        ({"data": {"programs": "snap"}}, "programs"),
        ({"data": SNAP | {"filedAt": "soon"}}, "filedAt"),
    ],
)
def test_a_malformed_event_is_refused_and_can_be_sent_again(site, application, fault, named):
    event = {"type": SUBMITTED, "subject": application.id, "data": SNAP, "id": application.id}
    error = site.system().publish(**event | fault)["error"]
    assert error["code"] == "INVALID_INPUT"
    assert named in f"{error['field']} {error['message']}"
    assert site.system().publish(**event)["disposition"] == "APPLIED"


def test_a_submission_with_null_data_still_opens_a_task(application):
    assert application.publish(SUBMITTED, None) == "APPLIED"
    assert application.review["queue"]["id"] == "general-intake"


@pytest.mark.parametrize("status", OPEN_STATES)
def test_expedited_raises_the_priority_and_adds_the_sla(site, application, status):
    site.supervisor().do("set-priority", application.submit(status), priority=4)
    assert application.publish(EXPEDITED) == "APPLIED"
    task = application.review
    assert (task["status"], task["isExpedited"], task["priority"]) == (status, True, 1)
    assert {sla["type"] for sla in task["slas"]} == {"snap_standard", "snap_expedited"}


def test_the_expedited_clock_counts_from_discovery(application):
    application.publish(SUBMITTED, SNAP | {"filedAt": "2026-08-20T10:00:00-04:00"})
    application.publish(EXPEDITED, {"discoveredAt": "2026-09-01T10:00:00-04:00"})
    assert moment(application.review["statutoryDeadline"]) == moment("2026-09-08T23:59:59-04:00")


@pytest.mark.parametrize(
    ("status", "becomes", "events"),
    [
        ("PENDING", "PENDING", []),
        ("IN_PROGRESS", "PENDING_REVIEW", ["submitted_for_review"]),
        ("ESCALATED", "PENDING_REVIEW", ["submitted_for_review"]),
        ("AWAITING_CLIENT", "PENDING_REVIEW", ["resumed", "submitted_for_review"]),
        ("AWAITING_VERIFICATION", "PENDING_REVIEW", ["resumed", "submitted_for_review"]),
        ("PENDING_REVIEW", "PENDING_REVIEW", []),
    ],
)
def test_approval_needed_sends_the_work_for_review(site, application, status, becomes, events):
    task, id = application.submit(status), unique()
    seen = len(site.system().events(task))
    assert application.publish(APPROVAL_NEEDED, id=id) == "APPLIED"
    assert (application.review["status"], application.review["blockedAt"]) == (becomes, None)
    assert site.system().history(task)[seen:] == events
    assert {event["causationId"] for event in site.system().events(task)[seen:]} <= {id}
    application.publish(APPROVAL_NEEDED)  # A second one opens no second task.
    assert (application.approval["status"], application.approval["queue"]["id"]) == ("PENDING", "snap-intake")


@pytest.mark.parametrize("approval_status", OPEN_STATES)
@pytest.mark.parametrize(
    ("type", "outcome", "review_status"),
    [(REJECTED, "determination_rejected", "IN_PROGRESS"), (CLOSED, "application_closed", "COMPLETED")],
)
def test_a_decision_completes_the_approval_task_from_any_state(
    site, application, approval_status, type, outcome, review_status
):
    application.submit("IN_PROGRESS")
    application.publish(APPROVAL_NEEDED)
    bring_to(site, approval_status, application.approval, site.supervisor())

    assert application.publish(type) == "APPLIED"

    approval, review = application.approval, application.review
    assert (approval["status"], approval["outcome"], approval["timers"]) == ("COMPLETED", outcome, [])
    assert (review["status"], review["assignedToId"]) == (review_status, "ana")
    assert outcome in site.system().events(review)[-1]["data"].values()


def test_rejected_leaves_work_that_is_not_in_review(site, application):
    task = application.submit("AWAITING_CLIENT")
    application.publish(REJECTED)
    assert site.worker().task(task) == task


@pytest.mark.parametrize(
    ("status", "event"),
    [
        ("PENDING", "cancelled"),
        ("IN_PROGRESS", "completed"),
        ("ESCALATED", "completed"),
        ("AWAITING_CLIENT", "completed"),
        ("AWAITING_VERIFICATION", "completed"),
        ("PENDING_REVIEW", "approved"),
    ],
)
def test_closed_finishes_the_review_task(site, application, status, event):
    application.submit(status)
    assert application.publish(CLOSED) == "APPLIED"
    task, last = application.review, site.system().events(application.review)[-1]
    assert (last["type"], task["timers"]) == (f"workflow.task.{event}", [])
    if event == "cancelled":
        assert (task["status"], last["data"]["reason"]) == ("CANCELLED", "application_closed")
    else:
        assert (task["status"], task["outcome"]) == ("COMPLETED", "application_closed")
        assert moment(task["completedAt"]) == site.now


def test_closed_cancels_an_escalated_task_that_nobody_holds(site, application):
    site.supervisor().do("escalate", application.submit())
    application.publish(CLOSED)
    assert application.review["status"] == "CANCELLED"


def test_closed_finishes_every_review_task_and_no_other_kind(site, application):
    application.submit()
    about = {"subjectType": "application", "subjectId": application.id}
    second = bring_to(site, "IN_PROGRESS", taskType="application_review", **about)
    letter = site.system().create(taskType="letter", **about)
    application.publish(CLOSED)
    assert application.tasks(status=OPEN_STATES) == [letter]
    assert site.system().task(second)["status"] == "COMPLETED"


@pytest.mark.parametrize("status", OPEN_STATES)
def test_withdrawn_cancels_all_the_subjects_open_tasks(site, application, status):
    application.submit(status)
    about = {"subjectType": "application", "subjectId": application.id}
    bring_to(site, status, taskType="letter", **about)
    bring_to(site, "PENDING", taskType="determination_approval", **about)
    bystander = Application(site).submit()

    assert application.publish(WITHDRAWN) == "APPLIED"

    assert [(task["status"], task["timers"]) for task in application.tasks()] == [("CANCELLED", [])] * 3
    for task in application.tasks():
        assert site.system().events(task)[-1]["data"]["reason"] == "application_withdrawn"
    assert site.system().task(bystander) == bystander


@pytest.mark.parametrize("status", ["COMPLETED", "CANCELLED"])
def test_a_finished_task_never_changes(application, status):
    application.submit(status)
    task = application.review
    for type in (EXPEDITED, APPROVAL_NEEDED, REJECTED, CLOSED, WITHDRAWN):
        application.publish(type)
    assert application.review == task


@pytest.mark.parametrize("action", ["approve", "return-to-worker"])
def test_deciding_the_review_by_hand_completes_its_approval_task(site, application, action):
    task = application.submit("IN_PROGRESS")
    application.publish(APPROVAL_NEEDED)
    site.supervisor().do(action, task)
    assert application.approval["status"] == "COMPLETED"
    assert application.approval["outcome"]


def test_only_another_supervisor_works_the_approval_task(site, application):
    author, other = site.supervisor("sue"), site.supervisor("sam")
    application.submit("IN_PROGRESS", holder=author)
    application.publish(APPROVAL_NEEDED)
    task = application.approval

    for caller in (site.worker(), author):
        assert "CLAIM" not in caller.task(task)["availableActions"]
        assert caller.refusal("claim", task) == "FORBIDDEN"
    other.do("claim", task)
    for caller in (site.worker(), author):
        # Whether or not it can be handed to them, they cannot finish it.
        other.act("assign", task, assignedToId=caller.id)
        assert caller.refusal("complete", task) == "FORBIDDEN"
    other.act("assign", task, assignedToId=other.id)
    assert other.do("complete", task)["status"] == "COMPLETED"


def test_a_pending_approval_task_cannot_be_stranded_with_its_author(site, application):
    author, other = site.supervisor("sue"), site.supervisor("sam")
    application.submit("IN_PROGRESS", holder=author)
    application.publish(APPROVAL_NEEDED)
    other.act("assign", application.approval, assignedToId=author.id)
    assert other.do("claim", application.approval)["assignedToId"] == other.id


def test_a_late_withdrawal_cancels_tasks_made_by_hand_unless_they_are_for_a_later_submission(site):
    for resubmitted, status in [(False, "CANCELLED"), (True, "PENDING")]:
        application = Application(site)
        if resubmitted:
            application.submit()
        letter = site.system().create(subjectType="application", subjectId=application.id)
        application.publish(WITHDRAWN, time=site.now - timedelta(days=1))
        assert site.system().task(letter)["status"] == status


def test_a_supervisor_who_finished_the_review_cannot_approve_its_determination(site, application):
    author = site.supervisor("sue")
    application.submit("COMPLETED", holder=author)
    application.publish(APPROVAL_NEEDED)
    assert author.refusal("claim", application.approval) == "FORBIDDEN"
    site.supervisor("sam").do("claim", application.approval)


def test_a_second_submission_adds_its_programs_and_one_without_any_removes_none(application):
    application.publish(SUBMITTED, {"programs": ["medicaid"]})
    assert application.publish(SUBMITTED, SNAP) == "APPLIED"
    task = application.review
    assert task["queue"]["id"] == "snap-intake"
    assert {sla["type"] for sla in task["slas"]} == {"medicaid_standard", "snap_standard"}
    assert application.publish(SUBMITTED) == "IGNORED"
    application.site.supervisor().do("claim", task)
    assert application.site.supervisor().do("release", task)["queue"]["id"] == "snap-intake"


def test_a_stale_withdrawal_does_not_revive_an_application_that_was_closed_since(site, application):
    long_ago = site.now - timedelta(days=1)
    application.publish(SUBMITTED, SNAP, time=long_ago - timedelta(days=1))
    application.publish(SUBMITTED, SNAP)
    application.publish(CLOSED)
    site.supervisor().do("reopen", application.review)
    application.publish(WITHDRAWN, time=long_ago)
    assert application.review["status"] == "CANCELLED"


def test_variables_inside_an_event_stand_for_what_was_sent(site):
    document = """mutation($id: ID!, $time: DateTime!, $programs: [String!]!, $absent: String) {
        publishEvent(event: {
            specversion: "1.0", id: $id, source: "/tests", type: "intake.application.submitted"
            subject: $id, time: $time, dataschema: $absent, data: {programs: $programs, other: [$absent]}
        }) { disposition error { message } }
    }"""
    subject = unique("application")
    reply = site.system().query(document, id=subject, time=site.now, programs=["snap"])
    assert reply == {"publishEvent": {"disposition": "APPLIED", "error": None}}
    assert site.admin().tasks("programs", subjectId=subject) == [{"programs": ["snap"]}]
