"""A running server, as the load sees it: Casework here, and its peers in `side_by_side/`.

Every action checks its reply. `number` picks the worker, or the made-up task to create.
"""

import asyncio
import contextlib
import functools
import sqlite3
import time
from datetime import UTC, datetime, timedelta

import asyncpg

from benchmarks.rig import meters
from benchmarks.rig.caseload import BUSY_QUEUE, review, worker_name
from benchmarks.rig.load import PATIENCE_SECONDS, data_of, expect

PLAIN_FIELDS = (
    "name description status priority taskType programType isExpedited "
    "assignedToId createdAt updatedAt slaDeadline"
)
TASK_FIELDS = f"id {PLAIN_FIELDS} queue {{ name }}"
_RESULT = "{ task { id status assignedToId } }"
_WARNING = timedelta(hours=48)  # the built-in policy escalates a task this long before its deadline


class Side:
    port: int
    servers: dict[str, int]  # the pids of all that serves, but for PostgreSQL, by name
    postgres = None
    database: str

    @property
    def groups(self):
        return self.servers | ({"postgres": self.postgres.pid} if self.postgres else {})

    @property
    def profilable(self):
        return {}

    def memory(self):
        return meters.memory(self.servers.values())

    def sql(self, statement, *parameters):
        return self.postgres.sql(self.database, statement, *parameters)

    @contextlib.asynccontextmanager
    async def _reader(self):
        connection = await asyncpg.connect(self.postgres.url(self.database), ssl=False)
        try:
            yield connection.fetch
        finally:
            await connection.close()

    async def fired(self, due, count):
        """Waits until no timer due by then is left, and returns the time, to 5 ms or 1%."""
        async with self._reader() as fetch, asyncio.timeout(PATIENCE_SECONDS + count / 100):
            await asyncio.sleep(due - time.time())
            while await fetch(self.unfired(due)):  # noqa: ASYNC110
                await asyncio.sleep(max(0.005, (time.time() - due) / 100))
            return time.time()


class GraphQLSide(Side):
    claim_document: str
    complete_document: str

    async def claim(self, connection, task, number):
        await self._act(connection, self.claim_document, task, number, "IN_PROGRESS")

    async def complete(self, connection, task, number):
        await self._act(connection, self.complete_document, task, number, "COMPLETED")

    async def _act(self, connection, document, task, number, status):
        body = await connection.graphql(self.header(number), document, id=task)
        found = data_of(body)["task"]
        wanted = task, status, self.worker(number)
        expect(found and (found["id"], found["status"].upper(), found["assignedToId"]) == wanted, body)


class Casework(GraphQLSide):
    claim_document = f"mutation($id: ID!) {{ claimTask(input: {{id: $id}}) {_RESULT} }}"
    complete_document = (
        f'mutation($id: ID!) {{ completeTask(input: {{id: $id, outcome: "approved"}}) {_RESULT} }}'
    )
    create_document = f"mutation($input: CreateTaskInput!) {{ createTask(input: $input) {_RESULT} }}"
    inbox_document = f"{{ inbox(first: 50) {{ nodes {{ {TASK_FIELDS} }} }} }}"
    worker = staticmethod(worker_name)

    def __init__(self, site):
        self.site, self.postgres, self.database = site, site.postgres, site.database
        self.sql = site.sql
        self.port = site.servers[0].port
        self.servers = {"server": site.servers[0].pid}
        if site.scaled:
            self.servers |= {"worker": site.workers[0].pid, "redis": site.redis.pid}
        self.bearer = functools.cache(
            lambda number: f"Bearer {site.token(worker_name(number), 'case_worker')}"
        )
        self.header = functools.cache(lambda number: f"authorization: {self.bearer(number)}\r\n".encode())
        self._system = f"authorization: Bearer {site.token('intake', 'system')}\r\n".encode()

    @property
    def profilable(self):
        return {name: pid for name, pid in self.servers.items() if name != "redis"}

    def pending(self, in_busy_queue=False):
        where = f"AND queue_id = '{BUSY_QUEUE}'" if in_busy_queue else ""
        return [
            row[0] for row in self.sql(f"SELECT id FROM tasks WHERE status = 'pending' {where} ORDER BY id")
        ]

    async def create(self, connection, number, due=None):
        """With `due`, a timer escalates the task at that time."""
        fields = review(number)
        if due:
            fields["slaDeadline"] = datetime.fromtimestamp(due, UTC) + _WARNING
        body = await connection.graphql(self._system, self.create_document, input=fields)
        task = data_of(body)["task"]
        expect(task and (due or task["status"] == "PENDING"), body)
        return task["id"]

    def inbox(self, connection, number):
        return connection.graphql(self.header(number), self.inbox_document)

    def greeting(self, number):
        return {"Authorization": self.bearer(number)}

    def queue_events(self):
        selection = f"{{ type task {{ {TASK_FIELDS} }} }}"
        return {"query": f'subscription {{ eventAdded(filter: {{queueId: "{BUSY_QUEUE}"}}) {selection} }}'}

    def unfired(self, due):
        return f"SELECT due_at FROM tasks WHERE due_at <= {int((due + 1) * 1e6)} ORDER BY due_at LIMIT 1"

    def escalated(self):
        return self.sql("SELECT count(*) FROM tasks WHERE status = 'escalated'")[0][0]

    @contextlib.asynccontextmanager
    async def _reader(self):
        if self.postgres:
            async with super()._reader() as fetch:
                yield fetch
            return
        with contextlib.closing(sqlite3.connect(self.site.sqlite_path, timeout=30)) as connection:

            async def fetch(statement):
                return connection.execute(statement).fetchall()

            yield fetch
