from casework.policy import built_in_policy, parse_policy
from harness import moment
from harness.manual import examples


def test_the_policy_pages_examples_are_valid_alone_and_together():
    parts = examples("policy.md", "toml")
    policies = [built_in_policy(), parse_policy("".join(parts)), *map(parse_policy, parts)]
    assert len({policy.id for policy in policies}) == len(policies) > 2


def test_the_deadline_pages_examples_run(site):
    sam = site.supervisor()
    task = sam.create(taskType="application_review", programType="medicaid")
    remove, extend, explain, preview = examples("deadlines.md", "graphql")
    assert sam.query(remove, id=task["id"])["removeSla"]["error"] is None
    assert sam.query(extend, id=task["id"])["extendSla"]["error"] is None
    (sla,) = sam.query(explain, id=task["id"])["task"]["slas"]
    assert sla["adjustments"][0]["reason"] == "Office flooded"
    assert moment(sam.query(preview)["deadlinePreview"]) == moment("2026-03-09T14:00:00Z")
