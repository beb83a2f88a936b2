"""Dates as people write them in spreadsheets. One that could be read in two ways is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal

from dateutil import parser

DateOrder = Literal["mdy", "dmy"]

_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])")
_YEAR_FIRST = re.compile(r"(?<![\d:])(\d{4})([/.-])(\d{1,2})\2(\d{1,2})(?!\d)")
_SERIAL = re.compile(r"[2-7]\d{4}([.,]\d+)?")  # a spreadsheet's count of days, from 1954 to 2119
_DOTTED_TIME = re.compile(r"^([^:]{5,30}\d,?) (\d{1,2})\.(\d\d)(?:\.(\d\d))?(?!\d)")  # after a date
# What may follow a date: a time, and its offset. The parsers would make a time of any other digits too.
_AFTER_DATE = re.compile(
    r"(?![+-](0\d|1[0-2]):00$)"  # either a time or an offset
    r"(\D+\d\d?([:h]?\d\d?){0,2}([.,:]\d+)?([^\d+-]*[+-]\d\d?(:?\d\d){0,2})?)?\D*"
)
_NOT_A_DATE = "is not a whole date, such as 2026-09-02 or 2026-09-02 14:30"
_ZONE_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=\s*[+-]\d)")  # dateutil would turn the sign round
_SERIAL_ZERO = datetime.fromisoformat("1899-12-30")
_DEFAULTS = datetime.fromisoformat("2000-01-01T00:00"), datetime.fromisoformat("2004-03-03T01:00")


def order_of(texts: Iterable[str]) -> DateOrder | None:
    """The order that a file's dates prove, by having a day past the 12th."""
    proven: set[DateOrder] = set()
    for match in filter(None, map(_NUMERIC.search, map(_with_colons, texts))):
        if int(match[1]) > 12 >= int(match[3]) and not _may_start_with_year(match):
            proven.add("dmy")
        elif int(match[3]) > 12 >= int(match[1]):
            proven.add("mdy")
    return proven.pop() if len(proven) == 1 else None


def _with_colons(text: str) -> str:
    """Or 14.30 would be read as a fraction of a second, and 14.05.30 as a date."""
    if match := _DOTTED_TIME.match(text):
        return f"{match[1]} {match[2]}:{match[3]}:{match[4] or '00'}{text[match.end() :]}"
    return text


def _may_start_with_year(match: re.Match[str]) -> bool:
    return match[2] == "-" and len(match[4]) == 2


def read_time(text: str, zone: tzinfo, order: DateOrder | None, time_of_day: time) -> datetime:
    """`time_of_day` is for a date with none. Raises ValueError with the cause."""
    value = _read(text, zone, order)
    if not isinstance(value, datetime):
        value = datetime.combine(value, time_of_day)
    return value if value.tzinfo else value.replace(tzinfo=zone)


def _read(text: str, zone: tzinfo, order: DateOrder | None) -> date:
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        value = _SERIAL_ZERO + timedelta(seconds=round(days * 86400))
        return value.date() if days.is_integer() else value
    if len(text) > 100:
        raise ValueError(_NOT_A_DATE)
    text = _with_iso_date(_with_colons(text), order)
    with suppress(ValueError):
        return date.fromisoformat(text) if len(text) <= len("2026-09-02") else datetime.fromisoformat(text)
    return _spelled_out(text, zone)


def _with_iso_date(text: str, order: DateOrder | None) -> str:
    if match := _YEAR_FIRST.search(text):
        year, month, day = int(match[1]), int(match[3]), int(match[4])
    elif match := _NUMERIC.search(text):
        month, day, year = int(match[1]), int(match[3]), int(match[4])
        if order is None and (month != day or _may_start_with_year(match)):
            raise ValueError("could be month first or day first. Say which, with --date-order mdy or dmy")
        if order == "dmy":
            month, day = day, month
        year += 2000 * (year < 100)
    else:
        return text
    if not _AFTER_DATE.fullmatch(text, match.end()):
        raise ValueError(_NOT_A_DATE)
    try:
        return text.replace(match[0], date(year, month, day).isoformat())
    except ValueError:
        raise ValueError(f"is not a date: there is no day {day} of month {month}") from None


def _spelled_out(text: str, zone: tzinfo) -> date:
    zones: list[tuple[str | None, int | None]] = []

    def note_zone(name: str | None, offset: int | None) -> None:
        zones.append((name, offset))

    try:
        if not re.search(r"\d{4}-\d\d-\d\d|[^\W\d]{3}", text):  # the month must be plain
            raise ValueError
        # Whatever the text leaves out is taken from the default, and so differs between the two.
        first, second = (
            parser.parse(_ZONE_BEFORE_OFFSET.sub("", text), default=default, tzinfos=note_zone)
            for default in _DEFAULTS
        )
        if first.date() != second.date():
            raise ValueError
    except (ValueError, OverflowError):
        raise ValueError(_NOT_A_DATE) from None
    if first.hour != second.hour:
        return first.date()
    name, offset = zones[0] if zones else (None, None)
    if offset is not None:
        return first.replace(tzinfo=timezone(timedelta(seconds=offset)))
    for fold in (0, 1):
        if name in (None, (local := first.replace(tzinfo=zone, fold=fold)).tzname()):
            return local
    raise ValueError(
        f"is in {name}, which is not the policy's time zone then. Give an offset, such as -05:00"
    )
