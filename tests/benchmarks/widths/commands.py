"""Every `casework` command, run once with no server beside it."""

import contextlib
import os
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import click

from benchmarks.rig.sites import DurablePostgres
from benchmarks.widths.timing import Cost
from casework_server.cli import main as casework
from harness import Process, wait_until

_LONGEST_SECONDS = 3600
_IMPORTED_ROWS = 1000


class Command(NamedTuple):
    time: Callable  # from a site to a cost
    databases: tuple[str, ...] = ("postgres", "sqlite")
    reads_everything: bool = False  # so it may grow as the data does


def _run(site, *arguments, **options):
    start = perf_counter()
    site.run(*arguments, check=True, timeout=_LONGEST_SECONDS, **options)
    return Cost(1000 * (perf_counter() - start))


def _to_end(*arguments):
    return lambda site: _run(site, *arguments)


def _until_it_says(words, *arguments):
    def time(site):
        process = Process([*site.command, *arguments], site.folder / f"{arguments[0]}.log", env=site.env)
        with contextlib.ExitStack() as stack:
            start = perf_counter()
            stack.callback(process.spawn().stop)
            wait_until(lambda: words in process.wait_ready().log, arguments[0], timeout=300)
            return Cost(1000 * (perf_counter() - start))

    return time


def _transfer(site):
    with DurablePostgres() as postgres:
        return _run(site, "transfer", env={"CASEWORK_DATABASE_URL": postgres.url(postgres.create_database())})


def _import(site):
    rows = (f"Made-up call {number},callback,snap,B{number}\n" for number in range(_IMPORTED_ROWS))
    path = site.folder / "backlog.csv"
    path.write_text("name,taskType,programType,subjectId\n" + "".join(rows), encoding="utf-8")
    return _run(site, "import", path)


COMMANDS = {
    "serve": Command(_until_it_says("is serving", "serve", "--sandbox", "--port", 0)),
    "worker": Command(_until_it_says("is running", "worker"), ("postgres",)),
    "demo": Command(_until_it_says("is ready", "demo", "--port", 0), ("sqlite",)),
    "migrate": Command(_to_end("migrate")),
    "token": Command(_to_end("token", "ana", "--role", "case_worker")),
    "policy init": Command(_to_end("policy", "init", "-")),
    "policy check": Command(_to_end("policy", "check")),
    "audit verify": Command(_to_end("audit", "verify"), reads_everything=True),
    "audit checkpoint": Command(_to_end("audit", "checkpoint"), reads_everything=True),
    "backup": Command(_to_end("backup", "backup.db"), ("sqlite",), reads_everything=True),
    "transfer": Command(_transfer, ("sqlite",), reads_everything=True),
    "export tasks": Command(_to_end("export", "tasks", "--output", os.devnull), reads_everything=True),
    "export events": Command(_to_end("export", "events", "--output", os.devnull), reads_everything=True),
    "import": Command(_import),
}


def _names(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from (
            (f"{name} {sub}" for sub in _names(command)) if isinstance(command, click.Group) else [name]
        )


def commands_left_out():
    return [
        name for name in _names(casework) if not any(f"{key} ".startswith(f"{name} ") for key in COMMANDS)
    ]
