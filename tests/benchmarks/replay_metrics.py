"""Replays a help desk's log, and compares Casework's metrics with those worked out from the log alone.

    python tests/benchmarks/replay_metrics.py helpdesk.csv [--database sqlite|postgres]

`replay.py` describes the log. Figures are compared for the whole span, for each month, and day by day.
"""

import contextlib
import math
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.replay import CLIENT_TIMEOUT, POLICY, WORK, read_log, replay, until_resolved
from harness import Deployment, Postgres

FIELDS = "created completed cancelled backlog claims releases timeToClaimP50 timeToClaimP90"


@dataclass
class Ticket:
    created: datetime
    claims: list[tuple[datetime, str]] = field(default_factory=list)
    waiting_since: datetime | None = None
    completed: datetime | None = None
    cancelled: datetime | None = None
    holder: str | None = None

    def timed_out(self, now):
        return self.waiting_since is not None and now - self.waiting_since >= CLIENT_TIMEOUT


def tickets_of(rows):
    """A ticket is claimed when work first starts on it, and again after a wait has cancelled it."""
    tickets = {}
    for row in until_resolved(rows):
        ticket = tickets.setdefault(row.ticket, Ticket(row.time))
        if row.activity in WORK:
            if not ticket.claims or ticket.timed_out(row.time):
                ticket.claims.append((row.time, row.worker))
            ticket.holder = row.worker
            ticket.waiting_since = row.time if row.activity == "Wait" else None
            ticket.completed = row.time if row.activity == "Resolve ticket" else None
    for ticket in tickets.values():
        if ticket.timed_out(rows[-1].time):
            ticket.cancelled = ticket.waiting_since + CLIENT_TIMEOUT
    return list(tickets.values())


def from_log(tickets, first, last, by_worker=False):
    def within(time):
        return time is not None and first <= time.date() <= last

    groups, waits = defaultdict(lambda: dict.fromkeys(FIELDS.split(), 0)), defaultdict(list)
    for ticket in tickets:
        finished = ticket.completed or ticket.cancelled
        if ticket.created.date() > last or (finished and finished.date() < first):
            continue
        figures = groups[ticket.holder if by_worker else None]
        for name in ("created", "completed", "cancelled"):
            figures[name] += within(getattr(ticket, name))
        figures["backlog"] += not within(finished)
        for place, (time, worker) in enumerate(ticket.claims):
            if within(time):
                key = worker if by_worker else None
                groups[key]["claims"] += 1
                waits[key] += [(time - ticket.created).total_seconds()] * (place == 0)
    for key in groups if by_worker else [None]:
        for percent in (50, 90):
            rank = math.ceil(len(waits[key]) * percent / 100)
            groups[key][f"timeToClaimP{percent}"] = sorted(waits[key])[rank - 1] if rank else None
    return dict(groups)


def compare(site, rows):
    """Returns how many figures agree. Raises AssertionError at the first that does not."""
    tickets, admin, compared = tickets_of(rows), site.admin(), 0
    start, end = rows[0].time.date(), rows[-1].time.date()
    days = [start + timedelta(days=n) for n in range((end - start).days + 1)]
    months = defaultdict(list)
    for day in days:
        months[day.year, day.month].append(day)
    document = f"""query($first: Date! $last: Date! $by: MetricsGrouping) {{
        metrics(from: $first to: $last groupBy: $by) {{ key {FIELDS} }}
    }}"""
    for span in (days, *months.values()):
        for by in (None, "WORKER"):
            reported = admin.query(document, first=span[0], last=span[-1], by=by)["metrics"]
            found, expected = (
                {row.pop("key"): row for row in reported},
                from_log(tickets, span[0], span[-1], by),
            )
            assert found == expected, f"From {span[0]} to {span[-1]}: {found} is not {expected}"
            compared += sum(map(len, found.values()))
    document = """query($first: Date! $last: Date!) {
        dailyMetrics(from: $first to: $last) { created finished backlog }
    }"""
    for day, found in zip(days, admin.query(document, first=start, last=end)["dailyMetrics"], strict=True):
        (log,) = from_log(tickets, day, day).values()
        expected = (log["created"], log["completed"] + log["cancelled"], log["backlog"])
        assert tuple(found.values()) == expected, f"On {day}: {found} is not {expected}"
        compared += len(found)
    return compared


@click.command(help=__doc__.partition("\n")[0])
@click.argument("log", type=click.Path(exists=True, dir_okay=False))
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), help="One database, instead of both.")
def main(log, database):
    rows = read_log(log)
    for name in [database] if database else ["sqlite", "postgres"]:
        with (
            Postgres() if name == "postgres" else contextlib.nullcontext() as postgres,
            Deployment(postgres, policy=POLICY) as site,
        ):
            replay(site, rows)
            click.echo(f"{name}: all {compare(site, rows):,} figures equal those from the log")


if __name__ == "__main__":
    main()
