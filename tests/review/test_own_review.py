"""Nobody approves the determination of a review that they worked, and live lists know it."""

import pytest

from harness import START, unique

SUBMITTED, APPROVAL_NEEDED = "intake.application.submitted", "intake.determination.approval_needed"


def publish(site, type_, application):
    """Returns the newest task of the application."""
    assert site.system().publish(type_, application, {"programs": ["snap"]})["disposition"] == "APPLIED"
    return max(site.system().tasks(subjectId=application), key=lambda task: task["id"])


@pytest.mark.parametrize("asked_first", [True, False])
def test_a_follow_up_does_not_lift_the_bar(site, asked_first):
    sam, sue, application = site.supervisor("sam"), site.supervisor("sue"), unique()
    review = publish(site, SUBMITTED, application)
    if asked_first:
        determination = publish(site, APPROVAL_NEEDED, application)
    sam.do("claim", review)
    sam.do("complete", review, createFollowUp=True)
    if not asked_first:
        determination = publish(site, APPROVAL_NEEDED, application)
    assert sam.refusal("claim", determination) == "FORBIDDEN"
    assert sue.refusal("claim", determination) is None


def test_a_pushed_review_bars_its_holder(deploy):
    policy = '[[queues]]\nname = "snap-intake"\npush_cap = 5\n[[queues]]\nname = "general-intake"'
    site = deploy(policy=policy, clock=START)
    sam, application = site.client("sam", "supervisor", "case_worker"), unique()
    sam.query("{ me { id } }")
    determination = publish(site, APPROVAL_NEEDED, application)
    sam.do("assign", determination, queueId="general-intake")
    assert publish(site, SUBMITTED, application)["assignedToId"] == "sam"
    assert sam.refusal("claim", determination) == "FORBIDDEN"


def test_a_live_list_hears_of_a_bar_and_of_its_lifting(site):
    sam, application = site.supervisor("sam"), unique()
    review = publish(site, SUBMITTED, application)
    publish(site, APPROVAL_NEEDED, application)
    document = """subscription($id: ID) {
        taskListUpdated(filter: {subjectId: $id, taskType: "determination_approval"}) {
            changed { availableActions }
        }
    }"""
    with sam.subscribe(document, id=application) as live:
        assert "CLAIM" in live.next()["changed"][0]["availableActions"]
        sam.do("claim", review)
        assert "CLAIM" not in live.next()["changed"][0]["availableActions"]
        sam.do("release", review)
        assert "CLAIM" in live.next()["changed"][0]["availableActions"]


def test_a_determination_is_created_with_its_bar(site):
    sam, application = site.supervisor("sam"), unique()
    sam.do("claim", publish(site, SUBMITTED, application))
    determination = publish(site, APPROVAL_NEEDED, application)
    assert sam.history(determination) == ["created"]
    assert sam.refusal("claim", determination) == "FORBIDDEN"
