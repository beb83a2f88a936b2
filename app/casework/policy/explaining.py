"""A policy in plain words."""

from casework.deadlines.calendar import Calendar, ClockKind
from casework.deadlines.durations import Duration, in_words, is_whole_days, nominal
from casework.policy.calendar_section import span_text
from casework.policy.model import Policy, Queue, SlaType, Timers

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def explain(policy: Policy) -> str:
    prefixes = " or ".join(policy.event_prefixes)
    sections = {
        "Calendar": _calendar(policy.calendar),
        "Timers": _timers(policy.timers),
        "Queues": [_queue(queue) for queue in policy.queues.values()],
        "Routing (the first match wins)": [
            f"When {rule.when}: {rule.queue}." if rule.when else f"Everything else: {rule.queue}."
            for rule in policy.routing
        ],
        "SLA types": [_sla(name, sla, policy) for name, sla in policy.slas.items()],
        "Inbound events": [f"A type may start with {prefixes}." if prefixes else "Types carry no prefix."],
    }
    return "\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items())


def _length(duration: Duration, clock: ClockKind) -> str:
    return f"{in_words(duration)} on the {clock} clock"


def _calendar(calendar: Calendar) -> list[str]:
    lines = [f"Times are in {calendar.timezone}."]
    for day, spans in zip(_WEEKDAYS, calendar.hours, strict=True):
        lines.append(f"{day}: {', '.join(map(span_text, spans)) or 'closed'}.")
    place = calendar.holidays
    lines.append(f"Closed on public holidays in {place}." if place else "Open on public holidays.")
    if calendar.closed:
        lines.append(f"Also closed on {', '.join(map(str, calendar.closed))}.")
    return lines


def _timers(timers: Timers) -> list[str]:
    creation, client, verification = (
        timers.creation_deadline,
        timers.client_timeout,
        timers.verification_timeout,
    )
    states = " or ".join(state.replace("_", " ") for state in creation.from_)
    return [
        f"A new task that is still {states} after {_length(creation.after, creation.clock)} is escalated."
        if states
        else "No task is escalated for being left alone.",
        f"A task waiting on the client is cancelled after {_length(client.after, client.clock)}.",
        f"A task waiting on verification resumes after {_length(verification.after, verification.clock)}.",
        f"A task is escalated {in_words(timers.sla_warning.before)} before a deadline, and again at it.",
    ]


def _queue(queue: Queue) -> str:
    text = f"{queue.name} is open to {', '.join(queue.groups) or 'all staff'}."
    if queue.push_cap:
        text += f" New tasks go to the least-loaded member, up to {queue.push_cap} open tasks each."
    return text


def _sla(name: str, sla: SlaType, policy: Policy) -> str:
    lines = [f"{name}: {_length(sla.duration, sla.clock)}, from filing."]
    if sla.statutory:
        to_midnight = sla.clock == ClockKind.CALENDAR and is_whole_days(sla.duration)
        lines.append(f"Statutory: no pause moves it{', and its last day ends at 23:59:59' * to_midnight}.")
    if nominal(sla.duration) <= nominal(policy.timers.sla_warning.before):
        lines.append("It is no longer than the warning period, so it has no warning.")
    lines.append(f"Applies when {sla.when}." if sla.when else "Applies only when chosen through slaTypes.")
    return "\n    ".join(lines)
