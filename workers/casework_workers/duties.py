"""Background duties. The database says when each is due, so nothing is lost with a process or with Redis."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable

from casework.errors import Unavailable

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25  # the most that a duty which was not foreseen can start late
_RETRY_SECONDS = 1


class Duty(ABC):
    name: str

    @abstractmethod
    async def due_in(self) -> float | None:
        """Seconds until there is work, negative if it is overdue; None if there is none."""

    @abstractmethod
    async def run(self) -> int:
        """Do what is due, and say how much that was. Any number of processes may call this at once."""


async def keep_watch(duty: Duty, when_near: Callable[[Duty, float], Awaitable[bool]]) -> None:
    """Poll a duty for ever. `when_near` is told when it is due before the next poll, and says if it ran."""
    while True:
        try:
            delay = await duty.due_in()
            if delay is None or delay > POLL_SECONDS or not await when_near(duty, delay):
                await asyncio.sleep(POLL_SECONDS)
        except Unavailable as error:
            log.warning("Duty %s is waiting: %s", duty.name, error)
            await asyncio.sleep(_RETRY_SECONDS)
        except Exception:
            log.exception("Duty %s failed", duty.name)
            await asyncio.sleep(_RETRY_SECONDS)


async def run_here(duty: Duty, delay: float) -> bool:
    await asyncio.sleep(max(delay, 0))
    return await duty.run() > 0 or delay > 0
