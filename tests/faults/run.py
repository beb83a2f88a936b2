"""The fault run: mixed load on a real deployment while its parts fail, then a check that nothing was lost.

    python tests/faults/run.py --mode scaled|embedded [--faults 200] [--seed 1]

It needs Linux. The seed fixes the order of faults and of each caller's cases, but not how they interleave.
"""

import contextlib
import random
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import click
import httpx

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from faults import checker
from faults.injections import Faults, await_announcement, own_disk
from faults.load import POLICY, Load
from faults.witnesses import Follower, LiveList, Receiver
from harness import PROTOCOLS, Deployment, Postgres, wait_until

_ENV = {
    "CASEWORK_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1",
    "CASEWORK_WEBHOOK_RETRY_SECONDS": ",".join(["0.5"] * 100),
    "CASEWORK_WEBHOOK_TIMEOUT_SECONDS": "3",
}
_NEAR_TIMERS = """
    SELECT (SELECT count(*) FROM tasks WHERE due_at < $1) + (SELECT count(*) FROM approvals WHERE due_at < $1)
"""


class Report(NamedTuple):
    problems: dict  # by the check that found them; empty when nothing was lost
    faults: dict
    figures: dict


def fault_run(mode, faults, seed, *, patience=90, mount=True, progress=lambda done: None, **deployment):
    """Rounds of every kind of fault, until there have been `faults`. With 0, one round of load alone.

    `patience` is how long, once the load has stopped, each thing that is late may take to catch up.
    """
    with contextlib.ExitStack() as stack:
        postgres = stack.enter_context(Postgres(durable=True)) if mode == "scaled" else None
        site = stack.enter_context(
            Deployment(postgres, policy=POLICY, env=_ENV, sandbox=False, servers=0, workers=2, **deployment)
        )
        has_own_disk = mount and not postgres and stack.enter_context(own_disk(site.data_dir))
        for _ in range(2):
            site.add_server()
        for worker in site.workers:
            await_announcement(worker)
        run = _Run(site, seed, patience, stack)
        injector = Faults(site, run.load.ledger, random.Random(seed), has_own_disk)
        run.round(injector.round if faults else run.load.await_every_story)
        while injector.done.total() < faults and not run.problems:
            progress(injector.done.total())
            run.round(injector.round)
        figures = run.check()
        return Report(dict(run.problems), dict(sorted(injector.done.items())), figures)


class _Run:
    def __init__(self, site, seed, patience, stack):
        self.load = Load(site, seed)
        self.problems = defaultdict(list)
        self._site = site
        self._patience = patience
        self._receiver = stack.enter_context(Receiver(seed))
        self._receiver.register(site.admin())
        site.system("setup").create()
        self._start = site.admin().events()[-1]
        self._followers = [
            Follower(site, protocol, server, self._start["cursor"])
            for server, protocol in enumerate(PROTOCOLS)
        ]
        self._lists = [
            LiveList(site, "ana", "case_worker", PROTOCOLS[0], 0),
            LiveList(site, "sam", "supervisor", PROTOCOLS[1], 1, "PENDING, AWAITING_CLIENT, IN_PROGRESS"),
            LiveList(site, "sam", "supervisor", PROTOCOLS[2], 0, "ESCALATED"),
        ]
        for subscriber in self._followers + self._lists:
            stack.enter_context(subscriber)

    def round(self, meanwhile):
        http = self._site.http
        # Soon enough that a request stuck in a frozen server is also sent to the other.
        usual, http.timeout = http.timeout, httpx.Timeout(3)
        with self.load.running():
            meanwhile()
            time.sleep(1)  # so that the last to reconnect also have changes to follow
        http.timeout = usual
        # A live list is whole again whenever it reconnects, so it is checked after every round.
        self._await(lambda: self._site.sql(_NEAR_TIMERS, int((time.time() + 60) * 1e6)) == [(0,)])
        self._await(lambda: not checker.live_lists(self._lists))
        self._note("live lists", checker.live_lists(self._lists))

    def check(self):
        ledger, start, receiver = self.load.ledger, self._start["id"], self._receiver
        found = checker.Checker(self._site, ledger)
        self._await(lambda: not any(found.subscribers(self._followers, start)))
        self._await(lambda: not any(found.webhooks(receiver, start)))
        self._note("subscribers", found.subscribers(self._followers, start))
        self._note("webhooks", found.webhooks(receiver, start))
        self._note("callers", ledger.surprises)
        for check in (found.actions, found.inbound, found.states, found.timers, found.approvals, found.audit):
            self._note(check.__name__, check())
        processes = self._site.servers + self._site.workers
        self._note("processes", (f"{each.log_path.stem} died" for each in processes if not each.running))
        lines = (line for each in processes for line in each.log.splitlines())
        self._note("logs", (line for line in lines if '"level":"error"' in line or "Traceback" in line))
        lateness = [checker.lateness(firing) for firing in found.firings] or [0]
        return {
            "actions acknowledged": len(ledger.actions),
            "inbound events": len(ledger.inbound),
            "approvals": len(ledger.approvals),
            "timers fired": len(found.firings),
            "seconds late, median and worst": (
                round(statistics.median(lateness), 3),
                round(max(lateness), 1),
            ),
            "retries": dict(ledger.retries_by_cause()),
            "events": len(found.events),
            "subscriptions opened": sum(each.connections for each in self._followers + self._lists),
            "webhooks delivered": len(set(receiver.accepted)),
            "webhooks delivered again": len(receiver.accepted) - len(set(receiver.accepted)),
        }

    def _await(self, condition):
        def is_met():
            return condition() or time.sleep(0.2)

        with contextlib.suppress(TimeoutError):  # the checks then say what is missing
            wait_until(is_met, timeout=self._patience)

    def _note(self, check, problems):
        for problem in problems:
            self.problems[check].append(problem)


@click.command(help=__doc__.partition("\n")[0])
@click.option("--mode", required=True, type=click.Choice(["scaled", "embedded"]))
@click.option("--faults", default=200, show_default=True, help="At least this many.")
@click.option("--seed", default=1, show_default=True)
def main(mode, faults, seed):
    started = time.monotonic()
    report = fault_run(mode, faults, seed, progress=lambda done: click.echo(f"{done} faults", err=True))
    click.echo(
        f"{mode}, seed {seed}: {sum(report.faults.values())} faults in {time.monotonic() - started:.0f} s"
    )
    for name, value in (report.faults | report.figures).items():
        click.echo(f"  {name}: {value}")
    for check, problems in report.problems.items():
        click.echo(f"FAILED {check}: {len(problems)}\n  " + "\n  ".join(problems[:10]))
    if report.problems:
        sys.exit(1)
    click.echo("Every check passed.")


if __name__ == "__main__":
    main()
