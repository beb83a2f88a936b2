"""Date arithmetic on the calendar clock and the business clock. Results are in UTC."""

from bisect import bisect_left, bisect_right
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec

from casework.deadlines.durations import Duration, parts
from casework.errors import Refusal, invalid

# Minutes after local midnight: opening, then closing (up to 1440).
Span = tuple[int, int]
# Monday first. A day's spans are in order and do not overlap.
Week = tuple[tuple[Span, ...], ...]

OFFICE_HOURS: Week = (((9 * 60, 17 * 60),),) * 5 + ((), ())

_YEARS = range(1900, 9000)
_MAX_YEARS_AHEAD = 30
# Pauses are measured and given back however long they lasted, so their limit is past any lifetime.
_MAX_YEARS_MEASURED = 150
_NONE = timedelta()
_SECOND = timedelta(seconds=1)
_DAY = timedelta(days=1)


class ClockKind(StrEnum):
    CALENDAR = "calendar"
    BUSINESS = "business"


class ClosedDay(msgspec.Struct, frozen=True):
    date: date
    name: str


class Calendar(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """When an agency is open.

    Every running clock stores one, without the fields that are at their default. Changing a default
    would therefore move stored deadlines.
    """

    timezone: str
    holidays: str = ""
    closed: tuple[date, ...] = ()
    hours: Week = OFFICE_HOURS

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def for_clock(self, clock: ClockKind) -> "Calendar":
        """As much of this calendar as the clock needs."""
        return self if clock == ClockKind.BUSINESS else Calendar(self.timezone)

    def add(self, start: datetime, duration: Duration, clock: ClockKind) -> datetime:
        months, weeks, days, hours = parts(duration)
        start = _in_utc(start)
        if clock == ClockKind.CALENDAR:
            return _in_utc(self._same_time_on(start, months, 7 * weeks + days) + hours)
        if months or weeks or days:
            # A week or month has no fixed number of working days, so those are stepped over whole.
            day = _day_after(start.astimezone(self.zone).date(), months, 7 * weeks)
            start = self._closing(day, days) if days else self._closing(day - _DAY, 1)
        return self._after_open_time(start, hours, _MAX_YEARS_AHEAD)

    def before(self, end: datetime, duration: Duration) -> datetime:
        """Count backwards on the calendar clock."""
        months, weeks, days, hours = parts(duration)
        return self._same_time_on(_in_utc(end) - hours, -months, -7 * weeks - days)

    def end_of_day(self, instant: datetime) -> datetime:
        # Back from midnight, because a clock change can skip or repeat 23:59:59.
        tomorrow = _in_utc(instant).astimezone(self.zone).date() + _DAY
        return datetime.combine(tomorrow, time(), self.zone).astimezone(UTC) - _SECOND

    def between(self, start: datetime, end: datetime, clock: ClockKind) -> timedelta:
        start, end = _in_utc(start), _in_utc(end)
        if end <= start:
            return _NONE
        if clock == ClockKind.CALENDAR:
            return end - start
        years = (_open_time(self, year) for year in _years_between(start, end))
        return sum((year.until(end) - year.until(start) for year in years), _NONE)

    def shift(self, start: datetime, amount: timedelta, clock: ClockKind) -> datetime:
        """Move later by an amount of elapsed or open time: the inverse of `between`."""
        start = _in_utc(start)
        if amount.days > 366 * _MAX_YEARS_MEASURED:
            raise _too_far(_MAX_YEARS_MEASURED)
        if clock == ClockKind.CALENDAR:
            return _in_utc(start + amount)
        return self._after_open_time(start, amount, _MAX_YEARS_MEASURED)

    def closed_days(self, start: datetime, end: datetime) -> list[ClosedDay]:
        """The holidays and closed dates from start to end that would otherwise have been working days."""
        start, end = _in_utc(start), _in_utc(end)
        first, last = start.astimezone(self.zone).date(), end.astimezone(self.zone).date()
        return [
            ClosedDay(day, name)
            for year in _years_between(start, end)
            for day, name in _closed_days(self, year).items()
            if first <= day <= last and self.hours[day.weekday()]
        ]

    def _same_time_on(self, start: datetime, months: int, days: int) -> datetime:
        """A time of day that the clocks skip moves forward with them; one they repeat is its first pass."""
        if not (months or days):
            return start
        local = start.astimezone(self.zone)
        day = _day_after(local.date(), months, days)
        return datetime.combine(day, local.timetz().replace(fold=0)).astimezone(UTC)

    def _closing(self, after: date, working_days: int) -> datetime:
        for number in range(after.year, after.year + _MAX_YEARS_AHEAD + 1):
            year = _open_time(self, number)
            index = bisect_right(year.days, after) + working_days - 1
            if index < len(year.days):
                return year.closings[index]
            working_days = index - len(year.days) + 1
        raise _too_far(_MAX_YEARS_AHEAD)

    def _after_open_time(self, start: datetime, amount: timedelta, max_years: int) -> datetime:
        if amount <= _NONE:
            return start
        first = (start - _DAY).year
        for number in range(first, first + max_years + 1):
            year = _open_time(self, number)
            amount += year.until(start)
            if amount <= year.totals[-1]:
                # The first span that reaches the amount: a deadline exactly at closing stays there.
                index = bisect_left(year.totals, amount) - 1
                return year.opens[index] + (amount - year.totals[index])
            amount -= year.totals[-1]
        raise _too_far(max_years)


class _OpenTime(NamedTuple):
    """One local year's open spans, in UTC."""

    opens: list[datetime]
    # Open time before each span, then the year's total.
    totals: list[timedelta]
    days: list[date]
    closings: list[datetime]

    def until(self, instant: datetime) -> timedelta:
        """Open time from the start of the year."""
        index = bisect_right(self.opens, instant) - 1
        if index < 0:
            return _NONE
        return min(self.totals[index] + (instant - self.opens[index]), self.totals[index + 1])


@lru_cache(maxsize=256)
def _open_time(calendar: Calendar, year: int) -> _OpenTime:
    closed = _closed_days(calendar, year)
    spans: list[tuple[datetime, datetime]] = []
    closings: dict[date, datetime] = {}
    for ordinal in range(date(year, 1, 1).toordinal(), date(year + 1, 1, 1).toordinal()):
        day = date.fromordinal(ordinal)
        hours = calendar.hours[day.weekday()]
        if hours and day not in closed and (today := list(_spans_in_utc(day, hours, calendar.zone))):
            spans += today
            closings[day] = today[-1][1]
    spans.sort()
    totals = accumulate((close - opening for opening, close in spans), initial=_NONE)
    return _OpenTime([span[0] for span in spans], list(totals), list(closings), list(closings.values()))


def _spans_in_utc(day: date, hours: tuple[Span, ...], zone: ZoneInfo) -> Iterator[tuple[datetime, datetime]]:
    """Exactly the instants at which a wall clock reads within the day's hours."""
    midnight = datetime.combine(day, time(), UTC)
    for first, last, offset in _steady_stretches(midnight - _DAY, midnight + 2 * _DAY, zone):
        for opening, closing in hours:
            start = max(first, midnight + timedelta(minutes=opening) - offset)
            end = min(last, midnight + timedelta(minutes=closing) - offset)
            if start < end:
                yield start, end


def _steady_stretches(
    first: datetime, last: datetime, zone: ZoneInfo
) -> list[tuple[datetime, datetime, timedelta]]:
    """Split a few days at the clock change, if they hold one. Each stretch comes with its UTC offset."""

    def offset(instant: datetime) -> timedelta:
        return instant.astimezone(zone).utcoffset() or _NONE

    old, new = offset(first), offset(last)
    if old == new:
        return [(first, last, old)]
    seconds = range((last - first) // _SECOND)
    change = first + _SECOND * bisect_left(seconds, True, key=lambda n: offset(first + _SECOND * n) == new)
    return [(first, change, old), (change, last, new)]


@lru_cache(maxsize=256)
def _closed_days(calendar: Calendar, year: int) -> dict[date, str]:
    names = {day: "Closed" for day in calendar.closed if day.year == year}
    if calendar.holidays:
        names |= public_holidays(calendar.holidays, year)
    return dict(sorted(names.items()))


def public_holidays(place: str, year: int) -> dict[date, str]:
    """Raises NotImplementedError for a country or subdivision that is not known."""
    import holidays  # Slow to import, and most commands never need it.

    country, _, subdivision = place.partition("-")
    return dict(holidays.country_holidays(country, subdiv=subdivision or None, years=year, language="en_US"))


def _day_after(day: date, months: int, days: int) -> date:
    if months:
        year, month = divmod(12 * day.year + day.month - 1 + months, 12)
        day = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    return day + timedelta(days)


def _years_between(start: datetime, end: datetime) -> range:
    """Every local year that the period can touch, in any time zone."""
    if end.year - start.year > _MAX_YEARS_MEASURED:
        raise _too_far(_MAX_YEARS_MEASURED)
    return range((start - _DAY).year, (end + _DAY).year + 1)


def _in_utc(instant: datetime) -> datetime:
    if instant.year not in _YEARS:
        raise invalid(
            None, f"The year {instant.year} is out of range: use {_YEARS.start} to {_YEARS.stop - 1}."
        )
    return instant.astimezone(UTC)


def _too_far(years: int) -> Refusal:
    return invalid("duration", f"That deadline is too far out: more than {years} years after its start.")
