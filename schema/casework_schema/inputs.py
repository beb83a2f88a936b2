"""The inputs of mutations on tasks."""

from datetime import datetime

import strawberry
from strawberry import ID

from casework.deadlines.durations import Duration
from casework_schema.fields import field, optional
from casework_schema.payloads import Idempotent


@strawberry.input(description="A new task.")
class CreateTaskInput(Idempotent):
    name: str = field("A short title, up to 200 characters.")
    description: str | None = optional("What is to be done, up to 2,000 characters.")
    task_type: str | None = optional("Its kind, such as `application_review`.")
    subject_type: str | None = optional("The kind of thing it is about.")
    subject_id: ID | None = optional(
        "The id of the thing it is about. A known application decides its routing."
    )
    program_type: str | None = optional("Its benefit program, such as `snap`.")
    is_expedited: bool | None = optional("Whether it is expedited.")
    queue_id: ID | None = optional("A queue, in place of routing. Supervisor or system only.")
    filed_at: datetime | None = optional("When its application was filed. Its SLAs count from then.")
    sla_types: list[str] | None = optional(
        "SLA types beside those whose condition holds. Supervisor or system only."
    )
    sla_deadline: datetime | None = optional("A deadline set by hand. Supervisor or system only.")


@strawberry.input
class TaskInput(Idempotent):
    id: ID = field("The task.")
    expected_version: int | None = optional("Refuse unless the task is at this version.")


@strawberry.input
class WithReason(TaskInput):
    reason: str = field("Why, up to 2,000 characters. It is kept in the event.")


@strawberry.input
class WithNotes(TaskInput):
    notes: str | None = optional("Up to 2,000 characters, kept in the event.")


@strawberry.input
class WithOutcome(WithNotes):
    outcome: str = field("How it ended, up to 200 characters.")


@strawberry.input(description="Changes to a task. Left out means unchanged; null clears.")
class UpdateTaskInput(TaskInput):
    name: str | None = optional("A short title. It cannot be cleared.")
    description: str | None = optional("What is to be done.")
    program_type: str | None = optional("Its benefit program. A change routes it again.")
    is_expedited: bool | None = optional("Becoming expedited raises its priority to 1.")
    queue_id: ID | None = optional("A queue that outlasts routing. Supervisor or system only.")
    sla_types: list[str] | None = optional(
        "Its chosen SLA types. A statutory clock stays until `removeSla`. Supervisor or system only."
    )
    sla_deadline: datetime | None = optional("A deadline set by hand. Supervisor or system only.")


@strawberry.input(description="Where to look for the next task.")
class ClaimNextTaskInput(Idempotent):
    queue_id: ID | None = optional("Only in this queue.")


@strawberry.input(description="A task to claim.")
class ClaimTaskInput(TaskInput): ...


@strawberry.input(description="A task to complete.")
class CompleteTaskInput(WithOutcome):
    create_follow_up: bool | None = optional("Also create a pending copy that keeps the statutory deadlines.")


@strawberry.input(description="A task to release.")
class ReleaseTaskInput(WithReason): ...


@strawberry.input(description="A task to escalate.")
class EscalateTaskInput(WithReason): ...


@strawberry.input(description="A task to de-escalate.")
class DeEscalateTaskInput(WithNotes): ...


@strawberry.input(description="A task to cancel.")
class CancelTaskInput(WithReason): ...


@strawberry.input(description="A task to reopen.")
class ReopenTaskInput(WithReason): ...


@strawberry.input(description="A task that must wait for its client.")
class AwaitClientInput(WithNotes): ...


@strawberry.input(description="A task that must wait for a verification.")
class AwaitVerificationInput(WithNotes): ...


@strawberry.input(description="A task to resume.")
class ResumeTaskInput(TaskInput): ...


@strawberry.input(description="A task whose verification has come.")
class AutoResumeTaskInput(TaskInput):
    causation_id: ID | None = optional("The id of the event that brought the result.")


@strawberry.input(
    description="A task to escalate over a deadline. The reason `sla_deadline_exceeded` records a breach."
)
class SlaEscalateTaskInput(WithReason): ...


@strawberry.input(description="A task whose client has not answered.")
class AutoCancelTaskInput(TaskInput): ...


@strawberry.input(description="A task to submit for review.")
class SubmitForReviewInput(WithNotes): ...


@strawberry.input(description="A task in review to approve.")
class ApproveTaskInput(WithOutcome): ...


@strawberry.input(description="A task in review to send back.")
class ReturnToWorkerInput(WithReason): ...


@strawberry.input(description="Where a task should go. Left out means unchanged; null clears.")
class AssignTaskInput(TaskInput):
    assigned_to_id: ID | None = optional("Its new holder, or their delegate while they are away.")
    queue_id: ID | None = optional("A queue that outlasts routing.")
    reason: str | None = optional("Why.")


@strawberry.input(description="A task's priority, which outlasts prioritising.")
class SetTaskPriorityInput(TaskInput):
    priority: int | None = optional("1 expedited, 2 high, 3 normal, 4 low. Null goes back to the rule.")
    reason: str | None = optional("Why.")


@strawberry.input(description="A comment on a task.")
class CommentOnTaskInput(TaskInput):
    text: str = field("Up to 2,000 characters.")


@strawberry.input(description="More time on an SLA's pausable deadline.")
class ExtendSlaInput(WithReason):
    type: str = field("Which of the task's SLAs.")
    by: Duration = field("How much more, on that SLA's own clock.")


@strawberry.input(description="An SLA that does not apply to a task after all.")
class RemoveSlaInput(WithReason):
    type: str = field("Which of the task's SLAs.")
    replace_with: str | None = optional("An SLA type to start in its place, counted from filing.")


@strawberry.input(description="Whose open work to move, and where.")
class HandOverWorkInput:
    from_user_id: ID = field("Who holds it now.")
    to_user_ids: list[ID] | None = optional(
        "Who shares it out, in turn by urgency. With nobody, it returns to its queues."
    )
    reason: str = field("Why.")
