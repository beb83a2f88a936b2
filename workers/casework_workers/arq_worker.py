"""Running duties as arq jobs.

A poll of the database defers a job to each due time. Whatever Redis then loses or cannot take, the
poll finds overdue and runs itself.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from time import time
from typing import Any

import msgspec
from arq import ArqRedis, Worker
from arq.worker import func
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from casework.errors import Unavailable
from casework_workers.duties import Duty, keep_watch, run_here

log = logging.getLogger(__name__)

_QUEUE = "casework:jobs"
_GRACE_SECONDS = 0.15  # how overdue a duty may be before the poll stops waiting for its job
_REDIS_SECONDS = 0.4  # how long the poll waits for Redis
_RESTART_SECONDS = 1
_WARN_EVERY_SECONDS = 60.0
_JSON: dict[str, Any] = {
    "job_serializer": msgspec.json.encode,
    "job_deserializer": msgspec.json.decode,
}  # not pickle


class ArqRunner:
    def __init__(self, redis_url: str, duties: Sequence[Duty]) -> None:
        pool = ConnectionPool.from_url(redis_url, socket_connect_timeout=1, socket_timeout=5)
        self._redis = ArqRedis(pool, default_queue_name=_QUEUE, **_JSON)
        self._duties = duties
        self._running = {duty.name: asyncio.Lock() for duty in duties}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._work())
            for duty in self._duties:
                group.create_task(keep_watch(duty, self._schedule))

    async def _schedule(self, duty: Duty, delay: float) -> bool:
        if delay > -_GRACE_SECONDS:
            with suppress(RedisError, OSError):
                async with asyncio.timeout(_REDIS_SECONDS):
                    # Every worker sees the same due time, so they mostly agree on one job.
                    job_id = f"{duty.name}:{time() + delay:.1f}"
                    defer = timedelta(seconds=max(delay, 0) + 0.002)
                    await self._redis.enqueue_job(duty.name, _job_id=job_id, _defer_by=defer, _expires=60)
                return False
        async with self._running[duty.name]:
            return await run_here(duty, delay)

    def _job(self, duty: Duty) -> Any:
        async def job(ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
            if not self._running[duty.name].locked():
                async with self._running[duty.name]:
                    with suppress(Unavailable):  # the poll reports it, and tries again
                        await duty.run()

        return func(job, name=duty.name, keep_result=0, timeout=3600, max_tries=1)

    async def _work(self) -> None:
        warned_at = -_WARN_EVERY_SECONDS
        while True:
            worker = Worker(
                [self._job(duty) for duty in self._duties],
                redis_pool=self._redis,
                queue_name=_QUEUE,
                poll_delay=0.02,
                handle_signals=False,
                log_results=False,
                **_JSON,
            )
            try:
                await worker.main()
            except Exception as error:  # arq gives up when Redis goes
                if time() - warned_at > _WARN_EVERY_SECONDS:
                    warned_at = time()
                    log.warning("Jobs cannot go through Redis (%s); running them from the poll", error)
            finally:
                # Whatever they had not committed is still due.
                for task in worker.tasks.values():
                    task.cancel()
                await asyncio.gather(*worker.tasks.values(), return_exceptions=True)
            await asyncio.sleep(_RESTART_SECONDS)
