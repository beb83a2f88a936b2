"""Entering and leaving steps, and what a step does when its time runs out."""

from typing import Any

from msgspec.structs import replace

from casework.approvals.model import (
    PORTS,
    Approval,
    ApprovalStatus,
    Decision,
    Port,
    Seat,
    TimeoutBehavior,
    Vote,
)
from casework.approvals.seats import MAX_SEATS, Holder, holders, profile, seat, vacate
from casework.change import Change
from casework.deadlines.durations import Duration
from casework.events import APPROVAL

_ENDINGS = {
    Port.APPROVED: ApprovalStatus.APPROVED,
    Port.REJECTED: ApprovalStatus.REJECTED,
    Port.TIMEOUT: ApprovalStatus.TIMED_OUT,
}
_RAN_OUT = ("expired", "The time to decide ran out")
_NO_ESCALATION_ACTOR = (
    "The escalation actor resolves to nobody, to the requester, or to someone who has already answered."
)


def emit(change: Change, approval: Approval, event: str, **data: Any) -> str:
    return change.emit(APPROVAL + event, approval.id, data, approval_id=approval.id).id


def unworkable(approval: Approval, found: list[Holder]) -> tuple[str, str] | None:
    """The field at fault and why, if the current step could never be decided by these holders."""
    quorum = approval.step.quorum
    if not found:
        return "approvers", "The approvers resolve to nobody but the requester or deactivated people."
    if len(found) > MAX_SEATS:
        return "approvers", f"The approvers fill {len(found):,} seats; the limit is {MAX_SEATS}."
    if quorum is not None and quorum > len(found):
        return "quorum", f"The quorum is {quorum}, but the approvers fill only {len(found)} of the seats."
    return None


def enter(change: Change, approval: Approval, step_id: str) -> Approval:
    approval = replace(approval, step_id=step_id, is_escalated=False, expires_at=None)
    found = holders(change, approval, approval.step.approvers)
    if fault := unworkable(approval, found):
        return finish(change, approval, ApprovalStatus.FAILED, reason=fault[1])
    approval = _set_expiry(change, approval, approval.step.timeout)
    emit(
        change,
        approval,
        "step_started",
        stepId=step_id,
        approvers=_actors(found),
        expiresAt=approval.expires_at,
    )
    return seat(change, approval, found)


def leave(
    change: Change, approval: Approval, port: Port, vote: Vote | None, reason: str | None = None
) -> Approval:
    if vote and not vote.is_automatic:
        approval = vacate(change, approval, "not_needed", "The step was settled by others")
    else:
        approval = vacate(change, approval, *_RAN_OUT)
    if next_step := approval.step.after(port):
        return enter(change, approval, next_step)
    return finish(change, replace(approval, port=port), _ENDINGS[port], vote, reason)


def finish(
    change: Change,
    approval: Approval,
    status: ApprovalStatus,
    vote: Vote | None = None,
    reason: str | None = None,
) -> Approval:
    approval = replace(approval, status=status, reason=reason, finished_at=change.now, remind_at=())
    person = vote.decided_by_id if vote else change.actor.id if status is ApprovalStatus.CANCELLED else None
    emit(
        change,
        approval,
        "finished",
        status=status.name,
        port=approval.port,
        stepId=approval.step_id,
        decidedBy=person,
        automatic=person is None,
        reason=reason,
        subjectType=approval.subject_type,
        subjectId=approval.subject_id,
    )
    return approval


def cast(change: Change, approval: Approval, vote: Vote, task_id: str | None = None) -> Approval:
    emit(
        change,
        approval,
        "decided",
        stepId=vote.step_id,
        taskId=task_id,
        decision=vote.decision.name,
        decidedBy=vote.decided_by_id,
        automatic=vote.is_automatic,
        comment=vote.comment,
    )
    return replace(approval, decisions=(*approval.decisions, vote))


def remind(change: Change, approval: Approval) -> Approval:
    """One reminder stands for all that are overdue."""
    waiting = approval.waiting
    emit(
        change,
        approval,
        "reminded",
        stepId=approval.step_id,
        approvers=_actors(waiting),
        taskIds=[place.task_id for place in waiting],
        expiresAt=approval.expires_at,
    )
    return replace(approval, remind_at=tuple(time for time in approval.remind_at if time > change.now))


def expire(change: Change, approval: Approval) -> Approval:
    step, waiting = approval.step, approval.waiting
    behavior, reason = step.timeout_behavior, None
    found: list[Holder] = []
    if approval.is_escalated:
        reason = "The escalation expired too."
    elif behavior is TimeoutBehavior.ESCALATE and step.escalation_actor:
        first = next((place.user_id for place in waiting if place.user_id), None)
        found = holders(change, approval, (step.escalation_actor,), approver=profile(change, first))[:1]
        reason = None if found else _NO_ESCALATION_ACTOR
    actors = {"originalActors": _actors(waiting), "escalationActors": _actors(found)}
    change.cause = emit(
        change,
        approval,
        "expired",
        stepId=step.id,
        behavior=behavior.name,
        wasEscalated=approval.is_escalated,
        dueAt=approval.expires_at,
        reason=reason,
        **actors,
    )

    if found:
        approval = vacate(change, approval, "escalated", "Escalated due to timeout")
        approval = _set_expiry(
            change, replace(approval, is_escalated=True), step.escalation_duration or step.timeout
        )
        emit(change, approval, "escalated", stepId=step.id, expiresAt=approval.expires_at, **actors)
        return seat(change, approval, found)
    if behavior is TimeoutBehavior.FAIL:
        approval = vacate(change, approval, *_RAN_OUT)
        return finish(change, approval, ApprovalStatus.FAILED, reason="Nobody decided in time.")
    if behavior in (TimeoutBehavior.AUTO_APPROVE, TimeoutBehavior.AUTO_REJECT):
        decision = Decision.APPROVE if behavior is TimeoutBehavior.AUTO_APPROVE else Decision.REJECT
        vote = Vote(step.id, decision, change.now, None)
        return leave(change, cast(change, approval, vote), PORTS[decision], vote)
    return leave(change, approval, Port.TIMEOUT, None, reason)


def _set_expiry(change: Change, approval: Approval, timeout: Duration | None) -> Approval:
    if timeout is None:
        return replace(approval, expires_at=None, remind_at=())
    calendar, step = change.policy.calendar, approval.step
    expires_at = calendar.add(change.now, timeout, step.clock)
    times = {calendar.before(expires_at, offset) for offset in step.reminders}
    return replace(
        approval, expires_at=expires_at, remind_at=tuple(sorted(t for t in times if t > change.now))
    )


def _actors(places: list[Holder] | list[Seat]) -> list[dict[str, str | None]]:
    return [{"user": place.user_id} if place.user_id else {"group": place.group} for place in places]
