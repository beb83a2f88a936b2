from datetime import timedelta

from harness import START, bring_to, moment

FIGURES = "open overdue oldestCreatedAt byStatus { status count }"


def figures(row):
    states = {state["status"]: state["count"] for state in row["byStatus"] if state["count"]}
    return row["open"], row["overdue"], moment(row["oldestCreatedAt"]), states


def summaries(client):
    rows = client.query(f"{{ queueSummaries {{ queue {{ id }} {FIGURES} }} }}")["queueSummaries"]
    return {row["queue"]["id"]: figures(row) for row in rows}


def workloads(client):
    rows = client.query(f"{{ workloads {{ user {{ id }} {FIGURES} }} }}")["workloads"]
    return [(row["user"]["id"], *figures(row)) for row in rows]


def test_summaries_and_workloads_count_open_work_that_the_caller_may_see(office):
    due = START + timedelta(days=3)
    bring_to(office, "COMPLETED")
    first = office.advance(hours=1)
    bring_to(office, "PENDING_REVIEW", slaDeadline=due)
    bring_to(office, "AWAITING_CLIENT", slaDeadline=due)  # paused, so never overdue
    second = office.advance(hours=1)
    office.system().create()
    ben = office.worker("ben", groups=["fraud"])
    bring_to(office, "IN_PROGRESS", holder=ben, queueId="closed")
    office.advance(days=4)

    held = {"PENDING_REVIEW": 1, "AWAITING_CLIENT": 1}
    assert summaries(office.worker()) == {"open": (3, 1, first, held | {"PENDING": 1})}
    assert summaries(office.admin())["closed"] == (1, 0, second, {"IN_PROGRESS": 1})
    assert workloads(office.admin()) == [
        ("ana", 2, 1, first, held),
        ("ben", 1, 0, second, {"IN_PROGRESS": 1}),
    ]
    assert workloads(office.supervisor()) == [("ana", 2, 1, first, held), ("ben", 0, 0, None, {})]


def test_live_summaries_follow_actions_and_the_clock(office):
    document = "subscription { queueSummariesUpdated { open overdue } }"
    with office.worker().subscribe(document) as live:
        assert live.next() == [{"open": 0, "overdue": 0}]
        office.system().create(queueId="closed")
        deadline = START + timedelta(hours=1)
        office.system().create(slaDeadline=deadline)
        assert live.next() == [{"open": 1, "overdue": 0}]
        office.set_clock(deadline)  # the breach fires here, so what follows leaves no event
        office.advance(seconds=1)
        assert live.next() == [{"open": 1, "overdue": 1}]
