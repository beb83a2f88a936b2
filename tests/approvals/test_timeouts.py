from datetime import timedelta

import pytest

from approvals.asking import (
    accepted,
    code,
    decide,
    escalating,
    events,
    people,
    read,
    request,
    set_user,
    step,
    story,
    task_of,
    try_decide,
)
from harness import moment, unique

INBOX = "subscription { inboxUpdated { ids changed { isEscalated expiresAt } } }"


@pytest.mark.parametrize(("decision", "port"), [("APPROVE", "APPROVED"), ("REJECT", "REJECTED")])
def test_escalation_moves_the_item_live_and_one_answer_settles_it(site, decision, port):
    asker, (ann, bob, boss) = site.system(), people(site, 3)
    approval = request(asker, escalating(ann, bob, to=boss, strategy="ALL", escalationDuration="PT3H"))
    old = task_of(ann, approval)
    with ann.subscribe(INBOX) as anns, boss.subscribe(INBOX) as bosses:
        assert (anns.next()["ids"], bosses.next()["ids"]) == ([old["id"]], [])
        site.advance(hours=1)
        assert anns.next()["ids"] == []
        (arrived,) = bosses.next()["changed"]
    assert (arrived["isEscalated"], moment(arrived["expiresAt"])) == (True, site.now + timedelta(hours=3))

    approval = read(asker, approval)
    assert (approval["isEscalated"], approval["expiresAt"]) == (True, arrived["expiresAt"])
    assert [(task["status"], task["outcome"]) for task in approval["tasks"]] == [
        ("CANCELLED", "escalated"),
        ("CANCELLED", "escalated"),
        ("PENDING", None),
    ]
    assert ann.events(old)[-1]["data"]["reason"] == "Escalated due to timeout"
    assert code(try_decide(ann, old)) == "EXPIRED"
    expired = dict(events(asker, approval))["expired"]
    assert (expired["behavior"], expired["escalationActors"]) == ("ESCALATE", [{"user": boss.id}])
    assert expired["originalActors"] == [{"user": ann.id}, {"user": bob.id}]

    approval = decide(boss, approval, decision)
    assert (approval["status"], approval["port"]) == (port, port)


def test_a_second_timeout_leaves_by_the_timeout_port(site):
    asker, (ann, boss) = site.system(), people(site, 2)
    approval = request(asker, escalating(ann, to=boss))
    site.advance(hours=2, seconds=-1)
    assert read(asker, approval)["status"] == "PENDING"
    site.advance(seconds=1)
    approval = read(asker, approval)
    assert (approval["status"], approval["port"], len(approval["tasks"])) == ("TIMED_OUT", "TIMEOUT", 2)
    assert code(try_decide(boss, task_of(boss, approval))) == "EXPIRED"
    site.advance(days=30)
    assert story(asker, approval) == [
        "requested",
        "step_started",
        "expired",
        "escalated",
        "expired",
        "finished",
    ]


def test_manager_then_director_then_vice_president(site):
    asker, chain = site.system(), people(site, 3)
    timed = {"timeout": "P1D", "timeoutBehavior": "TIME_OUT"}
    approval = request(
        asker,
        step(chain[0], id="manager", onTimeout="director", **timed),
        step(chain[1], id="director", onTimeout="vp", **timed),
        step(chain[2], id="vp", **timed),
    )
    for holder in chain:
        assert [person for person in chain if person.inbox()] == [holder]
        approval = read(asker, approval)
        if holder is not chain[-1]:
            site.set_clock(approval["expiresAt"])
    approval = decide(chain[2], approval)
    assert (approval["status"], approval["stepId"]) == ("APPROVED", "vp")


def test_each_step_may_escalate_once(site):
    asker, (ann, boss) = site.system(), people(site, 2)
    approval = request(asker, escalating(ann, to=boss, onTimeout="b"), escalating(ann, to=boss, id="b"))
    site.advance(hours=2)
    assert read(asker, approval)["isEscalated"] is False
    site.advance(hours=2)
    assert [task["isEscalated"] for task in read(asker, approval)["tasks"]] == [False, True, False, True]


def test_the_escalation_actor_is_resolved_at_expiry_from_the_first_who_did_not_answer(site):
    asker, (ann, bob, old_boss, new_boss) = site.system(), people(site, 4)
    for person in (ann, bob):
        set_user(site, person, supervisorId=old_boss.id)
    approval = request(asker, escalating(ann, bob, to={"expression": "approver.supervisorId"}))
    decide(ann, approval, "REJECT")
    set_user(site, bob, supervisorId=new_boss.id)
    site.advance(hours=1)
    assert read(asker, approval)["tasks"][-1]["assignedToId"] == new_boss.id


@pytest.mark.parametrize("who", ["nobody", "requester", "deactivated", "answered"])
def test_with_nobody_to_escalate_to_it_times_out_and_says_why(site, who):
    asker, ann, bob, gone = people(site, 4)
    set_user(site, gone, active=False)
    to = {
        "nobody": {"expression": "approver.supervisorId"},
        "requester": asker,
        "deactivated": gone,
        "answered": ann,
    }
    approval = decide(ann, request(asker, escalating(ann, bob, to=to[who], strategy="ALL")))
    site.advance(hours=1)
    approval = read(asker, approval)
    assert (approval["status"], approval["isEscalated"]) == ("TIMED_OUT", False)
    assert "resolves to nobody" in approval["reason"]
    assert dict(events(asker, approval))["expired"]["reason"] == approval["reason"]


def test_someone_who_answered_cannot_take_the_escalation_too(site):
    group = unique("managers")
    ann, boss = (site.worker(unique(), groups=[group]) for _ in range(2))
    asker, (bob,) = site.system(), people(site, 1)
    approval = decide(ann, request(asker, escalating(ann, bob, to={"group": group}, strategy="ALL")))
    site.advance(hours=1)
    task = read(asker, approval)["tasks"][-1]
    assert code(try_decide(ann, task)) == "FORBIDDEN"
    assert boss.refusal("assign", task, assignedToId=ann.id) == "INVALID_INPUT"
    assert accepted(try_decide(boss, task))["status"] == "APPROVED"


@pytest.mark.parametrize(
    ("behavior", "status", "port"),
    [
        ("AUTO_APPROVE", "APPROVED", "APPROVED"),
        ("AUTO_REJECT", "REJECTED", "REJECTED"),
        ("TIME_OUT", "TIMED_OUT", "TIMEOUT"),
        ("FAIL", "FAILED", None),
        (None, "FAILED", None),
    ],
)
def test_what_expiry_does_is_never_put_down_to_a_person(site, behavior, status, port):
    asker, (ann,) = site.system(), people(site, 1)
    approval = request(asker, step(ann, timeout="PT1H", timeoutBehavior=behavior))
    site.advance(hours=1)
    assert code(try_decide(ann, task_of(ann, approval))) == "EXPIRED"
    approval = read(asker, approval)
    assert (approval["status"], approval["port"], approval["tasks"][0]["status"]) == (
        status,
        port,
        "CANCELLED",
    )
    decided = ["decided"] if status in ("APPROVED", "REJECTED") else []
    assert [(d["decidedById"], d["isAutomatic"]) for d in approval["decisions"]] == [(None, True)] * len(
        decided
    )
    assert story(asker, approval)[2:] == ["expired", *decided, "finished"]
    expired, *results = asker.events(approval)[2:]
    for event in results:
        assert (event["data"]["automatic"], event["data"]["decidedBy"]) == (True, None)
        assert (event["actorId"], event["causationId"]) == ("system", expired["id"])


def test_an_automatic_decision_leads_on_and_failing_does_not(site):
    asker, (ann, bob) = site.system(), people(site, 2)
    ports = {"timeout": "PT1H", "onApproved": "b", "onRejected": "b", "onTimeout": "b"}
    automatic = request(asker, step(ann, timeoutBehavior="AUTO_APPROVE", **ports), step(bob, id="b"))
    failing = request(asker, step(ann, **ports), step(bob, id="b"))
    site.advance(hours=1)
    assert read(asker, failing)["status"] == "FAILED"
    decisions = decide(bob, read(asker, automatic))["decisions"]
    assert [(d["decidedById"], d["isAutomatic"]) for d in decisions] == [(None, True), (bob.id, False)]


def test_reminders_go_to_those_yet_to_answer_and_start_again_on_escalation(site):
    asker, (ann, bob, boss) = site.system(), people(site, 3)
    start, offsets = site.now, ["PT10M", "PT30M", "P1D"]
    approval = request(asker, escalating(ann, bob, to=boss, strategy="ALL", reminders=offsets))
    decide(ann, approval)
    site.advance(minutes=95)
    decide(boss, read(asker, approval))
    site.advance(hours=1)
    reminders = asker.events(approval, types=["workflow.approval.reminded"])
    assert [
        ((moment(e["time"]) - start) // timedelta(minutes=1), e["data"]["approvers"]) for e in reminders
    ] == [
        (30, [{"user": bob.id}]),
        (50, [{"user": bob.id}]),
        (90, [{"user": boss.id}]),
    ]


def test_the_business_clock_counts_both_timeouts(site):
    asker, (ann, boss) = site.system(), people(site, 2)
    site.set_clock("2027-03-12T16:00:00-05:00")
    approval = request(
        asker, escalating(ann, to=boss, timeout="PT2H", clock="BUSINESS", escalationDuration="P1D")
    )
    assert moment(approval["expiresAt"]) == moment("2027-03-15T10:00:00-04:00")
    site.set_clock(approval["expiresAt"])
    assert moment(read(asker, approval)["expiresAt"]) == moment("2027-03-16T17:00:00-04:00")
