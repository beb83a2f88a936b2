"""Points in time as callers write them."""

from datetime import UTC, datetime
from typing import Annotated

import msgspec

from casework.errors import invalid

# Wide enough for any case, and narrow enough that date arithmetic cannot overflow.
FIRST_YEAR, LAST_YEAR = 1970, 2199

_WithOffset = Annotated[datetime, msgspec.Meta(tz=True)]


def parse_instant(text: str, field: str) -> datetime:
    try:
        instant = msgspec.convert(text, _WithOffset)
    except msgspec.ValidationError:
        message = f"{field} must be an RFC 3339 time with an offset, such as 2026-09-02T10:00:00-04:00."
        raise invalid(field, message) from None
    return checked_instant(instant, field)


def checked_instant(instant: datetime, field: str) -> datetime:
    if not FIRST_YEAR <= instant.year <= LAST_YEAR:
        raise invalid(field, f"{field} must be in the years {FIRST_YEAR} to {LAST_YEAR}.")
    return instant.astimezone(UTC)
