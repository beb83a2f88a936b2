"""Live queries. An event only says that an answer may be stale; the query is then run again, once for all."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import Generic, Self, TypeVar

from casework.approvals.model import Approval
from casework.errors import Unavailable
from casework.feed.streams import RETRY_SECONDS
from casework.feed.tail import Feed
from casework.feed.topics import Topic
from casework.store.log import Entry

T = TypeVar("T")

# After each run a query rests, so that a busy list cannot take the whole process.
_REST_PER_RUN = 2  # times as long as it took
_REST_PER_WATCHER = 0.00008
_LONGEST_REST = 1.0


@dataclass(eq=False)
class LiveQuery(Generic[T]):
    key: Hashable  # equal keys must mean equal answers
    topics: Iterable[Topic]
    read: Callable[[], Awaitable[T]]
    least_rest: float = 0.005
    _watchers: set["Watcher[T]"] = field(default_factory=set)
    _is_stale: bool = False
    _task: asyncio.Task[None] | None = None

    def hear(self, entry: Entry, approval: Approval | None) -> None:
        self.reset()

    def reset(self) -> None:
        self._is_stale = True
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while self._is_stale and self._watchers:
            self._is_stale = False
            await asyncio.sleep(await self._answer())
        self._task = None

    async def _answer(self) -> float:
        watchers = list(self._watchers)  # one who joins meanwhile gets the next, fresher answer
        started = monotonic()
        answer: T | Exception
        try:
            answer = await self.read()
        except Unavailable:
            self._is_stale = True
            return RETRY_SECONDS
        except Exception as error:
            answer = error
        for watcher in watchers:
            watcher.offer(answer)
        rest = max(_REST_PER_RUN * (monotonic() - started), _REST_PER_WATCHER * len(watchers))
        return max(self.least_rest, min(rest, _LONGEST_REST))


class Watcher(Generic[T]):
    """One subscriber's hold on a live query. It keeps only the newest answer, and only until taken."""

    def __init__(self, feed: Feed, query: LiveQuery[T]) -> None:
        self._feed = feed
        self._query = query
        self._next: asyncio.Future[T | Exception] = asyncio.get_running_loop().create_future()

    def __enter__(self) -> Self:
        query = self._query = self._feed.watches.setdefault(self._query.key, self._query)
        if not query._watchers:
            self._feed.add(query, query.topics)
        query._watchers.add(self)
        query.reset()
        return self

    def __exit__(self, *_: object) -> None:
        query = self._query
        query._watchers.remove(self)
        if not query._watchers:
            self._feed.remove(query)
            del self._feed.watches[query.key]

    def offer(self, answer: T | Exception) -> None:
        if self._next.done():
            self._next = asyncio.get_running_loop().create_future()
        self._next.set_result(answer)

    async def next(self) -> T:
        await self._next
        answer = self._next.result()  # perhaps newer than the one that woke us
        self._next = asyncio.get_running_loop().create_future()
        if isinstance(answer, Exception):
            raise answer
        return answer
