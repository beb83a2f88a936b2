"""Noticing that PostgreSQL hangs.

A server that refuses gives callers an error at once. One that says nothing looks like a slow query, so a
probe tells them apart. While it goes unanswered, every connection is cut and no new one is tried.
"""

import asyncio
import logging
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import asyncpg

log = logging.getLogger(__name__)

# Patience is counted in ticks, so that a pause of this process is not blamed on the database.
_TICK_SECONDS = 0.25
_PATIENCE_TICKS = 8


class Watchdog:
    def __init__(self, url: str) -> None:
        self._url = url
        self._is_hung = False
        self._connections: WeakSet[Any] = WeakSet()
        self._own: Any = None

    async def connect(self, *args: Any, **options: Any) -> Any:
        """For the pools to use in place of `asyncpg.connect`."""
        if self._is_hung:
            raise TimeoutError
        connection = await asyncpg.connect(*args, **options)
        self._connections.add(connection)
        return connection

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(2 * _TICK_SECONDS)
                self._note(is_hung=not await self._answers())
        finally:
            self._hang_up()

    def _note(self, is_hung: bool) -> None:
        if is_hung != self._is_hung:
            log.warning("PostgreSQL %s", "has gone silent" if is_hung else "is no longer silent")
        self._is_hung = is_hung
        if is_hung:
            for connection in list(self._connections):
                connection.terminate()

    async def _answers(self) -> bool:
        probe = asyncio.create_task(self._probe())
        try:
            for _ in range(_PATIENCE_TICKS):
                if (await asyncio.wait([probe], timeout=_TICK_SECONDS))[0]:
                    return True
            return False
        finally:
            if not probe.done():
                self._hang_up()
                probe.cancel()

    async def _probe(self) -> None:
        with suppress(Exception):  # a refusal is an answer too
            if self._own is None or self._own.is_closed():
                settings = {"application_name": "casework watchdog"}
                self._own = await asyncpg.connect(self._url, server_settings=settings)
            await self._own.execute("SELECT 1")

    def _hang_up(self) -> None:
        if self._own is not None:
            self._own.terminate()
