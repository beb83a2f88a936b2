"""The work that every side is given. Each piece warms up, is timed, and yields rows of the report."""

import asyncio
import contextlib
import itertools
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.rig.load import PATIENCE_SECONDS, connections, data_of, drive, expect
from benchmarks.rig.meters import MIB, cpu_used, profiled
from benchmarks.rig.sockets import Socket, subscribed
from benchmarks.rig.tables import percentile
from benchmarks.rig.timers import check_escalated, set_timers

PAGE, FIELDS, BURST = 50, 13, 20
_WARM_EVENTS, _MOST_EVENTS = 10, 100


class Plan(NamedTuple):
    workers: int
    connections: int
    sockets: int
    timers: int
    warm_up: float
    seconds: float
    profile: Path | None


class Result(NamedTuple):
    value: float
    p50: float | None
    p99: float | None
    cpu: dict[str, float]  # milliseconds for each operation, by group of processes
    memory: float


class Trial:
    """One running side. `results` gathers its rows."""

    def __init__(self, side, name, plan):
        self.side, self.name, self.plan = side, name, plan
        self.results = {}

    @contextlib.contextmanager
    def _metered(self, row):
        title = f"{self.name.replace(':', '')}-{row}"
        with profiled(self.side.profilable, self.plan.profile, title), cpu_used(self.side.groups) as used:
            yield used

    def _record(self, row, value, used, operations, latencies=()):
        p50, p99 = (1000 * percentile(latencies, share) if latencies else None for share in (0.5, 0.99))
        cpu = {group: 1000 * seconds / operations for group, seconds in used.items()}
        self.results[row] = Result(value, p50, p99, cpu, self.side.memory() / MIB)

    async def _rate(self, row, act, items, supply=None):
        """With a `supply` of only so many items, the warm-up leaves most of them for the timed part."""
        items = iter(items)
        async with connections(self.side.port, self.plan.connections) as pool:
            await drive(pool, act, itertools.islice(items, supply and supply // 3), self.plan.warm_up)
            with self._metered(row) as used:
                timing = await drive(pool, act, items, self.plan.seconds)
        self._record(row, timing.rate, used, len(timing.latencies), timing.latencies)

    async def inbox(self):
        checked = {}

        async def read(connection, number):
            body = await self.side.inbox(connection, number)
            if body != checked.get(number):  # nothing changes, so a worker's later replies are the same
                tasks, holder = data_of(body)["nodes"], self.side.worker(number)
                expect(len({task["id"] for task in tasks}) == PAGE, body)
                expect(all(_is_claimed(task) and task["assignedToId"] == holder for task in tasks), body)
                checked[number] = body

        await self._rate("inbox", read, itertools.cycle(range(self.plan.workers)))

    async def actions(self):
        pending, claimed = list(zip(self.side.pending(), itertools.cycle(range(self.plan.workers)))), []

        async def claim(connection, item):
            await self.side.claim(connection, *item)
            claimed.append(item)

        await self._rate("claim", claim, pending, len(pending))
        await self._rate("complete", lambda on, item: self.side.complete(on, *item), claimed, len(claimed))

    async def lifecycle(self):
        async def live(connection, number):
            task = await self.side.create(connection, number)
            await self.side.claim(connection, task, number % self.plan.workers)
            await self.side.complete(connection, task, number % self.plan.workers)

        await self._rate("lifecycle", live, itertools.count())

    async def timers(self):
        count = self.plan.timers
        due, total = await set_timers(self.side, count, self.plan.connections)
        await asyncio.sleep(due - time.time() - 0.3)
        with self._metered("timers") as used:
            seconds = await self.side.fired(due, count) - due
        check_escalated(self.side, total)
        self._record("timers", count / seconds, used, count)

    async def fanout(self):
        plan, audience = self.plan, _Audience(self.side, self.plan)
        async with subscribed(self.side.port, audience.sockets):
            await audience.gather()
            await audience.bursts(1, plan.warm_up, _WARM_EVENTS)
            with self._metered("fanout") as used:
                times = await audience.bursts(1, plan.seconds, _MOST_EVENTS)
            self._record("fanout", 1000 * statistics.median(times), used, len(times), times)
            with self._metered("burst") as used:
                times = await audience.bursts(BURST, plan.seconds, _MOST_EVENTS)
            deliveries = len(times) * BURST * plan.sockets
            self._record("burst", deliveries / sum(times), used, deliveries)
            self._record("memory", self.side.memory() / MIB, {}, 1)


def _is_claimed(task):
    return len(task) == FIELDS and task["status"].upper() == "IN_PROGRESS" and task["queue"]["name"]


class _Audience:
    """Sockets that follow the busy queue, each a different caller."""

    def __init__(self, side, plan):
        self._side, self._plan = side, plan
        self._tasks = iter(side.pending(in_busy_queue=True))
        self._received = [[] for _ in range(plan.sockets)]
        self._awaited, self._last_came = 0, None
        self.sockets = [
            Socket(side.greeting(number), {"1": side.queue_events()}, self._receiver(messages))
            for number, messages in enumerate(self._received)
        ]

    def _receiver(self, messages):
        def receive(message):
            messages.append(message)
            self._awaited -= 1
            if self._awaited == 0:
                self._last_came.set_result(time.perf_counter())

        return receive

    def _claim(self, connection, task):
        return self._side.claim(connection, task, 0)

    async def gather(self):
        """Nothing says when a subscription has begun, so claim until a claim reaches them all."""
        for task in itertools.islice(self._tasks, PATIENCE_SECONDS):
            async with connections(self._side.port, 1) as (connection,):
                await self._claim(connection, task)
            for _ in range(20):
                await asyncio.sleep(0.1)
                if all(messages and task.encode() in messages[-1] for messages in self._received):
                    return
        raise TimeoutError(f"Not every socket hears of a claim. The first heard {self._received[0][-1:]}.")

    async def bursts(self, size, seconds, most):
        """For each burst of claims, the seconds from sending the first to the last delivery."""
        times, end = [], time.perf_counter() + seconds
        while len(times) < most and time.perf_counter() < end:
            tasks = list(itertools.islice(self._tasks, size))
            if len(tasks) < size:
                break
            for messages in self._received:
                messages.clear()
            self._awaited, self._last_came = size * len(self.sockets), asyncio.Future()
            # New connections each time, since a slow burst outlasts a server's keep-alive.
            async with connections(self._side.port, min(size, self._plan.connections)) as pool:
                await asyncio.sleep(0.01)
                start = time.perf_counter()
                await drive(pool, self._claim, tasks)
                times.append(await asyncio.wait_for(self._last_came, PATIENCE_SECONDS) - start)
            self._check(tasks)
        return times

    def _check(self, tasks):
        """Every socket had every claim, once."""
        for messages in set(map(tuple, self._received)):
            events = [data_of(msgspec.json.decode(message, type=_Message).payload) for message in messages]
            expect(sorted(event["task"]["id"] for event in events) == sorted(tasks), messages)
            expect(
                all(e["type"] == "workflow.task.claimed" and _is_claimed(e["task"]) for e in events), messages
            )


class _Message(msgspec.Struct):
    payload: msgspec.Raw
