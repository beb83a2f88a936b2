"""SLA clocks through GraphQL. Tests that name dates start a sandbox of their own or file in the past."""

from datetime import timedelta

import pytest

from harness import START, GraphQLFailure, bring_to, moment, unique

POLICY = """
[timers]
creation_deadline = { from = [] }
[sla.callback]
duration = "PT4H"
clock = "business"
[sla.week]
duration = "PT168H"
[sla.tanf]
duration = "PT240H"
when = 'programType == "TANF"'
"""
REVIEW = {"taskType": "application_review", "programType": "snap"}
PREVIEW = """query($start: DateTime!, $duration: Duration!, $clock: ClockKind!) {
    deadlinePreview(start: $start, duration: $duration, clock: $clock)
}"""
DAY = timedelta(1)


@pytest.fixture(scope="module")
def site(deploy_module):
    return deploy_module(policy=POLICY, clock=START)


def submit(site, programs, **attributes):
    subject = unique("application")
    site.system().publish("intake.application.submitted", subject, {"programs": programs}, **attributes)
    (task,) = site.system().tasks(subjectId=subject)
    return task


def dates(task):
    return moment(task["slaDeadline"]), moment(task["statutoryDeadline"])


def slas(task, key="deadline"):
    return {sla["type"]: sla[key] if key == "status" else moment(sla[key]) for sla in task["slas"]}


def end_of(day):
    return moment(f"2026-{day}T23:59:59-04:00")


def preview(site, start, duration, clock="BUSINESS"):
    return moment(
        site.worker().query(PREVIEW, start=start, duration=duration, clock=clock)["deadlinePreview"]
    )


def change_sla(client, mutation, task, sla_type, **input):
    selection = (
        "task { slaDeadline statutoryDeadline status slas { type status deadline statutoryDeadline } }"
    )
    return client.mutate(mutation, selection, id=task["id"], type=sla_type, **{"reason": "A flood", **input})


def firings(site, task):
    """(timer, when) for each SLA timer that has fired."""
    fired = [event for event in site.admin().events(task) if "firedAt" in event["data"]]
    return [(event["type"].split(".")[-1], moment(event["time"])) for event in fired]


def test_the_worked_cases_under_the_built_in_policy(deploy):
    site = deploy(clock=START)
    system, ana = site.system(), site.worker()
    standard, expedited, discovered = (submit(site, ["SNAP"]) for _ in range(3))
    assert dates(standard) == (end_of("10-02"), end_of("10-02"))
    assert slas(submit(site, ["snap", "medicaid"])) == {
        "snap_standard": end_of("10-02"),
        "medicaid_standard": end_of("10-17"),
    }
    system.publish("eligibility.application.expedited", expedited["subjectId"])
    assert dates(system.task(expedited)) == (end_of("09-09"), end_of("09-09"))

    bring_to(site, "AWAITING_CLIENT", standard)
    site.advance(days=8)
    system.publish("eligibility.application.expedited", discovered["subjectId"], {"discoveredAt": site.now})
    assert slas(system.task(discovered)) == {
        "snap_standard": end_of("10-02"),
        "snap_expedited": end_of("09-17"),
    }
    site.advance(days=2)
    assert dates(ana.do("resume", standard)) == (end_of("10-12"), end_of("10-02"))

    assert preview(site, "2026-03-06T16:00:00-05:00", "PT2H") == moment("2026-03-09T14:00:00Z")

    for _ in range(2):
        ana.do("await-verification", standard)
        site.advance(days=7)
        assert firings(site, standard)[-1] == ("verification_timeout", site.now)
        assert ana.task(standard)["status"] == "IN_PROGRESS"

    assert slas(ana.do("complete", standard), "status") == {"snap_standard": "COMPLETED"}
    history = ana.history(standard)
    site.advance(days=200)
    assert ana.history(standard) == history


def test_an_office_that_never_closes(deploy):
    days = "".join(f'{day} = ["00:00-24:00"]\n' for day in ("mon", "tue", "wed", "thu", "fri", "sat", "sun"))
    site = deploy(
        policy=f'sla.day = {{ duration = "P1D", clock = "business" }}\n[calendar.hours]\n{days}', clock=START
    )
    assert preview(site, "2026-09-02T23:00:00-04:00", "PT2H") == moment("2026-09-03T01:00:00-04:00")
    task = site.system().create(slaTypes=["day"])
    assert slas(task) == {"day": moment("2026-09-04T00:00:00-04:00")}
    extended = change_sla(site.supervisor(), "extendSla", task, "day", by="P1D")["task"]
    assert slas(extended) == {"day": moment("2026-09-05T00:00:00-04:00")}


@pytest.mark.parametrize(
    ("duration", "cause"),
    [
        ("P99999D", "too long"),
        ("PT87000H", "too far out"),
        ("P0D", "longer than zero"),
        ("-P1D", "longer than zero"),
    ],
)
def test_an_absurd_preview_gets_a_clear_error(site, duration, cause):
    with pytest.raises(GraphQLFailure, match=cause):
        preview(site, START, duration)


def test_clocks_start_at_filing_and_days_are_local(site):
    late_evening = "2026-09-01T02:30:00Z"  # still 31 August in New York
    assert dates(submit(site, ["snap"], time=late_evening))[1] == end_of("09-30")
    assert dates(site.system().create(**REVIEW, filedAt=late_evening))[1] == end_of("09-30")


def test_a_deadline_explains_itself(deploy):
    site = deploy(policy=POLICY, clock=moment("2026-09-04T15:00:00-04:00"))
    task = bring_to(site, "IN_PROGRESS", slaTypes=["callback"])
    paused = site.advance(hours=1)
    site.worker().do("await-client", task)
    resumed = site.set_clock("2026-09-08T10:00:00-04:00")
    site.worker().do("resume", task)
    change_sla(site.supervisor(), "extendSla", task, "callback", by="P1D")
    fields = """slas {
        rule startedAt holidaysSkipped { date name } timers { name dueAt }
        adjustments { kind start end actorId reason deadlineBefore deadlineAfter }
    }"""
    (sla,) = site.worker().task(task, fields)["slas"]
    assert sla["rule"].startswith("4 hours of business time")
    assert sla["startedAt"] == task["createdAt"]
    assert sla["holidaysSkipped"] == [{"date": "2026-09-07", "name": "Labor Day"}]
    pause, extension = sla["adjustments"]
    assert (pause["kind"], moment(pause["start"]), moment(pause["end"])) == ("PAUSE", paused, resumed)
    assert (extension["kind"], extension["actorId"], extension["reason"]) == ("EXTENSION", "sam", "A flood")
    # The long weekend held two open hours of waiting.
    steps = [pause["deadlineBefore"], pause["deadlineAfter"], extension["deadlineAfter"]]
    assert list(map(moment, steps)) == [
        moment(f"2026-09-{at}:00:00-04:00") for at in ("08T11", "08T13", "09T17")
    ]
    assert sla["timers"] == [{"name": "SLA_BREACH", "dueAt": extension["deadlineAfter"]}]


def test_the_law_does_not_pause(site):
    task = bring_to(site, "AWAITING_CLIENT", **REVIEW, isExpedited=True)
    statutory = dates(task)[1]
    site.advance(days=10)
    task = site.worker().task(task)
    assert (task["status"], slas(task, "status")["snap_expedited"]) == ("AWAITING_CLIENT", "PAUSED")
    assert dates(site.worker().do("resume", task)) == (statutory + 10 * DAY, statutory)
    site.advance(days=10)
    assert firings(site, task) == [
        ("statutory_deadline_approaching", statutory - 2 * DAY),
        ("statutory_deadline_passed", statutory),
        ("sla_warning", statutory + 8 * DAY),
        ("sla_breach", statutory + 10 * DAY),
    ]


def test_an_unmoved_statutory_deadline_is_announced_once(site):
    task = site.system().create(**REVIEW, isExpedited=True)
    due = dates(task)[0]
    site.set_clock(due - DAY)
    assert slas(site.system().task(task), "status") == {
        "snap_standard": "ACTIVE",
        "snap_expedited": "WARNING",
    }
    site.advance(days=3)
    assert firings(site, task) == [("sla_warning", due - 2 * DAY), ("sla_breach", due)]


def test_a_deadline_set_by_hand_replaces_only_the_pausable_ones(site):
    task = site.system().create(**REVIEW, isExpedited=True)
    statutory, by_hand = dates(task)[1], site.now + 20 * DAY
    assert dates(site.supervisor().do("update", task, slaDeadline=by_hand)) == (by_hand, statutory)
    site.advance(days=10)
    assert [name for name, _ in firings(site, task)] == [
        "statutory_deadline_approaching",
        "statutory_deadline_passed",
    ]
    task = site.supervisor().do("update", task, slaDeadline=None)
    assert (dates(task), slas(task, "status")["snap_expedited"]) == ((statutory, statutory), "BREACHED")


def test_going_back_to_a_deadline_set_by_hand_does_not_fire_it_again(site):
    due = site.now + DAY
    task = bring_to(site, "PENDING_REVIEW", slaDeadline=due + 9 * DAY)
    site.supervisor().do("update", task, slaDeadline=due)
    site.supervisor().do("return-to-worker", task)
    site.worker().do("await-client", task)
    site.advance(hours=1)
    site.worker().do("resume", task)
    site.supervisor().do("update", task, slaDeadline=due)
    assert [name for name, _ in firings(site, task)] == ["sla_warning"]


def test_a_clock_added_later_is_credited_with_earlier_pauses(site):
    start, task = site.now, bring_to(site, "AWAITING_CLIENT")
    site.advance(days=3)
    site.worker().do("resume", task)
    assert slas(site.supervisor().do("update", task, slaTypes=["week"])) == {"week": start + 10 * DAY}
    assert slas(site.worker().do("update", task, programType="tanf"))["tanf"] == start + 13 * DAY
    task = site.supervisor().do("update", task, programType=None, slaTypes=[])
    assert (task["slas"], task["slaDeadline"], task["timers"]) == ([], None, [])


def test_reopening_restarts_nothing(site):
    task = bring_to(site, "CANCELLED", slaTypes=["week"])
    site.advance(days=8)
    reopened = site.supervisor().do("reopen", task)
    assert (slas(reopened), firings(site, task)) == (slas(task), [("sla_breach", site.now)])


def test_extending(site):
    sam, task = site.supervisor(), site.system().create(**REVIEW, slaTypes=["week"])
    due = dates(task)[0]
    for client, input, error in [
        (site.worker(), {}, ("FORBIDDEN", None)),
        (site.system(), {}, ("FORBIDDEN", None)),
        (sam, {"reason": " "}, ("INVALID_INPUT", "reason")),
    ]:
        refusal = change_sla(client, "extendSla", task, "week", by="P1D", **input)["error"]
        assert (refusal["code"], refusal["field"]) == error
    assert change_sla(sam, "extendSla", task, "callback", by="P1D")["error"]["field"] == "type"
    assert site.system().task(task) == task

    extended = change_sla(sam, "extendSla", task, "snap_standard", by="PT240H")["task"]
    assert slas(extended)["snap_standard"] == dates(task)[1] + 10 * DAY
    assert dates(extended) == dates(task)

    site.set_clock(due + DAY)
    assert change_sla(sam, "extendSla", task, "week", by="PT1H")["error"]["field"] == "by"
    extended = change_sla(sam, "extendSla", task, "week", by="PT120H")["task"]
    assert slas(extended, "status")["week"] == "ACTIVE"
    assert sam.events(task)[-1]["data"]["reason"] == "A flood"
    site.advance(days=5)
    assert [when - due for _, when in firings(site, task)] == [days * DAY for days in (-2, 0, 3, 5)]


def test_a_short_extension_does_not_repeat_the_warning(site):
    task = site.system().create(slaTypes=["week"])
    site.advance(days=6)
    site.supervisor().do("de-escalate", task)
    extended = change_sla(site.supervisor(), "extendSla", task, "week", by="PT2H")["task"]
    assert (extended["status"], slas(extended, "status")) == ("PENDING", {"week": "WARNING"})


def test_a_statutory_clock_goes_only_when_asked_with_a_reason(site):
    sam = site.supervisor()
    task = site.system().create(taskType="application_review", programType="medicaid", filedAt=START)
    task = sam.do("update", task, programType="wic", slaTypes=[])
    assert slas(task, "statutoryDeadline") == {"medicaid_standard": end_of("10-17")}
    replacing = {"replaceWith": "medicaid_disability"}
    assert change_sla(site.worker(), "removeSla", task, "medicaid_standard")["error"]["code"] == "FORBIDDEN"
    assert change_sla(sam, "removeSla", task, "medicaid_standard", reason="")["error"]["field"] == "reason"
    assert change_sla(sam, "removeSla", task, "medicaid_standard", **replacing)["error"] is None
    task = sam.do("update", task, programType="medicaid")
    assert slas(task, "statutoryDeadline") == {"medicaid_disability": moment("2026-12-01T23:59:59-05:00")}


def test_a_reopened_task_keeps_the_day_its_need_was_discovered(site):
    system, task = site.system(), submit(site, ["snap"])
    site.advance(days=8)
    system.publish("eligibility.application.expedited", task["subjectId"], {"discoveredAt": site.now})
    site.advance(hours=1)
    system.publish("intake.application.withdrawn", task["subjectId"])
    before = slas(site.supervisor().do("reopen", task))
    after = slas(site.supervisor().do("update", task, slaTypes=["snap_expedited", "medicaid_disability"]))
    assert after["snap_expedited"] == before["snap_expedited"]
