"""Mutations answer with a result or a refusal, both as data."""

from collections.abc import Callable
from typing import Annotated, Any

import strawberry

from casework.change import Command
from casework.errors import ErrorCode, Refusal
from casework_schema.context import Info
from casework_schema.fields import argument, describe_enum, field, given, optional

describe_enum(
    ErrorCode,
    "ErrorCode",
    "Why a mutation was refused.",
    NOT_FOUND="It does not exist, or the caller may not see it.",
    FORBIDDEN="This caller may not do that.",
    INVALID_STATE="It cannot be done in the present state.",
    INVALID_INPUT="A value is wrong; `field` says which.",
    VERSION_CONFLICT="The task is no longer at `expectedVersion`.",
    IDEMPOTENCY_MISMATCH="The idempotency key was already used with other input.",
    EXPIRED="The time to decide has run out.",
)


@strawberry.type(description="A refusal. Nothing was changed.")
class UserError:
    code: ErrorCode = field("The kind of refusal.")
    message: str = field("The cause, fit to show to a person.")
    field: str | None = field("The input field at fault, if one is.")


@strawberry.type
class Payload:
    error: UserError | None = field("Why it was refused; null on success.")


@strawberry.input
class Idempotent:
    idempotency_key: str | None = optional(
        "A retry with the same key returns the first result and changes nothing."
    )


def user_error(refusal: Refusal) -> UserError:
    """graphql-core raises any exception that a field yields, so a refusal cannot stand for itself."""
    return UserError(code=refusal.code, message=refusal.message, field=refusal.field)


class Outcome:
    """The object behind every payload type."""

    __slots__ = ("error", "result")

    def __init__(self, outcome: Any) -> None:
        self.error = user_error(outcome) if isinstance(outcome, Refusal) else None
        self.result: Any = outcome if self.error is None else None


def _result(root: Outcome) -> Any:
    return root.result


def result(description: str, graphql_type: Any) -> Any:
    """The field of a payload type that holds the result."""
    return field(description, graphql_type, resolver=_result)


async def run(info: Info, command: Command) -> Outcome:
    try:
        return Outcome(await info.context.service.writer.execute(command, info.context.caller))
    except Refusal as refusal:
        return Outcome(refusal)


def mutation(input_type: type, command: Callable[..., Command], payload: type, description: str) -> Any:
    """A mutation that passes its input's fields, by name, to one command."""

    async def resolve(info: Info, input: Any) -> Outcome:
        return await run(info, command(**given(input)))

    resolve.__annotations__["input"] = Annotated[input_type, argument("What to do it with.")]
    return field(description, payload, resolver=resolve)
