from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from console.browsing import answer, button, row
from harness import bring_to, moment, unique

pytestmark = pytest.mark.only("sqlite")


@pytest.fixture
def newcomer(site):
    def sign_in(user=None):
        client = site.worker(user or unique("worker"))
        client.query("{ me { id } }")
        return client

    return sign_in


def test_selected_tasks_are_reassigned_together(site, visit, newcomer):
    # An id that a path has to escape.
    leaver, taker = newcomer("agency|a/b %41?"), newcomer()
    tasks = [bring_to(site, "IN_PROGRESS", holder=leaver, name=f"Task {number}") for number in range(3)]
    page = visit(f"{site.url}/team", site.supervisor().token)
    page.get_by_role("link", name=leaver.id).click()
    page.reload()
    expect(row(page, "Task 2")).to_be_visible()
    page.get_by_label("Select all").check()
    page.get_by_label("Select Task 1").uncheck()

    button(page, "Reassign…").click()
    answer(page, "Reassign", Holder=taker.id)

    expect(page.get_by_text("Reassigned 2 tasks.")).to_be_visible()
    expect(page.get_by_text("1 task · ")).to_be_visible()
    assert [taker.task(task)["assignedToId"] for task in tasks] == [taker.id, leaver.id, taker.id]


def test_a_hand_over_says_what_stayed_and_can_be_finished(site, visit, newcomer):
    leaver, taker = newcomer(), newcomer()
    bring_to(site, "IN_PROGRESS", holder=leaver)
    waiting = bring_to(site, "AWAITING_CLIENT", holder=leaver)
    page = visit(f"{site.url}/team", site.supervisor().token)
    button(row(page, leaver.id), "Hand over").click()

    answer(page, "Hand over", Reason="Leaving")
    expect(page.get_by_role("dialog")).to_contain_text("Handed over 1 task. 1 stayed")
    page.get_by_label(taker.id).check()
    answer(page, "Hand over")

    expect(page.get_by_role("dialog")).to_have_count(0)
    assert [task["id"] for task in taker.inbox()] == [waiting["id"]]


def test_an_absence_covers_whole_days_in_the_policys_zone(site, visit, newcomer):
    away, delegate = newcomer(), newcomer()
    page = visit(f"{site.url}/team", site.supervisor().token)
    button(row(page, away.id), "Add absence").click()

    answer(page, "Add absence", First_day="2026-10-30", Last_day="2026-11-01", Delegate=delegate.id)

    expect(page.get_by_text("Fri, Oct 30 to Sun, Nov 1")).to_be_visible()
    (absence,) = away.query("{ me { absences { start end delegateId } } }")["me"]["absences"]
    # The clocks go back in between.
    assert moment(absence["start"]) == datetime(2026, 10, 30, 4, tzinfo=UTC)
    assert moment(absence["end"]) == datetime(2026, 11, 2, 5, tzinfo=UTC)
    assert absence["delegateId"] == delegate.id
    button(page, "Remove").click()
    expect(page.get_by_text("Nobody is away")).to_be_visible()


def test_work_in_review_is_extended_and_approved_and_then_reported(site, visit):
    name = unique("task")
    bring_to(site, "PENDING_REVIEW", name=name, taskType="application_review", programType="snap")
    page = visit(f"{site.url}/review", site.supervisor().token)
    page.get_by_role("link", name=name).click()
    button(page, "Extend").click()
    answer(page, "Extend", Days="3", Reason="A storm")
    expect(page.get_by_text("(A storm), which moved the working deadline to Mon, Oct 5")).to_be_visible()
    button(page, "Approve").click()
    answer(page, "Approve", Outcome="approved")
    expect(page.get_by_text("approved it as “approved”")).to_be_visible()

    page.get_by_role("link", name="Reports").click()

    expect(page.get_by_role("img", name="Week of Aug 27: 1 of 1 on time")).to_be_visible()
    expect(row(page, "SNAP")).to_contain_text("100%")
