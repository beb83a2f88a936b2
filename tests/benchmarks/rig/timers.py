"""Many timers that fall due at one instant of the real clock."""

import time

from benchmarks.rig.load import connections, drive, expect

_MARGIN = 1.6  # creating the tasks may take this much longer than the trial suggests


async def _create(side, count, due, width):
    async def create(connection, number):
        await side.create(connection, 2 * number, due)  # even tasks stay out of the busy queue

    async with connections(side.port, width) as pool:
        timing = await drive(pool, create, range(count), seconds=60 + count / 20)
    expect(len(timing.latencies) == count, "Creating the tasks took too long.")
    return timing.rate


async def set_timers(side, count, width):
    """Creates `count` tasks through the API. Returns when they fall due, and how many are then escalated.

    A trial with a few warms the server up, and shows how far ahead that time must be.
    """
    trial, due = min(max(count // 10, width), 2000), time.time() + 1
    rate = await _create(side, trial, due, width)
    await side.fired(due, trial)
    due, total = time.time() + 1.5 + _MARGIN * count / rate, side.escalated() + count
    await _create(side, count, due, width)
    if time.time() > due - 0.5:
        raise RuntimeError("The timers fell due while they were still being set. Is the machine busy?")
    return due, total


def check_escalated(side, total):
    expect((found := side.escalated()) == total, f"{found:,} tasks are escalated, not {total:,}.")
