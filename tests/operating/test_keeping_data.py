"""Backup, restore, transfer and pruning."""

import shutil
import stat
import threading

import pytest

from casework.store.tables import metadata
from harness import START, Deployment, GraphQLFailure, SubscriptionEnded, bring_to, wait_until

FEED = "subscription($after: String) { eventAdded(after: $after) { id } }"


def refusal(site, *args, **env):
    result = site.run(*args, env=env)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def restore(site, backup):
    site.servers[0].kill()
    shutil.rmtree(site.data_dir)
    site.data_dir.mkdir()
    shutil.copy(backup, site.data_dir / "casework.db")
    site.servers[0].start()


@pytest.mark.only("sqlite")
def test_a_backup_taken_under_load_is_whole(deploy):
    site = deploy()
    intake, backup, done = site.system(), site.folder / "backup.db", threading.Event()
    made = [intake.create("id")]

    def keep_writing():
        while not done.wait(0.01):
            made.append(intake.create("id"))

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        before = list(made)
        site.run("backup", backup, check=True)
    finally:
        done.set()
        writer.join()
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "already exists" in refusal(site, "backup", backup)
    assert "No such file" in refusal(site, "backup", site.folder / "absent" / "backup.db")

    restore(site, backup)
    kept = [{"id": event["subject"]} for event in intake.events(types=["workflow.task.created"])]
    assert len(kept) >= len(before)
    assert kept == made[: len(kept)]
    assert site.sql("SELECT count(*) FROM tasks") == [(len(kept),)]
    assert site.sql("PRAGMA journal_mode") == [("wal",)]


@pytest.mark.only("sqlite")
def test_a_copy_made_by_other_means_gets_its_write_ahead_log_back(deploy):
    site = deploy()
    task, copy = site.system().create(), site.folder / "copy.db"
    site.sql("VACUUM INTO $1", str(copy))
    restore(site, copy)
    assert site.sql("PRAGMA journal_mode") == [("wal",)]
    assert site.system().tasks() == [task]


def test_there_must_be_an_embedded_database_to_back_up(deploy):
    site = deploy(servers=0)
    assert ("pg_dump" if site.scaled else "no database") in refusal(site, "backup", "backup.db")
    assert not site.data_dir.exists()


@pytest.mark.only("sqlite")
def test_a_cursor_from_beyond_a_restored_backup_is_refused(deploy):
    site = deploy()
    ada = site.admin()

    def new_event():
        return ada.events(site.system().create())[0]

    kept = new_event()
    site.run("backup", "backup.db", check=True)
    lost = new_event()
    restore(site, site.folder / "backup.db")

    later = []
    for _ in range(3):  # while the log is shorter than the cursor, as long, and longer
        with pytest.raises(GraphQLFailure, match="UNKNOWN_CURSOR"):
            ada.events(after=lost["cursor"])
        with ada.subscribe(FEED, after=lost["cursor"]) as feed, pytest.raises(SubscriptionEnded) as ended:
            feed.next()
        assert ended.value.errors[0]["extensions"]["code"] == "UNKNOWN_CURSOR"
        later.append(new_event())
    assert ada.events(after=kept["cursor"]) == later


@pytest.fixture
def target(postgres):
    with Deployment(postgres, servers=0, migrated=False) as site:
        yield site


def contents(site):
    return {
        name: set(site.sql(f"SELECT {', '.join(table.c.keys())} FROM {name}"))
        for name, table in metadata.tables.items()
    }


@pytest.mark.only("sqlite")
def test_a_transfer_keeps_history_cursors_timers_search_and_idempotency(deploy, target):
    source = deploy(clock=START)
    named = source.system().create(name='Zoë\'s "made-up"\tcase \\N', idempotencyKey="once")
    waiting = bring_to(source, "AWAITING_CLIENT", programType="snap", taskType="application_review")
    history = source.admin().events()
    env = {"CASEWORK_DATA_DIR": source.data_dir}

    assert "Stop the server" in refusal(target, "transfer", **env)
    source.servers[0].kill()  # which leaves the latest commits in SQLite's log
    assert "Copied 2 tasks" in target.run("transfer", env=env, check=True).stdout
    assert contents(target) == contents(source)
    assert "used already" in refusal(target, "transfer", **env)

    target.add_server()
    ada = target.admin()
    assert ada.events(after=history[0]["cursor"]) == history[1:]
    assert target.system().create(name=named["name"], idempotencyKey="once") == named
    assert ada.tasks("id", search="Zoë") == [{"id": named["id"]}]
    target.now = START
    target.advance(days=31)
    assert ada.task(waiting)["status"] == "CANCELLED"
    target.run("audit", "verify", check=True)


@pytest.mark.only("sqlite")
def test_a_transfer_that_fails_leaves_nothing(deploy, target):
    source = deploy()
    bring_to(source, "IN_PROGRESS")
    source.servers[0].stop()
    target.run("migrate", check=True)
    empty = contents(target)
    target.sql("ALTER TABLE users ADD CONSTRAINT refuses_all CHECK (false)")
    assert "refuses_all" in refusal(target, "transfer", CASEWORK_DATA_DIR=source.data_dir)
    assert contents(target) == empty


def test_idempotency_records_are_pruned_when_old_and_not_before(deploy):
    site = deploy(clock=START, workers=1, env={"CASEWORK_IDEMPOTENCY_DAYS": 2})
    intake = site.system()
    old = intake.create("id", idempotencyKey="old")
    site.advance(days=1)
    recent = intake.create("id", idempotencyKey="recent")
    site.advance(days=1, hours=1)
    wait_until(lambda: site.sql("SELECT count(*) FROM replies") == [(1,)], "pruning", timeout=60)
    assert intake.create("id", idempotencyKey="recent") == recent
    assert intake.create("id", idempotencyKey="old") != old
