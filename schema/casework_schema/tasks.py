"""The Task type."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import strawberry
from strawberry import ID

from casework import policy
from casework.deadlines import clocks
from casework.deadlines.timers import timers
from casework.store.log import read_histories
from casework.store.paging import page_size
from casework.store.records import APPROVALS
from casework.tasks import model
from casework.tasks.actions import Action, available_actions
from casework.tasks.visibility import can_see_approval, can_see_task
from casework_schema.context import Context, Info
from casework_schema.deadlines import Sla, TaskClock, Timer
from casework_schema.fields import argument, describe_enum, field, resolver
from casework_schema.payloads import Payload, result
from casework_schema.people import User, person
from casework_schema.queues import Queue

if TYPE_CHECKING:
    from casework_schema.approvals import Approval
    from casework_schema.events import Event

LazyApproval = Annotated["Approval", strawberry.lazy("casework_schema.approvals")]
LazyEvent = Annotated["Event", strawberry.lazy("casework_schema.events")]

describe_enum(
    model.Status,
    "TaskStatus",
    "Where a task is in its lifecycle.",
    PENDING="Waiting to be claimed, or for an approval task, decided.",
    IN_PROGRESS="Being worked by its assignee.",
    COMPLETED="Finished, with an outcome.",
    ESCALATED="Flagged for a supervisor.",
    CANCELLED="Ended without being completed. A supervisor can reopen casework.",
    AWAITING_CLIENT="Paused until the client answers.",
    AWAITING_VERIFICATION="Paused until a verification comes back.",
    PENDING_REVIEW="Waiting for a supervisor to approve or return it.",
)
describe_enum(
    Action,
    "TaskAction",
    "Something that can be done to a task.",
    CLAIM="See `claimTask`.",
    COMPLETE="See `completeTask`.",
    RELEASE="See `releaseTask`.",
    ESCALATE="See `escalateTask`.",
    DE_ESCALATE="See `deEscalateTask`.",
    CANCEL="See `cancelTask`.",
    REOPEN="See `reopenTask`.",
    AWAIT_CLIENT="See `awaitClient`.",
    AWAIT_VERIFICATION="See `awaitVerification`.",
    RESUME="See `resumeTask`.",
    AUTO_RESUME="See `autoResumeTask`.",
    SLA_ESCALATE="See `slaEscalateTask`.",
    AUTO_CANCEL="See `autoCancelTask`.",
    SUBMIT_FOR_REVIEW="See `submitForReview`.",
    APPROVE="See `approveTask`.",
    RETURN_TO_WORKER="See `returnToWorker`.",
    ASSIGN="See `assignTask`.",
    SET_PRIORITY="See `setTaskPriority`.",
    DECIDE="See `decideApproval`.",
)


# A retry returns a task as it first was, perhaps to a caller who has since lost sight of it.
# So a resolver that reads more must check the caller against what it reads, not against `root`.
async def _visible_approval(context: Context, approval_id: str) -> Any:
    approval = await context.load("approval", approval_id, partial(APPROVALS.read, context.service.db))
    return approval if can_see_approval(context.caller, approval) else None


@strawberry.type(description="One piece of casework, or one approver's part in an approval.")
class Task:
    id: ID = field("Its id.")
    version: int = field("Rises with every change. See `expectedVersion`.")
    name: str = field("A short title.")
    description: str | None = field("What is to be done.")
    status: model.Status = field("Its state.")
    task_type: str | None = field("Its kind, such as `application_review`.")
    subject_type: str | None = field("The kind of thing it is about, such as `application`.")
    subject_id: ID | None = field("The id of the thing it is about.")
    program_type: str | None = field("Its benefit program, such as `snap`.")
    programs: list[str] = field("Its application's programs, else its own, in lower case.")
    parent_id: ID | None = field("The task that it follows up.")
    is_expedited: bool = field("Whether it is expedited.")
    priority: int = field("1 expedited, 2 high, 3 normal, 4 low.")
    assigned_to_id: ID | None = field("Who holds it.")
    outcome: str | None = field("How it ended.")
    completion_notes: str | None = field("The notes given on completing it.")
    filed_at: datetime | None = field("When its application was filed, if known.")
    created_at: datetime = field("When it was created.")
    updated_at: datetime = field("When it last changed.")
    claimed_at: datetime | None = field("When it was first claimed.")
    completed_at: datetime | None = field("When it was completed.")
    escalated_at: datetime | None = field("When it was escalated.")
    cancelled_at: datetime | None = field("When it was cancelled.")
    blocked_at: datetime | None = field("When it began to wait.")
    sla_types: list[str] = field("The SLA types chosen for it, beside those whose condition holds.")
    sla_deadline: datetime | None = field("The earliest pausable deadline in force.")
    statutory_deadline: datetime | None = field("The earliest date in law. No pause moves it.")
    next_deadline: datetime | None = field(
        "The earliest of `statutoryDeadline`, `slaDeadline` and `expiresAt`."
    )
    group: str | None = field("For an approval task, the group that it is offered to.")
    is_escalated: bool = field("For an approval task, whether it came from an escalation.")
    expires_at: datetime | None = field("For an approval task, when the time to decide runs out.")

    @resolver("Its queue. An approval task has none.", Queue | None)
    @staticmethod
    def queue(root: model.Task, info: Info) -> policy.Queue | None:
        queue = info.context.service.queues.get(root.queue_id or "")
        # A mutation can return a task that it has just sent out of the caller's sight.
        if queue is not None and queue.groups and not can_see_task(info.context.caller, root, None):
            return None
        return queue

    @resolver("Who holds it, from the directory.", User | None)
    @staticmethod
    def assignee(root: model.Task, info: Info) -> Any:
        return person(info.context, root.assigned_to_id)

    @resolver("Its clocks.", list[Sla])
    @staticmethod
    def slas(root: model.Task) -> list[TaskClock]:
        return [TaskClock(root, clock) for clock in clocks.running(root)]

    @resolver("Whether any of its SLAs is breached.")
    @staticmethod
    def is_breached(root: model.Task) -> bool:
        return clocks.is_breached(root)

    @resolver("What will happen unless somebody acts first, earliest first.", list[Timer])
    @staticmethod
    def timers(root: model.Task) -> Any:
        return timers(root)

    @resolver("What the caller can do to it now.", list[Action])
    @staticmethod
    def available_actions(root: model.Task, info: Info) -> tuple[Action, ...]:
        return available_actions(root, info.context.caller)

    @resolver("For an approval task, its approval.", LazyApproval | None)
    @staticmethod
    def approval(root: model.Task, info: Info) -> Any:
        return root.approval_id and _visible_approval(info.context, root.approval_id)

    @resolver(
        "Its latest events and comments, oldest first. `events` pages through all of them.", list[LazyEvent]
    )
    @staticmethod
    async def history(
        root: model.Task,
        info: Info,
        last: Annotated[int | None, argument("How many: 50 unless given, 500 at most.")] = None,
    ) -> Any:
        context, size = info.context, page_size("last", last)
        caller, db = context.caller, context.service.db
        entries = await context.load(("history", size), root.id, lambda ids: read_histories(db, ids, size))
        approval = await _visible_approval(context, root.approval_id) if root.approval_id else None
        return [entry for entry in entries if can_see_task(caller, entry.task, approval)]


@strawberry.type(description="The result of a mutation on a task.")
class TaskPayload(Payload):
    task: Task | None = result("The task afterwards; null if refused.", Task | None)
