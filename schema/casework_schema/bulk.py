"""Mutations on many tasks. One refusal does not stop the rest."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

import strawberry
from strawberry import ID

from casework.change import Command
from casework.checks import LONG, required_text
from casework.errors import Refusal, forbidden, invalid
from casework.store import lists
from casework.store.paging import MAX_PAGE
from casework.tasks.actions import Action
from casework.tasks.assignment import Assign, HandOver
from casework.tasks.commands import Act, SetPriority
from casework.tasks.model import OPEN
from casework_schema.context import Info
from casework_schema.fields import argument, field, given, resolver
from casework_schema.inputs import AssignTaskInput, CancelTaskInput, HandOverWorkInput, SetTaskPriorityInput
from casework_schema.payloads import Outcome, Payload, UserError, user_error
from casework_schema.tasks import TaskPayload


def _bulk(input_type: Any, command: Callable[..., Command], single: str) -> Any:
    async def resolve(info: Info, inputs: Any) -> list[Outcome]:
        commands = [command(**given(one)) for one in inputs]
        return list(
            map(Outcome, await info.context.service.writer.execute_many(commands, info.context.caller))
        )

    resolve.__annotations__["inputs"] = Annotated[list[input_type], argument("Up to 1,000.")]
    return field(
        f"`{single}` for each input, with one payload for each, in order.",
        list[TaskPayload],
        resolver=resolve,
    )


class _Left(NamedTuple):
    task_id: str
    error: UserError


@strawberry.type(description="A task that stayed where it was.")
class TaskRefusal:
    task_id: ID = field("Which task.")
    error: UserError = field("Why.")


class _HandedOver(NamedTuple):
    moved_ids: list[str]
    refused: list[_Left]
    error: UserError | None = None


@strawberry.type(description="The result of handing over a person's work.")
class HandOverWorkPayload(Payload):
    moved_ids: list[ID] = field("The tasks that moved.")
    refused: list[TaskRefusal] = field("The tasks that did not.")


@strawberry.type
class Mutation:
    assign_tasks: list[TaskPayload] = _bulk(AssignTaskInput, Assign, "assignTask")
    set_task_priorities: list[TaskPayload] = _bulk(SetTaskPriorityInput, SetPriority, "setTaskPriority")
    cancel_tasks: list[TaskPayload] = _bulk(CancelTaskInput, partial(Act, action=Action.CANCEL), "cancelTask")

    @resolver(
        "As a supervisor, move all that you can see of one person's open work. "
        "Waiting, in-review and approval tasks need a named recipient. It is safe to run again.",
        HandOverWorkPayload,
    )
    @staticmethod
    async def hand_over_work(
        info: Info, input: Annotated[HandOverWorkInput, argument("What to move.")]
    ) -> _HandedOver:
        service, caller = info.context.service, info.context.caller
        to_ids = tuple(input.to_user_ids or ())
        try:
            if not caller.is_supervisor:
                raise forbidden("Only a supervisor may hand over a person's work.")
            required_text("reason", input.reason, LONG)
            for to_id in to_ids:
                required_text("toUserIds", to_id)
            if input.from_user_id in to_ids:
                raise invalid("toUserIds", "The work cannot go to the person who has it.")
        except Refusal as refusal:
            return _HandedOver([], [], user_error(refusal))
        held = lists.task_list(caller, lists.TaskFilter(status=OPEN, assigned_to_id=input.from_user_id))
        ids = [task.id async for page in lists.read_all(service.db, held, MAX_PAGE) for task in page]
        commands = [
            HandOver(id=task_id, from_id=input.from_user_id, to_ids=to_ids, turn=turn, reason=input.reason)
            for turn, task_id in enumerate(ids)
        ]
        outcomes = dict(zip(ids, await service.writer.execute_many(commands, caller), strict=True))
        refused = {
            task_id: user_error(outcome)
            for task_id, outcome in outcomes.items()
            if isinstance(outcome, Refusal)
        }
        return _HandedOver(
            [task_id for task_id in ids if task_id not in refused], list(map(_Left._make, refused.items()))
        )
