"""The peers. Each is installed into the cache folder when first used."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import click
import msgspec

from benchmarks.rig.caseload import review
from benchmarks.rig.load import expect
from benchmarks.rig.sides import PLAIN_FIELDS, GraphQLSide, Side
from benchmarks.rig.sites import CACHE
from benchmarks.rig.tables import progress
from harness import Process, reserve_port
from harness.processes import release_port

HERE = Path(__file__).parent
_QUEUE, _WORKER = 2, 3  # the kinds of id in seed.sql
_TASK_FIELDS = f"id: rowId {PLAIN_FIELDS} queue: queueByQueueId {{ name }}"
_RESULT = "{ task: result { id: rowId status assignedToId } }"


def _install(name, manifest, commands, env=None):
    """Copies a peer's files to the cache, and runs `commands` there if its manifest is new."""
    folder = shutil.copytree(HERE / name, CACHE / name, dirs_exist_ok=True)
    installed, wanted = folder / "installed", (folder / manifest).read_text()
    if not installed.exists() or installed.read_text() != wanted:
        progress(f"Installing {name} in {folder}")
        for command in commands:
            subprocess.run(command, cwd=folder, env=env, check=True, stdout=sys.stderr)
        installed.write_text(wanted)
    return folder


class _Server(Process):
    def __init__(self, argv, processes, port, folder, env):
        self.processes = processes
        log_path = folder / f"server-{port}.log"
        super().__init__([*argv, processes, "--port", port], log_path, cwd=folder, env=os.environ | env)

    def is_ready(self):
        return self.log.count("Ready to serve") == self.processes


class _Peer(Side):
    template = None

    @contextlib.contextmanager
    def running(self, processes):
        self.database, self.port = self.postgres.create_database(self.template), reserve_port()
        env = {
            "DATABASE_URL": self.postgres.url(self.database),
            "NODE_ENV": "production",
            "GRAPHILE_ENV": "production",
        }
        server = _Server(self.argv, processes, self.port, self.folder, env)
        try:
            self.servers = {"server": server.start().pid}
            yield self
        except Exception:
            progress(server.log[-4000:])
            raise
        finally:
            server.kill()
            server.log_path.unlink()
            release_port(self.port)
            self.postgres.drop_database(self.database)


def _uuid(kind, number):
    return f"{kind:08}-0000-4000-8000-{number:012}"


def _find_node(node):
    program = shutil.which(node)
    version = program and subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    if not version or int(version.lstrip("v").partition(".")[0]) < 22:
        raise click.ClickException("PostGraphile needs Node 22 or later, on PATH or named by --node.")
    return Path(program).absolute()


class PostGraphile(_Peer, GraphQLSide):
    """Claim and complete are PL/pgSQL. A header stands in for a token, and there are no deadlines."""

    claim_document = f"mutation($id: UUID!) {{ claimTask(input: {{taskId: $id}}) {_RESULT} }}"
    complete_document = (
        f'mutation($id: UUID!) {{ completeTask(input: {{taskId: $id, outcome: "approved"}}) {_RESULT} }}'
    )
    inbox_document = f"""query($me: UUID!) {{ allTasks(first: 50, orderBy: [PRIORITY_ASC, CREATED_AT_ASC],
        condition: {{assignedToId: $me, status: "in_progress"}}) {{ nodes {{ {_TASK_FIELDS} }} }} }}"""

    def __init__(self, postgres, tasks, workers, node, anonymous_inbox):
        node = _find_node(node)
        env = os.environ | {"PATH": os.pathsep.join([str(node.parent), *os.get_exec_path()])}
        self.folder = _install(
            "postgraphile", "package.json", [["npm", "install", "--no-audit", "--no-fund"]], env
        )
        self.argv = [node, "server.mjs"]
        self.postgres, self.template = postgres, postgres.create_database()
        self._anonymous_inbox = anonymous_inbox
        variables = ["-v", "ON_ERROR_STOP=1", "-v", f"tasks={tasks}", "-v", f"workers={workers}"]
        files = ["-f", self.folder / "schema.sql", "-f", self.folder / "seed.sql"]
        postgres.run("psql", self.template, "-qX", *variables, *files)

    def worker(self, number):
        return _uuid(_WORKER, number)

    def header(self, number):
        return f"x-caller-id: {self.worker(number)}\r\n".encode()

    def pending(self, in_busy_queue=False):
        where = f"AND queue_id = '{_uuid(_QUEUE, 1)}'" if in_busy_queue else ""
        rows = self.sql(f"SELECT id::text FROM app.tasks WHERE status = 'pending' {where} ORDER BY id")
        return [row[0] for row in rows]

    def inbox(self, connection, number):
        header = b"" if self._anonymous_inbox else self.header(number)
        return connection.graphql(header, self.inbox_document, me=self.worker(number))

    def greeting(self, number):
        return {}

    def queue_events(self):
        selection = f"{{ type task {{ {_TASK_FIELDS} }} }}"
        return {"query": f'subscription {{ queueEvents(queueId: "{_uuid(_QUEUE, 1)}") {selection} }}'}


class Dbos(_Peer):
    """It starts with an empty database, and answers a claim once the message is stored."""

    def __init__(self, postgres):
        python = CACHE / "dbos" / "venv" / "bin" / "python"
        commands = [
            [sys.executable, "-m", "venv", "venv"],
            [python, "-m", "pip", "install", "-qr", "requirements.txt"],
        ]
        self.folder = _install("dbos", "requirements.txt", commands)
        self.argv = [python, "server.py"]
        self.postgres = postgres

    async def create(self, connection, number, due=None):
        return msgspec.json.decode(await connection.post(b"/create", {"task": review(number), "due": due}))

    async def claim(self, connection, task, number):
        body = await connection.post(b"/claim", {"id": task, "worker": f"worker-{number}"})
        expect(body == b'"sent"', body)

    async def complete(self, connection, task, number):
        body = await connection.post(b"/complete", {"id": task, "outcome": "approved"})
        expect(body == b'"approved"', body)

    def unfired(self, due):
        return "SELECT 1 FROM dbos.workflow_status WHERE status = 'PENDING' LIMIT 1"

    def escalated(self):
        """Finished workflows that were sent no message can only have timed out."""
        return self.sql(
            "SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS' AND NOT EXISTS "
            "(SELECT 1 FROM dbos.notifications WHERE destination_uuid = workflow_uuid)"
        )[0][0]
