"""What a process checks and records before it touches any task."""

from typing import Any

import msgspec
from sqlalchemy import bindparam, func, select, update

from casework.errors import SetupError
from casework.policy import Policy, Queue
from casework.store.dialect import Database, Statement
from casework.store.tables.log import head
from casework.store.tables.records import policies, queues
from casework.store.tables.tasks import t

_MARK = Statement(
    update(head)
    .values(is_sandbox=func.coalesce(head.c.is_sandbox, bindparam("sandbox", type_=head.c.is_sandbox.type)))
    .returning(head.c.is_sandbox)
)
_POLICY = Statement(select(policies.c.doc).where(policies.c.id == bindparam("id")))
_QUEUES = Statement(select(queues.c.doc))
_OPEN_IN_QUEUE = Statement(select(func.count()).where(t.queue_id == bindparam("queue_id"), t.is_open))


async def mark_mode(db: Database, sandbox: bool) -> None:
    """So that real cases never meet a clock that can be moved."""
    async with db.transaction() as tx:
        (row,) = await tx.fetch(_MARK, sandbox=sandbox)
    if row[0] and not sandbox:
        raise SetupError("This database is a sandbox. Serve it with --sandbox, or use another database.")
    if sandbox and not row[0]:
        raise SetupError("This database is not a sandbox. Leave out --sandbox, or use another database.")


async def adopt_policy(db: Database, policy: Policy) -> dict[str, Queue]:
    """Record the policy. Returns its queues and the retired ones."""
    async with db.transaction() as tx:
        await tx.lock(["policy"])
        known = (msgspec.json.decode(row[0], type=Queue) for row in await tx.fetch(_QUEUES))
        retired = {queue.name: queue for queue in known if queue.name not in policy.queues}
        for name in retired:
            (row,) = await tx.fetch(_OPEN_IN_QUEUE, queue_id=name)
            if count := row[0]:
                raise SetupError(
                    f"The policy has no queue {name!r}, which still holds open tasks ({count:,}). "
                    "Keep the queue until they are finished or moved."
                )
        await tx.put(policies, [(policy.id, policy.document)])
        await tx.put(
            queues, [(name, msgspec.json.encode(queue).decode()) for name, queue in policy.queues.items()]
        )
    return policy.queues | retired


async def read_policy(db: Database, policy_id: str) -> Any:
    rows = await db.fetch(_POLICY, id=policy_id)
    return msgspec.json.decode(rows[0][0]) if rows else None
