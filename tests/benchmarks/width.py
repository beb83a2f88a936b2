"""What every operation and command costs with few tasks and with many, on both databases, worst growth first.

    python tests/benchmarks/width.py
    python tests/benchmarks/width.py --database sqlite --large 100000 --only '^Tasks'

A page may cost at most twice as much at the larger size, and a deep page, the list's last, at most twice as
much as its first. Reply sizes are shown, because a list that is short at the smaller size must grow.
The run fails if a mutation or a command has no entry in `widths/`, or if any is refused.
"""

import functools
import re
import sys
from collections import defaultdict
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import seeding
from benchmarks.rig.load import WrongReply
from benchmarks.rig.sites import reseed_option, seed_folder
from benchmarks.rig.tables import figure, print_setting, print_table, progress
from benchmarks.widths.commands import COMMANDS, commands_left_out
from benchmarks.widths.operations import OPERATIONS, furnish, mutations_left_out
from benchmarks.widths.timing import time_operation

DATABASES = ("postgres", "sqlite")
MOST_GROWTH = 2
LINEAR = {f"casework {name}" for name, command in COMMANDS.items() if command.reads_everything}


def timers_of(site, database, repeats):
    """Each thing to time, by name. Servers run for the operations, and are stopped for the commands."""
    site.client = functools.partial(site.client, groups=seeding.GROUPS)
    site.add_server()
    if site.scaled:
        site.add_worker()
    site.advance(minutes=1)  # stops the clock, with nothing left overdue
    furnish(site)
    for name, operation in OPERATIONS.items():
        yield name, functools.partial(time_operation, site, operation, repeats)
    for process in site.workers + site.servers:
        process.stop()
    for name, command in COMMANDS.items():
        if database in command.databases:
            yield f"casework {name}", functools.partial(command.time, site)


def growth_rows(costs, small, large):
    for (name, database), by_size in costs.items():
        if len(by_size) == 2:
            few, many = by_size[small], by_size[large]
            first_page = costs.get((name.removesuffix(", deep"), database), {}).get(large)
            depth = many.ms / first_page.ms if name.endswith(", deep") and first_page else None
            worst = max(many.ms / few.ms, depth or 0)
            is_over = worst > (large / small if name in LINEAR else MOST_GROWTH)
            replies = f"{figure(few.reply_kib)}, {figure(many.reply_kib)}" if few.reply_kib else ""
            row = [name, database, few.ms, many.ms, many.ms / few.ms, depth, many.first_ms, replies]
            yield worst, [*row, "OVER" if is_over else ""]


def print_report(costs, small, large):
    rows = [row for _, row in sorted(growth_rows(costs, small, large), key=lambda pair: -pair[0])]
    sizes = [f"ms at {small:,}", f"ms at {large:,}"]
    headings = ["Database", *sizes, "Growth", "Deep over first", "First call ms", "Replies KiB", ""]
    print_table(["Operation", *headings], [row for row in rows if row[0] not in LINEAR])
    if linear := [row[:5] + row[-1:] for row in rows if row[0] in LINEAR]:
        print_table(["Command that reads everything", *headings[:4], ""], linear)


@click.command(help=__doc__.partition("\n")[0], context_settings={"show_default": True})
@click.option("--database", "databases", multiple=True, type=click.Choice(DATABASES), default=DATABASES)
@click.option("--small", type=click.IntRange(1000, 10_000_000), default=1000, help="Tasks.")
@click.option("--large", type=click.IntRange(1000, 10_000_000), default=1_000_000, help="Tasks.")
@click.option("--repeats", type=click.IntRange(1, 100), default=7, help="Timed runs of each operation.")
@click.option("--only", default="", type=re.compile, metavar="REGEX", help="Time only names that match.")
@click.option("--skip", type=re.compile, metavar="REGEX", help="Leave out names that match.")
@click.option(
    "--seeds",
    type=click.Path(exists=True, file_okay=False),
    help="A folder of data that seeding.py has kept, to use as it is.",
)
@reseed_option
def main(databases, small, large, repeats, only, skip, seeds, reseed):
    if large <= small:
        raise click.UsageError("--large must be more than --small.")
    if left_out := mutations_left_out() + commands_left_out():
        raise click.ClickException(f"These have no entry in tests/benchmarks/widths/: {', '.join(left_out)}.")
    costs, failures = defaultdict(dict), []
    env = {"CASEWORK_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1/32"}
    for database in databases:
        for size in (small, large):
            folder = seeds or seed_folder(f"office-{size}-{database}", reseed)
            with seeding.seeded(database, size, folder, env=env) as site:
                for name, time in timers_of(site, database, repeats):
                    if not only.search(name) or (skip and skip.search(name)):
                        continue
                    title = f"{database}, {size:,} tasks, {name}"
                    try:
                        cost = costs[name, database][size] = time()
                        progress(f"{title}: {figure(cost.ms)} ms")
                    except (WrongReply, AssertionError, TimeoutError) as error:
                        failures.append(f"{title}: {error!r}")
                        progress(failures[-1])
    print_setting(f"Medians of up to {repeats} runs, one at a time, in a sandbox. Commands run once.")
    print_report(costs, small, large)
    if failures:
        raise click.ClickException("\n".join(["Some could not be timed.", *failures]))


if __name__ == "__main__":
    main()
