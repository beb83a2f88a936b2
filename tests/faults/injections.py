"""The faults. Each strikes a deployment under load, and returns once what it stopped is running again."""

import asyncio
import contextlib
import errno
import resource
import signal
import subprocess
import time
from collections import Counter

import asyncpg

from casework.store.dialect.base import IDLE_IN_TRANSACTION_SECONDS
from harness import wait_until

_HELD_OPEN = """
    SELECT count(*) FROM pg_stat_activity WHERE datname = $1 AND application_name = 'casework'
    AND state = 'idle in transaction' AND backend_xid IS NOT NULL AND state_change < now() - interval '0.4 s'
"""
_WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted"


@contextlib.contextmanager
def own_disk(folder):
    """Mounts a tmpfs on the folder, if this user may. Says whether it did."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2g,mode=700", "tmpfs", folder]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Faults:
    def __init__(self, site, ledger, random, has_own_disk):
        self.done = Counter()
        self._site = site
        self._ledger = ledger
        self._random = random
        self._full_disk = self._filled_tmpfs if has_own_disk else self._limited_file_size
        if site.scaled:
            kinds = [self.kill_server, self.kill_worker, self.freeze_server, self.freeze_worker]
            self.kinds = [
                *kinds,
                self.flush_redis,
                self.restart_redis,
                self.restart_postgres,
                self.crash_postgres,
            ]
        else:
            self.kinds = [self.kill_server, self.kill_all_servers, self.fill_disk, self.kill_on_full_disk]

    def round(self):
        """Every kind once, in a random order."""
        for kind in self._random.sample(self.kinds, len(self.kinds)):
            self._pause(0.2, 0.8)
            self.done[kind.__name__ + (kind() or "")] += 1

    def _pause(self, least, most):
        time.sleep(self._random.uniform(least, most))

    def _kill(self, processes):
        for process in processes:
            process.kill()
        self._start(processes)

    def _start(self, processes):
        lines = [process.log.count("Casework ") for process in processes]
        for process in processes:
            process.spawn()
        for process, before in zip(processes, lines, strict=True):
            await_announcement(process, before)

    def kill_server(self):
        self._kill([self._random.choice(self._site.servers)])

    def kill_all_servers(self):
        self._kill(self._site.servers)

    def kill_worker(self):
        self._kill([self._random.choice(self._site.workers)])

    def freeze_server(self):
        return self._freeze(self._site.servers)

    def freeze_worker(self):
        return self._freeze(self._site.workers)

    def _freeze(self, processes):
        """Sometimes for longer than PostgreSQL lets a transaction idle."""
        site = self._site
        for _ in range(10):
            process = self._random.choice(processes)
            try:
                asyncio.run(self._freeze_while_waiting(process))
                time.sleep(0.5)
                if site.sql(_HELD_OPEN, site.database)[0][0]:
                    time.sleep(self._random.choice([1, IDLE_IN_TRANSACTION_SECONDS + 0.5]))
                    return " inside a transaction"
            finally:
                process.thaw()
        return " outside a transaction"

    async def _freeze_while_waiting(self, process):
        """Transactions are too brief to hit by chance, so they are first made to queue for the log's head."""
        site = self._site
        connection = await asyncpg.connect(site.postgres.url(site.database), ssl=False)
        try:
            await connection.execute("BEGIN; SELECT FROM head FOR UPDATE")
            for _ in range(30):
                if await connection.fetchval(_WAITING) >= 3:
                    break
                await asyncio.sleep(0.05)
            process.freeze()
        finally:
            await connection.close()

    def flush_redis(self):
        self._site.redis.flush()

    def restart_redis(self):
        self._site.redis.kill()
        self._pause(0, 2)
        self._site.redis.start()

    def restart_postgres(self):
        self._site.postgres.restart()

    def crash_postgres(self):
        postgres = self._site.postgres
        postgres.popen.send_signal(signal.SIGQUIT)  # no checkpoint, so it must recover from its log
        postgres.popen.wait()
        self._pause(0, 1)
        postgres.start()

    def fill_disk(self):
        with self._full_disk() as how:
            self._await_refusals()
            assert self._site.system().tasks("id", subjectId="none") == [], "reads go on"
        return how

    def kill_on_full_disk(self):
        with self._full_disk() as how:
            self._await_refusals()
            for server in self._site.servers:
                server.kill()
        self._start(self._site.servers)
        return how

    def _await_refusals(self):
        ledger = self._ledger
        enough = ledger.retries_by_cause()["UNAVAILABLE"] + 10
        wait_until(
            lambda: ledger.retries_by_cause()["UNAVAILABLE"] >= enough or ledger.surprises,
            "callers to be refused",
            timeout=120,
        )

    @contextlib.contextmanager
    def _filled_tmpfs(self):
        folder = self._site.data_dir
        self._site.sql("PRAGMA wal_checkpoint(TRUNCATE)")  # or SQLite would go on in the space it has

        def resize(size):
            subprocess.run(["mount", "-o", f"remount,size={size}", folder], check=True)

        resize(sum(path.stat().st_size for path in folder.iterdir()) + 2**25)
        try:
            with (folder / "ballast").open("wb", buffering=0) as ballast:
                while True:
                    ballast.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        try:
            yield " (tmpfs)"
        finally:
            (folder / "ballast").unlink()
            resize("2g")

    @contextlib.contextmanager
    def _limited_file_size(self):
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)

        def limit(size):
            for server in self._site.servers:
                if server.running:
                    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (size, usual[1]))

        self._site.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        limit(self._random.randrange(2**18, 2**19))  # so that some write is cut short
        try:
            yield " (file-size limit)"
        finally:
            limit(usual[0])


def await_announcement(process, earlier=0):
    def has_started():
        assert process.running, process.log[-3000:]
        return process.log.count("Casework ") > earlier

    wait_until(has_started, f"{process.log_path.stem} to start", timeout=120)
