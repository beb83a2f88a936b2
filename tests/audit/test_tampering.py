"""Each test alters its own copy of a small log as the database's owner could, and puts it back."""

import asyncio
import re
import sqlite3

import asyncpg
import pytest

from casework.audit import verifying
from casework.store.saving import chain_hash
from casework_server.databases import open_database
from casework_server.settings import Settings, from_environment
from harness import START, bring_to
from partners.outside import partner, request_approval


def fill(site):
    """Events 1 to 3 and 4 to 6 are two tasks', 7 a key's, 8 to 10 an approval's and its task's."""
    for _ in range(2):
        bring_to(site, "COMPLETED", name="Original")
    request_approval(partner(site, requestApprovals=True))


@pytest.fixture(scope="module")
def stopped(deploy_module):
    site = deploy_module(clock=START)
    fill(site)
    site.servers[0].stop()
    (site.folder / "checkpoint.json").write_text(site.run("audit", "checkpoint", check=True).stdout)
    if site.scaled:
        site.sql("ALTER TABLE events DISABLE TRIGGER USER")
    else:
        for (name,) in site.sql(
            "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'events'"
        ):
            site.sql(f"DROP TRIGGER {name}")
    for table in ("events", "tasks", "head"):
        site.sql(f"CREATE TABLE kept_{table} AS SELECT * FROM {table}")
    return site


@pytest.fixture
def unguarded(stopped):
    yield stopped
    for table in ("events", "tasks", "head"):
        stopped.sql(f"DELETE FROM {table}")
        stopped.sql(f"INSERT INTO {table} SELECT * FROM kept_{table}")


def faults(site):
    async def run():
        async with open_database(from_environment(Settings, environ=site.env)) as db:
            return [fault async for fault in verifying.Audit(db).faults()]

    return "\n".join(asyncio.run(run()))


def swap(first, second):
    moves = ((first, 99), (second, first), (99, second))
    return [f"UPDATE events SET position = {new} WHERE position = {old}" for old, new in moves]


def test_the_database_refuses_changes_and_a_growing_log_keeps_to_its_checkpoints(site):
    paths = [site.folder / "empty.json", site.folder / "later.json"]
    for path in paths:
        path.write_text(site.run("audit", "checkpoint", check=True).stdout)
        fill(site)
    statements = ["UPDATE events SET type = 'x' WHERE position = 1", "DELETE FROM events"]
    statements += ["TRUNCATE events" if site.scaled else "INSERT OR REPLACE INTO events SELECT * FROM events"]
    for statement in statements:
        with pytest.raises((sqlite3.IntegrityError, asyncpg.RaiseError), match="append-only"):
            site.sql(statement)
    result = site.run("audit", "verify", "--checkpoint", paths[1], "--checkpoint", paths[0], check=True)
    assert result.stdout == "All 20 events are intact, and agree with 2 checkpoints.\n"


def test_a_log_of_many_pages_is_read_to_its_end(deploy):
    site = deploy(clock=START)
    create = 'createTask(input: {name: "Made up"}) { task { id } }'
    ids = [site.system().query(f"mutation {{ {create} }}")["createTask"]["task"]["id"] for _ in range(2)]
    change = "mutation($all: [SetTaskPriorityInput!]!) { setTaskPriorities(inputs: $all) { error { code } } }"
    for _ in range(3):
        site.supervisor().query(change, all=[{"id": ids[n % 2], "priority": 1 + n % 3} for n in range(900)])
    assert site.run("audit", "verify", check=True).stdout == "All 2,702 events are intact.\n"


@pytest.mark.parametrize(
    ("statements", "found"),
    [
        (
            ["UPDATE events SET doc = replace(doc, 'Original', 'Forged') WHERE position = 4"],
            "Event 4 .* edited",
        ),
        (["UPDATE events SET doc = 'nonsense' WHERE position = 7"], "Event 7 .* not an event"),
        (["UPDATE events SET type = 'hidden' WHERE position = 2"], "Event 2 .* type column"),
        (["UPDATE events SET time = time + 1 WHERE position = 2"], "Event 2 .* time column"),
        (["UPDATE events SET queue_id = NULL WHERE position = 2"], "Event 2 .* queue_id column"),
        (["UPDATE events SET subject = 'other' WHERE position = 7"], "Event 7 .* subject column"),
        (["DELETE FROM events WHERE position = 7"], "Event 7 is missing"),
        (["DELETE FROM events WHERE position <= 3"], "Events 1 to 3 are missing"),
        (["DELETE FROM events WHERE position = 10"], "ends at event 9, but its head says 10"),
        (["DELETE FROM events WHERE position = 10", "UPDATE head SET position = 9"], "Task .* latest event"),
        (["UPDATE events SET position = 0 WHERE position = 1"], "before the start"),
        (["DELETE FROM tasks WHERE approval_id IS NOT NULL"], "Event 10 .* task that it created is missing"),
        (swap(2, 3), "Event 2 .* moved"),
    ],
)
def test_tampering_is_found_without_a_checkpoint(unguarded, statements, found):
    assert faults(unguarded) == ""
    for statement in statements:
        unguarded.sql(statement)
    assert re.search(found, faults(unguarded))


def rewrite(site):
    ((doc,),) = site.sql("SELECT doc FROM events WHERE position = 7")
    doc = doc.replace('"ada"', '"eve"')
    site.sql("UPDATE events SET doc = $1, hash = $2 WHERE position = 7", doc, chain_hash("", doc.encode()))


def reorder_subjects(site):
    for statement in swap(3, 4):
        site.sql(statement)


def cut_short(site):
    site.sql("DELETE FROM events WHERE position > 7")
    site.sql("DELETE FROM tasks WHERE approval_id IS NOT NULL")
    site.sql("UPDATE head SET position = 7")


@pytest.mark.parametrize("tamper", [rewrite, reorder_subjects, cut_short])
def test_a_consistent_forgery_is_found_by_a_checkpoint(unguarded, tamper):
    tamper(unguarded)
    assert faults(unguarded) == ""
    result = unguarded.run("audit", "verify", "--checkpoint", "checkpoint.json")
    assert (result.returncode, result.stdout) == (1, "")
    assert "checkpoint of" in result.stderr


def test_no_checkpoint_is_given_for_an_altered_log(unguarded):
    unguarded.sql("DELETE FROM events WHERE position = 7")
    result = unguarded.run("audit", "checkpoint")
    assert (result.returncode, result.stdout) == (1, "")


def test_a_file_that_is_not_a_checkpoint_is_named(stopped):
    (stopped.folder / "notes.txt").write_text("hello")
    result = stopped.run("audit", "verify", "--checkpoint", "notes.txt")
    assert (result.returncode, "notes.txt is not a checkpoint" in result.stderr) == (2, True)
