"""How uvicorn must be set up to serve the endpoint."""

import asyncio
import sys
from typing import Any

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn import Config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets import http11

from casework_schema.execution import Limits

LONGEST_HEAD = 512 * 1024
LONGEST_URL = 65_535  # httptools can split no longer one

# An upgrade request is parsed again by websockets, whose own 8 KiB is less than some sites' cookies.
http11.MAX_LINE_LENGTH = LONGEST_HEAD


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
        self._stop_watching()
        unsent = self.transport.get_write_buffer_size()
        if unsent_before is not None and unsent >= unsent_before:
            self.transport.abort()
        elif seconds := self.config.ws_ping_timeout:
            self._stall_timer = asyncio.get_running_loop().call_later(seconds, self._watch_for_stall, unsent)

    def _stop_watching(self) -> None:
        if self._stall_timer:
            self._stall_timer.cancel()


class HTTPProtocol(_DropsStalledClients, HttpToolsProtocol):
    """Also limits a request's head, and serves requests that offer to upgrade to HTTP/2.

    Java's HttpClient makes that offer by default. httptools then skips the body, so the request is
    held back and parsed again without the offer.
    """

    url = b""
    _head_bytes = 0
    _held_back = False
    _body_starts: int | None = None

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        while self._body_starts is not None:
            data = self._head_without_offer() + data[self._body_starts :]
            self._held_back, self._body_starts = False, None
            self.parser = HttpRequestParser(self)
            super().data_received(data)
        # httptools would buffer headers without end. The method is recorded once they are complete.
        self._head_bytes = self._head_bytes + len(data) if self.scope and "method" not in self.scope else 0
        if self._head_bytes > LONGEST_HEAD and not self.transport.is_closing():
            self.send_400_response(f"A request's URL and headers may be at most {LONGEST_HEAD:,} bytes.")

    def send_400_response(self, msg: str) -> None:
        if len(self.url) > LONGEST_URL:
            msg = f"A URL may be at most {LONGEST_URL:,} bytes. Send long documents with POST."
        super().send_400_response(msg)

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade() and self._get_upgrade() not in (None, b"websocket"):
            self._held_back = True
        else:
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self._held_back:
            super().on_message_complete()

    def _unsupported_upgrade_warning(self) -> None:
        # uvicorn calls this while it handles the parser's exception, which says where the head ended.
        if self._held_back and isinstance(upgrade := sys.exception(), HttpParserUpgrade):
            self._body_starts = upgrade.args[0]

    def _head_without_offer(self) -> bytes:
        start = b"%b %b HTTP/%b" % (
            self.parser.get_method(),
            self.url,
            self.parser.get_http_version().encode(),
        )
        headers = [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([start, *headers, b"", b""])


class WebSocketProtocol(_DropsStalledClients, WebSocketsSansIOProtocol):
    def keepalive_timeout(self) -> None:
        super().keepalive_timeout()
        # That close is polite too, and too little may be unsent to have paused writing.
        self._watch_for_stall(None)
