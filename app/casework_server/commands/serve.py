"""`casework serve`. The parent of `--processes` only deals connections, so the product is imported late."""

import asyncio
import socket
from functools import partial

import click

from casework_server.listening import address, listen
from casework_server.processes import report_ready, run_children
from casework_server.settings import Settings, from_environment


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="The port; 0 picks one."
)
@click.option(
    "--processes", default=1, show_default=True, type=click.IntRange(1, 256), help="Up to one for each core."
)
@click.option("--sandbox", is_flag=True, help="Let an admin move the clock. Never for real cases.")
def command(host: str, port: int, processes: int, sandbox: bool) -> None:
    """Serve GraphQL at /graphql and the console at /."""
    settings = from_environment(Settings)
    listener = listen(host, port)

    def announce() -> None:
        click.echo(f"Casework is serving {address(listener)}/graphql{' as a sandbox' if sandbox else ''}")

    if processes == 1:
        from casework_server.serving import run_process

        run_process(settings, sandbox, listener, announce)
        return
    if not settings.database_url:
        from casework_server.databases import migrate
        from casework_server.serving import read_limits

        read_limits()  # refused before the database is touched
        asyncio.run(migrate(settings))  # once, rather than in every child at the same moment
    run_children(processes, partial(_serve_child, settings, sandbox), listener, announce)


def _serve_child(settings: Settings, sandbox: bool, number: int, channel: socket.socket) -> None:
    from casework_server.serving import run_process

    run_process(settings, sandbox, channel, partial(report_ready, channel), number)
