"""The guard is tried on the check itself, and on this test's own loopback server. Nothing else is dialled."""

import asyncio
import socket
import ssl
import struct
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from ipaddress import ip_network

import pytest

from casework.webhooks import sending
from casework.webhooks.addresses import AddressRefused, check_address
from casework.webhooks.model import Answer, Delivery, SigningSecret
from partners.outside import Endpoint, own_certificate

OWN = [ip_network("127.0.0.1")]
INTERNAL = """
    127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192
    168.63.129.16 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fec0::1
    fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1
"""


@pytest.mark.parametrize("address", INTERNAL.split())
def test_the_check_refuses_internal_addresses(address):
    with pytest.raises(AddressRefused, match="not a public address"):
        check_address(address, [], is_encrypted=True)


@pytest.mark.parametrize(
    "address", ["93.184.215.14", "2606:2800::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"]
)
def test_the_check_passes_public_addresses_over_https_only(address):
    check_address(address, [], is_encrypted=True)
    with pytest.raises(AddressRefused, match="needs https"):
        check_address(address, [], is_encrypted=False)


def test_the_check_passes_only_the_networks_listed():
    allowed = [ip_network("10.1.0.0/16")]
    check_address("10.1.2.3", allowed, is_encrypted=False)
    check_address("::ffff:10.1.2.3", allowed, is_encrypted=False)
    with pytest.raises(AddressRefused):
        check_address("10.2.0.1", allowed, is_encrypted=True)


async def send(url, allowed):
    async with aclosing(sending.Sender(allowed, 10)) as sender:
        return await sender.send(url, SigningSecret("w", "whsec_AAAA"), Delivery("w", 1, "e", "t", "s", "{}"))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_loopback_is_never_connected_to_unless_listed(host):
    with Endpoint() as endpoint:
        answer = await send(f"http://{host}:{endpoint.server_port}/", [])
        assert "not a public address" in answer.error
        assert endpoint.connections == 0


async def test_a_redirect_is_a_failure_and_is_not_followed():
    with Endpoint(lambda _: (307, {"location": "/elsewhere", "retry-after": "120"}, b"")) as endpoint:
        answer = await send(f"{endpoint.url}/hook?a=1", OWN)
    assert answer == Answer(307, "The endpoint answered 307. Redirects are not followed.", 120)
    assert [request.path for request in endpoint.requests] == ["/hook?a=1"]


async def test_a_refused_connection_says_so():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        answer = await send(f"http://127.0.0.1:{ours.getsockname()[1]}", OWN)
    assert answer.error.startswith("ConnectionRefusedError")


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_reset_connection_says_so(scheme):
    async def reset(reader, writer):
        await reader.read(1)
        at_once = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
        writer.transport.abort()

    async with await asyncio.start_server(reset, "127.0.0.1") as server:
        answer = await send(f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}", OWN)
    assert answer.error.startswith(("ConnectionResetError", "BrokenPipeError"))


async def test_the_certificate_is_checked_against_the_name_not_the_address(tmp_path, monkeypatch):
    path = own_certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(path)
    with Endpoint(tls=tls) as endpoint:
        by_name, by_address = (
            f"https://{host}:{endpoint.server_port}" for host in ("localhost", "127.0.0.1")
        )
        assert "CERTIFICATE_VERIFY_FAILED" in (await send(by_name, OWN)).error
        monkeypatch.setattr(sending, "_tls", lambda: ssl.create_default_context(cafile=path))
        assert "CERTIFICATE_VERIFY_FAILED" in (await send(by_address, OWN)).error
        assert await send(by_name, OWN) == Answer(204)
    assert [request.headers["host"] for request in endpoint.requests] == [by_name.removeprefix("https://")]


@pytest.mark.parametrize(("seconds", "wait"), [(600, 600), (-600, 0), (86400, 3600)])
async def test_retry_after_may_be_a_date(seconds, wait):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=seconds), usegmt=True)
    with Endpoint(lambda _: (503, {"retry-after": date}, b"")) as endpoint:
        assert (await send(endpoint.url, OWN)).retry_after == pytest.approx(wait, abs=60)
