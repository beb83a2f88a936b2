"""Bringing a backlog in through the write path: every row is checked, then every row is written."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import bindparam, select

from casework.auth.callers import SYSTEM, Caller
from casework.backlog.rows import Entry, Fault
from casework.change import Change, Command, Needs
from casework.errors import Refusal, SetupError, invalid
from casework.policy import built_in_policy, holds
from casework.store.dialect import Database, Statement
from casework.store.tables.records import policies
from casework.store.writer import BATCH, Writer
from casework.tasks.creation import CreateTask, open_task, with_application
from casework.tasks.model import REVIEW, Task
from casework.tasks.routing import application_of, facts_of

_OTHER_POLICY = Statement(select(policies.c.id).where(policies.c.id != bindparam("id")))


async def check_uses_built_in_policy(db: Database) -> None:
    """A shell that lacks the server's setting would give every case another office's queues and deadlines."""
    if await db.fetch(_OTHER_POLICY, id=built_in_policy().id):
        raise SetupError(
            "This database has been used with a policy file. Set CASEWORK_POLICY as the server has it. "
            "For the built-in policy, name a file written by `casework policy init`."
        )


class Finding(Enum):
    NEW = auto()
    NO_STATUTORY_DEADLINE = auto()  # new too; found only when checking
    ALREADY_IMPORTED = auto()


class ImportTask(Command, frozen=True, kw_only=True):
    task_id: str
    create: CreateTask
    check_only: bool

    def declare(self, needs: Needs, actor: Caller) -> None:
        self.create.declare(needs, actor)
        needs.tasks.add(self.task_id)
        needs.locks.add("import")  # a task that does not exist yet has no row to lock

    def decide(self, change: Change) -> Finding:
        if change.find_task(self.task_id) is not None:
            return Finding.ALREADY_IMPORTED
        task = self.create.draft(change, self.task_id)
        informed = with_application(change, task)
        if informed.filed_at is None and (statutory := _statutory_sla(change, informed)):
            # `createTask` counts from now, which for an old case would be a later deadline than the law's.
            raise invalid("filedAt", f"filedAt is needed, because the {statutory} deadline counts from it.")
        if not self.check_only:
            open_task(change, task)
        elif (task.task_type == REVIEW or task.filed_at) and not _statutory_sla(change, informed):
            return Finding.NO_STATUTORY_DEADLINE
        return Finding.NEW


def _statutory_sla(change: Change, task: Task) -> str | None:
    facts = facts_of(task, application_of(change, task))
    for name, sla in change.policy.slas.items():
        if sla.statutory and (name in task.sla_types or (sla.when and holds(sla.when, facts))):
            return name
    return None


class Result(NamedTuple):
    new: list[Entry]  # those that were not imported before
    faults: list[Fault]
    without_deadline: list[Entry]  # of the new, those that look as if they should have a statutory one


async def submit(
    writer: Writer, entries: Sequence[Entry], check_only: bool, progress: Callable[[int], None]
) -> Result:
    new, faults, without_deadline = result = Result([], [], [])
    for start in range(0, len(entries), BATCH):
        batch = entries[start : start + BATCH]
        commands = [ImportTask(task_id=e.task_id, create=e.create, check_only=check_only) for e in batch]
        for entry, outcome in zip(batch, await writer.execute_many(commands, SYSTEM), strict=True):
            if isinstance(outcome, Refusal):
                faults.append(Fault(entry.row, outcome.field or "name", outcome.message))
            elif outcome is not Finding.ALREADY_IMPORTED:
                new.append(entry)
                if outcome is Finding.NO_STATUTORY_DEADLINE:
                    without_deadline.append(entry)
        progress(len(batch))
    return result
