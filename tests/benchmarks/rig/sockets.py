"""Thousands of graphql-transport-ws clients in one process.

Frames are read here because a general websocket client spends more on a message than the server does.
"""

import asyncio
import contextlib
import resource
import time

import msgspec
from websockets.frames import Frame, Opcode

from benchmarks.rig.load import LOOPBACK, PATIENCE_SECONDS, WrongReply

_UPGRADE = (
    b"GET /graphql HTTP/1.1\r\nhost: 127.0.0.1\r\nconnection: upgrade\r\nupgrade: websocket\r\n"
    b"sec-websocket-version: 13\r\nsec-websocket-key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
    b"sec-websocket-protocol: graphql-transport-ws\r\n\r\n"
)
_TEXT, _PING = 0x81, 0x89  # each with the bit for a final frame
_OPENED_AT_ONCE = 50


def allow_many_sockets():
    """Call it before starting servers, which inherit the limit."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


class Socket(asyncio.Protocol):
    """Subscribes with each of `operations`, a dict by id, and passes every message's bytes to `receive`."""

    def __init__(self, greeting, operations, receive):
        self._greeting, self._operations, self._receive = greeting, operations, receive
        self._unread = b""
        self._is_upgraded = False
        self._handle = self._subscribe
        self.subscribed = asyncio.Event()
        self.subscribed_at = self.failure = None

    def connection_made(self, transport):
        self.transport = transport
        transport.write(_UPGRADE)

    def connection_lost(self, error):
        self.failure = self.failure or error or WrongReply("The server closed a socket.")
        self.subscribed.set()

    def data_received(self, data):
        data = self._unread + data
        try:
            start = 0 if self._is_upgraded else self._upgrade(data)
            self._unread = data[self._read_frames(data, start) :] if self._is_upgraded else data
        except Exception as error:
            self.failure = error
            self.transport.abort()

    def _upgrade(self, data):
        head, found, _ = data.partition(b"\r\n\r\n")
        if found:
            if not head.startswith(b"HTTP/1.1 101"):
                raise WrongReply(head)
            self._is_upgraded = True
            self._send({"type": "connection_init", "payload": self._greeting})
        return len(head) + len(found)

    def _read_frames(self, data, start):
        """Returns where the first incomplete frame starts."""
        while start + 2 <= len(data):
            kind, length, body = data[start], data[start + 1], start + 2
            if length > 125:
                body += 2 if length == 126 else 8
                length = int.from_bytes(data[start + 2 : body])
            if body + length > len(data):
                break
            start = body + length
            if kind == _TEXT:
                self._handle(data[body:start])
            elif kind == _PING:
                self.transport.write(Frame(Opcode.PONG, data[body:start]).serialize(mask=True))
            else:
                raise WrongReply(f"Frame {kind:#x}: {data[body:start][:200]}")
        return start

    def _subscribe(self, message):
        if b"connection_ack" not in message:
            raise WrongReply(message)
        self.subscribed_at = time.perf_counter()
        for name, payload in self._operations.items():
            self._send({"id": name, "type": "subscribe", "payload": payload})
        self._handle = self._receive
        self.subscribed.set()

    def _send(self, message):
        self.transport.write(Frame(Opcode.TEXT, msgspec.json.encode(message)).serialize(mask=True))


def check_open(sockets):
    for socket in sockets:
        if socket.failure:
            raise socket.failure


@contextlib.asynccontextmanager
async def subscribed(port, sockets):
    """Keeps `sockets` open, and fails if any was closed or could not make sense of a message."""
    opened = []

    async def connect(socket):
        await asyncio.get_running_loop().create_connection(lambda: socket, LOOPBACK, port)
        opened.append(socket)
        await socket.subscribed.wait()

    try:
        for first in range(0, len(sockets), _OPENED_AT_ONCE):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await asyncio.gather(*map(connect, sockets[first : first + _OPENED_AT_ONCE]))
        check_open(opened)
        try:
            yield
        finally:
            check_open(opened)  # the likely cause, if the wait for a message timed out
    finally:
        for socket in opened:
            socket.transport.abort()
