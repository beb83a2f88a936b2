from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from harness import START, bring_to


def claim_next(client, **input):
    payload = client.mutate("claimNextTask", "task { id name status assignedToId }", **input)
    assert payload["error"] is None
    return payload["task"]


def names_until_none(client, **input):
    return [task["name"] for task in iter(lambda: claim_next(client, **input), None)]


def test_own_tasks_come_first_then_the_most_urgent_that_the_caller_may_work(office):
    system, sam = office.system(), office.supervisor(groups=["fraud"])
    system.create(name="old")
    office.advance(minutes=1)
    system.create(name="new")
    system.create(name="due", slaDeadline=START + timedelta(days=9))
    system.create(name="expedited", isExpedited=True)
    system.create(name="hidden", isExpedited=True, queueId="closed")
    system.create(name="determination", isExpedited=True, taskType="determination_approval")
    sam.do("assign", system.create(name="ben's", isExpedited=True), assignedToId="ben")
    sam.do("assign", system.create(name="mine", queueId="closed"), assignedToId="ana")
    bring_to(office, "ESCALATED")
    assert names_until_none(office.worker()) == ["mine", "expedited", "due", "old", "new"]
    assert names_until_none(sam, queueId="open") == ["determination"]
    assert names_until_none(sam) == ["hidden"]


def test_refusals_change_nothing(office):
    task = office.system().create(queueId="closed")
    for client, code in ((office.admin(), "FORBIDDEN"), (office.worker(), "INVALID_INPUT")):
        assert client.mutate("claimNextTask", "task { id }", queueId="closed")["error"]["code"] == code
    assert office.admin().history(task) == ["created"]


def test_a_retry_returns_the_same_task(office):
    office.system().create(name="first")
    office.system().create(name="second")
    ana = office.worker()
    assert claim_next(ana, idempotencyKey="k") == claim_next(ana, idempotencyKey="k")
    assert names_until_none(ana) == ["second"]


def test_a_review_with_an_open_determination_is_offered_but_not_ones_own_determination(office):
    system, sam = office.system(), office.supervisor()
    system.publish("intake.application.submitted", "case", {"programs": ["snap"]})
    system.publish("intake.determination.approval_needed", "case")
    (review,) = system.tasks(taskType="application_review")
    assert system.tasks("status", taskType="determination_approval") == [{"status": "PENDING"}]
    assert claim_next(sam)["id"] == review["id"]
    assert claim_next(sam) is None
    assert claim_next(office.supervisor("sue"))["status"] == "IN_PROGRESS"


def test_sixty_callers_at_once_get_the_sixty_most_urgent_tasks(deploy):
    queues = "".join(f'[[queues]]\nname = "q{n}"\n' for n in range(6))
    site = deploy(policy=f'{queues}[[routing]]\nqueue = "q0"', clock=START, servers=2)
    system = site.system()
    tasks = [system.create("id", queueId=f"q{n % 6}", isExpedited=n >= 10)["id"] for n in range(70)]
    workers = [site.worker(f"w{n}", server=n) for n in range(60)]
    with ThreadPoolExecutor(60) as pool:
        claimed = list(pool.map(claim_next, workers))
    assert sorted(task["id"] for task in claimed) == sorted(tasks[10:])
    assert [task["assignedToId"] for task in claimed] == [worker.id for worker in workers]
