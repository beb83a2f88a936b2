"""A live window on a task list, sent as differences."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any

from casework.feed.tail import Feed
from casework.feed.topics import EVERYTHING, Topic
from casework.feed.watches import LiveQuery, Watcher
from casework.store.lists import TaskList, count, read_page
from casework.tasks.model import Task


@dataclass(slots=True)
class TaskListUpdate:
    ids: list[str]
    changed: list[Task]
    total_count: int
    rendered: dict[Any, Any] = field(default_factory=dict)  # output that subscribers share


@dataclass(slots=True, eq=False)
class _Outline:
    """All that is remembered of what a subscriber was last sent."""

    ids: list[str]
    versions: list[int]
    total_count: int


class _Window:
    def __init__(self, tasks: list[Task], total_count: int) -> None:
        self.tasks = tasks
        self.outline = _Outline([task.id for task in tasks], [task.version for task in tasks], total_count)
        self._updates: dict[_Outline | None, TaskListUpdate | None] = {}

    def since(self, sent: _Outline | None) -> TaskListUpdate | None:
        if sent not in self._updates:
            now = self.outline
            had = dict(zip(sent.ids, sent.versions, strict=True)) if sent else {}
            changed = [task for task in self.tasks if had.get(task.id) != task.version]
            is_news = changed or sent is None or (sent.ids, sent.total_count) != (now.ids, now.total_count)
            self._updates[sent] = TaskListUpdate(now.ids, changed, now.total_count) if is_news else None
        return self._updates[sent]


def _topics(tasks: TaskList) -> list[Topic]:
    where = tasks.filter
    if where.assigned_to_id is not None:
        return [("user", where.assigned_to_id), *(("group", group) for group in tasks.groups)]
    return [EVERYTHING if where.queue_id is None else ("queue", where.queue_id)]


async def watch_list(feed: Feed, tasks: TaskList, size: int, counted: bool) -> AsyncGenerator[TaskListUpdate]:
    """Counting is the costly part of a long list, so it is done only for those who ask."""

    async def read() -> _Window:
        page, has_more = await read_page(feed.db, tasks, size)
        return _Window(page, await count(feed.db, tasks) if counted and has_more else len(page))

    sent = None
    with Watcher(feed, LiveQuery((tasks, size, counted), _topics(tasks), read)) as watcher:
        while True:
            window = await watcher.next()
            update, sent = window.since(sent), window.outline
            del window  # an idle socket holds no tasks
            if update is not None:
                yield update
            del update
