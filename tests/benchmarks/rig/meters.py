"""CPU and memory of groups of processes, and profiles of them."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

MIB = 2**20
OTHER_WORK = "other work"


def _over_family(pid, read):
    parent, total = psutil.Process(pid), 0
    for process in [parent, *parent.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += read(process)
    return total


def memory(pids):
    """Resident bytes of these processes and their children."""
    return sum(_over_family(pid, lambda process: process.memory_info().rss) for pid in pids)


def _cpu_seconds(groups):
    # The first four times are the process's own and those of its children that have ended.
    used = {
        name: _over_family(pid, lambda process: sum(process.cpu_times()[:4])) for name, pid in groups.items()
    }
    used["load generator"] = time.process_time()
    machine = psutil.cpu_times()
    busy = sum(machine) - machine.idle - getattr(machine, "iowait", 0)
    return used | {OTHER_WORK: busy - sum(used.values())}


@contextlib.contextmanager
def cpu_used(groups):
    """Yields a dict that afterwards holds each group's CPU seconds. `groups` are parents' pids, by name."""
    used, before = {}, _cpu_seconds(groups)
    yield used
    used |= {name: max(after - before[name], 0) for name, after in _cpu_seconds(groups).items()}


@contextlib.contextmanager
def profiled(groups, folder, title):
    """With a folder, py-spy writes the collapsed stacks of each of `groups` there."""
    spies = []
    if folder:
        program = shutil.which(
            "py-spy", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        )
        if not program:
            raise RuntimeError("Profiles need py-spy: `pip install py-spy`.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, pid in groups.items():
            output = folder / f"{title}-{name}.txt"
            argv = [
                program,
                "record",
                "--subprocesses",
                "--nonblocking",
                "-f",
                "raw",
                "-r",
                "200",
                "-o",
                output,
            ]
            spies.append(subprocess.Popen([*argv, "-p", str(pid)], stdout=subprocess.PIPE))
            spies[-1].stdout.readline()  # it has attached
    try:
        yield
    finally:
        for spy in spies:
            spy.send_signal(signal.SIGINT)
            spy.communicate(timeout=60)
