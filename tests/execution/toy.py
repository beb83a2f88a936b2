"""A small schema whose resolvers can be made to fail, stall and misbehave, which the real ones do not."""

import asyncio
from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import msgspec
import strawberry
from strawberry.scalars import JSON
from strawberry.schema.config import StrawberryConfig

from casework.errors import Unavailable, forbidden


@strawberry.enum
class Colour(StrEnum):
    RED = "red"
    BLUE = "blue"


class Row(msgspec.Struct, frozen=True):
    id: Any
    name: Any = "Made-up item"
    rank: Any = 1
    note: Any = None
    ready: Any = True
    colour: Any = Colour.RED
    made_at: Any = datetime(2030, 1, 1, tzinfo=UTC)
    tags: Any = ("a", "b")
    data: Any = None
    weight: Any = 1.5
    width: int = 2


class Notice:
    def __init__(self, item):
        self.item = item
        self.rendered = {}


class World:
    """What the resolvers read and change. It stands where the service does."""

    def __init__(self, rows=None):
        self.rows = rows or [Row(str(number)) for number in range(3)]
        self.done = []
        self.loads = 0
        self.listeners = set()

    def publish(self, event):
        for queue in self.listeners:
            queue.put_nowait(event)


class ToyContext:
    def __init__(self, service, caller=None):
        self.service = service
        self._caller = caller
        self.personal = False

    @property
    def caller(self):
        self.personal = True
        return self._caller


@strawberry.type
class Item:
    id: strawberry.ID
    name: str
    rank: int
    note: str | None
    ready: bool
    colour: Colour
    made_at: datetime
    tags: list[str]
    data: JSON | None
    weight: float | None

    @strawberry.field
    def label(root, prefix: str = "#") -> str:
        return f"{prefix}{root.id}"

    @strawberry.field
    def viewer(root, info: strawberry.Info) -> str:
        return info.context.caller.id if info.context.caller else "nobody"

    @strawberry.field
    async def twin(root, info: strawberry.Info) -> "Item | None":
        info.context.service.loads += 1
        await asyncio.sleep(0)
        return root

    @strawberry.field
    def parts(root) -> list["Item"]:
        future = asyncio.get_running_loop().create_future()
        future.set_result([root] * root.width)
        return future

    @strawberry.field
    def done(root, info: strawberry.Info) -> int:
        return len(info.context.service.done)

    @strawberry.field
    async def secret(root) -> str | None:
        raise forbidden("Not yours.", "secret")

    @strawberry.field
    def broken(root) -> str | None:
        raise RuntimeError("SELECT password FROM staff")


@strawberry.type
class Page:
    nodes: list[Item]


@strawberry.type
class News:
    item: Item


@strawberry.input(one_of=True)
class Who:
    user: strawberry.Maybe[str]
    group: strawberry.Maybe[str]


@strawberry.input
class Edit:
    id: strawberry.ID
    note: strawberry.Maybe[str | None]
    colour: Colour | None = Colour.BLUE
    rank: int | None = strawberry.UNSET
    who: list[Who] | None = None
    data: JSON | None = None


@strawberry.type
class Query:
    @strawberry.field
    async def items(root, info: strawberry.Info, first: int | None = None, last: int | None = None) -> Page:
        return Page(nodes=info.context.service.rows[:first])

    @strawberry.field
    def item(root, info: strawberry.Info, index: int = 0) -> Item | None:
        rows = info.context.service.rows
        return rows[index % len(rows)]

    @strawberry.field
    async def away(root) -> str | None:
        raise Unavailable("The database is away.")


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def edit(root, info: strawberry.Info, input: Edit) -> Item | None:
        info.context.service.done.append(input)
        return Row(input.id, note=repr(input))

    @strawberry.mutation
    async def edit_all(root, info: strawberry.Info, inputs: list[Edit]) -> list[Item]:
        info.context.service.done.extend(inputs)
        return [Row(each.id) for each in inputs]

    @strawberry.mutation
    async def crash(root, info: strawberry.Info) -> int | None:
        info.context.service.done.append("crash")
        raise RuntimeError("SELECT password FROM staff")


async def _listen(world):
    queue = asyncio.Queue()
    world.listeners.add(queue)
    try:
        while (event := await queue.get()) is not None:
            if isinstance(event, Exception):
                raise event
            yield event
    finally:
        world.listeners.remove(queue)


@strawberry.type
class Subscription:
    @strawberry.subscription
    async def news(root, info: strawberry.Info, allowed: bool = True) -> AsyncGenerator[News, None]:
        if not allowed:
            raise forbidden("Not for you.")
        return _listen(info.context.service)


DATETIME = strawberry.scalar(
    name="DateTime", serialize=msgspec.to_builtins, parse_value=datetime.fromisoformat
)
schema = strawberry.Schema(
    Query, Mutation, Subscription, config=StrawberryConfig(scalar_map={datetime: DATETIME})
)
