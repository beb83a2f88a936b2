"""Live inboxes and lists. When scaled, actions go to one server and subscribers to another."""

import random

import pytest

from harness import PROTOCOLS, START, SubscriptionEnded, bring_to, unique

UPDATE = "ids totalCount changed { id name status availableActions }"
INBOX = f"subscription {{ inboxUpdated {{ {UPDATE} }} }}"
LIST = f"""subscription($filter: TaskFilter, $first: Int) {{
    taskListUpdated(filter: $filter, first: $first) {{ {UPDATE} }}
}}"""


@pytest.fixture(scope="module")
def site(deploy_module, database):
    return deploy_module(servers=2 if database == "postgres" else 1, clock=START)


def changed(update):
    return [task["id"] for task in update["changed"]]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_application_appears_live_and_leaves_when_claimed(site, protocol):
    subject = unique()
    filter = {"queueId": "snap-intake", "status": ["PENDING"], "subjectId": subject}
    with site.worker("ben", server=1).subscribe(LIST, protocol, filter=filter) as queue:
        assert queue.next() == {"ids": [], "totalCount": 0, "changed": []}
        site.system().publish("intake.application.submitted", subject, {"programs": ["snap"]})
        update = queue.next()
        assert (changed(update), update["totalCount"]) == (update["ids"], 1)
        assert update["changed"][0]["availableActions"] == ["CLAIM"]
        site.worker().do("claim", update["ids"][0])
        assert queue.next() == {"ids": [], "totalCount": 0, "changed": []}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_previous_holder_sees_a_reassigned_task_leave(site, protocol):
    ana, ben = site.worker(unique(), server=1), site.worker(unique(), server=1)
    task = bring_to(site, "IN_PROGRESS", holder=ana)
    with ana.subscribe(INBOX, protocol) as anas, ben.subscribe(INBOX, protocol) as bens:
        assert (changed(anas.next()), bens.next()["ids"]) == ([task["id"]], [])
        site.supervisor().do("assign", task, assignedToId=ben.id)
        assert (anas.next()["ids"], changed(bens.next())) == ([], [task["id"]])


def test_a_task_moved_between_queues_leaves_one_list_and_joins_the_other(site):
    task, ana = site.system().create(subjectId=unique()), site.worker(server=1)
    filter = {"subjectId": task["subjectId"]}
    with (
        ana.subscribe(LIST, filter=filter | {"queueId": "general-intake"}) as old,
        ana.subscribe(LIST, filter=filter | {"queueId": "snap-intake"}) as new,
    ):
        assert (old.next()["ids"], new.next()["ids"]) == ([task["id"]], [])
        site.supervisor().do("assign", task, queueId="snap-intake")
        assert (old.next()["ids"], new.next()["ids"]) == ([], [task["id"]])


def test_a_full_window_refills_reorders_and_sends_only_what_changed(site):
    sam, filter = site.supervisor(), {"taskType": unique(), "status": ["PENDING"]}
    ids = []
    for _ in range(5):
        site.advance(seconds=1)
        ids.append(sam.create(taskType=filter["taskType"])["id"])

    def brief(update):
        return update["ids"], changed(update), update["totalCount"]

    with site.worker(server=1).subscribe(LIST, filter=filter, first=3) as window:
        assert brief(window.next()) == (ids[:3], ids[:3], 5)
        sam.do("claim", ids[0])
        assert brief(window.next()) == (ids[1:4], [ids[3]], 4)
        sam.do("update", ids[2], name="Renamed")
        update = window.next()
        assert (brief(update), update["changed"][0]["name"]) == ((ids[1:4], [ids[2]], 4), "Renamed")
        sam.do("set-priority", ids[4], priority=1)
        assert brief(window.next()) == ([ids[4], ids[1], ids[2]], [ids[4]], 4)
        sam.do("cancel", ids[3])
        assert brief(window.next()) == ([ids[4], ids[1], ids[2]], [], 3)


def test_a_change_elsewhere_sends_nothing(site):
    ana = site.worker(unique(), server=1)
    with ana.subscribe(INBOX) as inbox:
        inbox.next()
        bring_to(site, "COMPLETED")
        task = bring_to(site, "IN_PROGRESS", holder=ana)
        assert inbox.next()["ids"] == [task["id"]]


def test_a_timer_updates_the_inbox(site):
    ana = site.worker(unique(), server=1)
    bring_to(site, "AWAITING_VERIFICATION", holder=ana)
    with ana.subscribe(INBOX) as inbox:
        inbox.next()
        site.advance(days=8)
        assert inbox.next()["changed"][0]["status"] == "IN_PROGRESS"


def test_viewers_of_one_list_each_get_their_own_actions(site):
    task = site.system().create(subjectId=unique())
    viewers = [site.worker("ana", server=1), site.worker("ben", server=1), site.supervisor(server=1)]
    lists = [viewer.subscribe(LIST, filter={"subjectId": task["subjectId"]}) for viewer in viewers]
    for live in lists:
        live.next()
    site.worker("ana").do("claim", task)
    for viewer, live in zip(viewers, lists, strict=True):
        with live:
            assert live.next()["changed"][0]["availableActions"] == viewer.task(task)["availableActions"]


def test_a_late_joiner_to_a_shared_list_starts_from_the_present(site):
    sam, filter = site.supervisor(server=1), {"taskType": unique()}
    with sam.subscribe(LIST, filter=filter) as early:
        early.next()
        for count in range(1, 6):
            site.system().create(**filter)
            with sam.subscribe(LIST, filter=filter) as late:
                first = late.next()
                assert (first["totalCount"], changed(first)) == (count, first["ids"])


def test_after_a_burst_a_client_that_applies_the_updates_holds_the_true_list(site):
    rng, sam, kind = random.Random(5), site.supervisor(), unique()
    filter = {"taskType": kind, "status": ["PENDING", "ESCALATED"]}
    tasks = [sam.create(taskType=kind) for _ in range(12)]
    known = {}
    with site.supervisor(server=1).subscribe(LIST, filter=filter, first=5) as window:
        for _ in range(80):
            action = rng.choice(["claim", "release", "escalate", "de-escalate", "set-priority"])
            sam.act(
                action,
                rng.choice(tasks),
                **({"priority": rng.randint(1, 4)} if action == "set-priority" else {}),
            )
        sam.create(taskType=kind, name="Last")
        truth = sam.tasks("id name status availableActions", **filter)

        def caught_up(update):
            known.update({task["id"]: task for task in update["changed"]})
            return [known[id] for id in update["ids"]] == truth[:5] and update["totalCount"] == len(truth)

        window.until(caught_up)


def test_a_window_past_the_page_limit_is_refused(site):
    with site.worker().subscribe(LIST, first=501) as window, pytest.raises(SubscriptionEnded, match="500"):
        window.next()
