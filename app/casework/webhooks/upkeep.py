"""Looking over all webhooks' deliveries: what is due, how many wait, and clearing away old ones."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, func, select, tuple_

from casework.store.dialect import Database, Statement, among
from casework.store.records import WEBHOOKS
from casework.store.tables.columns import instant, micros
from casework.store.tables.log import head
from casework.store.tables.partners import d, deliveries, webhook_cursors, webhook_secrets, webhooks
from casework.webhooks.model import DeliveryStatus

_BATCH = 1000
_PROGRESS = Statement(
    select(
        webhook_cursors.c.webhook_id,
        select(head.c.position).where(head.c.id == 1).scalar_subquery() - webhook_cursors.c.position,
        select(func.min(d.due_at))
        .where(d.webhook_id == webhook_cursors.c.webhook_id, d.due_at.is_not(None))
        .scalar_subquery(),
    )
)
_COUNTS = Statement(
    select(d.webhook_id, d.status, func.count())
    .where(among(d.webhook_id, "ids"), among(d.status, "statuses"))
    .group_by(d.webhook_id, d.status)
)
_WEBHOOKS = Statement(select(webhooks.c.doc).where(webhooks.c.id.in_(select(webhook_secrets.c.id))))
_FORGET = [
    Statement(delete(webhook_cursors).where(among(webhook_cursors.c.webhook_id, "ids"))),
    Statement(delete(webhook_secrets).where(among(webhook_secrets.c.id, "ids"))),
]


def _deleting(*conditions: ColumnElement[bool]) -> Statement:
    some = select(d.position, d.webhook_id).where(*conditions).limit(_BATCH).correlate(None)
    return Statement(
        delete(deliveries).where(tuple_(d.position, d.webhook_id).in_(some)).returning(d.position)
    )


_DELETE_OLD = _deleting(d.delivered_at.is_not(None), d.delivered_at < bindparam("before"))
_DELETE_ORPHANS = _deleting(among(d.status, "statuses"), among(d.webhook_id, "ids"))


class Progress(NamedTuple):
    unread: int  # events that have yet to be considered
    due_at: datetime | None


class Backlog(NamedTuple):
    pending: int
    failed: int


async def progress(db: Database) -> dict[str, Progress]:
    """A webhook that has not started yet is missing."""
    return {row[0]: Progress(row[1], row[2] and instant(row[2])) for row in await db.fetch(_PROGRESS)}


async def backlogs(db: Database, ids: list[str]) -> dict[str, Backlog]:
    statuses = [DeliveryStatus.PENDING.value, DeliveryStatus.FAILED.value]
    counts = Counter({(row[0], row[1]): row[2] for row in await db.scan(_COUNTS, ids=ids, statuses=statuses)})
    return {id_: Backlog(*(counts[id_, status] for status in statuses)) for id_ in ids}


async def webhook_backlog(db: Database) -> Backlog:
    """Of all webhooks together."""
    ids = await _ids(db, deleted=False)
    found = (await backlogs(db, ids)).values() if ids else []
    return Backlog(sum(one.pending for one in found), sum(one.failed for one in found))


async def prune_deliveries(db: Database, keep: timedelta) -> int:
    """Remove a batch of those delivered long ago, or left by deleted webhooks, and say how many."""
    deleted = await _ids(db, deleted=True)
    async with db.transaction() as tx:
        count = len(await tx.fetch(_DELETE_OLD, before=micros(datetime.now(UTC) - keep)))
        if deleted and not count:
            count = len(
                await tx.fetch(_DELETE_ORPHANS, ids=deleted, statuses=[one.value for one in DeliveryStatus])
            )
            for statement in () if count else _FORGET:
                await tx.fetch(statement, ids=deleted)
    return count


async def _ids(db: Database, *, deleted: bool) -> list[str]:
    found = (WEBHOOKS.decode(row[0]) for row in await db.fetch(_WEBHOOKS))
    return [webhook.id for webhook in found if webhook.is_deleted == deleted]
