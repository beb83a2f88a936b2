from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from harness import START, bring_to, unique

PUSHING = """
[[queues]]
name = "pushed"
groups = ["intake"]
push_cap = 2
[[routing]]
queue = "pushed"
"""


def away(site, user, delegate=None, first_day=0, days=5, by=None):
    """The error's code, if any."""
    start = site.now + timedelta(days=first_day)
    input = {"userId": user, "start": start, "end": start + timedelta(days=days), "delegateId": delegate}
    error = (by or site.supervisor()).mutate("addAbsence", "user { id }", **input, reason="Surgery")["error"]
    return error and error["code"]


def lands_with(site, user):
    return site.supervisor().do("assign", site.system().create(), assignedToId=user)


def people(count):
    return [unique("person") for _ in range(count)]


def ask(site, requester, approver, **step):
    steps = [{"id": "one", "approvers": [{"user": approver}], **step}]
    return site.worker(requester).mutate("requestApproval", "approval { id }", title="Made up", steps=steps)


def test_new_work_goes_to_the_delegate_only_during_the_absence(site):
    ana, ben = people(2)
    assert away(site, ana, ben, first_day=1) is None
    assert lands_with(site, ana)["assignedToId"] == ana
    site.advance(days=1)
    data = site.admin().events(lands_with(site, ana))[-1]["data"]
    assert (data["assignedToId"], data["delegatedFrom"], data["delegationReason"]) == (ben, ana, "absent")
    site.advance(days=5)
    assert lands_with(site, ana)["assignedToId"] == ana


def test_delegation_follows_a_chain_that_cannot_loop(site):
    ana, ben, cy = people(3)
    assert away(site, ana, ana) == "INVALID_INPUT"
    assert [away(site, ana, ben), away(site, ben, cy)] == [None, None]
    assert away(site, cy, ana, first_day=4) == "INVALID_INPUT"
    assert away(site, cy, ana, first_day=5) is None
    assert lands_with(site, ana)["assignedToId"] == cy


def test_approvals_and_their_escalations_go_to_the_delegate_but_never_to_the_requester(site):
    requester, approver, delegate, boss, deputy = people(5)
    away(site, approver, delegate)
    away(site, boss, deputy)
    escalation = {
        "timeoutBehavior": "ESCALATE",
        "escalationActor": {"user": boss},
        "escalationDuration": "P1D",
    }
    assert ask(site, requester, approver, timeout="PT1H", **escalation)["error"] is None
    assert len(site.worker(delegate).inbox()) == 1
    site.advance(hours=2)
    assert len(site.worker(deputy).inbox()) == 1

    assert ask(site, delegate, approver)["error"] is None
    assert site.worker(delegate).inbox() == []
    assert len(site.worker(approver).inbox()) == 1


def test_an_approval_does_not_go_to_a_delegate_who_is_not_staff(site):
    requester, approver, admin = people(3)
    site.admin(admin).query("{ me { id } }")
    away(site, approver, admin)
    ask(site, requester, approver)
    assert len(site.worker(approver).inbox()) == 1


def test_naming_a_delegate_does_not_open_a_closed_queue_to_them(shared_office):
    sam = shared_office.supervisor(groups=["fraud"])
    for groups in ([], ["fraud"]):
        ana, ben = people(2)
        delegate = shared_office.worker(ben, groups=groups)
        delegate.query("{ me { id } }")
        away(shared_office, ana, ben, by=shared_office.worker(ana, groups=["fraud"]))
        task = sam.do("assign", sam.create(queueId="closed"), assignedToId=ana)
        assert task["assignedToId"] == (ben if groups else ana)
        assert bool(delegate.task(task)) == bool(groups)
        assert sam.do("assign", sam.create(), assignedToId=ana)["assignedToId"] == ben


def test_work_is_not_handed_over_to_someone_whose_delegate_is_the_leaver(site):
    leaver, ben = people(2)
    task = bring_to(site, "IN_PROGRESS", holder=site.worker(leaver))
    away(site, ben, leaver)
    input = {"fromUserId": leaver, "toUserIds": [ben], "reason": "Leaving"}
    result = site.supervisor().mutate("handOverWork", "movedIds refused { taskId }", **input)
    assert (result["movedIds"], result["refused"]) == ([], [{"taskId": task["id"]}])


def test_a_colleague_can_neither_set_an_absence_nor_learn_its_reason(site):
    (ana,) = people(1)
    colleague, themselves = site.worker(), site.worker(ana)
    assert away(site, ana, by=colleague) == "FORBIDDEN"
    assert away(site, ana, by=themselves) is None
    document = "query($id: ID!) { user(id: $id) { isAbsent absences { id reason } } }"
    (absence,) = themselves.query(document, id=ana)["user"]["absences"]
    assert absence["reason"] == "Surgery"
    assert "Surgery" not in str([colleague.query(document, id=ana), colleague.events(subject=f"user:{ana}")])
    themselves.mutate("removeAbsence", "user { id }", userId=ana, absenceId=absence["id"])
    assert colleague.query(document, id=ana)["user"] == {"isAbsent": False, "absences": []}


def test_new_tasks_are_pushed_to_the_least_loaded_present_member_up_to_the_cap(deploy):
    site = deploy(policy=PUSHING, clock=START, servers=2)
    ana, *_ = staff = [site.worker(name, groups=["intake"]) for name in ("ana", "ben", "cy")]
    for person in (*staff, site.worker("outsider")):
        person.query("{ me { id } }")
    away(site, "cy")
    first, second = site.system().create(), site.system().create()
    assert [(task["status"], task["assignedToId"]) for task in (first, second)] == [
        ("PENDING", "ana"),
        ("PENDING", "ben"),
    ]
    with ThreadPoolExecutor(8) as pool:
        holders = list(pool.map(lambda n: site.system(server=n).create()["assignedToId"], range(8)))
    assert sorted(filter(None, holders)) == ["ana", "ben"]
    bring_to(site, "COMPLETED", first, ana)
    assert site.system().create()["assignedToId"] == "ana"

    ana.do("complete", ana.do("claim", ana.inbox()[0]), createFollowUp=True)
    assert len(ana.inbox()) == 2, "The follow-up takes the place that its parent left."
