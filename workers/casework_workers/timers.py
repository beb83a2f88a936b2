"""Firing the timers of tasks and approvals."""

from casework.service import Service
from casework.store.timers import fire_due, first_due
from casework_workers.duties import Duty


class FireTimers(Duty):
    name = "fire_timers"

    def __init__(self, service: Service) -> None:
        self._service = service

    async def due_in(self) -> float | None:
        db, clock = self._service.db, self._service.clock
        due_at = await first_due(db)
        if due_at is None:
            return None
        delay = (due_at - await clock.read(db)).total_seconds()
        return None if delay > 0 and clock.set_to else delay  # a sandbox's clock stands still

    async def run(self) -> int:
        return await fire_due(self._service.writer, lanes=2)
