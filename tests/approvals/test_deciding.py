import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals.asking import (
    accepted,
    code,
    decide,
    events,
    people,
    read,
    request,
    set_user,
    step,
    story,
    task_of,
    try_decide,
    try_request,
)
from harness import SubscriptionEnded, unique


def statuses(approval):
    return [task["status"] for task in approval["tasks"]]


def test_an_approver_gets_one_task_in_the_casework_inbox(site):
    asker, (ann,) = site.system(), people(site, 1)
    casework = ann.do("claim", asker.create(programType="snap"))
    approval = request(asker, step(ann, ann), subjectId="case-1")
    assert [task["id"] for task in ann.inbox()] == [casework["id"], task_of(ann, approval)["id"]]
    task = ann.task(task_of(ann, approval))
    assert (task["taskType"], task["queue"], task["slas"], task["timers"]) == ("approval", None, [], [])
    assert set(task["availableActions"]) == {"DECIDE", "ASSIGN", "SET_PRIORITY"}
    assert ann.refusal("claim", task) == "INVALID_STATE"
    assert ann.do("set-priority", task, priority=2)["priority"] == 2

    asker.publish("intake.application.withdrawn", "case-1")
    site.advance(days=400)
    approval = decide(ann, approval, comment="Fine by me")
    assert (approval["status"], approval["port"], statuses(approval)) == (
        "APPROVED",
        "APPROVED",
        ["COMPLETED"],
    )
    assert approval["decisions"] == [
        {
            "stepId": "only",
            "decision": "APPROVE",
            "decidedById": ann.id,
            "isAutomatic": False,
            "comment": "Fine by me",
        }
    ]
    assert story(asker, approval) == ["requested", "step_started", "decided", "finished"]
    finished = events(asker, approval)[-1][1]
    assert [finished[key] for key in ("status", "port", "decidedBy", "automatic")] == [
        "APPROVED",
        "approved",
        ann.id,
        False,
    ]


def test_any_does_not_reject_on_the_first_rejection(site):
    ann, bob, cy = people(site, 3)
    approval = request(site.system(), step(ann, bob, cy))
    assert decide(ann, approval, "REJECT")["status"] == "PENDING"
    approval = decide(bob, approval)
    assert (approval["status"], statuses(approval)) == ("APPROVED", ["COMPLETED", "COMPLETED", "CANCELLED"])
    assert cy.inbox() == []


def test_quorum_rejects_as_soon_as_it_cannot_be_reached(site):
    ann, bob, *others = people(site, 4)
    approval = request(site.system(), step(ann, bob, *others, strategy="QUORUM", quorum=3))
    assert decide(ann, approval, "REJECT")["status"] == "PENDING"
    assert decide(bob, approval, "REJECT")["status"] == "REJECTED"


@pytest.fixture(scope="module")
def panel(site):
    return people(site, 5)


@pytest.mark.parametrize("strategy", ["ANY", "ALL", "QUORUM"])
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(data=st.data(), answers=st.lists(st.booleans(), min_size=1, max_size=5))
def test_every_strategy_agrees_with_counting_by_hand(site, panel, strategy, data, answers):
    seats = len(answers)
    quorum = data.draw(st.integers(1, seats)) if strategy == "QUORUM" else None
    approval = request(site.system(), step(*panel[:seats], strategy=strategy, quorum=quorum))
    yes = no = 0
    expected = "PENDING"
    for person, approves in zip(data.draw(st.permutations(panel[:seats])), answers, strict=True):
        payload = try_decide(person, task_of(person, approval), "APPROVE" if approves else "REJECT")
        if expected != "PENDING":
            assert code(payload) == "INVALID_STATE"
            continue
        yes, no = yes + approves, no + (not approves)
        if strategy == "ANY":
            expected = "APPROVED" if yes else "REJECTED" if no == seats else "PENDING"
        elif strategy == "ALL":
            expected = "REJECTED" if no else "APPROVED" if yes == seats else "PENDING"
        else:
            expected = "APPROVED" if yes == quorum else "REJECTED" if seats - no < quorum else "PENDING"
        assert accepted(payload)["status"] == expected
    approval = read(site.system(), approval)
    assert approval["status"] == expected != "PENDING"
    assert sorted(statuses(approval)) == ["CANCELLED"] * (seats - yes - no) + ["COMPLETED"] * (yes + no)


def test_a_decision_is_final_and_only_its_holder_makes_it(site):
    ann, bob, stranger = people(site, 3)
    approval = request(site.system(), step(ann, bob, strategy="ALL"))
    task = task_of(ann, approval)
    refusals = [code(try_decide(other, task)) for other in (bob, site.system(), site.admin(), stranger)]
    assert refusals == ["FORBIDDEN", "FORBIDDEN", "FORBIDDEN", "NOT_FOUND"]
    assert read(ann, approval) == approval
    first = try_decide(ann, task, idempotencyKey="once")
    assert try_decide(ann, task, idempotencyKey="once") == first
    assert code(try_decide(ann, task, "REJECT")) == "INVALID_STATE"
    assert len(read(ann, approval)["decisions"]) == 1


def test_a_repeated_request_is_one_approval(site):
    (ann,), key = people(site, 1), unique()
    first = request(site.system(), step(ann, timeout="P1D"), context={"a": [1]}, idempotencyKey=key)
    assert request(site.system(), step(ann, timeout="P1D"), context={"a": [1]}, idempotencyKey=key) == first
    assert code(try_request(site.system(), step(ann), idempotencyKey=key)) == "IDEMPOTENCY_MISMATCH"
    assert len(ann.inbox()) == 1


def test_a_group_is_one_seat_and_nobody_fills_two(site):
    legal, audit = unique("legal"), unique("audit")
    asker, ann, bob = (site.worker(unique(), groups=[legal, audit]) for _ in range(3))
    approval = request(asker, step({"group": legal}, {"group": audit}, strategy="ALL"))
    first, second = approval["tasks"]
    assert ["DECIDE" in task["availableActions"] for task in ann.inbox()] == [True, True]
    assert "DECIDE" not in asker.task(first)["availableActions"]
    assert code(try_decide(asker, first)) == "FORBIDDEN"
    with ann.subscribe("subscription { inboxUpdated { ids } }") as inbox:
        inbox.next()
        assert accepted(try_decide(ann, first))["tasks"][0]["assignedToId"] == ann.id
        inbox.until(lambda update: first["id"] not in update["ids"])
    assert code(try_decide(bob, first)) == "INVALID_STATE"
    assert code(try_decide(ann, second)) == "FORBIDDEN"
    assert accepted(try_decide(bob, second))["status"] == "APPROVED"


def test_the_requesters_seat_is_dropped_before_counting(site):
    asker, ann = people(site, 2)
    approval = request(asker, step(asker, ann, strategy="ALL"))
    assert len(approval["tasks"]) == 1
    assert decide(ann, approval)["status"] == "APPROVED"


def test_expressions_see_the_context_and_the_directory(site):
    asker, boss, ann, bob = people(site, 4)
    set_user(site, asker, supervisorId=boss.id)
    actors = {"expression": "requester.supervisorId"}, {"expression": "context.panel"}
    approval = request(asker, step(*actors), context={"panel": [ann.id, asker.id, boss.id, bob.id]})
    assert [task["assignedToId"] for task in approval["tasks"]] == [boss.id, ann.id, bob.id]


@pytest.mark.parametrize(("decision", "step_id"), [("APPROVE", "pay"), ("REJECT", "appeal")])
def test_a_step_leads_on_by_its_port(site, decision, step_id):
    ann, payer, judge = people(site, 3)
    approval = request(
        site.system(),
        step(ann, id="first", onApproved="pay", onRejected="appeal"),
        step(judge, id="appeal", onApproved="pay"),
        step(payer, id="pay"),
    )
    approval = decide(ann, approval, decision)
    assert (approval["status"], approval["stepId"]) == ("PENDING", step_id)
    if step_id == "appeal":
        approval = decide(judge, approval)
    assert decide(payer, approval, "REJECT")["status"] == "REJECTED"


def test_a_later_step_with_nobody_to_ask_fails(site):
    (ann,) = people(site, 1)
    later = step({"expression": "context.nobody"}, id="later")
    approval = decide(ann, request(site.system(), step(ann, onApproved="later"), later))
    assert (approval["status"], approval["port"]) == ("FAILED", None)
    assert "nobody" in approval["reason"]


def test_handing_over(site):
    asker, ann, bob, cy, dee = people(site, 5)
    boss = site.supervisor(unique("boss"))
    set_user(site, cy, supervisorId=boss.id)
    approval = request(asker, step(ann, bob, strategy="ALL"))
    task = task_of(ann, approval)
    for barred in (asker, bob):
        assert ann.refusal("assign", task, assignedToId=barred.id) == "INVALID_INPUT"
    assert bob.refusal("assign", task, assignedToId=cy.id) == "FORBIDDEN"
    ann.do("assign", task, assignedToId=cy.id)
    assert (ann.inbox(), code(try_decide(ann, task))) == ([], "FORBIDDEN")
    boss.do("assign", task, assignedToId=dee.id)
    decide(dee, read(dee, approval))
    assert bob.refusal("assign", task_of(bob, approval), assignedToId=dee.id) == "INVALID_INPUT"
    assert decide(bob, approval)["status"] == "APPROVED"
    assert read(ann, approval)["status"] == "APPROVED"


def test_who_can_see_and_cancel(site):
    asker, ann, later, stranger = people(site, 4)
    boss = site.supervisor(unique("boss"))
    set_user(site, ann, supervisorId=boss.id)
    approval = request(asker, step(ann, onApproved="later"), step(later, id="later"))

    def cancel(client):
        return client.mutate("cancelApproval", "approval { status tasks { status } }", id=approval["id"])

    for insider in (asker, ann, boss, site.admin()):
        assert read(insider, approval) == approval
    for outsider in (later, stranger, site.supervisor(), site.system()):
        assert (read(outsider, approval), outsider.task(approval["tasks"][0])) == (None, None)
        assert outsider.events(approval) == outsider.events(approval["tasks"][0]) == []
        assert code(cancel(outsider)) == "NOT_FOUND"
    assert code(cancel(ann)) == code(cancel(boss)) == "FORBIDDEN"
    assert accepted(cancel(asker)) == {"status": "CANCELLED", "tasks": [{"status": "CANCELLED"}]}
    assert code(cancel(asker)) == code(try_decide(ann, approval["tasks"][0])) == "INVALID_STATE"
    assert events(asker, approval)[-1][1]["status"] == "CANCELLED"
    approval = request(asker, step(ann))
    assert accepted(cancel(site.admin()))["status"] == "CANCELLED"


def test_approval_updated_follows_it_to_the_end(site):
    ann, bob, stranger = people(site, 3)
    approval = request(site.system(), step(ann, onApproved="second"), step(bob, id="second"))
    document = "subscription($id: ID!) { approvalUpdated(id: $id) { status stepId } }"
    with stranger.subscribe(document, id=approval["id"]) as updates, pytest.raises(SubscriptionEnded):
        updates.next()
    with site.system().subscribe(document, id=approval["id"]) as updates:
        assert updates.next() == {"status": "PENDING", "stepId": "only"}
        approval = decide(ann, approval)
        updates.until(lambda update: update == {"status": "PENDING", "stepId": "second"})
        decide(bob, approval)
        updates.until(lambda update: update["status"] == "APPROVED")
        with pytest.raises(SubscriptionEnded):
            updates.next()
