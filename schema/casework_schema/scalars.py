"""DateTime, Duration and JSON."""

from datetime import datetime
from typing import Any

import msgspec
import strawberry
from strawberry.scalars import JSON
from strawberry.types.scalar import ScalarDefinition

from casework.deadlines.durations import Duration, parse_duration
from casework.errors import invalid
from casework.instants import parse_instant


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise invalid(None, f"A {name} must be a string.")
    return value


def _unchanged(value: Any) -> Any:
    return value


SCALARS: dict[object, ScalarDefinition] = {
    datetime: strawberry.scalar(
        name="DateTime",
        description="An RFC 3339 time in the years 1970 to 2199. Input needs an offset; output is in UTC.",
        serialize=msgspec.to_builtins,
        parse_value=lambda value: parse_instant(_text(value, "DateTime"), "A DateTime"),
    ),
    Duration: strawberry.scalar(
        name="Duration",
        description="A positive ISO 8601 duration, such as PT4H or P30D.",
        serialize=str,
        parse_value=lambda value: parse_duration(_text(value, "Duration")),
    ),
    JSON: strawberry.scalar(
        name="JSON", description="Any JSON value.", serialize=_unchanged, parse_value=_unchanged
    ),
}
