"""Where each kind of record is kept, and reading them back."""

from collections.abc import Callable, Iterable
from typing import Any, Generic

import msgspec
from sqlalchemy import Table, bindparam, select

from casework.approvals.model import Approval
from casework.auth.keys import ApiKey
from casework.change import R
from casework.decide import Reply
from casework.intake.model import Application, Receipt
from casework.mail.notices import Notice
from casework.staff.model import User
from casework.store.dialect import Connection, Database, Statement, among
from casework.store.tables import partners, records
from casework.store.tables.columns import micros
from casework.webhooks.model import SigningSecret, Webhook


class Shelf(Generic[R]):
    def __init__(
        self, kind: type[R], table: Table, columns: Callable[[R], tuple[Any, ...]] = lambda _: ()
    ) -> None:
        self.kind = kind
        self.table = table
        self.is_mirrored = "revision" in table.c
        self.decode = msgspec.json.Decoder(kind).decode
        self._columns = columns
        self._by_id = Statement(select(table.c.doc).where(among(table.c.id, "ids")))

    def row(self, record: R, revision: int = 0) -> tuple[Any, ...]:
        columns = (revision,) if self.is_mirrored else self._columns(record)
        return (record.id, *columns, msgspec.json.encode(record).decode())

    async def read(self, source: Connection | Database, ids: Iterable[str]) -> dict[str, R]:
        wanted = list(ids)
        rows = await source.fetch(self._by_id, ids=wanted) if wanted else ()
        return {record.id: record for record in (self.decode(row[0]) for row in rows)}


class Mirror(Generic[R]):
    """A whole small table in memory, for what every request needs."""

    def __init__(self, shelf: Shelf[R]) -> None:
        self.rows: dict[str, R] = {}
        self.revision = 0
        self._decode = shelf.decode
        c = shelf.table.c
        self._newer = Statement(
            select(c.revision, c.doc).where(c.revision > bindparam("seen")).order_by(c.revision)
        )

    async def refresh(self, source: Connection | Database) -> None:
        rows = await source.fetch(self._newer, seen=self.revision)
        seen = self.revision  # another refresh may have finished meanwhile, with newer rows
        for row in rows:
            if row[0] > seen:
                record = self._decode(row[1])
                self.rows[record.id] = record
                self.revision = row[0]


APPROVALS = Shelf(Approval, records.approvals, lambda approval: (micros(approval.due_at),))
USERS = Shelf(User, records.users)
WEBHOOKS = Shelf(Webhook, partners.webhooks)
SIGNING_SECRETS = Shelf(SigningSecret, partners.webhook_secrets)
NOTICES = Shelf(Notice, partners.notices, lambda notice: (micros(notice.due_at),))

_ALL: list[Shelf[Any]] = [
    APPROVALS,
    USERS,
    WEBHOOKS,
    SIGNING_SECRETS,
    NOTICES,
    Shelf(ApiKey, partners.api_keys),
    Shelf(Application, records.applications),
    Shelf(Receipt, records.receipts),
    Shelf(Reply, records.replies, lambda reply: (micros(reply.created_at),)),
]
SHELVES = {shelf.kind: shelf for shelf in _ALL}
