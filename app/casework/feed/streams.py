"""A subscriber's stream of events: from a cursor, then live, with no gap and no repeat."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator

from casework.approvals.model import Approval
from casework.auth.callers import Caller
from casework.errors import Unavailable, UnknownCursor
from casework.feed.tail import Feed
from casework.feed.topics import EVERYTHING, Topic
from casework.store.log import Entry, EventFilter, read_events
from casework.tasks.visibility import can_see_approval, can_see_task

# A subscriber further behind than this reads from the log instead, so it holds no more memory.
_BUFFER = 1000
_PAGE = 200
RETRY_SECONDS = 0.5


class _Stream:
    def __init__(self, caller: Caller, where: EventFilter) -> None:
        self.caller = caller
        self.where = where
        self.buffer: deque[Entry] = deque()
        self.is_behind = True
        self.is_lost = False
        self.waiter: asyncio.Future[None] | None = None

    def hear(self, entry: Entry, approval: Approval | None) -> None:
        if entry.task is not None:
            is_visible = can_see_task(self.caller, entry.task, approval)
        else:
            is_visible = can_see_approval(self.caller, approval) if approval else self.caller.is_admin
        if is_visible and self.where.matches(entry.event):
            if len(self.buffer) >= _BUFFER:
                self.buffer.clear()
                self.is_behind = True
            self.buffer.append(entry)
            self._wake()

    def reset(self) -> None:
        self.is_lost = True
        self._wake()

    def _wake(self) -> None:
        if self.waiter is not None and not self.waiter.done():
            self.waiter.set_result(None)


def _topic(where: EventFilter) -> Topic:
    if where.subject is not None:
        return ("subject", where.subject)
    return EVERYTHING if where.queue_id is None else ("queue", where.queue_id)


async def stream_events(
    feed: Feed, caller: Caller, where: EventFilter, position: int
) -> AsyncGenerator[Entry]:
    stream = _Stream(caller, where)
    feed.add(stream, [_topic(where)])  # before reading the log, so that nothing falls between the two
    try:
        while not stream.is_lost:
            if stream.is_behind:
                stream.is_behind = False
                try:
                    page = await read_events(feed.db, caller, where, position, _PAGE)
                except Unavailable:
                    stream.is_behind = True
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                stream.is_behind |= len(page) == _PAGE
                page.reverse()
                while page:
                    position = page[-1].position
                    yield page.pop()
                await asyncio.sleep(0)  # SQLite reads never yield to other requests by themselves
            elif stream.buffer:
                entry = stream.buffer.popleft()
                if entry.position > position:
                    position = entry.position
                    yield entry
            else:
                stream.waiter = asyncio.get_running_loop().create_future()
                await stream.waiter
        raise UnknownCursor("The event log was restored from a backup. Start afresh, without a cursor.")
    finally:
        feed.remove(stream)
