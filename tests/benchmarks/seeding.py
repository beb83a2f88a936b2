"""Fills a deployment's database with made-up tasks and their events, far quicker than the API could.

    with Deployment(postgres, policy=POLICY, servers=0) as site:
        ids = seed(site, office(1_000_000))        # or peer(); ids["pending"], ids["completed"], ...
        site.add_server()

    with seeded("postgres", 1_000_000, cache) as site:   # the same, kept in `cache` and copied from there
        site.add_server()

The real rules work each distinct `Story` once, timers included. Every case with that story is a copy with its
own ids, text, holder and hash chain. The database is left unmarked, so it can be served as a sandbox or not.
"""

import asyncio
import contextlib
import gc
import itertools
import random
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from casework.auth.callers import SYSTEM, Caller, Role
from casework.change import Change, Needs, State
from casework.decide import decide
from casework.intake.model import Application
from casework.staff.commands import SetUser
from casework.store.saving import chain_hash
from casework.store.search import words_row
from casework.store.tables.bins import bin_row, task_bins
from casework.store.tables.columns import micros
from casework.store.tables.log import events, head
from casework.store.tables.search import task_words
from casework.store.tables.tasks import task_row, tasks
from casework.tasks.actions import Action, objection
from casework.tasks.commands import Act, SetPriority
from casework.tasks.creation import CreateTask
from casework.tasks.firing import FireTimers
from casework.tasks.model import REVIEW, Status
from casework_server.settings import Settings, from_environment
from casework_server.wiring import open_service
from harness import Deployment, Postgres

# The built-in queues and a small one. `office` also works with the built-in policy, given `small_queue=None`.
POLICY = """
[[queues]]
name = "snap-intake"
groups = ["intake"]
[[queues]]
name = "general-intake"
groups = ["intake"]
[[queues]]
name = "appeals"
groups = ["appeals"]
"""
GROUPS = ["intake"]  # the workers' groups
WORKERS = [f"worker-{n:03}" for n in range(200)]

_SYLLABLES = [
    "ba",
    "den",
    "fi",
    "gor",
    "hal",
    "ki",
    "lo",
    "mar",
    "nu",
    "pel",
    "ros",
    "sa",
    "tor",
    "vi",
    "zan",
]
# The first is on one task in 50, the hundredth on one in 650, the last on one in 20,000.
SURNAMES = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)]
_SURNAME_WEIGHTS = list(itertools.accumulate(1 / (rank + 8) for rank in range(len(SURNAMES))))
_BATCH = 4000
_ADMIN = Caller("seeding", frozenset({Role.ADMIN, Role.SUPERVISOR}))
POSTGRES = {"shared_buffers": "1GB", "max_wal_size": "2GB"}


class Story(NamedTuple):
    created_at: datetime
    steps: tuple[tuple[timedelta, Action], ...]  # each with its time since creation
    program: str
    is_expedited: bool = False
    task_type: str = REVIEW
    queue_id: str | None = None
    priority: int | None = None


class Case(NamedTuple):
    story: Story
    name: str
    description: str
    subject_id: str | None
    holder: str  # who takes the steps


def task_id(number):
    """The id of the case at this place, counting from 1."""
    return f"00000001-0000-4000-8000-{number:012}"


def peer(count=100_000, workers=WORKERS):
    """The PostGraphile peer's tasks: three fifths pending, then a fifth in progress and a fifth completed."""
    now, at_once = datetime.now(UTC), timedelta()
    for n in range(1, count + 1):
        actions = [Action.CLAIM] * (n > count * 0.6) + [Action.COMPLETE] * (n > count * 0.8)
        created_at = now - timedelta(seconds=n // 100 * 100)
        story = Story(
            created_at, tuple((at_once, a) for a in actions), ("medicaid", "snap")[n % 2], n % 7 == 0
        )
        description = f"Review the application and verify household income for case {n}"
        yield Case(story, f"Application review {n}", description, None, workers[n % len(workers)])


def office(count, open_count=None, workers=WORKERS, small_queue="appeals"):
    """Two years of finished work, then the open tasks: a tenth of all, unless told otherwise."""
    chance, now = random.Random(1), datetime.now(UTC)
    finished = count - (count // 10 if open_count is None else open_count)
    copies = max(1, count // 20_000)
    for n in range(count):
        if n % copies == 0 or n == finished:
            timing = _finished(chance, 730 * (1 - n / finished)) if n < finished else _open(chance)
            story = _story(chance, now, *timing, small_queue)
        (surname,) = chance.choices(SURNAMES, cum_weights=_SURNAME_WEIGHTS)
        name = f"{story.task_type.replace('_', ' ').capitalize()}: {surname.title()} household"
        check = chance.choice(["income", "residency", "identity", "shelter costs"])
        yield Case(
            story, name, f"Verify {check} for {story.program}.", f"A{n + 1:07}", chance.choice(workers)
        )


def _finished(chance, age):
    """Both this and `_open` give an age and the steps, in days."""
    took = min(age, chance.lognormvariate(2.2, 0.8))
    claim = min(took / 3, chance.expovariate(1), 3)
    if chance.random() < 0.04:
        return age, [(claim, Action.CANCEL)]
    detour = chance.choices(
        [(), (Action.RELEASE, Action.CLAIM), (Action.AWAIT_CLIENT, Action.RESUME)], [85, 5, 10]
    )[0]
    middle = zip((claim * 1.2, claim * 1.4), detour, strict=False)
    return age, [(claim, Action.CLAIM), *middle, (took, Action.COMPLETE)]


def _open(chance):
    if chance.random() < 0.6:
        return chance.uniform(0, 8), []
    age = chance.uniform(1, 34)
    then = chance.choices([None, Action.AWAIT_CLIENT, Action.SUBMIT_FOR_REVIEW], [70, 20, 10])[0]
    return age, [(min(age / 3, chance.expovariate(1)), Action.CLAIM), *([(age / 2, then)] if then else [])]


def _story(chance, now, age, steps, small_queue):
    program = chance.choices(["snap", "medicaid", "tanf"], [55, 40, 5])[0]
    return Story(
        now - timedelta(days=age),
        tuple((timedelta(days=days), action) for days, action in steps),
        program,
        program == "snap" and chance.random() < 0.15,
        chance.choices([REVIEW, "callback", "recertification"], [89, 1, 10])[0],
        small_queue if chance.random() < 0.005 else None,
    )


def _tell(story, policy, now):
    """The task and its events, with @-marks where copies differ."""
    state, log, numbers = (
        State(records={(Application, "@subject"): None}, subjects=frozenset({"@subject"})),
        [],
        itertools.count(),
    )
    holder = Caller("@holder", frozenset({Role.CASE_WORKER}), queues=frozenset(policy.queues))

    def new_id():
        return f"@event{number:04x}@tail" if (number := next(numbers)) else "@id"

    def run(command, actor, time):
        change = Change(state, Needs(), actor, time, policy, new_id)
        decide(command, change)
        state.apply(change)
        log.extend(change.events)

    def wait_until(time):
        while (due_at := state.tasks["@id"].due_at) and due_at <= time:
            run(FireTimers(id="@id"), SYSTEM, due_at)

    fields = {"program_type": story.program, "is_expedited": story.is_expedited, "queue_id": story.queue_id}
    text = {"name": "@name", "description": "@description", "subject_id": "@subject"}
    run(CreateTask(task_type=story.task_type, **fields, **text), SYSTEM, story.created_at)
    if story.priority:
        run(SetPriority(id="@id", priority=story.priority, reason="Made up"), _ADMIN, story.created_at)
    for after, step in story.steps:
        wait_until(time := story.created_at + after)
        is_escalated = step is Action.COMPLETE and state.tasks["@id"].status is Status.ESCALATED
        for action in (Action.SUBMIT_FOR_REVIEW, Action.APPROVE) if is_escalated else (step,):
            actor = SYSTEM if action in (Action.APPROVE, Action.CANCEL) else holder
            if objection(state.tasks["@id"], action, actor) is None:
                outcome = "approved" if action in (Action.COMPLETE, Action.APPROVE) else None
                reason = "Made up" if action in (Action.RELEASE, Action.CANCEL) else None
                run(Act(id="@id", action=action, outcome=outcome, reason=reason), actor, time)
    wait_until(now)
    return state.tasks["@id"], log


def _event_doc(template, number, case):
    doc = template.replace(b"@id", task_id(number).encode()).replace(b"@holder", case.holder.encode())
    if b"@name" in doc:
        for mark, text in ((b'"@name"', case.name), (b'"@description"', case.description)):
            doc = doc.replace(mark, msgspec.json.encode(text))
        doc = doc.replace(b'"@subject"', msgspec.json.encode(case.subject_id))
    return doc.replace(b"@event", b"00000002-").replace(b"@tail", b"-4000-8000-%012d" % number)


def _task(template, number, case):
    return replace(
        template,
        id=task_id(number),
        name=case.name,
        description=case.description,
        subject_id=case.subject_id,
        assigned_to_id=template.assigned_to_id and case.holder,
        work_by_id=template.work_by_id and case.holder,
    )


async def _fill(service, cases):
    by_story, now = defaultdict(list), datetime.now(UTC)
    for number, case in enumerate(cases, 1):
        by_story[case.story].append((number, case))
    timeline = []
    for story, copies in by_story.items():
        task, log = _tell(story, service.policy, now)
        timeline += [(event, task if event is log[-1] else None, copies) for event in log]
    timeline.sort(key=lambda entry: entry[0].time)

    position, revision = await service.look()
    rows, chains, ids = defaultdict(list), {}, defaultdict(list)
    for place, (event, final, copies) in enumerate(timeline, 1):
        template, time = msgspec.json.encode(event), micros(event.time)
        queues = event.queue_id, event.old_queue_id
        for number, case in copies:
            doc = _event_doc(template, number, case)
            chains[number] = chain = chain_hash(chains.get(number, ""), doc)
            position += 1
            rows[events].append(
                (position, time, task_id(number), event.type, *queues, None, chain, doc.decode())
            )
            if final:
                task = _task(final, number, case)
                rows[tasks].append(task_row(task, chains.pop(number)))
                rows[task_words].append(words_row(task))
                if not task.is_open:
                    rows[task_bins].append(bin_row(task))
                ids[task.status.value].append(task.id)
        if len(rows[events]) >= _BATCH or place == len(timeline):
            async with service.db.transaction() as tx:
                for table in list(rows):
                    await tx.put(table, rows.pop(table), replace=table is task_bins)
                await tx.put(head, [(1, position, revision, service.clock.is_sandbox, None)])

    holders = {case.holder for copies in by_story.values() for _, case in copies}
    return {status: sorted(found) for status, found in ids.items()}, sorted(holders)


async def _enrol(service, holders):
    staff = [SetUser(user_id=name, roles=(Role.CASE_WORKER,), groups=tuple(GROUPS)) for name in holders]
    await service.writer.execute_many(staff, _ADMIN)


def settings_of(site):
    return from_environment(Settings, environ=site.env)


@contextlib.contextmanager
def _without_indexes(site):
    """PostgreSQL builds an index much sooner than it fills one."""
    query = "SELECT indexname, indexdef FROM pg_indexes WHERE tablename IN ('tasks', 'events', 'task_words')"
    indexes = site.sql(f"{query} AND indexdef NOT LIKE '%UNIQUE%'") if site.scaled else []
    if indexes:
        site.sql(f"DROP INDEX {', '.join(name for name, _ in indexes)}")
    yield
    for _, definition in indexes:
        site.sql(definition)


def seed(site, cases, analyze=True, then=None):
    """Fills a deployment that has no tasks yet. Returns the ids in each state, such as "in_progress"."""

    async def run(step, *given):
        async with open_service(settings_of(site)) as service:
            return await step(service, *given)

    with _without_indexes(site):
        gc.disable()  # a collection over millions of objects could outlast an idle transaction
        try:
            ids, holders = asyncio.run(run(_fill, cases))
        finally:
            gc.enable()
    asyncio.run(run(_enrol, holders))
    if then:
        asyncio.run(run(then, sum(map(len, ids.values()))))
    if analyze:
        site.sql("VACUUM ANALYZE" if site.scaled else "ANALYZE")
    return ids


class Agency(NamedTuple):
    prefix: str  # of its folders in the cache
    policy: str
    cases: Callable
    then: Callable | None = None  # given the service and the number of cases, adds what they cannot describe


OFFICE = Agency("", POLICY, office)


@contextlib.contextmanager
def seeded(database, count, cache, agency=OFFICE, **options):
    """A deployment with no server yet. Delete `cache` when the tables change."""
    kept = Path(cache) / f"{agency.prefix}{database}-{count}"
    with (
        Postgres(durable=True, **POSTGRES)
        if database == "postgres"
        else contextlib.nullcontext() as postgres,
        Deployment(postgres, policy=agency.policy, servers=0, **options) as site,
    ):
        data = postgres.folder / "data" if postgres else site.data_dir
        is_new = not kept.exists()
        if is_new:
            seed(site, agency.cases(count), then=agency.then)
        if postgres:
            postgres.stop()
        if is_new:
            _copy(data, kept.with_suffix(".partial")).rename(kept)
        else:
            _copy(kept, data)
        if postgres:
            postgres.start()
        yield site


def _copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)
    owner = source.stat()
    for path in (target, *target.rglob("*")):
        shutil.chown(path, owner.st_uid, owner.st_gid)
    return target
