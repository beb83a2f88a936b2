"""Running the HTTP server, in one process or as a child among several."""

import asyncio
import gc
import math
import signal
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from types import FrameType
from typing import Any

import msgspec
import uvicorn

from casework.errors import SetupError
from casework.service import Service, in_background
from casework_schema.execution import Limits
from casework_server import logs
from casework_server.app import App
from casework_server.listening import BACKLOG
from casework_server.metrics import serving_metrics
from casework_server.pages import Pages
from casework_server.processes import SHUTDOWN_SECONDS, take_connections
from casework_server.running import open_tracing, run
from casework_server.settings import PREFIX, Settings, from_environment
from casework_server.transport import uvicorn_options
from casework_server.wiring import duties, open_service
from casework_workers.duties import keep_watch, run_here

_KEEP_ALIVE_SECONDS = 75  # longer than common proxies keep an idle connection, so they never race its closing


def read_limits() -> Limits:
    prefix = PREFIX + "LIMIT_"
    limits = from_environment(Limits, prefix)
    for name, value in msgspec.structs.asdict(limits).items():
        if not 0 < value < math.inf:
            raise SetupError(f"{prefix}{name.upper()} must be a number above zero.")
    return limits


class _Server(uvicorn.Server):
    def __init__(self, app: App, limits: Limits, ready: Callable[[], None] | None) -> None:
        options: dict[str, Any] = {
            "interface": "asgi3",
            "lifespan": "off",
            "log_config": None,
            "proxy_headers": False,
            "backlog": BACKLOG,
            "timeout_keep_alive": _KEEP_ALIVE_SECONDS,
            "timeout_graceful_shutdown": SHUTDOWN_SECONDS,
        }
        super().__init__(uvicorn.Config(app.traffic, **options | uvicorn_options(limits)))
        self._app = app
        self._ready = ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self._ready:
            self._ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own would raise the signal again, before the last writes are finished."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        async def close_streams() -> None:
            while True:  # a request that is under way may still open one
                self._app.graphql.close_streams()
                await asyncio.sleep(0.05)

        async with in_background([close_streams()]):
            await super().shutdown(sockets)


class _ChildServer(_Server):
    """Its one socket is the channel on which the parent hands it connections."""

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._opening: set[asyncio.Task[Any]] = set()
        for channel in sockets or ():
            asyncio.get_running_loop().add_reader(channel, self._take, channel)
        await super().startup([])

    def _take(self, channel: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        connections = take_connections(channel)
        if connections is None:
            loop.remove_reader(channel)
            self.should_exit = True
        protocol: Any = self.config.http_protocol_class
        accept = partial(protocol, config=self.config, server_state=self.server_state, app_state={})
        for connection in connections or ():
            task = loop.create_task(loop.connect_accepted_socket(accept, connection))
            self._opening.add(task)
            task.add_done_callback(self._opening.discard)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for channel in sockets or ():
            asyncio.get_running_loop().remove_reader(channel)
        await super().shutdown(sockets)


async def serve(
    service: Service,
    settings: Settings,
    listener: socket.socket,
    pages: Pages,
    ready: Callable[[], None] | None = None,
    child: int | None = None,
) -> None:
    """Until SIGINT or SIGTERM. `ready` is called once nothing more can go wrong with a setting."""
    limits = read_limits()
    async with AsyncExitStack() as stack:
        tracing = stack.enter_context(open_tracing(settings))
        app = App(service, settings, limits, pages, tracing.requests if tracing else None)
        if settings.metrics_port:
            port = settings.metrics_port + (child or 0)
            await stack.enter_async_context(serving_metrics(app, settings.metrics_host, port))
        own = [] if settings.has_workers else duties(service, settings)
        watches = (keep_watch(tracing.duty(duty) if tracing else duty, run_here) for duty in own)
        await stack.enter_async_context(in_background(watches))
        gc.freeze()  # the schema and statements live for ever, so collections need not visit them
        # At the default, each page of events counts towards a full collection, which visits every socket.
        gc.set_threshold(10_000, 5, 5)
        await (_Server if child is None else _ChildServer)(app, limits, ready).serve([listener])


def run_process(
    settings: Settings,
    sandbox: bool,
    listener: socket.socket,
    ready: Callable[[], None],
    child: int | None = None,
) -> None:
    async def main() -> None:
        async with open_service(settings, sandbox=sandbox) as service:
            await serve(service, settings, listener, Pages(settings), ready, child)

    read_limits()  # refused before the database is touched
    logs.configure(settings)
    run(main())
