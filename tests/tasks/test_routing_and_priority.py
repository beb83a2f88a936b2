import pytest

from harness import bring_to, unique


def placed(task):
    return task["queue"]["id"], task["priority"]


def back_to_pending_every_way(site, task):
    """Yields the task after each action that routes or prioritises again."""
    sam = site.supervisor()
    for actions in (["claim", "release"], ["escalate"], ["de-escalate"], ["cancel", "reopen"]):
        for action in actions:
            task = sam.do(action, task)
        yield task
    yield site.system().do("sla-escalate", task)


@pytest.mark.parametrize(
    ("program", "queue"),
    [
        ("snap", "snap-intake"),
        ("SNAP", "snap-intake"),
        ("medicaid", "general-intake"),
        (None, "general-intake"),
    ],
)
def test_a_lone_task_is_routed_by_its_program(site, program, queue):
    assert placed(site.worker().create(programType=program)) == (queue, 3)


@pytest.mark.parametrize(
    ("programs", "own", "queue"),
    [(["Snap"], "medicaid", "snap-intake"), (["snap", "medicaid"], "snap", "general-intake")],
)
def test_a_known_applications_programs_decide(site, programs, own, queue):
    subject = unique()
    site.system().publish("intake.application.submitted", subject, {"programs": programs})
    task = site.worker().create(subjectType="application", subjectId=subject, programType=own)
    assert placed(task) == (queue, 3)
    assert {placed(later) for later in back_to_pending_every_way(site, task)} == {(queue, 3)}


def test_an_unknown_application_leaves_it_to_the_task(site):
    task = site.worker().create(subjectType="application", subjectId=unique(), programType="snap")
    assert placed(task) == ("snap-intake", 3)


def test_updates_route_and_prioritise_again(site):
    sam = site.supervisor()
    task = sam.create(programType="tanf", isExpedited=True)
    assert placed(task) == ("general-intake", 1)
    assert placed(sam.do("update", task, programType="snap")) == ("snap-intake", 1)
    assert placed(sam.do("update", task, isExpedited=False)) == ("snap-intake", 3)
    assert placed(sam.do("update", task, programType=None)) == ("general-intake", 3)


@pytest.mark.parametrize("how", ["create", "update", "assign"])
def test_a_chosen_queue_stands_until_cleared(site, how):
    sam = site.supervisor()
    if how == "create":
        task = sam.create(programType="snap", queueId="general-intake")
    else:
        task = sam.do(how, sam.create(programType="snap"), queueId="general-intake")

    assert {placed(later) for later in back_to_pending_every_way(site, task)} == {("general-intake", 3)}
    assert placed(sam.do("update", task, programType="SNAP")) == ("general-intake", 3)
    assert placed(sam.do("assign" if how == "assign" else "update", task, queueId=None)) == ("snap-intake", 3)


@pytest.mark.parametrize("how", ["update", "assign"])
def test_choosing_the_queue_it_is_already_in_also_stands(site, how):
    sam = site.supervisor()
    task = sam.do(how, sam.create(programType="snap"), queueId="snap-intake")
    assert placed(sam.do("update", task, programType="tanf")) == ("snap-intake", 3)


@pytest.mark.parametrize(("expedited", "usual"), [(False, 3), (True, 1)])
def test_a_chosen_priority_stands_until_cleared(site, expedited, usual):
    sam = site.supervisor()
    task = sam.do("set-priority", sam.create(isExpedited=expedited), priority=4)
    assert {later["priority"] for later in back_to_pending_every_way(site, task)} == {4}
    assert sam.do("update", task, programType="snap")["priority"] == 4
    assert sam.do("set-priority", task, priority=None)["priority"] == usual


def test_becoming_expedited_overrides_a_chosen_priority_for_good(site):
    sam = site.supervisor()
    task = sam.do("set-priority", bring_to(site, "PENDING"), priority=4)
    assert sam.do("update", task, isExpedited=True)["priority"] == 1
    assert {later["priority"] for later in back_to_pending_every_way(site, task)} == {1}


def test_a_policy_routes_on_the_submitted_events_data(deploy):
    site = deploy(
        policy="""
        [[queues]]
        name = "north"
        [[queues]]
        name = "rest"
        [[routing]]
        when = 'has(data.county) && data.county == "Alder"'
        queue = "north"
        [[routing]]
        queue = "rest"
        """
    )
    system = site.system()
    for subject, data in {"a": {"county": "Alder"}, "b": {"county": "Birch"}, "c": {}}.items():
        system.publish("intake.application.submitted", subject, {"programs": ["snap"], **data})
    queues = {task["subjectId"]: task["queue"]["name"] for task in system.tasks()}
    assert queues == {"a": "north", "b": "rest", "c": "rest"}
    assert system.query("{ queues { name } }")["queues"] == [{"name": "north"}, {"name": "rest"}]
