import random
from datetime import timedelta

import pytest

from harness import OPEN_STATES, GraphQLFailure, bring_to, moment, unique

PAGE = """query($filter: TaskFilter, $first: Int, $after: String, $last: Int, $before: String) {
    tasks(filter: $filter, first: $first, after: $after, last: $last, before: $before) {
        totalCount nodes { id } edges { cursor node { id } }
        pageInfo { hasNextPage hasPreviousPage startCursor endCursor }
    }
}"""


def ids(tasks):
    return [task["id"] for task in tasks]


@pytest.fixture(scope="module")
def mixed(site):
    """Sixty tasks with and without deadlines, with many ties: their filter, and their ids by urgency."""
    rng, sam, kind = random.Random(2), site.supervisor(), unique()
    deadlines = [None, None, site.now + timedelta(days=400), site.now + timedelta(days=401)]
    tasks = []
    for number in range(60):
        if number % 7 == 0:
            site.advance(seconds=1)
        task = sam.create(taskType=kind, slaDeadline=rng.choice(deadlines))
        tasks.append(sam.do("set-priority", task, priority=rng.choice([1, 3, 4])))

    def urgency(task):
        deadline = moment(task["slaDeadline"] or "9999-01-01T00:00:00Z")
        return task["priority"], deadline, moment(task["createdAt"]), task["id"]

    return {"taskType": kind}, ids(sorted(tasks, key=urgency))


@pytest.mark.parametrize("size", [1, 7, 20, 60])
def test_paging_forward_shows_each_task_once(site, mixed, size):
    filter, expected = mixed
    after = None
    for start in range(0, 60, size):
        page = site.worker().query(PAGE, filter=filter, first=size, after=after)["tasks"]
        assert (
            ids(page["nodes"])
            == ids(edge["node"] for edge in page["edges"])
            == expected[start : start + size]
        )
        assert (page["totalCount"], page["pageInfo"]["hasNextPage"]) == (60, start + size < 60)
        after = page["pageInfo"]["endCursor"]
        assert after == page["edges"][-1]["cursor"]


@pytest.mark.parametrize("size", [1, 7, 20])
def test_paging_backward_shows_each_task_once(site, mixed, size):
    filter, expected = mixed
    before = None
    for end in range(60, 0, -size):
        page = site.worker().query(PAGE, filter=filter, last=size, before=before)["tasks"]
        assert ids(page["nodes"]) == expected[max(end - size, 0) : end]
        assert page["pageInfo"]["hasPreviousPage"] == (end > size)
        before = page["pageInfo"]["startCursor"]


def test_a_page_holds_fifty_unless_told(site, mixed):
    filter, expected = mixed
    assert ids(site.worker().query(PAGE, filter=filter)["tasks"]["nodes"]) == expected[:50]
    assert ids(site.worker().query(PAGE, filter=filter, first=500)["tasks"]["nodes"]) == expected


@pytest.mark.parametrize("paging", [{"first": 501}, {"first": -1}, {"last": 501}, {"after": "nonsense"}])
def test_bad_paging_is_refused_with_a_code(site, paging):
    with pytest.raises(GraphQLFailure) as failure:
        site.worker().query(PAGE, **paging)
    assert failure.value.codes[0] not in (None, "INTERNAL")


def test_a_cursor_outlives_its_tasks_place_in_the_list(site):
    sam, filter = site.supervisor(), {"taskType": unique(), "status": ["PENDING"]}
    for _ in range(4):
        sam.create(taskType=filter["taskType"])
    listed = ids(sam.tasks("id", **filter))
    cursor = sam.query(PAGE, filter=filter, first=2)["tasks"]["pageInfo"]["endCursor"]
    sam.do("cancel", listed[1])
    assert ids(sam.query(PAGE, filter=filter, after=cursor)["tasks"]["nodes"]) == listed[2:]


def test_a_statutory_deadline_counts_towards_urgency(site):
    sam, subject = site.supervisor(), unique()
    late, early = (sam.create(subjectId=subject, slaDeadline=site.now + timedelta(days=n)) for n in (40, 20))
    statutory = sam.create(
        subjectId=subject, taskType="application_review", programType="snap", filedAt=site.now
    )
    sam.do("update", statutory, slaDeadline=site.now + timedelta(days=60))
    assert ids(sam.tasks("id", subjectId=subject)) == ids([early, statutory, late])


def test_a_completed_task_is_gone_from_the_very_next_list(site):
    ana = site.worker(unique())
    for _ in range(15):
        task = bring_to(site, "IN_PROGRESS", holder=ana)
        assert (
            ids(ana.inbox("id"))
            == ids(ana.tasks("id", assignedToId=ana.id, status=OPEN_STATES))
            == [task["id"]]
        )
        ana.do("complete", task)
        assert ana.inbox("id") == ana.tasks("id", assignedToId=ana.id, status=OPEN_STATES) == []


def test_the_inbox_is_the_callers_open_tasks(site):
    ana, sam = site.worker(unique()), site.supervisor()
    held = [bring_to(site, status, holder=ana) for status in OPEN_STATES if status != "PENDING"]
    held.append(sam.do("assign", sam.create(isExpedited=True), assignedToId=ana.id))
    for status in ("COMPLETED", "CANCELLED", "PENDING"):
        bring_to(site, status, holder=ana)
    bring_to(site, "IN_PROGRESS")

    inbox = ids(ana.inbox("id"))
    assert sorted(inbox) == sorted(ids(held))
    assert inbox[0] == held[-1]["id"]
    assert ana.query("{ inbox { totalCount } me { id } }") == {
        "inbox": {"totalCount": 6},
        "me": {"id": ana.id},
    }


def test_filters_narrow_together(site):
    subject, ben = unique(), site.worker("ben")
    pending = bring_to(site, "PENDING", subjectId=subject, programType="snap", taskType="call")
    working = bring_to(site, "IN_PROGRESS", holder=ben, subjectId=subject, taskType="call")
    done = bring_to(site, "COMPLETED", subjectId=subject, taskType="letter")

    for filter, expected in [
        ({}, [pending, working, done]),
        ({"status": ["PENDING", "COMPLETED"]}, [pending, done]),
        ({"queueId": "snap-intake"}, [pending]),
        ({"assignedToId": "ben"}, [working]),
        ({"taskType": "call"}, [pending, working]),
        ({"taskType": "call", "queueId": "general-intake"}, [working]),
        ({"taskType": "visit"}, []),
    ]:
        assert sorted(ids(ben.tasks("id", subjectId=subject, **filter))) == sorted(ids(expected)), filter
