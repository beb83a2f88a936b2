"""Times lists and searches drawn at random, on a million tasks of an uneven, made-up state agency.

    python tests/benchmarks/any_list.py [--database sqlite|postgres] [--seed N] [--cache FOLDER]

Each list has a caller, an order, states and up to three other filters. Its first page is asked for once,
which may build and plan its SQL. Then the first and second pages are timed again.
"""

import random
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import state
from benchmarks.office import NOW, ORDERS, PAGE, show
from benchmarks.seeding import GROUPS, SURNAMES, WORKERS, seeded
from harness import OPEN_STATES


def callers(site):
    return {
        "admin": site.admin(),
        "partner": site.system(state.PARTNER),
        "two large queues": site.worker(WORKERS[0], groups=GROUPS),
        "one small queue": site.worker(WORKERS[4], groups=state.QUEUES[-1:]),
        "eight queues": site.supervisor(WORKERS[9], groups=state.QUEUES[4:12]),
    }


def any_filter(chance):
    choices = {
        "queueId": chance.choice(state.QUEUES),
        "assignedToId": chance.choice(WORKERS),
        "taskType": chance.choice([*state.TYPES, "approval", "unheard of"]),
        "program": chance.choice(state.PROGRAMS),
        "priority": chance.sample(range(1, 5), chance.randint(1, 2)),
        "dueBefore": NOW + timedelta(days=chance.choice([-800, -365, -30, 0, 2, 30])),
        **{name: chance.random() < 0.7 for name in ("isBreached", "isExpedited", "isUnassigned")},
    }
    where = {name: choices[name] for name in chance.sample(list(choices), chance.randint(0, 3))}
    if chance.random() < 0.25:
        surname = state.uneven(chance, SURNAMES, 0.8)
        where["search"] = chance.choice([surname, surname, surname[:4], f"{surname} income", "shelter costs"])
    states = chance.choice([None, None, OPEN_STATES, OPEN_STATES, ["PENDING"], ["COMPLETED"], ["CANCELLED"]])
    return where | ({"status": states} if states else {})


def page(client, **variables):
    started = time.perf_counter()
    cursor = client.query(PAGE, **variables)["tasks"]["pageInfo"]["endCursor"]
    return (time.perf_counter() - started) * 1000, cursor


def time_lists(site, chance, count):
    clients, found = callers(site), []
    for _ in range(count):
        who, where, order = chance.choice(list(clients)), any_filter(chance), chance.choice(ORDERS)
        first, cursor = page(clients[who], filter=where, order=order)
        again = [page(clients[who], filter=where, order=order, after=at)[0] for at in (None, cursor, cursor)]
        found.append((first, [again[0], again[2]], who, order, where))
    for name, is_search in (("lists", False), ("searches", True)):
        some = [row for row in found if ("search" in row[-1]) == is_search]
        again = [ms for row in some for ms in row[1]]
        show(f"{len(some)} {name}, asked for the first time", [row[0] for row in some], 25)
        show(f"{len(some)} {name}, asked again", again, 25, f"slowest: {max(again):.0f} ms")
        for _, times, who, order, where in sorted(some, key=lambda row: -max(row[1]))[:8]:
            shown = {name: "open" if value is OPEN_STATES else str(value) for name, value in where.items()}
            click.echo(f"    {max(times):5.0f} ms  {who}, {order.lower()}, {shown}")


@click.command(help=__doc__.partition("\n")[0], context_settings={"show_default": True})
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), help="One database, instead of both.")
@click.option("--tasks", default=1_000_000)
@click.option("--lists", default=1000)
@click.option("--seed", default=1)
@click.option("--cache", type=click.Path(file_okay=False), help="Where to keep the seeded databases.")
def main(database, tasks, lists, seed, cache):
    for name in [database] if database else ["sqlite", "postgres"]:
        with (
            tempfile.TemporaryDirectory() as scratch,
            seeded(name, tasks, cache or scratch, state.STATE, sandbox=False) as site,
        ):
            site.add_server()
            ((bins,),) = site.sql("SELECT count(*) FROM task_bins")
            click.echo(f"{name}, {tasks:,} tasks, {bins:,} bins")
            time_lists(site, random.Random(seed), lists)


if __name__ == "__main__":
    main()
