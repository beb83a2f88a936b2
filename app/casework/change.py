"""What rules work with: the state that was loaded for them, and the change they make to it.

Rules do no I/O. One that reads something not loaded yet raises `Missing`; the write path then
locks and loads that too, and decides again. So all that a rule reads stays true until it commits.
"""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Protocol, TypeVar, cast

from msgspec import Struct

from casework.auth.callers import Caller
from casework.events import Event
from casework.policy import Policy
from casework.staff.model import User
from casework.tasks.model import Task


class Record(Protocol):
    """Anything stored by id, other than a task."""

    @property
    def id(self) -> str: ...


R = TypeVar("R", bound=Record)
Key = tuple[type[Any], str]


@dataclass(slots=True)
class Needs:
    """What to lock and load. An approval brings its open tasks with it."""

    tasks: set[str] = field(default_factory=set)
    records: set[Key] = field(default_factory=set)
    subjects: set[str] = field(default_factory=set)  # applications, with their open tasks and reviews
    locks: set[str] = field(default_factory=set)  # names that guard a rule spanning many rows
    directory: bool = False
    loads: set[str] = field(default_factory=set)  # people whose open tasks to count
    candidates: list[tuple[Caller, str | None]] = field(default_factory=list)  # for claimNextTask


class Missing(Exception):  # control flow between rules and the write path; never leaves it
    pass


@dataclass(slots=True)
class State:
    """None stands for a row that was looked for and does not exist."""

    tasks: dict[str, Task | None] = field(default_factory=dict)
    records: dict[Key, Any] = field(default_factory=dict)
    locks: frozenset[str] = frozenset()
    subjects: frozenset[str] = frozenset()
    directory: Mapping[str, User] | None = None
    users: dict[str, User] = field(default_factory=dict)  # newer than `directory`
    loads: dict[str, int] = field(default_factory=dict)
    teams: dict[Hashable, list[str] | None] = field(default_factory=dict)  # none until loads are counted
    by_subject: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, task: Task) -> None:
        self.tasks[task.id] = task
        if task.subject_id is not None:
            self.by_subject[task.subject_id][task.id] = None

    def loads_after(self, change: "Change") -> dict[str, int]:
        loads = self.loads.copy()
        for task in change.tasks.values():
            for held, step in ((self.tasks.get(task.id), -1), (task, 1)):
                if held and held.is_open and held.assigned_to_id in loads:
                    loads[held.assigned_to_id] += step
        return loads

    def apply(self, change: "Change") -> None:
        """Make an accepted change visible to the commands after it in the batch."""
        if self.loads:
            self.loads = self.loads_after(change)
        for task in change.tasks.values():
            self.add(task)
        for key, record in change.records.items():
            self.records[key] = record
            if isinstance(record, User):
                self.users[record.id] = record
                self.teams.clear()


@dataclass(slots=True)
class Change:
    """One command's effects, laid over the state. A refused command's change is thrown away."""

    state: State
    needs: Needs
    actor: Caller
    now: datetime
    policy: Policy
    new_id: Callable[[], str]
    cause: str | None = None  # the id of the event that the next effects follow from
    tasks: dict[str, Task] = field(default_factory=dict)
    records: dict[Key, Record] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)

    def find_task(self, task_id: str) -> Task | None:
        if task_id in self.tasks:
            return self.tasks[task_id]
        if task_id not in self.state.tasks:
            self.needs.tasks.add(task_id)
            raise Missing
        return self.state.tasks[task_id]

    def task(self, task_id: str) -> Task:
        """The latest version of a task that is known to exist."""
        task = self.find_task(task_id)
        assert task is not None
        return task

    def tasks_of(self, subject_id: str) -> list[Task]:
        """At least all of an application's open tasks and its reviews."""
        if subject_id not in self.state.subjects:
            self.needs.subjects.add(subject_id)
            raise Missing
        loaded = self.state.by_subject.get(subject_id, ())
        tasks = map(self.task, dict.fromkeys([*loaded, *self.tasks]))
        return [task for task in tasks if task.subject_id == subject_id]

    def get(self, kind: type[R], record_id: str) -> R | None:
        key = (kind, record_id)
        if key in self.records:
            return cast(R, self.records[key])
        if key not in self.state.records:
            self.needs.records.add(key)
            raise Missing
        return cast("R | None", self.state.records[key])

    def put(self, record: R) -> R:
        self.records[type(record), record.id] = record
        return record

    def lock(self, name: str) -> None:
        if name not in self.state.locks:
            self.needs.locks.add(name)
            raise Missing

    def directory(self) -> Mapping[str, User]:
        if self.state.directory is None:
            self.needs.directory = True
            raise Missing
        if not self.state.users:
            return self.state.directory
        return ChainMap(self.state.users, cast("dict[str, User]", self.state.directory))

    def team(self, key: Hashable, find: Callable[[], list[str]]) -> list[str]:
        """Some people, found once for the batch. `state.loads` then has how many open tasks each holds."""
        teams = self.state.teams
        if key not in teams:
            found = find()
            self.needs.loads.update(found)
            teams[key] = found if self.state.loads.keys() >= set(found) else None
        if (team := teams[key]) is None:
            raise Missing
        return team

    def emit(self, type_: str, subject: str, data: dict[str, Any], **place: str | None) -> Event:
        event = Event(
            self.new_id(), type_, self.now, subject, self.actor.id, self.policy.id, data, self.cause, **place
        )
        self.events.append(event)
        return event


class Command(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A request to change something."""

    returns: ClassVar[Any] = None  # the result's type, to read it back for a retry
    idempotency_key: str | None = None

    def declare(self, needs: Needs, actor: Caller) -> None:
        """Name what `decide` is sure to read, which saves a round of `Missing`."""

    def decide(self, change: Change) -> Any:
        """Record effects on `change` and return the result, or raise `Refusal`."""
        raise NotImplementedError
