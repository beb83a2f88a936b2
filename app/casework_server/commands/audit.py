"""`casework audit`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from casework.audit.verifying import Audit, Checkpoint
from casework_server.databases import open_database
from casework_server.settings import Settings, from_environment

_SHOWN = 100
_earlier = click.option(
    "--checkpoint",
    "paths",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file from `casework audit checkpoint` that the log must still agree with. May be repeated.",
)


@click.group("audit")
def command() -> None:
    """Check that history has not been altered."""


@command.command()
@_earlier
def verify(paths: tuple[Path, ...]) -> None:
    """Find edited, removed and reordered events. Exits with 1 if there are any."""
    count = _audited(paths).position
    also = f", and agree with {len(paths)} checkpoint{'s' * (len(paths) > 1)}" if paths else ""
    click.echo(f"All {count:,} events are intact{also}.")


@command.command()
@_earlier
def checkpoint(paths: tuple[Path, ...]) -> None:
    """Verify the log, then print a checkpoint to keep somewhere else."""
    click.echo(msgspec.json.encode(_audited(paths)).decode())


def _audited(paths: Sequence[Path]) -> Checkpoint:
    return asyncio.run(_audit([_read(path) for path in paths]))


def _read(path: Path) -> Checkpoint:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=Checkpoint)
    except (OSError, ValueError) as error:
        raise click.UsageError(f"{path} is not a checkpoint in UTF-8: {error}.") from None


async def _audit(checkpoints: list[Checkpoint]) -> Checkpoint:
    async with open_database(from_environment(Settings)) as db:
        audit, count = Audit(db, checkpoints), 0
        async for fault in audit.faults():
            if (count := count + 1) <= _SHOWN:
                click.echo(fault, err=True)
    if count:
        shown = f", of which the first {_SHOWN} are shown" if count > _SHOWN else ""
        raise click.ClickException(f"The history has been altered. Faults found: {count:,}{shown}.")
    return audit.checkpoint()
