"""Task lists: paged, and live."""

from collections.abc import AsyncGenerator, Iterable
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import strawberry
from strawberry import ID
from strawberry.types.nodes import SelectedField, Selection

from casework.errors import invalid
from casework.feed.live_lists import watch_list
from casework.feed.watches import LiveQuery, Watcher
from casework.store import lists
from casework.store.paging import page_size
from casework.tasks import model
from casework_schema.context import Info
from casework_schema.fields import (
    After,
    Before,
    First,
    Last,
    argument,
    describe_enum,
    field,
    given,
    optional,
    resolver,
    subscription,
)
from casework_schema.tasks import Task

describe_enum(
    lists.Order,
    "TaskOrder",
    "The order of a task list.",
    URGENCY="By priority, then the earliest deadline (none last), then oldest first.",
    DEADLINE="By the earliest deadline (none last), then oldest first.",
    OLDEST="Oldest first.",
    NEWEST="Newest first.",
)


@strawberry.input(description="Which tasks. All that is given must hold; null is the same as left out.")
class TaskFilter:
    status: list[model.Status] | None = optional(
        "In any of these states. Left out, finished tasks are listed too."
    )
    queue_id: ID | None = optional("In this queue.")
    assigned_to_id: ID | None = optional("Held by this person.")
    subject_id: ID | None = optional("About this subject.")
    task_type: str | None = optional("Of this type.")
    search: str | None = optional("With all these words in the name, description or subject id.")
    due_before: datetime | None = optional("With a `nextDeadline` before this.")
    is_breached: bool | None = optional("With, or without, a breached SLA.")
    is_expedited: bool | None = optional("Expedited, or not.")
    is_unassigned: bool | None = optional("Held by nobody, or by somebody.")
    program: str | None = optional("With this among its programs, in any letter case.")
    priority: list[int] | None = optional("At any of these priorities.")


Filter = Annotated[TaskFilter | None, argument("Which tasks.")]
OrderBy = Annotated[lists.Order | None, argument("The order; urgency unless given.")]
TaskId = Annotated[ID, argument("The task's id.")]


def _task_list(info: Info, where: TaskFilter | None, order: lists.Order | None) -> lists.TaskList:
    values: dict[str, Any] = {
        name: frozenset(value) if isinstance(value, tuple) else value
        for name, value in (given(where) if where else {}).items()
    }
    return lists.task_list(info.context.member(), lists.TaskFilter(**values), order or lists.Order.URGENCY)


@strawberry.type(description="Where a page lies in its list.")
class PageInfo:
    has_next_page: bool = field("Whether more follows. Paging backwards, whether `before` was given.")
    has_previous_page: bool = field("Whether more comes before. Paging forwards, whether `after` was given.")
    start_cursor: str | None = field("The first item's cursor.")
    end_cursor: str | None = field("The last item's cursor.")


class _Page(NamedTuple):
    nodes: list[model.Task]
    tasks: lists.TaskList
    has_previous: bool
    has_next: bool


@strawberry.type(description="A task and its place in a list.")
class TaskEdge:
    @resolver("The task.", Task)
    @staticmethod
    def node(root: model.Task) -> model.Task:
        return root

    @resolver("Its place, for `after` and `before`.")
    @staticmethod
    def cursor(root: model.Task) -> str:
        return lists.cursor_of(root)


@strawberry.type(description="A page of tasks.")
class TaskConnection:
    nodes: list[Task] = field("The tasks, in order.")

    @resolver("The tasks with their cursors.", list[TaskEdge])
    @staticmethod
    def edges(root: _Page) -> list[model.Task]:
        return root.nodes

    @resolver("How to go on from here.")
    @staticmethod
    def page_info(root: _Page) -> PageInfo:
        start, end = map(lists.cursor_of, (root.nodes[0], root.nodes[-1])) if root.nodes else (None, None)
        return PageInfo(
            has_next_page=root.has_next,
            has_previous_page=root.has_previous,
            start_cursor=start,
            end_cursor=end,
        )

    @resolver("How many tasks the whole list has. Its cost grows with that number.")
    @staticmethod
    async def total_count(root: _Page, info: Info) -> int:
        if not (root.has_next or root.has_previous):
            return len(root.nodes)

        async def read(wanted: list[lists.TaskList]) -> dict[lists.TaskList, int]:
            return {tasks: await lists.count(info.context.service.db, tasks) for tasks in set(wanted)}

        # The field is priced as a scalar, so its aliases must share one count.
        total: int = await info.context.load(("count", root.tasks), root.tasks, read)
        return total


async def _page(
    info: Info,
    tasks: lists.TaskList,
    first: int | None,
    after: str | None,
    last: int | None,
    before: str | None,
) -> _Page:
    if first is not None and last is not None:
        raise invalid("last", "Give first or last, not both.")
    backward = last is not None or (first is None and before is not None and after is None)
    size = page_size("last", last) if backward else page_size("first", first)
    nodes, has_more = await lists.read_page(info.context.service.db, tasks, size, after, before, backward)
    return _Page(
        nodes,
        tasks,
        after is not None or (backward and has_more),
        before is not None or (not backward and has_more),
    )


@strawberry.type(description="A live list's window after a change.")
class TaskListUpdate:
    ids: list[ID] = field("The whole window, in order.")
    changed: list[Task] = field("The tasks new to the window, or changed since the last message.")
    total_count: int = field("How many tasks the whole list has.")


def _selects(selections: Iterable[Selection], name: str) -> bool:
    return any(
        selection.name == name
        if isinstance(selection, SelectedField)
        else _selects(selection.selections, name)
        for selection in selections
    )


def _watch(info: Info, tasks: lists.TaskList, first: int | None) -> AsyncGenerator[Any]:
    counted = any(_selects(selected.selections, "totalCount") for selected in info.selected_fields)
    return watch_list(info.context.service.feed, tasks, page_size("first", first), counted)


@strawberry.type
class Query:
    @resolver("One task; null if it does not exist or the caller may not see it.", Task | None)
    @staticmethod
    async def task(info: Info, id: TaskId) -> model.Task | None:
        return (await lists.read_tasks(info.context.service.db, info.context.member(), [id])).get(id)

    @resolver("The tasks that the caller may see.", TaskConnection)
    @staticmethod
    async def tasks(
        info: Info,
        filter: Filter = None,
        order_by: OrderBy = None,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> _Page:
        return await _page(info, _task_list(info, filter, order_by), first, after, last, before)

    @resolver(
        "The caller's open tasks and the approval tasks offered to their groups, by urgency.", TaskConnection
    )
    @staticmethod
    async def inbox(
        info: Info, first: First = None, after: After = None, last: Last = None, before: Before = None
    ) -> _Page:
        return await _page(info, lists.inbox(info.context.member()), first, after, last, before)


@strawberry.type
class Subscription:
    @subscription("The start of `inbox`, live. The first message is the whole window.")
    @staticmethod
    async def inbox_updated(info: Info, first: First = None) -> AsyncGenerator[TaskListUpdate]:
        return _watch(info, lists.inbox(info.context.member()), first)

    @subscription("The start of `tasks`, live. The first message is the whole window.")
    @staticmethod
    async def task_list_updated(
        info: Info, filter: Filter = None, order_by: OrderBy = None, first: First = None
    ) -> AsyncGenerator[TaskListUpdate]:
        return _watch(info, _task_list(info, filter, order_by), first)

    @subscription("One task, now and after each change or comment. Null while the caller may not see it.")
    @staticmethod
    async def task_updated(info: Info, id: TaskId) -> AsyncGenerator[Task | None]:
        service, caller = info.context.service, info.context.member()

        async def updates() -> AsyncGenerator[Any]:
            # Its own query: a shared one would send again whenever another subscriber joined.
            query = LiveQuery(object(), [("subject", id)], lambda: lists.read_tasks(service.db, caller, [id]))
            was_hidden = False
            with Watcher(service.feed, query) as watcher:
                while True:
                    task = (await watcher.next()).get(id)
                    if task is not None or not was_hidden:  # repeated nulls would betray a hidden task
                        yield task
                    was_hidden = task is None

        return updates()
