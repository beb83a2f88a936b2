"""Posting to one endpoint. httpcore follows no redirect and uses no proxy, and lets us choose the address."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import chain
from typing import Any

import httpcore
import httpx

from casework.webhooks.addresses import AddressRefused, Networks, check_address
from casework.webhooks.messages import signed_headers
from casework.webhooks.model import Answer, Delivery, SigningSecret

_CONNECT_SECONDS = 5  # for each address, so that one that is down leaves time for the next
_MOST_READ = 64 * 1024
_LONGEST_RETRY_AFTER = 3600
_tls = cache(httpx.create_ssl_context)


class _GuardedNetwork(httpcore.AsyncNetworkBackend):
    """Connects to the very address that it checked, so a name cannot change its answer in between."""

    def __init__(self, allowed: Networks, is_encrypted: bool) -> None:
        self._allowed = allowed
        self._is_encrypted = is_encrypted
        self._network: Any = httpcore.AnyIOBackend()
        self._resolving = asyncio.Lock()  # a dead name server must not take every resolver thread

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> Any:
        async with self._resolving:
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        failure: Exception | None = None
        for address in dict.fromkeys(str(entry[4][0]) for entry in found):
            try:
                check_address(address, self._allowed, is_encrypted=self._is_encrypted)
                return await self._network.connect_tcp(address, port, _CONNECT_SECONDS)
            except AddressRefused as refusal:
                failure = failure or refusal
            except httpcore.ConnectTimeout:
                failure = ConnectionError(f"{address} took no connection in {_CONNECT_SECONDS} seconds")
            except httpcore.ConnectError as error:
                failure = error
        raise failure or OSError(f"{host} has no address")


class Sender:
    def __init__(self, allowed: Networks, timeout: float) -> None:
        self._timeout = timeout
        self._networks = {
            is_encrypted: _GuardedNetwork(allowed, is_encrypted) for is_encrypted in (True, False)
        }
        # A pool for each connection: a shared one polls all its sockets on every request.
        self._idle: dict[str, list[httpcore.AsyncConnectionPool]] = {"https": [], "http": []}

    async def aclose(self) -> None:
        for pool in chain(*self._idle.values()):
            await pool.aclose()

    async def send(self, url: str, secret: SigningSecret, delivery: Delivery) -> Answer:
        answer = None
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._post(httpx.URL(url), secret, delivery) as response,
            ):
                answer = _answer(response)
                size = 0
                async for chunk in response.aiter_stream():  # only so that the connection can be used again
                    if (size := size + len(chunk)) > _MOST_READ:
                        break
                return answer
        except AddressRefused as refusal:
            error = refusal.message
        except TimeoutError:
            error = f"No answer in {self._timeout:g} seconds."
        except Exception as failure:  # whatever an endpoint does, it is that delivery's failure alone
            error = _explained(failure)[:300]
        return answer or Answer(None, error)

    @asynccontextmanager
    async def _post(
        self, url: httpx.URL, secret: SigningSecret, delivery: Delivery
    ) -> AsyncIterator[httpcore.Response]:
        now = datetime.now(UTC)
        headers = [("host", url.netloc.decode()), *signed_headers(delivery, secret.in_use(now), now).items()]
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        idle = self._idle[url.scheme]
        pool = idle.pop() if idle else self._new_pool(url.scheme == "https")
        try:
            async with pool.stream(
                "POST", target, headers=headers, content=delivery.body.encode()
            ) as response:
                yield response
        finally:
            idle.append(pool)

    def _new_pool(self, is_encrypted: bool) -> httpcore.AsyncConnectionPool:
        return httpcore.AsyncConnectionPool(
            _tls() if is_encrypted else None,
            max_connections=1,
            keepalive_expiry=2,
            network_backend=self._networks[is_encrypted],
        )


def _explained(failure: BaseException) -> str:
    """httpcore's and anyio's errors often say nothing, and wrap the system's, which does."""
    cause: BaseException | None = failure
    while cause is not None:
        if isinstance(cause, OSError) and cause.errno and not isinstance(cause, ssl.SSLWantReadError):
            failure = cause
            break
        cause = cause.__cause__ or cause.__context__
    return f"{type(failure).__name__}: {str(failure) or 'the connection was closed'}"


def _answer(response: httpcore.Response) -> Answer:
    status = response.status
    if 200 <= status < 300:
        return Answer(status)
    wait = _seconds_until(httpx.Headers(response.headers).get("retry-after", ""))
    note = " Redirects are not followed." if 300 <= status < 400 else ""
    return Answer(status, f"The endpoint answered {status}.{note}", max(0, min(wait, _LONGEST_RETRY_AFTER)))


def _seconds_until(retry_after: str) -> float:
    with suppress(ValueError):
        return int(retry_after)
    with suppress(ValueError, OverflowError):  # an HTTP date is always in UTC
        return (parsedate_to_datetime(retry_after).replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds()
    return 0
