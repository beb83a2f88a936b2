"""Requesting, deciding and cancelling an approval, and firing its timers."""

from typing import Any

from casework.approvals import steps
from casework.approvals.model import PORTS, Approval, ApprovalStatus, Decision, Step, Vote
from casework.approvals.seats import fill, holders, tally, update_bars, vacate
from casework.approvals.validation import check_context, check_steps
from casework.auth.callers import Caller
from casework.change import Change, Command, Needs
from casework.checks import LONG, optional_id, optional_text, required_text
from casework.errors import ErrorCode, Refusal, forbidden, invalid, not_found, wrong_state
from casework.tasks.access import TaskCommand
from casework.tasks.actions import Action
from casework.tasks.lifecycle import perform
from casework.tasks.visibility import can_see_approval


class RequestApproval(Command, frozen=True, kw_only=True):
    returns = Approval
    title: str
    steps: tuple[Step, ...]
    description: str | None = None
    subject_type: str | None = None
    subject_id: str | None = None
    context: Any = None

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.directory = True

    def decide(self, change: Change) -> Approval:
        actor = change.actor
        if not (actor.is_staff or actor.is_system or (actor.abilities and actor.abilities.request_approvals)):
            raise forbidden("Only staff, system or a key with that ability may request an approval.")
        required_text("title", self.title)
        optional_text("description", self.description, LONG)
        optional_text("subjectType", self.subject_type)
        optional_id("subjectId", self.subject_id)
        check_context(self.context)
        check_steps(self.steps, actor.id, change.policy.calendar, change.now)
        first = self.steps[0]
        approval = Approval(
            change.new_id(),
            self.title,
            actor.id,
            self.steps,
            change.now,
            self.description,
            self.subject_type,
            self.subject_id,
            self.context,
            viewers=(f"requester:{actor.id}",),
            step_id=first.id,
        )
        if fault := steps.unworkable(approval, holders(change, approval, first.approvers)):
            raise invalid(f"steps.0.{fault[0]}", fault[1])
        subject = {"subjectType": self.subject_type, "subjectId": self.subject_id}
        steps.emit(change, approval, "requested", title=self.title, description=self.description, **subject)
        return change.put(steps.enter(change, approval, first.id))


class DecideApproval(TaskCommand, frozen=True, kw_only=True):
    returns = Approval
    decision: Decision
    comment: str | None = None

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.tasks.add(self.id)
        needs.directory = True

    def decide(self, change: Change) -> Approval:
        task = self.visible_task(change)
        # The answer is the same whether or not the timer got here first.
        unanswered = task.is_open or task.outcome in ("expired", "escalated")
        if unanswered and task.expires_at is not None and change.now >= task.expires_at:
            raise Refusal(ErrorCode.EXPIRED, f"The time to decide ran out at {task.expires_at.isoformat()}.")
        task = self.task_for(change, Action.DECIDE)
        optional_text("comment", self.comment, LONG)
        approval = change.get(Approval, task.approval_id or "")
        assert approval is not None

        person = change.actor.id
        perform(change, task, Action.DECIDE, outcome=PORTS[self.decision].value, notes=self.comment)
        vote = Vote(approval.step_id, self.decision, change.now, person, self.comment)
        approval = steps.cast(change, fill(approval, task.id, person, self.decision), vote, task.id)
        decisions = [seat.decision for seat in approval.seats]
        port = PORTS[self.decision] if approval.is_escalated else tally(approval.step, decisions)
        return change.put(
            steps.leave(change, approval, port, vote) if port else update_bars(change, approval)
        )


class ApprovalCommand(Command, frozen=True, kw_only=True):
    returns = Approval
    id: str

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.records.add((Approval, self.id))
        needs.directory = True


class CancelApproval(ApprovalCommand, frozen=True, kw_only=True):
    reason: str | None = None

    def decide(self, change: Change) -> Approval:
        approval = change.get(Approval, self.id)
        if approval is None or not can_see_approval(change.actor, approval):
            raise not_found("approval")
        if not (change.actor.is_admin or change.actor.id == approval.requester_id):
            raise forbidden("Only the requester or an admin may cancel an approval.")
        if approval.status is not ApprovalStatus.PENDING:
            raise wrong_state(f"The approval has already finished as {approval.status.name}.")
        optional_text("reason", self.reason, LONG)
        approval = vacate(change, approval, "cancelled", self.reason or "The approval was cancelled")
        return change.put(steps.finish(change, approval, ApprovalStatus.CANCELLED, reason=self.reason))


class FireApprovalTimer(ApprovalCommand, frozen=True, kw_only=True):
    def decide(self, change: Change) -> None:
        approval = change.get(Approval, self.id)
        if approval is None:
            return
        if approval.due_at is not None and approval.due_at <= change.now:
            has_expired = approval.expires_at is not None and approval.expires_at <= change.now
            approval = (steps.expire if has_expired else steps.remind)(change, approval)
        change.put(approval)
