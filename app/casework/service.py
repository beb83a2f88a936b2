"""One process's Casework: its database, policy, write path and feed."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

from casework.auth.gate import Gate
from casework.auth.keys import ApiKey
from casework.auth.oidc import Provider
from casework.errors import Unavailable
from casework.feed.tail import Feed
from casework.policy import Policy, Queue
from casework.store.clock import Clock, Head
from casework.store.dialect import Database
from casework.store.records import SHELVES, USERS, Mirror
from casework.store.writer import Writer

if TYPE_CHECKING:
    from casework.feed.wakeups import Wakeups

# How late a process may hear of another's commit when no wake-up reaches it.
_POLL_SECONDS = 0.05
_POLL_SECONDS_WITH_REDIS = 0.5


class Service:
    def __init__(
        self,
        db: Database,
        policy: Policy,
        queues: dict[str, Queue],
        wakeups: "Wakeups | None",
        secret: str | None,
        provider: Provider | None = None,
    ) -> None:
        self.db = db
        self.policy = policy
        self.queues = queues  # the policy's, and retired ones
        self.clock = Clock()
        self.mirrors = {kind: Mirror(shelf) for kind, shelf in SHELVES.items() if shelf.is_mirrored}
        self.directory = self.mirrors[USERS.kind]
        self.writer = Writer(db, policy, self.clock, self.directory, self._committed)
        self.feed = Feed(db, self.look, _POLL_SECONDS_WITH_REDIS if wakeups else _POLL_SECONDS)
        self.gate = Gate(secret, self.writer, queues, self.mirrors[ApiKey], provider)
        self._provider = provider
        self._wakeups = wakeups
        self._revision = 0

    async def look(self) -> Head:
        """Read the log's head, and bring the clock and the mirrored records up to date."""
        head = await self.clock.read_head(self.db)
        if head.revision != self._revision:
            for mirror in self.mirrors.values():
                await mirror.refresh(self.db)
            self._revision = head.revision
        return head

    async def _committed(self, revised: bool) -> None:
        self.feed.wake()
        if self._wakeups:
            self._wakeups.announce()
        if revised:
            with suppress(Unavailable):  # the commit stands, and the next poll looks again
                await self.look()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        self.feed.position = (await self.look()).position
        loops = [self.feed.run()]
        if self._wakeups:
            loops += [self._wakeups.send(), self._wakeups.listen(self.feed.wake)]
        if self._provider:
            loops.append(self._provider.keep_fresh())
        async with in_background(loops):
            try:
                yield self
            finally:
                await self.writer.finish()


@asynccontextmanager
async def in_background(loops: Iterable[Coroutine[Any, Any, None]]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
