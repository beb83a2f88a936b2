"""Replays a real help desk's ticket log over GraphQL, while a subscriber checks that it sees every event.

    python tests/benchmarks/replay.py helpdesk.csv [--database sqlite|postgres]

The log has the columns time, ticket, worker and activity, in time order. It is the ticket log of an Italian
software company, published by Mirko Polato at 4TU.ResearchData, and is not part of this repository.
The run fails unless the product's events give the same counts as the file alone.

For other checks: `with Deployment(postgres, policy=POLICY) as site: replay(site, read_log(path))`.
"""

import contextlib
import csv
import sys
import time
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import click

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import Deployment, Postgres

POLICY = '[calendar]\ntimezone = "UTC"\n'
CLIENT_TIMEOUT = timedelta(days=30)
# The activities that need the task in progress, and what the worker then does. Others do nothing.
WORK = {"Take in charge ticket": None, "Wait": "await-client", "Resolve ticket": "complete"}
REVIVE = {"CANCELLED": "reopen", "ESCALATED": "de-escalate", "AWAITING_CLIENT": "resume"}
FIELDS = "id status assignedToId"


class Row(NamedTuple):
    time: datetime
    ticket: str
    worker: str
    activity: str


def read_log(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [Row(**row | {"time": datetime.fromisoformat(row["time"])}) for row in csv.DictReader(file)]


def until_resolved(rows):
    """Leaves out each ticket's rows after its first resolution."""
    resolved = set()
    for row in rows:
        if row.ticket not in resolved:
            yield row
        if row.activity == "Resolve ticket":
            resolved.add(row.ticket)


def replay(site, rows):
    """Plays `rows` into a sandbox that has no tasks yet, and returns each ticket's task id."""
    admin, system, supervisor = site.admin(), site.system(), site.supervisor()
    workers = {name: site.worker(name) for name in {row.worker for row in rows}}
    for worker in workers.values():
        worker.query("{ me { id } }")  # They sign in, so that work can be handed to them.
    tasks = {}
    for row in until_resolved(rows):
        if row.time != site.now:
            site.now = admin.set_clock(row.time)
        if row.ticket not in tasks:
            tasks[row.ticket] = system.create("id", name=row.ticket, subjectId=row.ticket)["id"]
        if row.activity in WORK:
            take_in_hand(supervisor, workers[row.worker], tasks[row.ticket])
            if action := WORK[row.activity]:
                workers[row.worker].do(action, tasks[row.ticket], "id")
    site.set_clock(rows[-1].time)
    return tasks


def take_in_hand(supervisor, worker, task_id):
    task = supervisor.task(task_id, FIELDS)
    if action := REVIVE.get(task["status"]):
        task = supervisor.do(action, task, FIELDS)
    if task["status"] == "PENDING":
        worker.do("claim", task, "id")
    elif task["assignedToId"] != worker.id:
        supervisor.do("assign", task, "id", assignedToId=worker.id)


def counts_from_log(rows):
    counts, waiting = Counter(created=len({row.ticket for row in rows})), {}
    for row in until_resolved(rows):
        if row.activity in WORK and row.ticket in waiting:
            counts["automatic cancellations"] += row.time - waiting.pop(row.ticket) >= CLIENT_TIMEOUT
        if row.activity == "Wait":
            waiting[row.ticket] = row.time
            counts["waits"] += 1
        counts["completed"] += row.activity == "Resolve ticket"
    counts["automatic cancellations"] += sum(
        rows[-1].time - since >= CLIENT_TIMEOUT for since in waiting.values()
    )
    return counts


def counts_from_events(events):
    types = Counter(event["type"] for event in events)
    cancellations = [
        event["data"]["reason"] for event in events if event["type"] == "workflow.task.cancelled"
    ]
    return {
        "created": types["workflow.task.created"],
        "completed": types["workflow.task.completed"],
        "waits": types["workflow.task.awaiting_client"],
        "automatic cancellations": cancellations.count("client_unresponsive"),
    }


def measure(site, rows):
    """Returns the counts, the number of events and the seconds taken."""
    admin = site.admin()
    with admin.subscribe("subscription { eventAdded { id } }") as feed:
        time.sleep(1)  # An empty log has no cursor to start from, and no message says that a feed has begun.
        started = time.perf_counter()
        replay(site, rows)
        seconds = time.perf_counter() - started
        events = admin.events(fields="id type data")
        if [event["id"] for event in feed.take(len(events))] != [event["id"] for event in events]:
            raise click.ClickException("The subscriber did not see every event, once and in order.")
    return counts_from_events(events), len(events), seconds


@click.command(help=__doc__.partition("\n")[0])
@click.argument("log", type=click.Path(exists=True, dir_okay=False))
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), help="One database, instead of both.")
def main(log, database):
    rows = read_log(log)
    expected = dict(counts_from_log(rows))
    for name in [database] if database else ["sqlite", "postgres"]:
        with (
            Postgres(durable=True) if name == "postgres" else contextlib.nullcontext() as postgres,
            Deployment(postgres, policy=POLICY, workers=1) as site,
        ):
            counts, events, seconds = measure(site, rows)
        click.echo(f"{name}: " + ", ".join(f"{count:,} {what}" for what, count in counts.items()))
        click.echo(f"  {len(rows):,} rows in {seconds:.1f} s; the subscriber saw all {events:,} events")
        if counts != expected:
            raise click.ClickException(f"The log alone gives {expected}.")


if __name__ == "__main__":
    main()
