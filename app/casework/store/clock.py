"""The time that rules go by: real, or where a sandbox's admin put it."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import select

from casework.store.dialect import Connection, Database, Statement
from casework.store.tables.columns import instant
from casework.store.tables.log import head

_HEAD = Statement(
    select(head.c.position, head.c.revision, head.c.is_sandbox, head.c.sandbox_now).where(head.c.id == 1)
)


class Head(NamedTuple):
    position: int
    revision: int


class Clock:
    def __init__(self) -> None:
        self.is_sandbox: bool | None = None  # unknown until the database is first served
        self.set_to: datetime | None = None

    def now(self) -> datetime:
        """In a sandbox, as of the last look at the database."""
        return self.set_to or datetime.now(UTC)

    async def read(self, source: Connection | Database) -> datetime:
        if self.is_sandbox is not False:
            await self.read_head(source)
        return self.now()

    async def read_head(self, source: Connection | Database) -> Head:
        (row,) = await source.fetch(_HEAD)
        self.is_sandbox = None if row[2] is None else bool(row[2])
        self.set_to = None if row[3] is None else instant(row[3])
        return Head(row[0], row[1])
