"""The faults in a graph of steps that can be found before it runs."""

from datetime import datetime
from graphlib import CycleError, TopologicalSorter

import msgspec

from casework.approvals.model import Actor, Step, Strategy, TimeoutBehavior
from casework.approvals.seats import MAX_SEATS
from casework.checks import required_text
from casework.deadlines.calendar import Calendar
from casework.errors import Refusal, invalid
from casework.policy.actors import check_actor_expression
from casework.staff.commands import is_reserved

MAX_STEPS = 50
MAX_REMINDERS = 10
# A step's expressions all run in one transaction, each over the whole context.
MAX_EXPRESSIONS = 100
MAX_EXPRESSIONS_IN_STEP = 20
MAX_CONTEXT_BYTES = 100_000


def check_context(context: object) -> None:
    if (size := len(msgspec.json.encode(context))) > MAX_CONTEXT_BYTES:
        raise invalid("context", f"context is {size:,} bytes of JSON; the limit is {MAX_CONTEXT_BYTES:,}.")


def check_steps(steps: tuple[Step, ...], requester_id: str, calendar: Calendar, now: datetime) -> None:
    if not 1 <= len(steps) <= MAX_STEPS:
        raise invalid("steps", f"An approval has 1 to {MAX_STEPS} steps.")
    if sum(actor.expression is not None for step in steps for actor in step.approvers) > MAX_EXPRESSIONS:
        raise invalid("steps", f"An approval has at most {MAX_EXPRESSIONS} expressions.")
    for index, step in enumerate(steps):
        try:
            _check_step(step, requester_id, calendar, now)
        except Refusal as refusal:
            raise invalid(f"steps.{index}.{refusal.field}", refusal.message) from None
    _check_graph(steps)


def _check_step(step: Step, requester_id: str, calendar: Calendar, now: datetime) -> None:
    required_text("id", step.id)
    if not 1 <= len(step.approvers) <= MAX_SEATS:
        raise invalid("approvers", f"A step has 1 to {MAX_SEATS} approvers.")
    expressions = sum(actor.expression is not None for actor in step.approvers)
    if expressions > MAX_EXPRESSIONS_IN_STEP:
        raise invalid("approvers", f"A step has at most {MAX_EXPRESSIONS_IN_STEP} expressions.")
    for actor in step.approvers:
        _check_actor(actor, "approvers", escalating=False)

    if step.strategy is Strategy.QUORUM:
        seats = MAX_SEATS if expressions else len(set(step.approvers) - {Actor(user=requester_id)})
        if step.quorum is None or not 1 <= step.quorum <= seats:
            raise invalid("quorum", f"The quorum must be from 1 to the number of seats, at most {seats}.")
    elif step.quorum is not None:
        raise invalid("quorum", "A quorum needs the QUORUM strategy.")

    if step.timeout_behavior is TimeoutBehavior.ESCALATE:
        if step.escalation_actor is None:
            raise invalid("escalationActor", "ESCALATE needs an escalationActor.")
        if step.timeout is None:
            raise invalid("timeout", "ESCALATE needs a timeout.")
    if step.escalation_actor is not None:
        _check_actor(step.escalation_actor, "escalationActor", escalating=True)
    if len(step.reminders) > (MAX_REMINDERS if step.timeout else 0):
        raise invalid(
            "reminders", f"A step with a timeout has at most {MAX_REMINDERS} reminders; others have none."
        )
    for field, duration in (("timeout", step.timeout), ("escalationDuration", step.escalation_duration)):
        try:  # now, while the requester can still be told
            if duration is not None:
                calendar.add(now, duration, step.clock)
        except Refusal as refusal:
            raise invalid(field, refusal.message) from None


def _check_actor(actor: Actor, field: str, *, escalating: bool) -> None:
    if actor.expression is not None:
        check_actor_expression(actor.expression, field, escalating=escalating)
    elif is_reserved(required_text(field, actor.group if actor.user is None else actor.user)) and actor.user:
        raise invalid(field, f"{actor.user} is not a person's id.")


def _check_graph(steps: tuple[Step, ...]) -> None:
    exits: dict[str, list[str]] = {}
    known = {step.id for step in steps}
    for index, step in enumerate(steps):
        if step.id in exits:
            raise invalid(f"steps.{index}.id", f"Two steps have the id {step.id!r}.")
        ports = {"onApproved": step.on_approved, "onRejected": step.on_rejected, "onTimeout": step.on_timeout}
        for field, target in ports.items():
            if target is not None and target not in known:
                raise invalid(f"steps.{index}.{field}", f"There is no step {target[:200]!r}.")
        exits[step.id] = [target for target in ports.values() if target is not None]
    try:
        last_first = list(TopologicalSorter(exits).static_order())
    except CycleError as error:
        raise invalid("steps", f"The steps form a cycle: {' → '.join(reversed(error.args[1]))}.") from None
    reached = {steps[0].id}
    for step_id in reversed(last_first):
        if step_id in reached:
            reached.update(exits[step_id])
    for index, step in enumerate(steps):
        if step.id not in reached:
            raise invalid(f"steps.{index}.id", f"Nothing leads to step {step.id!r}, so it is unreachable.")
