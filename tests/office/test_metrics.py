from datetime import timedelta

import pytest

from harness import START, GraphQLFailure

HOUR = 3600


@pytest.fixture(scope="module")
def site(shared_office):
    """Five made-up tasks, from 2 to 12 September."""
    site = shared_office
    system, sam, ana, ben = (
        site.system(),
        site.supervisor(),
        site.worker(),
        site.worker("ben", groups=["fraud"]),
    )
    expedited = {"taskType": "application_review", "programType": "SNAP", "isExpedited": True}
    prompt, late = system.create(**expedited), system.create(**expedited)
    system.publish("intake.application.submitted", "both", {"programs": ["snap", "medicaid"]})
    secret = system.create(queueId="closed")
    site.advance(hours=1)
    ana.do("claim", prompt)
    site.advance(hours=1)
    ana.do("claim", late)
    ana.do("release", late)
    site.advance(hours=2)
    ben.do("claim", late)
    ben.do("await-client", late)
    ben.do("claim", secret)
    site.set_clock("2026-09-03T23:59:59-04:00")
    ana.do("complete", prompt)
    site.set_clock("2026-09-04T00:00:00-04:00")
    sam.do("cancel", system.create())
    site.set_clock(START + timedelta(days=10))
    ben.do("resume", late)
    ben.do("complete", late)
    return site


def report(client, fields, first="2026-09-01", last="2026-09-30", by=None, **filter):
    document = f"""query($from: Date! $to: Date! $by: MetricsGrouping $filter: MetricsFilter) {{
        metrics(from: $from to: $to groupBy: $by filter: $filter) {{ key {fields} }}
    }}"""
    rows = client.query(document, **{"from": first}, to=last, by=by, filter=filter)["metrics"]
    return {row.pop("key"): tuple(row.values()) for row in rows}


def test_totals(site):
    admin = site.admin()
    assert report(admin, "created completed cancelled backlog") == {None: (5, 2, 1, 2)}
    assert report(admin, "claims releases releaseRate") == {None: (4, 1, 0.25)}
    assert report(admin, "timeToClaimP50 timeToClaimP90") == {None: (2 * HOUR, 4 * HOUR)}


def test_a_wait_spares_the_sla_but_not_the_statutory_date(site):
    fields = "finishedWithSla slaBreachRate finishedWithStatutoryDeadline onTimeRate"
    assert report(site.admin(), fields) == {None: (2, 0, 2, 0.5)}
    assert report(site.admin(), "backlog overdue", last="2026-09-08") == {None: (3, 0)}
    assert report(site.admin(), "backlog overdue", last="2026-09-09") == {None: (3, 1)}


def test_days_are_those_of_the_policys_zone(site):
    fields = "created completed cancelled backlog claims"
    assert report(site.admin(), fields, "2026-09-03", "2026-09-03") == {None: (0, 1, 0, 3, 0)}
    assert report(site.admin(), fields, "2026-09-04", "2026-09-04") == {None: (1, 0, 1, 3, 0)}


def test_groups_and_filters(site):
    admin, fields = site.admin(), "created claims releases"
    assert report(admin, fields, by="QUEUE") == {"closed": (1, 1, 0), "open": (4, 3, 1)}
    assert report(admin, fields, by="PROGRAM") == {"medicaid": (1, 0, 0), "snap": (3, 3, 1), None: (2, 1, 0)}
    assert report(admin, fields, by="WORKER") == {"ana": (1, 2, 1), "ben": (2, 2, 0), None: (2, 0, 0)}
    assert report(admin, fields, workerId="ana") == {None: (1, 2, 1)}
    assert report(admin, fields, program=" Snap", queueId="open") == {None: (3, 3, 1)}


def test_what_the_caller_cannot_see_is_not_counted(site):
    assert report(site.supervisor(), "created claims", by="QUEUE") == {"open": (4, 3)}
    assert report(site.supervisor(), "created claims", queueId="closed") == {None: (0, 0)}
    assert report(site.worker("ben"), "created claims", queueId="closed") == {None: (1, 1)}  # he holds it


def test_rates_of_nothing_are_null(site):
    fields = "backlog releaseRate onTimeRate slaWarningRate timeToClaimP50"
    for first, last in (("2026-01-01", "2026-01-31"), ("2027-01-01", "2027-01-31")):
        assert report(site.admin(), fields, first, last) == {None: (0, None, None, None, None)}


def test_daily_series_starts_from_the_earlier_backlog_and_stops_today(site):
    document = (
        '{ dailyMetrics(from: "2026-09-03" to: "2026-09-30") { date created finished backlog onTimeRate } }'
    )
    days = [tuple(day.values()) for day in site.supervisor().query(document)["dailyMetrics"]]
    assert days[:3] == [
        ("2026-09-03", 0, 1, 2, 1),
        ("2026-09-04", 1, 1, 2, None),
        ("2026-09-05", 0, 0, 2, None),
    ]
    assert days[-1] == ("2026-09-12", 0, 1, 1, 0)


@pytest.mark.parametrize(
    ("first", "last", "message"),
    [
        ("2026-09-02", "2026-09-01", "before from"),
        ("2000-01-01", "2026-01-01", "at most 3,660 days"),
        ("9999-12-31", "9999-12-31", "in the years"),
        ("2026-02-30", "2026-03-01", "Date"),
    ],
)
def test_a_bad_range_is_refused(site, first, last, message):
    with pytest.raises(GraphQLFailure, match=message):
        report(site.admin(), "created", first, last)


def test_warning_and_breach_rates_are_shares_of_finished_tasks_with_an_sla(office):
    ana = office.worker()
    for days in (2.5, 4, 20, 20):  # breached, warned, and two in good time
        ana.do("claim", office.system().create(slaDeadline=START + timedelta(days=days)))
    ana.do("claim", office.system().create())
    for task in ana.inbox("id"):
        ana.do("submit-for-review", task)
    office.advance(days=3)
    for task in ana.inbox("id"):
        office.supervisor().do("approve", task)
    assert report(ana, "completed finishedWithSla slaWarningRate slaBreachRate") == {None: (5, 4, 0.5, 0.25)}
