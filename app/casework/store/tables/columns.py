"""Column types that behave alike on both databases."""

from datetime import UTC, datetime, timedelta
from typing import overload

from sqlalchemy import BigInteger, Integer, MetaData, Text

metadata = MetaData()

Code = Text().with_variant(Text(collation="C"), "postgresql")  # compared byte by byte
Micros = BigInteger()  # microseconds since 1970, UTC
Position = BigInteger().with_variant(Integer(), "sqlite")  # SQLite's row id, when it is the key

NEVER = 2**62  # sorts after every real time
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@overload
def micros(time: datetime) -> int: ...
@overload
def micros(time: datetime | None) -> int | None: ...
def micros(time: datetime | None) -> int | None:
    return None if time is None else (time - _EPOCH) // _MICROSECOND


def instant(value: int) -> datetime:
    return _EPOCH + value * _MICROSECOND


def program_list(*programs: str) -> str:
    """Delimited on both sides, so that one program can be found as a substring."""
    return "\n" + "\n".join(programs) + "\n"
