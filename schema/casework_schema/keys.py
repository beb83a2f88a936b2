"""Partners' API keys."""

from datetime import datetime
from heapq import nsmallest
from operator import attrgetter
from typing import Annotated, Any

import strawberry
from strawberry import ID

from casework.auth import keys
from casework.deadlines.durations import Duration
from casework.staff.commands import KEY_PREFIX
from casework.store.paging import page_size
from casework_schema.context import Info
from casework_schema.fields import First, argument, field, given, optional, resolver
from casework_schema.payloads import Idempotent, Outcome, Payload, mutation, result, run


def _ability(name: str, description: str, graphql_type: Any) -> Any:
    def read(root: keys.ApiKey) -> Any:
        return getattr(root.abilities, name)

    return field(description, graphql_type, resolver=read)


@strawberry.type(description="Lets another system do a few named things, and nothing else.")
class ApiKey:
    id: ID = field("`key:` and its name. The log names it as the actor.")
    description: str | None = field("What it is for.")
    publish_types: list[str] = _ability("publish_types", "The event types it may publish.", list[str])
    publish_sources: list[str] = _ability("publish_sources", "The sources it may publish as.", list[str])
    request_approvals: bool = _ability("request_approvals", "Whether it may request approvals.", bool)
    read_events: bool = _ability("read_events", "Whether it may read tasks' events.", bool)
    groups: list[str] = field("It reads the events of the queues open to these, or to all staff.")
    created_at: datetime = field("When it was made.")
    created_by_id: ID = field("Who made it.")
    expires_at: datetime | None = field("When it stops working, by the real clock.")
    revoked_at: datetime | None = field("When it was revoked.")


@strawberry.type(description="The result of changing an API key.")
class ApiKeyPayload(Payload):
    api_key: ApiKey | None = result("The key afterwards.", ApiKey | None)


class _Issued(Outcome):
    __slots__ = ("secret",)

    def __init__(self, outcome: Outcome, secret: str) -> None:
        self.error, self.result = outcome.error, outcome.result
        self.secret = None if outcome.error else secret


@strawberry.type(description="An API key and its new secret.")
class IssuedApiKeyPayload(ApiKeyPayload):
    secret: str | None = field("Send it as `Authorization: Bearer`. It is not stored, so is shown only here.")


@strawberry.input(description="A new API key. It needs at least one ability.")
class CreateApiKeyInput:
    name: str = field("Lower-case letters, digits, dots and hyphens. A name is never used twice.")
    description: str | None = optional("What it is for.")
    publish_types: list[str] | None = optional("The event types it may publish.")
    publish_sources: list[str] | None = optional("The sources it may publish as.")
    request_approvals: bool | None = optional("Whether it may request approvals, and follow its own.")
    read_events: bool | None = optional("Whether it may read tasks' events, and the tasks they are about.")
    groups: list[str] | None = optional("It reads the events of the queues open to these, or to all staff.")
    expires_at: datetime | None = optional("When it stops working. Never, unless given.")


@strawberry.input(description="A key that needs a new secret.")
class RotateApiKeyInput:
    id: ID = field("The key.")
    overlap: Duration | None = optional("How long the old secret goes on working, up to 30 days.")


@strawberry.input(description="A key to shut out for good.")
class RevokeApiKeyInput(Idempotent):
    id: ID = field("The key.")


async def _issue(
    info: Info, command: type[keys.CreateKey | keys.RotateKey], id: str, **fields: Any
) -> _Issued:
    # The secret goes no further than here, so it cannot end up in the log or a stored reply.
    secret = keys.new_secret(id)
    return _Issued(await run(info, command(id=id, digest=keys.digest_of(secret), **fields)), secret)


@strawberry.type
class Query:
    @resolver("API keys by id, revoked ones too. Admins only.", list[ApiKey])
    @staticmethod
    async def api_keys(
        info: Info,
        first: First = None,
        after: Annotated[ID | None, argument("Only ids after this one.")] = None,
    ) -> list[keys.ApiKey]:
        info.context.admin()
        await info.context.service.look()
        found = (
            key for key in info.context.service.mirrors[keys.ApiKey].rows.values() if key.id > (after or "")
        )
        return nsmallest(page_size("first", first), found, key=attrgetter("id"))


@strawberry.type
class Mutation:
    @resolver("Make an API key. If the reply is lost, rotate it. Admins only.", IssuedApiKeyPayload)
    @staticmethod
    async def create_api_key(
        info: Info, input: Annotated[CreateApiKeyInput, argument("What to do it with.")]
    ) -> _Issued:
        fields = given(input)
        return await _issue(info, keys.CreateKey, KEY_PREFIX + fields.pop("name"), **fields)

    @resolver(
        "Replace a key's secret. It keeps its id, abilities and approvals. Admins only.", IssuedApiKeyPayload
    )
    @staticmethod
    async def rotate_api_key(
        info: Info, input: Annotated[RotateApiKeyInput, argument("What to do it with.")]
    ) -> _Issued:
        return await _issue(info, keys.RotateKey, **given(input))

    revoke_api_key: ApiKeyPayload = mutation(
        RevokeApiKeyInput,
        keys.RevokeKey,
        ApiKeyPayload,
        "Shut a key out within seconds, open sockets included. Admins only.",
    )
