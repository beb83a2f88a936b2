"""Reports for those who run an office. Each counts only what its caller may see."""

from collections.abc import AsyncGenerator
from datetime import date, datetime
from typing import Annotated, Any, cast

import strawberry
from strawberry import ID

from casework import policy
from casework.reports import days, metrics, standing
from casework.reports.period import Period
from casework.staff import model
from casework.tasks.model import Status
from casework_schema.context import Info
from casework_schema.fields import argument, describe_enum, field, given, optional, resolver, subscription
from casework_schema.people import User, person
from casework_schema.queues import Queue

describe_enum(
    metrics.Grouping,
    "MetricsGrouping",
    "What each row of a report stands for.",
    QUEUE="The queue that a task is in, or finished in.",
    PROGRAM="A program. A task with several counts under each.",
    WORKER="For claims and releases, whose they were. Otherwise, who holds the task or held it at its end.",
)


@strawberry.type(description="How many tasks are in one state.")
class StatusCount:
    status: Status = field("The state.")
    total: int = field("How many.", name="count")


@strawberry.type
class _Standing:
    open: int = field("How many open tasks.")
    by_status: list[StatusCount] = field("Each of the six open states, with its count.")
    overdue: int = field("Open tasks past a deadline. One that a wait has paused does not count.")
    oldest_created_at: datetime | None = field("When the oldest open task was created.")


@strawberry.type(description="A queue's open work.")
class QueueSummary(_Standing):
    @resolver("The queue.", Queue)
    @staticmethod
    def queue(root: standing.Standing, info: Info) -> policy.Queue:
        return info.context.service.policy.queues[root.id]


@strawberry.type(description="The open work that one person holds.")
class Workload(_Standing):
    @resolver("The person.", User)
    @staticmethod
    def user(root: standing.Standing, info: Info) -> model.User | None:
        return person(info.context, root.id)


@strawberry.type
class _Timeliness:
    created: int = field("Tasks created.")
    backlog: int = field("Tasks open at the end. A reopened task counts as open all along.")
    finished_with_statutory_deadline: int = field("Tasks completed or cancelled that had a statutory date.")
    finished_on_time: int = field("Of those, the ones finished by that date.")
    on_time_rate: float | None = field("That share, from 0 to 1. Null when none finished.")


@strawberry.type(description="Casework over a run of days. Approval tasks are left out.")
class Metrics(_Timeliness):
    key: ID | None = field("The queue, program or worker. Null for tasks with none, and when not grouped.")
    completed: int = field("Tasks completed.")
    cancelled: int = field("Tasks cancelled and not reopened since.")
    overdue: int = field("Of the backlog, tasks then past their deadline.")
    claims: int = field("Claims, repeats included.")
    releases: int = field("Releases.")
    release_rate: float | None = field("Releases for each claim. Null when there was no claim.")
    time_to_claim_p50: float | None = field("Median seconds from creation to first claim, for first claims.")
    time_to_claim_p90: float | None = field("The seconds within which nine in ten of those claims came.")
    finished_with_sla: int = field("Tasks completed or cancelled that had an SLA.")
    sla_warned: int = field("Of those, the ones that ever had an SLA warning.")
    sla_breached: int = field("Of those, the ones that breached an SLA.")
    sla_warning_rate: float | None = field("`slaWarned` as a share of `finishedWithSla`.")
    sla_breach_rate: float | None = field("`slaBreached` as a share of `finishedWithSla`.")


@strawberry.type(description="One day's casework. Approval tasks are left out.")
class DailyMetrics(_Timeliness):
    day: date = field("The day, in the policy's time zone.", name="date")
    finished: int = field("Tasks completed or cancelled.")


@strawberry.input(description="Which casework a report covers. All that is given must hold.")
class MetricsFilter:
    queue_id: ID | None = optional("In this queue.")
    program: str | None = optional("With this among its programs, in any letter case.")
    worker_id: ID | None = optional("This person's, in the sense of `MetricsGrouping.WORKER`.")


From = Annotated[date, strawberry.argument(name="from", description="The first day, in the policy's zone.")]
To = Annotated[date, argument("The last day, which is included.")]
Filter = Annotated[MetricsFilter | None, argument("Which casework.")]


async def _period(info: Info, first: date, last: date, where: MetricsFilter | None) -> Period:
    service, caller = info.context.service, info.context.member()
    now = await service.clock.read(service.db)
    values = given(where) if where else {}
    return Period(caller=caller, zone=service.policy.calendar.zone, now=now, first=first, last=last, **values)


@strawberry.type
class Query:
    @resolver("The open work of each queue that is open to the caller.", list[QueueSummary])
    @staticmethod
    async def queue_summaries(info: Info) -> list[standing.Standing]:
        service = info.context.service
        return (await standing.summarise(service, standing.queues_of(service, info.context.member()))).queues

    @resolver("Everyone who holds work, and case workers who hold none. Busiest first.", list[Workload])
    @staticmethod
    async def workloads(info: Info) -> list[standing.Standing]:
        return await standing.workloads(info.context.service, info.context.member())

    @resolver("Totals over a run of days: one row, or one for each group.", list[Metrics])
    @staticmethod
    async def metrics(
        info: Info,
        from_: From,
        to: To,
        group_by: Annotated[metrics.Grouping | None, argument("What each row stands for.")] = None,
        filter: Filter = None,
    ) -> list[metrics.Metrics]:
        return await metrics.measure(
            info.context.service.db, await _period(info, from_, to, filter), group_by
        )

    @resolver("Backlog and timeliness for each day, up to today.", list[DailyMetrics])
    @staticmethod
    async def daily_metrics(info: Info, from_: From, to: To, filter: Filter = None) -> list[days.Day]:
        return await days.measure_days(info.context.service.db, await _period(info, from_, to, filter))


@strawberry.type
class Subscription:
    @subscription("`queueSummaries`, now and whenever a figure changes, by an action or by the clock.")
    @staticmethod
    async def queue_summaries_updated(info: Info) -> AsyncGenerator[list[QueueSummary]]:
        service = info.context.service
        queues = standing.queues_of(service, info.context.member())
        return cast("AsyncGenerator[Any]", standing.watch_summaries(service, queues))
