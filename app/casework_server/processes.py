"""`--processes`: a parent that accepts connections and deals them to its children in turn.

Left to race for a shared socket, one child tends to get every long-lived connection. The channel that
carries connections also ties a child to its parent: however the parent ends, the channel closes.
"""

import multiprocessing
import select
import selectors
import signal
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from casework.errors import CaseworkError, SetupError

Child = Callable[[int, socket.socket], None]

SHUTDOWN_SECONDS = 10  # for requests under way
_READY = b"\n"
_STOPPED = "A server process stopped, so the others were stopped too."


def report_ready(channel: socket.socket) -> None:
    with suppress(OSError):  # the parent has gone, which the next read shows
        channel.sendall(_READY)


def take_connections(channel: socket.socket) -> list[socket.socket] | None:
    """What a readable channel holds; None once the parent has gone."""
    try:
        message, descriptors, *_ = socket.recv_fds(channel, 1, 1)
    except ConnectionError:
        return None
    return [socket.socket(fileno=descriptor) for descriptor in descriptors] if message else None


def run_children(count: int, child: Child, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Until SIGINT or SIGTERM. If one child dies, all stop: restarting is the service manager's job."""
    if not hasattr(socket, "send_fds"):
        raise SetupError("--processes is not available on this system. Start several servers instead.")
    spawn = multiprocessing.get_context("spawn")
    children, channels = [], []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            for number in range(count):
                ours, theirs = socket.socketpair()
                channels.append(ours)
                with theirs:
                    process = spawn.Process(target=_run_child, args=(child, number, theirs))
                    process.start()
                children.append(process)
            for channel in channels:
                if (report := channel.recv(4096)) != _READY:
                    raise SetupError(report.decode(errors="replace") or _STOPPED)
            ready()
            _deal(listener, channels)
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        for opened in (listener, *channels):
            opened.close()
        give_up_at = monotonic() + SHUTDOWN_SECONDS + 5
        for process in children:
            process.join(max(0, give_up_at - monotonic()))
            process.kill()


def _run_child(child: Child, number: int, channel: socket.socket) -> None:
    try:
        with suppress(KeyboardInterrupt):
            child(number, channel)
    except CaseworkError as error:
        with suppress(OSError):  # the parent prints the first, so that a fault is reported once
            channel.sendall(error.message.encode())


def _deal(listener: socket.socket, channels: list[socket.socket]) -> None:
    turns = deque(channels)
    with selectors.DefaultSelector() as selector:
        for watched in (listener, *channels):
            watched.setblocking(False)
            selector.register(watched, selectors.EVENT_READ)
        while all(key.fileobj is listener for key, _ in selector.select()):
            # A client may leave before it is accepted.
            with suppress(BlockingIOError, ConnectionError), listener.accept()[0] as connection:
                _hand_over(connection, turns)
    raise SetupError(_STOPPED)


def _hand_over(connection: socket.socket, turns: deque[socket.socket]) -> None:
    while True:
        turns.rotate()
        try:
            socket.send_fds(turns[0], [b"c"], [connection.fileno()])
            return
        except BlockingIOError:  # that child is far behind
            select.select([], turns, [])
