"""Casework as it runs in production, on a fresh copy of seeded data.

Seeding is slow, so its result is kept in the cache folder until the day or the stored format changes.
"""

import contextlib
import hashlib
import os
import shutil
import sqlite3
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import click

from benchmarks.rig.tables import progress
from benchmarks.seeding import seed
from harness import Deployment, Postgres
from harness.services import find_postgres

ROOT = Path(__file__).resolve().parents[3]
CACHE = Path(
    os.environ.get("BENCHMARK_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "casework-benchmarks"
)
_STORED_FORMAT = ("migrations/**/*.py", "app/casework/store/tables/*.py", "app/casework/*/model.py")

MODES = ("scaled", "embedded")
reseed_option = click.option("--reseed", is_flag=True, help="Seed again, instead of using the cached data.")
profile_option = click.option(
    "--profile",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write py-spy's stacks for each timed part to this folder. It slows the run.",
)


class DurablePostgres(Postgres):
    """The one set of settings that every side gets."""

    def __init__(self):
        super().__init__(durable=True, synchronous_commit="on", shared_buffers="512MB")

    def create_database(self, template=None):
        # Copying files ends with a checkpoint, so no run pays for writing out its own starting data.
        name = f"casework_{next(self._numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} TEMPLATE {template or 'template0'} STRATEGY FILE_COPY")
        return name

    def run(self, program, database, *arguments):
        argv = [find_postgres() / program, "--dbname", self.url(database), *arguments]
        subprocess.run([str(part) for part in argv], check=True)


def seed_folder(name, reseed):
    """Where in the cache the data with this name belongs. What is out of date there is removed."""
    digest = hashlib.sha256(str(datetime.now(UTC).date()).encode())
    for pattern in _STORED_FORMAT:
        for path in sorted(ROOT.glob(pattern)):
            digest.update(path.read_bytes())
    folder = CACHE / "seeds" / name / digest.hexdigest()[:12]
    if reseed or not (folder.exists() and any(folder.iterdir())):
        progress(f"Seeding {name}")
        shutil.rmtree(folder.parent, ignore_errors=True)
        folder.mkdir(parents=True)
    return folder


class Seeded:
    """A database that holds `cases`. `postgres` is None for the embedded mode."""

    def __init__(self, postgres, name, cases, reseed=False):
        self.postgres = postgres
        self._path = seed_folder(f"{name}-{'postgres' if postgres else 'sqlite'}", reseed) / "data"
        if not self._path.exists():
            self._seed(cases)
        if postgres:
            self._template = postgres.create_database()
            postgres.run("pg_restore", self._template, "--jobs", 2, self._path)
            postgres.sql(self._template, "VACUUM ANALYZE")

    def _seed(self, cases):
        draft = self._path.with_suffix(".draft")
        if self.postgres:
            self.postgres.template = None
        with Deployment(self.postgres, sandbox=False, servers=0) as site:
            seed(site, cases)
            if self.postgres:
                self.postgres.run(
                    "pg_dump", site.database, "--format=custom", "--compress=0", "--file", draft
                )
            else:
                with contextlib.closing(sqlite3.connect(site.sqlite_path)) as connection:
                    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                shutil.move(site.sqlite_path, draft)
        draft.rename(self._path)

    @contextlib.contextmanager
    def site(self, processes):
        """A running `Deployment` on the real clock, with a worker if it is scaled."""
        if self.postgres:
            self.postgres.template = self._template
        with Deployment(
            self.postgres, sandbox=False, servers=0, serve_args=["--processes", processes]
        ) as site:
            if self.postgres:
                site.add_worker()
            else:
                site.data_dir.mkdir(0o700)
                with open(shutil.copy(self._path, site.data_dir / "casework.db"), "rb") as copy:
                    os.fsync(copy.fileno())
            site.add_server()
            yield site
