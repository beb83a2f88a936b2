"""What servers and workers share: the event loop, and tracing if it is asked for."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from casework.errors import SetupError
from casework_server.settings import Settings

if TYPE_CHECKING:
    from casework_server.tracing import Tracing

T = TypeVar("T")


def run(main: Coroutine[Any, Any, T]) -> T:
    """On uvloop, where there is one."""
    try:
        import uvloop
    except ImportError:
        return asyncio.run(main)
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        return runner.run(main)


@contextmanager
def open_tracing(settings: Settings) -> Iterator["Tracing | None"]:
    if settings.traces_url is None:
        yield None
        return
    try:
        from casework_server.tracing import Tracing
    except ImportError:
        raise SetupError("CASEWORK_TRACES_URL needs OpenTelemetry: install casework[otel].") from None
    with closing(Tracing(settings.traces_url)) as tracing:
        yield tracing
