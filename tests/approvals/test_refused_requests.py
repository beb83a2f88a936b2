import pytest

from approvals.asking import step, try_request
from harness import GraphQLFailure

ANN, BOB, SELF = {"user": "ann"}, {"user": "bob"}, {"user": "asker"}
ESCALATE = {"timeoutBehavior": "ESCALATE"}
FAULTS = {
    "no steps": ([], "steps"),
    "no approvers": ([step()], "steps.0.approvers"),
    "empty approver": ([step({"user": " "})], "steps.0.approvers"),
    "the system as approver": ([step({"user": "system"})], "steps.0.approvers"),
    "repeated id": ([step(ANN), step(BOB)], "steps.1.id"),
    "unknown id": ([step(ANN, onRejected="nowhere")], "steps.0.onRejected"),
    "loop": ([step(ANN, onTimeout="only")], "steps"),
    "cycle": ([step(ANN, onApproved="b"), step(BOB, id="b", onRejected="only")], "steps"),
    "unreachable": ([step(ANN), step(BOB, id="b")], "steps.1.id"),
    "no quorum": ([step(ANN, strategy="QUORUM")], "steps.0.quorum"),
    "quorum of none": ([step(ANN, strategy="QUORUM", quorum=0)], "steps.0.quorum"),
    "quorum past the seats": ([step(ANN, ANN, strategy="QUORUM", quorum=2)], "steps.0.quorum"),
    "quorum past an expression": (
        [step({"expression": '["ann", "asker"]'}, strategy="QUORUM", quorum=2)],
        "steps.0.quorum",
    ),
    "later quorum that counts the requester": (
        [step(ANN, onApproved="b"), step(BOB, SELF, id="b", strategy="QUORUM", quorum=2)],
        "steps.1.quorum",
    ),
    "escalation to nobody": ([step(ANN, timeout="P1D", **ESCALATE)], "steps.0.escalationActor"),
    "escalation never": ([step(ANN, escalationActor=BOB, **ESCALATE)], "steps.0.timeout"),
    "bad expression": ([step({"expression": "context."})], "steps.0.approvers"),
    "bad escalation expression": (
        [step(ANN, timeout="P1D", escalationActor={"expression": "boss.id"}, **ESCALATE)],
        "steps.0.escalationActor",
    ),
    "too many expressions": ([step(*[{"expression": "'ann'"}] * 21)], "steps.0.approvers"),
    "only the requester": ([step(SELF, {"expression": "requester.id"})], "steps.0.approvers"),
    "reminder without expiry": ([step(ANN, reminders=["PT1H"])], "steps.0.reminders"),
    "decades of open time": ([step(ANN, timeout="PT87000H", clock="BUSINESS")], "steps.0.timeout"),
}


@pytest.mark.parametrize(("steps", "field"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_refused_by_field_and_leaves_nothing(site, steps, field):
    before = site.admin().events(fields="id")
    payload = try_request(site.worker("asker"), *steps)
    assert (payload["approval"], payload["error"]["code"], payload["error"]["field"]) == (
        None,
        "INVALID_INPUT",
        field,
    )
    assert site.admin().events(fields="id") == before


def test_an_oversized_context_is_refused(site):
    assert try_request(site.system(), step(ANN), context=["x" * 1000] * 101)["error"]["field"] == "context"


@pytest.mark.parametrize(
    "bad", [step(ANN, timeout="PT0S"), step(ANN | {"group": "legal"}), step({"user": None})]
)
def test_a_malformed_step_is_refused(site, bad):
    with pytest.raises(GraphQLFailure, match="INVALID_INPUT"):
        try_request(site.system(), bad)


def test_an_admin_alone_may_not_ask(site):
    assert try_request(site.admin(), step(ANN))["error"]["code"] == "FORBIDDEN"
