"""Mutations on one task."""

from functools import partial
from typing import Any

import strawberry

from casework.deadlines.commands import ExtendSla, RemoveSla
from casework.tasks.actions import Action
from casework.tasks.assignment import Assign
from casework.tasks.commands import Act, ClaimNext, SetPriority
from casework.tasks.creation import CreateTask
from casework.tasks.editing import Comment, UpdateTask
from casework_schema import inputs
from casework_schema.payloads import mutation
from casework_schema.tasks import TaskPayload


def _command(input_type: type, command: Any, description: str) -> Any:
    return mutation(input_type, command, TaskPayload, description)


def _action(input_type: type, action: Action, description: str) -> Any:
    return _command(input_type, partial(Act, action=action), description)


@strawberry.type
class Mutation:
    create_task: TaskPayload = _command(
        inputs.CreateTaskInput, CreateTask, "Create a task: routed, prioritised and with its timers."
    )
    update_task: TaskPayload = _command(
        inputs.UpdateTaskInput, UpdateTask, "Edit an open task, as its assignee, a supervisor or system."
    )
    claim_task: TaskPayload = _action(
        inputs.ClaimTaskInput, Action.CLAIM, "Take a pending task and start on it."
    )
    claim_next_task: TaskPayload = _command(
        inputs.ClaimNextTaskInput,
        ClaimNext,
        "Claim the most urgent task that the caller may work, their own pending ones first. "
        "Task and error are both null when there is none.",
    )
    complete_task: TaskPayload = _action(
        inputs.CompleteTaskInput, Action.COMPLETE, "Finish a task in progress."
    )
    release_task: TaskPayload = _action(
        inputs.ReleaseTaskInput, Action.RELEASE, "Put a task in progress back in its queue."
    )
    escalate_task: TaskPayload = _action(
        inputs.EscalateTaskInput, Action.ESCALATE, "Flag a task for a supervisor."
    )
    de_escalate_task: TaskPayload = _action(
        inputs.DeEscalateTaskInput, Action.DE_ESCALATE, "Put an escalated task back in its queue."
    )
    cancel_task: TaskPayload = _action(
        inputs.CancelTaskInput, Action.CANCEL, "End a task without completing it."
    )
    reopen_task: TaskPayload = _action(
        inputs.ReopenTaskInput, Action.REOPEN, "Put a cancelled task back in its queue."
    )
    await_client: TaskPayload = _action(
        inputs.AwaitClientInput,
        Action.AWAIT_CLIENT,
        "Pause until the client answers. It is cancelled if they never do.",
    )
    await_verification: TaskPayload = _action(
        inputs.AwaitVerificationInput,
        Action.AWAIT_VERIFICATION,
        "Pause for a verification. It resumes if none comes.",
    )
    resume_task: TaskPayload = _action(inputs.ResumeTaskInput, Action.RESUME, "Go on with a waiting task.")
    auto_resume_task: TaskPayload = _action(
        inputs.AutoResumeTaskInput, Action.AUTO_RESUME, "As system, resume a task that awaits verification."
    )
    sla_escalate_task: TaskPayload = _action(
        inputs.SlaEscalateTaskInput, Action.SLA_ESCALATE, "As system, escalate a task over a deadline."
    )
    auto_cancel_task: TaskPayload = _action(
        inputs.AutoCancelTaskInput, Action.AUTO_CANCEL, "As system, cancel a task that awaits its client."
    )
    submit_for_review: TaskPayload = _action(
        inputs.SubmitForReviewInput, Action.SUBMIT_FOR_REVIEW, "Ask a supervisor to approve the work."
    )
    approve_task: TaskPayload = _action(
        inputs.ApproveTaskInput, Action.APPROVE, "Complete someone else's task that is in review."
    )
    return_to_worker: TaskPayload = _action(
        inputs.ReturnToWorkerInput, Action.RETURN_TO_WORKER, "Send a task in review back for more work."
    )
    assign_task: TaskPayload = _command(
        inputs.AssignTaskInput,
        Assign,
        "Give an open task to a person, a queue or both. Also hands over an approval task.",
    )
    set_task_priority: TaskPayload = _command(
        inputs.SetTaskPriorityInput, SetPriority, "Set an open task's priority by hand."
    )
    comment_on_task: TaskPayload = _command(
        inputs.CommentOnTaskInput, Comment, "Add a comment to a task's history."
    )
    extend_sla: TaskPayload = _command(
        inputs.ExtendSlaInput,
        ExtendSla,
        "As a supervisor, extend a pausable deadline. A statutory date stays.",
    )
    remove_sla: TaskPayload = _command(
        inputs.RemoveSlaInput,
        RemoveSla,
        "Remove or replace an SLA. It is the only way to drop a statutory one.",
    )
