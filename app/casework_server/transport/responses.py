"""Errors as HTTP responses."""

import msgspec
from starlette.responses import Response

from casework.errors import CaseworkError, ErrorCode, OverLimit, Unauthenticated, Unavailable
from casework_schema.execution import BadRequest, RequestError, describe_all

JSON = "application/json"
GRAPHQL_JSON = "application/graphql-response+json"

RETRY = {"Retry-After": "1"}
REFUSAL_STATUS: dict[str, int] = {
    ErrorCode.FORBIDDEN: 403,
    ErrorCode.NOT_FOUND: 404,
    ErrorCode.INVALID_STATE: 409,
    ErrorCode.VERSION_CONFLICT: 409,
    ErrorCode.IDEMPOTENCY_MISMATCH: 409,
}


class TooLarge(OverLimit):
    pass


class TooMany(OverLimit):
    pass


class HTTPRefusal(BadRequest):
    """A bad request for which HTTP has a status of its own."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}


def error_body(error: Exception) -> bytes:
    return msgspec.json.encode({"errors": describe_all(error)})


def error_response(error: Exception, media_type: str = JSON, status: int | None = None) -> Response:
    """The response to any exception. One that was not raised on purpose is logged and masked."""
    usual, headers = _status(error)
    return Response(error_body(error), status or usual, headers, f"{media_type}; charset=utf-8")


def _status(error: Exception) -> tuple[int, dict[str, str]]:
    match error:
        case HTTPRefusal():
            return error.status, error.headers
        case Unauthenticated():
            return 401, {"WWW-Authenticate": "Bearer"}
        case TooLarge():
            return 413, {}
        case TooMany():
            return 429, RETRY
        case Unavailable():
            return 503, RETRY
        case CaseworkError():
            return REFUSAL_STATUS.get(error.code, 400), {}
        case RequestError():
            return 400, {}
    return 500, {}
