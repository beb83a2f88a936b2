"""What a caller is told about a failure. Anything not raised on purpose is logged and masked."""

import logging
from collections.abc import Iterable
from typing import Any

from graphql import GraphQLError
from strawberry.exceptions import StrawberryInputCoercionError

from casework.errors import CaseworkError, ErrorCode, Unavailable

log = logging.getLogger(__name__)

Described = dict[str, Any]

PARSE_FAILED = "GRAPHQL_PARSE_FAILED"
VALIDATION_FAILED = "GRAPHQL_VALIDATION_FAILED"
INTERNAL_ERROR = "INTERNAL_ERROR"

# Messages quote the input they reject, which may be megabytes long.
LONGEST_MESSAGE = 1_000


class BadRequest(CaseworkError):
    """The request is not readable as JSON, or has the wrong shape."""

    code = "BAD_REQUEST"


class RequestError(Exception):
    """The operation was refused before it ran, so the response has `errors` and no `data`."""

    def __init__(self, errors: list[Described]) -> None:
        super().__init__(errors[0]["message"])
        self.errors = errors

    @classmethod
    def of(cls, code: str, errors: Iterable[GraphQLError]) -> "RequestError":
        return cls([_located(error, _shown(error.message, code)) for error in errors])


def describe(error: BaseException, *, logged: bool = True) -> Described:
    """One entry of a response's `errors`."""
    if not isinstance(error, CaseworkError):
        if logged:
            log.error("An operation failed unexpectedly", exc_info=error)
        return _shown("Internal error. The server's log has the details.", INTERNAL_ERROR)
    described = _shown(error.message, error.code)
    if field := getattr(error, "field", None):
        described["extensions"]["field"] = field
    if isinstance(error, Unavailable):
        described["extensions"]["retryable"] = True
    return described


def describe_all(error: BaseException) -> list[Described]:
    """The `errors` of a response to an operation that raised."""
    return error.errors if isinstance(error, RequestError) else [describe(error)]


def describe_field_errors(errors: Iterable[GraphQLError]) -> list[Described]:
    described = []
    # One fault usually repeats for every row of a page, and one trace is enough.
    seen: set[type] = set()
    for error in errors:
        cause = error.original_error or error
        if _blames_input(cause):
            entry = _shown(error.message, ErrorCode.INVALID_INPUT)
        else:
            entry = describe(cause, logged=type(cause) not in seen)
            seen.add(type(cause))
        described.append(_located(error, entry))
    return described


def _blames_input(cause: Exception) -> bool:
    # graphql-core points at the document for a bad argument, and at nothing for a bad result.
    points_at_document = isinstance(cause, GraphQLError) and bool(cause.nodes)
    return points_at_document or isinstance(cause, StrawberryInputCoercionError)


def _shown(message: str, code: str) -> Described:
    if len(message) > LONGEST_MESSAGE:
        half = LONGEST_MESSAGE // 2
        message = f"{message[:half]} … {message[-half:]}"
    return {"message": message, "extensions": {"code": code}}


def _located(error: GraphQLError, described: Described) -> Described:
    return {
        **{key: value for key, value in error.formatted.items() if key in ("locations", "path")},
        **described,
    }
