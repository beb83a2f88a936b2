"""Stores a small database of the present format, for later versions to open.

    python tests/migrations/store_database.py

It writes stored/REVISION.sql, and beside it what the API said of that data. Run it when you add a migration.
Never replace the files of a format that has been released.
"""

import json
import sys
from datetime import timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from casework.store.tables import metadata
from casework_migrations import REVISIONS
from harness import START, Deployment, bring_to, reserve_port, wait_until

STORED = Path(__file__).with_name("stored")
EVERYTHING = """{
  now
  tasks(first: 100) { nodes {
    id version name status priority assignedToId subjectId outcome slaDeadline statutoryDeadline
    queue { id } slas { type status deadline } timers { name dueAt }
    approval { id status stepId expiresAt context decisions { decision comment } }
  } }
  events(first: 200) { nodes { cursor type time subject actorId } }
  apiKeys { id publishTypes }
  webhooks { url isPaused backlog { pending } }
  users { id supervisorId absences { end } }
}"""


def _accepted(client, mutation, selection="", **input):
    payload = client.mutate(mutation, selection, **input)
    assert payload["error"] is None, payload
    return payload


def fill(site):
    """Returns what a test needs in order to carry on from here."""
    ada, intake, ana = site.admin(), site.system(), site.worker()
    _accepted(ada, "setUser", id="ben", name="Ben (made up)", roles=["CASE_WORKER"], supervisorId="sam")
    _accepted(
        ada, "addAbsence", userId="ben", start=START + timedelta(days=90), end=START + timedelta(days=95)
    )
    submitted = "intake.application.submitted"
    key = _accepted(
        ada, "createApiKey", "secret", name="portal", publishTypes=[submitted], publishSources=["/tests"]
    )

    breached = intake.create(name="Made-up callback", slaDeadline=START + timedelta(hours=1))
    bring_to(site, "COMPLETED", name="Made-up renewal for Zoë")
    intake.publish(submitted, "application-1", {"programs": ["snap", "medicaid"]}, id="first", time=START)
    (review,) = intake.tasks(subjectId="application-1")
    bring_to(site, "AWAITING_CLIENT", review)
    step = {
        "id": "both",
        "approvers": [{"user": "ana"}, {"user": "ben"}],
        "strategy": "ALL",
        "timeout": "P7D",
    }
    request = {"title": "Made-up hardship payment", "context": {"amount": 250}, "steps": [step]}
    approval = _accepted(intake, "requestApproval", "approval { tasks { id assignedToId } }", **request)
    seats = {task["assignedToId"]: task["id"] for task in approval["approval"]["tasks"]}
    _accepted(ana, "decideApproval", taskId=seats["ana"], decision="APPROVE", comment="Fine by me")
    site.advance(days=1)
    assert ada.task(breached)["slas"][0]["status"] == "BREACHED"

    # Left paused, so that opening the database sends nothing anywhere.
    url = f"http://127.0.0.1:{reserve_port()}/"
    webhook = _accepted(ada, "createWebhook", "webhook { id }", url=url, types=["workflow.task.created"])
    pending = intake.create("id", name="Made-up recertification", idempotencyKey="stored")
    wait_until(lambda: site.sql("SELECT 1 FROM webhook_deliveries"))
    _accepted(ada, "updateWebhook", id=webhook["webhook"]["id"], isPaused=True)
    return {"key": key["secret"], "pending": pending["id"], "waiting": review["id"], "seat": seats["ben"]}


def dump(site):
    """Python's own `iterdump` cannot read a full-text index. Here its triggers fill it again."""
    yield "-- Made-up data, written by store_database.py."
    yield "PRAGMA journal_mode=WAL;\nBEGIN;"
    shadows = {name for (name,) in site.sql("SELECT name FROM pragma_table_list WHERE type = 'shadow'")}
    for name, sql in site.sql("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY rowid"):
        if name not in shadows:
            yield " ".join(sql.split()) + ";"
    for table in ("alembic_version", *metadata.tables):
        columns = site.sql("SELECT name FROM pragma_table_info($1)", table)
        for row in site.sql(f"SELECT {', '.join(f'quote({name})' for (name,) in columns)} FROM {table}"):
            yield f"INSERT INTO {table} VALUES ({', '.join(row)});".replace("\n", "' || char(10) || '")
    yield "COMMIT;\n"


def main():
    with Deployment(clock=START, env={"CASEWORK_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1"}) as site:
        notes = fill(site) | {"query": EVERYTHING, "answer": site.admin().query(EVERYTHING)}
        site.servers[0].stop()
        (STORED / f"{REVISIONS[-1]}.sql").write_text("\n".join(dump(site)), "utf-8")
        (STORED / f"{REVISIONS[-1]}.json").write_text(json.dumps(notes, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
