"""From a policy file's text to a checked Policy."""

import hashlib
import tomllib
import unicodedata
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
from msgspec.structs import replace

from casework.deadlines.calendar import Calendar, ClockKind
from casework.deadlines.durations import Duration, parse_duration
from casework.errors import Refusal, SetupError
from casework.policy.calendar_section import read_calendar
from casework.policy.conditions import check_condition
from casework.policy.keys import fault, read
from casework.policy.model import Policy, Queue, RoutingRule, Section, SlaType, SlaWarning, Timers

BUILT_IN = files(__package__).joinpath("built_in.toml").read_text(encoding="utf-8")

MAX_POLICY_CHARACTERS = 1_000_000
_MAX_NAME = 100
_ESCALATES_FROM = ("pending", "in_progress", "escalated")
# Any fixed start will do to find a duration that the calendar's hours take decades to reach.
_TRIAL_START = datetime(2030, 1, 7, tzinfo=UTC)


class _Events(Section, frozen=True):
    prefixes: tuple[str, ...]


class _File(Section, frozen=True):
    calendar: dict[str, Any]
    timers: Timers
    events: _Events
    queues: tuple[Queue, ...]
    routing: tuple[RoutingRule, ...]
    sla: dict[str, Any]


@cache
def built_in_policy() -> Policy:
    return parse_policy("")


def parse_policy(text: str) -> Policy:
    """Raises SetupError, naming the key and the cause."""
    if len(text) > MAX_POLICY_CHARACTERS:
        raise SetupError(f"a policy can be at most {MAX_POLICY_CHARACTERS:,} characters long")
    try:
        given = tomllib.loads(unicodedata.normalize("NFC", text))
    except ValueError as error:
        raise SetupError(f"not valid TOML: {error}") from None
    except RecursionError:
        raise SetupError("not valid TOML: values are nested too deeply") from None
    file = read(_laid_over(tomllib.loads(BUILT_IN), given), _File, "")
    calendar = read_calendar(file.calendar)
    queues = _queues(file.queues)
    meaning: dict[str, Any] = {
        "calendar": calendar,
        "timers": _timers(file.timers, calendar),
        "queues": queues,
        "routing": _routing(file.routing, queues, built_in="routing" not in given),
        "slas": _slas(file.sla, calendar),
        "event_prefixes": _names(file.events.prefixes, "events.prefixes"),
    }
    # The calendar is spelled out: an auditor should not need to know its defaults.
    document = msgspec.json.encode(meaning | {"calendar": msgspec.structs.asdict(calendar)}, order="sorted")
    return Policy(id=hashlib.sha256(document).hexdigest()[:12], document=document.decode(), **meaning)


def _laid_over(built_in: dict[str, Any], given: dict[str, Any], path: str = "") -> dict[str, Any]:
    merged = built_in | given
    for key in built_in.keys() & given.keys():
        if (
            isinstance(built_in[key], dict)
            and isinstance(given[key], dict)
            and path + key != "calendar.hours"
        ):
            merged[key] = _laid_over(built_in[key], given[key], f"{path}{key}.")
    return merged


def _duration(text: str, key: str, calendar: Calendar, clock: ClockKind) -> Duration:
    try:
        duration = parse_duration(text)
        calendar.add(_TRIAL_START, duration, clock)
    except Refusal as refusal:
        raise fault(key, refusal.message) from None
    return duration


def _condition(when: str | None, key: str) -> str | None:
    if when is None or not when.strip():
        return None
    try:
        check_condition(when)
    except ValueError as error:
        raise fault(key, str(error)) from None
    return when.strip()


def _name(text: str, key: str) -> str:
    name = text.strip()
    if not (0 < len(name) <= _MAX_NAME and name.isprintable()):
        raise fault(key, f"a name must be 1 to {_MAX_NAME} printable characters")
    return name


def _names(texts: tuple[str, ...], key: str) -> tuple[str, ...]:
    return tuple(sorted({_name(text, key) for text in texts}))


def _timers(timers: Timers, calendar: Calendar) -> Timers:
    checked = {}
    for name in ("creation_deadline", "client_timeout", "verification_timeout"):
        timer = getattr(timers, name)
        after = _duration(timer.after, f"timers.{name}.after", calendar, timer.clock)
        checked[name] = replace(timer, after=after)
    states = {state.strip().lower() for state in timers.creation_deadline.from_}
    if unknown := sorted(states.difference(_ESCALATES_FROM)):
        raise fault(
            "timers.creation_deadline.from",
            f"a task cannot be escalated from {unknown[0]!r}; choose among {', '.join(_ESCALATES_FROM)}",
        )
    from_ = tuple(state for state in _ESCALATES_FROM if state in states)
    checked["creation_deadline"] = replace(checked["creation_deadline"], from_=from_)
    before = _duration(timers.sla_warning.before, "timers.sla_warning.before", calendar, ClockKind.CALENDAR)
    return Timers(**checked, sla_warning=SlaWarning(before))


def _queues(listed: tuple[Queue, ...]) -> dict[str, Queue]:
    queues: dict[str, Queue] = {}
    for number, queue in enumerate(listed, 1):
        key = f"queues[{number}]"
        name = _name(queue.name, f"{key}.name")
        if name in queues:
            raise fault(f"{key}.name", f"there is already a queue named {name!r}")
        if queue.push_cap is not None and not 1 <= queue.push_cap <= 1_000_000:
            raise fault(f"{key}.push_cap", "must be from 1 to 1,000,000; leave it out to turn pushing off")
        queues[name] = Queue(name, _names(queue.groups, f"{key}.groups"), queue.push_cap)
    if not queues:
        raise fault("queues", "there must be at least one queue")
    return queues


def _routing(
    listed: tuple[RoutingRule, ...], queues: dict[str, Queue], *, built_in: bool
) -> tuple[RoutingRule, ...]:
    rules = []
    for number, rule in enumerate(listed, 1):
        key = f"routing[{number}]"
        rule = RoutingRule(rule.queue.strip(), _condition(rule.when, f"{key}.when"))
        if rule.queue not in queues:
            advice = (
                "the built-in routing needs it, so keep that queue or write your own [[routing]]"
                if built_in
                else f"the queues are {', '.join(queues)}"
            )
            raise fault(f"{key}.queue", f"unknown queue {rule.queue!r}; {advice}")
        if rule.when is None and number < len(listed):
            raise fault(
                f"{key}.when", "only the last rule may have no condition: later ones would never match"
            )
        rules.append(rule)
    if not rules or rules[-1].when is not None:
        raise fault("routing", "the last rule must have no `when`, so that every task gets a queue")
    return tuple(rules)


def _slas(tables: dict[str, Any], calendar: Calendar) -> dict[str, SlaType]:
    slas: dict[str, SlaType] = {}
    taken = {"manual": "the name manual is reserved for a deadline set by hand"}
    # Built-in types come first, so a clash is blamed on the file's own spelling.
    for text, table in tables.items():
        key = f"sla.{text}"
        name = _name(text, key)
        if name.lower() in taken:
            raise fault(key, taken[name.lower()])
        taken[name.lower()] = f"there is already an SLA type named {name!r}"
        sla = read(table, SlaType, key)
        slas[name] = replace(
            sla,
            duration=_duration(sla.duration, f"{key}.duration", calendar, sla.clock),
            when=_condition(sla.when, f"{key}.when"),
        )
    return slas
