"""Runs callers' operations, whichever transport brought them."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial

import strawberry

from casework.auth.callers import Caller
from casework.service import Service
from casework_schema.context import Context
from casework_schema.execution import Call, Engine, Limits
from casework_server.transport.admission import Admission
from casework_server.transport.requests import Parameters

Deliver = Callable[[str], Awaitable[None]]


class Operations:
    def __init__(self, service: Service, schema: strawberry.Schema, limits: Limits) -> None:
        self.limits = limits
        self.admission = Admission(service.gate, limits)
        self._service = service
        self._engine = Engine(schema, limits)

    def prepare(self, parameters: Parameters) -> Call:
        return self._engine.prepare(parameters.query, parameters.variables, parameters.operation_name)

    def execute(self, call: Call, caller: Caller) -> Awaitable[bytes]:
        return call.execute(Context(self._service, caller))

    async def stream(self, call: Call, caller: Caller, deliver: Deliver) -> None:
        with self.admission.subscriptions.hold(caller) if call.kind == "subscription" else nullcontext():
            await call.stream(partial(Context, self._service, caller), deliver)
