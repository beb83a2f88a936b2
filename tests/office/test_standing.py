from datetime import timedelta

import pytest

from harness import START, bring_to, moment

POLICY = """
[[queues]]
name = "open"
[[queues]]
name = "closed"
groups = ["fraud"]
[[routing]]
queue = "open"
"""
FIGURES = "open overdue oldestCreatedAt byStatus { status count }"


@pytest.fixture
def site(deploy):
    return deploy(policy=POLICY, clock=START)


def figures(row):
    states = {state["status"]: state["count"] for state in row["byStatus"] if state["count"]}
    return row["open"], row["overdue"], moment(row["oldestCreatedAt"]), states


def summaries(client):
    rows = client.query(f"{{ queueSummaries {{ queue {{ id }} {FIGURES} }} }}")["queueSummaries"]
    return {row["queue"]["id"]: figures(row) for row in rows}


def workloads(client):
    rows = client.query(f"{{ workloads {{ user {{ id }} {FIGURES} }} }}")["workloads"]
    return [(row["user"]["id"], *figures(row)) for row in rows]


def test_summaries_and_workloads_count_open_work_that_the_caller_may_see(site):
    due = START + timedelta(days=3)
    bring_to(site, "COMPLETED")
    first = site.advance(hours=1)
    bring_to(site, "PENDING_REVIEW", slaDeadline=due)
    bring_to(site, "AWAITING_CLIENT", slaDeadline=due)  # paused, so never overdue
    second = site.advance(hours=1)
    site.system().create()
    ben = site.worker("ben", groups=["fraud"])
    bring_to(site, "IN_PROGRESS", holder=ben, queueId="closed")
    site.advance(days=4)

    held = {"PENDING_REVIEW": 1, "AWAITING_CLIENT": 1}
    assert summaries(site.worker()) == {"open": (3, 1, first, held | {"PENDING": 1})}
    assert summaries(site.admin())["closed"] == (1, 0, second, {"IN_PROGRESS": 1})
    assert workloads(site.admin()) == [("ana", 2, 1, first, held), ("ben", 1, 0, second, {"IN_PROGRESS": 1})]
    assert workloads(site.supervisor()) == [("ana", 2, 1, first, held), ("ben", 0, 0, None, {})]


def test_live_summaries_follow_actions_and_the_clock(site):
    document = "subscription { queueSummariesUpdated { open overdue } }"
    with site.worker().subscribe(document) as live:
        assert live.next() == [{"open": 0, "overdue": 0}]
        site.system().create(queueId="closed")
        deadline = START + timedelta(hours=1)
        site.system().create(slaDeadline=deadline)
        assert live.next() == [{"open": 1, "overdue": 0}]
        site.set_clock(deadline)  # the breach fires here, so what follows leaves no event
        site.advance(seconds=1)
        assert live.next() == [{"open": 1, "overdue": 1}]
