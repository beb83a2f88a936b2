"""Putting a process's service and duties together from its settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from casework.feed.wakeups import Wakeups
from casework.service import Service
from casework.store.startup import adopt_policy, mark_mode
from casework_server.commands.policy import load_policy
from casework_server.databases import open_database
from casework_server.settings import Settings
from casework_workers.duties import Duty
from casework_workers.timers import FireTimers


@asynccontextmanager
async def open_service(settings: Settings, *, sandbox: bool | None = None) -> AsyncIterator[Service]:
    """Only a server gives `sandbox`. Other processes follow the database, and take no tokens."""
    policy = load_policy(settings.policy)
    secret = None if sandbox is None else settings.signing_key()
    async with open_database(settings, create=True) as db:
        if sandbox is not None:
            await mark_mode(db, sandbox)
        wakeups = Wakeups(settings.redis_url) if settings.redis_url else None
        service = Service(db, policy, await adopt_policy(db, policy), wakeups, secret)
        async with service.running():
            yield service


def duties(service: Service, settings: Settings) -> list[Duty]:
    return [FireTimers(service)]
