"""Approvals."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import ID
from strawberry.scalars import JSON

from casework.approvals import model
from casework.approvals.commands import CancelApproval, DecideApproval, RequestApproval
from casework.deadlines.calendar import ClockKind
from casework.deadlines.durations import Duration
from casework.errors import not_found
from casework.feed.watches import LiveQuery, Watcher
from casework.store.lists import read_tasks
from casework.store.records import APPROVALS
from casework.tasks.visibility import can_see_approval
from casework_schema.context import Context, Info
from casework_schema.fields import argument, describe_enum, field, given, optional, resolver, subscription
from casework_schema.payloads import Idempotent, Payload, mutation, result
from casework_schema.people import User, person
from casework_schema.tasks import Task

describe_enum(
    model.ApprovalStatus,
    "ApprovalStatus",
    "How an approval stands.",
    PENDING="Waiting for a decision.",
    APPROVED="Its last step was approved.",
    REJECTED="Its last step was rejected.",
    TIMED_OUT="Its last step left by the timeout port.",
    FAILED="A step ran out of time under `FAIL`, or had nobody to decide it.",
    CANCELLED="The requester or an admin called it off.",
)
describe_enum(
    model.Strategy,
    "ApprovalStrategy",
    "How a step's answers are counted.",
    ANY="Approved by the first approval; rejected once everyone has rejected.",
    ALL="Approved once everyone has approved; rejected by the first rejection.",
    QUORUM="Approved by `quorum` approvals; rejected once too few seats remain.",
)
describe_enum(
    model.TimeoutBehavior,
    "TimeoutBehavior",
    "What a step does when its time runs out.",
    ESCALATE="Goes to `escalationActor`, once, with a fresh deadline.",
    AUTO_APPROVE="Is approved automatically.",
    AUTO_REJECT="Is rejected automatically.",
    TIME_OUT="Leaves by the timeout port.",
    FAIL="Ends the approval as `FAILED`.",
)
describe_enum(model.Decision, "Decision", "An approver's answer.", APPROVE="Yes.", REJECT="No.")
describe_enum(
    model.Port,
    "ApprovalPort",
    "The exit that a step took.",
    APPROVED="It was approved.",
    REJECTED="It was rejected.",
    TIMEOUT="Its time ran out.",
)


@strawberry.type(description="One answer, by a person or by the system on a timeout.")
class ApprovalDecision:
    step_id: str = field("The step that it answered.")
    decision: model.Decision = field("The answer.")
    time: datetime = field("When it was given.")
    decided_by_id: ID | None = field("Who gave it. Always null when automatic.")
    is_automatic: bool = field("Whether a timeout gave it.")
    comment: str | None = field("What they said.")


@strawberry.type(description="A request that waits until people decide or time runs out.")
class Approval:
    id: ID = field("Its id.")
    title: str = field("What is asked.")
    description: str | None = field("More about it.")
    subject_type: str | None = field("The kind of thing it is about.")
    subject_id: ID | None = field("The id of the thing it is about.")
    context: JSON | None = field("What the requester attached.")
    requester_id: ID = field("Who asked.")
    status: model.ApprovalStatus = field("How it stands.")
    step_id: str = field("Its current step, or its last.")
    port: model.Port | None = field("The exit that it finished by. Null if pending, failed or cancelled.")
    reason: str | None = field("Why it failed, timed out or was cancelled.")
    is_escalated: bool = field("Whether the step has been escalated.")
    expires_at: datetime | None = field("When the step's time runs out.")
    created_at: datetime = field("When it was requested.")
    finished_at: datetime | None = field("When it finished.")
    decisions: list[ApprovalDecision] = field("Every answer so far, oldest first.")

    @resolver("Who asked, from the directory.", User)
    @staticmethod
    def requester(root: model.Approval, info: Info) -> Any:
        return person(info.context, root.requester_id)

    @resolver("The tasks of all its steps so far, oldest first.", list[Task])
    @staticmethod
    async def tasks(root: model.Approval, info: Info) -> Any:
        async def read(groups: list[tuple[str, ...]]) -> dict[Any, Any]:
            found = await read_tasks(
                info.context.service.db, None, {task_id for ids in groups for task_id in ids}
            )
            return {ids: [found[task_id] for task_id in ids] for ids in groups}

        return await info.context.load("approval tasks", root.task_ids, read)


@strawberry.type(description="The result of a mutation on an approval.")
class ApprovalPayload(Payload):
    approval: Approval | None = result("The approval afterwards; null if refused.", Approval | None)


@strawberry.input(one_of=True, description="Who is asked. Give exactly one.")
class ActorInput:
    user: ID | None = optional("A person.")
    group: str | None = optional("A group: one seat, filled by the first member to answer.")
    expression: str | None = optional(
        "CEL over `context`, `requester` and, when escalating, `approver`, giving user ids."
    )


@strawberry.input(description="One step of an approval.")
class ApprovalStepInput:
    id: str = field("Its name, unique in the approval.")
    approvers: list[ActorInput] = field("Who is asked.")
    strategy: model.Strategy | None = optional("How answers are counted; `ANY` unless given.")
    quorum: int | None = optional("For `QUORUM`, how many approvals it takes.")
    timeout: Duration | None = optional("How long they have. Without it the step waits for ever.")
    timeout_behavior: model.TimeoutBehavior | None = optional("What happens then; `FAIL` unless given.")
    clock: ClockKind | None = optional("Which time the timeouts count; `CALENDAR` unless given.")
    escalation_actor: ActorInput | None = optional(
        "For `ESCALATE`, who is asked next. Resolved at that time."
    )
    escalation_duration: Duration | None = optional("How long they have; `timeout` unless given.")
    reminders: list[Duration] | None = optional("Remind those yet to answer, each this long before expiry.")
    on_approved: str | None = optional("The next step if approved. With none, the approval ends.")
    on_rejected: str | None = optional("The next step if rejected. With none, the approval ends.")
    on_timeout: str | None = optional("The next step by the timeout port. With none, the approval ends.")


@strawberry.input(description="A new approval.")
class RequestApprovalInput(Idempotent):
    title: str = field("What is asked, up to 200 characters.")
    description: str | None = optional("More about it, up to 2,000 characters.")
    subject_type: str | None = optional("The kind of thing it is about.")
    subject_id: ID | None = optional("The id of the thing it is about.")
    context: JSON | None = optional("Anything that approvers or expressions need.")
    steps: list[ApprovalStepInput] = field("A graph without cycles, starting at the first.")


@strawberry.input(description="An answer to an approval task.")
class DecideApprovalInput(Idempotent):
    task_id: ID = field("The caller's approval task.")
    decision: model.Decision = field("The answer. It is final.")
    comment: str | None = optional("Up to 2,000 characters.")


@strawberry.input(description="An approval to call off.")
class CancelApprovalInput(Idempotent):
    id: ID = field("The approval.")
    reason: str | None = optional("Why.")


def _step(step: ApprovalStepInput) -> model.Step:
    values = {name: value for name, value in given(step).items() if value is not None}
    values["approvers"] = tuple(model.Actor(**given(actor)) for actor in step.approvers)
    if step.escalation_actor:
        values["escalation_actor"] = model.Actor(**given(step.escalation_actor))
    return model.Step(**values)


def _request(steps: tuple[ApprovalStepInput, ...], **values: Any) -> RequestApproval:
    return RequestApproval(steps=tuple(map(_step, steps)), **values)


async def _visible(context: Context, approval_id: str) -> model.Approval | None:
    approval = (await APPROVALS.read(context.service.db, [approval_id])).get(approval_id)
    return approval if approval and can_see_approval(context.caller, approval) else None


ApprovalId = Annotated[ID, argument("The approval's id.")]


@strawberry.type
class Query:
    @resolver("One approval; null if it does not exist or the caller may not see it.", Approval | None)
    @staticmethod
    async def approval(info: Info, id: ApprovalId) -> model.Approval | None:
        return await _visible(info.context, id)


@strawberry.type
class Mutation:
    request_approval: ApprovalPayload = mutation(
        RequestApprovalInput, _request, ApprovalPayload, "Ask people to decide something."
    )
    decide_approval: ApprovalPayload = mutation(
        DecideApprovalInput,
        lambda task_id, **values: DecideApproval(id=task_id, **values),
        ApprovalPayload,
        "Answer an approval task.",
    )
    cancel_approval: ApprovalPayload = mutation(
        CancelApprovalInput,
        CancelApproval,
        ApprovalPayload,
        "Call off an approval, as its requester or an admin.",
    )


@strawberry.type
class Subscription:
    @subscription("One approval, now and after each change. It ends when the approval finishes.")
    @staticmethod
    async def approval_updated(info: Info, id: ApprovalId) -> AsyncGenerator[Approval]:
        context = info.context
        if await _visible(context, id) is None:
            raise not_found("approval")

        async def updates() -> AsyncGenerator[Any]:
            query = LiveQuery(object(), [("approval", id)], lambda: _visible(context, id))
            with Watcher(context.service.feed, query) as watcher:
                while approval := await watcher.next():
                    yield approval
                    if approval.status is not model.ApprovalStatus.PENDING:
                        return

        return updates()
