"""The people of a working day: their screens, and the actions that they take."""

import asyncio
import functools
import itertools
import random
from collections import deque
from time import perf_counter

import msgspec

from benchmarks.day.delays import Times
from benchmarks.rig.caseload import BUSY_QUEUE
from benchmarks.rig.load import PATIENCE_SECONDS, connections, data_of, expect, until
from benchmarks.rig.sides import TASK_FIELDS
from benchmarks.rig.sockets import Socket, check_open

_UPDATE = f"{{ ids changed {{ {TASK_FIELDS} }} }}"
_WAITING = f'filter: {{queueId: "{BUSY_QUEUE}", status: [PENDING]}}'
_INBOX = {"inbox": {"query": f"subscription {{ list: inboxUpdated(first: 50) {_UPDATE} }}"}}
_QUEUE = {"queue": {"query": f"subscription {{ list: taskListUpdated({_WAITING}, first: 50) {_UPDATE} }}"}}
_PAGE = f"""query($after: String) {{
    tasks({_WAITING}, first: 500, after: $after) {{ nodes {{ id }} pageInfo {{ hasNextPage endCursor }} }}
}}"""
_CONNECTIONS = 128
_PLAIN_SNAP_TASK = 1  # joins the back of the busy queue


class _Update(msgspec.Struct):
    ids: frozenset[str]


class _Payload(msgspec.Struct, forbid_unknown_fields=True):  # so `errors` is refused
    data: dict[str, _Update]


class _Message(msgspec.Struct):
    id: str
    payload: _Payload


_decode = msgspec.json.Decoder(_Message).decode


@functools.lru_cache(64)  # the queue's watchers mostly get the same bytes
def _read(text):
    try:
        message = _decode(text)
    except msgspec.DecodeError:
        expect(False, text)
    return message.id, message.payload.data["list"].ids


class _Screen:
    """What one person's socket has shown, and the changes that it still owes."""

    def __init__(self, staff):
        self._staff = staff
        self.inbox = self.queue = None
        self.owed = {}  # by task: whether it should be in the inbox, and since when

    def receive(self, text):
        now, staff = perf_counter(), self._staff
        name, ids = _read(text)
        if name == "queue":
            for task in self.queue - ids if self.queue else ():
                if sent := staff.claimed_at.get(task):
                    staff.times.queue.add(now - sent)
            self.queue = ids
            return
        self.inbox = ids
        for task, (is_held, sent) in list(self.owed.items()):
            if (task in ids) == is_held:
                staff.times.inbox.add(now - sent)
                del self.owed[task]
                if is_held:
                    staff.held.append((self, task))


class Staff:
    def __init__(self, side, count, watchers, rate):
        self._side, self._rate = side, rate
        self._screens = [_Screen(self) for _ in range(count)]
        self._numbers = {screen: number for number, screen in enumerate(self._screens)}
        self._watchers = self._screens[:watchers]
        self._waiting = deque()
        self._random = random.Random(1)
        self.held = deque()
        self.claimed_at = {}
        self.times = Times.empty()
        self.sockets = [
            Socket(side.greeting(number), _INBOX | (_QUEUE if number < watchers else {}), screen.receive)
            for number, screen in enumerate(self._screens)
        ]

    def take_times(self):
        times, self.times = self.times, Times.empty()
        return times

    async def _queue_pages(self):
        after = None
        async with connections(self._side.port, 1) as (connection,):
            while True:
                page = data_of(await connection.graphql(self._side.header(0), _PAGE, after=after))
                yield [task["id"] for task in page["nodes"]]
                if not page["pageInfo"]["hasNextPage"]:
                    return
                after = page["pageInfo"]["endCursor"]

    async def look_at_queue(self):
        """Claims follow the queue's order, so that each one changes what its watchers see."""
        async for page in self._queue_pages():
            self._waiting += page

    async def settled(self):
        """Waits until every screen shows every change."""
        pages = self._queue_pages()
        head = frozenset((await anext(pages))[:50])
        await pages.aclose()

        def is_settled():
            check_open(self.sockets)
            inboxes = all(screen.inbox is not None and not screen.owed for screen in self._screens)
            return inboxes and all(screen.queue == head for screen in self._watchers)

        await until(is_settled, "every screen to catch up", every=0.2)
        if not self.held:
            held = [(screen, task) for screen in self._screens for task in sorted(screen.inbox)]
            self.held += self._random.sample(held, len(held))

    async def _create(self, connection, sent):
        self._waiting.append(await self._side.create(connection, _PLAIN_SNAP_TASK))

    async def _claim(self, connection, sent):
        screen, task = self._random.choice(self._screens), self._waiting.popleft()
        self.claimed_at[task], screen.owed[task] = sent, (True, sent)
        await self._side.claim(connection, task, self._numbers[screen])

    async def _complete(self, connection, sent):
        screen, task = self.held.popleft()
        screen.owed[task] = False, sent
        await self._side.complete(connection, task, self._numbers[screen])

    async def work(self, meanwhile):
        """Takes actions until `meanwhile` is done, and returns its result once the screens have caught up."""
        idle = asyncio.Queue()

        async def take(action, due):
            async with asyncio.timeout(PATIENCE_SECONDS):
                connection = await idle.get()
                await action(connection, due)
            self.times.action.add(perf_counter() - due)
            idle.put_nowait(connection)

        # Few enough connections that each is used again before the server closes it as idle.
        width = min(_CONNECTIONS, self._rate)
        async with connections(self._side.port, width) as pool, asyncio.TaskGroup() as group:
            for connection in pool:
                idle.put_nowait(connection)
            other, start = group.create_task(meanwhile), perf_counter()
            for number, action in enumerate(itertools.cycle([self._create, self._claim, self._complete])):
                due = start + number / self._rate
                await asyncio.sleep(due - perf_counter())
                group.create_task(take(action, min(due, perf_counter())))
                if other.done():
                    break
        await self.settled()
        return other.result()
