"""The endpoint on a real uvicorn in the test's own event loop, serving the toy schema."""

import asyncio
import contextlib
import json
import socket

import httpx
import uvicorn
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from casework.auth.callers import Caller
from casework.errors import Unauthenticated, Unavailable
from casework_schema.execution import Limits
from casework_server.transport import GraphQLEndpoint, uvicorn_options
from execution.toy import World, schema

CURRENT, LEGACY = "graphql-transport-ws", "graphql-ws"
NEWS = "subscription { news { item { id } } }"


class Gate:
    """A token is its user's name."""

    def __init__(self):
        self.revoked = {"forged"}

    async def admit(self, token):
        if token == "away":
            raise Unavailable("The identity provider is away.")
        self.check(caller := Caller(token))
        return caller

    def check(self, caller):
        if caller.id in self.revoked:
            raise Unauthenticated("The token is not valid.")


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


class Socket:
    def __init__(self, connection):
        self.connection = connection

    async def send(self, **message):
        await self.connection.send(json.dumps(message))

    async def start(self, query, id="1"):
        kind = "subscribe" if self.connection.subprotocol == CURRENT else "start"
        await self.send(type=kind, id=id, payload={"query": query})

    async def receive(self):
        frame = await asyncio.wait_for(self.connection.recv(), 20)
        assert isinstance(frame, str)
        return json.loads(frame)

    async def close_code(self):
        with contextlib.suppress(ConnectionClosed):
            while True:
                await self.receive()
        return self.connection.close_code


class ToyServer:
    def __init__(self, stack, **limits):
        self.stack = stack
        self.world = World()
        self.world.gate = Gate()
        self.limits = Limits(**limits)
        self.endpoint = GraphQLEndpoint(self.world, schema, self.limits, cors_origins=["https://app.example"])

    async def start(self):
        listener = self.stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/graphql"
        config = uvicorn.Config(
            self.endpoint, lifespan="off", log_config=None, **uvicorn_options(self.limits)
        )
        self.uvicorn = uvicorn.Server(config)
        serving = asyncio.create_task(self.uvicorn.serve([listener]))

        @self.stack.push_async_callback
        async def stop():
            self.endpoint.close_streams()
            self.uvicorn.should_exit = True
            await serving

        await until(lambda: self.uvicorn.started)
        client = httpx.AsyncClient(headers={"Authorization": "Bearer ann"}, trust_env=False, verify=False)
        self.http = await self.stack.enter_async_context(client)
        return self

    def post(self, query, **headers):
        return self.http.post(self.url, json={"query": query}, headers=headers)

    async def connect(self, protocol=CURRENT, **options):
        url = self.url.replace("http", "ws")
        connection = connect(url, subprotocols=[protocol], proxy=None, close_timeout=0.1, **options)
        return Socket(await self.stack.enter_async_context(connection))

    async def sign_in(self, protocol=CURRENT, user="ann", **options):
        client = await self.connect(protocol, **options)
        await client.send(type="connection_init", payload={"Authorization": f"Bearer {user}"})
        assert await client.receive() == {"type": "connection_ack"}
        return client

    async def events(self, query):
        """The response, and an iterator over its lines."""
        request = self.http.stream(
            "POST", self.url, json={"query": query}, headers={"Accept": "text/event-stream"}
        )
        response = await self.stack.enter_async_context(request)
        return response, response.aiter_lines()

    async def listening(self, count=1):
        await until(lambda: len(self.world.listeners) == count)
