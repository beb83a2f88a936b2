"""`casework worker`."""

import asyncio
import gc
import signal

import click

from casework.errors import SetupError
from casework.service import in_background
from casework_server import logs
from casework_server.running import open_tracing, run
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
    logs.configure(settings)
    run(_work(settings, settings.redis_url))


async def _work(settings: Settings, redis_url: str) -> None:
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    with open_tracing(settings) as tracing:
        async with open_service(settings) as service:
            own = [tracing.duty(duty) if tracing else duty for duty in duties(service, settings)]
            for number in (signal.SIGINT, signal.SIGTERM):  # Windows has no `add_signal_handler`
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
            gc.freeze()
            async with in_background([ArqRunner(redis_url, own).run()]):
                click.echo("Casework worker is running")
                await stopped.wait()
