"""The state of one execution of generated code."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import msgspec

from casework_schema.execution.cost import CHARACTERS_PER_UNIT
from casework_schema.execution.selections import Arguments

Step = Callable[[Any, "Run"], Any]


class Root(NamedTuple):
    """The generated code for a root field: `resolve` calls its resolver, `render` shapes the result."""

    key: str
    resolve: Step
    render: Step


class Outcome(NamedTuple):
    """What a root field's resolver returned or raised."""

    value: Any
    awaited: bool


class Overspent(Exception):
    """Lists or texts turned out longer than the operation could pay for."""


class Run:
    """Resolvers receive this as their `info`, of which they use only `context`."""

    __slots__ = ("arguments", "budget", "context", "data", "outcomes", "pending")

    def __init__(self, context: object, arguments: Arguments, budget: int) -> None:
        self.context = context
        self.arguments = arguments
        self.budget = budget
        # Each awaitable with the object and attribute it fills, and the code that renders it.
        self.pending: list[tuple[Awaitable[Any], object, str, Step]] = []
        # If this run fails, the stock executor takes over from these, so no mutation runs twice.
        self.outcomes: dict[str, Outcome] = {}
        self.data: dict[str, Any] = {}

    def spend(self, cost: int) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise Overspent

    def metered(self, value: Any) -> Any:
        """A scalar's value, paid for by its length."""
        if isinstance(value, dict | list):
            value = msgspec.Raw(msgspec.json.encode(value))
        if isinstance(value, str | msgspec.Raw):
            self.spend(len(value) // CHARACTERS_PER_UNIT)
        return value

    async def serially(self, roots: list[Root], source: object) -> None:
        for key, resolve, render in roots:
            rendered = render(await self._resolve(key, resolve, source), self)
            if self.pending:
                await self._drain()
            self.data[key] = rendered

    async def together(self, roots: list[Root]) -> None:
        resolving = (self._resolve(key, resolve, None) for key, resolve, _ in roots)
        await asyncio.gather(*resolving, return_exceptions=True)
        data = {key: render(_unless_error(self.outcomes[key].value), self) for key, _, render in roots}
        await self._drain()
        self.data = data

    def abandon(self) -> None:
        """Dispose of the awaitables that a failure left behind."""
        for awaitable, *_ in self.pending:
            if asyncio.iscoroutine(awaitable):
                awaitable.close()
            elif isinstance(awaitable, asyncio.Future):
                awaitable.add_done_callback(_ignore)
        self.pending = []

    async def _resolve(self, key: str, resolve: Step, source: object) -> Any:
        awaited = False
        try:
            value = resolve(source, self)
            if awaited := hasattr(value, "__await__"):
                value = await value
        except Exception as error:
            value = error
        self.outcomes[key] = Outcome(value, awaited)
        return _unless_error(value)

    async def _drain(self) -> None:
        while batch := self.pending:
            self.pending = []
            values = await _gather([entry[0] for entry in batch])
            for (_, target, attribute, render), value in zip(batch, values, strict=True):
                setattr(target, attribute, render(_unless_error(value), self))


async def _gather(awaitables: list[Awaitable[Any]]) -> list[Any]:
    if len(awaitables) == 1:
        return [await awaitables[0]]
    # A DataLoader's futures finish together, so awaiting them in turn spares a callback for each.
    futures = [asyncio.ensure_future(each) for each in awaitables]
    try:
        return [await future for future in futures]
    except BaseException:
        for future in futures:
            future.add_done_callback(_ignore)
        raise


def _unless_error(value: Any) -> Any:
    if isinstance(value, Exception):
        raise value
    return value


def _ignore(future: asyncio.Future[Any]) -> None:
    if not future.cancelled():
        future.exception()
