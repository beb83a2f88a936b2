"""Business time against a count that looks at the wall clock once a minute."""

from datetime import UTC, date, datetime, timedelta
from itertools import count, islice
from zoneinfo import ZoneInfo

import holidays
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.deadlines.calendar import OFFICE_HOURS, Calendar, ClockKind

MINUTE = timedelta(minutes=1)
BUSINESS = ClockKind.BUSINESS
# Both clock changes of 2026 (Kolkata has none, so a holiday), and the turn of the year.
DATES = {
    "America/New_York": ("US", date(2026, 3, 8), date(2026, 11, 1)),
    "Australia/Lord_Howe": ("AU-NSW", date(2026, 4, 5), date(2026, 10, 4)),
    "Asia/Kolkata": ("IN", date(2026, 1, 26), date(2026, 10, 2)),
    "America/Santiago": ("CL", date(2026, 4, 5), date(2026, 9, 6)),
}
CASES = [(zone, place, day) for zone, (place, *days) in DATES.items() for day in (*days, date(2027, 1, 1))]

# Edges cluster in the hours that clock changes skip or repeat.
edges = st.sampled_from([0, 30, 60, 90, 105, 120, 135, 150, 180, 1380, 1410, 1440]) | st.integers(0, 1440)
split_days = st.lists(edges, min_size=2, max_size=6, unique=True).map(
    lambda minutes: tuple(zip(sorted(minutes)[::2], sorted(minutes)[1::2], strict=False))
)
open_days = split_days | st.just(((0, 1440),))
weeks = st.one_of(
    open_days.map(lambda day: (day,) * 7),
    st.tuples(*[open_days | st.just(())] * 7).filter(any),
    st.builds(lambda day, n: ((),) * n + (day,) + ((),) * (6 - n), open_days, st.integers(0, 6)),
    st.just(OFFICE_HOURS),
)


def open_minutes(calendar, start):
    """Each open minute from start on, with its local date."""
    zone = ZoneInfo(calendar.timezone)
    country, _, subdivision = calendar.holidays.partition("-")
    public = holidays.country_holidays(country, subdivision or None, years=(2026, 2027)) if country else ()
    closed = {*public, *calendar.closed}
    for n in count():
        instant = start + n * MINUTE
        local = instant.astimezone(zone)
        minute = 60 * local.hour + local.minute
        is_open = any(opening <= minute < closing for opening, closing in calendar.hours[local.weekday()])
        if is_open and local.date() not in closed:
            yield instant, local.date()


@pytest.mark.parametrize(("zone", "place", "day"), CASES, ids=str)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(data=st.data(), hours=weeks, lead=st.integers(-600, 3 * 1440), days=st.integers(1, 2))
def test_business_time_agrees_with_counting_minutes(zone, place, day, data, hours, lead, days):
    closed = data.draw(st.sets(st.dates(day - timedelta(3), day + timedelta(7)), max_size=2))
    calendar = Calendar(zone, data.draw(st.sampled_from(["", place])), tuple(sorted(closed)), hours)
    start = datetime(day.year, day.month, day.day, tzinfo=UTC) - lead * MINUTE
    a_week = sum(closing - opening for spans in hours for opening, closing in spans)
    minutes = data.draw(st.integers(1, a_week))

    counted = [instant for instant, _ in islice(open_minutes(calendar, start), minutes)]
    due = calendar.add(start, f"PT{minutes}M", BUSINESS)
    assert due == counted[-1] + MINUTE
    assert calendar.between(start, due, BUSINESS) == minutes * MINUTE
    assert calendar.shift(start, minutes * MINUTE, BUSINESS) == due

    end = start + data.draw(st.integers(0, (due - start) // MINUTE)) * MINUTE
    assert calendar.between(start, end, BUSINESS) == sum(instant < end for instant in counted) * MINUTE

    closings = {}
    for instant, local_day in open_minutes(calendar, start):
        if local_day > start.astimezone(ZoneInfo(zone)).date():
            closings[local_day] = instant + MINUTE
        if len(closings) > days:
            break
    assert calendar.add(start, f"P{days}D", BUSINESS) == list(closings.values())[days - 1]
