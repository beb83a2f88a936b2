"""The one write path. Commands that arrive while a transaction runs share the next one."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from casework.auth.callers import Caller
from casework.change import Change, Command, Missing, Needs
from casework.decide import decide, declare
from casework.errors import Refusal, Unavailable
from casework.policy import Policy
from casework.staff.model import User
from casework.store.clock import Clock
from casework.store.dialect import Connection, Database
from casework.store.ids import new_id
from casework.store.loading import load
from casework.store.records import Mirror
from casework.store.saving import save

log = logging.getLogger(__name__)

BATCH = 500  # larger batches save little, and hold their locks against people's actions for longer
_ATTEMPTS = 20


@dataclass(slots=True)
class Job:
    command: Command
    actor: Caller
    outcome: Any = None  # the result, or the exception


Picker = Callable[[Connection], Awaitable[list[Job]]]


@dataclass
class Writer:
    db: Database
    policy: Policy
    clock: Clock
    directory: Mirror[User]
    committed: Callable[[bool], Awaitable[None]]  # told whether a mirrored record changed
    # Run on each accepted change, to add records that must commit with it.
    followers: list[Callable[[Change], None]] = field(default_factory=list)
    _waiting: deque[tuple[Job, asyncio.Future[None]]] = field(default_factory=deque)
    _lane: asyncio.Task[None] | None = None

    async def execute(self, command: Command, actor: Caller) -> Any:
        """The command's result once it is committed. Raises `Refusal` or `Unavailable`."""
        job = Job(command, actor)
        await self._submit(job)
        if isinstance(job.outcome, Exception):
            raise job.outcome
        return job.outcome

    async def execute_many(self, commands: Sequence[Command], actor: Caller) -> list[Any]:
        """Each command's result or `Refusal`, in order."""
        jobs = [Job(command, actor) for command in commands]
        for done in [self._submit(job) for job in jobs]:
            await done
        for job in jobs:
            if isinstance(job.outcome, Exception) and not isinstance(job.outcome, Refusal):
                raise job.outcome
        return [job.outcome for job in jobs]

    async def finish(self) -> None:
        if self._lane is not None:
            await self._lane

    def _submit(self, job: Job) -> asyncio.Future[None]:
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((job, done))
        if self._lane is None:
            self._lane = asyncio.create_task(self._run_lane())
        return done

    async def _run_lane(self) -> None:
        try:
            while self._waiting:
                batch = [self._waiting.popleft() for _ in range(min(BATCH, len(self._waiting)))]
                try:
                    await self.commit([job for job, _ in batch])
                except Exception:  # the outcomes are set by now, and their callers are waiting
                    log.exception("Announcing a commit failed")
                for _, done in batch:
                    if not done.cancelled():
                        done.set_result(None)
        finally:
            self._lane = None

    async def commit(self, jobs: list[Job], pick: Picker | None = None) -> None:
        """Run jobs in one transaction and set their outcomes. `pick` adds more from inside it."""
        try:
            revised = await self._transact(jobs, pick)
        except Exception as error:
            if len(jobs) > 1 and not isinstance(error, Unavailable):
                # The database rejected somebody's row. Halve the batch until only that command fails.
                await self.commit(jobs[: len(jobs) // 2])
                await self.commit(jobs[len(jobs) // 2 :])
            elif not jobs:
                raise
            else:
                for job in jobs:
                    job.outcome = error
        else:
            await self.committed(revised)

    async def _transact(self, jobs: list[Job], pick: Picker | None) -> bool:
        needs = Needs()
        for job in jobs:
            declare(job.command, needs, job.actor)
        for _ in range(_ATTEMPTS):
            # Whatever turns out to be missing may come earlier in the lock order, so start again.
            try:
                async with self.db.transaction() as tx:
                    if pick is not None:
                        for job in await pick(tx):
                            declare(job.command, needs, job.actor)
                            jobs.append(job)
                        pick = None
                    return await self._attempt(tx, jobs, needs)
            except Missing:
                continue
        raise Unavailable("The work kept changing under this request. Try again.")

    async def _attempt(self, tx: Connection, jobs: list[Job], needs: Needs) -> bool:
        state, chains = await load(tx, needs, self.directory)
        loaded = dict(state.tasks)
        now = await self.clock.read(tx)  # after locking, so a task's history never runs backwards
        changes, is_complete = [], True
        for job in jobs:
            change = Change(state, needs, job.actor, now, self.policy, new_id)
            try:
                job.outcome = decide(job.command, change)
                for follow in self.followers:
                    follow(change)
            except Missing:
                is_complete = False  # go on, to learn what the others need too
            except Exception as error:
                job.outcome = error
            else:
                state.apply(change)
                changes.append(change)
        if not is_complete:
            raise Missing
        return await save(tx, changes, loaded, chains)
