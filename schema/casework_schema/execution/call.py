"""An operation with its variables, checked and ready to run."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from graphql import GraphQLSchema

from casework_schema.execution.cost import too_costly
from casework_schema.execution.errors import describe
from casework_schema.execution.limits import Limits
from casework_schema.execution.operation import Operation
from casework_schema.execution.run import Overspent, Root, Run
from casework_schema.execution.selections import Arguments
from casework_schema.execution.stock import StockExecutor

log = logging.getLogger(__name__)

encode = msgspec.json.Encoder().encode

# Left in an event's `rendered` when its output cannot be shared.
UNSHARED = object()


class Call:
    __slots__ = (
        "_arguments",
        "_limits",
        "_operation",
        "_roots",
        "_schema",
        "_variables",
        "cost",
        "kind",
        "used_stock",
    )

    def __init__(
        self,
        schema: GraphQLSchema,
        operation: Operation,
        roots: list[Root] | None,
        variables: dict[str, Any],
        arguments: Arguments,
        limits: Limits,
        cost: int,
    ) -> None:
        self._schema = schema
        self._operation = operation
        self._roots = roots
        self._variables = variables
        self._arguments = arguments
        self._limits = limits
        self.cost = cost
        self.kind = operation.kind
        self.used_stock = False

    async def execute(self, context: object) -> bytes:
        """Run a query or mutation and give the response as JSON."""
        return encode(await self._respond(context, None))

    async def stream(self, new_context: Callable[[], Any], deliver: Callable[[str], Awaitable[None]]) -> None:
        """Deliver each response as JSON: one for a query or mutation, any number for a subscription.

        Raises what stopped a subscription from starting or from going on.
        """
        if self.kind != "subscription":
            await deliver((await self.execute(new_context())).decode())
            return
        key = hashlib.sha256(self._operation.digest + encode(self._variables)).digest()
        events = await self._stock(self._run(new_context()), None).subscribe()
        try:
            async for event in events:
                shared = getattr(event, "rendered", None)
                text = shared.get(key) if shared else None
                if type(text) is not str:
                    text = await self._message(event, shared, key, new_context())
                await deliver(text)
                # An idle subscription should not pin its last event.
                del event, shared, text
        finally:
            if close := getattr(events, "aclose", None):
                await close()

    async def _message(self, event: object, shared: dict[bytes, Any] | None, key: bytes, context: Any) -> str:
        """Render an event, once for all who ask the same of it unless the result depends on the caller."""
        # Subscribers wake together, so the rest wait while the first is loading.
        while shared and isinstance(found := shared.get(key), asyncio.Event):
            await found.wait()
        if shared is None or shared.get(key) is UNSHARED:
            return encode(await self._respond(context, event)).decode()
        if key in shared:
            return str(shared[key])
        done = shared[key] = asyncio.Event()
        try:
            response = await self._respond(context, event)
            text = encode(response).decode()
            shared[key] = UNSHARED if context.personal or "errors" in response else text
            return text
        finally:
            if shared.get(key) is done:
                del shared[key]
            done.set()

    async def _respond(self, context: object, event: object) -> dict[str, Any]:
        run = self._run(context)
        try:
            if (roots := self._roots) is not None:
                try:
                    if len(roots) > 1 and self.kind == "query":
                        await run.together(roots)
                    else:
                        await run.serially(roots, event)
                    return {"data": run.data}
                except Overspent:
                    raise
                except Exception:
                    log.debug("Handing over to the stock executor", exc_info=True)
                finally:
                    if run.pending:
                        run.abandon()
            self.used_stock = True
            run.budget = self._limits.max_cost
            return await self._stock(run, event).respond()
        except Overspent:
            return {"data": None, "errors": [describe(too_costly(self._limits))]}

    def _run(self, context: object) -> Run:
        return Run(context, self._arguments, self._limits.max_cost)

    def _stock(self, run: Run, event: object) -> StockExecutor:
        operation = self._operation
        return StockExecutor.prepare(
            self._schema, operation.document, operation.name, self._variables, run, event
        )
