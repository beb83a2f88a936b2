"""Every error Casework raises on purpose. Their messages are safe to show to callers."""

from enum import StrEnum


class ErrorCode(StrEnum):
    NOT_FOUND = "NOT_FOUND"
    FORBIDDEN = "FORBIDDEN"
    INVALID_STATE = "INVALID_STATE"
    INVALID_INPUT = "INVALID_INPUT"
    VERSION_CONFLICT = "VERSION_CONFLICT"
    IDEMPOTENCY_MISMATCH = "IDEMPOTENCY_MISMATCH"
    EXPIRED = "EXPIRED"


class CaseworkError(Exception):
    code: str = "ERROR"

    @property
    def message(self) -> str:
        return str(self)


class Refusal(CaseworkError):
    """The rules said no, and nothing changed."""

    code: ErrorCode

    def __init__(self, code: ErrorCode, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


class SetupError(CaseworkError):
    """A setting, file or server that start-up needs is wrong. The message is one line."""


class Unauthenticated(CaseworkError):
    code = "UNAUTHENTICATED"


class OverLimit(CaseworkError):
    code = "OVER_LIMIT"


class Unavailable(CaseworkError):
    """Something Casework depends on did not answer. Trying again is safe with an idempotency key."""

    code = "UNAVAILABLE"


class UnknownCursor(CaseworkError):
    """The cursor is not from this log, so the client must start afresh."""

    code = "UNKNOWN_CURSOR"


def invalid(field: str | None, message: str) -> Refusal:
    return Refusal(ErrorCode.INVALID_INPUT, message, field)


def forbidden(message: str, field: str | None = None) -> Refusal:
    return Refusal(ErrorCode.FORBIDDEN, message, field)


def wrong_state(message: str) -> Refusal:
    return Refusal(ErrorCode.INVALID_STATE, message)


def not_found(what: str, field: str = "id") -> Refusal:
    return Refusal(ErrorCode.NOT_FOUND, f"No such {what}.", field)
