"""`casework worker`."""

import asyncio
import gc
import signal

import click
import uvloop

from casework.errors import SetupError
from casework.service import in_background
from casework_server.settings import Settings, from_environment
from casework_server.wiring import duties, open_service
from casework_workers.arq_worker import ArqRunner


@click.command("worker")
def command() -> None:
    """Run timers, mail and webhooks as arq jobs. Start as many as you like."""
    settings = from_environment(Settings)
    if not (settings.database_url and settings.redis_url):
        raise SetupError(
            "A worker needs CASEWORK_DATABASE_URL and CASEWORK_REDIS_URL. "
            "Without both, `casework serve` runs the jobs."
        )
    uvloop.run(_work(settings, settings.redis_url))


async def _work(settings: Settings, redis_url: str) -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with open_service(settings) as service:
        gc.freeze()
        async with in_background([ArqRunner(redis_url, duties(service, settings)).run()]):
            click.echo("Casework worker is running")
            await stopped.wait()
