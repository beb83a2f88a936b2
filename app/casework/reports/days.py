"""Backlog and timeliness, day by day."""

from bisect import bisect_right
from datetime import date, timedelta
from functools import lru_cache

import msgspec
from sqlalchemy import Integer, case, func, literal_column, select

from casework.reports.period import END, START, Period, Shape, share
from casework.store.dialect import Database, Statement
from casework.store.tables.tasks import t

# Every time zone's days begin on a quarter of an hour, so the database can count without knowing the zone.
_SLOT = 15 * 60 * 1_000_000


class Day(msgspec.Struct):
    day: date
    created: int = 0
    finished: int = 0
    backlog: int = 0
    finished_with_statutory_deadline: int = 0
    finished_on_time: int = 0

    @property
    def on_time_rate(self) -> float | None:
        return share(self.finished_on_time, self.finished_with_statutory_deadline)


@lru_cache(200)
def _statement(shape: Shape) -> Statement:
    """Each task gives a row when it arrives and another when it finishes. One statement, so they agree."""
    slot = literal_column(str(_SLOT), Integer)
    arrivals = shape.open_during(case((t.created_at >= START, t.created_at.op("/")(slot))).label("slot"))
    zero, finish = literal_column("0", Integer), t.finished_at.op("/")(slot)
    on_time = func.count().filter(t.finished_at <= t.statutory_deadline)
    return Statement(
        select(arrivals.c.slot, func.count(), zero, zero, zero)
        .group_by(arrivals.c.slot)
        .union_all(
            select(finish, zero, func.count(), func.count(t.statutory_deadline), on_time)
            .where(shape.where(), t.finished_at >= START, t.finished_at < END)
            .group_by(finish)
        )
    )


async def measure_days(db: Database, period: Period) -> list[Day]:
    """Days still to come are left out."""
    last = min(period.last, period.now.astimezone(period.zone).date())
    days = [Day(period.first + timedelta(days=n)) for n in range((last - period.first).days + 1)]
    if not days:
        return days
    shape, params = period.query()
    starts, backlog = [period.start_of(day.day) for day in days], 0
    for row in await db.scan(_statement(shape), **params):
        if row[0] is None:  # open since before the first day
            backlog = row[1]
            continue
        day = days[bisect_right(starts, row[0] * _SLOT) - 1]
        day.created += row[1]
        day.finished += row[2]
        day.finished_with_statutory_deadline += row[3]
        day.finished_on_time += row[4]
    for day in days:
        day.backlog = backlog = backlog + day.created - day.finished
    return days
