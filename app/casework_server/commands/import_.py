"""`casework import`."""

import asyncio
import codecs
import gc
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import click

from casework.backlog.dates import DateOrder
from casework.backlog.importing import Result, check_uses_built_in_policy, submit
from casework.backlog.rows import Entry, Fault, read_entries
from casework.backlog.sheets import Table, read_table
from casework.errors import Unavailable
from casework.service import Service
from casework_server.databases import open_database
from casework_server.settings import Settings, from_environment
from casework_server.wiring import open_service

_FAULTS_SHOWN = 1000


def _known_encoding(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"There is no encoding called {name}.") from None


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check every row, and import nothing.")
@click.option("--date-order", type=click.Choice(["mdy", "dmy"]), help="How to read 02/09/2026.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out. May be repeated.")
@click.option("--sheet", help="The sheet to read, if several hold tasks.")
@click.option("--encoding", callback=_known_encoding, help="For CSV in neither Unicode nor Windows-1252.")
def command(
    file: Path,
    dry_run: bool,
    date_order: DateOrder | None,
    ignore: tuple[str, ...],
    sheet: str | None,
    encoding: str | None,
) -> None:
    """Create a task for each row of a CSV or xlsx file.

    Columns are named as in createTask. Only name is required, and filedAt where a statutory SLA applies.
    If any row has a fault, nothing is imported. A second run skips the rows that are already in.
    """
    # The rows live to the end, and the collector would go over them again and again.
    gc.set_threshold(100_000)
    asyncio.run(_run(read_table(file, sheet, encoding), dry_run, date_order, ignore))


async def _run(table: Table, dry_run: bool, order: DateOrder | None, ignored: Sequence[str]) -> None:
    settings = from_environment(Settings)
    if not settings.database_url and not settings.sqlite_path.exists():
        where = settings.sqlite_path.absolute()
        click.echo(f"Making a new database, {where}. To use a server's, set CASEWORK_DATA_DIR.", err=True)
    elif settings.policy is None:
        async with open_database(settings) as db:
            await check_uses_built_in_policy(db)
    async with open_service(settings, dry_run=dry_run) as service:
        entries, faults, left_out = read_entries(table, service.policy, order, ignored)
        if left_out:
            click.echo(f"Columns left out, as createTask has no such field: {', '.join(left_out)}", err=True)
        new, refused, without_deadline = await _submit(service, entries, check_only=True)
        _warn_of(without_deadline)
        _stop_for(faults + refused, "Nothing was imported.")
        if not dry_run:
            try:
                new, refused, _ = await _submit(service, new, check_only=False)
            except Unavailable as error:
                raise Unavailable(f"{error} Run the same import again to bring in the rest.") from None
            _stop_for(refused, f"The other {len(new):,} new rows were imported.")
    summary = f"{'Would import' if dry_run else 'Imported'} {_count(len(new), 'task')}."
    if skipped := len(entries) - len(new):
        summary += f" Skipped {_count(skipped, 'row')} imported before."
    click.echo(summary)


async def _submit(service: Service, entries: list[Entry], check_only: bool) -> Result:
    label, hidden = "Checking " if check_only else "Importing", not sys.stderr.isatty()
    with click.progressbar(length=len(entries), label=label, file=sys.stderr, hidden=hidden) as bar:
        return await submit(service.writer, entries, check_only, bar.update)


def _warn_of(without_deadline: list[Entry]) -> None:
    """To the policy, `Food Stamps` is not `snap`, and such a case would never be seen to be late."""
    kinds = defaultdict(list)
    for entry in without_deadline:
        kinds[entry.create.task_type or "", entry.create.program_type or ""].append(entry.row)
    for (task_type, program), rows in islice(kinds.items(), _FAULTS_SHOWN):
        kind = f"taskType {task_type!r} with programType {program!r}"
        click.echo(
            f"No statutory deadline applies to {kind}: {_count(len(rows), 'row')}, from row {rows[0]}.",
            err=True,
        )


def _stop_for(faults: list[Fault], consequence: str) -> None:
    for fault in sorted(faults)[:_FAULTS_SHOWN]:
        click.echo(fault, err=True)
    if faults:
        shown = f" (the first {_FAULTS_SHOWN:,} are above)" if len(faults) > _FAULTS_SHOWN else ""
        raise click.ClickException(f"{_count(len(faults), 'fault')}{shown}. {consequence}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
