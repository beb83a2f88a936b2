"""The staff directory."""

from datetime import datetime
from heapq import nsmallest
from typing import Annotated

import strawberry
from msgspec.structs import replace
from strawberry import ID

from casework.auth.callers import Role
from casework.staff import model
from casework.staff.commands import AddAbsence, RemoveAbsence, SetUser
from casework.store.paging import page_size
from casework_schema.context import Context, Info
from casework_schema.fields import First, argument, describe_enum, field, optional, resolver
from casework_schema.payloads import Idempotent, Payload, mutation, result

describe_enum(
    Role,
    "Role",
    "What a token lets its holder do.",
    CASE_WORKER="Works tasks.",
    SUPERVISOR="Works, assigns, reviews and cancels tasks.",
    ADMIN="Configures and sees everything, but takes no action on tasks.",
    SYSTEM="Another system, trusted with all casework.",
)


@strawberry.type(description="A time when someone is away. New work for them goes to their delegate.")
class Absence:
    id: ID = field("Its id.")
    start: datetime = field("The first instant away.")
    end: datetime = field("The first instant back.")
    delegate_id: ID | None = field("Who takes their new work.")
    reason: str | None = field("Why. Shown only to the person, supervisors and admins.")


@strawberry.type(description="A person in the staff directory.")
class User:
    id: ID = field("The subject of their token.")
    name: str | None = field("Their name, for display.")
    email: str | None = field("Where notifications go.")
    roles: list[Role] = field("Their roles. What a caller may do goes by their token.")
    groups: list[str] = field("Their groups. What a caller may see goes by their token.")
    supervisor_id: ID | None = field("Their own supervisor.")
    active: bool = field("False once deactivated, which shuts out their tokens.")

    @resolver("Present and coming absences, earliest first.", list[Absence])
    @staticmethod
    def absences(root: model.User, info: Info) -> list[model.Absence]:
        caller, now = info.context.caller, info.context.service.clock.now()
        may_know_why = caller.is_supervisor or caller.is_admin or caller.id == root.id
        return [
            away if may_know_why else replace(away, reason=None) for away in root.absences if away.end > now
        ]

    @resolver("Whether they are away now.")
    @staticmethod
    def is_absent(root: model.User, info: Info) -> bool:
        return root.absence_at(info.context.service.clock.now()) is not None


def person(context: Context, user_id: str | None) -> model.User | None:
    """Someone who has never signed in has only an id, and that is all an API key is told."""
    if user_id is None:
        return None
    user = context.service.directory.rows.get(user_id)
    return user if user is not None and context.caller.roles else model.User(user_id)


@strawberry.type(description="The result of changing the directory.")
class UserPayload(Payload):
    user: User | None = result("The person afterwards.", User | None)


@strawberry.input(description="A directory record. Left out means unchanged; null clears.")
class SetUserInput(Idempotent):
    id: ID = field("The subject of their token.")
    name: str | None = optional("Their name.")
    email: str | None = optional("Where notifications go.")
    roles: list[Role] | None = optional("Their roles, for assignment, pushing and expressions.")
    groups: list[str] | None = optional("Their groups, for pushing, notifications and expressions.")
    supervisor_id: ID | None = optional("Their own supervisor.")
    active: bool | None = optional("False shuts them out within seconds.")


@strawberry.input(description="A new absence.")
class AddAbsenceInput(Idempotent):
    user_id: ID = field("Who will be away.")
    start: datetime = field("The first instant away.")
    end: datetime = field("The first instant back.")
    delegate_id: ID | None = optional("Who takes their new work.")
    reason: str | None = optional("Why.")


@strawberry.input(description="An absence to call off.")
class RemoveAbsenceInput(Idempotent):
    user_id: ID = field("Whose it is.")
    absence_id: ID = field("Which one.")


@strawberry.type
class Query:
    @resolver("The caller, with the roles and groups of their token.", User)
    @staticmethod
    async def me(info: Info) -> model.User:
        await info.context.service.look()
        caller = info.context.caller
        user = info.context.service.directory.rows.get(caller.id) or model.User(caller.id)
        return replace(user, roles=tuple(sorted(caller.roles)), groups=tuple(sorted(caller.groups)))

    @resolver("One person in the directory.", User | None)
    @staticmethod
    async def user(info: Info, id: Annotated[ID, argument("Their id.")]) -> model.User | None:
        info.context.member()
        await info.context.service.look()
        return info.context.service.directory.rows.get(id)

    @resolver("The directory, by id.", list[User])
    @staticmethod
    async def users(
        info: Info,
        search: Annotated[str | None, argument("Only those whose id or name contains this.")] = None,
        first: First = None,
        after: Annotated[ID | None, argument("Only ids after this one.")] = None,
    ) -> list[model.User]:
        info.context.member()
        await info.context.service.look()
        words = (search or "").casefold()
        found = (
            user
            for user in info.context.service.directory.rows.values()
            if user.id > (after or "") and words in f"{user.id} {user.name or ''}".casefold()
        )
        return nsmallest(page_size("first", first), found, key=lambda user: user.id)


@strawberry.type
class Mutation:
    set_user: UserPayload = mutation(
        SetUserInput,
        lambda id, **fields: SetUser(user_id=id, **fields),
        UserPayload,
        "Add or edit a person. Admins only.",
    )
    add_absence: UserPayload = mutation(
        AddAbsenceInput,
        AddAbsence,
        UserPayload,
        "Record an absence: one's own, or anyone's for a supervisor or admin.",
    )
    remove_absence: UserPayload = mutation(
        RemoveAbsenceInput, RemoveAbsence, UserPayload, "Call off an absence."
    )
