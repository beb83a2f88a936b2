"""Sending queued mail."""

import asyncio
import logging
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.headerregistry import Address
from urllib.parse import unquote, urlsplit

import aiosmtplib
from msgspec.structs import replace
from sqlalchemy import bindparam, delete, func, select

from casework.auth.oidc import is_protected
from casework.mail.messages import compose, parse_address
from casework.mail.notices import Notice, recipients
from casework.service import Service
from casework.staff.model import User
from casework.store.dialect import Statement, among
from casework.store.records import NOTICES
from casework.store.tables.columns import instant, micros
from casework.store.tables.partners import notices
from casework_workers.duties import Duty

log = logging.getLogger(__name__)

_BATCH = 50
_REPLY_SECONDS = 20
_BATCH_SECONDS = 90
_LEASE = timedelta(seconds=120)  # outlasts a batch, so that no two workers send the same one
_FIRST_DUE = Statement(select(func.min(notices.c.due_at)))
_DUE = Statement(
    select(notices.c.doc)
    .where(notices.c.due_at <= bindparam("now"))
    .order_by(notices.c.due_at)
    .limit(_BATCH)
    .with_for_update(skip_locked=True)
)
_FORGET = Statement(delete(notices).where(among(notices.c.id, "ids")))


def _cause(error: Exception) -> str:
    """Without the server's own words, which may repeat an address."""
    if isinstance(error.__cause__, ssl.SSLError):
        return f"{type(error.__cause__).__name__} {error.__cause__}"
    return f"{type(error).__name__} {getattr(error, 'code', '')}".strip()


@dataclass
class SendMail(Duty):
    name = "send_mail"

    service: Service
    smtp_url: str
    sender: Address
    public_url: str
    retry_seconds: Sequence[float]

    async def due_in(self) -> float | None:
        (row,) = await self.service.db.fetch(_FIRST_DUE)
        return None if row[0] is None else (instant(row[0]) - datetime.now(UTC)).total_seconds()

    async def run(self) -> int:
        total = 0
        while batch := await self._lease():
            await self.service.look()
            unsent = {notice.id: notice for notice in batch}
            try:
                async with asyncio.timeout(_BATCH_SECONDS):
                    await self._send_all(unsent)
            except (aiosmtplib.SMTPException, OSError) as error:
                log.warning("Mail could not be sent: %s", _cause(error))
            finally:  # on shutdown too, or what was sent would be sent again
                await self._settle(batch, list(unsent.values()))
            total += len(batch)
        return total

    async def _lease(self) -> list[Notice]:
        now = datetime.now(UTC)
        async with self.service.db.transaction() as tx:
            batch = [NOTICES.decode(row[0]) for row in await tx.fetch(_DUE, now=micros(now))]
            await tx.put(notices, [NOTICES.row(replace(notice, due_at=now + _LEASE)) for notice in batch])
        return batch

    async def _send_all(self, unsent: dict[str, Notice]) -> None:
        """Keeps `unsent` up to date as it goes, since the connection may fail at any point."""
        async with self._connection() as smtp:
            for notice in list(unsent.values()):
                people = recipients(notice, self.service.directory.rows, self.service.queues)
                if not people:
                    log.info("Nobody has an address for the %s of task %s", notice.occasion, notice.task_id)
                for user in people:
                    if user.id not in notice.done_ids and await self._send(smtp, notice, user):
                        notice = unsent[notice.id] = replace(notice, done_ids=(*notice.done_ids, user.id))
                if all(user.id in notice.done_ids for user in people):
                    del unsent[notice.id]

    def _connection(self) -> aiosmtplib.SMTP:
        url = urlsplit(self.smtp_url)
        is_tls = url.scheme == "smtps"
        start_tls = None  # if it is offered
        if url.username and not is_tls:
            start_tls = True  # never a password in the clear
        elif is_tls or is_protected(self.smtp_url):
            start_tls = False  # this machine's own relay usually offers a certificate that nobody signed
        return aiosmtplib.SMTP(
            hostname=url.hostname,
            port=url.port,
            username=unquote(url.username) if url.username else None,
            password=unquote(url.password) if url.password else None,
            use_tls=is_tls,
            start_tls=start_tls,
            timeout=_REPLY_SECONDS,
        )

    async def _send(self, smtp: aiosmtplib.SMTP, notice: Notice, user: User) -> bool:
        """Whether this person is done with: sent to, or never going to be."""
        if (to := parse_address(user.email or "")) is None:
            log.error("No mail for %s: the directory's address is not valid", user.id)
            return True
        try:
            await smtp.send_message(compose(notice, self.sender, to, self.public_url))
        except aiosmtplib.SMTPRecipientsRefused as error:
            log.warning("Mail for %s was refused: %s", user.id, _cause(error.recipients[0]))
            return all(refusal.code >= 500 for refusal in error.recipients)
        except (aiosmtplib.SMTPDataError, aiosmtplib.SMTPNotSupported, ValueError) as error:
            log.warning("Mail for %s was not taken: %s", user.id, _cause(error))
            return False
        return True

    async def _settle(self, batch: list[Notice], unsent: list[Notice]) -> None:
        now, again = datetime.now(UTC), {}
        for notice in unsent:
            if notice.attempts < len(self.retry_seconds):
                due_at = now + timedelta(seconds=self.retry_seconds[notice.attempts])
                again[notice.id] = replace(notice, attempts=notice.attempts + 1, due_at=due_at)
            else:
                log.error("Gave up mailing the %s of task %s", notice.occasion, notice.task_id)
        async with self.service.db.transaction() as tx:
            await tx.put(notices, [NOTICES.row(notice) for notice in again.values()])
            await tx.fetch(_FORGET, ids=[notice.id for notice in batch if notice.id not in again])
