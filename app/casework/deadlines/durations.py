"""ISO 8601 durations. They stay text, because a day is not 24 hours until a clock says so."""

import re
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple, NewType

from casework.errors import invalid

Duration = NewType("Duration", str)

MAX_YEARS = 10
_LONGEST = timedelta(days=366 * MAX_YEARS)
_MAX_CHARACTERS = 64
_DECIMAL = r"(\d+(?:[.,]\d+)?)"
_FORM = re.compile(
    r"P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?"
    rf"(?:T(?=.)(?:{_DECIMAL}H)?(?:{_DECIMAL}M)?(?:{_DECIMAL}S)?)?",
    re.ASCII,
)
_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")


class Parts(NamedTuple):
    months: int
    weeks: int
    days: int
    time: timedelta


def parse_duration(text: str, field: str = "duration") -> Duration:
    duration = Duration(text.strip().upper())
    if len(duration) > _MAX_CHARACTERS or not _FORM.fullmatch(duration.replace("-", "")):
        raise invalid(
            field, f"{text[:_MAX_CHARACTERS]!r} is not an ISO 8601 duration such as P30D, PT4H or PT90M."
        )
    try:
        length = timedelta() if "-" in duration else nominal(duration)
    except OverflowError:
        length = timedelta.max
    if not length:
        raise invalid(field, f"A duration must be longer than zero, and {duration} is not.")
    if length > _LONGEST:
        raise invalid(field, f"{duration} is too long: a duration can be at most {MAX_YEARS} years.")
    return duration


def _amounts(duration: Duration) -> list[float]:
    match = _FORM.fullmatch(duration)
    if match is None:
        raise ValueError(f"{duration!r} did not come from parse_duration")
    return [float(amount.replace(",", ".")) for amount in match.groups("0")]


@lru_cache(maxsize=1024)
def parts(duration: Duration) -> Parts:
    years, months, weeks, days, hours, minutes, seconds = _amounts(duration)
    time = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return Parts(int(12 * years + months), int(weeks), int(days), time)


def is_whole_days(duration: Duration) -> bool:
    return not parts(duration).time


@lru_cache(maxsize=1024)
def nominal(duration: Duration) -> timedelta:
    """The length with a day as 24 hours and a month as a twelfth of 365 days. For comparing, not adding."""
    months, weeks, days, time = parts(duration)
    return timedelta(days=months * 365 // 12 + days, weeks=weeks) + time


def in_words(duration: Duration) -> str:
    """For example "1 day and 12 hours"."""
    *most, last = (
        f"{amount:.10g} {unit}{'' if amount == 1 else 's'}"
        for amount, unit in zip(_amounts(duration), _UNITS, strict=True)
        if amount
    )
    return f"{', '.join(most)} and {last}" if most else last
