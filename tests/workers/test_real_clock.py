"""Timers on the real clock: fired by an arq worker when scaled, and by the server when embedded."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from harness import bring_to, moment

POLICY = """
[timers]
creation_deadline = { after = "PT3S", clock = "calendar" }
client_timeout = { after = "PT2S" }
verification_timeout = { after = "PT2S" }
sla_warning = { before = "PT2S" }
"""
TIMERS = ["client_timeout", "creation_deadline", "sla_breach", "sla_warning", "verification_timeout"]
FIRINGS = """subscription($after: String, $types: [String!]) {
    eventAdded(after: $after, filter: {types: $types}) { type data }
}"""


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(policy=POLICY, sandbox=False, workers=1)


def start_five_timers(site):
    """Returns the tasks, and a cursor from before any of them fires."""
    pending = site.system().create()
    cursor = site.system().events(pending)[0]["cursor"]
    return cursor, [
        pending,
        bring_to(site, "AWAITING_CLIENT"),
        bring_to(site, "AWAITING_VERIFICATION"),
        bring_to(site, "IN_PROGRESS", slaDeadline=datetime.now(UTC) + timedelta(seconds=4)),
    ]


def await_firings(site, cursor, tasks):
    """Waits for all five, checks their effects, and returns how late each was, in seconds."""
    types = [f"workflow.{timer}" for timer in TIMERS]
    with site.admin().subscribe(FIRINGS, after=cursor, types=types) as feed:
        firings = feed.take(5)
    assert sorted(event["type"] for event in site.admin().events(after=cursor, types=types)) == types
    statuses = [site.admin().task(task)["status"] for task in tasks]
    assert statuses == ["ESCALATED", "CANCELLED", "IN_PROGRESS", "ESCALATED"]
    return [(moment(e["data"]["firedAt"]) - moment(e["data"]["dueAt"])).total_seconds() for e in firings]


def sleep_past(*tasks):
    due = max(moment(timer["dueAt"]) for task in tasks for timer in task["timers"])
    time.sleep(max((due - datetime.now(UTC)).total_seconds(), 0) + 0.05)


def test_each_timer_fires_within_a_second(site):
    lateness = await_firings(site, *start_five_timers(site))
    assert all(0 <= seconds < 1 for seconds in lateness), lateness
    if site.scaled:  # arq takes a job by marking it in progress, so the database poll did not do it all.
        assert site.redis.client.info("commandstats")["cmdstat_psetex"]["calls"] > 0


@pytest.mark.only("postgres")
@pytest.mark.parametrize("loss", ["flush", "restart"])
def test_timers_fire_though_redis_loses_everything(site, loss):
    cursor, tasks = start_five_timers(site)
    getattr(site.redis, loss)()
    assert min(await_firings(site, cursor, tasks)) >= 0
    assert site.workers[0].running


def test_after_an_outage_a_breach_fires_without_its_warning(site):
    task = bring_to(site, "IN_PROGRESS", slaDeadline=datetime.now(UTC) + timedelta(seconds=3.5))
    cursor = site.admin().events(task)[-1]["cursor"]
    firer = (site.workers or site.servers)[0]
    firer.kill()
    sleep_past(task)
    firer.start()
    with site.admin().subscribe(FIRINGS, after=cursor, types=["workflow.task.sla_breached"]) as feed:
        feed.next()
    assert site.admin().history(task) == ["created", "claimed", "workflow.sla_breach", "sla_breached"]


@pytest.mark.only("postgres")
def test_two_workers_fire_each_timer_once(site):
    second = site.add_worker()
    tasks = [site.system().create("id") for _ in range(60)]
    cursor = site.admin().events(tasks[0])[0]["cursor"]
    with site.admin().subscribe(FIRINGS, after=cursor, types=["workflow.creation_deadline"]) as feed:
        feed.take(60)
    assert second.stop() == 0
    for task in tasks:
        assert site.admin().history(task) == ["created", "workflow.creation_deadline", "escalated"]


@pytest.mark.only("postgres")
def test_work_finished_late_is_breached_though_no_worker_ran(deploy):
    site = deploy(policy=POLICY, sandbox=False)
    task = bring_to(site, "PENDING_REVIEW", slaDeadline=datetime.now(UTC) + timedelta(seconds=3.5))
    sleep_past(task)
    assert site.supervisor().history(task) == ["created", "claimed", "submitted_for_review"]
    assert site.supervisor().do("approve", task)["slas"][0]["status"] == "BREACHED"
