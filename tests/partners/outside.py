"""Stand-ins for other systems, on loopback, and short ways to act as a partner."""

import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import msgspec
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness import Client, unique, wait_until

SUBMITTED = "intake.application.submitted"
CLOSED_QUEUE_POLICY = """
[[queues]]
name = "general-intake"
[[queues]]
name = "fraud"
groups = ["investigators"]
[[routing]]
when = '"fraud" in programs'
queue = "fraud"
[[routing]]
queue = "general-intake"
"""


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return msgspec.json.decode(self.body)


class Endpoint(ThreadingHTTPServer):
    """Keeps every request. `answer(request)` gives a status, or (status, headers, body)."""

    request_queue_size = 128

    def __init__(self, answer=lambda request: 204, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = answer
        self.requests = []
        self.connections = 0
        self.url = f"http://127.0.0.1:{self.server_port}"

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def handle_error(self, request, client_address):
        """A sender that gives up or is killed leaves a broken connection."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def wait_for(self, count):
        wait_until(lambda: len(self.requests) >= count, f"{count} requests")
        return list(self.requests)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Received(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        status, headers, reply = answer if isinstance(answer, tuple) else (answer, {}, b"")
        self.send_response(status)
        for name, value in (headers | {"content-length": len(reply)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST

    def log_message(self, *_):
        pass


def own_certificate(folder):
    """A file with a new key and its self-signed certificate for localhost."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, folder / "own.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.public_bytes(pem))
    return path


def bearer(site, token, user=None, server=0):
    return Client(site.http, site.servers[server % len(site.servers)].url, token, user)


def partner(site, server=0, **abilities):
    """A client that holds a new API key."""
    made = site.admin().mutate("createApiKey", "secret apiKey { id }", name=unique("partner"), **abilities)
    assert made["error"] is None, made
    return bearer(site, made["secret"], made["apiKey"]["id"], server)


def request_approval(client, *approvers, **step):
    step = {"id": "first", "approvers": list(approvers or [{"user": "sam"}]), **step}
    fields = "approval { id tasks { id } }"
    made = client.mutate("requestApproval", fields, title="Rent for a made-up family", steps=[step])
    assert made["error"] is None, made
    return made["approval"]


def code(payload):
    return payload["error"] and payload["error"]["code"]
