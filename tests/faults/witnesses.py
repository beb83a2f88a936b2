"""Those who only listen: subscribers that reconnect as a real client would, and a webhook receiver."""

import contextlib
import http.client
import itertools
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook
from websockets.exceptions import WebSocketException

from harness import SubscriptionEnded

_LOST = (OSError, SubscriptionEnded, WebSocketException, http.client.HTTPException)


class _Subscriber:
    def __init__(self, site, user, role, protocol, server):
        self.name = f"{user} over {protocol}"
        self.connections = 0
        self.client = lambda server=0: site.client(user, role, server=server)
        self._protocol = protocol
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, args=[server], daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()

    def _follow(self, first_server):
        for server in itertools.count(first_server):
            document, variables = self._begin()
            with (
                contextlib.suppress(*_LOST),
                self.client(server).subscribe(document, self._protocol, **variables) as subscription,
            ):
                self.connections += 1
                while not self._stop.is_set():
                    with contextlib.suppress(TimeoutError):
                        self._hear(subscription.next(timeout=0.5))
            if self._stop.wait(0.2):
                return


class Follower(_Subscriber):
    """Follows every event, and resumes from the last cursor it saw."""

    def __init__(self, site, protocol, server, cursor):
        super().__init__(site, "ada", "admin", protocol, server)
        self.seen = []
        self._cursor = cursor

    def _begin(self):
        return "subscription($after: String) { eventAdded(after: $after) { id cursor } }", {
            "after": self._cursor
        }

    def _hear(self, event):
        self.seen.append(event["id"])
        self._cursor = event["cursor"]


class LiveList(_Subscriber):
    """Keeps a window up to date from differences alone. With no statuses, it is the user's inbox."""

    def __init__(self, site, user, role, protocol, server, statuses=None):
        super().__init__(site, user, role, protocol, server)
        self.name += f" watching {statuses or 'the inbox'}"
        self.window = None
        self._fields = ("taskListUpdated", "tasks") if statuses else ("inboxUpdated", "inbox")
        self._arguments = f"first: 100 filter: {{status: [{statuses}]}}" if statuses else "first: 100"

    def _begin(self):
        self._known, self.window = {}, None
        fields = "ids totalCount changed { id version status }"
        return f"subscription {{ {self._fields[0]}({self._arguments}) {{ {fields} }} }}", {}

    def _hear(self, update):
        known = self._known | {task["id"]: task for task in update["changed"]}
        self._known = {id_: known.get(id_) for id_ in update["ids"]}
        self.window = {"nodes": list(self._known.values()), "totalCount": update["totalCount"]}

    def fresh(self):
        fields = "totalCount nodes { id version status }"
        return self.client().query(f"{{ list: {self._fields[1]}({self._arguments}) {{ {fields} }} }}")["list"]


class Receiver(ThreadingHTTPServer):
    """Checks each signature, and turns one request in fifty away."""

    def __init__(self, seed):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.accepted = []
        self.random = random.Random(seed)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def register(self, admin):
        url = f"http://127.0.0.1:{self.server_port}/"
        self.verifier = Webhook(
            admin.mutate("createWebhook", "secret", url=url, types=["workflow.*"])["secret"]
        )

    def handle_error(self, request, client_address):
        """A sender was killed mid-request. What it did not deliver, the checker will miss."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        event = self.server.verifier.verify(body, dict(self.headers))
        is_accepted = self.server.random.random() >= 0.02
        if is_accepted:
            self.server.accepted.append(event["id"])
        self.send_response(204 if is_accepted else 503)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
