"""`casework demo`."""

import os
import signal
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from casework_server import logs
from casework_server.demo_office import PEOPLE, Office, demo_tokens
from casework_server.demo_seed import seed
from casework_server.listening import address, listen
from casework_server.pages import Demo, DemoPerson, Pages
from casework_server.running import run
from casework_server.serving import serve
from casework_server.settings import PREFIX, Settings
from casework_server.wiring import open_service

_WELCOME = """
The Casework demo is ready. Its people and cases are made up, and go when you stop it (Ctrl+C).

  Console   {url}/
  GraphiQL  {url}/graphql

Things to try
  1. Pick Ana, press "Next task", and see why its deadline falls when it does.
  2. Open a second tab as Ben. Claim a task in one, and watch it leave the other's queue.
  3. Pick Sam, and move the clock on a day. An approval that he left goes to Mia.
  4. As Sam, open Reports, and hand Eli's work over under Team.

Tokens, to send as `Authorization: Bearer TOKEN`"""


@click.command("demo")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="The port; 0 picks one."
)
def command(port: int) -> None:
    """Try Casework with made-up staff and cases.

    It keeps nothing, answers only this computer, and ignores every CASEWORK_ setting.
    """
    # Sample data must never reach a real database, mail server or partner.
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        del os.environ[name]
    listener = listen("127.0.0.1", port)

    async def main(settings: Settings) -> None:
        logs.configure(settings)
        async with open_service(settings, sandbox=True) as service:
            tokens = demo_tokens(settings.signing_key())
            await seed(Office(service, tokens))
            staff = [person for person in PEOPLE.values() if person.role in ("case_worker", "supervisor")]
            people = [DemoPerson(person.id, person.name, person.title, tokens[person.id]) for person in staff]
            pages = Pages(settings, Demo(people, tokens["ada"]))
            await serve(service, settings, listener, pages, partial(_welcome, address(listener), tokens))

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder goes even while seeding
    with TemporaryDirectory(prefix="casework-demo-") as folder:
        click.echo("Making up some weeks of casework...")
        run(main(Settings(data_dir=Path(folder), log_level="warning")))


def _welcome(url: str, tokens: dict[str, str]) -> None:
    click.echo(_WELCOME.format(url=url))
    for user_id in ("ana", "sam", "ada", "intake"):
        click.echo(f"  {user_id} ({PEOPLE[user_id].role})\n    {tokens[user_id]}")
