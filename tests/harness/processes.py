"""Child processes with a log file, loopback ports, and waiting for a condition."""

import atexit
import contextlib
import os
import signal
import socket
import subprocess
import sys
import time

_reserved = {}


def reserve_port():
    """A free loopback port. On Linux it stays ours until `release_port`, even while its server is down."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    _reserved[port] = holder
    if sys.platform != "linux":  # Only Linux lets a server listen beside a bound, idle socket.
        holder.close()
    return port


def release_port(port):
    _reserved.pop(port).close()


def wait_until(condition, what="the condition", timeout=30):
    """Polls until `condition()` is truthy, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}")
        time.sleep(0.03)
    return result


class Process:
    """A command that can be started, stopped, killed, frozen and started again. Output goes to `log_path`."""

    stop_signal = signal.SIGTERM

    def __init__(self, argv, log_path, **popen_options):
        self.argv = [str(part) for part in argv]
        self.log_path = log_path
        self.popen_options = popen_options
        self.popen = None

    @property
    def pid(self):
        return self.popen.pid

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def is_ready(self):
        return True

    def spawn(self):
        """Starts without waiting, so that several processes can load at once."""
        with self.log_path.open("ab") as log:
            self.popen = subprocess.Popen(
                self.argv,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.popen_options,
            )
        atexit.register(self.stop)
        return self

    def wait_ready(self):
        def ready():
            if not self.running:
                raise RuntimeError(f"{self.log_path.stem} exited with {self.popen.returncode}:\n{self.log}")
            return self.is_ready()

        wait_until(ready, f"{self.log_path.stem} to start", timeout=120)
        return self

    def start(self):
        return self.spawn().wait_ready()

    def stop(self):
        """Asks it to finish, and kills it if it has not in 15 seconds. Returns the exit status."""
        if self.running:
            self.thaw()
            self.popen.send_signal(self.stop_signal)
            try:
                self.popen.wait(15)
            except subprocess.TimeoutExpired:
                self.kill()
        atexit.unregister(self.stop)
        return self.popen and self.popen.returncode

    def kill(self):
        """SIGKILL, to its children too."""
        if self.running:
            self._signal_group("SIGKILL")
            self.popen.kill()
            self.popen.wait()

    def restart(self):
        self.stop()
        return self.start()

    def freeze(self):
        self._signal_group("SIGSTOP")

    def thaw(self):
        self._signal_group("SIGCONT")

    def _signal_group(self, name):
        if os.name == "posix":
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, getattr(signal, name))
