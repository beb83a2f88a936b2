"""The five timers, on the sandbox's clock. tests/workers has them on the real one."""

from datetime import timedelta

import pytest

from harness import OPEN_STATES, START, bring_to, moment

DAY = timedelta(days=1)
TICK = timedelta(seconds=1)
# Always open and in UTC, so that the tests can count from any moment.
POLICY = '[calendar]\ntimezone = "UTC"\nholidays = ""\n[calendar.hours]\n' + "\n".join(
    f'{day} = ["00:00-24:00"]' for day in ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
)


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(policy=POLICY, clock=START)


def timers(task):
    return {timer["name"].lower(): moment(timer["dueAt"]) for timer in task["timers"]}


def fires(site, task, timer, due, event_type, reason=None):
    """Checks that `timer` fires at `due` and no sooner, and causes this event. Returns the task."""
    system = site.system()
    site.set_clock(due - TICK)
    assert timers(system.task(task))[timer] == due
    seen = len(system.events(task))
    site.set_clock(due)
    firing, effect = system.events(task)[seen:]
    assert (firing["type"], effect["type"]) == (f"workflow.{timer}", f"workflow.task.{event_type}")
    assert (
        moment(firing["data"]["dueAt"]) == moment(firing["data"]["firedAt"]) == moment(effect["time"]) == due
    )
    assert (effect["causationId"], effect["actorId"]) == (firing["id"], "system")
    assert reason is None or effect["data"]["reason"] == reason
    return system.task(task)


def test_unclaimed_work_is_escalated_once(site):
    task = site.system().create()
    task = fires(site, task, "creation_deadline", site.now + 3 * DAY, "escalated", "deadline_exceeded")
    assert (task["status"], moment(task["escalatedAt"]), task["timers"]) == ("ESCALATED", site.now, [])
    site.advance(days=30)
    assert site.system().task(task) == task


def test_claimed_work_is_left_alone(site):
    task = bring_to(site, "IN_PROGRESS")
    site.advance(days=30)
    assert site.worker().history(task) == ["created", "claimed"]


@pytest.mark.parametrize(
    ("status", "action"), [("IN_PROGRESS", "release"), ("ESCALATED", "de-escalate"), ("CANCELLED", "reopen")]
)
def test_coming_back_to_pending_starts_the_creation_deadline_again(site, status, action):
    task = bring_to(site, status)
    site.advance(days=2)
    site.supervisor().do(action, task)
    fires(site, task, "creation_deadline", site.now + 3 * DAY, "escalated")


def test_edits_do_not_put_off_the_creation_deadline(site):
    sam, due = site.supervisor(), site.now + 3 * DAY
    task = sam.create()
    site.advance(days=1)
    sam.do("update", task, name="Renamed")
    sam.do("set-priority", task, priority=2)
    sam.do("assign", task, assignedToId="sam", queueId="snap-intake")
    fires(site, task, "creation_deadline", due, "escalated")


def test_the_built_in_calendar_skips_nights_weekends_and_labor_day(deploy):
    site = deploy(clock=START)
    fires(site, site.system().create(), "creation_deadline", moment("2026-09-16T10:00:00-04:00"), "escalated")


def test_a_policy_can_fire_the_creation_deadline_from_other_states(deploy):
    site = deploy(
        policy="""
        [timers.creation_deadline]
        after = "PT1H"
        clock = "calendar"
        from = ["pending", "in_progress", "escalated"]
        """,
        clock=START,
    )
    task = bring_to(site, "IN_PROGRESS")
    task = fires(site, task, "creation_deadline", START + timedelta(hours=1), "escalated")
    site.advance(days=5)
    assert site.system().task(task) == task


def test_a_silent_client_cancels_the_task_after_thirty_days(site):
    task = bring_to(site, "AWAITING_CLIENT")
    task = fires(site, task, "client_timeout", site.now + 30 * DAY, "cancelled", "client_unresponsive")
    assert (task["status"], moment(task["cancelledAt"]), task["timers"]) == ("CANCELLED", site.now, [])


def test_each_wait_for_verification_times_out(site):
    task = bring_to(site, "IN_PROGRESS")
    for _ in range(2):
        site.worker().do("await-verification", task)
        task = fires(site, task, "verification_timeout", site.now + 7 * DAY, "resumed")
        assert (task["status"], task["assignedToId"], task["blockedAt"]) == ("IN_PROGRESS", "ana", None)


@pytest.mark.parametrize("first_wait", ["AWAITING_CLIENT", "AWAITING_VERIFICATION"])
def test_an_earlier_waits_timer_never_touches_a_later_wait(site, first_wait):
    task = bring_to(site, first_wait)
    site.advance(days=5)
    assert site.worker().do("resume", task)["timers"] == []
    site.worker().do("await-client", task)
    fires(site, task, "client_timeout", site.now + 30 * DAY, "cancelled")


def test_a_deadline_warns_and_then_breaches(site):
    deadline = site.now + 5 * DAY
    task = bring_to(site, "IN_PROGRESS", slaDeadline=deadline)
    assert [(sla["type"], sla["status"]) for sla in task["slas"]] == [("manual", "ACTIVE")]

    warned = fires(site, task, "sla_warning", deadline - 2 * DAY, "escalated", "sla_deadline_approaching")
    assert (warned["status"], warned["slas"][0]["status"]) == ("ESCALATED", "WARNING")
    breached = fires(site, task, "sla_breach", deadline, "sla_breached")
    assert (breached["slas"][0]["status"], breached["timers"]) == ("BREACHED", [])
    assert breached["escalatedAt"] == warned["escalatedAt"]


def test_a_warning_does_not_repeat_after_de_escalation(site):
    deadline = site.now + 3 * DAY
    task = bring_to(site, "IN_PROGRESS", slaDeadline=deadline)
    site.advance(days=1)
    task = site.supervisor().do("de-escalate", task)
    assert task["status"] == "PENDING"
    fires(site, task, "sla_breach", deadline, "sla_breached")
    assert site.system().history(task).count("workflow.sla_warning") == 1


def test_one_jump_fires_each_timer_at_its_own_time(site):
    start = site.now
    task = bring_to(site, "AWAITING_VERIFICATION", slaDeadline=start + 5 * DAY)
    site.advance(days=60)
    firings = [event for event in site.system().events(task) if ".task." not in event["type"]]
    assert [(event["type"], moment(event["time"]) - start) for event in firings] == [
        ("workflow.verification_timeout", 7 * DAY),
        ("workflow.sla_warning", 10 * DAY),
        ("workflow.sla_breach", 12 * DAY),
    ]


def test_a_deadline_moves_by_the_time_spent_waiting(site):
    deadline = site.now + 5 * DAY
    task = bring_to(site, "AWAITING_CLIENT", slaDeadline=deadline)
    assert (task["slas"][0]["status"], list(timers(task))) == ("PAUSED", ["client_timeout"])
    site.advance(days=10)
    task = site.worker().do("resume", task)
    assert moment(task["slaDeadline"]) == deadline + 10 * DAY
    assert timers(task) == {"sla_warning": deadline + 8 * DAY, "sla_breach": deadline + 10 * DAY}


def test_changing_a_deadline_moves_its_timers_and_clearing_it_removes_them(site):
    sam, later = site.supervisor(), site.now + 9 * DAY
    task = bring_to(site, "IN_PROGRESS", slaDeadline=site.now + 5 * DAY)
    assert timers(sam.do("update", task, slaDeadline=later)) == {
        "sla_warning": later - 2 * DAY,
        "sla_breach": later,
    }
    site.advance(days=6)
    task = sam.do("update", task, slaDeadline=None)
    assert (task["slaDeadline"], task["slas"], task["timers"]) == (None, [], [])
    site.advance(days=30)
    assert sam.history(task) == ["created", "claimed", "updated", "updated"]


@pytest.mark.parametrize(
    ("left", "follows"),
    [(DAY, ["workflow.sla_warning", "escalated"]), (-DAY, ["workflow.sla_breach", "sla_breached"])],
    ids=["near", "past"],
)
def test_what_is_already_due_fires_at_once_and_a_breach_hides_the_warning(site, left, follows):
    task = site.supervisor().create(slaDeadline=site.now + left)
    assert task["status"] == "ESCALATED"
    assert site.supervisor().history(task) == ["created", *follows]


def test_a_task_in_review_records_its_deadline_and_stays(site):
    deadline = site.now + 5 * DAY
    task = bring_to(site, "PENDING_REVIEW", slaDeadline=deadline)
    fires(site, task, "sla_warning", deadline - 2 * DAY, "sla_warning")
    task = fires(site, task, "sla_breach", deadline, "sla_breached")
    assert (task["status"], task["escalatedAt"]) == ("PENDING_REVIEW", None)
    site.advance(hours=1)
    assert site.supervisor().do("approve", task)["slas"][0]["status"] == "BREACHED"


@pytest.mark.parametrize("status", ["COMPLETED", "CANCELLED"])
def test_nothing_fires_on_a_finished_task(site, status):
    task = bring_to(
        site, status, slaDeadline=site.now + 5 * DAY, taskType="application_review", programType="snap"
    )
    events = site.system().events(task)
    site.advance(days=100)
    assert task["timers"] == []
    assert site.system().events(task) == events
    assert {sla["status"] for sla in site.system().task(task)["slas"]} == {"COMPLETED"}


@pytest.mark.parametrize("status", OPEN_STATES)
def test_reading_the_same_time_again_fires_nothing_twice(site, status):
    task = bring_to(site, status, slaDeadline=site.now + 5 * DAY)
    site.advance(days=40)
    history = site.system().history(task)
    site.set_clock(site.now)
    site.advance(days=40)
    firings = [name for name in history if name.startswith("workflow.")]
    assert len(firings) == len(set(firings)) > 0
    assert site.system().history(task) == history
