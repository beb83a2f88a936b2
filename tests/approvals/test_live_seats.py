"""A change in who may answer a seat reaches live inboxes, and nothing else adds to a task's history."""

from approvals.asking import accepted, decide, people, request, step, task_of, try_decide
from harness import unique

INBOX = "subscription { inboxUpdated { ids changed { id availableActions } } }"


def test_filling_one_groups_seat_withdraws_the_offer_of_the_other(site):
    groups = [unique("group"), unique("group")]
    ann = site.worker(unique("ann"), groups=groups)
    approval = request(site.system(), step(*({"group": group} for group in groups), strategy="ALL"))
    first, second = approval["tasks"]
    with ann.subscribe(INBOX) as inbox:
        assert all("DECIDE" in task["availableActions"] for task in inbox.next()["changed"])
        accepted(try_decide(ann, first))
        changed = [{"id": second["id"], "availableActions": ["SET_PRIORITY"]}]
        assert inbox.next() == {"ids": [second["id"]], "changed": changed}


def test_handing_over_a_seat_offers_the_groups_seat(site):
    group, (bob,) = unique("group"), people(site, 1)
    ann = site.worker(unique("ann"), groups=[group])
    approval = request(site.system(), step(ann, {"group": group}, strategy="ALL"))
    with ann.subscribe(INBOX) as inbox:
        inbox.next()
        ann.do("assign", task_of(ann, approval), assignedToId=bob.id)
        assert ["DECIDE" in task["availableActions"] for task in inbox.next()["changed"]] == [True]


def test_answers_that_bar_nobody_new_leave_other_tasks_alone(site):
    group, (ann, bob, cat) = unique("group"), people(site, 3)
    approval = request(site.system(), step(ann, bob, cat, {"group": group}))
    decide(bob, approval, "REJECT")
    accepted(try_decide(site.worker(unique("dan"), groups=[group]), approval["tasks"][-1]))
    assert cat.history(task_of(cat, approval)) == ["created", "cancelled"]
