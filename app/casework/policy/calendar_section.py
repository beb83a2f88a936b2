"""The policy file's [calendar]."""

import re
from datetime import date
from functools import cache
from itertools import pairwise
from typing import Any
from zoneinfo import available_timezones

from casework.deadlines.calendar import Calendar, Span, public_holidays
from casework.policy.keys import fault, read
from casework.policy.model import Section

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SPAN = re.compile(r"\s*(\d?\d):([0-5]\d)\s*[-\N{EN DASH}]\s*(\d?\d):([0-5]\d)\s*")


class _CalendarSection(Section, frozen=True):
    timezone: str
    holidays: str
    closed: list[Any]
    hours: dict[str, Any]


def read_calendar(table: object) -> Calendar:
    section = read(table, _CalendarSection, "calendar")
    timezone = _zones().get(section.timezone.strip().lower())
    if timezone is None:
        raise fault("calendar.timezone", f"{section.timezone!r} is not a time zone such as America/Chicago")
    if unknown := [day for day in section.hours if day not in DAYS]:
        raise fault(f"calendar.hours.{unknown[0]}", f"unknown key; the days are {', '.join(DAYS)}")
    hours = tuple(_spans(section.hours.get(day, []), f"calendar.hours.{day}") for day in DAYS)
    if not any(hours):
        raise fault("calendar.hours", "there are no open hours, so the business clock would never run")
    closed = tuple(sorted({_date(day) for day in section.closed}))
    return Calendar(timezone, _place(section.holidays), closed, hours)


def span_text(span: Span) -> str:
    return "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in span)


@cache
def _zones() -> dict[str, str]:
    # "localtime" would mean something else on each machine.
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def _place(text: str) -> str:
    country, dash, subdivision = text.strip().partition("-")
    # Subdivisions are codes, except for a few cities that go by name.
    place = country.upper() + dash + (subdivision.upper() if len(subdivision) <= 3 else subdivision)
    try:
        if place:
            public_holidays(place, 2000)
    except (NotImplementedError, TypeError):
        raise fault(
            "calendar.holidays", f'{text!r} is not a known country or subdivision, such as "US" or "US-CA"'
        ) from None
    return place


def _date(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise fault("calendar.closed", f"{str(value)!r} is not a date written as YYYY-MM-DD") from None


def _spans(value: object, key: str) -> tuple[Span, ...]:
    spans = sorted(_span(text, key) for text in read(value, list[str], key))
    for earlier, later in pairwise(spans):
        if later[0] < earlier[1]:
            raise fault(key, f"{span_text(earlier)} overlaps {span_text(later)}")
    return tuple(spans)


def _span(text: str, key: str) -> Span:
    match = _SPAN.fullmatch(text)
    if match is None:
        raise fault(key, f'{text!r} is not a span on the 24-hour clock such as "09:00-17:00"')
    opening, closing = 60 * int(match[1]) + int(match[2]), 60 * int(match[3]) + int(match[4])
    if not opening < closing <= 24 * 60:
        raise fault(
            key,
            f"{text!r} must close after it opens, by 24:00; use the 24-hour clock, "
            "and split a night shift at midnight",
        )
    return opening, closing
