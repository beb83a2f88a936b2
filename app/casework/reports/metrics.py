"""Totals over a period. What became of tasks is read from their rows; claims and releases, from the log."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import bindparam, case, func, literal_column, null, select

from casework.events import TASK
from casework.reports.period import END, START, Period, Shape, share
from casework.store.dialect import Database, Row, Statement
from casework.store.dialect.reading import unindexed
from casework.store.log import positions_between
from casework.store.tables.columns import NEVER
from casework.store.tables.log import e, events
from casework.store.tables.tasks import t, tasks
from casework.tasks.model import Status


class Grouping(StrEnum):
    QUEUE = "queue"
    PROGRAM = "program"
    WORKER = "worker"


class Metrics(msgspec.Struct):
    key: str | None
    created: int = 0
    completed: int = 0
    cancelled: int = 0
    backlog: int = 0
    overdue: int = 0
    finished_with_sla: int = 0
    sla_warned: int = 0
    sla_breached: int = 0
    finished_with_statutory_deadline: int = 0
    finished_on_time: int = 0
    claims: int = 0
    releases: int = 0
    waits: list[int] = []  # microseconds from creation to first claim, shortest first

    @property
    def release_rate(self) -> float | None:
        return share(self.releases, self.claims)

    @property
    def sla_warning_rate(self) -> float | None:
        return share(self.sla_warned, self.finished_with_sla)

    @property
    def sla_breach_rate(self) -> float | None:
        return share(self.sla_breached, self.finished_with_sla)

    @property
    def on_time_rate(self) -> float | None:
        return share(self.finished_on_time, self.finished_with_statutory_deadline)

    @property
    def time_to_claim_p50(self) -> float | None:
        return self._percentile(50)

    @property
    def time_to_claim_p90(self) -> float | None:
        return self._percentile(90)

    def _percentile(self, percent: int) -> float | None:
        """By nearest rank, so it is always a wait that some task really had."""
        return self.waits[(len(self.waits) * percent - 1) // 100] / 1e6 if self.waits else None


_KEYS: dict[Grouping | None, Any] = {
    None: literal_column("''"),
    Grouping.QUEUE: t.queue_id,
    Grouping.PROGRAM: t.programs,
    Grouping.WORKER: t.assigned_to_id,
}
_FINISHED = t.finished_at < END
_LEFT_OPEN = t.finished_at.is_(None) | (t.finished_at >= END)
_HAD_SLA = _FINISHED & (t.deadline < literal_column(str(NEVER)))
_COUNTS = {
    "created": t.created_at >= START,
    "completed": _FINISHED & (unindexed(t.status) == Status.COMPLETED.value),
    "cancelled": _FINISHED & (unindexed(t.status) == Status.CANCELLED.value),
    "backlog": _LEFT_OPEN,
    "overdue": _LEFT_OPEN & (t.late_at + literal_column("1") < END),
    "finished_with_sla": _HAD_SLA,
    "sla_warned": _HAD_SLA & t.is_warned,
    "sla_breached": _HAD_SLA & t.is_breached,
    "finished_with_statutory_deadline": _FINISHED & t.statutory_deadline.is_not(None),
    "finished_on_time": _FINISHED & (t.finished_at <= t.statutory_deadline),
}


@lru_cache(200)
def _outcomes(shape: Shape, by: Grouping | None) -> Statement:
    rows = shape.open_during(_KEYS[by].label("key"), *(test.label(name) for name, test in _COUNTS.items()))
    counts = [func.count().filter(rows.c[name]) for name in _COUNTS]
    if by is None:  # grouping by a constant would still sort
        return Statement(select(_KEYS[None], *counts))
    return Statement(select(rows.c.key, *counts).group_by(rows.c.key))


@lru_cache(200)
def _handlings(shape: Shape, by: Grouping | None, with_worker: bool) -> Statement:
    wait = case((t.claimed_at == e.time, e.time - t.created_at))
    return Statement(
        select(_KEYS[by], e.doc if with_worker else null(), wait, e.subject)
        .select_from(events.join(tasks, t.id == unindexed(e.subject)))
        .where(e.type == bindparam("type"), e.position.between(bindparam("low"), bindparam("high")))
        .where(e.time >= START, e.time < END, shape.where())
    )


class _Handling(msgspec.Struct, gc=False):
    """Who claimed a task, or who had it until it was released."""

    assigned_to_id: str | None = None
    old_assigned_to_id: str | None = None


_decode = msgspec.json.Decoder(_Handling).decode


async def measure(db: Database, period: Period, by: Grouping | None) -> list[Metrics]:
    shape, params = period.query()
    if params["end"] <= params["start"]:
        return [] if by else [Metrics(None)]
    low, high = await positions_between(db, params["start"], params["end"])
    # A claim belongs to whoever made it, not to whoever has the task now.
    of_anyone = shape._replace(conditions=tuple(set(shape.conditions) - {"assigned_to_id"}))
    handlings = _handlings(of_anyone, by, by is Grouping.WORKER or period.worker_id is not None)
    outcomes, claims, releases = await asyncio.gather(
        db.scan(_outcomes(shape, by), **params),
        db.scan(handlings, type=TASK + "claimed", low=low, high=high, **params),
        db.scan(handlings, type=TASK + "released", low=low, high=high, **params),
    )
    return await asyncio.to_thread(_add_up, period.worker_id, by, outcomes, claims, releases)


def _add_up(
    worker_id: str | None,
    by: Grouping | None,
    outcomes: Sequence[Row],
    claims: Sequence[Row],
    releases: Sequence[Row],
) -> list[Metrics]:
    found: dict[str | None, Metrics] = {}

    def groups(key: str | None) -> list[Metrics]:
        names = key.strip("\n").split("\n") if by is Grouping.PROGRAM and key else [key]
        return [found.setdefault(name or None, Metrics(name or None)) for name in dict.fromkeys(names)]

    def by_key(rows: Sequence[Row]) -> dict[str | None, list[Row]]:
        sorted_out: dict[str | None, list[Row]] = defaultdict(list)
        for row in rows:
            worker = row[1] and ((event := _decode(row[1])).assigned_to_id or event.old_assigned_to_id)
            if worker_id is None or worker == worker_id:
                sorted_out[worker if by is Grouping.WORKER else row[0]].append(row)
        return sorted_out

    for row in outcomes:
        for metrics in groups(row[0]):
            for place, name in enumerate(_COUNTS, 1):
                setattr(metrics, name, getattr(metrics, name) + row[place])
    for key, rows in by_key(claims).items():
        # One wait for each task, even if a sandbox's clock stood still over two claims.
        waits = {row[3]: row[2] for row in rows if row[2] is not None}
        for metrics in groups(key):
            metrics.claims += len(rows)
            metrics.waits += waits.values()
    for key, rows in by_key(releases).items():
        for metrics in groups(key):
            metrics.releases += len(rows)
    for metrics in found.values():
        metrics.waits.sort()
    return sorted(found.values(), key=lambda metrics: (metrics.key is None, metrics.key))
