"""How uvicorn must be set up to serve the endpoint."""

import asyncio
from typing import Any

from uvicorn import Config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from casework_schema.execution import Limits


def uvicorn_options(limits: Limits) -> dict[str, Any]:
    """Keyword arguments for `uvicorn.Config` or `uvicorn.run`."""
    return {
        "http": f"{__name__}:HTTPProtocol",
        "ws": f"{__name__}:WebSocketProtocol",
        "ws_max_size": limits.max_body_bytes,
        # Compression doubles a socket's memory, and compresses a shared message once for each.
        "ws_per_message_deflate": False,
        "ws_ping_interval": limits.heartbeat_seconds,
        "ws_ping_timeout": limits.stall_seconds,
        "access_log": False,
        "server_header": False,
    }


class _DropsStalledClients(asyncio.Protocol):
    """Aborts a connection whose client has stopped reading.

    ASGI offers only a polite close, which waits for unsent data, and so for such a client, for ever.
    """

    config: Config
    transport: asyncio.Transport
    _stall_timer: asyncio.TimerHandle | None = None

    def pause_writing(self) -> None:
        super().pause_writing()
        self._watch_for_stall(None)

    def resume_writing(self) -> None:
        self._stop_watching()
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_watching()
        super().connection_lost(exc)

    def _watch_for_stall(self, unsent_before: int | None) -> None:
        unsent = self.transport.get_write_buffer_size()
        if unsent_before is not None and unsent >= unsent_before:
            self.transport.abort()
        elif seconds := self.config.ws_ping_timeout:
            self._stall_timer = asyncio.get_running_loop().call_later(seconds, self._watch_for_stall, unsent)

    def _stop_watching(self) -> None:
        if self._stall_timer:
            self._stall_timer.cancel()


class HTTPProtocol(_DropsStalledClients, HttpToolsProtocol):
    pass


class WebSocketProtocol(_DropsStalledClients, WebSocketsSansIOProtocol):
    pass
