"""Replies to retries, and which refusal comes first."""

from approvals.asking import people, request, set_user, step
from harness import START, bring_to, unique

POLICY = '[[queues]]\nname = "snap-intake"\ngroups = ["snap"]\n[[queues]]\nname = "general-intake"'


def test_a_retry_shows_nothing_new_of_a_task_that_is_now_hidden(deploy):
    site = deploy(policy=POLICY, clock=START)
    ana, fields = site.worker(), "id name history { type data task { description } }"
    first = ana.create(fields, idempotencyKey="once")
    assert [event["type"] for event in first["history"]] == ["workflow.task.created"]
    site.system().do("update", first, queueId="snap-intake", description="Not for Ana")
    assert ana.task(first) is None
    assert ana.create(fields, idempotencyKey="once") == first | {"history": []}


def test_a_retry_shows_nothing_new_of_an_approval_that_is_now_hidden(site):
    (ann,), boss = people(site, 1), site.supervisor(unique("boss"))
    set_user(site, ann, supervisorId=boss.id)
    (task,) = request(site.system(), step(ann))["tasks"]

    def prioritise():
        return boss.do("set-priority", task, "approval { id } history { id }", idempotencyKey="once")

    assert all(prioritise().values())
    set_user(site, ann, supervisorId=None)
    assert prioritise() == {"approval": None, "history": []}


def test_an_update_is_refused_in_the_same_order_as_an_action(site):
    bob, held, done = site.worker("bob"), bring_to(site, "IN_PROGRESS"), bring_to(site, "COMPLETED")
    for action in ("release", "update"):
        assert site.admin().refusal(action, done, expectedVersion=99) == "FORBIDDEN"
        assert bob.refusal(action, done, expectedVersion=99) == "VERSION_CONFLICT"
        assert bob.refusal(action, done) == "INVALID_STATE"
        assert bob.refusal(action, held) == "FORBIDDEN"
    assert bob.refusal("update", done, queueId="snap-intake") == "FORBIDDEN"


def test_a_context_that_is_a_list_is_read_and_returned_as_one(site):
    (ann,) = people(site, 1)
    asked = {"title": "A made-up request", "steps": [step({"expression": "context[0]"})]}
    asked |= {"context": [ann.id, [1]], "idempotencyKey": unique()}
    for _ in range(2):
        payload = site.system().mutate(
            "requestApproval", "approval { context tasks { assignedToId } }", **asked
        )
        assert payload["approval"] == {"context": [ann.id, [1]], "tasks": [{"assignedToId": ann.id}]}
