"""Brokers reorder. Each story is delivered in every possible order, and must leave the same work open."""

from datetime import timedelta
from itertools import permutations

import pytest

from harness import OPEN_STATES, unique

TYPES = {
    "submitted": "intake.application.submitted",
    "expedited": "eligibility.application.expedited",
    "approval_needed": "intake.determination.approval_needed",
    "rejected": "intake.determination.rejected",
    "closed": "intake.application.closed",
    "withdrawn": "intake.application.withdrawn",
}
REVIEW = ("application_review", False)
EXPEDITED_REVIEW = ("application_review", True)
APPROVAL = ("determination_approval", False)
EXPEDITED_APPROVAL = ("determination_approval", True)

# What happened, in true order, and the tasks that are open in the end.
STORIES = {
    "submitted expedited": [EXPEDITED_REVIEW],
    "submitted closed": [],
    "submitted withdrawn": [],
    "submitted approval_needed": [REVIEW, APPROVAL],
    "submitted expedited approval_needed": [EXPEDITED_REVIEW, EXPEDITED_APPROVAL],
    "submitted approval_needed rejected": [REVIEW],
    "submitted approval_needed closed": [],
    "submitted approval_needed withdrawn": [],
    "submitted expedited approval_needed rejected": [EXPEDITED_REVIEW],
    "submitted approval_needed rejected approval_needed": [REVIEW, APPROVAL],
    "submitted withdrawn submitted": [REVIEW],
    "submitted closed submitted": [REVIEW],
    "submitted withdrawn submitted expedited": [EXPEDITED_REVIEW],
    "submitted withdrawn submitted closed": [],
    "submitted approval_needed closed submitted": [REVIEW],
    "submitted expedited approval_needed rejected closed": [],
}


def deliver(site, subject, numbered):
    """Publishes (number, name) pairs as given. Their numbers order their times."""
    for number, name in numbered:
        time = site.now - timedelta(minutes=10 - number)
        assert site.system().publish(TYPES[name], subject, {"programs": ["snap"]}, time=time)["error"] is None


@pytest.mark.parametrize("story", STORIES)
def test_every_order_leaves_the_same_tasks_open(site, story):
    for order in permutations(enumerate(story.split())):
        subject = unique()
        deliver(site, subject, order)
        tasks = site.system().tasks(
            "taskType isExpedited queue { id }", subjectId=subject, status=OPEN_STATES
        )
        assert sorted((task["taskType"], task["isExpedited"]) for task in tasks) == STORIES[story], order
        assert all(task["queue"]["id"] == "snap-intake" for task in tasks), order


def test_an_early_expedited_gives_the_same_deadlines(site):
    results = []
    for order in permutations(enumerate(["submitted", "expedited"])):
        subject = unique()
        deliver(site, subject, order)
        results.append(site.system().tasks("priority slaDeadline statutoryDeadline", subjectId=subject))
    assert results[0] == results[1]
    assert results[0][0]["priority"] == 1


def test_a_stale_submission_is_ignored(site):
    subject, system = unique(), site.system()
    system.publish(TYPES["closed"], subject)
    result = system.publish(
        TYPES["submitted"], subject, {"programs": ["snap"]}, time=site.now - timedelta(hours=1)
    )
    assert (result["disposition"], system.tasks(subjectId=subject)) == ("IGNORED", [])


def test_a_stale_rejection_leaves_a_later_review_alone(site):
    subject = unique()
    deliver(site, subject, [(0, "submitted")])
    (task,) = site.system().tasks(subjectId=subject)
    site.worker().do("claim", task)
    deliver(site, subject, [(3, "approval_needed"), (2, "rejected"), (1, "approval_needed")])
    statuses = {task["taskType"]: task["status"] for task in site.system().tasks(subjectId=subject)}
    assert statuses == {"application_review": "PENDING_REVIEW", "determination_approval": "PENDING"}


def test_without_times_the_order_of_receipt_decides(site):
    """Even when the clock shows the same instant for all of them."""
    subject, system = unique(), site.system()
    for name, open_tasks in [("submitted", 1), ("withdrawn", 0), ("submitted", 1), ("closed", 0)]:
        assert system.publish(TYPES[name], subject, {"programs": ["snap"]})["disposition"] == "APPLIED"
        assert len(system.tasks("id", subjectId=subject, status=OPEN_STATES)) == open_tasks


def test_a_closing_dated_in_the_wrong_year_does_not_bar_later_submissions(site):
    subject, system = unique("application"), site.system()
    system.publish(TYPES["closed"], subject, time=site.now + timedelta(days=365))
    site.advance(days=1)

    assert system.publish(TYPES["submitted"], subject, time=site.now)["disposition"] == "APPLIED"
    assert [task["status"] for task in system.tasks("status", subjectId=subject)] == ["PENDING"]
