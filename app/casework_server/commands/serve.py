"""`casework serve`."""

import asyncio

import click

from casework_server.serving import address, listen, run_process, run_processes
from casework_server.settings import Settings, from_environment
from casework_server.wiring import open_service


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

    async def check() -> None:  # once, so that a fault is reported once
        async with open_service(settings, sandbox=sandbox):
            announce()

    if processes == 1:
        run_process(settings, sandbox, listener, announce)
    else:
        asyncio.run(check())
        run_processes(processes, settings, sandbox, listener)
