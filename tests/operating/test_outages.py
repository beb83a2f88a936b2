"""A database or Redis that refuses or hangs, and a timer that always fails."""

import contextlib
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from faults import sabotage
from harness import START, Deployment, GraphQLFailure, Postgres, bring_to, wait_until

FEED = "subscription($after: String) { eventAdded(after: $after) { type subject } }"
FAILED = "{ failedTimers { subject attempts isSetAside error } }"
RETRY = "mutation($subject: ID!) { retryTimer(subject: $subject) }"


@contextlib.contextmanager
def stopped(service):
    service.stop()
    yield
    service.start()


@contextlib.contextmanager
def frozen(service):
    # Each of PostgreSQL's backends leads a process group of its own.
    is_postgres = isinstance(service, Postgres)
    backends = service.sql("postgres", "SELECT pid FROM pg_stat_activity") if is_postgres else []

    def send(number):
        for (pid,) in backends:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    service.freeze()
    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)
        service.thaw()


@pytest.fixture(scope="module")
def scaled(postgres):  # skipped where the shared server would be
    policy = '[timers]\nclient_timeout = { after = "PT1S" }'
    with Postgres() as own, Deployment(own, policy=policy, sandbox=False, servers=2, workers=1) as site:
        yield site


@contextlib.contextmanager
def following(site):
    """The second server's feed, once it is live."""
    cursor = site.system().events(site.system().create())[0]["cursor"]
    with site.admin(server=1).subscribe(FEED, after=cursor) as feed:
        marker = site.system().create()
        feed.until(lambda event: event["subject"] == marker["id"], timeout=60)
        yield feed


def await_a_timer(site, feed):
    task = bring_to(site, "AWAITING_CLIENT")
    feed.until(lambda event: event == {"type": "workflow.client_timeout", "subject": task["id"]}, timeout=60)


@pytest.mark.parametrize("outage", [stopped, frozen])
def test_without_redis_actions_timers_and_subscriptions_go_on(scaled, outage):
    with following(scaled) as feed:
        with outage(scaled.redis):
            await_a_timer(scaled, feed)
            assert scaled.servers[0].is_ready()
        await_a_timer(scaled, feed)


@pytest.mark.parametrize("outage", [stopped, frozen])
def test_without_the_database_callers_are_told_to_retry_and_all_recovers(scaled, outage):
    intake, key = scaled.system(), outage.__name__

    def refusal(number):
        with pytest.raises(GraphQLFailure) as failure:
            intake.tasks("id") if number % 2 else intake.create(subjectId=key, idempotencyKey=key)
        return failure.value.errors[0]["extensions"]

    with following(scaled) as feed:
        with outage(scaled.postgres), ThreadPoolExecutor(40) as callers:
            # More callers than connections. Were each to wait for its own timeout, they would take minutes.
            for extensions in callers.map(refusal, range(40), timeout=15):
                assert extensions == {"code": "UNAVAILABLE", "retryable": True}
            assert scaled.http.get(f"{scaled.url}/readyz").status_code == 503
            assert scaled.http.get(f"{scaled.url}/healthz").status_code == 200
        wait_until(scaled.servers[0].is_ready)
        task = intake.create("id", subjectId=key, idempotencyKey=key)
        assert intake.tasks("id", subjectId=key) == [task]
        await_a_timer(scaled, feed)


@pytest.mark.only("sqlite")
def test_while_sqlite_is_locked_reads_go_on_and_writers_are_told_to_retry(deploy):
    site = deploy()
    intake = site.system()
    task = intake.create()
    with contextlib.closing(sqlite3.connect(site.sqlite_path, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(GraphQLFailure, match="UNAVAILABLE"):
            intake.create()
        assert intake.tasks() == [task]
    intake.create()
    assert len(intake.tasks()) == 2


def test_a_timer_that_always_fails_is_set_aside_and_blocks_no_other(deploy):
    site = deploy(clock=START, command=sabotage.command("poison"))
    names = ["First", "Poisoned timer of the made-up Okafor family", "Third"]
    first, poisoned, third = (site.system().create(name=name) for name in names)
    ada = site.admin()

    site.advance(days=20)
    statuses = [ada.task(task)["status"] for task in (first, poisoned, third)]
    assert statuses == ["ESCALATED", "PENDING", "ESCALATED"]
    (failure,) = ada.query(FAILED)["failedTimers"]
    assert (failure["subject"], failure["attempts"], failure["isSetAside"]) == (poisoned["id"], 3, True)
    assert failure["error"].startswith("ValueError")
    assert poisoned["id"] in site.servers[0].log
    assert "Okafor" not in site.servers[0].log
    for document in (FAILED, RETRY):
        with pytest.raises(GraphQLFailure, match="FORBIDDEN"):
            site.supervisor().query(document, subject=poisoned["id"])

    assert ada.query(RETRY, subject=poisoned["id"]) == {"retryTimer": False}
    (site.folder / "cured").touch()
    assert ada.query(RETRY, subject=poisoned["id"]) == {"retryTimer": True}
    assert ada.history(poisoned) == ["created", "workflow.creation_deadline", "escalated"]
    assert ada.query(FAILED) == {"failedTimers": []}


def test_a_row_that_cannot_be_read_blocks_no_other_timer(deploy):
    site = deploy(clock=START)
    damaged, sound = site.system().create(), site.system().create()
    site.sql("UPDATE tasks SET doc = '{}' WHERE id = $1", damaged["id"])
    site.advance(days=20)
    assert site.admin().task(sound)["status"] == "ESCALATED"
    (failure,) = site.admin().query(FAILED)["failedTimers"]
    assert (failure["subject"], failure["isSetAside"]) == (damaged["id"], True)
