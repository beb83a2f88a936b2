"""Approvals on the real clock. When scaled, two servers take the decisions and two workers the timeouts."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Barrier

import pytest

from approvals.asking import code, escalating, people, read, request, step, story, task_of, try_decide
from harness import moment, wait_until

TRIES, LANES = 240, 4


@pytest.fixture(scope="module")
def site(deploy_module, database):
    return deploy_module(sandbox=False, servers=2 if database == "postgres" else 1, workers=2)


def once(client, approval, condition):
    return wait_until(lambda: condition(now := read(client, approval)) and now, "the timeout")


def test_a_decision_racing_the_timeout_ends_in_one_outcome(site):
    asker, ann = site.system(), site.worker(server=1)

    def lane(_):
        # The timeout hunts for the length at which the two arrive together, however fast the machine.
        seconds, tries = 0.02, []
        for _ in range(TRIES // LANES):
            approval = request(asker, step(ann, timeout=f"PT{seconds:.6f}S", timeoutBehavior="AUTO_REJECT"))
            refusal = code(try_decide(ann, approval["tasks"][0]))
            seconds *= 1.3 if refusal else 0.7
            tries.append((approval, refusal))
        return tries

    with ThreadPoolExecutor(LANES) as pool:
        tries = [one for many in pool.map(lane, range(LANES)) for one in many]
    assert {refusal for _, refusal in tries} == {None, "EXPIRED"}
    for approval, refusal in tries:
        approval = once(asker, approval, lambda approval: approval["status"] != "PENDING")
        (decision,) = approval["decisions"]
        outcome = approval["status"], decision["isAutomatic"], approval["tasks"][0]["status"]
        assert outcome == (("REJECTED", True, "CANCELLED") if refusal else ("APPROVED", False, "COMPLETED"))
        assert story(asker, approval)[2:] == ["expired"] * bool(refusal) + ["decided", "finished"]


@pytest.mark.parametrize("seat", ["quorum", "group"])
def test_two_approvers_racing_for_the_last_seat_end_in_one_outcome(site, seat):
    asker, (first,) = site.system(), people(site, 1)
    rivals = [site.worker(f"rival-{n}", groups=["rivals"], server=n) for n in range(2)]
    decisions = ["APPROVE", "APPROVE" if seat == "quorum" else "REJECT"]
    together = Barrier(2)

    def race(rival, task, decision):
        together.wait(30)
        return code(try_decide(rival, task, decision))

    with ThreadPoolExecutor(2) as pool:
        for _ in range(TRIES // 2):
            if seat == "quorum":
                approval = request(asker, step(first, *rivals, strategy="QUORUM", quorum=2))
                tasks = [task_of(rival, approval) for rival in rivals]
            else:
                approval = request(asker, step(first, {"group": "rivals"}, strategy="ALL"))
                tasks = [approval["tasks"][1]] * 2
            try_decide(first, approval["tasks"][0])
            refusals = list(pool.map(race, rivals, tasks, decisions))
            assert Counter(refusals) == {None: 1, "INVALID_STATE": 1}
            winner, approval = refusals.index(None), read(asker, approval)
            assert [d["decidedById"] for d in approval["decisions"]] == [first.id, rivals[winner].id]
            assert approval["status"] == {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[decisions[winner]]
            assert story(asker, approval)[2:] == ["decided", "decided", "finished"]


@pytest.mark.only("postgres")
def test_a_late_decision_is_expired_though_no_worker_has_fired(deploy):
    site = deploy(sandbox=False)
    approval = request(site.system(), step(site.worker(), timeout="PT0.05S"))
    time.sleep(max((moment(approval["expiresAt"]) - datetime.now(UTC)).total_seconds(), 0))
    assert code(try_decide(site.worker(), approval["tasks"][0])) == "EXPIRED"
    assert read(site.system(), approval) == approval


# Each trigger stalls the escalation at its last write, with the old task cancelled and the new one made.
STALL_POSTGRES = (
    """CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
       AS 'BEGIN PERFORM pg_sleep(60); RETURN NEW; END'""",
    """CREATE TRIGGER stall AFTER INSERT ON events FOR EACH ROW
       WHEN (NEW.type = 'workflow.approval.escalated') EXECUTE FUNCTION stall()""",
)
STALL_SQLITE = (
    "CREATE TABLE ballast (bytes)",
    # More than the page cache holds, so that the uncommitted write shows in the file.
    """CREATE TRIGGER stall AFTER INSERT ON events WHEN NEW.type = 'workflow.approval.escalated' BEGIN
       INSERT INTO ballast VALUES (zeroblob(100000000));
       SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n);
       END""",
)
SLEEPERS = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


def test_a_worker_killed_mid_escalation_leaves_exactly_one_task(deploy):
    site = deploy(sandbox=False, workers=1)
    asker, (ann, boss), firer = site.system(), people(site, 2), (site.workers or site.servers)[0]
    for statement in STALL_POSTGRES if site.scaled else STALL_SQLITE:
        site.sql(statement)
    approval = request(asker, escalating(ann, to=boss, timeout="PT0.5S", escalationDuration="P1D"))

    def is_stalled():
        if site.scaled:
            return site.sql(f"SELECT pid {SLEEPERS}")
        return site.sqlite_path.with_name(f"{site.sqlite_path.name}-wal").stat().st_size > 10_000_000

    wait_until(is_stalled, "the escalation to be under way")
    firer.kill()
    if site.scaled:  # PostgreSQL would notice the lost client only on waking.
        site.sql(f"SELECT pg_terminate_backend(pid) {SLEEPERS}")
    site.sql("DROP TRIGGER stall" + " ON events" * site.scaled)
    assert site.sql("SELECT id, status FROM tasks") == [(approval["tasks"][0]["id"], "pending")]

    firer.start()
    approval = once(asker, approval, lambda approval: approval["isEscalated"])
    assert [task["status"] for task in approval["tasks"]] == ["CANCELLED", "PENDING"]
    assert (ann.inbox(), len(boss.inbox())) == ([], 1)
    assert story(asker, approval)[2:] == ["expired", "escalated"]
