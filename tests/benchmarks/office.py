"""Times lists, search, next task, reports, import and export on a million made-up tasks, a tenth open.

    python tests/benchmarks/office.py [--database sqlite|postgres] [--tasks N] [--cache FOLDER] [--only PART]

One client sends one request at a time to a real server. Seeding a million takes minutes and about 6 GB for
each database; `--cache` keeps the result for the next run.
"""

import csv
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median, quantiles

import click
import openpyxl

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.seeding import GROUPS, SURNAMES, WORKERS, office, seeded
from harness import OPEN_STATES

NOW = datetime.now(UTC)
FILTERS = {
    "no filter": {},
    "queue": {"queueId": "snap-intake"},
    "small queue": {"queueId": "appeals"},
    "assignee": {"assignedToId": WORKERS[7]},
    "subject": {"subjectId": "A0000500"},
    "rare type": {"taskType": "callback"},
    "due before": {"dueBefore": NOW + timedelta(days=2)},
    "breached": {"isBreached": True},
    "expedited": {"isExpedited": True},
    "not expedited": {"isExpedited": False},
    "unassigned": {"isUnassigned": True},
    "rare program": {"program": "tanf"},
    "unused priority": {"priority": [2, 4]},
    "unused type": {"taskType": "unheard of"},
}
SEARCHES = {
    "no task": "zzzz",
    "one task": "A0000500",
    "1 in 20,000": SURNAMES[-1],
    "1 in 650": SURNAMES[99],
    "1 in 200": SURNAMES[24],
    "1 in 50": SURNAMES[0],
    "every task": "household",
    "one letter": "h",
    "rare and common": f"{SURNAMES[-1]} househ",
}
ORDERS = ["URGENCY", "DEADLINE", "OLDEST", "NEWEST"]
TASK = "id name status priority assignedToId slaDeadline statutoryDeadline createdAt queue { name }"
PAGE = f"""query($filter: TaskFilter $order: TaskOrder $after: String) {{
    tasks(filter: $filter orderBy: $order after: $after first: 50) {{
        nodes {{ {TASK} }} pageInfo {{ endCursor }}
    }}
}}"""
MONTH = f'from: "{NOW - timedelta(days=30):%F}" to: "{NOW:%F}"'
METRICS = "key backlog timeToClaimP50 timeToClaimP90 releaseRate slaWarningRate slaBreachRate onTimeRate"
REPORTS = {
    "queue summaries": (100, "{ queueSummaries { open overdue oldestCreatedAt byStatus { status count } } }"),
    "workloads": (100, "{ workloads { user { id } open overdue } }"),
    "a month's metrics": (1000, f"{{ metrics({MONTH}) {{ {METRICS} }} }}"),
    **{
        f"a month's metrics by {by.lower()}": (1000, f"{{ metrics({MONTH} groupBy: {by}) {{ {METRICS} }} }}")
        for by in ("QUEUE", "PROGRAM", "WORKER")
    },
    "a month, day by day": (1000, f"{{ dailyMetrics({MONTH}) {{ date backlog onTimeRate }} }}"),
}


def callers(site):
    return {
        "admin": site.admin(),
        "two large queues": site.worker(WORKERS[0], groups=GROUPS),
        "one small queue": site.worker(WORKERS[1], groups=["appeals"]),
    }


def timed(repeats, call, *args, **variables):
    """Milliseconds for each call, after one that warms the caches."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        call(*args, **variables)
        times.append((time.perf_counter() - started) * 1000)
    return times[1:]


def show(name, times, target, note=""):
    p95 = quantiles(times, n=20, method="inclusive")[-1]
    verdict = "" if p95 < target else f"OVER {target} ms"
    click.echo(f"  {name:44} median {median(times):7.1f} ms  p95 {p95:7.1f} ms  {verdict:13}{note}")


def time_pages(site, name, where, orders):
    """One line for open tasks and one for all, over every caller and order, on the first and second pages."""
    for scope, states in (("open", {"status": OPEN_STATES}), ("all", {})):
        times = {}
        for who, client in callers(site).items():
            for order in orders:
                variables = {"filter": where | states, "order": order}
                cursor = client.query(PAGE, **variables)["tasks"]["pageInfo"]["endCursor"]
                pages = (
                    timed(12 // len(orders), client.query, PAGE, **variables, after=at)
                    for at in (None, cursor)
                )
                times[f"{who}, {order.lower()}"] = [each for page in pages for each in page]
        slowest = max(times, key=lambda case: median(times[case]))
        note = f"slowest: {slowest}, {median(times[slowest]):.1f} ms"
        show(f"{name}, {scope}", [each for case in times.values() for each in case], 25, note)


def lists(site):
    for name, where in FILTERS.items():
        time_pages(site, name, where, ORDERS)
    for who, client in callers(site).items():
        show(f"inbox, {who}", timed(40, client.query, f"{{ inbox {{ nodes {{ {TASK} }} }} }}"), 25)
        show(f"events, {who}", timed(20, client.query, "{ events { nodes { id type time } } }"), 25)


def search(site):
    for name, text in SEARCHES.items():
        time_pages(site, f"search: {name}", {"search": text}, ORDERS[:1])


def next_task(site):
    def claim(client):
        assert client.mutate("claimNextTask", "task { id }")["task"], "Nothing was left to claim."

    for who, client in list(callers(site).items())[1:]:
        (waiting,) = client.query("{ tasks(filter: {status: [PENDING]}) { totalCount } }")["tasks"].values()
        if waiting > 2:
            show(f"next task, {who}", timed(min(100, waiting - 1), claim, client), 25)


def reports(site):
    for name, (target, document) in REPORTS.items():
        show(
            name,
            [each for client in callers(site).values() for each in timed(4, client.query, document)],
            target,
        )


# A child's peak memory starts from its parent's, so commands are run from a small process.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def run_measured(site, *args):
    """The seconds that a command takes, its seconds of CPU, and its peak memory in MiB."""
    argv = [sys.executable, "-c", MEASURE, *site.command, *map(str, args)]
    seconds, cpu, peak = map(float, subprocess.check_output(argv, env=site.env).split())
    return seconds, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10)


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def write_xlsx(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def importing(site, count=50_000):
    for kind, write in (("csv", write_csv), ("xlsx", write_xlsx)):
        rows = [["name", "description", "subjectId", "taskType", "programType", "filedAt"]]
        for n, (story, name, description, *_) in enumerate(office(count, count)):
            filed = (NOW - timedelta(days=n % 20)).date()
            rows.append([name, description, f"{kind}{n}", story.task_type, story.program, filed])
        write(path := site.folder / f"backlog.{kind}", rows)
        ((before,),) = site.sql("SELECT count(*) FROM tasks")
        seconds, cpu, peak = run_measured(site, "import", path)
        assert site.sql("SELECT count(*) FROM tasks") == [(before + count,)]
        speed = f"{count / seconds:,.0f} rows/s, {cpu:.1f} s of CPU, {peak:.0f} MiB"
        click.echo(f"  import of {count:,} {kind} rows: {speed}")


def exporting(site):
    for args in (["tasks", "--open"], ["tasks"], ["events", "--format", "jsonl"]):
        seconds, _, peak = run_measured(site, "export", *args)
        click.echo(f"  export {' '.join(args)}: {seconds:.1f} s, {peak:.0f} MiB at most")


PARTS = {part.__name__: part for part in (lists, search, reports, next_task, exporting, importing)}


@click.command(help=__doc__.partition("\n")[0])
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), help="One database, instead of both.")
@click.option("--tasks", default=1_000_000, show_default=True)
@click.option("--cache", type=click.Path(file_okay=False), help="Where to keep the seeded databases.")
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True, help="Only these parts.")
def main(database, tasks, cache, only):
    for name in [database] if database else ["sqlite", "postgres"]:
        with (
            tempfile.TemporaryDirectory() as scratch,
            seeded(name, tasks, cache or scratch, sandbox=False) as site,
        ):
            site.add_server()
            click.echo(f"{name}, {tasks:,} tasks")
            for part in only or PARTS:
                PARTS[part](site)


if __name__ == "__main__":
    main()
