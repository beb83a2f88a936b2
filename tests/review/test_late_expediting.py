"""A report that an application is expedited always reaches its review."""

from harness import unique


def open_review(site):
    application = unique()
    site.system().publish("intake.application.submitted", application, {"programs": ["snap"]})
    (review,) = site.system().tasks(subjectId=application)
    return review


def expedite(site, review):
    reply = site.system().publish("eligibility.application.expedited", review["subjectId"])
    assert reply["disposition"] == "APPLIED"
    return site.system().task(review)


def terms(task):
    return task["isExpedited"], task["priority"], task["statutoryDeadline"], task["slas"]


def test_a_review_that_was_cancelled_at_the_time_catches_up_when_reopened(site):
    sam, review = site.supervisor(), open_review(site)
    sam.do("cancel", review)
    expedite(site, review)
    assert terms(sam.do("reopen", review)) == terms(expedite(site, open_review(site)))


def test_reopening_does_not_undo_what_a_person_decided_after_the_report(site):
    sam, review = site.supervisor(), expedite(site, open_review(site))
    decided = sam.do("update", review, isExpedited=False)
    sam.do("cancel", review)
    assert terms(sam.do("reopen", review)) == terms(decided)


def test_a_new_report_brings_back_a_removed_clock(site):
    sam, review = site.supervisor(), expedite(site, open_review(site))
    removal = {"id": review["id"], "type": "snap_expedited", "reason": "Screened in error"}
    assert sam.mutate("removeSla", "task { id }", **removal)["error"] is None
    sam.do("update", review, isExpedited=False)
    assert terms(expedite(site, review)) == terms(review)
