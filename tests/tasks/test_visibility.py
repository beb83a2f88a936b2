import pytest

from harness import MUTATIONS, START, GraphQLFailure, unique

POLICY = """
[[queues]]
name = "open"
[[queues]]
name = "closed"
groups = ["fraud", "audit"]
[[routing]]
when = '"secret" in programs'
queue = "closed"
[[routing]]
queue = "open"
"""


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(policy=POLICY, clock=START)


def sees(caller, task):
    """Whether the caller sees the task, having checked that every way of looking agrees."""
    listed = caller.query(
        "query($subject: ID) { tasks(filter: {subjectId: $subject}) { totalCount nodes { id } } }",
        subject=task["subjectId"],
    )["tasks"]
    (seen,) = {
        caller.task(task, "id") is not None,
        bool(listed["nodes"]),
        bool(listed["totalCount"]),
        bool(caller.events(task)),
        any(event["subject"] == task["id"] for event in caller.events(fields="subject")),
    }
    return seen


def hidden_task(site):
    return site.system().create(programType="secret", subjectId=unique())


def test_a_queue_with_groups_is_for_their_members(site):
    task = hidden_task(site)
    assert sees(site.worker("fay", groups=["other", "audit"]), task)
    assert sees(site.supervisor("sue", groups=["fraud"]), task)
    assert sees(site.admin(), task)
    assert sees(site.system(), task)
    assert not sees(site.worker("ben", groups=["other"]), task)
    assert not sees(site.supervisor(), task)


def test_a_queue_without_groups_is_for_all_staff_and_only_staff(site):
    task = site.system().create(subjectId=unique())
    assert sees(site.worker(), task)
    with pytest.raises(GraphQLFailure) as failure:
        site.client("visitor", groups=["fraud"]).tasks()
    assert failure.value.codes == ["FORBIDDEN"]
    assert site.client("visitor").refusal("claim", task) == "NOT_FOUND"


def test_only_open_queues_are_listed(site):
    def names(caller):
        return [queue["name"] for queue in caller.query("{ queues { name } }")["queues"]]

    assert names(site.worker()) == ["open"]
    assert names(site.worker("fay", groups=["fraud"])) == names(site.admin()) == ["open", "closed"]


@pytest.mark.parametrize("action", MUTATIONS)
def test_a_hidden_task_answers_as_a_missing_one_does(site, action):
    task = hidden_task(site)
    input = {"assign": {"assignedToId": "sam"}, "set-priority": {"priority": 2}}.get(action, {})
    for outsider in (site.worker(), site.supervisor()):
        payload = outsider.act(action, task, expectedVersion=99, **input)
        assert (payload["task"], payload["error"]["code"]) == (None, "NOT_FOUND")
    assert site.system().task(task) == task


def test_an_assignee_sees_their_task_only_while_they_hold_it(site):
    ben, task = site.worker(unique()), hidden_task(site)
    site.supervisor("sue", groups=["fraud"]).do("assign", task, assignedToId=ben.id)
    assert sees(ben, task)
    assert ben.inbox("id") == [{"id": task["id"]}]
    ben.do("claim", task)
    ben.do("release", task)
    assert not sees(ben, task)


def test_moving_a_task_to_a_closed_queue_hides_its_history(site):
    task = site.system().create(subjectId=unique())
    site.system().do("update", task, queueId="closed")
    assert not sees(site.worker(), task)
    assert site.worker().events(queueId="closed") == []


def test_subscribers_to_one_document_each_get_only_their_own(site):
    kind, system = unique(), site.system()
    cursor = system.events(system.create())[-1]["cursor"]
    feed = "subscription($after: String) { eventAdded(after: $after) { subject } }"
    live = "subscription($kind: String) { taskListUpdated(filter: {taskType: $kind}) { ids totalCount } }"
    insider, outsider = site.worker("fay", groups=["fraud"]), site.worker()
    with (
        insider.subscribe(feed, after=cursor) as inside_feed,
        outsider.subscribe(feed, after=cursor) as outside_feed,
        insider.subscribe(live, kind=kind) as inside_list,
        outsider.subscribe(live, kind=kind) as outside_list,
    ):
        assert inside_list.next() == outside_list.next() == {"ids": [], "totalCount": 0}
        hidden = system.create(taskType=kind, programType="secret")["id"]
        public = system.create(taskType=kind)["id"]

        assert inside_feed.take(2) == [{"subject": hidden}, {"subject": public}]
        assert outside_feed.next() == {"subject": public}
        assert set(inside_list.until(lambda update: update["totalCount"] == 2)["ids"]) == {hidden, public}
        assert outside_list.next() == {"ids": [public], "totalCount": 1}

        system.do("update", public, queueId="closed")
        assert outside_list.next() == {"ids": [], "totalCount": 0}
