"""The clock, the policies in use, and timers that have failed."""

from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import ID
from strawberry.scalars import JSON

from casework.store import timers
from casework.store.sandbox import set_clock
from casework.store.startup import read_policy
from casework_schema.context import Info
from casework_schema.fields import argument, field, resolver


@strawberry.type(description="A task or approval whose timer failed with an unexpected error.")
class FailedTimer:
    id: ID = field("The task's or approval's id.", name="subject")
    attempts: int = field("How many times it has failed.")
    error: str = field("The last error.")
    failed_at: datetime = field("When it last failed.")
    is_set_aside: bool = field("Whether Casework has stopped trying. See `retryTimer`.")


@strawberry.type
class Query:
    @resolver("The time that deadlines go by: real, or where a sandbox's clock was set.")
    @staticmethod
    async def now(info: Info) -> datetime:
        return await info.context.service.clock.read(info.context.service.db)

    @resolver("The names of the policy's SLA types.")
    @staticmethod
    def sla_types(info: Info) -> list[str]:
        info.context.member()
        return list(info.context.service.policy.slas)

    @resolver("A policy that Casework has run under. Admins only.", JSON | None)
    @staticmethod
    async def policy(
        info: Info,
        id: Annotated[ID | None, argument("An event's `policyId`; the present policy unless given.")] = None,
    ) -> Any:
        info.context.admin()
        service = info.context.service
        return await read_policy(service.db, id or service.policy.id)

    @resolver("Timers that have failed, up to 1,000. Admins only.", list[FailedTimer])
    @staticmethod
    async def failed_timers(info: Info) -> list[timers.TimerFailure]:
        info.context.admin()
        return await timers.failures(info.context.service.db)


@strawberry.type
class Mutation:
    @resolver("Move a sandbox's clock, and return once all that came due has fired. Admins only.")
    @staticmethod
    async def set_clock(
        info: Info, to: Annotated[datetime, argument("The new time. Once a task exists, only forward.")]
    ) -> datetime:
        info.context.admin()
        return await set_clock(info.context.service.writer, to)

    @resolver("Try a failed timer again now, and say whether it worked. Admins only.")
    @staticmethod
    async def retry_timer(
        info: Info, subject: Annotated[ID, argument("The task's or approval's id.")]
    ) -> bool:
        info.context.admin()
        return await timers.retry(info.context.service.writer, subject)
