"""Throwaway PostgreSQL and Redis servers on loopback. Both are `Process`es: stop, start, restart, kill."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asyncpg
import redis

from harness.processes import Process, release_port, reserve_port


class Unavailable(Exception):
    """A program is not installed. The message says how to get it."""


def find_postgres():
    """The folder that holds `initdb` and `postgres`."""
    folders = []
    if initdb := shutil.which("initdb"):
        folders.append(Path(initdb).resolve().parent)
    if pg_config := shutil.which("pg_config"):
        folders.append(
            Path(subprocess.run([pg_config, "--bindir"], capture_output=True, text=True).stdout.strip())
        )
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    for folder in folders:
        if shutil.which("initdb", path=folder):
            return folder
    raise Unavailable("PostgreSQL is not installed: `apt install postgresql` or `brew install postgresql`")


def find_redis():
    if program := shutil.which("redis-server"):
        return program
    raise Unavailable("Redis is not installed: `apt install redis-server` or `brew install redis`")


class Service(Process):
    """A server with its own port and folder. As a context manager, it starts and is then removed."""

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stop()
        release_port(self.port)
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    """`durable=True` keeps fsync on, for benchmarks and crash tests. `settings` go to the server."""

    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, durable=False, **settings):
        programs = find_postgres()
        self.folder = Path(tempfile.mkdtemp(prefix="casework-postgres-"))
        self.port = reserve_port()
        self.template = None  # Set by the first deployment, which migrates it.
        self._numbers = itertools.count(1)
        options = {"cwd": self.folder}
        if os.name == "posix" and os.geteuid() == 0:  # PostgreSQL will not run as root.
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        data = self.folder / "data"
        initdb = [programs / "initdb", "-D", data, "-U", "casework", "-A", "trust", "-E", "UTF8"]
        subprocess.run(
            [*initdb, "--no-locale", "--no-sync"], check=True, stdout=subprocess.DEVNULL, **options
        )
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 300,
            "fsync": "on" if durable else "off",
            **settings,
        }
        argv = [programs / "postgres", "-D", data, *(f"--{key}={value}" for key, value in settings.items())]
        super().__init__(argv, self.folder / "postgres.log", **options)

    def url(self, database):
        return f"postgresql://casework@127.0.0.1:{self.port}/{database}"

    def is_ready(self):
        try:
            return self.sql("postgres", "SELECT 1")
        except (OSError, asyncpg.PostgresError):
            return False

    def sql(self, database, statement, *parameters):
        async def run():
            connection = await asyncpg.connect(self.url(database), ssl=False)
            try:
                return [tuple(row) for row in await connection.fetch(statement, *parameters)]
            finally:
                await connection.close()

        # In a thread of its own, so that it also works inside an async test.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, run()).result()

    def create_database(self, template=None):
        name = f"casework_{next(self._numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} TEMPLATE {template or 'template0'}")
        return name

    def drop_database(self, name):
        self.sql("postgres", f"DROP DATABASE {name} WITH (FORCE)")


class Redis(Service):
    """Keeps nothing on disk, so a restart also empties it. `client` is a redis-py client."""

    def __init__(self):
        program = find_redis()
        self.folder = Path(tempfile.mkdtemp(prefix="casework-redis-"))
        self.port = reserve_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url)
        argv = [program, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        super().__init__(argv, self.folder / "redis.log", cwd=self.folder)

    def is_ready(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def flush(self):
        self.client.flushall()

    def close(self):
        self.client.close()
        super().close()
