"""The event log, and events from other systems."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import strawberry
from strawberry import ID
from strawberry.scalars import JSON

from casework.feed.streams import stream_events
from casework.intake.commands import PublishEvent
from casework.intake.model import Disposition
from casework.store import log
from casework.store.paging import page_size
from casework_schema.context import Info
from casework_schema.fields import (
    After,
    First,
    argument,
    describe_enum,
    field,
    given,
    optional,
    resolver,
    subscription,
)
from casework_schema.lists import PageInfo
from casework_schema.payloads import Outcome, Payload, run
from casework_schema.people import User, person
from casework_schema.tasks import Task

describe_enum(
    Disposition,
    "EventDisposition",
    "What became of an event from another system.",
    APPLIED="It changed tasks, or what is known of its application.",
    DUPLICATE="One with the same source and id came before.",
    IGNORED="It is of an unknown type, or was overtaken by a later one.",
)


def _logged(name: str, description: str, graphql_type: Any) -> Any:
    def read(root: log.Entry) -> Any:
        return getattr(root.event, name)

    return field(description, graphql_type, resolver=read)


@strawberry.type(description="Something that happened. The log has no gaps, and is never edited.")
class Event:
    id: ID = _logged("id", "Its id.", ID)
    cursor: str = field("Its place in the log, for `after`.")
    type: str = _logged("type", "What happened, such as `workflow.task.claimed`.", str)
    time: datetime = _logged("time", "When.", datetime)
    subject: ID = _logged("subject", "The id of its task or approval.", ID)
    actor_id: ID = _logged("actor_id", "Who did it; `system` for a timer.", ID)
    causation_id: ID | None = _logged("causation_id", "The id of the event that caused it.", ID | None)
    policy_id: ID = _logged("policy_id", "The policy that it was decided under. See `policy`.", ID)
    data: JSON | None = _logged("data", "Details, which depend on its type.", JSON | None)
    task: Task | None = field("Its task, as it is now.")

    @resolver("Who did it, from the directory.", User)
    @staticmethod
    def actor(root: log.Entry, info: Info) -> Any:
        return person(info.context, root.event.actor_id)


class _Page(NamedTuple):
    nodes: list[log.Entry]
    page_info: PageInfo


@strawberry.type(description="An event and its place in the log.")
class EventEdge:
    cursor: str = field("Its place, for `after`.")

    @resolver("The event.", Event)
    @staticmethod
    def node(root: log.Entry) -> log.Entry:
        return root


@strawberry.type(description="A page of events.")
class EventConnection:
    nodes: list[Event] = field("The events, oldest first.")
    page_info: PageInfo = field("How to go on from here.")

    @resolver("The events with their cursors.", list[EventEdge])
    @staticmethod
    def edges(root: _Page) -> list[log.Entry]:
        return root.nodes


@strawberry.input(description="Which events. All that is given must hold.")
class EventFilter:
    subject: ID | None = optional("About this task or approval.")
    queue_id: ID | None = optional("About a task that was in this queue just before or after.")
    types: list[str] | None = optional("Of any of these types, written in full.")


Filter = Annotated[EventFilter | None, argument("Which events.")]


def _filter(where: EventFilter | None) -> log.EventFilter:
    values = given(where) if where else {}
    types = values.pop("types", None)
    return log.EventFilter(types=None if types is None else frozenset(types), **values)


@strawberry.type(description="The result of publishing an event.")
class PublishEventPayload(Payload):
    @resolver("What became of it; null if refused.")
    @staticmethod
    def disposition(root: Outcome) -> Disposition | None:
        return root.result.disposition if root.result else None

    @resolver("Why.")
    @staticmethod
    def reason(root: Outcome) -> str | None:
        return root.result.reason if root.result else None


@strawberry.type
class Query:
    @resolver("The events of the tasks and approvals that the caller may see, oldest first.", EventConnection)
    @staticmethod
    async def events(info: Info, filter: Filter = None, first: First = None, after: After = None) -> _Page:
        db, size = info.context.service.db, page_size("first", first)
        position = 0 if after is None else await log.position_of(db, after)
        found = await log.read_events(db, info.context.caller, _filter(filter), position, size + 1)
        nodes = found[:size]
        page_info = PageInfo(
            has_next_page=len(found) > size,
            has_previous_page=after is not None,
            start_cursor=nodes[0].cursor if nodes else None,
            end_cursor=nodes[-1].cursor if nodes else None,
        )
        return _Page(nodes, page_info)


@strawberry.type
class Mutation:
    @resolver("Tell Casework of something that happened in another system.", PublishEventPayload)
    @staticmethod
    async def publish_event(
        info: Info, event: Annotated[JSON, argument("One CloudEvent in its JSON form.")]
    ) -> Outcome:
        return await run(info, PublishEvent(event=event))


@strawberry.type
class Subscription:
    @subscription("Each new event. With `after`: all since then, and on, with no gap and no repeat.")
    @staticmethod
    async def event_added(info: Info, filter: Filter = None, after: After = None) -> AsyncGenerator[Event]:
        service, where = info.context.service, _filter(filter)
        position = (
            (await service.look()).position if after is None else await log.position_of(service.db, after)
        )
        entries: AsyncGenerator[Any] = stream_events(service.feed, info.context.caller, where, position)
        return entries
