"""One installation of the product: a database, and real `casework serve` and `casework worker` processes."""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from casework.auth.tokens import issue_token
from harness.client import Client, moment
from harness.processes import Process, release_port, reserve_port
from harness.services import Redis

SECRET = "a-signing-key-for-tests-and-for-nothing-else"
# Wednesday, 10:00 in New York.
START = datetime(2026, 9, 2, 14, tzinfo=UTC)
CASEWORK = (sys.executable, "-m", "casework_server")


class Server(Process):
    def __init__(self, argv, log_path, http, **popen_options):
        self.port = reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = http
        super().__init__([*argv, "--port", self.port], log_path, **popen_options)

    def is_ready(self):
        try:
            return self.http.get(f"{self.url}/readyz").status_code == 200
        except httpx.TransportError:
            return False


class Worker(Process):
    def spawn(self):
        self._earlier_log = len(self.log)
        return super().spawn()

    def is_ready(self):
        return "worker is running" in self.log[self._earlier_log :]


class Deployment:
    """Starts on entering `with`, and leaves nothing behind. All arguments are optional.

    postgres    a started `Postgres`, for the scaled mode with a Redis of its own (`.redis`); else SQLite
    policy      the policy file's text
    env         further environment variables; a value of None unsets one
    sandbox     serve with `--sandbox` (the default)
    clock       where to stop the sandbox's clock; else it is real until `set_clock`
    servers     how many `casework serve` (`.servers`); 0 for none yet
    workers     how many `casework worker` (`.workers`). The embedded server runs its own jobs, so there this
                is ignored. `set_clock` fires timers without one; mail, webhooks and the real clock need one
    serve_args  further arguments, such as `["--processes", "2"]`
    migrated    False leaves a PostgreSQL database empty, instead of copying a migrated one
    command     how to run `casework`, to try another installation of it
    """

    def __init__(
        self,
        postgres=None,
        *,
        policy=None,
        env=None,
        sandbox=True,
        clock=None,
        servers=1,
        workers=0,
        serve_args=(),
        migrated=True,
        command=CASEWORK,
    ):
        self.postgres = postgres
        self.scaled = postgres is not None
        self.command = command
        self.sandbox = sandbox
        self.now = clock
        self.serve_args = list(serve_args)
        self.servers, self.workers = [], []
        self.redis = self.database = None
        self._wanted = servers, workers if self.scaled else 0
        self._migrated = migrated
        self._extra_env = env or {}
        self.folder = Path(tempfile.mkdtemp(prefix="casework-"))
        self.data_dir = self.folder / "data"
        self.http = httpx.Client(
            trust_env=False,
            verify=False,  # Plain HTTP only, so skip loading certificates.
            timeout=60,
            # Shorter than the server's keep-alive, so that a request never races its closing.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
        )
        # Read each time a process is added or a command is run.
        self.env = {
            key: value for key, value in os.environ.items() if not key.startswith(("CASEWORK_", "PG"))
        }
        self.env |= {
            "CASEWORK_DATA_DIR": str(self.data_dir),
            "CASEWORK_SECRET": SECRET,
            "PYTHONUNBUFFERED": "1",
        }
        if policy is not None:
            self.write_policy(policy)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, failure, *_):
        if failure:
            print(self.logs(), file=sys.stderr)
        self.close()

    def start(self):
        if self.scaled:
            self.redis = Redis().start()
            self.env["CASEWORK_REDIS_URL"] = self.redis.url
            self.database = self.postgres.create_database(self._template() if self._migrated else None)
            self.env["CASEWORK_DATABASE_URL"] = self.postgres.url(self.database)
        self.env = _merged(self.env, self._extra_env)
        servers, workers = self._wanted
        for _ in range(servers):
            self.add_server()
        for _ in range(workers):
            self.add_worker()
        if self.now and servers:
            self.set_clock(self.now)
        return self

    def _template(self):
        if self.postgres.template is None:
            name = self.postgres.create_database()
            env = {"CASEWORK_DATABASE_URL": self.postgres.url(name), "CASEWORK_POLICY": None}
            self.run("migrate", env=env, check=True)
            self.postgres.template = name
        return self.postgres.template

    def close(self):
        for process in self.workers + self.servers:
            process.kill()
            process.stop()
        for server in self.servers:
            release_port(server.port)
        self.http.close()
        if self.redis:
            self.redis.close()
        if self.database and self.postgres.running:
            self.postgres.drop_database(self.database)
        shutil.rmtree(self.folder, ignore_errors=True)

    # Processes. Each one has stop(), kill(), start(), restart(), freeze(), thaw(), pid and log.

    def add_server(self):
        argv = [*self.command, "serve", *(["--sandbox"] if self.sandbox else []), *self.serve_args]
        log_path = self.folder / f"server-{len(self.servers)}.log"
        self.servers.append(Server(argv, log_path, self.http, env=self.env, cwd=self.folder))
        return self.servers[-1].start()

    def add_worker(self):
        log_path = self.folder / f"worker-{len(self.workers)}.log"
        self.workers.append(Worker([*self.command, "worker"], log_path, env=self.env, cwd=self.folder))
        return self.workers[-1].start()

    def restart(self):
        """Stops every server and worker, then starts them again on the same data and ports."""
        for process in self.workers + self.servers:
            process.stop()
        for process in self.servers + self.workers:
            process.start()

    def write_policy(self, text):
        """Takes effect at the next start."""
        path = self.folder / "policy.toml"
        path.write_text(text, encoding="utf-8")
        self.env["CASEWORK_POLICY"] = str(path)

    def run(self, *args, env=None, check=False, timeout=120, **options):
        """Runs `casework ARGS` to its end against the same data. Returns the CompletedProcess, as text."""
        result = subprocess.run(
            [*self.command, *map(str, args)],
            env=_merged(self.env, env or {}),
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=timeout,
            **options,
        )
        if check and result.returncode:
            raise AssertionError(f"casework {args} exited with {result.returncode}:\n{result.stderr}")
        return result

    def logs(self):
        return "\n".join(f"--- {p.log_path.stem}\n{p.log[-6000:]}" for p in self.servers + self.workers)

    def sql(self, statement, *parameters):
        """Runs and commits one statement, with `$1` for parameters on either database. Returns tuples."""
        if self.scaled:
            return self.postgres.sql(self.database, statement, *parameters)
        with contextlib.closing(sqlite3.connect(self.sqlite_path, timeout=30)) as connection, connection:
            return connection.execute(re.sub(r"\$(\d+)", r"?\1", statement), parameters).fetchall()

    @property
    def sqlite_path(self):
        return next(path for path in self.data_dir.iterdir() if path.suffix in (".db", ".sqlite", ".sqlite3"))

    # Callers

    @property
    def url(self):
        return self.servers[0].url

    def token(self, user, *roles, **claims):
        """`claims` are groups, ttl, name and email."""
        return issue_token(SECRET, user, roles, **claims)

    def client(self, user, *roles, server=0, **claims):
        """`server` is an index into `.servers`. It wraps round, so 1 also works where there is only one."""
        url = self.servers[server % len(self.servers)].url
        return Client(self.http, url, self.token(user, *roles, **claims), user)

    def worker(self, user="ana", **options):
        return self.client(user, "case_worker", **options)

    def supervisor(self, user="sam", **options):
        return self.client(user, "supervisor", **options)

    def admin(self, user="ada", **options):
        return self.client(user, "admin", **options)

    def system(self, user="intake", **options):
        return self.client(user, "system", **options)

    # The sandbox's clock. `.now` is where it was last put.

    def set_clock(self, to):
        self.now = self.admin().set_clock(moment(to))
        return self.now

    def advance(self, **duration):
        """Moves on by a timedelta's arguments, such as `days=3`."""
        return self.set_clock((self.now or datetime.now(UTC)) + timedelta(**duration))


def _merged(env, changes):
    return {key: str(value) for key, value in (env | changes).items() if value is not None}
