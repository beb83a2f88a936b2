"""Whatever happens to a task, its deadlines fire at most once and its statutory dates hold."""

import random
from collections import Counter

import pytest

from harness import START, moment, unique

POLICY = """
[sla.callback]
duration = "PT20H"
clock = "business"
[sla.week]
duration = "P7D"
when = 'programType == "wic" || isExpedited'
"""
TYPES = ["callback", "week", "snap_expedited", "medicaid_disability"]
# Most lead back to work in progress, so that the task often gets to wait.
NEXT_ACTIONS = {
    "PENDING": ["claim", "claim", "cancel"],
    "IN_PROGRESS": ["await-client", "await-client", "await-verification", "submit-for-review", "cancel"],
    "ESCALATED": ["de-escalate"],
    "AWAITING_CLIENT": ["resume"],
    "AWAITING_VERIFICATION": ["resume"],
    "PENDING_REVIEW": ["return-to-worker"],
    "CANCELLED": ["reopen"],
}


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(policy=POLICY, clock=START)


def do_something(site, chance, task):
    sam = site.supervisor()
    kind = chance.choices(["act", "pass", "edit", "expedite", "extend"], [8, 6, 4, 1, 2])[0]
    if kind == "act":
        sam.do(chance.choice(NEXT_ACTIONS[task["status"]]), task)
    elif kind == "pass":
        site.advance(hours=chance.choice([1, 7, 30, 100, 200]))
    elif kind == "edit":
        edits = [
            {"isExpedited": chance.random() < 0.5},
            {"programType": chance.choice(["snap", "medicaid", "wic", None])},
            {"slaTypes": chance.sample(TYPES, chance.randrange(3))},
        ]
        sam.act("update", task, **chance.choice(edits))
    elif kind == "expedite":
        data = chance.choice([None, {"discoveredAt": site.now}])
        site.system().publish("eligibility.application.expedited", task["subjectId"], data)
    elif task["slas"]:
        sla_type, by = chance.choice(task["slas"])["type"], chance.choice(["PT1H", "P3D", "P20D"])
        sam.mutate("extendSla", "", id=task["id"], type=sla_type, by=by, reason="A flood")


@pytest.mark.parametrize("seed", range(12))
def test_deadlines_fire_once_and_statutory_dates_hold(site, seed):
    chance, sam = random.Random(seed), site.supervisor()
    task = sam.create(taskType="application_review", programType="snap", subjectId=unique("application"))
    statutory = {}
    for _ in range(60):
        now = {
            sla["type"]: moment(sla["statutoryDeadline"]) for sla in task["slas"] if sla["statutoryDeadline"]
        }
        assert all(sla_type in now and now[sla_type] <= date for sla_type, date in statutory.items())
        assert moment(task["statutoryDeadline"]) == min(now.values())
        statutory = now
        do_something(site, chance, task)
        task = sam.task(task)

    if task["status"] == "CANCELLED":
        sam.do("reopen", task)
    elif task["status"].startswith("AWAITING"):
        sam.do("resume", task)
    site.advance(days=400)

    # Only an extension makes a new pausable deadline; nothing makes a new statutory one.
    extensions, fired, last_breach = Counter(), Counter(), {}
    for event in sam.events(task):
        name, sla_type = event["type"].removeprefix("workflow."), event["data"].get("slaType")
        if name == "task.sla_extended":
            extensions[sla_type] += 1
        elif name in ("sla_warning", "sla_breach"):
            fired[name, sla_type, extensions[sla_type]] += 1
            last_breach[sla_type] = name, event["data"]["deadline"]
        elif name.startswith("task.statutory_deadline"):
            fired[name, sla_type] += 1
    assert set(fired.values()) == {1}
    for sla in sam.task(task)["slas"]:
        assert (sla["status"], last_breach[sla["type"]][0]) == ("BREACHED", "sla_breach")
