"""Every action, in every state, by every kind of caller.

The table is written out by hand from the lifecycle's description. It must never be derived from the code.
"""

import pytest

from harness import bring_to

# Callers: the case worker who holds the task (W), another case worker (w), the supervisor who holds it (S),
# another supervisor (s), an admin (a) and a system (y). Where nobody holds it, W and S are just staff.
CALLERS = {
    "W": ("case_worker", True),
    "w": ("case_worker", False),
    "S": ("supervisor", True),
    "s": ("supervisor", False),
    "a": ("admin", False),
    "y": ("system", False),
}

# What is accepted in each situation: by whom, and the state that results. All else is refused.
ACCEPTED = {
    "PENDING, unheld": {
        "claim": ("WwSs", "IN_PROGRESS"),
        "escalate": ("Ss", "ESCALATED"),
        "cancel": ("Ssy", "CANCELLED"),
        "sla-escalate": ("y", "ESCALATED"),
        "assign": ("Ss", "PENDING"),
        "set-priority": ("Ss", "PENDING"),
    },
    "PENDING": {
        "claim": ("WS", "IN_PROGRESS"),
        "escalate": ("Ss", "ESCALATED"),
        "cancel": ("Ssy", "CANCELLED"),
        "sla-escalate": ("y", "ESCALATED"),
        "assign": ("Ss", "PENDING"),
        "set-priority": ("Ss", "PENDING"),
    },
    "IN_PROGRESS": {
        "complete": ("WSy", "COMPLETED"),
        "release": ("WSs", "PENDING"),
        "escalate": ("WSs", "ESCALATED"),
        "cancel": ("Ssy", "CANCELLED"),
        "await-client": ("WS", "AWAITING_CLIENT"),
        "await-verification": ("WS", "AWAITING_VERIFICATION"),
        "sla-escalate": ("y", "ESCALATED"),
        "submit-for-review": ("WSy", "PENDING_REVIEW"),
        "assign": ("Ss", "IN_PROGRESS"),
        "set-priority": ("Ss", "IN_PROGRESS"),
    },
    "ESCALATED": {
        "de-escalate": ("Ss", "PENDING"),
        "cancel": ("Ssy", "CANCELLED"),
        "sla-escalate": ("y", "ESCALATED"),
        "submit-for-review": ("WSy", "PENDING_REVIEW"),
        "assign": ("Ss", "ESCALATED"),
        "set-priority": ("Ss", "ESCALATED"),
    },
    "ESCALATED, unheld": {
        "de-escalate": ("Ss", "PENDING"),
        "cancel": ("Ssy", "CANCELLED"),
        "sla-escalate": ("y", "ESCALATED"),
        "submit-for-review": ("y", "PENDING_REVIEW"),
        "assign": ("Ss", "ESCALATED"),
        "set-priority": ("Ss", "ESCALATED"),
    },
    "AWAITING_CLIENT": {
        "resume": ("WSs", "IN_PROGRESS"),
        "auto-cancel": ("y", "CANCELLED"),
        "assign": ("Ss", "AWAITING_CLIENT"),
        "set-priority": ("Ss", "AWAITING_CLIENT"),
    },
    "AWAITING_VERIFICATION": {
        "resume": ("WSs", "IN_PROGRESS"),
        "auto-resume": ("y", "IN_PROGRESS"),
        "assign": ("Ss", "AWAITING_VERIFICATION"),
        "set-priority": ("Ss", "AWAITING_VERIFICATION"),
    },
    "PENDING_REVIEW": {
        "approve": ("sy", "COMPLETED"),
        "return-to-worker": ("Ssy", "IN_PROGRESS"),
        "assign": ("Ss", "PENDING_REVIEW"),
        "set-priority": ("Ss", "PENDING_REVIEW"),
    },
    "PENDING_REVIEW, unheld": {
        "approve": ("Ssy", "COMPLETED"),
        "return-to-worker": ("Ssy", "PENDING"),
        "assign": ("Ss", "PENDING_REVIEW"),
        "set-priority": ("Ss", "PENDING_REVIEW"),
    },
    "COMPLETED": {},
    "CANCELLED": {"reopen": ("Ss", "PENDING")},
}
ACTIONS = sorted({action for accepted in ACCEPTED.values() for action in accepted})
INPUT = {"assign": {"assignedToId": "zoe"}, "set-priority": {"priority": 2}}


def arrange(site, situation, holder):
    status, _, unheld = situation.partition(", ")
    if not unheld and status != "PENDING":
        return bring_to(site, status, holder=holder)
    task = site.system().create()
    if not unheld:
        return site.supervisor().do("assign", task, assignedToId=holder.id)
    if status != "PENDING":
        task = site.supervisor().do("escalate", task)
    if status == "PENDING_REVIEW":
        task = site.system().do("submit-for-review", task)
    return task


def expected_refusal(action, situation, role):
    """FORBIDDEN if the role never may, else INVALID_STATE if nobody may now, else the wrong person."""
    ever = "".join(accepted[action][0] for accepted in ACCEPTED.values() if action in accepted)
    if role in {CALLERS[letter][0] for letter in ever} and action not in ACCEPTED[situation]:
        return "INVALID_STATE"
    return "FORBIDDEN"


def test_the_table_covers_eight_states_and_eighteen_actions():
    assert len({situation.partition(",")[0] for situation in ACCEPTED}) == 8
    assert len(ACTIONS) == 18


@pytest.mark.parametrize("letter", CALLERS)
@pytest.mark.parametrize("situation", ACCEPTED)
def test_only_the_listed_actions_are_accepted(site, situation, letter):
    role, holds = CALLERS[letter]
    caller = site.client(f"caller-{role}", role)
    holder = caller if holds else site.worker()
    site.worker("zoe").query("{ me { id } }")
    accepted = {action: to for action, (who, to) in ACCEPTED[situation].items() if letter in who}

    task = caller.task(arrange(site, situation, holder))
    events = caller.events(task)
    assert sorted(task["availableActions"]) == sorted(name.upper().replace("-", "_") for name in accepted)

    refused = [action for action in ACTIONS if action not in accepted]
    codes = {action: caller.refusal(action, task, **INPUT.get(action, {})) for action in refused}
    assert codes == {action: expected_refusal(action, situation, role) for action in refused}
    assert caller.task(task) == task
    assert caller.events(task) == events

    for action, status in accepted.items():
        before = arrange(site, situation, holder)
        after = caller.do(action, before, **INPUT.get(action, {}))
        assert (action, after["status"]) == (action, status)
        assert after["version"] > before["version"]
        (event,) = caller.events(after)[len(events) :]
        assert (event["subject"], event["actorId"]) == (after["id"], caller.id)
