"""GraphQL over a websocket, in graphql-transport-ws or the older graphql-ws.

Strawberry's handlers encode each result for each socket. These wrap text that is already encoded.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import ExitStack
from typing import Any, NamedTuple

import msgspec
from starlette.types import Receive, Send

from casework.auth.callers import Caller
from casework.errors import CaseworkError, OverLimit, Unauthenticated, Unavailable
from casework_schema.execution import BadRequest, decode_json, describe_all
from casework_server.transport.operations import Operations
from casework_server.transport.requests import parameters_from
from casework_server.transport.responses import TooMany


class Dialect(NamedTuple):
    """What a protocol calls its messages."""

    start: str
    stop: str
    result: str


CURRENT = Dialect(start="subscribe", stop="complete", result="next")
LEGACY = Dialect(start="start", stop="stop", result="data")
# In order of preference.
DIALECTS = {"graphql-transport-ws": CURRENT, "graphql-ws": LEGACY}

LONGEST_ID = 200
LONGEST_REASON_BYTES = 123


class Message(msgspec.Struct):
    type: str
    # Older clients number their operations.
    id: str | int | None = None
    payload: Any = None


class Violation(BadRequest):
    """A breach of the protocol that has its own close code."""

    def __init__(self, close_code: int, message: str) -> None:
        super().__init__(message)
        self.close_code = close_code


class Socket:
    def __init__(self, operations: Operations, dialect: Dialect, authorization: str, send: Send) -> None:
        self.caller: Caller | None = None
        self._operations = operations
        self._dialect = dialect
        self._authorization = authorization
        self._raw_send = send
        self._running: dict[str | int, asyncio.Task[None]] = {}
        self._closing: asyncio.Task[None] | None = None

    async def serve(self, receive: Receive) -> None:
        late = Violation(4408, "Connection initialisation timeout")
        timeout = asyncio.get_running_loop().call_later(
            self._operations.limits.init_seconds, self.close, late
        )
        with ExitStack() as held:
            held.enter_context(self._operations.admission.watch(self))
            try:
                while (event := await receive())["type"] == "websocket.receive" and not self._closing:
                    try:
                        await self._handle(self._read(event.get("text") or event.get("bytes") or ""), held)
                    except Exception as error:
                        self.close(error)
                    if self.caller is not None:
                        timeout.cancel()
            finally:
                timeout.cancel()
                await asyncio.gather(*self._stop_all(), return_exceptions=True)
                if self._closing:
                    await self._closing

    def close(self, reason: Exception | None) -> None:
        if not self._closing:
            self._stop_all()
            self._closing = asyncio.create_task(self._say_goodbye(reason))

    def _stop_all(self) -> list[asyncio.Task[None]]:
        tasks = list(self._running.values())
        for task in tasks:
            # A second cancellation would interrupt the subscription's own clean-up.
            if not task.cancelling():
                task.cancel()
        return tasks

    def _read(self, text: str | bytes) -> Message:
        try:
            return msgspec.convert(decode_json(text, self._operations.limits), Message)
        except msgspec.ValidationError as error:
            raise BadRequest(f"Invalid message: {error}.") from None

    async def _handle(self, message: Message, held: ExitStack) -> None:
        dialect = self._dialect
        if message.type == "connection_init":
            await self._initialise(message.payload, held)
        elif message.type == dialect.start:
            await self._start(_id_of(message), message.payload)
        elif message.type == dialect.stop:
            await self._stop(_id_of(message))
        elif message.type == "ping" and dialect is CURRENT:
            await self._write({"type": "pong"})
        elif message.type == "connection_terminate" and dialect is LEGACY:
            raise Violation(1000, "")
        elif message.type != "pong":
            raise BadRequest("Unknown message type.")

    async def _initialise(self, payload: object, held: ExitStack) -> None:
        if self.caller is not None:
            raise Violation(4429, "Too many initialisation requests")
        if not isinstance(payload, dict | None):
            raise BadRequest("The payload of connection_init must be an object.")
        given = {name.lower(): value for name, value in (payload or {}).items()}
        admission = self._operations.admission
        caller = await admission.admit(str(given.get("authorization", self._authorization)))
        held.enter_context(admission.sockets.hold(caller))
        self.caller = caller
        await self._write({"type": "connection_ack"})

    async def _start(self, id_: str | int, payload: object) -> None:
        caller = self.caller
        if caller is None:
            raise Violation(4401, "Unauthorized")
        if id_ in self._running:
            if self._dialect is CURRENT:
                raise Violation(4409, f"Subscriber for {id_} already exists")
            await self._cancel(id_)
        admission, limit = self._operations.admission, self._operations.limits.operations_per_socket
        admission.gate.check(caller)
        try:
            admission.count_request(caller)
            if len(self._running) >= limit:
                raise OverLimit(f"A websocket may run at most {limit:,} operations at once.")
        except OverLimit as error:
            # Answered here, so a client that floods without reading is no longer read from.
            await self._write(self._failure(id_, error))
        else:
            self._running[id_] = asyncio.create_task(self._operate(id_, payload, caller))

    async def _stop(self, id_: str | int) -> None:
        if id_ in self._running:
            await self._cancel(id_)
            if self._dialect is LEGACY:
                await self._write({"id": id_, "type": "complete"})

    async def _cancel(self, id_: str | int) -> None:
        task = self._running.pop(id_)
        task.cancel()
        await asyncio.wait([task])

    async def _operate(self, id_: str | int, payload: object, caller: Caller) -> None:
        opening = f'{{"id":{_json(id_)},"type":"{self._dialect.result}","payload":'
        send = self._send

        def deliver(response: str) -> Awaitable[None]:
            return send({"type": "websocket.send", "text": f"{opening}{response}}}"})

        try:
            await self._operations.stream(self._operations.prepare(parameters_from(payload)), caller, deliver)
            last: dict[str, Any] = {"id": id_, "type": "complete"}
        except Exception as error:
            last = self._failure(id_, error)
        if self._running.get(id_) is asyncio.current_task():
            await self._write(last)
            self._running.pop(id_, None)

    def _failure(self, id_: str | int, error: Exception) -> dict[str, Any]:
        errors = describe_all(error)
        return {"id": id_, "type": "error", "payload": errors if self._dialect is CURRENT else errors[0]}

    async def _say_goodbye(self, reason: Exception | None) -> None:
        code = _close_code(reason)
        error = describe_all(reason)[0] if reason else {"message": "The server is restarting."}
        if self._dialect is LEGACY and reason and code != 1000:
            await self._write({"type": "connection_error", "payload": error})
        text = error["message"].encode()[:LONGEST_REASON_BYTES].decode(errors="ignore")
        await self._send({"type": "websocket.close", "code": code, "reason": text})

    async def _send(self, event: dict[str, Any]) -> None:
        try:
            await self._raw_send(event)
        except (OSError, RuntimeError):
            # The client has gone, or the server has closed the socket. `serve` hears of it next.
            self._stop_all()
            await asyncio.sleep(0)

    def _write(self, message: dict[str, Any]) -> Awaitable[None]:
        return self._send({"type": "websocket.send", "text": _json(message)})


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _id_of(message: Message) -> str | int:
    if message.id is None or not 0 < len(str(message.id)) <= LONGEST_ID:
        raise BadRequest(f"The message needs an `id` of at most {LONGEST_ID} characters.")
    return message.id


def _close_code(reason: Exception | None) -> int:
    match reason:
        case None:
            return 1012
        case Violation():
            return reason.close_code
        case Unauthenticated():
            return 4403
        case Unavailable() | TooMany():
            return 1013
        case CaseworkError():
            return 4400
    return 4500
