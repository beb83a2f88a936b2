"""What a report covers: a run of days in the policy's time zone, and the casework that the caller may see."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Subquery, and_, bindparam, select, union_all

from casework.auth.callers import Caller
from casework.errors import invalid
from casework.instants import FIRST_YEAR, LAST_YEAR
from casework.store.dialect.reading import unindexed
from casework.store.ranges import CONDITIONS, has_status
from casework.store.tables.columns import micros, program_list
from casework.store.tables.tasks import t
from casework.store.visibility import Scope, scope_of, viewer_params, visible
from casework.tasks.model import OPEN

MAX_DAYS = 3660

START = bindparam("start", type_=t.created_at.type)
END = bindparam("end", type_=t.created_at.type)


class Shape(NamedTuple):
    """What a report's SQL depends on."""

    scope: Scope
    conditions: tuple[str, ...]

    def where(self) -> ColumnElement[bool]:
        wanted = (CONDITIONS[name] for name in self.conditions)
        return and_(unindexed(t.queue_id).is_not(None), visible(self.scope), *wanted)

    def open_during(self, *columns: Any) -> Subquery:
        """The tasks that were open at any moment from START until END."""
        tasks = select(*columns).where(self.where(), t.created_at < END)
        return union_all(tasks.where(has_status(OPEN)), tasks.where(t.finished_at >= START)).subquery()


class Period(msgspec.Struct, frozen=True, kw_only=True):
    caller: Caller
    zone: tzinfo
    now: datetime
    first: date
    last: date
    queue_id: str | None = None
    program: str | None = None
    worker_id: str | None = None

    def __post_init__(self) -> None:
        for field, day in (("from", self.first), ("to", self.last)):
            if not FIRST_YEAR <= day.year <= LAST_YEAR:
                raise invalid(field, f"{field} must be in the years {FIRST_YEAR} to {LAST_YEAR}.")
        if self.last < self.first:
            raise invalid("to", "to must not be before from.")
        if (self.last - self.first).days >= MAX_DAYS:
            raise invalid("to", f"A report covers at most {MAX_DAYS:,} days.")

    def start_of(self, day: date) -> int:
        return micros(datetime.combine(day, time(), self.zone))

    def end_of(self, day: date) -> int:
        """The first instant after the day, or after the present if that comes sooner."""
        return min(self.start_of(day + timedelta(days=1)), micros(self.now) + 1)

    def query(self) -> tuple[Shape, dict[str, Any]]:
        program = None if self.program is None else program_list(self.program.strip().lower())
        values = {"queue_id": self.queue_id, "program": program, "assigned_to_id": self.worker_id}
        given = {name: value for name, value in values.items() if value is not None}
        span = {"start": self.start_of(self.first), "end": self.end_of(self.last)}
        return Shape(scope_of(self.caller), tuple(given)), given | span | viewer_params(self.caller)


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
