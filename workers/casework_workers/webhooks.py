"""Delivering webhooks. Each has a pump of its own, so one that is slow or dead holds up no other."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from time import monotonic

from casework.service import Service
from casework.store.log import EventFilter, read_events
from casework.store.records import SIGNING_SECRETS
from casework.webhooks.addresses import Networks
from casework.webhooks.messages import cloud_event
from casework.webhooks.model import Answer, Delivery, Webhook
from casework.webhooks.outbox import Outbox
from casework.webhooks.upkeep import progress
from casework_workers.duties import POLL_SECONDS, Duty

_PAGE = 500
AT_ONCE = 16  # requests in flight to one endpoint, from one process
# An endpoint that has failed this many times running is tried a second apart, however much is due.
_FAILURES_BEFORE_REST = 2 * AT_ONCE
_REST_SECONDS = 1


@dataclass(frozen=True)
class Terms:
    allowed: Networks
    retry_seconds: Sequence[float]
    timeout_seconds: float
    source: str


class _Holds:
    """Endpoints that answered 429, and asked this process for no request at all until some time."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def note(self, url: str, answer: Answer) -> None:
        if answer.status == HTTPStatus.TOO_MANY_REQUESTS and answer.retry_after:
            self._until[url] = monotonic() + max(answer.retry_after, self.left(url))

    def left(self, url: str) -> float:
        """Seconds; negative if there is no hold."""
        return self._until.get(url, float("-inf")) - monotonic()


class DeliverWebhooks(Duty):
    name = "deliver_webhooks"

    def __init__(self, service: Service, terms: Terms) -> None:
        self._service = service
        self._terms = terms
        self._holds = _Holds()

    async def due_in(self) -> float | None:
        return min((await self._delays()).values(), default=None)

    async def _delays(self) -> dict[str, float]:
        webhooks = self._service.mirrors[Webhook].rows.values()
        urls = {webhook.id: webhook.url for webhook in webhooks if _is_active(self._service, webhook)}
        known = await progress(self._service.db) if urls else {}
        delays = {}
        for id_, url in urls.items():
            if id_ not in known or known[id_].unread > 0:
                delays[id_] = -POLL_SECONDS  # it came at some time since the last poll
            elif due_at := known[id_].due_at:
                delays[id_] = max((due_at - datetime.now(UTC)).total_seconds(), self._holds.left(url))
        return delays

    async def run(self) -> int:
        """Lasts as long as any pump has work, and meanwhile starts the others as theirs comes."""
        pumps: dict[str, asyncio.Task[int]] = {}
        total = 0
        try:
            while True:
                for id_, delay in (await self._delays()).items():
                    if delay <= 0 and id_ not in pumps:
                        pumps[id_] = asyncio.create_task(
                            _Pump(self._service, self._terms, self._holds, id_).run()
                        )
                if pumps:
                    await asyncio.wait(pumps.values(), timeout=POLL_SECONDS)
                total += sum(pumps.pop(id_).result() for id_, pump in list(pumps.items()) if pump.done())
                if not pumps:
                    return total
        finally:
            for pump in pumps.values():
                pump.cancel()
            await asyncio.gather(*pumps.values(), return_exceptions=True)


def _is_active(service: Service, webhook: Webhook) -> bool:
    has_lost_key = webhook.key_id is not None and service.gate.reader(webhook.key_id) is None
    return not (webhook.is_paused or webhook.is_deleted or has_lost_key)


class _Pump:
    def __init__(self, service: Service, terms: Terms, holds: _Holds, webhook_id: str) -> None:
        from casework.webhooks.sending import Sender  # large, so left out of processes that send nothing

        self._service = service
        self._terms = terms
        self._holds = holds
        self._id = webhook_id
        self._outbox = Outbox(service.db, webhook_id)
        self._sender = Sender(terms.allowed, terms.timeout_seconds)
        self._sending: dict[asyncio.Task[Answer], Delivery] = {}
        self._attempts = self._failures = 0

    async def run(self) -> int:
        async with aclosing(self._sender):
            try:
                while (is_behind := await self._turn()) or self._sending:
                    if not is_behind:
                        await asyncio.wait(self._sending, timeout=POLL_SECONDS, return_when="FIRST_COMPLETED")
                    await asyncio.sleep(_REST_SECONDS if self._failures >= _FAILURES_BEFORE_REST else 0)
                return self._attempts
            finally:
                for attempt in self._sending:
                    attempt.cancel()
                await asyncio.gather(*self._sending, return_exceptions=True)

    async def _turn(self) -> bool:
        """Note answers, take in new events and send what is due. Says whether there is more log to read."""
        service, terms, outbox = self._service, self._terms, self._outbox
        # After this look, the webhook and its key are at least as new as any event up to `last`.
        last = (await service.look()).position
        webhook: Webhook = service.mirrors[Webhook].rows[self._id]
        is_active = _is_active(service, webhook)
        after = await outbox.cursor(service.db)
        new, through = await self._read_log(webhook, after, last) if is_active else ([], after)

        answers = [(self._sending.pop(task), task.result()) for task in list(self._sending) if task.done()]
        for _, answer in answers:
            self._attempts += 1
            self._failures = self._failures + 1 if answer.error else 0
            self._holds.note(webhook.url, answer)
        room = 0 if self._holds.left(webhook.url) > 0 else AT_ONCE - len(self._sending)
        async with outbox.locked() as tx:
            await outbox.settle(tx, answers, terms.retry_seconds)
            if not is_active:
                return False
            await outbox.add(tx, new, after, through)
            leased = await outbox.lease(tx, room, 2 * terms.timeout_seconds)
            secrets = await SIGNING_SECRETS.read(tx, [self._id] if leased else [])
        for delivery in leased:
            attempt = self._sender.send(webhook.url, secrets[self._id], delivery)
            self._sending[asyncio.create_task(attempt)] = delivery
        return through < last

    async def _read_log(self, webhook: Webhook, after: int, last: int) -> tuple[list[Delivery], int]:
        """Deliveries for the next stretch of the log, and where that stretch ends."""
        viewer = self._service.gate.reader(webhook.key_id) if webhook.key_id else None
        if after >= last or (webhook.key_id and viewer is None):
            return [], after
        is_exact = not any(type_.endswith("*") for type_ in webhook.types)
        where = EventFilter(types=frozenset(webhook.types) if is_exact else None)
        entries = await read_events(self._service.db, viewer, where, after, _PAGE)
        through = min(last, entries[-1].position) if len(entries) == _PAGE else last
        return [
            Delivery(
                self._id,
                entry.position,
                entry.event.id,
                entry.event.type,
                entry.event.subject,
                cloud_event(entry, self._terms.source),
            )
            for entry in entries
            if entry.position <= through and webhook.wants(entry.event.type)
        ], through
