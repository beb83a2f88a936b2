"""Limits on the text that callers give."""

from casework.errors import invalid

SHORT = 200  # names, ids and codes
LONG = 2000  # descriptions, notes and reasons


def optional_text(field: str, value: str | None, limit: int = SHORT) -> None:
    if value is None:
        return
    if len(value) > limit:
        raise invalid(field, f"{field} has {len(value):,} characters; the limit is {limit:,}.")
    if "\0" in value:
        raise invalid(field, f"{field} contains a NUL character.")


def required_text(field: str, value: str | None, limit: int = SHORT) -> str:
    if value is None or not value.strip():
        raise invalid(field, f"{field} must not be empty.")
    optional_text(field, value, limit)
    return value


def optional_id(field: str, value: str | None) -> None:
    if value is not None:
        required_text(field, value)
