"""Blocking subscription clients for both websocket protocols and SSE. Open one with `Client.subscribe`.

No protocol says when a subscription has begun. So read a live list's first message before acting, and give
`eventAdded` an `after` cursor.
"""

import contextlib
import http.client
import queue
import socket
import threading
import time
from urllib.parse import urlsplit

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

PROTOCOLS = ("graphql-transport-ws", "graphql-ws", "sse")


class SubscriptionEnded(Exception):
    """No more will come. `errors` is what the server reported, and `close_code` the websocket's, if any."""

    def __init__(self, errors=(), close_code=None):
        super().__init__(errors, close_code)
        self.errors = errors if isinstance(errors, list | tuple) else [errors]
        self.close_code = close_code


def subscribe(client, protocol, request):
    if protocol == "sse":
        return EventStream(client, request)
    return Websocket(client, request, protocol)


class Subscription:
    """A thread reads all that arrives into a queue. Use it in `with`, or call `close`."""

    def _listen(self):
        self._results = queue.SimpleQueue()
        threading.Thread(target=self._pump, daemon=True).start()

    def _pump(self):
        try:
            for result in self._read():
                self._results.put(result)
        except SubscriptionEnded as ended:
            self._results.put(ended)
        except (OSError, http.client.HTTPException):
            pass
        finally:
            self._results.put(SubscriptionEnded())

    def next(self, timeout=20):
        """The root field's value in the next message. Raises TimeoutError or SubscriptionEnded."""
        try:
            result = self._results.get(timeout=max(timeout, 0))
        except queue.Empty:
            raise TimeoutError(f"No message in {timeout:.1f} s") from None
        if isinstance(result, SubscriptionEnded):
            raise result
        if result.get("errors"):
            raise SubscriptionEnded(result["errors"])
        (value,) = result["data"].values()
        return value

    def take(self, count):
        return [self.next() for _ in range(count)]

    def until(self, condition, timeout=20):
        """The first message that meets `condition`, skipping the others."""
        deadline = time.monotonic() + timeout
        while not condition(value := self.next(deadline - time.monotonic())):
            pass
        return value

    def drop(self):
        """Cuts the connection with no goodbye, as a lost network or a crashed browser does."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.drop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Websocket(Subscription):
    def __init__(self, client, request, protocol):
        url = client.url.replace("http", "ws", 1)
        self._open = contextlib.ExitStack()
        self.connection = self._open.enter_context(
            connect(url, subprotocols=[protocol], proxy=None, max_size=None, close_timeout=1)
        )
        self.socket = self.connection.socket
        self._send(type="connection_init", payload=client.headers)
        if (reply := self._receive(timeout=20))["type"] != "connection_ack":
            self.close()
            raise SubscriptionEnded(reply.get("payload", ()))
        self._send(type="start" if protocol == "graphql-ws" else "subscribe", id="1", payload=request)
        self._listen()

    def _send(self, **message):
        self.connection.send(msgspec.json.encode(message), text=True)

    def _receive(self, timeout=None):
        try:
            return msgspec.json.decode(self.connection.recv(timeout))
        except ConnectionClosed as closed:
            raise SubscriptionEnded(close_code=closed.rcvd and closed.rcvd.code) from None

    def _read(self):
        while (message := self._receive())["type"] != "complete":
            if message["type"] in ("next", "data"):
                yield message["payload"]
            elif message["type"] in ("error", "connection_error"):
                raise SubscriptionEnded(message["payload"])
            elif message["type"] == "ping":
                self._send(type="pong")

    def close(self):
        self._open.close()


class EventStream(Subscription):
    """The "distinct connections" mode of the GraphQL over SSE protocol."""

    def __init__(self, client, request):
        url = urlsplit(client.url)
        self.connection = http.client.HTTPConnection(url.netloc)
        headers = {"Accept": "text/event-stream", "Content-Type": "application/json", **client.headers}
        self.connection.request("POST", url.path, msgspec.json.encode(request), headers)
        self.socket = self.connection.sock
        self._listen()

    def _read(self):
        with contextlib.closing(self.connection), self.connection.getresponse() as response:
            if "text/event-stream" not in response.getheader("Content-Type", ""):
                yield msgspec.json.decode(response.read())
            for line in response:
                name, _, value = line.partition(b":")
                if (name, value.strip()) == (b"event", b"complete"):
                    return
                if name == b"data":
                    yield msgspec.json.decode(value)
