"""Writing a batch's accepted changes."""

from collections import defaultdict
from hashlib import sha256
from typing import Any

import msgspec
from sqlalchemy import bindparam, select, update

from casework.approvals.model import Approval
from casework.change import Change, Key
from casework.store import search
from casework.store.dialect import Connection, Statement
from casework.store.records import SHELVES, Shelf
from casework.store.tables.bins import bin_row, task_bins
from casework.store.tables.columns import micros
from casework.store.tables.log import e, events, head
from casework.store.tables.records import approval_viewers
from casework.store.tables.tasks import task_row, tasks
from casework.tasks.model import Task

_LAST_HASH = Statement(
    select(e.hash).where(e.subject == bindparam("subject")).order_by(e.position.desc()).limit(1)
)
_REVISE = Statement(update(head).values(revision=head.c.revision + 1).returning(head.c.revision))
_encode = msgspec.json.Encoder().encode


def chain_hash(previous: str, doc: bytes) -> str:
    """Each event's hash covers that of its subject's previous event; "" comes before the first."""
    return sha256(previous.encode() + doc).hexdigest()


async def save(
    tx: Connection, changes: list[Change], loaded: dict[str, Task | None], chains: dict[str, str]
) -> bool:
    """`loaded` is the tasks as they were read. Returns whether a mirrored record changed."""
    changed: dict[str, Task] = {}
    records: dict[Key, Any] = {}
    for change in changes:
        changed |= change.tasks
        records |= change.records

    entries = []
    for change in changes:
        time = micros(change.now)
        for event in change.events:
            subject = event.subject
            if subject not in chains:
                last = () if subject in changed else await tx.fetch(_LAST_HASH, subject=subject)
                chains[subject] = last[0][0] if last else ""
            doc = _encode(event)
            chains[subject] = digest = chain_hash(chains[subject], doc)
            place = (event.queue_id, event.old_queue_id, event.approval_id)
            entries.append((time, subject, event.type, *place, digest, doc.decode()))

    await tx.put(tasks, [task_row(task, chains[task.id]) for task in changed.values()])
    # In one order, since a new bin stays locked until the commit.
    bins = {bin_row(task) for task in changed.values() if not task.is_open}
    await tx.put(task_bins, sorted(bins, key=lambda row: row[:2]))
    await search.index(tx, changed.values(), loaded)
    shelved: dict[Shelf[Any], list[Any]] = defaultdict(list)
    for (kind, _), record in records.items():
        shelved[SHELVES[kind]].append(record)
    mirrored = [shelf for shelf in shelved if shelf.is_mirrored]
    for shelf, found in shelved.items():
        if not shelf.is_mirrored:
            await tx.put(shelf.table, [shelf.row(record) for record in found])
        if shelf.kind is Approval:
            await tx.put(
                approval_viewers, [(approval.id, badge) for approval in found for badge in approval.viewers]
            )

    if mirrored:
        (revised,) = await tx.fetch(_REVISE)
        for shelf in mirrored:
            await tx.put(shelf.table, [shelf.row(record, revised[0]) for record in shelved[shelf]])
    await tx.append(events, entries, head.c.position)
    return bool(mirrored)
