"""Telling other processes, through Redis, that the log has grown. A lost message only delays them."""

import asyncio
import logging
from collections.abc import Callable
from secrets import token_hex

from redis.asyncio import Redis
from redis.exceptions import RedisError

log = logging.getLogger(__name__)

_CHANNEL = "casework:log"
_REST_SECONDS = 0.01  # commits this close together share a message
_RETRY_SECONDS = 1


class Wakeups:
    def __init__(self, url: str) -> None:
        self.redis: Redis = Redis.from_url(url, socket_connect_timeout=1, socket_keepalive=True)
        self._name = token_hex(8).encode()
        self._has_news = asyncio.Event()

    def announce(self) -> None:
        self._has_news.set()

    async def send(self) -> None:
        while True:
            await self._has_news.wait()
            self._has_news.clear()
            try:
                await self.redis.publish(_CHANNEL, self._name)
            except (RedisError, OSError):
                await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_REST_SECONDS)

    async def listen(self, wake: Callable[[], None]) -> None:
        was_listening = True
        while True:
            try:
                async with self.redis.pubsub(ignore_subscribe_messages=True) as channel:
                    await channel.subscribe(_CHANNEL)
                    was_listening = True
                    async for message in channel.listen():
                        if message["data"] != self._name:
                            wake()
            except (RedisError, OSError):
                if was_listening:
                    log.warning("Redis is not answering; polling the database until it does")
                was_listening = False
                await asyncio.sleep(_RETRY_SECONDS)
