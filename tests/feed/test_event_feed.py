"""The event log, read by query and by subscription. When scaled, subscribers are on a second server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import EVENT_FIELDS, PROTOCOLS, START, GraphQLFailure, SubscriptionEnded, bring_to

FEED = f"""subscription($after: String, $filter: EventFilter) {{
    eventAdded(after: $after, filter: $filter) {{ {EVENT_FIELDS} }}
}}"""


@pytest.fixture(scope="module")
def site(deploy_module, database):
    return deploy_module(servers=2 if database == "postgres" else 1, clock=START)


def latest_cursor(site):
    return site.system().events(site.system().create())[-1]["cursor"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_client_that_was_away_resumes_with_no_gap_or_repeat(site, protocol):
    reader, start = site.supervisor(server=1), latest_cursor(site)
    with reader.subscribe(FEED, protocol, after=start) as feed:
        bring_to(site, "COMPLETED")
        seen = feed.take(2)
        feed.drop()
    bring_to(site, "CANCELLED")
    with reader.subscribe(FEED, protocol, after=seen[-1]["cursor"]) as feed:
        seen += feed.take(4)
        bring_to(site, "IN_PROGRESS")
        seen += feed.take(2)
    assert seen == reader.events(after=start)


def test_catching_up_during_writes_joins_the_live_feed_without_a_seam(site):
    start = latest_cursor(site)
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(site.system(server=number).create, "id") for number in range(300)]
        feeds = []
        for write in writes[::60]:
            write.result()
            feeds.append(site.admin(server=1).subscribe(FEED, after=start))
    site.system().create()
    log = site.admin().events(after=start)
    assert len(log) == 301
    for feed in feeds:
        with feed:
            assert feed.take(301) == log


def test_without_a_cursor_only_new_events_come(site):
    old = {event["id"] for event in site.system().events(site.system().create()) + site.system().events()}
    with site.admin(server=1).subscribe(FEED) as feed:
        # Nothing says when it has begun, so make events until one arrives.
        for _ in range(100):
            site.system().create("id")
            try:
                event = feed.next(timeout=0.2)
                break
            except TimeoutError:
                continue
    assert event["id"] not in old


@pytest.mark.parametrize("live", [False, True], ids=["replayed", "live"])
def test_filters_mean_the_same_in_queries_and_subscriptions(site, live):
    reader, system = site.supervisor(server=1), site.system()
    snap, other = system.create(programType="snap"), system.create()
    start = system.events(other)[-1]["cursor"]
    claimed, completed = "workflow.task.claimed", "workflow.task.completed"
    cases = [
        ({"subject": snap["id"]}, [(snap, claimed), (snap, completed)]),
        ({"queueId": "snap-intake"}, [(snap, claimed), (snap, completed)]),
        ({"types": [completed]}, [(other, completed), (snap, completed)]),
        ({"types": [claimed], "queueId": "snap-intake"}, [(snap, claimed)]),
    ]

    def open_feeds():
        return [reader.subscribe(FEED, after=start, filter=filter) for filter, _ in cases]

    feeds = open_feeds() if live else []
    for task in (other, snap):
        bring_to(site, "COMPLETED", task)
    for feed, (filter, expected) in zip(feeds or open_feeds(), cases, strict=True):
        events = reader.events(after=start, **filter)
        assert [(event["subject"], event["type"]) for event in events] == [
            (t["id"], type) for t, type in expected
        ]
        with feed:
            assert feed.take(len(events)) == events


def test_an_events_task_is_as_it_is_now(site):
    start = latest_cursor(site)
    task = bring_to(site, "IN_PROGRESS")
    document = "subscription($after: String) { eventAdded(after: $after) { task { status } } }"
    with site.worker(server=1).subscribe(document, after=start) as feed:
        assert (
            feed.take(2)
            == site.worker().events(task, "task { status }")
            == [{"task": {"status": "IN_PROGRESS"}}] * 2
        )
        site.worker().do("complete", task)
        assert feed.next() == {"task": {"status": "COMPLETED"}}


def test_a_cursor_from_another_database_or_from_nowhere_is_refused(site, deploy):
    latest_cursor(site)
    # Migrated afresh: a copy of the template would be the same log.
    other = deploy(migrated=False, servers=0)
    other.run("migrate", check=True)
    other.add_server()
    for cursor in (latest_cursor(other), "nonsense", ""):
        with pytest.raises(GraphQLFailure) as failure:
            site.admin().events(after=cursor)
        assert failure.value.codes == ["UNKNOWN_CURSOR"]
        with site.admin().subscribe(FEED, after=cursor) as feed, pytest.raises(SubscriptionEnded) as ended:
            feed.next()
        assert ended.value.errors[0]["extensions"]["code"] == "UNKNOWN_CURSOR"


def test_tasks_events_and_cursors_survive_a_killed_server(site):
    start = latest_cursor(site)
    task = bring_to(site, "AWAITING_CLIENT")
    events = site.worker().events(after=start)
    site.servers[0].kill()
    site.servers[0].start()
    assert site.worker().task(task) == task
    with site.worker().subscribe(FEED, after=start) as feed:
        assert feed.take(3) == events


@pytest.mark.only("postgres")
def test_subscribers_still_hear_while_redis_is_down_and_after(site):
    with site.admin(server=1).subscribe(FEED, after=latest_cursor(site)) as feed:
        for change in (site.redis.stop, site.redis.start):
            change()
            task = site.system().create()
            assert feed.next()["subject"] == task["id"]


@pytest.mark.only("sqlite")
def test_processes_that_share_a_file_hear_each_other(deploy):
    site = deploy(serve_args=["--processes", "2"])
    start = latest_cursor(site)
    # Enough sockets that both processes will have accepted some.
    feeds = [site.admin().subscribe(FEED, after=start) for _ in range(16)]
    task = site.system().create()
    for feed in feeds:
        with feed:
            assert feed.next()["subject"] == task["id"]
