"""Casework and its peers, side by side: PostGraphile for the API, and DBOS for timers and lifecycles.

    python tests/benchmarks/peers.py                                     # everything
    python tests/benchmarks/peers.py --work inbox --side scaled --rounds 1

Sides take turns, with the same durable PostgreSQL, tasks, selections and load generator. Each round has fresh
data, and a wrong reply ends the run. Casework has everything on: tokens, limits, the real clock, a worker.
Fan-out is timed from sending the mutation. Memory is resident memory, of everything but PostgreSQL.

It needs PostgreSQL 15, Redis and Node 22, or later ones. The peers and the seeded data are kept in
BENCHMARK_CACHE, which defaults to casework-benchmarks in the user's cache folder.
"""

import contextlib
import gc
import re
import sys
from collections import defaultdict
from pathlib import Path

import click
import uvloop

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.rig.caseload import caseload
from benchmarks.rig.sides import Casework
from benchmarks.rig.sites import DurablePostgres, profile_option, reseed_option
from benchmarks.rig.sockets import allow_many_sockets
from benchmarks.rig.tables import figure, print_setting, progress
from benchmarks.side_by_side.report import ROWS, print_report
from benchmarks.side_by_side.rivals import Dbos, PostGraphile
from benchmarks.side_by_side.work import Plan, Trial

# Each tuple gets a fresh server and fresh data. Fan-out has its own, because memory is read after it.
SITTINGS = (("inbox", "actions", "lifecycle", "timers"), ("fanout",))
WORK = [work for sitting in SITTINGS for work in sitting]
CAN_DO = {
    "scaled": WORK,
    "embedded": WORK,
    "postgraphile": ("inbox", "actions", "fanout"),
    "dbos": ("lifecycle", "timers"),
}
DEFAULT_SIDES = ("scaled:1", "embedded:1", "postgraphile:1", "postgraphile:2", "dbos:2")
TASKS_FOR_EACH_WORKER = 500  # of which 100 are in their inbox


def parse_sides(context, parameter, values):
    sides = []
    for value in values:
        if not (match := re.fullmatch(rf"({'|'.join(CAN_DO)})(?::([1-9]\d?))?", value)):
            raise click.BadParameter(
                f"{value} is not one of {', '.join(CAN_DO)}, with an optional :PROCESSES."
            )
        sides.append((match[1], int(match[2] or 1)))
    return sides


def casework_starter(seeded):
    @contextlib.contextmanager
    def running(processes):
        with seeded.site(processes) as site:
            yield Casework(site)

    return running


def sit(side, name, works, plan):
    progress(f"{name}: pids {side.groups}")
    trial = Trial(side, name, plan)
    for work in works:
        gc.collect()
        uvloop.run(getattr(trial, work)())
    progress("  " + "; ".join(f"{row} {figure(r.value)}{ROWS[row].unit}" for row, r in trial.results.items()))
    return trial.results


@click.command(help=__doc__.partition("\n")[0], context_settings={"show_default": True})
@click.option(
    "--work",
    "works",
    multiple=True,
    type=click.Choice(WORK),
    default=WORK,
    help="Repeat it for more. actions is claim and complete; fanout includes the burst and memory.",
)
@click.option(
    "--side",
    "sides",
    multiple=True,
    default=DEFAULT_SIDES,
    callback=parse_sides,
    help="NAME[:PROCESSES]. Repeat it for more. Each row is compared with the peer that did best in it.",
)
@click.option("--rounds", type=click.IntRange(1, 25), default=3)
@click.option("--tasks", type=click.IntRange(1000, 1_000_000), default=100_000)
@click.option("--connections", type=click.IntRange(1, 256), default=16)
@click.option("--sockets", type=click.IntRange(1, 10_000), default=1000)
@click.option("--timers", type=click.IntRange(1, 100_000), default=2000)
@click.option(
    "--warm-up", type=click.FloatRange(0.1, 60), default=3.0, help="Seconds before each timed part."
)
@click.option("--seconds", type=click.FloatRange(0.1, 300), default=2.0, help="Seconds of each timed part.")
@click.option("--node", default="node", envvar="BENCHMARK_NODE", show_envvar=True, help="The Node program.")
@click.option("--anonymous-inbox", is_flag=True, help="Spare PostGraphile's inbox from knowing its caller.")
@profile_option
@reseed_option
def main(works, sides, rounds, tasks, node, anonymous_inbox, reseed, **sizes):
    plan = Plan(workers=tasks // TASKS_FOR_EACH_WORKER, **sizes)
    sides = [(kind, processes) for kind, processes in sides if set(works) & set(CAN_DO[kind])]
    results = defaultdict(lambda: defaultdict(list))
    allow_many_sockets()
    with DurablePostgres() as postgres:
        prepare = {
            "scaled": lambda: casework_starter(caseload(postgres, tasks, plan.workers, reseed)),
            "embedded": lambda: casework_starter(caseload(None, tasks, plan.workers, reseed)),
            "postgraphile": lambda: (
                PostGraphile(postgres, tasks, plan.workers, node, anonymous_inbox).running
            ),
            "dbos": lambda: Dbos(postgres).running,
        }
        starters = {kind: prepare[kind]() for kind in dict(sides)}
        gc.disable()  # a pause of the load generator's would count as the server's
        for number in range(rounds):
            progress(f"Round {number + 1} of {rounds}")
            for sitting in SITTINGS:
                for kind, processes in reversed(sides) if number % 2 else sides:
                    name = f"{kind}:{processes}"
                    if chosen := [work for work in sitting if work in works and work in CAN_DO[kind]]:
                        with starters[kind](processes) as side:
                            for row, result in sit(side, name, chosen, plan).items():
                                results[row][name].append(result)
    print_setting(
        f"{tasks:,} tasks, {plan.connections} connections, {plan.sockets:,} sockets, {plan.timers:,} timers. "
        f"Rounds: {rounds}, each {plan.seconds:g} s after {plan.warm_up:g} s of warm-up. "
        "A side's number is how many server processes it has."
    )
    print_report(results)


if __name__ == "__main__":
    main()
