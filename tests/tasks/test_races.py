"""Many callers at once, through two servers when scaled."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from harness import START, bring_to, unique


@pytest.fixture(scope="module")
def site(deploy_module, database):
    return deploy_module(servers=2 if database == "postgres" else 1, clock=START)


def at_once(calls):
    gate = threading.Barrier(len(calls))

    def run(call):
        gate.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@pytest.mark.parametrize("attempt", range(3))
def test_sixty_claims_give_one_owner(site, attempt):
    task = site.system().create()
    workers = [site.worker(f"worker-{number}", server=number) for number in range(60)]

    codes = at_once([partial(worker.refusal, "claim", task) for worker in workers])

    assert Counter(codes) == {None: 1, "INVALID_STATE": 59}
    assert site.system().task(task)["assignedToId"] == workers[codes.index(None)].id
    assert site.system().history(task) == ["created", "claimed"]


def test_one_of_many_edits_of_a_version_wins(site):
    task = site.system().create()
    edit = [site.supervisor(server=number).refusal for number in range(20)]
    codes = at_once(
        [
            partial(edit[n], "update", task, name=f"Edit {n}", expectedVersion=task["version"])
            for n in range(20)
        ]
    )
    assert Counter(codes) == {None: 1, "VERSION_CONFLICT": 19}
    assert site.system().task(task)["name"] == f"Edit {codes.index(None)}"


def test_refusals_do_not_harm_the_commands_beside_them(site):
    tasks = [bring_to(site, "PENDING" if number % 2 else "COMPLETED") for number in range(30)]
    codes = at_once(
        [partial(site.worker(server=n // 2).refusal, "claim", task) for n, task in enumerate(tasks)]
    )
    assert codes == ["INVALID_STATE", None] * 15
    assert [site.system().task(task)["status"] for task in tasks] == ["COMPLETED", "IN_PROGRESS"] * 15


@pytest.mark.parametrize(("same_id", "others"), [(True, "DUPLICATE"), (False, "IGNORED")])
def test_an_application_submitted_many_times_at_once_opens_one_task(site, same_id, others):
    subject = unique()
    event = "intake.application.submitted", subject, {"programs": ["snap"]}
    results = at_once(
        [
            partial(site.system(server=n).publish, *event, id=subject if same_id else unique())
            for n in range(20)
        ]
    )
    assert Counter(result["disposition"] for result in results) == {"APPLIED": 1, others: 19}
    assert len(site.system().tasks(subjectId=subject)) == 1


def test_a_reader_tailing_the_log_during_writes_misses_nothing(site):
    system = site.system()
    start = system.events(system.create())[-1]["cursor"]
    tailed = []

    def write(server):
        for _ in range(10):
            site.system(server=server).create("id")

    def tail():
        while len(tailed) < 80 and not done.is_set():
            tailed.extend(system.events(after=tailed[-1]["cursor"] if tailed else start))

    done = threading.Event()
    reader = threading.Thread(target=tail)
    reader.start()
    try:
        at_once([partial(write, number) for number in range(8)])
    finally:
        done.set()
        reader.join()
    tailed.extend(system.events(after=tailed[-1]["cursor"] if tailed else start))
    assert len(tailed) == 80
    assert tailed == system.events(after=start)
