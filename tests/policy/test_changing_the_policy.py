from datetime import timedelta

from harness import START, bring_to, moment

BEFORE = """
sla.callback = { duration = "PT16H", clock = "business" }
queues = [{ name = "snap-intake" }, { name = "general-intake" }, { name = "appeals" }]
"""
AFTER = """
calendar = { timezone = "Pacific/Honolulu", hours = { sun = ["10:00-11:00"] } }
timers = { client_timeout = { after = "P1D" }, sla_warning = { before = "PT1H" } }
sla.snap_standard.duration = "P40D"
"""
REVIEW = {"taskType": "application_review", "programType": "snap"}


def test_running_clocks_keep_their_terms_and_events_name_their_policy(deploy):
    site = deploy(policy=BEFORE, clock=START)
    ana = site.worker()
    task = bring_to(site, "AWAITING_CLIENT", **REVIEW, slaTypes=["callback"])
    site.write_policy(AFTER)
    site.restart()
    assert ana.task(task) == task

    site.advance(days=2)  # Past the new client timeout, and 16 open hours by the old calendar.
    ana.do("resume", task)
    task = ana.do("update", task, programType="SNAP")
    assert {sla["type"]: moment(sla["deadline"]) for sla in task["slas"]} == {
        "snap_standard": moment("2026-10-04T23:59:59-04:00"),
        "callback": moment("2026-09-09T10:00:00-04:00"),
    }
    warnings = [moment(timer["dueAt"]) for timer in task["timers"] if timer["name"] == "SLA_WARNING"]
    assert warnings == [moment("2026-10-04T23:59:59-04:00") - timedelta(hours=48)]
    assert moment(ana.create(**REVIEW)["statutoryDeadline"]) == moment("2026-10-14T23:59:59-10:00")

    old, *_, new = ids = [event["policyId"] for event in ana.events(task, "policyId")]
    assert ids == [old] * 3 + [new] * 2
    assert new in site.run("policy", "check", check=True).stdout
    documents = [
        site.admin().query("query($id: ID!) { policy(id: $id) }", id=id)["policy"] for id in (old, new)
    ]
    assert [document["slas"]["snap_standard"]["duration"] for document in documents] == ["P30D", "P40D"]


def test_a_queue_that_holds_open_tasks_cannot_vanish(deploy):
    site = deploy(policy=BEFORE, clock=START)
    server, sam = site.servers[0], site.supervisor()
    task = sam.create(queueId="appeals")
    server.stop()
    site.write_policy(AFTER)
    refused = site.run("serve", "--sandbox", "--port", server.port)
    assert refused.returncode != 0
    assert "no queue 'appeals', which still holds open tasks (1)" in refused.stderr

    site.write_policy(BEFORE)
    server.start()
    sam.do("cancel", task)
    site.write_policy(AFTER)
    server.restart()
    assert sam.task(task)["queue"]["name"] == "appeals"
    assert sam.do("reopen", task)["queue"]["name"] == "general-intake"
