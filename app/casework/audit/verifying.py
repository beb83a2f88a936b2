"""Checking the event log against itself, the tasks and earlier checkpoints, a page at a time."""

from collections.abc import AsyncIterator, Iterable, Iterator
from datetime import UTC, datetime
from hashlib import sha256
from typing import Annotated

import msgspec
from sqlalchemy import ColumnElement, ScalarSelect, bindparam, exists, func, select

from casework.events import TASK
from casework.store.dialect import Database, Row, Statement
from casework.store.log import decode_event
from casework.store.saving import chain_hash
from casework.store.tables.columns import NEVER, micros
from casework.store.tables.log import e, events, head
from casework.store.tables.tasks import t

_PAGE = 2000
_other = events.alias("other").c
# The columns that queries go by. The hash covers only the document, so each is compared with that.
_COPIED = ("subject", "type", "queue_id", "old_queue_id", "approval_id")


def _last_hash(*conditions: ColumnElement[bool]) -> ScalarSelect[str]:
    return select(_other.hash).where(*conditions).order_by(_other.position.desc()).limit(1).scalar_subquery()


_ENDS = Statement(
    select(select(head.c.position).scalar_subquery(), select(func.max(e.position)).scalar_subquery())
)
_EVENTS = Statement(
    select(
        e.position,
        e.doc,
        e.hash,
        _last_hash(_other.subject == e.subject, _other.position < e.position),
        (e.type == TASK + "created") & ~exists().where(t.id == e.subject),
        e.time,
        *(e[name] for name in _COPIED),
    )
    .where(e.position > bindparam("after"), e.position <= bindparam("last"))
    .order_by(e.position)
    .limit(_PAGE)
)
_TASKS = Statement(
    select(t.id, t.chain, _last_hash(_other.subject == t.id))
    .where(t.id > bindparam("after"))
    .order_by(t.id)
    .limit(_PAGE)
)


class Checkpoint(msgspec.Struct, frozen=True, rename="camel"):
    """A digest of the whole log up to a position, to keep where the database's owner cannot write."""

    position: Annotated[int, msgspec.Meta(ge=0)]
    digest: str
    taken_at: datetime


class Audit:
    """Safe while Casework runs: it covers the events that were there when it began."""

    def __init__(self, db: Database, checkpoints: Iterable[Checkpoint] = ()) -> None:
        self.position = 0
        self._db = db
        self._digest = sha256()
        self._checkpoints = sorted(checkpoints, key=lambda checkpoint: -checkpoint.position)

    def checkpoint(self) -> Checkpoint:
        """Of what `faults` has read."""
        return Checkpoint(self.position, self._digest.hexdigest(), datetime.now(UTC))

    async def faults(self) -> AsyncIterator[str]:
        (ends,) = await self._db.fetch(_ENDS)
        last, after = ends[1] or 0, -NEVER
        if ends[0] != last:
            yield f"The log ends at event {last}, but its head says {ends[0]}."
        for fault in self._against_checkpoints():
            yield fault
        while rows := await self._db.scan(_EVENTS, after=after, last=last):
            after = rows[-1][0]
            for row in rows:
                for fault in self._take(row):
                    yield fault
        for missed in self._checkpoints:
            yield f"The checkpoint of {missed.taken_at:%F %T} covers {missed.position} events: some are gone."

        after_id = ""
        while rows := await self._db.scan(_TASKS, after=after_id):
            after_id = rows[-1][0]
            for row in rows:
                if row[1] != row[2]:
                    yield f"Task {row[0]}: its latest event has been removed, added or replaced."

    def _take(self, row: Row) -> Iterator[str]:
        position, doc = row[0], str(row[1]).encode()
        if position < 1:
            yield f"Event {position} comes before the start of the log."
            return
        if position == self.position + 2:
            yield f"Event {position - 1} is missing."
        elif position > self.position + 2:
            yield f"Events {self.position + 1} to {position - 1} are missing."
        yield from (f"Event {position} (subject {row[6]}): {fault}." for fault in _faults_of(row, doc))
        self.position = position
        self._digest.update(b"%d %d %b" % (position, len(doc), doc))
        yield from self._against_checkpoints()

    def _against_checkpoints(self) -> Iterator[str]:
        while self._checkpoints and self._checkpoints[-1].position <= self.position:
            checkpoint = self._checkpoints.pop()
            if checkpoint.digest != self._digest.hexdigest():
                taken = f"{checkpoint.taken_at:%F %T}"
                yield f"Events 1 to {checkpoint.position} differ from the checkpoint of {taken}."


def _faults_of(row: Row, doc: bytes) -> Iterator[str]:
    if chain_hash(str(row[3] or ""), doc) != row[2]:
        yield "it was edited, or the subject's event before it was removed or moved"
    if row[4]:
        yield "the task that it created is missing"
    try:
        event = decode_event(doc)
    except msgspec.DecodeError:
        yield "its document is not an event"
        return
    expected = {"time": micros(event.time)} | {name: getattr(event, name) for name in _COPIED}
    for place, (name, value) in enumerate(expected.items(), 5):
        if row[place] != value:
            yield f"its {name} column disagrees with its document"
