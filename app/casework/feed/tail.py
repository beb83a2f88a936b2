"""Following the event log, once for the whole process."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import suppress
from typing import Any, Protocol

from casework.approvals.model import Approval
from casework.errors import Unavailable
from casework.feed.topics import Topic, topics_of
from casework.store.clock import Head
from casework.store.dialect import Database
from casework.store.log import Entry, EventFilter, read_events
from casework.store.records import APPROVALS

log = logging.getLogger(__name__)

_PAGE = 500
_ALL = EventFilter()


class Listener(Protocol):
    def hear(self, entry: Entry, approval: Approval | None) -> None: ...

    def reset(self) -> None:
        """The log is no longer the one that was being followed: a backup has been restored."""


class Feed:
    def __init__(self, db: Database, look: Callable[[], Awaitable[Head]], poll_seconds: float) -> None:
        self.db = db
        self.position = 0
        self.watches: dict[Hashable, Any] = {}  # see watches.py
        self._cursor: str | None = None  # of the event at `position`, once it has been seen
        self._look = look
        self._poll_seconds = poll_seconds
        self._topics: dict[Listener, tuple[Topic, ...]] = {}
        self._listeners: dict[Topic, set[Listener]] = defaultdict(set)
        self._woken = asyncio.Event()

    @property
    def listener_count(self) -> int:
        return len(self._topics)

    def add(self, listener: Listener, topics: Iterable[Topic]) -> None:
        """It hears of all that commits from now on, and perhaps of some earlier events."""
        self._topics[listener] = tuple(set(topics))
        for topic in self._topics[listener]:
            self._listeners[topic].add(listener)

    def remove(self, listener: Listener) -> None:
        for topic in self._topics.pop(listener):
            self._listeners[topic].remove(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]

    def wake(self) -> None:
        if self._topics:
            self._woken.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        next_look, was_cut_off = loop.time(), False
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(next_look):
                    await self._woken.wait()
            self._woken.clear()
            try:
                if was_cut_off or loop.time() >= next_look:
                    next_look = loop.time() + self._poll_seconds
                    await self._poll()
                    was_cut_off = False
                else:
                    await self._read()
            except Unavailable:
                was_cut_off = True  # what answers next may be a restored copy
            except Exception:
                log.exception("Reading the event log failed")

    async def _poll(self) -> None:
        """Catches whatever no wake-up announced."""
        head = await self._look()
        if not self._topics or head.position < self.position or await self._is_rewritten():
            self.position, self._cursor = head.position, None
            for listener in list(self._topics):
                listener.reset()
        elif head.position > self.position:
            await self._read()

    async def _is_rewritten(self) -> bool:
        """A restored log may have grown back to its old length, but with other events."""
        known = self._cursor
        if self.position:
            entries = await read_events(self.db, None, _ALL, self.position - 1, 1)
            self._cursor = entries[0].cursor if entries else None
        return known not in (None, self._cursor)

    async def _read(self) -> None:
        entries = await read_events(self.db, None, _ALL, self.position, _PAGE)
        approval_ids = {entry.event.approval_id for entry in entries if entry.event.approval_id}
        approvals = await APPROVALS.read(self.db, approval_ids)
        for entry in entries:
            self.position, self._cursor = entry.position, entry.cursor
            approval = approvals.get(entry.event.approval_id or "")
            for topic in topics_of(entry.event):
                for listener in self._listeners.get(topic, ()):
                    listener.hear(entry, approval)
        if len(entries) == _PAGE:
            self._woken.set()
            await asyncio.sleep(0)  # let subscribers send this page
