"""Compares the clients' own records with the database. Each check yields what it finds wrong."""

import json
from collections import Counter, defaultdict
from datetime import datetime

from faults.load import WORKERS

# What each timer may cause. A task that is escalated already is not escalated again.
_EFFECTS = {
    "workflow.creation_deadline": {"escalated", "creation_deadline_passed"},
    "workflow.sla_warning": {"escalated", "sla_warning"},
    "workflow.sla_breach": {"escalated", "sla_breached"},
    "workflow.client_timeout": {"cancelled"},
    "workflow.verification_timeout": {"resumed"},
}
_STATUS_AFTER = {
    "created": "pending",
    "released": "pending",
    "claimed": "in_progress",
    "resumed": "in_progress",
    "sla_breached": "escalated",
    **{
        name: name
        for name in ("completed", "cancelled", "escalated", "awaiting_client", "awaiting_verification")
    },
}


def _short(event):
    return event["type"].removeprefix("workflow.task.")


def _differences(told, stored):
    for key in told.keys() | stored.keys():
        if told[key] != stored[key]:
            yield f"{key} should be there {told[key]} times, and is {stored[key]}"


class Checker:
    """Reads the tables themselves, so that it does not depend on the queries it checks."""

    def __init__(self, site, ledger):
        self._site = site
        self._ledger = ledger
        rows = site.sql("SELECT position, doc FROM events ORDER BY position")
        self._positions = [position for position, _ in rows]
        self.events = [json.loads(doc) for _, doc in rows]
        self.firings = [event for event in self.events if event["type"] in _EFFECTS]
        rows = site.sql("SELECT id, status, subject_id, approval_id FROM tasks")
        self._tasks = {id_: {"status": s, "subject": subject, "approval": a} for id_, s, subject, a in rows}
        self._by_subject, self._by_cause = defaultdict(list), defaultdict(list)
        for event in self.events:
            self._by_subject[event["subject"]].append(event)
            self._by_cause[event.get("causation_id")].append(event)

    def actions(self):
        def is_direct(event):  # as opposed to what an approval does to its tasks
            kinds = ("workflow.approval.requested", "workflow.approval.decided")
            is_casework = event["type"].startswith("workflow.task.") and "approval_id" not in event
            return event["actor_id"] in ("intake", *WORKERS) and (is_casework or event["type"] in kinds)

        stored = Counter((e["subject"], e["type"], e["actor_id"]) for e in self.events if is_direct(e))
        yield from _differences(Counter(self._ledger.actions), stored)

    def inbound(self):
        stored = Counter(
            (event.get("causation_id"), self._tasks[event["subject"]]["subject"], event["type"])
            for event in self.events
            if event["actor_id"] == "broker"
        )
        yield from _differences(Counter(self._ledger.inbound), stored)

    def states(self):
        for id_, task in self._tasks.items():
            moves = [_STATUS_AFTER[_short(e)] for e in self._by_subject[id_] if _short(e) in _STATUS_AFTER]
            if moves[-1:] != [task["status"]]:
                yield f"Task {id_} is {task['status']}, but its history leads through {moves}"

    def timers(self):
        fired = Counter((e["subject"], e["type"].removeprefix("workflow.")) for e in self.firings)
        yield from (f"{key} never fired" for key in self._ledger.timers if not fired[key])
        yield from (f"{key} fired after its wait ended" for key in self._ledger.spared if fired[key])
        # No story gives a task the same timer twice.
        yield from (f"{key} fired {count} times" for key, count in fired.items() if count > 1)
        for event in self.firings:
            effects = [_short(effect) for effect in self._by_cause[event["id"]]]
            if len(effects) != 1 or effects[0] not in _EFFECTS[event["type"]]:
                yield f"{event['type']} of {event['subject']} caused {effects}"
            if lateness(event) < 0:
                yield f"{event['type']} of {event['subject']} fired early"
        yield from (
            f"The timer of {id_} failed" for (id_,) in self._site.sql("SELECT id FROM timer_failures")
        )

    def approvals(self):
        for id_, accepted in self._ledger.approvals.items():
            finishes = [e["data"] for e in self._by_subject[id_] if e["type"] == "workflow.approval.finished"]
            outcomes = [(finish["status"], finish["decidedBy"]) for finish in finishes]
            wanted = [("APPROVED", user) for user in accepted] or [("REJECTED", None)]
            if len(outcomes) != 1 or outcomes != wanted:
                yield f"Approval {id_} has outcomes {outcomes}, and its callers expect {wanted}"
        for id_, task in self._tasks.items():
            if task["approval"] and task["status"] == "pending":
                yield f"Task {id_} of approval {task['approval']} is still open"

    def _ids_after(self, event_id):
        ids = [event["id"] for event in self.events]
        return ids[ids.index(event_id) + 1 :]

    def subscribers(self, followers, after):
        wanted = self._ids_after(after)
        for follower in followers:
            if (seen := list(follower.seen)) != wanted:
                missed, repeated = len({*wanted} - {*seen}), len(seen) - len({*seen})
                yield f"{follower.name} did not see the log as it is: {missed} missed, {repeated} repeated"

    def webhooks(self, receiver, after):
        wanted = {event["id"] for event in self.events if event["type"].startswith("workflow.")}
        arrived = set(receiver.accepted)
        missing = (wanted & set(self._ids_after(after))) - arrived
        yield from (f"Event {id_} never arrived" for id_ in missing)
        yield from (f"Event {id_} arrived, but is not in the log" for id_ in arrived - wanted)

    def audit(self):
        if self._positions != list(range(1, len(self._positions) + 1)):
            yield "The log has a gap"
        result = self._site.run("audit", "verify", timeout=600)
        if result.returncode:
            yield result.stderr.splitlines()[-1]


def live_lists(lists):
    return [f"{each.name} differs from a fresh query" for each in lists if each.window != each.fresh()]


def lateness(firing):
    fired_at, due_at = (datetime.fromisoformat(firing["data"][name]) for name in ("firedAt", "dueAt"))
    return (fired_at - due_at).total_seconds()
