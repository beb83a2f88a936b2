"""Databases that earlier versions wrote still open, and go on to PostgreSQL. store_database.py makes them."""

import json
import sqlite3
from contextlib import closing

import msgspec
import pytest

from casework.store.log import decode_event
from casework.store.records import SHELVES
from casework.store.tables.tasks import decode_task
from casework_migrations import REVISIONS
from harness import START, Client, moment
from migrations.catalog import catalog
from migrations.store_database import STORED


@pytest.fixture(scope="module", params=REVISIONS)
def stored(request, deploy_module):
    site = deploy_module(servers=0)
    site.data_dir.mkdir()
    with closing(sqlite3.connect(site.data_dir / "casework.db")) as file:
        file.executescript((STORED / f"{request.param}.sql").read_text("utf-8"))
    if site.scaled:
        site.run("transfer", check=True)
    site.add_server()
    return site, json.loads((STORED / f"{request.param}.json").read_text("utf-8"))


@pytest.mark.only("sqlite")
def test_it_ends_up_with_the_tables_of_a_new_one(stored, deploy):
    new = deploy(servers=0)
    new.run("migrate", check=True)
    assert catalog(stored[0]) == catalog(new), "Add a migration or, before a release, run store_database.py"


def test_it_reads_as_it_did_and_work_goes_on(stored):
    site, notes = stored
    ada, intake = site.admin(), site.system()
    assert ada.query(notes["query"]) == notes["answer"]
    decoders = {shelf.table.name: shelf.decode for shelf in SHELVES.values()}
    for table, decode in (decoders | {"tasks": decode_task, "events": decode_event}).items():
        for (doc,) in site.sql(f"SELECT doc FROM {table}"):
            # A field that is no longer known would be dropped without a word.
            assert json.loads(doc).keys() <= {
                field.encode_name for field in msgspec.structs.fields(decode(doc))
            }

    assert ada.tasks("name", search="Zoë") == [{"name": "Made-up renewal for Zoë"}]
    again = intake.create("id", name="Made-up recertification", idempotencyKey="stored")
    assert again == {"id": notes["pending"]}
    portal = Client(site.http, site.url, notes["key"])
    receipt = portal.publish("intake.application.submitted", "application-1", id="first", time=START)
    assert receipt["disposition"] == "DUPLICATE"

    assert site.worker().do("claim", notes["pending"])["status"] == "IN_PROGRESS"
    decided = site.worker("ben").mutate(
        "decideApproval", "approval { status }", taskId=notes["seat"], decision="APPROVE"
    )
    assert decided["approval"] == {"status": "APPROVED"}
    site.now = moment(notes["answer"]["now"])
    site.advance(days=30)
    assert ada.task(notes["waiting"])["status"] == "CANCELLED"
    cursor = notes["answer"]["events"]["nodes"][-1]["cursor"]
    assert ada.events(after=cursor)[0]["type"] == "workflow.task.claimed"
    site.run("audit", "verify", check=True)
