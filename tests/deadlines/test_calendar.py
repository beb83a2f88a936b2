from datetime import UTC, date, datetime, timedelta

import msgspec
import pytest

from casework.deadlines.calendar import Calendar, ClockKind, ClosedDay
from casework.errors import Refusal

BUSINESS, CALENDAR = ClockKind.BUSINESS, ClockKind.CALENDAR
OFFICE = Calendar("America/New_York", "US")
ALWAYS = Calendar("America/New_York", hours=(((0, 1440),),) * 7)
at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("calendar", "start", "duration", "clock", "due"),
    [
        (OFFICE, "2026-03-06T16:00-05:00", "PT2H", BUSINESS, "2026-03-09T14:00Z"),
        (ALWAYS, "2026-05-05T23:00-04:00", "PT2H", BUSINESS, "2026-05-06T01:00-04:00"),
        # Exactly at closing stays there.
        (OFFICE, "2026-05-05T09:00-04:00", "PT8H", BUSINESS, "2026-05-05T17:00-04:00"),
        (OFFICE, "2026-12-31T09:00-05:00", "PT8H", BUSINESS, "2026-12-31T17:00-05:00"),
        # The starting day never counts, and Labor Day is skipped.
        (OFFICE, "2026-09-03T06:00-04:00", "P3D", BUSINESS, "2026-09-09T17:00-04:00"),
        (OFFICE, "2026-09-05T12:00-04:00", "P1D", BUSINESS, "2026-09-08T17:00-04:00"),
        (OFFICE, "2026-09-03T10:00-04:00", "P1DT2H", BUSINESS, "2026-09-08T11:00-04:00"),
        (OFFICE, "2026-08-31T10:00-04:00", "P1W", BUSINESS, "2026-09-08T17:00-04:00"),
        # New Year's Day 2028 is a Saturday, observed in the year before.
        (OFFICE, "2027-12-30T16:00-05:00", "PT2H", BUSINESS, "2028-01-03T10:00-05:00"),
        (OFFICE, "2026-03-07T12:00-05:00", "P1D", CALENDAR, "2026-03-08T12:00-04:00"),
        (OFFICE, "2026-03-07T12:00-05:00", "PT24H", CALENDAR, "2026-03-08T13:00-04:00"),
        (OFFICE, "2026-03-07T02:30-05:00", "P1D", CALENDAR, "2026-03-08T03:30-04:00"),
        (OFFICE, "2026-10-31T01:30-04:00", "P1D", CALENDAR, "2026-11-01T01:30-04:00"),
        (OFFICE, "2026-11-01T01:30-05:00", "PT1H", CALENDAR, "2026-11-01T02:30-05:00"),
        (OFFICE, "2026-01-31T12:00-05:00", "P1M", CALENDAR, "2026-02-28T12:00-05:00"),
    ],
)
def test_adding(calendar, start, duration, clock, due):
    result = calendar.add(at(start), duration, clock)
    assert (result, result.tzinfo) == (at(due), UTC)


def test_counting_back_over_a_clock_change():
    assert OFFICE.before(at("2026-03-09T12:00-04:00"), "P2D") == at("2026-03-07T12:00-05:00")
    assert OFFICE.before(at("2026-03-09T12:00-04:00"), "PT48H") == at("2026-03-07T11:00-05:00")


@pytest.mark.parametrize(
    ("zone", "instant", "end"),
    [
        ("America/New_York", "2026-09-03T02:00Z", "2026-09-02T23:59:59-04:00"),
        ("America/Santiago", "2026-04-04T12:00-03:00", "2026-04-04T23:59:59-04:00"),
        ("America/Santiago", "2026-09-05T12:00-04:00", "2026-09-05T23:59:59-04:00"),
    ],
)
def test_a_day_ends_at_its_last_second(zone, instant, end):
    assert Calendar(zone).end_of_day(at(instant)) == at(end)


def test_closed_days_are_those_that_cost_a_working_day():
    calendar = Calendar("America/New_York", "US", closed=(date(2026, 7, 6), date(2026, 7, 11)))
    assert calendar.closed_days(at("2026-07-01T12:00Z"), at("2026-07-31T12:00Z")) == [
        ClosedDay(date(2026, 7, 3), "Independence Day (observed)"),
        ClosedDay(date(2026, 7, 6), "Closed"),
    ]


@pytest.mark.parametrize("clock", ClockKind)
def test_no_time_passes_backwards_and_none_moves_nothing(clock):
    saturday = at("2026-05-09T12:00Z")
    assert OFFICE.between(saturday, saturday - timedelta(3), clock) == timedelta()
    assert OFFICE.shift(saturday, timedelta(), clock) == saturday


def test_absurd_results_are_refused():
    an_hour_a_week = Calendar("UTC", hours=(((540, 600),),) + ((),) * 6)
    now = at("2026-05-09T12:00Z")
    for duration in ("PT5000H", "P3000D"):
        with pytest.raises(Refusal, match="too far out"):
            an_hour_a_week.add(now, duration, BUSINESS)
    with pytest.raises(Refusal, match="too far out"):
        OFFICE.shift(now, timedelta.max, CALENDAR)
    for clock in ClockKind:
        for start in ("0001-01-01T00:00+14:00", "9999-12-31T23:00-12:00"):
            with pytest.raises(Refusal, match="out of range"):
                OFFICE.add(at(start), "P1D", clock)


def test_the_stored_form_keeps_its_meaning():
    assert msgspec.json.encode(OFFICE.for_clock(CALENDAR)) == b'{"timezone":"America/New_York"}'
    stored = msgspec.json.decode(b'{"timezone":"UTC"}', type=Calendar)
    assert stored == Calendar("UTC", "", (), (((540, 1020),),) * 5 + ((), ()))
    assert msgspec.json.decode(msgspec.json.encode(ALWAYS), type=Calendar) == ALWAYS
