"""Putting a process's service and duties together from its settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from casework.mail.notices import queue_notices
from casework.service import Service
from casework.store.startup import adopt_policy, mark_mode
from casework.webhooks.upkeep import prune_deliveries
from casework_server.commands.policy import load_policy
from casework_server.databases import open_database
from casework_server.partner_settings import MailSettings, oidc_settings, webhook_settings
from casework_server.settings import Settings, from_environment
from casework_workers.duties import Duty
from casework_workers.mail import SendMail
from casework_workers.pruning import Prune
from casework_workers.timers import FireTimers
from casework_workers.webhooks import DeliverWebhooks, Terms


@asynccontextmanager
async def open_service(
    settings: Settings, *, sandbox: bool | None = None, dry_run: bool = False
) -> AsyncIterator[Service]:
    """Only a server gives `sandbox`. Other processes follow the database, and take no tokens."""
    policy = load_policy(settings.policy)
    secret = None if sandbox is None else settings.signing_key()
    provider = None if sandbox is None else oidc_settings().provider()
    mail = from_environment(MailSettings)
    webhook_settings()  # a mistake stops the start, even where a worker does the sending
    async with open_database(settings, create=True) as db:
        if sandbox is not None:
            await mark_mode(db, sandbox)
        wakeups = None
        if settings.redis_url:
            from casework.feed.wakeups import Wakeups  # redis is large

            wakeups = Wakeups(settings.redis_url)
        queues = policy.queues if dry_run else await adopt_policy(db, policy)
        service = Service(db, policy, queues, wakeups, secret, provider)
        if mail.smtp_url:
            service.writer.followers.append(queue_notices)
        async with service.running():
            yield service


def duties(service: Service, settings: Settings) -> list[Duty]:
    hooks, mail = webhook_settings(), from_environment(MailSettings)
    terms = Terms(hooks.networks(), hooks.retry_seconds, hooks.timeout_seconds, hooks.source)
    keep_replies, keep_deliveries = timedelta(days=settings.idempotency_days), timedelta(days=hooks.keep_days)
    found = [
        FireTimers(service),
        DeliverWebhooks(service, terms),
        Prune(service, keep_replies, lambda db, _: prune_deliveries(db, keep_deliveries)),
    ]
    if mail.smtp_url and mail.public_url:
        found.append(
            SendMail(service, mail.smtp_url, mail.sender(), mail.public_url, mail.smtp_retry_seconds)
        )
    return found
