"""A checked policy. Field names are the policy file's keys."""

from collections.abc import Iterable

import msgspec

from casework.deadlines.calendar import Calendar, ClockKind
from casework.deadlines.durations import Duration
from casework.policy.conditions import Facts, holds


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Timer(Section, frozen=True):
    after: Duration
    clock: ClockKind = ClockKind.CALENDAR


class CreationDeadline(Timer, frozen=True):
    from_: tuple[str, ...] = msgspec.field(default=(), name="from")


class SlaWarning(Section, frozen=True):
    before: Duration


class Timers(Section, frozen=True):
    creation_deadline: CreationDeadline
    client_timeout: Timer
    verification_timeout: Timer
    sla_warning: SlaWarning


class Queue(Section, frozen=True):
    name: str
    groups: tuple[str, ...] = ()
    # When set, a new task goes to the least-loaded member who holds fewer open tasks than this.
    push_cap: int | None = None

    def is_open_to(self, groups: Iterable[str]) -> bool:
        return not self.groups or not set(self.groups).isdisjoint(groups)


class RoutingRule(Section, frozen=True):
    queue: str
    when: str | None = None


class SlaType(Section, frozen=True):
    duration: Duration
    clock: ClockKind = ClockKind.CALENDAR
    statutory: bool = False
    when: str | None = None


class Policy(msgspec.Struct, frozen=True):
    # A digest of `document`, so comments, layout and restated defaults do not change it.
    id: str
    # The fields below as canonical JSON.
    document: str
    calendar: Calendar
    timers: Timers
    queues: dict[str, Queue]
    routing: tuple[RoutingRule, ...]
    slas: dict[str, SlaType]
    event_prefixes: tuple[str, ...]

    def route(self, facts: Facts) -> str:
        return next(rule.queue for rule in self.routing if rule.when is None or holds(rule.when, facts))
