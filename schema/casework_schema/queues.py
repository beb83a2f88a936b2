"""Queues."""

import strawberry
from strawberry import ID

from casework import policy
from casework_schema.context import Info
from casework_schema.fields import field, resolver


@strawberry.type(description="Where casework waits. Queues are defined in the policy.")
class Queue:
    name: str = field("Its name in the policy.")
    groups: list[str] = field("The groups it is open to. With none, it is open to all staff.")

    @resolver("Its id, which is its name.")
    @staticmethod
    def id(root: policy.Queue) -> ID:
        return ID(root.name)


@strawberry.type
class Query:
    @resolver("The queues open to the caller.", list[Queue])
    @staticmethod
    def queues(info: Info) -> list[policy.Queue]:
        caller = info.context.member()
        return [queue for queue in info.context.service.policy.queues.values() if queue.name in caller.queues]
