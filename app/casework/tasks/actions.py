"""The table of actions, and the guard that reads it."""

from enum import Enum, StrEnum, auto
from functools import cache
from typing import NamedTuple

from casework.auth.callers import STAFF, Caller, Role
from casework.errors import ErrorCode, Refusal
from casework.tasks.model import DETERMINATION, OPEN, WAITING, Status, Task


class Action(StrEnum):
    CLAIM = "claim"
    COMPLETE = "complete"
    RELEASE = "release"
    ESCALATE = "escalate"
    DE_ESCALATE = "de-escalate"
    CANCEL = "cancel"
    REOPEN = "reopen"
    AWAIT_CLIENT = "await-client"
    AWAIT_VERIFICATION = "await-verification"
    RESUME = "resume"
    AUTO_RESUME = "auto-resume"
    SLA_ESCALATE = "sla-escalate"
    AUTO_CANCEL = "auto-cancel"
    SUBMIT_FOR_REVIEW = "submit-for-review"
    APPROVE = "approve"
    RETURN_TO_WORKER = "return-to-worker"
    ASSIGN = "assign"
    SET_PRIORITY = "set-priority"
    DECIDE = "decide"


class Who(Enum):
    STAFF = "a case worker or supervisor"
    ASSIGNEE = "the assignee"
    SUPERVISOR = "a supervisor"
    SYSTEM = "system"


class Rule(NamedTuple):
    sources: dict[Who, frozenset[Status]]  # the states in which each kind of caller may act
    target: Status | None  # none leaves the state as it is
    event: str


def _may(*who: Who, states: frozenset[Status]) -> dict[Who, frozenset[Status]]:
    return dict.fromkeys(who, states)


_PENDING = frozenset({Status.PENDING})
_WORKING = frozenset({Status.IN_PROGRESS})
_ESCALATED = frozenset({Status.ESCALATED})
_CANCELLED = frozenset({Status.CANCELLED})
_IN_REVIEW = frozenset({Status.PENDING_REVIEW})
_ON_CLIENT = frozenset({Status.AWAITING_CLIENT})
_ON_VERIFICATION = frozenset({Status.AWAITING_VERIFICATION})
_ACTIVE = _PENDING | _WORKING | _ESCALATED
_ASSIGNEE, _SUPERVISOR, _SYSTEM = Who.ASSIGNEE, Who.SUPERVISOR, Who.SYSTEM

RULES = {
    Action.CLAIM: Rule(_may(Who.STAFF, states=_PENDING), Status.IN_PROGRESS, "claimed"),
    Action.COMPLETE: Rule(_may(_ASSIGNEE, _SYSTEM, states=_WORKING), Status.COMPLETED, "completed"),
    Action.RELEASE: Rule(_may(_ASSIGNEE, _SUPERVISOR, states=_WORKING), Status.PENDING, "released"),
    Action.ESCALATE: Rule(
        {_ASSIGNEE: _WORKING, _SUPERVISOR: _PENDING | _WORKING}, Status.ESCALATED, "escalated"
    ),
    Action.DE_ESCALATE: Rule(_may(_SUPERVISOR, states=_ESCALATED), Status.PENDING, "de-escalated"),
    Action.CANCEL: Rule(_may(_SUPERVISOR, _SYSTEM, states=_ACTIVE), Status.CANCELLED, "cancelled"),
    Action.REOPEN: Rule(_may(_SUPERVISOR, states=_CANCELLED), Status.PENDING, "reopened"),
    Action.AWAIT_CLIENT: Rule(_may(_ASSIGNEE, states=_WORKING), Status.AWAITING_CLIENT, "awaiting_client"),
    Action.AWAIT_VERIFICATION: Rule(
        _may(_ASSIGNEE, states=_WORKING), Status.AWAITING_VERIFICATION, "awaiting_verification"
    ),
    Action.RESUME: Rule(_may(_ASSIGNEE, _SUPERVISOR, states=WAITING), Status.IN_PROGRESS, "resumed"),
    Action.AUTO_RESUME: Rule(_may(_SYSTEM, states=_ON_VERIFICATION), Status.IN_PROGRESS, "resumed"),
    Action.SLA_ESCALATE: Rule(_may(_SYSTEM, states=_ACTIVE), Status.ESCALATED, "escalated"),
    Action.AUTO_CANCEL: Rule(_may(_SYSTEM, states=_ON_CLIENT), Status.CANCELLED, "cancelled"),
    Action.SUBMIT_FOR_REVIEW: Rule(
        _may(_ASSIGNEE, _SYSTEM, states=_WORKING | _ESCALATED), Status.PENDING_REVIEW, "submitted_for_review"
    ),
    Action.APPROVE: Rule(_may(_SUPERVISOR, _SYSTEM, states=_IN_REVIEW), Status.COMPLETED, "approved"),
    Action.RETURN_TO_WORKER: Rule(
        _may(_SUPERVISOR, _SYSTEM, states=_IN_REVIEW), Status.IN_PROGRESS, "returned_to_worker"
    ),
    Action.ASSIGN: Rule(_may(_SUPERVISOR, states=OPEN), None, "assigned"),
    Action.SET_PRIORITY: Rule(_may(_SUPERVISOR, states=OPEN), None, "priority_changed"),
}

# On an approval task, "assignee" also covers the members of the group it is offered to.
APPROVAL_RULES = {
    Action.ASSIGN: Rule(_may(_ASSIGNEE, _SUPERVISOR, states=_PENDING), None, "assigned"),
    Action.SET_PRIORITY: Rule(_may(_ASSIGNEE, _SUPERVISOR, states=_PENDING), None, "priority_changed"),
    Action.DECIDE: Rule(_may(_ASSIGNEE, states=_PENDING), Status.COMPLETED, "completed"),
}

_ROLES = {
    Who.STAFF: STAFF,
    Who.ASSIGNEE: STAFF,
    Who.SUPERVISOR: frozenset({Role.SUPERVISOR}),
    Who.SYSTEM: frozenset({Role.SYSTEM}),
}


class Objection(Enum):
    ROLE = auto()
    KIND = auto()
    STATE = auto()
    NOT_HOLDER = auto()
    TAKEN = auto()
    SUPERVISORS_ONLY = auto()
    OWN_WORK = auto()


class _Standing(NamedTuple):
    """All that the guard looks at. There are few of these, so its answers are cached."""

    roles: frozenset[Role]
    status: Status
    is_approval: bool
    is_determination: bool
    holds: bool
    is_unassigned: bool
    is_barred: bool
    did_the_work: bool


def _standing(task: Task, caller: Caller) -> _Standing:
    return _Standing(
        caller.roles,
        task.status,
        task.approval_id is not None,
        task.task_type == DETERMINATION,
        task.assigned_to_id == caller.id or task.group in caller.groups,
        task.assigned_to_id is None,
        caller.id in task.barred_ids,
        task.work_by_id == caller.id,
    )


def rule_for(action: Action, is_approval: bool) -> Rule:
    """The rule for this kind of task or, where it has none, the other kind's."""
    rules, others = (APPROVAL_RULES, RULES) if is_approval else (RULES, APPROVAL_RULES)
    return rules.get(action) or others[action]


@cache
def _objection(action: Action, standing: _Standing) -> Objection | None:
    sources = rule_for(action, standing.is_approval).sources
    could = [who for who in sources if _ROLES[who] & standing.roles]
    if not could:
        return Objection.ROLE
    if action not in (APPROVAL_RULES if standing.is_approval else RULES):
        return Objection.KIND
    if not any(standing.status in states for states in sources.values()):
        return Objection.STATE
    may = [
        who for who in could if standing.status in sources[who] and (who is not _ASSIGNEE or standing.holds)
    ]
    if not may:
        return Objection.NOT_HOLDER
    if _SYSTEM in may:
        return None
    if action is Action.CLAIM and not (standing.holds or standing.is_unassigned):
        return Objection.TAKEN
    if standing.is_determination and action in (Action.CLAIM, Action.COMPLETE, Action.APPROVE):
        if Role.SUPERVISOR not in standing.roles:
            return Objection.SUPERVISORS_ONLY
        if standing.is_barred:
            return Objection.OWN_WORK
    if action is Action.APPROVE and standing.did_the_work:
        return Objection.OWN_WORK
    if standing.is_approval and standing.is_barred and action is not Action.SET_PRIORITY:
        return Objection.OWN_WORK
    return None


@cache
def _available(standing: _Standing) -> tuple[Action, ...]:
    return tuple(action for action in Action if _objection(action, standing) is None)


def available_actions(task: Task, caller: Caller) -> tuple[Action, ...]:
    return _available(_standing(task, caller))


def objection(task: Task, action: Action, caller: Caller) -> Objection | None:
    return _objection(action, _standing(task, caller))


def refusal(task: Task, action: Action, why: Objection) -> Refusal:
    rule = rule_for(action, task.approval_id is not None)
    state = task.status.replace("_", " ")
    match why:
        case Objection.KIND:
            kind = "an approval" if task.approval_id else "a casework"
            return Refusal(ErrorCode.INVALID_STATE, f"Cannot {action} {kind} task.")
        case Objection.STATE if action is Action.CLAIM and task.is_open and task.assigned_to_id:
            return Refusal(ErrorCode.INVALID_STATE, f"Already claimed by {task.assigned_to_id}, and {state}.")
        case Objection.STATE:
            return Refusal(ErrorCode.INVALID_STATE, f"Cannot {action} a task that is {state}.")
        case Objection.ROLE:
            message = f"Only {' or '.join(who.value for who in rule.sources)} may {action} a task."
        case Objection.NOT_HOLDER:
            allowed = " or ".join(who.value for who, states in rule.sources.items() if task.status in states)
            message = f"Only {allowed} may {action} a task that is {state}."
        case Objection.TAKEN:
            message = f"The task is assigned to {task.assigned_to_id}."
        case Objection.SUPERVISORS_ONLY:
            message = f"Only a supervisor may {action} a determination approval."
        case Objection.OWN_WORK if task.approval_id:
            message = "Nobody decides their own request or fills two seats of a step."
        case Objection.OWN_WORK:
            message = "Nobody approves their own work."
    return Refusal(ErrorCode.FORBIDDEN, message)
