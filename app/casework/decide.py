"""The one way in to the rules: run a command once, then whatever it made due."""

from datetime import datetime
from hashlib import sha256
from typing import Any

import msgspec

from casework.auth.callers import Caller
from casework.change import Change, Command, Needs
from casework.checks import required_text
from casework.errors import ErrorCode, Refusal
from casework.tasks.firing import fire_due
from casework.tasks.model import Task


class Reply(msgspec.Struct, frozen=True):
    """The result first given under an idempotency key."""

    id: str
    fingerprint: str
    created_at: datetime
    result: Any


def declare(command: Command, needs: Needs, actor: Caller) -> None:
    command.declare(needs, actor)
    if command.idempotency_key is not None:
        needs.records.add((Reply, _digest(actor.id, command.idempotency_key)))


def decide(command: Command, change: Change) -> Any:
    if command.idempotency_key is None:
        return _run(command, change)
    reply_id = _digest(change.actor.id, required_text("idempotencyKey", command.idempotency_key))
    fingerprint = _digest(type(command).__name__, command)
    reply = change.get(Reply, reply_id)
    if reply is None:
        result = _run(command, change)
        change.put(Reply(reply_id, fingerprint, change.now, msgspec.to_builtins(result)))
        return result
    if reply.fingerprint != fingerprint:
        message = "This idempotency key was already used with other input."
        raise Refusal(ErrorCode.IDEMPOTENCY_MISMATCH, message, "idempotencyKey")
    return msgspec.convert(reply.result, command.returns)


def _run(command: Command, change: Change) -> Any:
    result = command.decide(change)
    for task in list(change.tasks.values()):
        if task.due_at is not None and task.due_at <= change.now:
            fire_due(change, task)
    return change.tasks.get(result.id, result) if isinstance(result, Task) else result


def _digest(*parts: object) -> str:
    return sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()
