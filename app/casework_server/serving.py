"""Running the HTTP server, in one process or several."""

import asyncio
import gc
import multiprocessing
import signal
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any, TypeVar

import uvicorn

from casework.errors import SetupError
from casework.service import Service, in_background
from casework_schema.execution import Limits
from casework_server.app import App
from casework_server.pages import Pages
from casework_server.settings import PREFIX, Settings, from_environment
from casework_server.transport import uvicorn_options
from casework_server.wiring import duties, open_service
from casework_workers.duties import keep_watch, run_here

T = TypeVar("T")
_SHUTDOWN_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host} port {port}: {str(error.strerror).partition(' (')[0]}."
        ) from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


async def serve(service: Service, settings: Settings, listener: socket.socket, pages: Pages) -> None:
    """Until SIGINT or SIGTERM."""
    limits = from_environment(Limits, PREFIX + "LIMIT_")
    app = App(service, settings, limits, pages)

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.graphql.close_streams()  # or they would hold the shutdown up
            await super().shutdown(sockets)

    options: dict[str, Any] = {
        "log_config": None,
        "access_log": False,
        "server_header": False,
    } | uvicorn_options(limits)
    config = uvicorn.Config(
        app.asgi,
        interface="asgi3",
        lifespan="off",
        backlog=4096,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        **options,
    )
    own_duties = [] if settings.has_workers else duties(service, settings)
    gc.freeze()  # the schema and statements live for ever, so collections need not visit them
    async with in_background(keep_watch(duty, run_here) for duty in own_duties):
        await Server(config).serve([listener])


def run(main: Coroutine[Any, Any, T]) -> T:
    """On uvloop, where there is one."""
    with asyncio.Runner(loop_factory=uvicorn.Config("").get_loop_factory()) as runner:
        return runner.run(main)


def run_process(
    settings: Settings, sandbox: bool, listener: socket.socket, ready: Callable[[], None] | None = None
) -> None:
    async def main() -> None:
        async with open_service(settings, sandbox=sandbox) as service:
            if ready:
                ready()
            await serve(service, settings, listener, Pages(settings))

    # uvicorn raises the signal again once it has stopped, which must not cut the clean-up short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    run(main())


def run_processes(count: int, settings: Settings, sandbox: bool, listener: socket.socket) -> None:
    """If one dies, all stop: restarting is the service manager's job."""
    spawn = multiprocessing.get_context("spawn")
    children = [spawn.Process(target=run_process, args=(settings, sandbox, listener)) for _ in range(count)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            for child in children:
                child.start()
            wait([child.sentinel for child in children])
            raise SetupError("A server process stopped, so the others were stopped too.")
    finally:
        for child in children:
            child.terminate()
        for child in children:
            child.join()
