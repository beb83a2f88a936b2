import contextlib

import pytest

from transport.toy_server import ToyServer


@pytest.fixture
async def serve(caplog):
    """`await serve(**limits)` starts a toy server. Nothing may escape the endpoint to uvicorn."""
    async with contextlib.AsyncExitStack() as stack:
        yield lambda **limits: ToyServer(stack, **limits).start()
    escaped = [each for each in caplog.get_records("call") if each.name.startswith(("uvicorn", "asyncio"))]
    assert not [each.getMessage() for each in escaped if each.levelname == "ERROR"]


@pytest.fixture
async def server(serve):
    return await serve()
