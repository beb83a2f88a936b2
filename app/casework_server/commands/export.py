"""`casework export`."""

import asyncio
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import click

from casework.backlog import exporting
from casework.store.lists import TaskFilter
from casework.store.log import EventFilter, position_of
from casework.tasks.model import OPEN
from casework_server.databases import open_database
from casework_server.settings import Settings, from_environment

_WRITERS = {"csv": exporting.write_csv, "jsonl": exporting.write_json_lines}


@click.command("export")
@click.argument("what", type=click.Choice(["tasks", "events"]), default="tasks")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="A file to write, instead of standard output.",
)
@click.option(
    "--format", "form", type=click.Choice(list(_WRITERS)), help="CSV, unless the file ends in .jsonl."
)
@click.option("--queue", help="Only this queue's.")
@click.option("--open", "only_open", is_flag=True, help="Only open tasks.")
@click.option("--after", metavar="CURSOR", help="Only events after this one.")
def command(
    what: str, output: Path, form: str | None, queue: str | None, only_open: bool, after: str | None
) -> None:
    """Write tasks or events as CSV or JSON Lines, oldest first."""
    if (only_open and what != "tasks") or (after and what != "events"):
        raise click.UsageError("--open is for tasks, and --after is for events.")
    if output.suffix.lower() in (".xlsx", ".xls"):
        raise click.UsageError("Export writes CSV or JSON Lines. Spreadsheets open a .csv file.")
    write = _WRITERS[form or ("jsonl" if output.suffix.lower() in (".jsonl", ".ndjson") else "csv")]

    async def run(stream: TextIO) -> None:
        async with open_database(from_environment(Settings)) as db:
            if queue is not None:
                await exporting.check_known_queue(db, queue)
            if what == "tasks":
                where = TaskFilter(queue_id=queue, status=OPEN if only_open else None)
                await write(exporting.TASK_COLUMNS, exporting.task_pages(db, where), stream)
            else:
                position = await position_of(db, after) if after else 0
                pages = exporting.event_pages(db, EventFilter(queue_id=queue), position)
                await write(exporting.EVENT_COLUMNS, pages, stream)

    try:
        with _opened(output) as stream:
            asyncio.run(run(stream))
    except BrokenPipeError:  # as with `| head`, which click ends quietly
        raise
    except OSError as error:
        name = "to standard output" if str(output) == "-" else output
        raise click.ClickException(f"Cannot write {name}: {error.strerror}.") from None


@contextmanager
def _opened(output: Path) -> Iterator[TextIO]:
    if str(output) == "-" or (output.exists() and not output.is_file()):
        with click.open_file(output, "wb") as raw, io.TextIOWrapper(raw, "utf-8", newline="") as stream:
            yield stream
        return
    # Private, as it holds case data, and under its own name only once it is whole.
    with TemporaryDirectory(dir=output.parent) as folder:
        partial = Path(folder, output.name)
        partial.touch(0o600)
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        partial.replace(output)
