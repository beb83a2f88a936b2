"""A working day: thousands of live inboxes under steady actions, and then a flood of timers.

    python tests/benchmarks/working_day.py [--mode embedded] [--minutes 1]

Every socket is a different caller with a live inbox, and some also watch the head of the busy queue, which
each claim changes. Actions are creates, claims and completions in equal numbers, sent on a fixed schedule.
Times count from when an action was due to be sent, so a slow server cannot hide by slowing the load.
A wrong reply, a closed socket or a change that never arrives ends the run.
"""

import asyncio
import contextlib
import gc
import sys
import time
from pathlib import Path

import click
import uvloop

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.day.staff import Staff
from benchmarks.rig.caseload import caseload
from benchmarks.rig.meters import MIB, cpu_used, profiled
from benchmarks.rig.sides import Casework
from benchmarks.rig.sites import MODES, DurablePostgres, profile_option, reseed_option
from benchmarks.rig.sockets import allow_many_sockets, subscribed
from benchmarks.rig.tables import figure, print_setting, print_table, progress
from benchmarks.rig.timers import check_escalated, set_timers

PERIODS = 10
DELIVERY_MS, SOCKET_KIB, ACTION_MS = 100, 50, 250  # the targets


def against(title, value, unit, target):
    return [title, f"{figure(value)} {unit}", f"{target} {unit}", "met" if value <= target else "MISSED"]


def delivery_rows(title, delays):
    return [
        [
            f"Change to {title}, p50",
            f"{figure(delays.percentile(0.5))} ms",
            "",
            f"{len(delays):,} deliveries",
        ],
        against(f"Change to {title}, p99", delays.percentile(0.99), "ms", DELIVERY_MS),
    ]


async def work_the_day(side, staff, minutes, profile):
    """Prints each period's figures, and returns the whole day's."""
    await staff.work(asyncio.sleep(min(5, minutes * 6)))  # the warm-up
    staff.take_times()
    periods, day, first_memory, start = [], None, side.memory(), time.monotonic()

    async def watch():
        nonlocal day
        for number in range(1, PERIODS + 1):
            await asyncio.sleep(start + number * minutes * 60 / PERIODS - time.monotonic())
            times = staff.take_times()
            day = times if day is None else day.joined(times)
            periods.append(
                [number * minutes / PERIODS, side.memory() / MIB, *(t.percentile(0.99) for t in times)]
            )
            progress("  " + " | ".join(map(figure, periods[-1])))

    with profiled(side.profilable, profile, "day"), cpu_used(side.groups) as used:
        await staff.work(watch())
        seconds = time.monotonic() - start
    day = day.joined(staff.take_times())
    print_table(["Minute", "Memory MiB", "Action p99 ms", "Inbox p99 ms", "Queue p99 ms"], periods)
    halfway, last = periods[PERIODS // 2 - 1][1], periods[-1][1]
    return [
        *delivery_rows("its holder's inbox", day.inbox),
        *(delivery_rows("each watcher of the queue", day.queue) if day.queue else []),
        [
            "Actions",
            f"{figure(len(day.action) / seconds)}/s",
            "",
            f"p99 {figure(day.action.percentile(0.99))} ms",
        ],
        [
            "Memory at start, middle, end",
            ", ".join(map(figure, (first_memory / MIB, halfway, last))) + " MiB",
            "flat",
            "",
        ],
        ["Cores used", ", ".join(f"{group} {cpu / seconds:.2f}" for group, cpu in used.items()), "", ""],
    ]


async def drain_timers(side, staff, count, profile):
    progress(f"Setting {count:,} timers")
    due, total = await set_timers(side, count, width=32)
    progress(f"They fall due in {due - time.time():.0f} s")
    await asyncio.sleep(due - time.time() - 3)

    async def watch():
        await asyncio.sleep(due - time.time())
        staff.take_times()
        return await side.fired(due, count) - due

    with profiled(side.profilable, profile, "timers"):
        seconds = await staff.work(watch())
    check_escalated(side, total)
    times = staff.take_times()
    return [
        [f"{count:,} timers due at once", f"{figure(seconds)} s", "", f"{figure(count / seconds)}/s"],
        against("Actions meanwhile, p99", times.action.percentile(0.99), "ms", ACTION_MS),
        ["Change to inbox meanwhile, p99", f"{figure(times.inbox.percentile(0.99))} ms", "", ""],
    ]


async def run(side, sockets, watchers, rate, minutes, timers, profile):
    staff = Staff(side, sockets, watchers, rate)
    await staff.look_at_queue()
    idle = side.memory()
    progress(f"Opening {sockets:,} sockets; pids {side.groups}")
    async with subscribed(side.port, staff.sockets):
        await staff.settled()
        rows = [
            against(
                "Memory for each socket, at first", (side.memory() - idle) / sockets / 1024, "KiB", SOCKET_KIB
            )
        ]
        gc.freeze()
        if minutes:
            rows += await work_the_day(side, staff, minutes, profile)
            each = (side.memory() - idle) / sockets / 1024
            rows.append(against("All growth in memory, for each socket", each, "KiB", SOCKET_KIB))
        try:
            if timers:
                rows += await drain_timers(side, staff, timers, profile)
        finally:
            print_table(["Measure", "Result", "Target", ""], rows)


@click.command(help=__doc__.partition("\n")[0], context_settings={"show_default": True})
@click.option("--mode", type=click.Choice(MODES), default="scaled")
@click.option("--processes", type=click.IntRange(1, 64), default=1)
@click.option("--tasks", type=click.IntRange(1000, 1_000_000), default=100_000)
@click.option("--sockets", type=click.IntRange(1, 15_000), default=5000)
@click.option("--watchers", type=click.IntRange(0, 15_000), default=500, help="Of those, on the busy queue.")
@click.option("--rate", type=click.IntRange(3, 5000), default=200, help="Actions a second.")
@click.option("--minutes", type=click.FloatRange(0, 240), default=10.0, help="0 leaves only the timers.")
@click.option("--timers", type=click.IntRange(0, 1_000_000), default=100_000, help="0 leaves only the day.")
@profile_option
@reseed_option
def main(mode, processes, tasks, reseed, **plan):
    allow_many_sockets()
    print_setting(
        f"Mode: {mode}. Server processes: {processes}. {tasks:,} tasks, {plan['sockets']:,} sockets of which "
        f"{plan['watchers']:,} also watch the queue, {plan['rate']:,} actions a second."
    )
    with (
        DurablePostgres() if mode == "scaled" else contextlib.nullcontext() as postgres,
        caseload(postgres, tasks, plan["sockets"], reseed).site(processes) as site,
    ):
        uvloop.run(run(Casework(site), **plan))


if __name__ == "__main__":
    main()
